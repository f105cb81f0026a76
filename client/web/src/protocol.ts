// The daemon's answers, as far as the page reads them. `protocol/src` defines them.

type Maybe<T> = T | null | undefined;
/** Absolute, and bytes where it is not UTF-8. */
export type OsPath = string | number[];
export type Evidence = "declared" | "observed" | "matched";
export type Outcome = "running" | "succeeded" | "failed" | "denied" | "interrupted" | "background" | "unknown";

export interface Cause {
  origin: "agent" | "outside" | "baseline" | "uncertain";
  step?: Maybe<string>;
  agent?: Maybe<string>;
  session?: Maybe<string>;
  subagent?: { id: string; kind: Maybe<string>; task: Maybe<string> };
  model?: Maybe<string>;
  tool?: Maybe<string>;
  tool_call_id?: Maybe<string>;
  prompt?: Maybe<string>;
  time?: Maybe<string>;
  candidates?: Cause[];
  operation?: { command: string };
}

export interface Commit {
  id: string;
  author: string;
  time: string;
  summary: string;
}
export interface Run {
  line: number;
  text: string[];
  cause: number;
  evidence?: Evidence;
  commit?: number;
}
export interface Blame {
  path: string;
  runs: Run[];
  causes: Cause[];
  commits: Commit[];
}
export interface Why extends Cause {
  line: number;
  text: string;
  evidence: Maybe<Evidence>;
  commit: Maybe<Commit>;
  diff: Maybe<string>;
  history: (Cause & { change: string; text: string })[];
}

export interface FileChange {
  path: string;
  kind: "added" | "modified" | "deleted" | "renamed";
  added: number;
  removed: number;
}
export interface Step extends Cause {
  step: string;
  summary: Maybe<string>;
  outcome: Maybe<Outcome>;
  turn: Maybe<string>;
  parent: Maybe<string>;
  secondary_parent: Maybe<string>;
  taken_back_by?: string;
  changes: FileChange[];
  imported: boolean;
}
export interface Show extends Step {
  arguments: unknown;
  result: Maybe<string>;
  answers: Maybe<string>;
  thinking: Maybe<string>;
  reply_before: Maybe<string>;
  reply_after: Maybe<string>;
  diff: string;
}

export interface Message {
  role: "user" | "assistant" | "thinking" | "call" | "result" | "system";
  text: string;
  time: Maybe<string>;
  subagent?: string;
  tool?: string;
  tool_call_id?: string;
  summary?: string;
  step?: string;
  outcome?: Outcome;
}
export interface Messages {
  agent: string;
  session: string;
  messages: Message[];
  total: number;
  tokens: { input: number; output: number; cache_read: number; cache_write: number }[];
}

export interface Session {
  session: string;
  agent: string;
  status: "active" | "completed" | "terminated";
  steps: number;
  model: Maybe<string>;
  prompt: Maybe<string>;
  started: string;
  updated: string;
  forked_from: Maybe<string>;
  error: Maybe<string>;
}
export interface Project {
  project: string;
  roots: { path: OsPath; exists: boolean }[];
  open: boolean;
  paused: Maybe<string>;
  bytes: number;
  updated: Maybe<string>;
}
export interface ListedFile {
  path: string;
  agent_lines: number;
}

export type TextRole = "prompt" | "task" | "reply" | "thinking" | "command" | "code" | "error";
export interface Hit extends Cause {
  role: TextRole;
  text: string;
  /** In code points. */
  highlights: [start: number, end: number][];
  path: Maybe<string>;
  line: Maybe<number>;
  score: number;
}
type Search = [{ cwd: OsPath; text: string; roles: TextRole[]; limit: number }, { hits: Hit[]; more: boolean }];
export type Lines = Record<
  "written" | "alive" | "by_same_session" | "by_other_sessions" | "by_people" | "taken_back" | "unknown",
  number
>;
export type TokenCounts = Record<"responses" | "partial" | "input" | "output" | "cache_read" | "cache_write", number>;
export interface Figures {
  sessions: number;
  calls: number;
  lines: Lines;
  tokens: TokenCounts | null;
}
export interface Group extends Figures {
  name: string;
  prompt?: string;
}
export type Stats = { total: Figures } & Record<"agents" | "models" | "sessions" | "folders" | "days", Group[]>;

export interface AuditedCall {
  step: Maybe<string>;
  time: Maybe<string>;
  tool: string;
  outcome: Outcome;
  attempt: boolean;
  summary: Maybe<string>;
}
export interface Touch extends AuditedCall {
  path: string;
  access: "read" | "write" | "named";
}
export interface AuditedSession {
  session: string;
  agent: string;
  prompt: Maybe<string>;
  sensitive: Touch[];
  outside: Touch[];
  network: (AuditedCall & { through: string; hosts: string[] })[];
  commands: AuditedCall[];
  masked: (Pick<AuditedCall, "step" | "time" | "summary"> & { role: string; kinds: string[] })[];
}

/** Each query's parameters and result. */
export interface Queries {
  audit: [{ cwd: OsPath; sessions: string[] }, { sessions: AuditedSession[]; blind_spots: string[] }];
  blame: [{ path: OsPath; at?: string }, Blame];
  files: [{ cwd: OsPath }, { files: ListedFile[] }];
  find: Search;
  log: [{ cwd: OsPath; path?: OsPath; session?: string; limit: number }, { steps: Step[]; more: boolean }];
  messages: [{ cwd: OsPath; id: string; from?: number; limit?: number; brief?: boolean }, Messages];
  projects: [object, { projects: Project[] }];
  search: Search;
  sessions: [{ cwd: OsPath }, { sessions: Session[] }];
  show: [{ cwd: OsPath; id: string }, Show];
  stats: [{ cwd: OsPath; path?: OsPath; agent?: string; since?: string; time_zone: string }, Stats];
  why: [{ path: OsPath; line: number; at?: string }, Why];
}
