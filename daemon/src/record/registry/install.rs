//! Takes in a store that was made in another home, as the project of a folder here.

use std::fs::File;
use std::path::Path;

use regent_protocol::{Failure, OsPath};
use tempfile::TempDir;
use uuid::Uuid;

use super::{Enrolment, Registry, Root, forget};
use crate::model::WorktreeId;
use crate::record::{Checkout, idle};
use crate::store::{At, Result};
use crate::workspace::marker;

impl Registry {
    /// A folder in which a store is put together. The next daemon deletes one that a crash has left.
    pub fn staging(&self) -> Result<TempDir> {
        let projects = self.services.home.projects();
        tempfile::Builder::new().suffix(&format!(".{}", forget::DOOMED)).tempdir_in(&projects).at(&projects)
    }

    /// Makes the workspace around `cwd` one of the store's `count` worktrees. The project keeps its id, by which
    /// remotes know its records, unless this home has that one.
    ///
    /// If it has a project already, `yields` refuses, or says whether that is worth keeping; its id is then returned.
    /// `prepare` runs before any hook or query can find the new project.
    pub fn install<T>(
        &self,
        cwd: &Path,
        staged: TempDir,
        (id, worktree, count): (Uuid, WorktreeId, u32),
        yields: impl FnOnce(&Checkout) -> Result<bool, Failure>,
        prepare: impl FnOnce(&Checkout) -> Result<T>,
    ) -> Result<(Checkout, Option<String>, T), Failure> {
        let _alone = self.membership.lock();
        let (root, known) = self.site(cwd)?;
        let mut former = known.map(|known| yields(&known).map(|keep| (known.project.id, keep))).transpose()?;
        // `rgt init` in a copied folder takes the id that it finds there.
        former.take_if(|former| *former == (id, false)).map(|_| self.delete(id)).transpose()?;
        let id = if self.projects.lock().contains_key(&id) { Uuid::new_v4() } else { id };
        std::fs::write(staged.path().join(forget::RESTORING), "").at(staged.path())?;
        let folder = self.folder(id);
        std::fs::rename(staged.path(), &folder).at(staged.path())?;
        // All its folders are elsewhere. The one that is not linked is taken to have moved here.
        let absent = |number| Root {
            worktree: WorktreeId(number),
            path: OsPath(folder.join("moved")),
            repository: None,
            linked: number != worktree.0,
            kin: Default::default(),
        };
        self.projects.lock().insert(id, Enrolment { roots: (0..count).map(absent).collect(), ..Default::default() });
        let prepared = self.checkout(id, worktree, &root).and_then(|checkout| prepare(&checkout));
        // What is recorded from here on must not be taken for a crash's leavings, even after a power cut.
        let settle =
            || std::fs::remove_file(folder.join(forget::RESTORING)).and_then(|()| File::open(&folder)?.sync_all());
        let publish = |prepared| settle().at(&folder).and_then(|()| marker::replace(&root, id)).map(|()| prepared);
        let prepared = match prepared.and_then(publish) {
            Ok(prepared) => prepared,
            Err(error) => return self.delete(id).and(Err(error)).map_err(Into::into),
        };
        self.join(id, &root, false)?;
        match former {
            Some((former, false)) => self.delete(former)?,
            // It would go on watching the folder.
            Some((former, true)) => {
                let slot = self.projects.lock().get(&former).map(|enrolment| enrolment.project.clone());
                slot.map(|slot| slot.lock().take().map(idle::shut).transpose()).transpose()?;
            }
            None => {}
        }
        let kept = former.filter(|(_, keep)| *keep).map(|(former, _)| former.simple().to_string());
        Ok((self.checkout(id, worktree, &root)?, kept, prepared))
    }
}
