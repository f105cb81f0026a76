// Ctrl-F for a list, since the browser's own would search only the rows in sight.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useKeys } from "../keys";

interface Props<Row> {
  rows: readonly Row[];
  textOf: (row: Row) => string;
  at: number;
  select: (row: number) => void;
}

export function Seek<Row>({ rows, textOf, at, select }: Props<Row>) {
  const [typed, setTyped] = useState<string>();
  const input = useRef<HTMLInputElement>(null);
  const isShown = typed !== undefined;
  const open = () => {
    setTyped(typed ?? "");
    input.current?.focus();
    input.current?.select();
  };
  useKeys([["Ctrl+f", "Find text", open]]);
  useLayoutEffect(() => input.current?.focus(), [isShown]);
  const texts = useMemo(() => (isShown ? rows.map((row) => textOf(row).toLowerCase()) : []), [rows, textOf, isShown]);
  if (!isShown) return null;
  const find = (text: string) =>
    text ? texts.flatMap((row, at) => (row.includes(text.toLowerCase()) ? [at] : [])) : [];
  const hits = find(typed);
  const to = (row: number | undefined) => row !== undefined && select(row);
  const onType = (text: string) => {
    const hits = find(text);
    setTyped(text);
    to(hits.find((row) => row >= at) ?? hits[0]);
  };
  const onKeyDown = ({ key, shiftKey }: KeyboardEvent) => {
    if (key === "Escape") setTyped(undefined);
    else if (key === "Enter" && shiftKey) to(hits.findLast((row) => row < at) ?? hits.at(-1));
    else if (key === "Enter") to(hits.find((row) => row > at) ?? hits[0]);
  };
  return (
    <div class="bar seek">
      <input
        ref={input}
        aria-label="Find text"
        placeholder="Find text; Enter for the next, Esc to close"
        spellcheck={false}
        value={typed}
        onInput={(event) => onType(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {typed && (
        <span class="faint">
          {hits.includes(at) && `${hits.indexOf(at) + 1} of `}
          {hits.length} found
        </span>
      )}
    </div>
  );
}
