//! Takes in a folder that was filled with a known state, as a new worktree whose lines keep their origins.

use std::path::{Path, PathBuf};

use regent_protocol::OsPath;

use super::Registry;
use crate::model::{TreeId, WorktreeId};
use crate::record::{Checkout, Look};
use crate::store::Result;
use crate::workspace::marker;

impl Registry {
    /// Where another worktree of the same project is, or was.
    pub fn root_of(&self, sibling: &Checkout, worktree: WorktreeId) -> Option<PathBuf> {
        let projects = self.projects.lock();
        let root = projects.get(&sibling.project.id)?.roots.iter().find(|root| root.worktree == worktree)?;
        Some(root.path.0.clone())
    }

    pub fn adopt(&self, sibling: &Checkout, folder: &Path, tree: TreeId) -> Result<()> {
        let id = sibling.project.id;
        // The timeline of an earlier worktree at this path is not this one's.
        for enrolment in self.projects.lock().get_mut(&id).into_iter() {
            for root in enrolment.roots.iter_mut().filter(|root| root.path.0 == folder) {
                (root.path, root.repository, root.linked) = (OsPath(self.folder(id).join("moved")), None, true);
            }
        }
        let checkout = self.checkout(id, self.join(id, folder, true)?.1, folder)?;
        checkout.start_from(tree)?;
        if !folder.join(".git").exists() {
            marker::write(folder, id)?;
        }
        checkout.look(&Look::Everything).map(drop)
    }
}
