// The tree of sessions, their prompts, the steps of each prompt, and the files of each step.

import { basename, dirname } from "node:path";
import { EventEmitter, ThemeColor, ThemeIcon, type TreeDataProvider, TreeItem, TreeItemCollapsibleState } from "vscode";
import type { Link } from "../daemon/link";
import type { FileChange, Session, Step } from "../daemon/protocol";
import { hue } from "../text/colours";
import { label } from "../text/inert";
import { ago, clock, count, facts, short, stat, when } from "../text/words";
import { describe } from "./presence";
import { setting } from "./settings";
import type { Subject } from "./subject";

const PAGE = 500;
const PAUSE_MS = 1000;

interface Looks {
  kind: string;
  title: string;
  description?: string;
  tooltip?: string;
  icon: ThemeIcon;
  click?: string;
  children?: (() => Row[] | Promise<Row[]>) | undefined;
}

/** Recorded text reaches the tree only through this constructor. */
export class Row extends TreeItem {
  readonly children: Looks["children"];

  constructor(
    readonly subject: Subject,
    looks: Looks,
  ) {
    super(label(looks.title, 120), TreeItemCollapsibleState[looks.children ? "Collapsed" : "None"]);
    this.id = JSON.stringify([looks.kind.split(" ")[0], subject]);
    this.contextValue = looks.kind;
    this.description = label(looks.description ?? "");
    this.tooltip = label(facts(looks.title, looks.description, looks.tooltip), 600);
    this.iconPath = looks.icon;
    this.children = looks.children;
    if (looks.click) this.command = { command: looks.click, title: "Open", arguments: [subject] };
  }
}

function fileRow(step: Subject, change: FileChange): Row {
  const folder = dirname(change.path);
  return new Row(
    { ...step, path: change.path },
    {
      kind: "file",
      title: basename(change.path),
      description: facts(stat([change]), folder !== "." && folder),
      icon: new ThemeIcon(`diff-${change.kind === "deleted" ? "removed" : change.kind}`),
      click: "regent.showDiff",
    },
  );
}

const canRevert = (step: Step) => step.changes.length > 0 && !step.imported && !step.taken_back_by;

function stepRow(session: Subject, step: Step): Row {
  const subject = { ...session, step: step.step };
  const { changes, outcome } = step;
  const [only] = changes;
  const hasFailed = outcome === "failed" || outcome === "denied" || outcome === "interrupted";
  return new Row(subject, {
    kind: `step${only ? " changes" : ""}${canRevert(step) ? " revertible" : ""}`,
    title:
      only && changes.length === 1 ? basename(only.path) : only ? count(changes.length, "file") : (step.tool ?? "call"),
    description: facts(
      step.taken_back_by && "taken back",
      (hasFailed || outcome === "running") && outcome,
      stat(changes),
      only && step.tool,
      step.summary,
    ),
    tooltip: facts(`step ${short(step.step)}`, clock(step.time), step.subagent && "by a subagent"),
    icon: new ThemeIcon(step.taken_back_by ? "discard" : hasFailed ? "error" : only ? "edit" : "tools"),
    click: only ? "regent.showDiff" : "regent.openConversation",
    children: changes.length > 1 ? () => changes.map((change) => fileRow(subject, change)) : undefined,
  });
}

/** `steps` are one prompt's, oldest first. */
function turnRow(session: Subject, first: Step, steps: Step[]): Row {
  const shown = steps.filter((step) => setting("allSteps") || step.changes.length > 0);
  const changed = stat(steps.flatMap((step) => step.changes));
  return new Row(
    { ...session, step: first.step },
    {
      kind: steps.some(canRevert) ? "turn revertible" : "turn",
      title: first.prompt ?? "(no prompt)",
      description: facts(changed, count(steps.length, "step"), ago(first.time)),
      icon: new ThemeIcon("comment", changed ? undefined : new ThemeColor("disabledForeground")),
      ...(shown.length > 0
        ? { children: () => shown.map((step) => stepRow(session, step)) }
        : { click: "regent.openConversation" }),
    },
  );
}

export class Tree implements TreeDataProvider<Row> {
  private readonly changed = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  /** How many steps to list, for the sessions that have been asked for more. */
  private readonly limits = new Map<string | undefined, number>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly link: Link) {
    link.on("reset", () => this.refresh());
    link.on("steps", () => (this.timer ??= setTimeout(() => this.refresh(), PAUSE_MS)));
  }

  refresh(): void {
    this.dispose();
    this.changed.fire(undefined);
  }

  showOlder({ session }: Subject): void {
    this.limits.set(session, (this.limits.get(session) ?? PAGE) * 4);
    this.refresh();
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  async getChildren(row?: Row): Promise<Row[]> {
    try {
      return await (row ? (row.children?.() ?? []) : this.projects());
    } catch (error) {
      const looks = { kind: "trouble", title: describe(error), icon: new ThemeIcon("warning") };
      return [new Row(row?.subject ?? { root: "" }, looks)];
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private async projects(): Promise<Row[]> {
    const { roots } = this.link;
    if (roots[0] !== undefined && roots.length === 1) return this.sessions(roots[0]);
    const looks = { kind: "project", icon: new ThemeIcon("repo") };
    return roots.map(
      (root) =>
        new Row({ root }, { ...looks, title: basename(root), tooltip: root, children: () => this.sessions(root) }),
    );
  }

  private async sessions(root: string): Promise<Row[]> {
    const row = ({ session, agent, status, steps, model, prompt, updated }: Session) =>
      new Row(
        { root, session },
        {
          kind: "session",
          // A prompt leaves no room for the description, and many begin alike.
          title: facts(when(updated), prompt ?? short(session)),
          description: facts(agent, status === "active" ? status : ago(updated), count(steps, "step")),
          tooltip: facts(model, `session ${short(session)}`, clock(updated)),
          icon: new ThemeIcon(
            status === "active" ? "pulse" : "circle-filled",
            new ThemeColor(`regent.session${hue(session)}`),
          ),
          ...(steps > 0 ? { children: () => this.turns(root, session) } : { click: "regent.openConversation" }),
        },
      );
    return (await this.link.call("sessions", { cwd: root })).sessions.map(row);
  }

  private async turns(root: string, session: string): Promise<Row[]> {
    const subject = { root, session };
    const { steps, more } = await this.link.call("log", {
      cwd: root,
      session,
      limit: this.limits.get(session) ?? PAGE,
    });
    const turns = new Map<string | null, Step[]>();
    for (const step of steps.toReversed()) {
      if (!turns.get(step.turn)?.push(step)) turns.set(step.turn, [step]);
    }
    const rows = [...turns.values()].flatMap((steps) => (steps[0] ? turnRow(subject, steps[0], steps) : []));
    const older = {
      kind: "older",
      title: "Show older steps",
      icon: new ThemeIcon("ellipsis"),
      click: "regent.showOlder",
    };
    return more ? [new Row(subject, older), ...rows] : rows;
  }
}
