//! The result of each method. Paths of files are relative to the workspace root, with `\xNN` for bytes that are
//! not UTF-8. Text is as it was recorded: a client must not let it act as escape codes or markup.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// A tool call wrote it.
    Agent,
    /// No call accounts for it: a person, an editor, another program.
    Outside,
    /// It was there when recording began, or came through git with no record.
    #[default]
    Baseline,
    /// Several writers are possible: see `candidates`.
    Uncertain,
    /// Only in answer to a query with `text`: the line is in no recorded version, and has no author.
    Unsaved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The call's input states the text.
    Declared,
    /// It changed while the call ran, and nothing else explains it.
    Observed,
    /// It was recognised in an imported or shared record.
    Matched,
}

/// Who made a step, and for which prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cause {
    pub origin: Origin,
    /// 64 hex digits. Baseline lines have none.
    pub step: Option<String>,
    pub agent: Option<String>,
    /// The agent's own id.
    pub session: Option<String>,
    /// For a pulled session: the name that its record gives for who shared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<Subagent>,
    pub model: Option<String>,
    pub tool: Option<String>,
    pub tool_call_id: Option<String>,
    /// What the person typed: all of it in `why` and `show`, elsewhere the first 200 characters.
    pub prompt: Option<String>,
    pub time: Option<Timestamp>,
    /// For `uncertain`: the possible writers, likeliest first. One may be `outside`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Cause>,
    /// For a step of regent's own, whose origin is `outside`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<crate::Operation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Subagent {
    pub id: String,
    pub kind: Option<String>,
    /// What its parent asked of it, cut like `prompt`.
    pub task: Option<String>,
}

/// The git commit that holds a baseline line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub email: String,
    pub time: Timestamp,
    pub summary: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Blame {
    pub path: String,
    /// In order of line. Lines that the query left out are in no run.
    pub runs: Vec<Run>,
    /// With `text`, some may be in no run.
    pub causes: Vec<Cause>,
    pub commits: Vec<Commit>,
    /// Names `causes` and `commits` together. Edits to an unsaved buffer do not change it for a whole file.
    pub table: String,
}

/// Consecutive lines with one origin.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Run {
    /// The number of the first line, from 1.
    pub line: u32,
    /// How many there are.
    pub lines: u32,
    /// Each line, without its ending. Absent with `no_text`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub text: Vec<String>,
    /// An index into `causes`.
    pub cause: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// An index into `commits`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Why {
    pub path: String,
    pub line: u32,
    pub text: String,
    #[serde(flatten)]
    pub cause: Cause,
    pub evidence: Option<Evidence>,
    pub commit: Option<Commit>,
    /// What the call was aimed at, in a few words: its file, command or pattern.
    pub summary: Option<String>,
    #[serde(flatten)]
    pub conversation: Conversation,
    /// The workspace files that the session read in this turn, before the call.
    pub files_read: Vec<String>,
    /// The step's change to this file, as a unified diff.
    pub diff: Option<String>,
    /// The line's number on the new side of `diff`.
    pub diff_line: Option<u32>,
    /// Each step that touched the line, newest first.
    pub history: Vec<LineVersion>,
    /// If the line that was asked about is one of `annotate`'s comments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marker: Option<crate::Marker>,
}

