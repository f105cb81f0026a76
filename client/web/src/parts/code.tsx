// Coloured lines, and blocks of code or output.

import { useMemo, useState } from "preact/hooks";
import { counted, visible } from "../format";
import { useColours } from "../highlight/colours";
import type { Token } from "../highlight/worker";

const LONGEST_LINE = 2000;
const STRETCH = 300;
const FIRST_LINES = 24;

/** One line. Colours that are of another text are passed over. */
function Coloured({ text, colours }: { text: string; colours: string | undefined }) {
  const [isWhole, setWhole] = useState(false);
  if (text.length > LONGEST_LINE && !isWhole) {
    return (
      <>
        {visible(text.slice(0, LONGEST_LINE))}{" "}
        <button class="more" onClick={() => setWhole(true)}>
          {counted(text.length - LONGEST_LINE, "more character")}
        </button>
      </>
    );
  }
  const tokens: Token[] = colours && text.length <= LONGEST_LINE ? JSON.parse(colours) : [];
  if (tokens.map((token) => token[1]).join("") !== text) return <>{visible(text)}</>;
  return <>{tokens.map(([kind, piece]) => (kind ? <span class={kind}>{visible(piece)}</span> : visible(piece)))}</>;
}

/** One of many lines. Unless it comes with colours, only the stretch around it is coloured. */
export function ColouredAmong({
  lines,
  at,
  language,
  colours,
}: {
  lines: string[];
  at: number;
  language: string;
  colours?: string;
}) {
  const start = at - (at % STRETCH);
  const stretch = useMemo(
    () => (colours ? "" : lines.slice(start, start + STRETCH).join("\n")),
    [lines, start, colours],
  );
  const nearby = useColours(language, stretch);
  return <Coloured text={lines[at] ?? ""} colours={colours ?? nearby[at - start]} />;
}

export function Block({ text, language = "" }: { text: string; language?: string }) {
  const [most, setMost] = useState(FIRST_LINES);
  const lines = text.trimEnd().split("\n");
  const shown = lines.length > most + 4 ? lines.slice(0, most) : lines;
  const colours = useColours(language, shown.join("\n"));
  return (
    <pre class="block">
      {shown.map((line, at) => (
        <div>
          <Coloured text={line} colours={colours[at]} />
        </div>
      ))}
      {shown.length < lines.length && (
        <button class="more" onClick={() => setMost(most * 20)}>
          {counted(lines.length - most, "more line")}
        </button>
      )}
    </pre>
  );
}
