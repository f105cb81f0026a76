// Lays steps out as a timeline: headings for days and prompts, and a lane for each session and subagent.

import { day } from "../format";
import type { Step } from "../protocol";

/** The rows that one session or subagent spans. `top` is its newest. */
export interface Lane {
  step: Step;
  column: number;
  top: number;
  bottom: number;
  /** The lane that it branches from in its `bottom` row. */
  source?: Lane;
  /** The lane that it joins in its `top` row, where the call that started a subagent has returned. */
  target?: Lane;
}

export interface TimelineRow {
  kind: "day" | "prompt" | "step";
  step: Step;
  /** For a step of a session. */
  own?: Lane;
}

const actorOf = (step: Step) => `${step.agent} ${step.session} ${step.subagent?.id ?? ""}`;

/** What no call did must not stand under an agent's prompt. */
export const turnOf = (step: Step) =>
  step.session ? `${step.session} ${step.turn}` : (step.operation?.command ?? step.origin);

function rowsOf(steps: Step[]): TimelineRow[] {
  const rows: TimelineRow[] = [];
  let [lastDay, lastTurn] = ["", ""];
  for (const step of steps) {
    const [date, turn] = [step.time ? day(step.time) : "", turnOf(step)];
    if (date !== lastDay) rows.push({ kind: "day", step });
    if (turn !== lastTurn || date !== lastDay) rows.push({ kind: "prompt", step });
    rows.push({ kind: "step", step });
    [lastDay, lastTurn] = [date, turn];
  }
  return rows;
}

/** `steps` are newest first. */
export function layOut(steps: Step[]): { rows: TimelineRow[]; lanes: Lane[]; columns: number } {
  const rows = rowsOf(steps);
  const byActor = new Map<string, Lane>();
  const places = new Map<string, number>();
  /** For a subagent's last step, the row of the call that started it. */
  const launches = new Map<string, number>();
  rows.forEach((row, at) => {
    if (row.kind !== "step" || !row.step.session) return;
    row.own = byActor.get(actorOf(row.step)) ?? { step: row.step, column: 0, top: at, bottom: at };
    row.own.bottom = at;
    byActor.set(actorOf(row.step), row.own);
    places.set(row.step.step, at);
    if (row.step.secondary_parent) launches.set(row.step.secondary_parent, at);
  });

  const lanes = [...byActor.values()];
  for (const lane of lanes) {
    const oldest = rows[lane.bottom]?.step;
    const launch = lane.step.subagent && launches.get(lane.step.step);
    const origins = [launch, places.get(oldest?.parent ?? ""), places.get(oldest?.secondary_parent ?? "")];
    let origin = origins.find((at) => at !== undefined && at > lane.bottom);
    if (origin === undefined && lane.step.subagent) {
      // Its session's last step before it began.
      origin = rows.findIndex(
        ({ own, step }, at) => at > lane.bottom && own && !step.subagent && step.session === lane.step.session,
      );
    }
    const source = rows[origin ?? -1]?.own;
    if (origin !== undefined && source) [lane.bottom, lane.source] = [origin, source];
    if (launch !== undefined && launch < lane.top) [lane.top, lane.target] = [launch, rows[launch]?.own];
  }

  const columns: Lane[][] = [];
  for (const lane of lanes.toSorted((a, b) => Number(!!a.step.subagent) - Number(!!b.step.subagent))) {
    const isFree = (column: Lane[] | undefined) =>
      !column?.some((other) => other.top <= lane.bottom && lane.top <= other.bottom);
    while (!isFree(columns[lane.column])) lane.column++;
    (columns[lane.column] ??= []).push(lane);
  }
  return { rows, lanes, columns: columns.length };
}
