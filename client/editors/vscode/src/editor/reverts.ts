// Revert: a preview first, and then exactly what it showed, never over unsaved edits.

import { lstat, readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { commands, type Disposable, window, workspace } from "vscode";
import type { Link } from "../daemon/link";
import { real } from "../daemon/places";
import type { FileChange, Restored, Revert } from "../daemon/protocol";
import { label } from "../text/inert";
import { applied, hunksOf } from "../text/patch";
import { caveats, count, listed, refusal, short, stat } from "../text/words";
import { openDiffs, type Pair } from "./diffs";
import { type Documents, NO_LINES, textOf } from "./documents";

const MARKERS = "Preview with Conflict Markers";

interface Preview {
  request: Revert;
  plan: Restored;
  title: string;
}

function refuseOverUnsavedEdits(root: string, plan: Restored): void {
  const open = [...workspace.textDocuments, ...workspace.notebookDocuments];
  const dirty = new Set(open.filter(({ isDirty }) => isDirty).map(({ uri }) => real(uri.fsPath)));
  const paths = plan.changes.flatMap(({ path, renamed_from }) => (renamed_from ? [renamed_from, path] : [path]));
  const edited = paths.filter((path) => dirty.has(real(join(root, path))));
  if (edited.length > 0) throw new Error(`nothing was reverted: save or discard your edits in ${listed(edited)} first`);
}

async function read(path: string): Promise<string> {
  return (await lstat(path)).isSymbolicLink() ? readlink(path) : textOf(await readFile(path));
}

/** A new file gets the permissions that the user's other programs would give it. */
function umask(): number {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Node has no other way to read it.
  return process.umask();
}

export class Reverts implements Disposable {
  private pending: Preview | undefined;
  private readonly listeners = [
    window.tabGroups.onDidChangeTabs(() => this.noteTabs()),
    window.tabGroups.onDidChangeTabGroups(() => this.noteTabs()),
  ];

  constructor(
    private readonly link: Link,
    private readonly documents: Documents,
  ) {}

  async preview(request: Revert, remark = ""): Promise<void> {
    await this.close();
    const plan = await this.link.call("revert", { ...request, dry_run: true });
    if (plan.status !== "planned") return this.explain(request, plan);
    refuseOverUnsavedEdits(request.cwd, plan);
    const what = `${request.scope === "turn" ? "the whole turn of step" : request.scope} ${label(short(request.id))}`;
    const preview = { request, plan, title: `Preview of reverting ${what}` };
    await openDiffs(preview.title, await Promise.all(plan.changes.map((change) => this.pair(preview, change))));
    this.pending = preview;
    this.noteTabs();
    const question = `Revert ${what}? It changes ${count(plan.changes.length, "file")} (${stat(plan.changes)}).`;
    const message = label([remark, question, ...caveats(plan)].join(" "), 1000);
    const answer = await window.showWarningMessage(message, "Revert", "Cancel");
    // A notification can outlive its preview.
    if (this.pending !== preview) return;
    if (answer === "Revert") await this.apply();
    if (answer === "Cancel") await this.close();
  }

  async apply(): Promise<void> {
    if (!this.pending) return;
    const { request, plan } = this.pending;
    await this.close();
    const fresh = await this.link.call("revert", { ...request, dry_run: true });
    if (fresh.status !== "planned" || fresh.diff !== plan.diff) {
      return this.preview(request, "The files have changed since the last preview.");
    }
    refuseOverUnsavedEdits(request.cwd, fresh);
    const done = await this.link.call("revert", { ...request, umask: umask() });
    if (done.status !== "done") return this.explain(request, done);
    const files = listed(done.changes.map(({ path }) => path));
    const message = [`Reverted ${files}.`, ...caveats(done), "`rgt undo` takes it back."].join(" ");
    void window.showInformationMessage(label(message, 1000), "Close");
  }

  async close(): Promise<void> {
    const tabs = this.tabs();
    this.pending = undefined;
    this.documents.releaseHeld();
    this.noteTabs();
    if (tabs.length > 0) await window.tabGroups.close(tabs);
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
  }

  private tabs() {
    const title = this.pending?.title;
    return window.tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => title && tab.label.startsWith(title));
  }

  /** The preview's tab has buttons of its own, since a notification slips away. */
  private noteTabs(): void {
    const isShown = this.tabs().some((tab) => tab.isActive && tab.group.isActive);
    void commands.executeCommand("setContext", "regent.previewing", isShown);
  }

  private async pair({ request, plan }: Preview, change: FileChange): Promise<Pair> {
    const { path, renamed_from, kind } = change;
    const now = kind === "added" ? "" : await read(join(request.cwd, renamed_from ?? path));
    const hunks = hunksOf(plan.diff ?? "", change);
    const then = kind === "deleted" ? "" : hunks ? applied(now, hunks) : `${NO_LINES}It is replaced as a whole.\n`;
    return { change, before: this.documents.hold(renamed_from ?? path, now), after: this.documents.hold(path, then) };
  }

  private async explain(request: Revert, plan: Restored): Promise<void> {
    if (plan.status === "unchanged") {
      return void window.showInformationMessage("Nothing to revert: the files are that way already.");
    }
    const collides = plan.running.length === 0 && plan.obstacles.some(({ because }) => because === "collision");
    const action = collides && !request.later_work ? MARKERS : "Close";
    const answer = await window.showWarningMessage(label(`${refusal(plan)} Nothing was changed.`, 1000), action);
    if (answer === MARKERS) await this.preview({ ...request, later_work: "markers" });
  }
}
