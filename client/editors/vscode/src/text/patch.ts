// The daemon's unified diffs, turned into the two whole sides that a diff editor needs.

import type { FileChange } from "../daemon/protocol";

export interface Hunk {
  /** The first old line that it covers, from 0. */
  start: number;
  /** Each with its sign, and its ending if it has one. */
  lines: string[];
}

function split(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** A name as the daemon writes it in a header. */
function quoted(name: string): string {
  const isSpecial = (byte: number) => byte < 32 || byte === 127 || byte === 34 || byte === 92;
  const bytes = [...Buffer.from(name)];
  const escape = (byte: number) =>
    isSpecial(byte) || byte > 127 ? `\\${byte.toString(8).padStart(3, "0")}` : String.fromCharCode(byte);
  return bytes.some(isSpecial) ? `"${bytes.map(escape).join("")}"` : name;
}

/** One file's hunks. `undefined` if the diff does not give its lines, as for a binary file. */
export function hunksOf(diff: string, change: Pick<FileChange, "path" | "renamed_from">): Hunk[] | undefined {
  const header = `diff --git ${quoted(`a/${change.renamed_from ?? change.path}`)} ${quoted(`b/${change.path}`)}\n`;
  const lines = split(diff);
  const at = lines.indexOf(header);
  if (at < 0) return undefined;
  const hunks: Hunk[] = [];
  for (const line of lines.slice(at + 1)) {
    if (line.startsWith("diff --git ") && line !== header) break;
    if (/^(Binary files|Files) /.test(line)) return undefined;
    const range = /^@@ -(\d+)(?:,(\d+))? /.exec(line);
    const open = hunks.at(-1)?.lines;
    if (range) hunks.push({ start: Number(range[1]) - (range[2] === "0" ? 0 : 1), lines: [] });
    else if (line.startsWith("\\")) open?.push(open.pop()?.slice(0, -1) ?? "");
    else if (/^[ +-]/.test(line)) open?.push(line);
  }
  return hunks;
}

/** The text after the hunks. Their context has its secrets masked, so those lines are taken from the text. */
export function applied(text: string, hunks: Hunk[]): string {
  const old = split(text);
  let [result, next] = ["", 0];
  for (const { start, lines } of hunks) {
    result += old.slice(next, start).join("");
    next = start;
    for (const line of lines) {
      if (line.startsWith("+")) result += line.slice(1);
      else if (line.startsWith("-")) next++;
      else result += old[next++] ?? "";
    }
  }
  return result + old.slice(next).join("");
}

/** One side of the hunks alone, for a step that has no snapshots. */
export function excerpt(hunks: Hunk[], side: "before" | "after"): string {
  const other = side === "before" ? "+" : "-";
  const text = ({ lines }: Hunk) => lines.flatMap((line) => (line.startsWith(other) ? [] : line.slice(1))).join("");
  return hunks.map(text).join("⋯\n");
}
