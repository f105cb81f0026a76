//! What can be said of all projects without opening any.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use regent_protocol::{Fault, ProjectRoot, ProjectSummary, Projects};
use uuid::Uuid;

use super::{Registry, Root};
use crate::mask::Folders;
use crate::record::Checkout;
use crate::record::pauses::Pauses;
use crate::record::project::Project;
use crate::store::Result;

impl Registry {
    pub fn list(&self) -> Projects {
        let summary = |(id, roots, open): (Uuid, Vec<Root>, Option<Arc<Project>>)| {
            let folder = self.folder(id);
            // A root that another project has taken over points into the folder.
            let roots = roots.into_iter().filter(|root| !root.path.0.starts_with(&folder));
            ProjectSummary {
                project: id.simple().to_string(),
                roots: roots.map(|root| ProjectRoot { exists: root.is_present(id), path: root.path }).collect(),
                open: open.is_some(),
                paused: Pauses::load(&folder).ok().and_then(|pauses| pauses.current()).map(|time| time.timestamp()),
                bytes: measure(&folder).0,
                updated: measure(&folder.join("objects")).1.and_then(|time| time.try_into().ok()),
            }
        };
        let mut projects: Vec<_> = self.enrolments().into_iter().map(summary).collect();
        projects.sort_by(|a, b| (b.updated, &a.project).cmp(&(a.updated, &b.project)));
        Projects { projects }
    }

    pub fn is_any_paused(&self) -> bool {
        let ids: Vec<Uuid> = self.projects.lock().keys().copied().collect();
        ids.into_iter().any(|id| Pauses::load(&self.folder(id)).is_ok_and(|pauses| pauses.current().is_some()))
    }

    pub fn faults(&self) -> Vec<Fault> {
        let fault = |(_, roots, open): (Uuid, Vec<Root>, Option<Arc<Project>>)| {
            Some(Fault {
                fault: open?.fault.lock().clone()?,
                root: roots.first()?.path.0.to_string_lossy().into_owned(),
            })
        };
        self.enrolments().into_iter().filter_map(fault).collect()
    }

    /// Empties the caches of all but the projects that were used last.
    pub fn rest(&self) {
        const WARM: usize = 4;
        let mut open = Vec::from_iter(self.enrolments().into_iter().filter_map(|(_, _, open)| open));
        open.sort_by_cached_key(|project| project.used.lock().elapsed());
        for project in open.into_iter().skip(WARM).filter(|project| !project.upkeep.is_locked()) {
            project.objects.rest();
            if let Err(error) = project.index.rest().and_then(|()| project.texts.rest()) {
                tracing::warn!(%error, "an index kept its cache");
            }
        }
    }

    /// The worktrees of this one's project that are still where they were.
    pub fn worktrees(&self, checkout: &Checkout) -> Vec<Checkout> {
        let roots = self.projects.lock().get(&checkout.project.id).map(|enrolment| enrolment.roots.clone());
        let present = roots.into_iter().flatten().filter(|root| root.is_present(checkout.project.id));
        present
            .map(|root| Checkout { project: checkout.project.clone(), id: root.worktree, root: root.path.0 })
            .collect()
    }

    /// What no text that is meant for other people should name.
    pub fn folders(&self, checkout: &Checkout) -> Folders {
        Folders::new(self.worktrees(checkout).into_iter().map(|worktree| worktree.root), std::env::home_dir())
    }

    /// Each project's id and folder.
    pub fn stores(&self) -> Vec<(Uuid, PathBuf)> {
        self.projects.lock().keys().map(|id| (*id, self.folder(*id))).collect()
    }

    /// Opens a project at one of its worktrees, if any is still where it was.
    pub fn open(&self, id: Uuid) -> Result<Option<Checkout>> {
        let roots = self.projects.lock().get(&id).map(|enrolment| enrolment.roots.clone());
        let root = roots.into_iter().flatten().find(|root| root.is_present(id));
        root.map(|root| self.checkout(id, root.worktree, &root.path.0)).transpose()
    }

    /// The list's lock is let go before any project's is taken, which may be held for long.
    fn enrolments(&self) -> Vec<(Uuid, Vec<Root>, Option<Arc<Project>>)> {
        let all: Vec<_> =
            self.projects.lock().iter().map(|(id, known)| (*id, known.roots.clone(), known.project.clone())).collect();
        all.into_iter().map(|(id, roots, slot)| (id, roots, slot.lock().clone())).collect()
    }
}

/// The size of the files under a folder, and when the last of them was written.
fn measure(folder: &Path) -> (u64, Option<SystemTime>) {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let sizes = entries.filter_map(|entry| {
        let file = entry.metadata().ok()?;
        Some(if file.is_dir() { measure(&entry.path()) } else { (file.len(), file.modified().ok()) })
    });
    sizes.fold((0, None), |(total, latest), (bytes, time)| (total + bytes, latest.max(time)))
}
