//! Refs, the one mutable thing, and the records that move them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::*;

/// Everything that one journal entry changed. Being one record in a pack, it counts wholly or not at all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Update {
    /// The journal's number for the entry.
    pub entry: u64,
    pub event: Option<Uuid>,
    pub refs: Vec<Ref>,
    /// The names of refs that are gone.
    pub dropped: Vec<String>,
    /// Steps written or amended. One that is no call and has no changes is withdrawn.
    pub steps: Vec<StepRecordId>,
    pub versions: Vec<Version>,
}

impl Object for Update {
    const KIND: Kind = Kind::Update;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ref {
    Worktree(Worktree),
    Session(Session),
    Transcript(TranscriptHead),
    Call(OpenCall),
    Doubt(Doubt),
    /// `gc` keeps this session.
    Pin(SessionId),
    Receipt(Receipt),
}

impl Ref {
    pub const WORKTREES: &str = "refs/worktrees/";
    pub const CALLS: &str = "refs/calls/";
    pub const DOUBTS: &str = "refs/doubts/";
    pub const PINS: &str = "refs/pins/";

    pub fn name(&self) -> String {
        match self {
            Self::Worktree(worktree) => format!("{}{}", Self::WORKTREES, worktree.id.0),
            Self::Session(session) => Self::session(&session.id),
            Self::Transcript(head) => Self::transcript(&head.actor),
            Self::Call(call) => Self::call(call.step),
            Self::Doubt(doubt) => Self::doubt(doubt.step),
            Self::Pin(session) => Self::pin(session),
            Self::Receipt(receipt) => Self::receipts(&receipt.source) + &receipt.name,
        }
    }

    /// What the names of one clone's receipts start with.
    pub fn receipts(source: &str) -> String {
        format!("refs/receipts/{source}/")
    }

    pub fn session(session: &SessionId) -> String {
        format!("refs/sessions/{}", session.path())
    }

    pub fn pin(session: &SessionId) -> String {
        format!("{}{}", Self::PINS, session.path())
    }

    pub fn transcript(actor: &Actor) -> String {
        let Actor { session, subagent } = actor;
        format!("refs/transcripts/{}/{}", session.path(), subagent.as_deref().unwrap_or_default())
    }

    pub fn call(step: StepId) -> String {
        format!("{}{:016x}", Self::CALLS, step.hash.short())
    }

    pub fn doubt(step: StepId) -> String {
        format!("{}{:016x}", Self::DOUBTS, step.hash.short())
    }
}

/// Which state of a teammate's record has been taken in. It outlives the session, so that a pull does not bring back
/// what `gc` or `erase` removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub source: String,
    pub name: String,
    /// Git's id for the record, or a bundled one's checksum.
    pub digest: String,
    /// Absent once it has been retracted, and for a session that was recorded here.
    pub session: Option<SessionId>,
    /// A hash of each row of its transcript.
    pub rows: Vec<u64>,
}

/// The head of one worktree's timeline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worktree {
    pub id: WorktreeId,
    pub tree: TreeId,
    pub git: GitState,
    /// When a complete barrier last found a change.
    pub seen: Time,
}

/// As much of a repository's state as tells whether git ran, and which commits took part.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitState {
    pub head: Option<String>,
    /// Newest first.
    pub stashes: Vec<String>,
    /// What a merge, pick or rebase in progress is bringing in.
    pub incoming: Vec<String>,
    /// The length of HEAD's reflog.
    pub reflog: u64,
    /// Changes whenever git writes its index.
    pub index: u64,
    /// Changes at every merge, even one that leaves no other trace, as a squash does.
    pub merged: u64,
    /// A git command holds a lock: files may have changed before the rest of this state did.
    pub busy: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub status: SessionStatus,
    pub started: Time,
    pub updated: Time,
    pub model: Option<String>,
    pub first_prompt: Option<BlobId>,
    /// The latest prompt ids that hooks carried, newest first, each with the typed prompt that it works for.
    pub turns: Vec<(String, Option<Turn>)>,
    pub head: Option<StepId>,
    pub fork: Fork,
    /// Those that have not stopped.
    pub subagents: Vec<Branch>,
    pub error: Option<BlobId>,
    /// The agent's process: its id, and when it started in the kernel's own units.
    pub process: Option<(u32, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fork {
    None,
    /// No hook names the source. The transcript will.
    Unresolved,
    Of(SessionId, StepId),
}

/// A subagent's own line of steps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    pub subagent: Subagent,
    /// The prompt that it was started for, however many come after.
    pub turn: Option<Turn>,
    /// The call that started it.
    pub launch: Option<StepId>,
    /// The session's head at that time.
    pub base: Option<StepId>,
    pub head: Option<StepId>,
}

/// A session, or one of its subagents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Actor {
    pub session: SessionId,
    pub subagent: Option<String>,
}

/// How far an agent's transcript has been read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscriptHead {
    pub actor: Actor,
    /// Empty if all its rows came with events.
    pub path: String,
    pub head: TranscriptId,
    pub offset: u64,
    /// A hash of the bytes just before `offset`, which shows whether the file was rewritten.
    pub tail: u64,
    /// Its latest prompt, for when the prompt's own hook went elsewhere. For a subagent, its task.
    pub prompt: Option<Turn>,
}

/// A call that may yet own a change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub step: StepId,
    pub record: Option<StepRecordId>,
    pub progress: Progress,
}

/// What is known of when a call ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub started: Time,
    /// A barrier ran at `started`, so whatever is found from now on came later.
    pub start_proven: bool,
    /// The agent asked for permission. No hook marks the answer.
    pub asked: bool,
    /// How long it really ran, without any wait for permission.
    pub duration_ms: Option<u32>,
    pub ended: Option<Time>,
    /// A barrier ran at `ended`, so whatever is found later came after it.
    pub end_proven: bool,
    pub outcome: Outcome,
    /// When a background job was reported finished.
    pub finished: Option<Time>,
}

/// A step whose author will be known once some calls have closed, or git has finished.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doubt {
    pub step: StepId,
    pub record: StepRecordId,
    pub worktree: WorktreeId,
    /// When the barrier found it, and when the one before ran.
    pub found: Time,
    pub since: Time,
    /// One for each of the step's changes.
    pub files: Vec<DoubtedFile>,
    /// Every call that was a suspect then.
    pub suspects: Vec<StepId>,
    /// Those of them that it waits for.
    pub awaited: Vec<StepId>,
    /// Git's state before the change.
    pub git: GitState,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DoubtedFile {
    /// Where it is now.
    pub path: RepoPath,
    /// When it changed.
    pub time: Option<Time>,
    /// An editor has since reported that change as its own save.
    pub saved: bool,
}

/// A version of a file, offered to Recall.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    pub path: RepoPath,
    pub blob: BlobId,
    pub blame: Option<BlameId>,
    /// The lines, from 0, that first appear in it.
    pub written: Vec<Range<u32>>,
}
