//! What a call wrote, where no snapshot shows it. A passage holds no text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::RepoPath;

/// A hash of one line, less all that a formatter changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(pub [u8; 8]);

/// Consecutive lines of one file, as a call left them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub path: RepoPath,
    pub writing: Writing,
    pub marks: Vec<Mark>,
    /// The lines, from 0, that the call added. The others were there already.
    pub added: Vec<Range<u32>>,
    pub removed: u32,
    /// Present if it was pulled.
    pub published: Option<Published>,
}

/// Where a passage stands in the version of its file that it was cut from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Published {
    /// A hash of the marks of all that version's lines.
    pub version: Mark,
    /// How many those are.
    pub lines: u32,
    /// The passage's first line, from 0.
    pub start: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Writing {
    Creation,
    Edit,
    /// The record does not say what the file held before, so some of the added lines may have been there.
    Blind,
    Deletion,
    /// A published passage that tells again of lines which others have told of, as they stand in a later version.
    Retelling,
}

/// The lines of one commit that git-ai's note gives to a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Noted {
    pub commit: String,
    /// The repository had the commit. One that it lacks was mostly rebased, and its copy has a note too.
    pub is_here: bool,
    /// From 0, as that commit has the files. One with no lines had some until the note was rewritten.
    pub files: Vec<(RepoPath, Vec<Range<u32>>)>,
}

impl Noted {
    /// What such a step has in place of a tool's name.
    pub const TOOL: &str = "git-ai";

    pub fn is_cause(cause: &super::Cause) -> bool {
        cause.call().is_some_and(|call| call.tool == Self::TOOL)
    }

    /// The files under which the step is listed.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> + Clone {
        self.written().filter(|_| self.is_here).map(|(path, _)| path)
    }

    pub fn written(&self) -> impl Iterator<Item = &(RepoPath, Vec<Range<u32>>)> + Clone {
        self.files.iter().filter(|(_, lines)| !lines.is_empty())
    }
}

impl Passage {
    pub fn added_lines(&self) -> impl Iterator<Item = usize> {
        self.added.iter().flat_map(|range| range.start as usize..range.end as usize)
    }
}
