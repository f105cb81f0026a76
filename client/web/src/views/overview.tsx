// The page with no project named: all that are enrolled.

import { useState } from "preact/hooks";
import { classes, counted, DAY, oneLine, size, visible } from "../format";
import { cursorKeys, useKeys } from "../keys";
import { useQuery } from "../live";
import { Time } from "../parts/cause";
import { Note } from "../parts/note";
import type { Project, Session } from "../protocol";
import { go } from "../route";
import { pathText, Workspace } from "../workspace";

/** Asking about a project has the daemon open it and watch its files, so older ones are left asleep. */
const WOKEN = 6;
const LATEST = 3;
const DAYS = 30;

const rootOf = (project: Project) => project.roots.find((root) => root.exists)?.path;

export function Overview({ projects }: { projects: Project[] }) {
  const [cursor, select] = useState(-1);
  const selected = projects[cursor];
  const root = selected && rootOf(selected);
  useKeys([
    ...cursorKeys("project", cursor, projects.length, (at) => {
      select(at);
      document.querySelectorAll(".project")[at]?.scrollIntoView({ block: "nearest" });
    }),
    ["Enter", "Open the project", () => root && go(new Workspace(selected, root).link("sessions"))],
  ]);
  if (projects.length === 0)
    return (
      <Note title="No project is recorded yet.">
        Run <code>rgt init</code> in one.
      </Note>
    );
  return (
    <div class="overview">
      {projects.map((project, at) => (
        <Card key={project.project} project={project} isAwake={project.open || at < WOKEN} isSelected={at === cursor} />
      ))}
    </div>
  );
}

function Card({ project, isAwake, isSelected }: { project: Project; isAwake: boolean; isSelected: boolean }) {
  const root = rootOf(project);
  const { data, refusal } = useQuery("sessions", root && isAwake ? { cwd: root } : undefined);
  const sessions = data?.sessions;
  const workspace = new Workspace(project, root ?? project.roots[0]?.path ?? project.project, sessions);
  const active = sessions?.filter((session) => session.status === "active").length ?? 0;
  return (
    <article class={classes("project", isSelected && "selected")}>
      <div>
        <h2>{root ? <a href={workspace.link("sessions")}>{visible(workspace.name)}</a> : visible(workspace.name)}</h2>
        {project.roots.map(({ path, exists }) => (
          <div class="gist faint">
            {exists ? (
              <a href={new Workspace(project, path).link("sessions")}>{visible(pathText(path))}</a>
            ) : (
              `${visible(pathText(path))} is gone`
            )}
          </div>
        ))}
        <div class="facts">
          {sessions && <span>{counted(sessions.length, "session")}</span>}
          {sessions && (
            <span>
              {counted(
                sessions.reduce((sum, session) => sum + session.steps, 0),
                "step",
              )}
            </span>
          )}
          <span>{size(project.bytes)}</span>
          <Time time={project.updated} />
          {active > 0 && <span class="active">{active} active</span>}
          {project.paused && <span class="terminated">paused</span>}
        </div>
        {refusal && <p class="terminated">{refusal.message}</p>}
      </div>
      <div>
        {sessions?.slice(0, LATEST).map((session) => (
          <a class={`row ${workspace.tint(session.session)}`} href={workspace.link("conversation", session.session)}>
            <span class="who">{session.agent}</span>
            <span class="gist">{oneLine(session.prompt ?? "No prompt")}</span>
            <Time time={session.updated} />
          </a>
        ))}
      </div>
      {sessions && <Activity sessions={sessions} />}
    </article>
  );
}

function Activity({ sessions }: { sessions: Session[] }) {
  const counts = Array.from(
    { length: DAYS },
    (_, at) =>
      sessions.filter((session) => Math.floor((Date.now() - Date.parse(session.updated)) / DAY) === DAYS - 1 - at)
        .length,
  );
  const most = Math.max(1, ...counts);
  return (
    <div class="activity" role="img" title={`Sessions on each of the last ${DAYS} days`}>
      {counts.map((count) => (
        <i class={classes(count > 0 && "busy")} style={{ height: `${(100 * count) / most}%` }} />
      ))}
    </div>
  );
}
