//! The setting `annotate`: when a turn has ended and its hook has been answered, its files get their markers.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use regent_protocol::Failure;
use tokio::sync::mpsc::UnboundedReceiver;

use super::methods::Core;
use crate::model::RepoPath;
use crate::record::TurnEnd;
use crate::restore;
use crate::store::StepFilter;

/// For each worktree, the files that wait for a turn's end at which no call is running.
type Waiting = HashMap<PathBuf, BTreeSet<RepoPath>>;

pub async fn after_turns(core: Arc<Core>, mut ends: UnboundedReceiver<TurnEnd>) {
    let mut waiting = Waiting::default();
    while let Some(end) = ends.recv().await {
        let (core, root) = (core.clone(), end.root.clone());
        let files = waiting.remove(&root).unwrap_or_default();
        match tokio::task::spawn_blocking(move || mark(&core, &end, files)).await {
            Ok(Ok(left)) => waiting.extend(left.map(|files| (root, files))),
            Ok(Err(error)) => tracing::error!(%error, root = %root.display(), "a turn's files were not annotated"),
            Err(_) => tracing::error!("annotating was cut short"),
        }
    }
}

/// Returns the files if they must wait.
fn mark(core: &Core, end: &TurnEnd, mut files: BTreeSet<RepoPath>) -> Result<Option<BTreeSet<RepoPath>>, Failure> {
    let query = core.query(&end.root)?;
    query.catch_up()?;
    let (checkout, session) = (query.checkout(), Some(end.session.clone()));
    let (objects, filter) =
        (&checkout.project.objects, StepFilter { session, changed_in: Some(checkout.id), ..StepFilter::default() });
    for record in checkout.project.index.steps(&filter)? {
        let step = objects.get(record)?;
        if objects.get(step.cause)?.call().is_some_and(|call| call.turn == end.turn) {
            files.extend(step.changes.into_iter().filter(|change| !change.is_recalled).map(|change| change.path));
        }
    }
    let is_done = files.is_empty() || restore::annotate_when_quiet(&query, &Vec::from_iter(files.iter().cloned()))?;
    Ok((!is_done).then_some(files))
}
