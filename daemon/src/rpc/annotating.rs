//! The setting `annotate`: when a turn has ended and its hook has been answered, its files get their markers.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use tokio::sync::mpsc::UnboundedReceiver;

use super::methods::Core;
use crate::record::TurnEnd;
use crate::restore::Backlog;

pub async fn after_turns(core: Arc<Core>, mut ends: UnboundedReceiver<TurnEnd>) {
    let mut backlogs = HashMap::<PathBuf, Backlog>::default();
    while let Some(end) = ends.recv().await {
        let (core, root) = (core.clone(), end.root.clone());
        let mut backlog = backlogs.remove(&root).unwrap_or_default();
        let work = move || {
            if let Err(error) = core.query(&end.root).and_then(|query| backlog.mark(&query, &end)) {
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
