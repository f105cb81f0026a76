// What can be known without the daemon: where its home is, and whether a folder seems to be enrolled.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";

export function expandTilde(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

/** The folder named, else `$REGENT_HOME`, else the user's data folder. A relative name never starts in a workspace. */
export function locateHome(named: string): string {
  const given = named || process.env.REGENT_HOME;
  if (given) return resolve(homedir(), expandTilde(given));
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support/regent");
  const data = process.env.XDG_DATA_HOME ?? "";
  return join(isAbsolute(data) ? data : join(homedir(), ".local/share"), "regent");
}

/** The path with its links followed, as far as it exists. */
export function real(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(real(dirname(path)), basename(path));
  }
}

export function isWithin(root: string, path: string): boolean {
  return path === root || path.startsWith(root + sep);
}

/** A linked worktree has no marker of its own. */
function mainWorktree(folder: string): string | undefined {
  try {
    const git = /^gitdir: (.*)\/\.git\/worktrees\//.exec(readFileSync(join(folder, ".git"), "utf8"));
    return git?.[1] === undefined ? undefined : resolve(folder, git[1]);
  } catch {
    return undefined;
  }
}

/** Whether `rgt init` has left its marker in or above the folder. */
export function isMarked(folder: string): boolean {
  const hasMarker = (root?: string) => root !== undefined && existsSync(join(root, ".regent/id"));
  return (
    hasMarker(folder) || hasMarker(mainWorktree(folder)) || (dirname(folder) !== folder && isMarked(dirname(folder)))
  );
}
