// `stats/FOLDER?days=N&agent=NAME`: what became of the agents' lines, and the tokens, as charts.

import type { ComponentChildren } from "preact";
import { classes, compact, counted, DAY, oneLine, visible } from "../format";
import { useQuery } from "../live";
import { Note, Pending } from "../parts/note";
import type { Figures, Group, Lines, Stats, TokenCounts } from "../protocol";
import type { Route } from "../route";
import { useWorkspace } from "../workspace";

const FATES: [keyof Lines, string][] = [
  ["alive", "alive"],
  ["by_same_session", "rewritten by the same session"],
  ["by_other_sessions", "by other sessions"],
  ["by_people", "by people"],
  ["taken_back", "taken back"],
  ["unknown", "gone unseen"],
];
const PERIODS = [
  ["7", "7 days"],
  ["30", "30 days"],
  [undefined, "All time"],
] as const;
const MOST_ROWS = 12;
const MOST_DAYS = 366;

const whole = (count: number) => count.toLocaleString("en");
const percent = (part: number, all: number) => `${all ? (100 * part) / all : 0}%`;
const survival = ({ alive, written }: Lines) => (written ? `${Math.floor((100 * alive) / written)}%` : "");
const input = (tokens: TokenCounts | null) => (tokens ? tokens.input + tokens.cache_read + tokens.cache_write : 0);
const output = (tokens: TokenCounts | null) => (tokens ? (tokens.partial ? "≥" : "") + compact(tokens.output) : "");

/** Local midnight, so that the query stays the same all day. */
function start(days: number): string | undefined {
  const now = new Date();
  return days >= 1 && days < 1e5
    ? new Date(now.getFullYear(), now.getMonth(), now.getDate() - days + 1).toISOString()
    : undefined;
}

