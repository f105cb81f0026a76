//! The immutable objects. Text lives only in Blobs, so it can be erased without changing any other id.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{BlameMap, Id, Kind, Name, Object, Outcome, Passage, RepoPath, Response, Setting};

/// Bytes: a file's content, a prompt, a call's arguments or result, rows of a transcript.
pub enum Blob {}

pub type BlobId = Id<Blob>;
pub type TreeId = Id<Tree>;
pub type BlameId = Id<BlameMap>;
pub type TranscriptId = Id<Transcript>;

/// A step is named by its Cause. The name is known when the call starts, and outlives amendments.
pub type StepId = Id<Cause>;

/// One state of a step. A step that learns more, as a background job's does, is written again.
pub type StepRecordId = Id<Step>;

/// A moment, in microseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.timestamp().serialize(serializer)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Timestamp::deserialize(deserializer).map(Self::from)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

impl Time {
    pub fn plus_ms(self, milliseconds: i64) -> Self {
        Self(self.0.saturating_add(milliseconds.saturating_mul(1000)))
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or_default()
    }
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Self {
        Self(time.as_microsecond())
    }
}

/// One folder that a project is checked out in, numbered from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WorktreeId(pub u32);

impl WorktreeId {
    /// Where the steps of pulled sessions were made.
    pub const ELSEWHERE: Self = Self(u32::MAX);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SessionId {
    pub agent: String,
    /// The agent's own id.
    pub id: String,
    /// Absent for a session that was recorded or imported here. So no pulled record can pose as one of those.
    pub shared: Option<Box<Sharer>>,
}

impl SessionId {
    pub fn new(agent: impl Into<String>, id: impl Into<String>) -> Self {
        Self { agent: agent.into(), id: id.into(), shared: None }
    }

    pub fn shared_by(&self) -> Option<String> {
        self.shared.as_ref().map(|sharer| sharer.name.clone())
    }

    /// Its part in the names of refs.
    pub fn path(&self) -> String {
        match &self.shared {
            None => format!("{}/{}", self.agent, self.id),
            Some(sharer) => format!("/{}/{}/{}", sharer.source, self.agent, self.id),
        }
    }
}

/// Where a pulled session came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sharer {
    /// What the record says, and nothing proves.
    pub name: String,
    /// The clone that pushed it, or made its bundle.
    pub source: String,
}

/// One folder, sorted by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tree {
    pub entries: Vec<(Name, Node)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Node {
    Folder(TreeId),
    File(File),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub content: Content,
    /// Absent when every line is baseline, or there are no lines.
    pub blame: Option<BlameId>,
    pub mode: Mode,
}

/// A file's nine permission bits. A link has none, and neither has a version that was never seen on disk. They are no
/// part of its [`Content`], so a change to them alone makes no step.
pub type Mode = Option<u16>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Content {
    Regular(BlobId),
    Executable(BlobId),
    /// The Blob is the link's text.
    Symlink(BlobId),
    /// Noted, and not stored.
    TooLarge,
}

impl Content {
    pub fn blob(self) -> Option<BlobId> {
        match self {
            Self::Regular(blob) | Self::Executable(blob) | Self::Symlink(blob) => Some(blob),
            Self::TooLarge => None,
        }
    }

    /// Whether two sides have the same bytes and kind, even if erasure has given those bytes several ids.
    pub fn same(a: Option<Self>, b: Option<Self>) -> bool {
        let blobs = a.and_then(Self::blob).zip(b.and_then(Self::blob));
        a.as_ref().map(std::mem::discriminant) == b.as_ref().map(std::mem::discriminant)
            && blobs.is_none_or(|(a, b)| a.hash.is_alias_of(b.hash))
    }

    /// Other bytes under the same permissions.
    pub fn with_blob(self, blob: BlobId) -> Self {
        if matches!(self, Self::Executable(_)) { Self::Executable(blob) } else { Self::Regular(blob) }
    }
}

