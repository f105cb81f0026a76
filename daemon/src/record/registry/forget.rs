//! Deleting one project's history. Nothing of its store is read, so a damaged one goes too.

use std::path::Path;

use regent_protocol::{Failure, FailureKind, ProjectSummary};
use uuid::Uuid;

use super::Registry;
use crate::record::idle;
use crate::store::{At, Result};

/// The folder is renamed first, so that a crash leaves all of a project or none.
pub const DOOMED: &str = "forgotten";
/// A file in the folder of a project that is being restored from a backup.
pub const RESTORING: &str = "restoring";

/// Deletes this folder if a daemon died in the middle of deleting or restoring it. Returns whether one did.
pub fn finish(folder: &Path) -> bool {
    let is_doomed = folder.extension().is_some_and(|extension| extension == DOOMED) || folder.join(RESTORING).exists();
    if is_doomed && let Err(error) = remove(folder) {
        tracing::error!(%error, "a forgotten project is still on disk");
    }
    is_doomed
}

fn remove(folder: &Path) -> Result<()> {
    let doomed = folder.with_extension(DOOMED);
    std::fs::rename(folder, &doomed).and_then(|()| std::fs::remove_dir_all(&doomed)).at(folder)
}

impl Registry {
    /// Takes a whole id, and returns the project as it was.
    pub fn forget(&self, project: &str) -> Result<ProjectSummary, Failure> {
        let _alone = self.membership.lock();
        let unknown = || {
            let cause = format!("no project has the id {project:.70}");
            FailureKind::NotFound.because(cause, "`rgt projects` lists them")
        };
        let summary = self.list().projects.into_iter().find(|known| known.project == project).ok_or_else(unknown)?;
        self.delete(project.parse().map_err(|_| unknown())?)?;
        Ok(summary)
    }

    /// The caller holds `membership`.
    pub(super) fn delete(&self, id: Uuid) -> Result<()> {
        let Some(enrolment) = self.projects.lock().remove(&id) else { return Ok(()) };
        let open = enrolment.project.lock().take();
        if let Some(Err(error)) = open.map(idle::shut) {
            tracing::warn!(%error, "a project was not closed cleanly");
        }
        let (folder, doomed) = (self.folder(id), self.folder(id).with_extension(DOOMED));
        if let Err(error) = std::fs::rename(&folder, &doomed).at(&folder) {
            self.projects.lock().insert(id, enrolment);
            return Err(error);
        }
        std::fs::remove_dir_all(&doomed).at(&doomed)?;
        tracing::info!(project = %id, "forgotten");
        Ok(())
    }
}
