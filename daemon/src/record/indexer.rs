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
        let mut has_failed = false;
        loop {
            unindexed.notified().await;
            tokio::time::sleep(DELAY).await;
            let Some(project) = weak.upgrade() else { return };
            if project.upkeep.is_locked() {
                // An import needs the cores, and a rewrite would throw the work away.
                unindexed.notify_one();
                continue;
            }
            let caught_up = tokio::task::spawn_blocking(move || catch_up(&project)).await;
            let fault = caught_up.unwrap_or_else(|panic| Some(panic.to_string()));
            // `rgt doctor` shows it. It would be the same after each event.
            if let Some(error) = fault.as_ref().filter(|_| !has_failed) {
                tracing::error!(%error, "the search index cannot be brought up to date");
            }
            has_failed = fault.is_some();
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

/// Returns what went wrong. The next event or search tries again.
fn catch_up(project: &Project) -> Option<String> {
    let error = project.texts.catch_up(&project.index, &project.masker()).err()?;
    (!project.texts.is_closed()).then(|| error.to_string())
}
