//! The parameters and results of `stats` and `compare`.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{Filter, OsPath, Session};

/// Lines are filtered by when they were written, whenever they were removed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StatsQuery {
    pub cwd: OsPath,
    /// Only this file or folder, and the calls that changed it. Tokens belong to no file, and are then left out.
    pub path: Option<OsPath>,
    #[serde(flatten)]
    pub only: Filter,
    /// For the days: `Europe/Paris`, `+01:00` or a POSIX rule. By default the daemon's own.
    pub time_zone: Option<String>,
    /// How many levels of folders below `path`, or the root, get rows of their own. By default 1.
    pub depth: Option<u32>,
    /// The most rows in `sessions`. By default all. `total` counts the others too.
    pub most_sessions: Option<u32>,
}

/// Each list adds up to `total`, but for sessions, and for the folders' calls and tokens. Days are in order, and the
/// others have the most lines first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stats {
    pub total: Figures,
    /// Today's lines whose origin is `outside`, less those that regent wrote. Only path and time filter them.
    pub outside_lines: u64,
    /// The same for `uncertain`.
    pub uncertain_lines: u64,
    pub agents: Vec<Group>,
    pub models: Vec<Group>,
    pub sessions: Vec<Group>,
    pub folders: Vec<Group>,
    pub days: Vec<Group>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Group {
    /// The agent, the model (empty if it is not known), the session's id, the folder, or the day as `2027-01-02`.
    pub name: String,
    /// For a session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// For a session: the start of its first prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// For a teammate's session: who shared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_by: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Figures {
    pub sessions: u64,
    pub calls: u64,
    pub lines: Lines,
    /// Null if no response is on record.
    pub tokens: Option<TokenCounts>,
}

/// Lines that calls wrote. The other six add up to `written`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lines {
    pub written: u64,
    /// Blame gives them to those calls today, in this worktree.
    pub alive: u64,
    /// Rewritten or deleted by the session that wrote them.
    pub by_same_session: u64,
    /// By another session, of any agent.
    pub by_other_sessions: u64,
    /// By a change that no call made.
    pub by_people: u64,
    /// By a rewind, revert or restore.
    pub taken_back: u64,
    /// They are not here, and nobody was seen to remove them: they went before an import, or are on another branch.
    pub unknown: u64,
}

/// Each response counts once, however many rows and sessions repeat it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TokenCounts {
    pub responses: u64,
    /// The responses that the agent logged only before they had ended. With any, `output` is a lower bound.
    pub partial: u64,
    /// Less what was read from a cache or written to one.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl AddAssign for Lines {
    fn add_assign(&mut self, more: Self) {
        self.written += more.written;
        self.alive += more.alive;
        self.by_same_session += more.by_same_session;
        self.by_other_sessions += more.by_other_sessions;
        self.by_people += more.by_people;
        self.taken_back += more.taken_back;
        self.unknown += more.unknown;
    }
}

impl AddAssign for TokenCounts {
    fn add_assign(&mut self, more: Self) {
        self.responses += more.responses;
        self.partial += more.partial;
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CompareQuery {
    pub cwd: OsPath,
    /// A session. A step stands for its own.
    pub a: String,
    pub b: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Comparison {
    pub a: Compared,
    pub b: Compared,
}

/// A fork's figures leave out what it copied from its source. Its prompts do not.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Compared {
    #[serde(flatten)]
    pub session: Session,
    pub models: Vec<String>,
    #[serde(flatten)]
    pub figures: Figures,
    /// The start of each prompt that was typed, in order.
    pub prompts: Vec<String>,
    pub tools: Vec<ToolCalls>,
    pub files: Vec<FileLines>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ToolCalls {
    pub tool: String,
    pub calls: u64,
    /// Those of them that failed or were denied.
    pub failed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileLines {
    pub path: String,
    pub lines: Lines,
}
