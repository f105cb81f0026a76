// A file's lines with their authors, beside the story of the selected one.

import { useMemo } from "preact/hooks";
import { age, classes, counted, short, stepKey, visible } from "../format";
import { languageOf, useColours } from "../highlight/colours";
import { cursorKeys, landmarkKeys, useKeys } from "../keys";
import type { Blame, Cause, Commit, Run } from "../protocol";
import { adjust, go } from "../route";
import { useWorkspace } from "../workspace";
import { conversationLink, gist, tintOf, who } from "./cause";
import { ColouredAmong } from "./code";
import { List } from "./list";
import { Note } from "./note";
import { Seek } from "./seek";
import { Story } from "./story";

interface Line {
  text: string;
  run: Run;
  cause: Cause;
  commit?: Commit;
}

function linesOf(blame: Blame): Line[] {
  return blame.runs.flatMap((run) => {
    const cause = blame.causes[run.cause] ?? { origin: "baseline" };
    return run.text.map((text) => ({ text, run, cause, commit: blame.commits[run.commit ?? -1] }));
  });
}

const textOf = (line: Line) => line.text;
const select = (row: number) => adjust({ line: String(row + 1) });

export function BlamedFile({ blame, line, at }: { blame: Blame; line: number | undefined; at: string | undefined }) {
  const workspace = useWorkspace();
  const lines = useMemo(() => linesOf(blame), [blame]);
  const [language, texts] = [languageOf(blame.path), useMemo(() => lines.map(textOf), [lines])];
  const colours = useColours(
    language,
    useMemo(() => texts.join("\n"), [texts]),
  );
  const starts = useMemo(
    () => blame.runs.filter((run) => blame.causes[run.cause]?.step).map((run) => run.line - 1),
    [blame],
  );
  const cursor = Math.min(line ? line - 1 : (starts[0] ?? 0), lines.length - 1);
  const selected = lines[cursor];
  const history = workspace.link("sessions", "", { path: blame.path });
  useKeys([
    ...cursorKeys("line", cursor, lines.length, select),
    ...landmarkKeys("recorded change", cursor, starts, select),
    [
      "Enter",
      "Open the line's step",
      () => selected?.cause.step && go(workspace.link("step", stepKey(selected.cause.step))),
    ],
    ["c", "Open the line's conversation", () => selected && go(conversationLink(workspace, selected.cause))],
    ["h", "List the file's steps", () => go(history)],
  ]);
  const name = blame.path.lastIndexOf("/") + 1;
  const written = useMemo(() => lines.filter((line) => line.cause.origin === "agent").length, [lines]);
  return (
    <div class="split blame">
      <section class="pane">
        <header class="bar">
          <h1 class="gist">
            <span class="faint">{visible(blame.path.slice(0, name))}</span>
            {visible(blame.path.slice(name))}
          </h1>
          {at && (
            <a class="tag" title="Show the file as it is now" href={workspace.link("files", blame.path)}>
              after step {short(at)} ✕
            </a>
          )}
          <span class="faint">
            {counted(lines.length, "line")}, {written.toLocaleString("en")} by agents
          </span>
          <a class="end" href={history}>
            History
          </a>
        </header>
        <Seek rows={lines} textOf={textOf} at={cursor} select={select} />
        <div class="source">
          <List label="Lines" rows={lines} height={20} reveal={{ row: cursor, reason: line ?? "opened" }}>
            {({ run, cause, commit }, row, isTop) => {
              const time = commit?.time ?? cause.time;
              const about = commit ? visible(commit.summary) : gist(cause);
              return (
                <div
                  class={classes(
                    "line",
                    tintOf(workspace, cause),
                    run.line === row + 1 && "first",
                    cause.step && cause === selected?.cause && "kin",
                    row === cursor && "selected",
                  )}
                  aria-current={row === cursor}
                  onClick={() => getSelection()?.type !== "Range" && select(row)}
                >
                  <span class="author" title={`${commit?.author ?? who(cause)}: ${about}`}>
                    {(isTop || run.line === row + 1) && (
                      <>
                        <span class="gist">{about}</span>
                        {time && <time>{age(time)}</time>}
                      </>
                    )}
                  </span>
                  <span class="number">{row + 1}</span>
                  <code>
                    <ColouredAmong lines={texts} at={row} language={language} colours={colours[row]} />
                  </code>
                </div>
              );
            }}
          </List>
          <Ruler blame={blame} count={lines.length} />
        </div>
      </section>
      {selected ? (
        <Story
          mark={{ path: blame.path, line: cursor + 1, text: selected.text }}
          cause={selected.cause}
          evidence={selected.run.evidence}
          commit={selected.commit}
          at={at}
        />
      ) : (
        <Note title="This file is empty." />
      )}
    </div>
  );
}

const RULER_HEIGHT = 1000;
const RULED_LINES = 60;

/** The whole file's authors, beside the scroll bar. A click on a mark goes to its lines. */
function Ruler({ blame, count }: { blame: Blame; count: number }) {
  const workspace = useWorkspace();
  const marks = useMemo(() => {
    const slots = new Map<number, { run: Run; tint: string }>();
    for (const run of blame.runs) {
      const cause = blame.causes[run.cause];
      if (cause?.step)
        slots.set(Math.floor(((run.line - 1) / count) * RULER_HEIGHT), { run, tint: tintOf(workspace, cause) });
    }
    return [...slots].map(([top, { run, tint }]) => (
      <rect
        class={tint}
        width={1}
        y={top}
        height={Math.max(3, (run.text.length / count) * RULER_HEIGHT)}
        onClick={() => select(run.line - 1)}
      />
    ));
  }, [blame, count, workspace]);
  return count > RULED_LINES ? (
    <svg class="ruler" aria-hidden viewBox={`0 0 1 ${RULER_HEIGHT}`} preserveAspectRatio="none">
      {marks}
    </svg>
  ) : null;
}