export function StatsView({ subject, options: { days, agent } }: Route) {
  const workspace = useWorkspace();
  const { data, refusal } = useQuery("stats", {
    cwd: workspace.cwd,
    path: subject ? workspace.absolute(subject) : undefined,
    agent,
    since: start(Number(days)),
    time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const link = (folder: string, options = {}) => workspace.link("stats", folder, { days, agent, ...options });
  return (
    <section class="pane">
      <header class="bar">
        <h1>Statistics</h1>
        {subject && (
          <a class="tag" href={link("")}>
            {visible(subject)} ✕
          </a>
        )}
        {agent && (
          <a class="tag" href={link(subject, { agent: undefined })}>
            {visible(agent)} ✕
          </a>
        )}
        {PERIODS.map(([period, title], at) => (
          <a class={classes(at === 0 && "end", period !== days && "faint")} href={link(subject, { days: period })}>
            {title}
          </a>
        ))}
      </header>
      {!data ? (
        <Pending refusal={refusal} />
      ) : data.total.sessions === 0 ? (
        <Note title="No agent's work is on record for that." />
      ) : (
        <div class="stats">
          <Totals stats={data} />
          <Days title="Lines written each day" days={data.days} size={(day) => day.lines.written}>
            {(day) => <Stack lines={day.lines} />}
          </Days>
          {data.total.tokens && (
            <Days title="Tokens in each day, cached ones included" days={data.days} size={(day) => input(day.tokens)}>
              {() => <i class="tokens" />}
            </Days>
          )}
          <Ranking title="Agent" groups={data.agents} link={(row) => link(subject, { agent: row.name })} />
          <Ranking title="Model" groups={data.models} />
          <Ranking
            title="Folder"
            groups={data.folders}
            link={(row) => (row.name === "." ? undefined : link(row.name))}
          />
          <Ranking title="Session" groups={data.sessions} link={(row) => workspace.link("sessions", row.name)} />
        </div>
      )}
    </section>
  );
}

function Totals({ stats: { total } }: { stats: Stats }) {
  const { lines, tokens } = total;
  const tiles = [
    [whole(lines.written), "lines written"],
    [survival(lines), "still alive"],
    [whole(total.calls), `calls in ${counted(total.sessions, "session")}`],
    [tokens && compact(input(tokens)), "tokens in"],
    [output(tokens), tokens?.partial ? "tokens out; some responses were logged before they ended" : "tokens out"],
  ];
  return (
    <section class="totals">
      <div class="tiles">
        {tiles.map(
          ([figure, what]) =>
            figure && (
              <div>
                <strong>{figure}</strong> {what}
              </div>
            ),
        )}
      </div>
      <div class="stack">
        <Stack lines={lines} />
      </div>
      <div class="legend">
        {FATES.map(([fate, name]) => (
          <span>
            <i class={fate} /> {whole(lines[fate])} {name}
          </span>
        ))}
      </div>
      {lines.unknown > 0 && (
        <p class="faint">
          Lines gone unseen went through git or before an import, so nobody can be named; or are on another branch.
        </p>
      )}
    </section>
  );
}

function Stack({ lines }: { lines: Lines }) {
  return (
    <>
      {FATES.map(
        ([fate, name]) =>
          lines[fate] > 0 && (
            <i class={fate} style={{ flexGrow: lines[fate] }} title={`${whole(lines[fate])} ${name}`} />
          ),
      )}
    </>
  );
}

interface DaysProps {
  title: string;
  days: Group[];
  size: (day: Figures) => number;
  children: (day: Figures) => ComponentChildren;
}

/** A column for each day up to the last that has any work. */
function Days({ title, days, size, children }: DaysProps) {
  const known = new Map(days.map((day) => [day.name, day]));
  const [first, last] = [Date.parse(days[0]?.name ?? ""), Date.parse(days.at(-1)?.name ?? "")];
  const count = Math.min(MOST_DAYS, (last - first) / DAY + 1) || 0;
  const names = Array.from({ length: count }, (_, at) =>
    new Date(last - (count - 1 - at) * DAY).toISOString().slice(0, 10),
  );
  const most = Math.max(0, ...names.map((name) => known.get(name)).map((day) => (day ? size(day) : 0)));
  return (
    <figure>
      <figcaption>
        <h2>{title}</h2> <span class="faint">up to {compact(most)}</span>
      </figcaption>
      <div class="days" role="img" aria-label={title}>
        {names.map((name) => {
          const day = known.get(name);
          return (
            <div title={`${name}: ${whole(day ? size(day) : 0)}`}>
              {day && <div style={{ height: percent(size(day), most) }}>{children(day)}</div>}
            </div>
          );
        })}
      </div>
      <div class="axis faint">
        <span>{names[0]}</span>
        <span>{count > 1 && names.at(-1)}</span>
      </div>
    </figure>
  );
}

function Ranking({
  title,
  groups,
  link,
}: {
  title: string;
  groups: Group[];
  link?: (row: Group) => string | undefined;
}) {
  const most = groups[0]?.lines.written ?? 0;
  const hasTokens = groups.some((row) => row.tokens);
  return (
    <table>
      <thead>
        <tr>
          <th>
            {title} {groups.length > MOST_ROWS && <span class="faint">({`${MOST_ROWS} of ${groups.length}`})</span>}
          </th>
          {["", "Written", "Alive", "Calls", hasTokens && "Tokens out"].map((heading) => (
            <th>{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {groups.slice(0, MOST_ROWS).map((row) => (
          <tr>
            <td class="gist" title={visible(row.name)}>
              <a href={link?.(row)}>{oneLine(row.prompt ?? row.name) || "not known"}</a>
            </td>
            <td>
              <div class="stack" style={{ width: percent(row.lines.written, most) }}>
                <Stack lines={row.lines} />
              </div>
            </td>
            <td>{whole(row.lines.written)}</td>
            <td>{survival(row.lines)}</td>
            <td>{whole(row.calls)}</td>
            <td>{output(row.tokens)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
