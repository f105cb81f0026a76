// A line's hover, as Markdown.

import type { Cause, Why } from "../daemon/protocol";
import { markdown } from "./inert";
import { ago, clock, facts, short, who } from "./words";

/** The editor gives a hover about ten lines of a hundred characters. */
const PROMPT_LENGTH = 280;
const REASONING_LENGTH = 190;

const EVIDENCE = {
  declared: "the call states this text",
  observed: "it changed while the call ran",
  matched: "recognised in a transcript",
};

function passage(heading: string, text: string | null, most = REASONING_LENGTH): string {
  return text ? `**${heading}**\u2002${markdown(text, most)}` : "";
}

function byline(cause: Cause): string {
  const subagent = cause.subagent && `subagent ${cause.subagent.kind ?? short(cause.subagent.id)}`;
  const when = cause.time && `${ago(cause.time)} (${clock(cause.time)})`;
  return facts(`**${markdown(who(cause))}**`, markdown(facts(cause.model, subagent, when)));
}

export function hover(why: Why): string {
  const candidate = (cause: Cause, index: number) => [
    `${index === 0 ? "Likeliest" : "Or"}: ` +
      (cause.origin === "outside" ? "a person, an editor or another program" : byline(cause)),
    passage("Prompt", cause.prompt),
  ];
  const paragraphs =
    why.origin === "uncertain"
      ? ["**Uncertain**: more than one writer is possible", ...(why.candidates ?? []).flatMap(candidate)]
      : [
          byline(why),
          passage("Prompt", why.prompt, PROMPT_LENGTH),
          passage("In answer to", why.answers),
          passage("Thinking", why.thinking),
          passage("Said", why.reply_before),
          markdown(facts(why.tool, why.step && `step ${short(why.step)}`, why.evidence && EVIDENCE[why.evidence])),
        ];
  return paragraphs.filter(Boolean).join("\n\n");
}