/// What is known when a step starts. It names no tree and no result, so BlameMaps can name it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    pub time: Time,
    pub worktree: WorktreeId,
    pub writer: Writer,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Writer {
    Call(Box<Call>),
    /// `barrier` is the journal's number for the barrier that found the change. It keeps causes apart.
    Outside {
        barrier: u64,
    },
    /// A git command that no call ran.
    Git {
        barrier: u64,
    },
    /// One of these calls, likeliest first, or something outside.
    Uncertain {
        barrier: u64,
        candidates: Vec<StepId>,
    },
    /// regent itself, when it was told to take something back.
    Operation(Box<super::Operation>),
}

impl Cause {
    pub fn call(&self) -> Option<&Call> {
        match &self.writer {
            Writer::Call(call) => Some(call),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub session: SessionId,
    pub subagent: Option<Subagent>,
    pub model: Option<String>,
    pub turn: Option<Turn>,
    pub tool: String,
    /// The agent's own id.
    pub id: String,
    pub arguments: BlobId,
    pub cwd: String,
    /// Git's HEAD.
    pub head: Option<String>,
}

/// What a person typed, and the agent's id for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    pub prompt: BlobId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subagent {
    pub id: String,
    pub kind: Option<String>,
    pub task: Option<BlobId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub cause: StepId,
    /// Its place in the log: when it was first written, by a clock that never runs backwards.
    pub place: Time,
    /// Absent unless it is a tool call.
    pub outcome: Option<Outcome>,
    pub result: Option<BlobId>,
    pub reads: Vec<RepoPath>,
    /// The ignored files and folders that disappeared while it ran.
    pub lost: Vec<RepoPath>,
    /// A file is listed twice if somebody else changed it in between.
    pub changes: Vec<FileChange>,
    /// What it wrote, if it was imported and so has no changes.
    pub passages: Vec<Passage>,
    /// The same, if it stands for a part of a commit and no call.
    pub noted: Option<super::Noted>,
    /// It was read from Entire's checkpoints, and from no transcript on this machine.
    pub is_from_checkpoint: bool,
    /// The worktree after it. Absent for an imported call.
    pub tree: Option<TreeId>,
    pub parent: Option<StepId>,
    /// A subagent's last step, or a fork's source.
    pub secondary_parent: Option<StepId>,
    pub transcript: Option<TranscriptId>,
    /// The agent's own id for the call, if that was learned after its Cause was given a made-up one.
    pub call_id: Option<String>,
}

impl Step {
    /// A step of which only the Cause is known.
    pub fn blank(cause: StepId) -> Self {
        Self {
            cause,
            place: Time::default(),
            outcome: None,
            result: None,
            reads: Vec::new(),
            lost: Vec::new(),
            changes: Vec::new(),
            passages: Vec::new(),
            noted: None,
            is_from_checkpoint: false,
            tree: None,
            parent: None,
            secondary_parent: None,
            transcript: None,
            call_id: None,
        }
    }

    /// What another tool has kept in git may be anybody's, and may be for fewer readers than the code is.
    pub fn may_be_shared(&self) -> bool {
        self.noted.is_none() && !self.is_from_checkpoint
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileChange {
    pub path: RepoPath,
    /// Where `before` was, if the file was renamed.
    pub from: Option<RepoPath>,
    pub before: Option<File>,
    pub after: Option<File>,
    pub added: u32,
    pub removed: u32,
    /// Git or a copy brought the content back, so what it replaces was rewritten by nobody.
    pub is_recalled: bool,
}

/// Rows that an agent added to its transcript, whole but for masked secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transcript {
    pub prev: Option<TranscriptId>,
    pub rows: BlobId,
    /// The ids of the calls that these rows make.
    pub calls: Vec<String>,
    pub responses: Vec<Response>,
    pub setting: Setting,
}

/// Stands under the id of a Blob that was erased.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tombstone {
    /// What is read in its place. With none, it reads as empty.
    pub replacement: Option<BlobId>,
    pub time: Time,
}

impl Object for Tree {
    const KIND: Kind = Kind::Tree;
}

impl Object for Cause {
    const KIND: Kind = Kind::Cause;
}

impl Object for Step {
    const KIND: Kind = Kind::Step;
}

impl Object for Transcript {
    const KIND: Kind = Kind::Transcript;
}