/// What was said around one call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Conversation {
    /// For a prompt such as "yes, do it", the message or plan that it answers.
    pub answers: Option<String>,
    /// The turn's last thinking before the call.
    pub thinking: Option<String>,
    /// `reply_before` and `reply_after` as one text.
    pub reply: Option<String>,
    pub reply_before: Option<String>,
    pub reply_after: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineVersion {
    pub change: LineChange,
    pub path: String,
    /// The line's number and text after this step.
    pub line: u32,
    pub text: String,
    #[serde(flatten)]
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum LineChange {
    /// The step added the line; with origin `baseline`, it was already there.
    Written,
    /// The step wrote the line in place of the next, older version.
    Replaced,
    Reformatted,
    /// The step moved the line, or renamed its file.
    Moved,
    /// A rewind, revert or restore brought the line back.
    Restored,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Log {
    /// Newest first.
    pub steps: Vec<Step>,
    /// Whether the limit left older steps out.
    pub more: bool,
    /// With a session named: files that it shares with other active sessions.
    pub overlaps: Vec<Overlap>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Step {
    #[serde(flatten)]
    pub cause: Cause,
    pub summary: Option<String>,
    /// Absent unless the step is a tool call.
    pub outcome: Option<Outcome>,
    /// Steps with the same `turn` answer the same prompt.
    pub turn: Option<String>,
    /// The previous step of the same session or subagent.
    pub parent: Option<String>,
    /// A subagent's last step, or the step that this session was forked from.
    pub secondary_parent: Option<String>,
    /// In `log` and `show`: the rewind, revert or undo that has taken it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_back_by: Option<String>,
    pub files: Vec<String>,
    /// One for each of `files`.
    pub changes: Vec<FileChange>,
    /// It was read from a transcript, a note or a shared record, and has no snapshot.
    #[serde(default)]
    pub imported: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Running,
    Succeeded,
    Failed,
    Denied,
    Interrupted,
    /// It was sent to the background.
    Background,
    /// The agent never said how it ended.
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    pub renamed_from: Option<String>,
    pub added: u32,
    pub removed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// A file that several active sessions have changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Overlap {
    pub path: String,
    pub sessions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Show {
    #[serde(flatten)]
    pub step: Step,
    /// The call's input, as the agent gave it.
    pub arguments: Option<serde_json::Value>,
    /// The call's output or error, as text.
    pub result: Option<String>,
    #[serde(flatten)]
    pub conversation: Conversation,
    /// All its files, as a unified diff with git's headers.
    pub diff: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Transcript {
    pub agent: String,
    pub session: String,
    /// The session's messages, then each subagent's.
    pub messages: Vec<Message>,
    /// For each model, with each response counted once. Empty if the agent does not say.
    #[serde(default)]
    pub tokens: Vec<Tokens>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tokens {
    pub model: Option<String>,
    /// Less what was read from a cache or written to one.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The responses that the agent logged only before they had ended. With any, `output` is a lower bound.
    #[serde(default)]
    pub partial: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Message {
    pub role: Role,
    /// For a call, its input as JSON.
    pub text: String,
    pub time: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// For a call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For a call that was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// For a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// What a person typed.
    User,
    Assistant,
    Thinking,
    Call,
    Result,
    /// What nobody typed: a compaction, a notification, a subagent's task.
    System,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sessions {
    /// The most recently active first.
    pub sessions: Vec<Session>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Session {
    pub session: String,
    pub agent: String,
    /// For a pulled session: the name that its record gives for who shared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_by: Option<String>,
    pub status: SessionStatus,
    pub steps: u64,
    pub model: Option<String>,
    /// The start of its first prompt.
    pub prompt: Option<String>,
    pub started: Timestamp,
    pub updated: Timestamp,
    pub forked_from: Option<String>,
    /// The step that its next one will follow: its last, unless it was rewound.
    #[serde(default)]
    pub head: Option<String>,
    /// Why it was terminated.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SessionStatus {
    Active,
    Completed,
    Terminated,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Status {
    pub root: String,
    pub project: String,
    pub files: u64,
    pub steps: u64,
    pub sessions: u64,
    pub active_sessions: Vec<Session>,
    pub last_step: Option<Step>,
    pub overlaps: Vec<Overlap>,
    /// Why changes are found by sweeping the tree. Absent while the watcher is trusted.
    pub sweep: Option<String>,
    pub store_bytes: u64,
    /// Bytes a day, over the last week of use.
    #[serde(default)]
    pub store_growth: u64,
    pub index_bytes: u64,
    #[serde(default)]
    pub refs: u64,
    /// Until a hook's barrier is done, which is what the agent waits for.
    pub hook_latency: Option<crate::Latency>,
    /// Until a finished call is attributed and in the store.
    pub step_latency: Option<crate::Latency>,
    /// Since when the recording is paused, if it is.
    pub paused: Option<Timestamp>,
    pub passed_over: Vec<PassedOver>,
    /// Payloads that could not be recorded, for all projects: most cannot be traced to one.
    pub bad_payloads: BadPayloads,
    /// Why this project's events are waiting in the journal, if they are.
    pub fault: Option<String>,
    pub daemon: Daemon,
}

/// Something in the workspace that is not ignored, and whose content is not recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PassedOver {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BadPayloads {
    pub broken: u64,
    pub unknown: u64,
    pub oversized: u64,
    /// Events that found the daemon away and the spool full.
    pub dropped: u64,
    pub last_reason: Option<String>,
    pub last_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Daemon {
    pub pid: u32,
    pub socket: String,
    pub version: String,
    pub started: Timestamp,
    /// Whether the login service started it, and not a client.
    #[serde(default)]
    pub service: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Enrolled {
    pub root: String,
    pub project: String,
    /// False if it was enrolled before.
    pub new: bool,
    pub files: u64,
    pub passed_over: Vec<PassedOver>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Object {
    pub id: String,
    /// `blob`, `tree`, `blame`, `step`, `transcript` or `tombstone`.
    pub kind: String,
    /// A blob is a string, or an array of bytes when it is not UTF-8. Other kinds are their fields.
    pub content: serde_json::Value,
    /// Whether secrets were masked in it on the way out.
    #[serde(default)]
    pub masked: bool,
}

/// What a subscriber is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Notice {
    /// Many files are being read, as in a first snapshot.
    Progress { root: String, done: u64, total: u64 },
    /// Bytes of transcripts are being read.
    Importing { root: String, done: u64, total: u64 },
    /// A step was recorded or amended.
    Step { root: String, step: String },
    /// The lines of these files or their origins have changed, or the files are gone. Paths are relative to `root`.
    Blame { root: String, paths: Vec<String> },
    /// Notices were dropped because the subscriber read too slowly, or history was erased. Ask for everything again.
    Missed,
}

impl Notice {
    /// The workspace that it is about.
    pub fn root(&self) -> Option<&str> {
        match self {
            Self::Progress { root, .. } | Self::Importing { root, .. } => Some(root),
            Self::Step { root, .. } | Self::Blame { root, .. } => Some(root),
            Self::Missed => None,
        }
    }
}
