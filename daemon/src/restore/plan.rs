//! What an operation is going to do, and what stands in its way.

use std::collections::BTreeMap;

use foldhash::HashMap;
use regent_protocol::{Collision, LeftBecause, ObstacleBecause};

use crate::model::*;

/// Stands for the operation's own step in labels that are made before its Cause.
pub fn unborn() -> StepId {
    Id::new(Hash([0; 32]))
}

pub struct Plan {
    pub operation: Operation,
    /// The sessions that must have no call running.
    pub sessions: Vec<SessionId>,
    pub moves: Vec<Move>,
    pub left: BTreeMap<RepoPath, LeftBecause>,
    pub obstacles: BTreeMap<RepoPath, Obstacle>,
    /// The files that get conflict markers.
    pub conflicts: Vec<RepoPath>,
    pub uncertain: Vec<Step>,
    /// For an undo: the `modes` of the operation that it takes back.
    pub earlier_modes: Option<HashMap<RepoPath, u32>>,
}

/// What becomes of one file.
pub struct Move {
    /// Where it is now, if it exists.
    pub source: Option<(RepoPath, File)>,
    /// Where it will be, if it is to exist.
    pub target: Option<(RepoPath, Draft)>,
}

/// A version whose content is in the store, and whose labels may not be yet.
#[derive(Clone)]
pub struct Draft {
    pub content: Content,
    pub blame: BlameMap,
    /// With none, it has the bits of the file that it replaces, or else those that the umask leaves.
    pub mode: Mode,
}

pub struct Obstacle {
    pub because: ObstacleBecause,
    pub by: Vec<StepId>,
    pub collisions: Vec<Collision>,
}

impl Move {
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.source.iter().map(|(path, _)| path).chain(self.target.iter().map(|(path, _)| path))
    }

    /// Two versions that were not stored may differ.
    pub fn changes_nothing(&self) -> bool {
        self.source.as_ref().is_none_or(|(_, file)| file.content != Content::TooLarge)
            && self.source.as_ref().map(|(path, file)| (path, file.content))
                == self.target.as_ref().map(|(path, draft)| (path, draft.content))
    }
}

impl Plan {
    pub fn new(action: Action, target: StepId, sessions: Vec<SessionId>) -> Self {
        Self {
            operation: Operation { action, target, taken_back: Vec::new(), head: None, modes: Vec::new() },
            sessions,
            moves: Vec::new(),
            left: BTreeMap::new(),
            obstacles: BTreeMap::new(),
            conflicts: Vec::new(),
            uncertain: Vec::new(),
            earlier_modes: None,
        }
    }

    /// The files that exist now and are going to change.
    pub fn sources(&self) -> impl Iterator<Item = &RepoPath> {
        self.moves.iter().filter_map(|planned| Some(&planned.source.as_ref()?.0))
    }

    pub fn is_undo(&self) -> bool {
        matches!(self.operation.action, Action::Undo)
    }

    pub fn obstruct(&mut self, path: RepoPath, because: ObstacleBecause) {
        self.obstacles.entry(path).or_insert(Obstacle { because, by: Vec::new(), collisions: Vec::new() });
    }
}
