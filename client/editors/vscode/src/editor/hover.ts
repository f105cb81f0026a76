// The hover of a line that an agent wrote, or may have.

import { type Disposable, Hover, languages, MarkdownString, type Position, type TextDocument } from "vscode";
import type { Link } from "../daemon/link";
import type { Why } from "../daemon/protocol";
import { hover } from "../text/hover";
import { type Blamed, type Blames, causeAt } from "./blame";
import { setting } from "./settings";
import { callsOf, type Subject } from "./subject";

/** The only trusted Markdown. It holds no recorded text but a path, with all its punctuation encoded. */
function actions({ root, path }: Blamed, why: Why): MarkdownString {
  const link = (title: string, command: string, step?: string | null) => {
    const subject: Subject = { root, step: step ?? undefined, path: path.slice(root.length + 1) };
    // The editor decodes a link's query twice, so a percent sign goes as a JSON escape.
    const json = JSON.stringify([subject]).replaceAll("%", "\\u0025");
    return `[${title}](command:${command}?${Buffer.from(json).toString("hex").replace(/../g, "%$&")})`;
  };
  const links = [
    link(
      why.origin === "agent" ? "Conversation" : "Likeliest conversation",
      "regent.openConversation",
      callsOf(why)[0]?.step,
    ),
    link("Diff", "regent.showDiff", why.step),
    // What is known only from a transcript has no snapshot to go back to.
    ...(why.evidence === "matched" ? [] : [link("Revert…", "regent.revertStep", why.step)]),
  ];
  const text = new MarkdownString(links.join(" · "));
  text.isTrusted = { enabledCommands: ["regent.openConversation", "regent.showDiff", "regent.revertStep"] };
  return text;
}

export function provideHovers(link: Link, blames: Blames): Disposable {
  async function provideHover(document: TextDocument, position: Position): Promise<Hover | undefined> {
    const where = setting("hover", document);
    const { end } = document.lineAt(position.line).range;
    if (where === "off" || (where === "annotation" && position.character < end.character)) return undefined;
    const blamed = await blames.get(document);
    const cause = causeAt(blamed, position.line);
    if (!blamed || !cause || callsOf(cause).length === 0) return undefined;
    try {
      const why = await link.call("why", { path: blamed.path, line: position.line + 1, text: document.getText() });
      return callsOf(why).length > 0 ? new Hover([actions(blamed, why), new MarkdownString(hover(why))]) : undefined;
    } catch (error) {
      link.report(error);
      return undefined;
    }
  }
  return languages.registerHoverProvider({ scheme: "file" }, { provideHover });
}
