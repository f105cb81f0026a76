// A diff: whole, in a pane of its own, or its first rows among other things.

import { useMemo, useState } from "preact/hooks";
import { classes, counted, visible } from "../format";
import { languageOf } from "../highlight/colours";
import { cursorKeys, landmarkKeys, useKeys } from "../keys";
import { useWorkspace } from "../workspace";
import { Counts } from "./cause";
import { ColouredAmong } from "./code";
import { List } from "./list";
import { type DiffRow, parseDiff } from "./patch";
import { Seek } from "./seek";

const FIRST_ROWS = 30;
const ANOTHER_FILE = 1e9;

function Line({ row, isMarked }: { row: Extract<DiffRow, { text: string }>; isMarked: boolean }) {
  const side = row.kind === "removed" ? row.hunk.before : row.hunk.after;
  return (
    <div class={classes("diff-line", row.kind, isMarked && "marked")}>
      <span class="number">{row.before}</span>
      <span class="number">{row.after}</span>
      <code>
        <ColouredAmong lines={side} at={row.at} language={languageOf(row.hunk.file.path)} />
      </code>
    </div>
  );
}

function Row({ row, isMarked }: { row: DiffRow; isMarked: boolean }) {
  const workspace = useWorkspace();
  if (row.kind === "gap") return <div class="diff-gap">⋯</div>;
  if (row.kind !== "file") return <Line row={row} isMarked={isMarked} />;
  const { path, remarks } = row.file;
  return (
    <div class="diff-file">
      {remarks.includes("deleted file") ? (
        <span>{visible(path)}</span>
      ) : (
        <a href={workspace.link("files", path)}>{visible(path)}</a>
      )}
      <span class="faint">{remarks.join(", ")}</span>
      <Counts changes={[row.file]} />
    </div>
  );
}

const textOf = (row: DiffRow) => (row.kind === "gap" ? "" : row.kind === "file" ? row.file.path : row.text);

/** An imported call states its text, and not where in the file that was: its lines have no numbers to show. */
export function DiffPane({ diff, isImported }: { diff: string; isImported: boolean }) {
  const rows = useMemo(() => parseDiff(diff), [diff]);
  const files = useMemo(() => rows.flatMap((row, at) => (row.kind === "file" ? [at] : [])), [rows]);
  const [cursor, select] = useState(-1);
  useKeys([...cursorKeys("line", cursor, rows.length, select), ...landmarkKeys("file", cursor, files, select)]);
  return (
    <>
      <Seek rows={rows} textOf={textOf} at={cursor} select={select} />
      <List
        class={classes("diff", isImported && "unnumbered")}
        label="Diff"
        rows={rows}
        height={20}
        reveal={{ row: cursor, reason: cursor }}
      >
        {(row, at) => <Row row={row} isMarked={at === cursor} />}
      </List>
    </>
  );
}

/** A line of a file. A step may have known it by another number and path, so its text counts for more. */
export interface Mark {
  path: string;
  line: number;
  text: string;
}

function find(rows: DiffRow[], mark: Mark): number {
  const distance = (row: DiffRow) =>
    row.kind === "added" && row.text.trim() === mark.text.trim()
      ? Math.abs((row.after ?? 0) - mark.line) + (row.hunk.file.path === mark.path ? 0 : ANOTHER_FILE)
      : Infinity;
  return rows.reduce((best, row, at) => (distance(row) < best.distance ? { at, distance: distance(row) } : best), {
    at: -1,
    distance: Infinity,
  }).at;
}

/** It shows the rows around the marked line, if it has that line. */
export function DiffExcerpt({ diff, mark, isImported }: { diff: string; mark?: Mark; isImported?: boolean }) {
  const rows = useMemo(() => parseDiff(diff), [diff]);
  const [reach, setReach] = useState(mark ? FIRST_ROWS / 2 : FIRST_ROWS);
  const marked = mark ? find(rows, mark) : -1;
  const start = marked < reach - 2 ? 0 : Math.max(0, marked - Math.floor(reach / 2));
  const shown = rows.slice(start, start + reach);
  const heading = rows.slice(0, start).findLast((row) => row.kind === "file");
  return (
    <div class={classes("diff excerpt", isImported && "unnumbered")}>
      {heading && shown[0]?.kind !== "file" && <Row row={heading} isMarked={false} />}
      {shown.map((row, at) => (
        <Row key={start + at} row={row} isMarked={start + at === marked} />
      ))}
      {shown.length < rows.length && (
        <button class="more" onClick={() => setReach(reach * 10)}>
          {counted(rows.length - shown.length, "more line")}
        </button>
      )}
    </div>
  );
}
