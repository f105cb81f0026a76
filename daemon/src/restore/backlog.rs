//! The files that ended turns have changed, and that the setting `annotate` has yet to mark.

use std::collections::{BTreeSet, VecDeque};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::Answer;
use super::annotate::annotate_when_quiet;
use crate::model::{RepoPath, SessionId, Time, Turn, WorktreeId};
use crate::query::Query;
use crate::record::{Project, TurnEnd};
use crate::store::{self, StepFilter};

/// How long a call keeps its files in use if no end of its turn is heard. Not every agent tells of an interruption.
const IN_USE_MS: i64 = 30 * 60_000;
/// A session that was silent for longer has all its steps read once more.
const REMEMBERED_MS: i64 = 7 * 86_400_000;
/// A turn ends again when work that it left in the background has been heard of.
const TURNS_REMEMBERED: usize = 16;

/// What one worktree's turns have left to do.
#[derive(Default)]
pub struct Backlog {
    files: BTreeSet<RepoPath>,
    sessions: HashMap<SessionId, Ends>,
}

/// What has been heard of one session's turns.
#[derive(Default)]
struct Ends {
    last: Option<Time>,
    /// The latest turns, each with the end before its first.
    turns: VecDeque<(Option<Turn>, Option<Time>)>,
}

impl Ends {
    /// Returns a time that no step of the turn precedes, if one is known.
    fn note(&mut self, turn: &Option<Turn>, time: Time) -> Option<Time> {
        let last = self.last.replace(time).filter(|last| *last <= time);
        if let Some((_, since)) = self.turns.iter().find(|(known, _)| known == turn && turn.is_some()) {
            return *since;
        }
        self.turns.truncate(TURNS_REMEMBERED);
        self.turns.push_front((turn.clone(), last));
        last
    }
}

impl Backlog {
    /// The files that cannot be marked now stay for the next turn's end.
    pub fn mark(&mut self, query: &Query, end: &TurnEnd) -> Answer<()> {
        let long_ago = end.time.plus_ms(-IN_USE_MS);
        self.sessions.retain(|_, ends| ends.last > Some(end.time.plus_ms(-REMEMBERED_MS)));
        let since = self.sessions.entry(end.session.clone()).or_default().note(&end.turn, end.time);
        query.catch_up()?;
        let (checkout, session) = (query.checkout(), Some(end.session.clone()));
        let (objects, filter) = (
            &checkout.project.objects,
            StepFilter { session, since, changed_in: Some(checkout.id), ..StepFilter::default() },
        );
        for record in checkout.project.index.steps(&filter)? {
            let step = objects.get(record)?;
            if objects.get(step.cause)?.call().is_some_and(|call| call.turn == end.turn) {
                self.files.extend(step.changes.into_iter().filter(|it| !it.is_recalled).map(|it| it.path));
            }
        }
        let in_use = self.in_use(&checkout.project, long_ago, checkout.id)?;
        let free = Vec::from_iter(self.files.difference(&in_use).cloned());
        if !free.is_empty() && annotate_when_quiet(query, &free)? {
            self.files.retain(|path| in_use.contains(path));
        }
        Ok(())
    }

    /// The files that a turn which is still going on has named or changed. Its next edit may go by their line numbers.
    fn in_use(&self, project: &Project, long_ago: Time, worktree: WorktreeId) -> store::Result<BTreeSet<RepoPath>> {
        let mut files = BTreeSet::new();
        for (session, _) in project.index.sessions(true)? {
            let end = self.sessions.get(&session.id).and_then(|ends| ends.last);
            let since = end.map(|end| Time(end.0 + 1)).max(Some(long_ago));
            for record in project.index.steps(&StepFilter { session: Some(session.id), since, ..Default::default() })? {
                let step = project.objects.get(record)?;
                let cause = project.objects.get(step.cause)?;
                let Some(call) = cause.call().filter(|_| cause.worktree == worktree) else { continue };
                let arguments = project.objects.blob(call.arguments)?;
                files.extend(self.files.iter().filter(|path| arguments[..].contains_str(path.name())).cloned());
                files.extend(step.changes.into_iter().map(|change| change.path));
            }
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Id, Kind};

    #[test]
    fn only_the_first_turn_that_is_heard_of_reaches_back_to_the_sessions_start() {
        let mut ends = Ends::default();
        let turn = |id: &str| Some(Turn { id: id.into(), prompt: Id::new(Kind::Blob.hash(b"")) });
        let since = [("a", 10), ("b", 20), ("c", 30), ("b", 40)].map(|(id, time)| ends.note(&turn(id), Time(time)));
        assert_eq!(since, [None, Some(Time(10)), Some(Time(20)), Some(Time(10))]);
    }
}
