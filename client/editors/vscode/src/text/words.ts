// The short phrases for who, when and what, as `rgt` words them.

import type { Cause, FileChange, Restored } from "../daemon/protocol";

const UNITS = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function ago(time: string | null): string {
  if (time === null) return "";
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? `${count(Math.floor(seconds / unit[1]), unit[0])} ago` : "just now";
}

/** Local time, as `2027-01-02 09:11`. */
export function clock(time: string | null): string {
  return time === null ? "" : new Date(time).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

/** `09:11` for today, and else `Jan 2`. */
export function when(time: string): string {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return clock(time).slice(-5);
  return date.toLocaleDateString("en", { month: "short", day: "numeric" });
}

/** An id as `rgt` shows it. Sessions that start together share a label, or the time in a version 7 UUID. */
export function short(id: string): string {
  return /^[^_]{0,8}_.{0,8}|^[\da-f]{8}-[\da-f]{4}(?=-7)|^.{0,8}/su.exec(id)?.[0] ?? id;
}

export function facts(...parts: (string | null | undefined | false)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function who(cause: Cause): string {
  return cause.operation?.command ?? (cause.origin === "agent" ? (cause.agent ?? "agent") : cause.origin);
}

/** What follows a line. Lines that no agent may have written get nothing. */
export function annotation(cause: Cause): string | undefined {
  if (cause.origin === "agent") return facts(`${who(cause)}, ${ago(cause.time)}`, cause.prompt);
  if (cause.origin !== "uncertain") return undefined;
  const candidates = cause.candidates ?? [];
  const names = [...new Set(candidates.map(who))].join(" or ");
  return facts(`uncertain: ${names}`, candidates.find((candidate) => candidate.prompt)?.prompt);
}

export function stat(changes: FileChange[]): string {
  const total = (side: "added" | "removed") => changes.reduce((sum, change) => sum + change[side], 0);
  return changes.length === 0 ? "" : `+${total("added")} −${total("removed")}`;
}

export function listed(paths: string[]): string {
  return paths.slice(0, 3).join(", ") + (paths.length > 3 ? ` and ${paths.length - 3} more` : "");
}

const LEFT: Record<string, string> = {
  ignored: "is ignored",
  too_large: "is over the size limit",
  never_stored: "was over the size limit",
  erased: "was erased or has expired in that version",
  deleted: "has been deleted since",
  elsewhere: "was changed in another worktree",
  imported: "was changed by an imported step, which has no snapshots",
  brought: "keeps what git brought in",
  unrecorded: "has changes that are on no record",
};

function left({ left: [first, ...others] }: Restored): string {
  if (!first) return "";
  const more = others.length > 0 ? ` (and ${count(others.length, "more file")})` : "";
  return `${first.path}${more} cannot be put back: it ${LEFT[first.because] ?? first.because}.`;
}

/** Why a revert was refused. */
export function refusal(plan: Restored): string {
  const [call] = plan.running;
  if (call) return `${who(call)} has a ${call.tool ?? "tool"} call running. Wait for it to end, or interrupt it.`;
  const blocked = plan.obstacles.filter(({ because }) => because === "in_the_way").map(({ path }) => path);
  if (blocked.length > 0) return `Something else is in the way at ${listed(blocked)}. Move it away first.`;
  const mixed = plan.obstacles.filter(({ because }) => because === "mixed").map(({ path }) => path);
  if (mixed.length > 0) return `What git brought in cannot be told from the agent's changes in ${listed(mixed)}.`;
  if (plan.obstacles.length === 0) return left(plan);
  return `Later work collides with this revert in ${listed(plan.obstacles.map(({ path }) => path))}.`;
}

/** What keeps a revert from being whole. */
export function caveats(plan: Restored): string[] {
  const doubted = plan.uncertain.flatMap((step) => step.changes.map(({ path }) => path));
  return [
    left(plan),
    plan.conflicts.length > 0 ? `Conflict markers go into ${listed(plan.conflicts)}.` : "",
    doubted.length > 0 ? `Uncertain changes stay in ${listed(doubted)}.` : "",
    plan.warning ?? "",
  ].filter(Boolean);
}
