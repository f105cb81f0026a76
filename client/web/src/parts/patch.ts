// Reading the daemon's unified diffs into rows.

export interface FileDiff {
  path: string;
  /** Such as "new file", or why there are no lines. */
  remarks: string[];
  added: number;
  removed: number;
}

/** Its lines are coloured together. */
export interface Hunk {
  file: FileDiff;
  before: string[];
  after: string[];
}

export type DiffRow =
  | { kind: "file"; file: FileDiff }
  | { kind: "gap" }
  | { kind: "same" | "added" | "removed"; hunk: Hunk; at: number; text: string; before?: number; after?: number };

/** The new name in a `diff --git` line, unless the file was renamed. */
function newName(header: string): string {
  const names = header.slice("diff --git ".length);
  return unquote(names.slice((names.length + 1) / 2)).slice(2);
}

function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const escaped = name
    .slice(1, -1)
    .replace(/\\([0-7]{3})|%/g, (_, octal = "45") => `%${parseInt(octal, 8).toString(16).padStart(2, "0")}`);
  try {
    return decodeURIComponent(escaped);
  } catch {
    return escaped.replace(/%(..)/g, (byte, hex) =>
      hex < "80" ? decodeURIComponent(byte) : `\\x${hex.toUpperCase()}`,
    );
  }
}

export function parseDiff(diff: string): DiffRow[] {
  const rows: DiffRow[] = [];
  let file: FileDiff | undefined;
  let hunk: Hunk | undefined;
  let [before, after] = [0, 0];
  for (const line of diff.split("\n")) {
    const range = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const text = line.slice(1).replace(/\r$/, "");
    if (line.startsWith("diff --git ")) {
      [file, hunk] = [{ path: newName(line), remarks: [], added: 0, removed: 0 }, undefined];
      rows.push({ kind: "file", file });
    } else if (file && range) {
      if (hunk) rows.push({ kind: "gap" });
      [hunk, before, after] = [{ file, before: [], after: [] }, Number(range[1]), Number(range[2])];
    } else if (hunk && line.startsWith("+")) {
      hunk.file.added++;
      rows.push({ kind: "added", hunk, at: hunk.after.push(text) - 1, text, after: after++ });
    } else if (hunk && line.startsWith("-")) {
      hunk.file.removed++;
      rows.push({ kind: "removed", hunk, at: hunk.before.push(text) - 1, text, before: before++ });
    } else if (hunk && line.startsWith(" ")) {
      hunk.before.push(text);
      rows.push({ kind: "same", hunk, at: hunk.after.push(text) - 1, text, before: before++, after: after++ });
    } else if (file && line.startsWith("rename to ")) {
      file.path = unquote(line.slice("rename to ".length));
    } else if (file && !hunk && line && !/^(---|\+\+\+) /.test(line)) {
      file.remarks.push(
        line
          .replace(/(?<= file) mode \d+$/, "")
          .replace(/^Binary files .*/, "binary")
          .replace(/^Files .*/, "too large to show"),
      );
    }
  }
  return rows;
}
