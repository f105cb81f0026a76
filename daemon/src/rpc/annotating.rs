//! The setting `annotate`: when a turn has ended and its hook has been answered, its files get their markers.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;
use regent_protocol::Failure;
use tokio::sync::mpsc::UnboundedReceiver;

use super::methods::Core;
use crate::model::{RepoPath, SessionId, Time, WorktreeId};
use crate::record::{Project, TurnEnd};
use crate::restore;
use crate::store::{self, StepFilter};

/// How long a call keeps its files in use if no end of its turn is heard. Not every agent tells of an interruption.
const IN_USE_MS: i64 = 30 * 60_000;

/// What one worktree's turns have left to do.
#[derive(Default)]
struct Backlog {
    files: BTreeSet<RepoPath>,
    /// When each session's last turn ended.
    ends: HashMap<SessionId, Time>,
}

pub async fn after_turns(core: Arc<Core>, mut ends: UnboundedReceiver<TurnEnd>) {
    let mut backlogs = HashMap::<PathBuf, Backlog>::default();
    while let Some(end) = ends.recv().await {
        let (core, root) = (core.clone(), end.root.clone());
        let mut backlog = backlogs.remove(&root).unwrap_or_default();
        let work = move || {
            if let Err(error) = backlog.mark(&core, &end) {
                tracing::error!(%error, root = %end.root.display(), "a turn's files were not annotated yet");
            }
            backlog
        };
        match tokio::task::spawn_blocking(work).await {
            Ok(backlog) => drop(backlogs.insert(root, backlog)),
            Err(_) => tracing::error!("annotating was cut short"),
        }
    }
}

impl Backlog {
    /// The files that cannot be marked now stay for the next turn's end.
    fn mark(&mut self, core: &Core, end: &TurnEnd) -> Result<(), Failure> {
        let long_ago = end.time.plus_ms(-IN_USE_MS);
        self.ends.retain(|_, time| *time > long_ago);
        self.ends.insert(end.session.clone(), end.time);
        let query = core.query(&end.root)?;
        query.catch_up()?;
        let (checkout, session) = (query.checkout(), Some(end.session.clone()));
        let (objects, filter) =
            (&checkout.project.objects, StepFilter { session, changed_in: Some(checkout.id), ..StepFilter::default() });
        for record in checkout.project.index.steps(&filter)? {
            let step = objects.get(record)?;
            if objects.get(step.cause)?.call().is_some_and(|call| call.turn == end.turn) {
                self.files.extend(step.changes.into_iter().filter(|it| !it.is_recalled).map(|it| it.path));
            }
        }
        let in_use = self.in_use(&checkout.project, long_ago, checkout.id)?;
        let free = Vec::from_iter(self.files.difference(&in_use).cloned());
        if !free.is_empty() && restore::annotate_when_quiet(&query, &free)? {
            self.files.retain(|path| in_use.contains(path));
        }
        Ok(())
    }

    /// The files that a turn which is still going on has named or changed. Its next edit may go by their line numbers.
    fn in_use(&self, project: &Project, long_ago: Time, worktree: WorktreeId) -> store::Result<BTreeSet<RepoPath>> {
        let mut files = BTreeSet::new();
        for (session, _) in project.index.sessions(true)? {
            let since = Some(self.ends.get(&session.id).map_or(long_ago, |end| Time(end.0 + 1)));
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
