// A conversation as plain text. Only headings start at the margin, so no message can pass for another.

import type { Message, Transcript } from "../daemon/protocol";
import { clip, label, plain } from "./inert";
import { clock, count, facts, short } from "./words";

/** Of a call's input or output. What people and agents said is whole. */
const MOST_LINES = 12;
const MOST_COLUMNS = 300;

export interface Conversation {
  text: string;
  /** The line of each step's call, from 0. */
  calls: Map<string, number>;
}

function heading(message: Message, agent: string): string {
  const { role, tool, summary, step, outcome, time } = message;
  const words = {
    user: facts("Prompt", clock(time)),
    assistant: facts("Reply", agent),
    thinking: "Thinking",
    system: "System",
    call: facts("Call", tool, summary && clip(summary, 70), step && `step ${short(step)}`),
    result: facts("Result", outcome !== "succeeded" && outcome),
  };
  return label(words[role], 300);
}

function shortened(text: string): string[] {
  const lines = plain(text).trimEnd().split("\n");
  const more = lines.length > MOST_LINES + 1 ? lines.splice(MOST_LINES).length : 0;
  return [...lines.map((line) => clip(line, MOST_COLUMNS)), ...(more ? [`… ${count(more, "more line")}`] : [])];
}

/** A value as an outline, with its strings as the lines that they are. */
function outline(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return shortened(String(value));
  return Object.entries(value).flatMap(([key, item]) => {
    const lines = outline(item);
    if (Array.isArray(value)) return lines.map((line, index) => (index === 0 ? "- " : "  ") + line);
    const isShort = lines.length === 1 && typeof item !== "object";
    return isShort ? `${label(key)}: ${lines.join()}` : [`${label(key)}:`, ...lines.map((line) => `  ${line}`)];
  });
}

function input(json: string): string[] {
  try {
    return outline(JSON.parse(json));
  } catch {
    // Some tools take bare text.
    return shortened(json);
  }
}

function body({ role, text }: Message): string[] {
  if (role === "call") return input(text);
  return role === "result" || role === "system" ? shortened(text) : plain(text).trimEnd().split("\n");
}

export function conversation({ agent, session, messages }: Transcript): Conversation {
  const lines = [label(facts("Session", agent, session), 600)];
  const calls = new Map<string, number>();
  let subagent: string | undefined;
  for (const message of messages) {
    if (message.subagent !== subagent) lines.push("", label(facts("Subagent", (subagent = message.subagent))));
    if (message.role !== "result") lines.push("");
    if (message.role === "call" && message.step) calls.set(message.step, lines.length);
    lines.push(heading(message, agent));
    for (const line of message.text === "" ? [] : body(message)) lines.push(line && `    ${line}`);
  }
  return { text: lines.join("\n") + "\n", calls };
}
