//! The parameters and the result of the methods that write files: `rewind`, `revert`, `restore`, `checkout`, `undo`.

use serde::{Deserialize, Serialize};

use crate::{Cause, FileChange, OsPath, Step};

/// What all of them take.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Manner {
    /// Plan, and answer with the diff.
    pub dry_run: bool,
    /// By default `revert` merges and the others refuse.
    pub later_work: Option<LaterWork>,
    /// By default they are left, and count as somebody else's work.
    pub uncertain: Option<UncertainChoice>,
    /// For new files and folders. By default 0o022.
    pub umask: Option<u32>,
}

/// What becomes of the work that others have done in a file since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum LaterWork {
    Refuse,
    /// Keep it, and refuse if lines collide.
    Merge,
    /// Keep it, and write conflict markers where lines collide.
    Markers,
    Overwrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum UncertainChoice {
    Take,
    Leave,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rewind {
    pub cwd: OsPath,
    pub step: String,
    /// Take back `step` too.
    #[serde(default)]
    pub before: bool,
    /// Move the session's ref, and leave the files.
    #[serde(default)]
    pub ref_only: bool,
    #[serde(flatten)]
    pub manner: Manner,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Revert {
    pub cwd: OsPath,
    /// A step, or with the scope `session` a session.
    pub id: String,
    #[serde(default)]
    pub scope: Scope,
    #[serde(flatten)]
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Step,
    Turn,
    Session,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RestoreFiles {
    pub cwd: OsPath,
    /// Files, or folders of them.
    pub paths: Vec<OsPath>,
    pub at: String,
    /// As they were just before that step.
    #[serde(default)]
    pub before: bool,
    #[serde(flatten)]
    pub manner: Manner,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckOut {
    pub cwd: OsPath,
    pub step: String,
    /// The state just before that step.
    #[serde(default)]
    pub before: bool,
    /// A folder that is new or empty, unless `from` is given.
    pub into: OsPath,
    /// The `state` that an earlier checkout put there. Only the files that differ from it are looked at.
    pub from: Option<String>,
    /// The caller will throw the folder away, so this is no step and `undo` passes over it.
    #[serde(default)]
    pub scratch: bool,
    #[serde(flatten)]
    pub manner: Manner,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Undo {
    pub cwd: OsPath,
    #[serde(flatten)]
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Rewind,
    Revert,
    Restore,
    Checkout,
    Undo,
    Annotate,
}

/// What a step of regent's own did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Operation {
    pub action: Action,
    /// The step that it named. For an undo, the operation that it took back.
    pub target: String,
    /// A command that says the same, such as `rgt rewind 3f2a91c0 --before`.
    pub command: String,
}

/// How an operation ended. That it was refused is part of the result, not an error.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Restored {
    pub status: RestoreStatus,
    pub operation: Operation,
    /// Its own step, once it is done.
    pub step: Option<String>,
    pub taken_back: Vec<String>,
    /// The first of those steps for each prompt, oldest first.
    pub prompts: Vec<Cause>,
    pub head: Option<HeadMove>,
    /// The files that it changed, or would.
    pub files: Vec<String>,
    pub changes: Vec<FileChange>,
    /// For a dry run.
    pub diff: Option<String>,
    /// The files in which it wrote conflict markers, or would.
    pub conflicts: Vec<String>,
    /// Files that should have changed too, and cannot.
    pub left: Vec<Left>,
    /// Changes that may be the work of the calls taken back. They are in `taken_back` only if that was asked for.
    pub uncertain: Vec<Step>,
    /// Calls that must end first.
    pub running: Vec<Cause>,
    pub obstacles: Vec<Obstacle>,
    /// The folder that it wrote, if that is not the workspace.
    pub into: Option<String>,
    /// For a checkout: what to give as `from` to move that folder on.
    pub state: Option<String>,
    /// What went wrong after all files were in place.
    pub warning: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RestoreStatus {
    Done,
    /// A dry run found nothing in the way.
    Planned,
    /// There was nothing to do, so there is no step.
    Unchanged,
    /// Nothing was changed: see `running`, `obstacles` and `left`.
    Refused,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeadMove {
    pub session: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Left {
    pub path: String,
    pub because: LeftBecause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LeftBecause {
    /// What is there now is not recorded, or would not be under the ignore rules that come back.
    Ignored,
    /// What is there now is over the size limit or its budget.
    TooLarge,
    /// The version to bring back was.
    NeverStored,
    /// The version to bring back was erased, has expired or is damaged.
    Erased,
    /// Somebody has deleted it since.
    Deleted,
    /// It was changed in another worktree.
    Elsewhere,
    /// An imported step changed it, and those have no snapshots.
    Imported,
    /// Somebody has changed it in a checkout's folder, where nothing is recorded.
    Unrecorded,
    /// A call only brought a change to it in through git. The calls' own changes to it are taken back.
    Brought,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Obstacle {
    pub path: String,
    pub because: ObstacleBecause,
    /// Who has changed the file since, as far as that is on record.
    pub by: Vec<Cause>,
    pub collisions: Vec<Collision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ObstacleBecause {
    /// Somebody else has changed it since.
    Touched,
    /// The same lines, or a file that has no lines.
    Collision,
    /// Something that has to stay is where a file or its folder belongs.
    InTheWay,
    /// One change brought work in through git, and also wrote lines, lost uncommitted ones or left a conflict.
    Mixed,
}

/// Lines that were changed again after the step. They have no endings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Collision {
    /// Where `now` starts, from 1.
    pub line: u32,
    pub now: Vec<String>,
    /// As the step left them.
    pub written: Vec<String>,
    /// As the step found them.
    pub earlier: Vec<String>,
}
