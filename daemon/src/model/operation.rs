//! The Cause of a step of regent's own: a rewind, revert, restore, checkout, annotation or undo.

use serde::{Deserialize, Serialize};

use super::{RepoPath, SessionId, StepId, TreeId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub action: Action,
    /// The step that the command named. For an undo, the operation that it takes back. For an annotation, the
    /// latest before it.
    pub target: StepId,
    /// The steps whose changes it reversed. They stay in the log.
    pub taken_back: Vec<StepId>,
    pub head: Option<HeadMove>,
    /// The permission bits of the files that it replaced, and of the folders that were there above all its files.
    pub modes: Vec<(RepoPath, u32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Rewind { before: bool, ref_only: bool },
    RevertStep,
    RevertTurn,
    RevertSession,
    Restore { before: bool },
    Checkout { before: bool, into: Destination },
    Undo,
    Annotate { strip: bool },
    // What the setting `annotate` does when a turn has ended.
    AnnotateTurn,
}

impl Action {
    pub fn is_annotation(&self) -> bool {
        matches!(self, Self::Annotate { .. } | Self::AnnotateTurn)
    }
}

/// A folder that a checkout wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Destination {
    /// The nearest folder at or above it that was there already. The operation's `modes` are from here.
    pub base: std::ffi::OsString,
    /// Its path from `base`.
    pub top: RepoPath,
    /// The states that it went from and to. Absent inside the workspace, where the step lists the files.
    pub states: Option<(TreeId, TreeId)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeadMove {
    pub session: SessionId,
    pub from: Option<StepId>,
    pub to: Option<StepId>,
}
