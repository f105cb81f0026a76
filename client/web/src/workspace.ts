// The worktree that a link is about, which every view and part can reach.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { OsPath, Project, Session } from "./protocol";
import { href, type Options } from "./route";

const PROJECT_DIGITS = 12;
const TINTS = 8;

export class Workspace {
  private readonly ranks: Map<string, number>;

  constructor(
    readonly project: Project,
    readonly cwd: OsPath,
    readonly sessions?: Session[],
  ) {
    const byAge = [...(sessions ?? [])].sort((a, b) => Date.parse(a.started) - Date.parse(b.started));
    this.ranks = new Map(byAge.map((session, rank) => [session.session, rank]));
  }

  get root(): string {
    return pathText(this.cwd);
  }

  get name(): string {
    return this.root.split("/").pop() || this.root;
  }

  link(view: string, subject = "", options: Options = {}): string {
    const worktree = this.project.roots.length > 1 ? this.root : undefined;
    return href({
      project: this.project.project.slice(0, PROJECT_DIGITS),
      view,
      subject,
      options: { ...options, worktree },
    });
  }

  /** The daemon writes bytes that are not UTF-8 as `\xNN`, and takes them back as numbers. */
  absolute(path: string): OsPath {
    const parts = `/${path}`.split(/\\x([89A-F][0-9A-F])/);
    if (parts.length === 1 && typeof this.cwd === "string") return `${this.cwd}/${path}`;
    const bytes = (part: OsPath) => (typeof part === "string" ? [...new TextEncoder().encode(part)] : part);
    return [...bytes(this.cwd), ...parts.flatMap((part, at) => (at % 2 ? [parseInt(part, 16)] : bytes(part)))];
  }

  /** The class that colours a session. Sessions that are close in time never share one. */
  tint(session: string | null | undefined): string {
    return `tint-${(this.ranks.get(session ?? "") ?? 0) % TINTS}`;
  }
}

export function pathText(path: OsPath): string {
  return typeof path === "string" ? path : new TextDecoder().decode(Uint8Array.from(path));
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error("the shell shows a view only inside a workspace");
  return workspace;
}
