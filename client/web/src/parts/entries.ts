// A conversation's messages as the entries that are shown: calls with their results, subagents where they began.

import type { Message } from "../protocol";

export interface Entry {
  /** It stays the same while the conversation grows. */
  key: string;
  message: Message;
  /** The places of the message, and of a call's result, in the daemon's list. */
  at: number;
  result?: { at: number; message: Message };
  /** For the heading of a subagent's part, whose `message` is the first of them. */
  thread?: Entry[];
}

export const threadKey = (subagent: string) => `thread ${subagent}`;

export function entriesOf(messages: Message[]): Entry[] {
  const threads = new Map<string, Entry[]>();
  const calls = new Map<string, Entry>();
  messages.forEach((message, at) => {
    const name = message.subagent ?? "";
    const callKey = `${name} ${message.tool_call_id}`;
    const call = message.role === "result" && calls.get(callKey);
    if (call) return void (call.result = { at, message });
    if (message.role !== "call" && message.role !== "result" && !message.text.trim()) return;
    const thread = threads.get(name) ?? [];
    const entry = { key: `${thread.length} ${name}`, message, at };
    threads.set(name, thread);
    thread.push(entry);
    if (message.role === "call") calls.set(callKey, entry);
  });
  const main = threads.get("") ?? [];
  const time = (entry: Entry) => Date.parse(entry.message.time ?? "");
  for (const [name, thread] of threads) {
    const first = thread[0];
    if (!name || !first) continue;
    const before = main.findLastIndex((entry) => time(entry) <= time(first));
    main.splice(before < 0 ? main.length : before + 1, 0, { ...first, key: threadKey(name), thread });
  }
  return main;
}
