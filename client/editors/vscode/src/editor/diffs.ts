// A step's changes in the diff editor.

import { basename } from "node:path";
import { commands, type Uri, window } from "vscode";
import type { Link } from "../daemon/link";
import type { FileChange } from "../daemon/protocol";
import { label } from "../text/inert";
import { short } from "../text/words";
import { uriOf } from "./documents";
import type { Subject } from "./subject";

export interface Pair {
  change: FileChange;
  before: Uri;
  after: Uri;
}

/** One file opens in the diff editor, and several in the editor that stacks their diffs. */
export async function openDiffs(title: string, pairs: Pair[]): Promise<void> {
  const [only] = pairs;
  if (only && pairs.length === 1) {
    await commands.executeCommand(
      "vscode.diff",
      only.before,
      only.after,
      `${title}: ${label(basename(only.change.path))}`,
    );
  } else {
    const resources = pairs.map(({ change: { kind }, before, after }) => [
      after,
      kind === "added" ? undefined : before,
      kind === "deleted" ? undefined : after,
    ]);
    await commands.executeCommand("vscode.changes", title, resources);
  }
}

export async function showDiff(link: Link, { root, step: id = "", path }: Subject): Promise<void> {
  const { step, changes, imported } = await link.call("show", { cwd: root, id });
  if (changes.length === 0) return void window.showInformationMessage("regent: this step changed no file.");
  // A file that was renamed since is not among the step's files under its present name.
  const named = changes.filter((change) => change.path === path);
  const pair = (change: FileChange): Pair => {
    const { path, renamed_from } = change;
    const source = { kind: imported ? "excerpt" : "snapshot", root, step, path } as const;
    const before = uriOf(renamed_from ?? path, { ...source, side: "before" });
    return { change, before, after: uriOf(path, { ...source, side: "after" }) };
  };
  await openDiffs(`Step ${short(step)}${imported ? " (excerpt)" : ""}`, (named.length > 0 ? named : changes).map(pair));
}
