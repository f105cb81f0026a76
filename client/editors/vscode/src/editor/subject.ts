// What a command is about: given by a hover's link or a row of the tree, or else the line at the cursor.

import { window } from "vscode";
import { Away } from "../daemon/connection";
import type { Link } from "../daemon/link";
import type { Cause } from "../daemon/protocol";
import { label } from "../text/inert";
import { ago, facts, who } from "../text/words";
import { type Blames, causeAt } from "./blame";

export interface Subject {
  root: string;
  step?: string | undefined;
  session?: string | undefined;
  /** One of the step's files, relative to the root. */
  path?: string | undefined;
}

/** The calls that wrote a line, or may have. */
export function callsOf(cause: Cause): Cause[] {
  return [cause, ...(cause.candidates ?? [])].filter(({ origin }) => origin === "agent");
}

const NO_STEP: Partial<Record<Cause["origin"], string>> = {
  baseline: "this line was there before recording began, or came through git.",
  unsaved: "this line is not saved yet, so it has no author.",
  outside: "no agent's call wrote this line, so it has no conversation.",
};

/** The change that made the cursor's line, or the call behind it. If there is none, it says why. */
export async function atCursor(link: Link, blames: Blames, wanted: "change" | "call"): Promise<Subject | undefined> {
  if (link.isMissed) throw new Away();
  const editor = window.activeTextEditor;
  const blamed = editor && (await blames.get(editor.document));
  const cause = editor && causeAt(blamed, editor.selection.active.line);
  const choices = !cause ? [] : wanted === "call" ? callsOf(cause) : cause.step ? [cause] : [];
  if (!blamed || !cause || choices.length === 0) {
    const reason = (cause && NO_STEP[cause.origin]) ?? "put the cursor on a line of a recorded file.";
    void window.showInformationMessage(`regent: ${reason}`);
    return undefined;
  }
  const items = choices.map((choice) => ({
    label: label(choice.prompt ?? who(choice)),
    description: label(facts(who(choice), choice.tool, ago(choice.time))),
    step: choice.step ?? undefined,
  }));
  const chosen = items.length === 1 ? items[0] : await window.showQuickPick(items, { title: "Possible writers" });
  return chosen && { root: blamed.root, step: chosen.step, path: blamed.path.slice(blamed.root.length + 1) };
}
