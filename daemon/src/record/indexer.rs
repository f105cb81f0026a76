//! Brings the search index up to date behind the recorder, so that a search seldom has to.

use std::sync::Arc;
use std::time::Duration;

use super::project::Project;
use crate::mask::Masker;

/// Long enough for a burst of calls to be taken in at once.
const DELAY: Duration = Duration::from_secs(1);

/// The task ends with the project, and keeps no timer while nothing is written.
pub fn follow(project: &Arc<Project>) {
    let (weak, unindexed) = (Arc::downgrade(project), project.unindexed.clone());
    project.services.runtime.spawn(async move {
        loop {
            unindexed.notified().await;
            tokio::time::sleep(DELAY).await;
            let Some(project) = weak.upgrade() else { return };
            if project.upkeep.is_locked() {
                // An import needs the cores, and a rewrite would throw the work away.
                unindexed.notify_one();
            } else if tokio::task::spawn_blocking(move || catch_up(&project)).await.is_err() {
                return;
            }
        }
    });
}

impl Project {
    /// With the secrets that are known so far. It looks at no worktree.
    pub fn masker(&self) -> Arc<Masker> {
        let mut secrets = self.secrets.clone();
        secrets.adopt(&self.services.config.get().mask);
        secrets.masker
    }

    /// Of both indexes.
    pub fn index_size(&self) -> u64 {
        self.index.size() + self.texts.size()
    }
}

fn catch_up(project: &Project) {
    // The next search tries again, and reports what is wrong.
    if let Err(error) = project.texts.catch_up(&project.masker())
        && !project.texts.is_closed()
    {
        tracing::warn!(%error, "the search index is behind");
    }
}
