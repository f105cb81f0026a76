// `sessions/SESSION?path=PATH&step=STEP&only=changes`: the sessions, beside the timeline of one or of all.

import { useMemo } from "preact/hooks";
import { classes, counted, oneLine, visible } from "../format";
import { useKeys } from "../keys";
import { Time } from "../parts/cause";
import { List } from "../parts/list";
import { Timeline } from "../parts/timeline";
import type { Session } from "../protocol";
import { adjust, go, type Route } from "../route";
import { useWorkspace } from "../workspace";

/** Each fork comes after the session that it was forked from. */
function nested(sessions: Session[]): { session: Session; depth: number }[] {
  const ids = new Set(sessions.map((session) => session.session));
  const forks = sessions.filter((session) => ids.has(session.forked_from ?? ""));
  const depths = new Map<Session, number>();
  const add = (session: Session, depth: number) => {
    if (depths.has(session)) return;
    depths.set(session, depth);
    forks.filter((fork) => fork.forked_from === session.session).forEach((fork) => add(fork, depth + 1));
  };
  [...sessions.filter((session) => !forks.includes(session)), ...forks].forEach((session) => add(session, 0));
  return [...depths].map(([session, depth]) => ({ session, depth }));
}

export function SessionsView({ subject, options: { path, step, only } }: Route) {
  const workspace = useWorkspace();
  const rows = useMemo(() => nested(workspace.sessions ?? []), [workspace]);
  const cursor = subject ? rows.findIndex((row) => row.session.session.startsWith(subject)) : -1;
  const selected = rows[cursor]?.session;
  const link = (session?: Session) => workspace.link("sessions", session?.session, { path, only });
  const filter = () => adjust({ only: only ? undefined : "changes", step: undefined });
  useKeys([
    ["e", "Only the steps that changed files", filter],
    ["J", "Next session", () => rows[cursor + 1] && go(link(rows[cursor + 1]?.session))],
    ["K", "Previous session", () => go(link(rows[cursor - 1]?.session))],
  ]);
  return (
    <div class="split sidebar">
      <nav class="pane">
        <a class={classes("bar", !subject && "selected")} href={link()}>
          <h1>All sessions</h1>
          <span class="end faint">{workspace.sessions?.length}</span>
        </a>
        <List label="Sessions" rows={rows} height={56} reveal={{ row: cursor, reason: subject }}>
          {({ session, depth }) => (
            <a
              class={classes("session", workspace.tint(session.session), session === selected && "selected")}
              href={link(session)}
              style={{ "--depth": Math.min(depth, 4) }}
            >
              <div class="gist">{oneLine(session.prompt ?? "No prompt")}</div>
              <div class="facts">
                <span class="who">{session.agent}</span>
                {session.forked_from && <span>fork</span>}
                <span>{counted(session.steps, "step")}</span>
                <Time time={session.updated} />
                {session.status !== "completed" && (
                  <span class={session.status} title={session.error ?? ""}>
                    {session.status}
                  </span>
                )}
              </div>
            </a>
          )}
        </List>
      </nav>
      <section class="pane">
        <header class="bar">
          <h1 class="gist">{subject ? oneLine(selected?.prompt ?? subject) : "Timeline"}</h1>
          {path && (
            <a class="tag" title="Show the steps of all files" href={workspace.link("sessions", subject)}>
              {visible(path)} ✕
            </a>
          )}
          <span class="faint">{selected?.model}</span>
          {selected?.forked_from && <a href={workspace.link("sessions", selected.forked_from)}>Its source</a>}
          <button class="end switch" role="switch" aria-checked={!!only} onClick={filter}>
            Only changes
          </button>
          {subject && <a href={workspace.link("audit", subject)}>Its audit</a>}
          {subject && <a href={workspace.link("conversation", subject)}>Conversation</a>}
        </header>
        <Timeline
          key={`${subject} ${path}`}
          session={subject || undefined}
          path={path}
          step={step}
          onlyChanges={!!only}
        />
      </section>
    </div>
  );
}
