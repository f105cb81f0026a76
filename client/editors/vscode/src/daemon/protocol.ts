// The part of `protocol/src` that the extension uses. Every string in an answer may be recorded text.

export const NOT_ENROLLED = 1001;
export const NOT_FOUND = 1002;
export const NOT_RECORDED = 1004;

export interface Cause {
  origin: "agent" | "outside" | "baseline" | "uncertain" | "unsaved";
  step: string | null;
  agent: string | null;
  session: string | null;
  subagent?: { id: string; kind: string | null };
  model: string | null;
  tool: string | null;
  prompt: string | null;
  time: string | null;
  candidates?: Cause[];
  operation?: { command: string };
}

export interface Blame {
  path: string;
  runs: { line: number; text: string[]; cause: number }[];
  causes: Cause[];
}

export interface Why extends Cause {
  evidence: "declared" | "observed" | "matched" | null;
  answers: string | null;
  thinking: string | null;
  reply_before: string | null;
}

export interface FileChange {
  path: string;
  kind: "added" | "modified" | "deleted" | "renamed";
  renamed_from: string | null;
  added: number;
  removed: number;
}

export interface Step extends Cause {
  step: string;
  summary: string | null;
  outcome: string | null;
  turn: string | null;
  taken_back_by?: string;
  changes: FileChange[];
  imported: boolean;
}

export interface Session {
  session: string;
  agent: string;
  status: "active" | "completed" | "terminated";
  steps: number;
  model: string | null;
  prompt: string | null;
  updated: string;
}

export interface Message {
  role: "user" | "assistant" | "thinking" | "call" | "result" | "system";
  text: string;
  time: string | null;
  subagent?: string;
  tool?: string;
  summary?: string;
  step?: string;
  outcome?: string;
}

export interface Transcript {
  agent: string;
  session: string;
  messages: Message[];
}

export interface Restored {
  status: "done" | "planned" | "unchanged" | "refused";
  changes: FileChange[];
  diff: string | null;
  conflicts: string[];
  left: { path: string; because: string }[];
  uncertain: Step[];
  running: Cause[];
  obstacles: { path: string; because: "touched" | "collision" | "in_the_way" | "mixed" }[];
  warning: string | null;
}

/** A file in the object that `cat` gives for a step. */
export interface StoredFile {
  content: "TooLarge" | Partial<Record<"Regular" | "Executable" | "Symlink", string>>;
}

export interface StoredStep {
  changes: { path: string; before: StoredFile | null; after: StoredFile | null }[];
}

export interface Revert {
  cwd: string;
  id: string;
  scope: "step" | "turn" | "session";
  later_work?: "markers";
}

export type Notice = { type: "blame"; paths: string[] } | { type: "step" | "missed" | "progress" | "importing" };

interface Lookup {
  cwd: string;
  id: string;
}

/** Each method's parameters and result. */
export interface Methods {
  daemon: [Record<string, never>, unknown];
  status: [{ cwd: string }, { root: string }];
  subscribe: [{ cwd: string }, unknown];
  saved: [{ path: string }, null];
  blame: [{ path: string; text: string; no_git: true }, Blame];
  why: [{ path: string; line: number; text: string }, Why];
  sessions: [{ cwd: string }, { sessions: Session[] }];
  log: [{ cwd: string; session: string; limit: number }, { steps: Step[]; more: boolean }];
  show: [Lookup, Step & { diff: string }];
  transcript: [Lookup, Transcript];
  cat: [Lookup, { content: StoredStep | string | number[] }];
  revert: [Revert & { dry_run?: true; umask?: number }, Restored];
}
