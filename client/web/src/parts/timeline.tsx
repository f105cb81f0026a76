// Steps, newest first, under their prompts and beside the lanes of their sessions.

import { useEffect, useMemo, useState } from "preact/hooks";
import { classes, clock, counted, day, oneLine, stepKey, when } from "../format";
import { cursorKeys, landmarkKeys, useKeys } from "../keys";
import { useQuery } from "../live";
import type { Step } from "../protocol";
import { adjust, go } from "../route";
import { useWorkspace } from "../workspace";
import { conversationLink, Counts, gist, OutcomeTag, tintOf, who } from "./cause";
import { type Lane, layOut, type TimelineRow, turnOf } from "./lanes";
import { List } from "./list";
import { Note, Pending } from "./note";

const FIRST_STEPS = 400;
const HEIGHTS = { day: 34, prompt: 32, step: 24 };
const WIDEST = 140;

const keyOf = (row: TimelineRow) => `${row.kind} ${row.step.step}`;

export function Timeline({
  session,
  path,
  step,
  onlyChanges,
}: {
  session?: string;
  path?: string;
  step?: string;
  onlyChanges: boolean;
}) {
  const workspace = useWorkspace();
  const [limit, setLimit] = useState(FIRST_STEPS);
  const query = { cwd: workspace.cwd, session, path: path ? workspace.absolute(path) : undefined, limit };
  const { data, refusal } = useQuery("log", query, { keep: true });
  const steps = useMemo(
    () => data?.steps.filter((step) => !onlyChanges || step.changes.length > 0) ?? [],
    [data, onlyChanges],
  );
  const { rows, lanes, columns } = useMemo(() => layOut(steps), [steps]);
  const cursor = step ? steps.findIndex((known) => known.step.startsWith(step)) : -1;
  const selected = steps[cursor];
  const select = (at: number) => adjust({ step: stepKey(steps[at]?.step ?? "") });
  const extend = () => data?.more && data.steps.length >= limit && setLimit(limit * 3);
  // A link may name a step that is older than those loaded.
  useEffect(() => void ((steps.length === 0 || (step && !selected)) && extend()));
  const turns = useMemo(
    () => steps.map(turnOf).flatMap((turn, at, all) => (turn !== all[at - 1] ? [at] : [])),
    [steps],
  );
  useKeys([
    ...cursorKeys("step", cursor, steps.length, select),
    ...landmarkKeys("prompt", cursor, turns, select),
    ["Enter", "Open the step", () => selected && go(workspace.link("step", stepKey(selected.step)))],
    [
      "c",
      "Open the conversation",
      () => go(selected ? conversationLink(workspace, selected) : session && workspace.link("conversation", session)),
    ],
  ]);
  if (!data || (data.more && rows.length === 0)) return <Pending refusal={refusal} />;
  if (rows.length === 0) return <Note title="No steps yet.">Each tool call shows here as it happens.</Note>;
  const row = rows.findIndex((row) => row.kind === "step" && row.step === selected);
  return (
    <List
      class="timeline"
      label="Steps"
      rows={rows}
      height={HEIGHTS.step}
      identify={keyOf}
      reveal={{ row, reason: step }}
      onEnd={extend}
    >
      {({ kind, step, own }, at) => {
        const link = {
          day: undefined,
          prompt: conversationLink(workspace, step),
          step: workspace.link("step", stepKey(step.step)),
        }[kind];
        return (
          <a
            class={classes(
              "row",
              `${kind}-row`,
              tintOf(workspace, step),
              at === row && "selected",
              kind === "step" && step.taken_back_by && "taken-back",
            )}
            href={link}
            style={{ height: `${HEIGHTS[kind]}px` }}
          >
            <time title={step.time ? when(step.time) : ""}>{kind === "step" && step.time && clock(step.time)}</time>
            <Rails
              lanes={lanes}
              columns={columns}
              row={at}
              height={HEIGHTS[kind]}
              own={own}
              isFilled={step.changes.length > 0}
            />
            {kind === "day" && <h3>{step.time && day(step.time)}</h3>}
            {kind === "prompt" && (
              <>
                <span class="gist">{gist(step)}</span>
                <span class="who">{who(step)}</span>
              </>
            )}
            {kind === "step" && <Summary step={step} />}
          </a>
        );
      }}
    </List>
  );
}

function Summary({ step }: { step: Step }) {
  const files =
    step.changes.length > 3
      ? counted(step.changes.length, "file")
      : step.changes.map((change) => change.path).join(", ");
  return (
    <>
      <b>{step.tool ?? "Change"}</b>
      <span class={classes("gist", step.changes.length === 0 && "faint")}>{oneLine(step.summary ?? files)}</span>
      {step.subagent && (
        <span class="tag" title={step.subagent.task ?? ""}>
          {step.subagent.kind ?? "subagent"}
        </span>
      )}
      {step.taken_back_by && <span class="tag">taken back</span>}
      <OutcomeTag outcome={step.outcome} />
      <Counts changes={step.changes} />
    </>
  );
}

interface RailsProps {
  lanes: Lane[];
  columns: number;
  row: number;
  height: number;
  own?: Lane;
  isFilled: boolean;
}

/** One row's slice of the lanes. A step that changed files has a full dot. */
function Rails({ lanes, columns, row, height, own, isFilled }: RailsProps) {
  const workspace = useWorkspace();
  const pitch = Math.min(14, WIDEST / columns);
  const x = (lane: Lane) => 6 + lane.column * pitch;
  const middle = height / 2;
  const course = (lane: Lane) =>
    lane.source && row === lane.bottom
      ? `M${x(lane)} 0Q${x(lane)} ${middle} ${x(lane.source)} ${middle}`
      : lane.target && row === lane.top
        ? `M${x(lane)} ${height}Q${x(lane)} ${middle} ${x(lane.target)} ${middle}`
        : `M${x(lane)} ${row === lane.top ? middle : 0}V${row === lane.bottom ? middle : height}`;
  return (
    <svg class="rails" width={Math.max(1, columns) * pitch} height={height} aria-hidden>
      {lanes
        .filter((lane) => lane.top <= row && row <= lane.bottom)
        .map((lane) => (
          <path
            class={classes(
              workspace.tint(lane.step.session),
              lane.step.subagent && "subagent",
              lane.source && row === lane.bottom && "branch",
            )}
            d={course(lane)}
          />
        ))}
      {own && <circle class={classes(isFilled && "filled")} cx={x(own)} cy={middle} r={isFilled ? 3.5 : 2.5} />}
    </svg>
  );
}
