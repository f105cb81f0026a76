// What is around every view: the bar, the keys that work everywhere, and the one message about an outage.

import { useEffect, useErrorBoundary, useMemo, useState } from "preact/hooks";
import { visible } from "./format";
import { type Binding, useKeys } from "./keys";
import { useQuery, useSubscription } from "./live";
import { Dialog, Help } from "./parts/dialog";
import { Finder } from "./parts/finder";
import { Note, Pending, Sentence } from "./parts/note";
import type { Project } from "./protocol";
import { go, type Route, useRoute } from "./route";
import { switchTheme } from "./theme";
import { VIEWS } from "./views";
import { Overview } from "./views/overview";
import { pathText, Workspace, WorkspaceContext } from "./workspace";

function useRoutedWorkspace(route: Route, projects: Project[] | undefined): Workspace | undefined {
  const found = route.project ? projects?.find((known) => known.project.startsWith(route.project)) : undefined;
  // Sizes and times change all the while, and are no reason to draw everything again.
  const identity = found && JSON.stringify({ ...found, bytes: 0, updated: null });
  const project = useMemo((): Project | undefined => identity && JSON.parse(identity), [identity]);
  const roots = project?.roots.filter((root) => root.exists);
  const cwd = (roots?.find((root) => pathText(root.path) === route.options.worktree) ?? roots?.[0])?.path;
  const sessions = useQuery("sessions", cwd ? { cwd } : undefined, { poll: true }).data?.sessions;
  return useMemo(() => (project && cwd ? new Workspace(project, cwd, sessions) : undefined), [project, cwd, sessions]);
}

export function Shell() {
  const route = useRoute();
  const { data, refusal } = useQuery("projects", {}, { poll: true });
  const workspace = useRoutedWorkspace(route, data?.projects);
  const outage = useSubscription(typeof workspace?.cwd === "string" ? workspace.cwd : undefined);
  const [dialog, setDialog] = useState<"finder" | "help">();
  const close = () => setDialog(undefined);
  const tabs = workspace
    ? VIEWS.flatMap(({ name, tab }) => (tab ? [{ ...tab, name, link: workspace.link(name) }] : []))
    : [];
  useKeys([
    ...tabs.map(({ key, title, link }): Binding => [key, title, () => go(link)]),
    ["/", "Find a file", () => workspace && setDialog("finder")],
    ["o", "All projects", () => go("#/")],
    ["t", "Light or dark", switchTheme],
    ["?", "These keys", () => setDialog("help")],
  ]);
  const title = [route.subject.split("/").pop()?.slice(0, 40), workspace?.name, "regent"].filter(Boolean).join(" · ");
  useEffect(() => void (document.title = title), [title]);

  return (
    <WorkspaceContext.Provider value={workspace}>
      <header class="top">
        <a class="brand" href="#/" title="All projects">
          <img src="/icon.svg" alt="" />
          regent
        </a>
        {workspace && (
          <span class="place" title={workspace.root}>
            {visible(workspace.name)}
          </span>
        )}
        {workspace?.project.paused && <span class="tag failed">paused</span>}
        <nav>
          {tabs.map(({ name, title, link }) => (
            <a href={link} aria-current={name === route.view && "page"}>
              {title}
            </a>
          ))}
        </nav>
        {workspace && (
          <button class="find" onClick={() => setDialog("finder")}>
            Find a file <kbd>/</kbd>
          </button>
        )}
        <button class="icon" title="Light or dark" aria-label="Light or dark" onClick={switchTheme}>
          ◐
        </button>
        <button class="icon" title="Keys" aria-label="Keys" onClick={() => setDialog("help")}>
          ?
        </button>
      </header>
      {outage && (
        <div class="outage" role="alert">
          <strong>
            <Sentence text={outage.message} />
          </strong>{" "}
          <Sentence text={outage.cure} />
        </div>
      )}
      <main class={outage && "stale"}>
        {!data ? (
          <Pending refusal={refusal} />
        ) : !route.project ? (
          <Overview projects={data.projects} />
        ) : workspace ? (
          <Routed
            key={`${workspace.root} ${route.view} ${route.view === "sessions" ? "" : route.subject}`}
            {...route}
          />
        ) : (
          <Note title="This link's project is not recorded here, or its folder is gone.">
            <a href="#/">See all projects</a>
          </Note>
        )}
      </main>
      {dialog === "help" && <Help close={close} />}
      {dialog === "finder" && workspace && (
        <Dialog label="Find a file" close={close}>
          <Finder close={close} />
        </Dialog>
      )}
    </WorkspaceContext.Provider>
  );
}

function Routed(route: Route) {
  const [error] = useErrorBoundary((error) => console.error(error));
  const view = VIEWS.find((view) => view.name === (route.view || "sessions"));
  if (error) return <Note title="The page failed to show this.">This is a bug: please report it. {String(error)}</Note>;
  return view ? <view.component {...route} /> : <Note title={`There is no view called ${route.view}.`} />;
}
