//! Which folders are enrolled, and which project each path belongs to.

mod adopt;
mod forget;
mod install;
mod kin;
mod listing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use regent_protocol::{Failure, FailureKind, OsPath};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use self::kin::Kin;
use super::checkout::Checkout;
use super::idle::{self, Slot};
use super::project::Project;
use super::run::stopped;
use super::services::Services;
use crate::model::WorktreeId;
use crate::store::{At, Journal, Result, write_atomically};
use crate::workspace::git::Repository;
use crate::workspace::transaction::Transaction;
use crate::workspace::{self, is_too_wide, marker};

/// One line of a project's `roots.json`.
#[derive(Clone, Serialize, Deserialize)]
struct Root {
    worktree: WorktreeId,
    path: OsPath,
    /// The git folder that it shares with its linked worktrees.
    repository: Option<OsPath>,
    /// It joined as a linked worktree, and has no marker.
    linked: bool,
    #[serde(default)]
    kin: Kin,
}

impl Root {
    /// Whether its folder is there, and has not been given to an unrelated repository.
    fn is_present(&self, project: Uuid) -> bool {
        let folder = &self.path.0;
        folder.is_dir() && (marker::read(folder) == Some(project) || self.kin.admits(folder))
    }
}

#[derive(Default)]
struct Enrolment {
    roots: Vec<Root>,
    /// Its own lock, so that opening one project holds up no other.
    project: Slot,
}

pub struct Registry {
    pub services: Arc<Services>,
    projects: Mutex<HashMap<Uuid, Enrolment>>,
    /// Held to enrol or forget, since a project that is being deleted must not be begun again under its id.
    membership: Mutex<()>,
}

impl Registry {
    pub fn load(services: Arc<Services>) -> Result<Self> {
        let folder = services.home.projects();
        std::fs::create_dir_all(&folder).at(&folder)?;
        let mut projects = HashMap::default();
        for entry in std::fs::read_dir(&folder).at(&folder)?.flatten() {
            if forget::finish(&entry.path()) {
                continue;
            }
            let Ok(id) = entry.file_name().to_string_lossy().parse() else { continue };
            // Without the list, a project is still found by its marker.
            let roots =
                std::fs::read(entry.path().join("roots.json")).ok().and_then(|json| serde_json::from_slice(&json).ok());
            projects.insert(id, Enrolment { roots: roots.unwrap_or_default(), ..Enrolment::default() });
        }
        Ok(Self { services, projects: Mutex::new(projects), membership: Mutex::default() })
    }

    /// The innermost enrolled folder around a real path. A moved folder, a copy or a linked worktree joins here.
    pub fn find(&self, path: &Path) -> Result<Option<Checkout>> {
        for folder in path.ancestors() {
            if let Some((project, worktree)) = self.identify(folder)? {
                return self.checkout(project, worktree, folder).map(Some);
            }
        }
        Ok(None)
    }

    fn identify(&self, folder: &Path) -> Result<Option<(Uuid, WorktreeId)>> {
        let marked = marker::read(folder).filter(|id| self.projects.lock().contains_key(id));
        let remembered = self.projects.lock().iter().find_map(|(id, enrolment)| {
            Some((*id, enrolment.roots.iter().find(|root| root.path.0 == folder)?.clone()))
        });
        match (marked, remembered) {
            (Some(id), known) if known.as_ref().is_none_or(|(known, _)| *known != id) => {
                self.join(id, folder, false).map(Some)
            }
            (_, Some((id, root))) if marked.is_some() || root.is_present(id) => {
                self.refresh(id, &root);
                Ok(Some((id, root.worktree)))
            }
            _ => self.sharer(folder).map(|id| self.join(id, folder, true)).transpose(),
        }
    }

    /// The project whose repository has this folder as another worktree.
    fn sharer(&self, folder: &Path) -> Option<Uuid> {
        let Repository { common, .. } = folder.join(".git").exists().then(|| Repository::open(folder))??;
        let shares = |root: &&Root| {
            root.repository.as_ref().is_some_and(|own| own.0 == common) || root.path.0.join(".git") == common
        };
        let mut roots = Vec::new();
        for (id, enrolment) in self.projects.lock().iter() {
            roots.extend(enrolment.roots.iter().filter(shares).map(|root| (*id, root.clone())));
        }
        // The path of a git folder can pass to another repository too.
        let is_own = |(id, root): &(Uuid, Root)| match root.path.0.join(".git").exists() {
            true => root.is_present(*id),
            false => root.kin.admits(folder),
        };
        roots.into_iter().find(is_own).map(|(id, _)| id)
    }

    /// Keeps up with the repository in a folder that is known to be the project's.
    fn refresh(&self, id: Uuid, root: &Root) {
        let kin = root.kin.updated(&root.path.0);
        if kin != root.kin
            && let Some(Enrolment { roots, .. }) = self.projects.lock().get_mut(&id)
        {
            roots.iter_mut().filter(|known| known.worktree == root.worktree).for_each(|known| known.kin = kin.clone());
            if let Err(error) = self.save(id, roots) {
                tracing::warn!(%error, "a project's repository could not be noted");
            }
        }
    }

    fn join(&self, id: Uuid, folder: &Path, linked: bool) -> Result<(Uuid, WorktreeId)> {
        let kin = Kin::default().updated(folder);
        let mut projects = self.projects.lock();
        for (other, enrolment) in projects.iter_mut().filter(|(other, _)| **other != id) {
            // Its number stays taken, so that its timeline can be resumed wherever it turns up.
            if let Some(root) = enrolment.roots.iter_mut().find(|root| root.path.0 == folder) {
                (root.path, root.repository) = (OsPath(self.folder(*other).join("moved")), None);
                self.save(*other, &enrolment.roots)?;
            }
        }
        let mut roots = projects.get(&id).map(|enrolment| enrolment.roots.clone()).unwrap_or_default();
        let has_moved = |root: &Root| {
            !linked && !root.linked && marker::read(&root.path.0) != Some(id) && !root.path.0.join(".git").exists()
        };
        let at = roots.iter().position(|root| root.path.0 == folder).or_else(|| roots.iter().position(has_moved));
        let worktree = WorktreeId(at.unwrap_or(roots.len()) as u32);
        let repository = Repository::open(folder).map(|repository| OsPath(repository.common));
        let root = Root { worktree, path: OsPath(folder.to_owned()), repository, linked, kin };
        match at {
            Some(at) => roots[at] = root,
            None => roots.push(root),
        }
        self.save(id, &roots)?;
        projects.entry(id).or_default().roots = roots;
        tracing::info!(project = %id, root = %folder.display(), "enrolled");
        Ok((id, worktree))
    }

    fn folder(&self, id: Uuid) -> PathBuf {
        self.services.home.projects().join(id.simple().to_string())
    }

    fn save(&self, id: Uuid, roots: &[Root]) -> Result<()> {
        let folder = self.folder(id);
        std::fs::create_dir_all(&folder).at(&folder)?;
        write_atomically(&folder.join("roots.json"), &serde_json::to_vec_pretty(roots).expect("roots are plain data"))
    }

    fn checkout(&self, id: Uuid, worktree: WorktreeId, root: &Path) -> Result<Checkout> {
        let slot = self.projects.lock().get(&id).map(|enrolment| enrolment.project.clone());
        let slot = slot.ok_or_else(|| stopped(root))?;
        let project = match &mut *slot.lock() {
            Some(project) => project.clone(),
            // It was forgotten while this waited.
            None if !self.projects.lock().contains_key(&id) => return Err(stopped(root)),
            empty => {
                let project = Project::open(id, self.folder(id), self.services.clone())?;
                idle::release_when_idle(slot.clone(), &project);
                empty.insert(project).clone()
            }
        };
        *project.used.lock() = std::time::Instant::now();
        Ok(Checkout { project, id: worktree, root: root.to_owned() })
    }

    /// The git worktree around `cwd`, or else `cwd` itself; and its project, if it is enrolled.
    pub fn site(&self, cwd: &Path) -> Result<(PathBuf, Option<Checkout>), Failure> {
        let cwd = workspace::resolve(cwd);
        if is_too_wide(&cwd) || cwd.starts_with(workspace::resolve(self.services.home.path())) || !cwd.is_dir() {
            let cause = format!("{} is not a project's folder", cwd.display());
            return Err(FailureKind::Refused.because(cause, "run `rgt init` inside the project to record"));
        }
        // A home folder that is a repository of dotfiles is not the project.
        let top =
            cwd.ancestors().take_while(|folder| !is_too_wide(folder)).find(|folder| Repository::open(folder).is_some());
        let known = self.find(&cwd)?.filter(|known| top.is_none_or(|top| known.root.starts_with(top)));
        Ok((known.as_ref().map_or(top.unwrap_or(&cwd), |known| &known.root).to_owned(), known))
    }

    /// Enrols that folder. Also says whether that is new.
    pub fn enrol(&self, cwd: &Path) -> Result<(Checkout, bool), Failure> {
        let _alone = self.membership.lock();
        let (root, known) = self.site(cwd)?;
        let new = known.is_none();
        let checkout = match known {
            Some(checkout) => checkout,
            None => {
                let (root, id) = (&root, Uuid::new_v4());
                // An id from another home means nothing here, but using it spares the file a rewrite.
                let id = marker::read(root).unwrap_or(id);
                marker::write(root, id)?;
                self.checkout(id, self.join(id, root, false)?.1, root)?
            }
        };
        marker::write(&checkout.root, checkout.project.id)?;
        Ok((checkout, new))
    }

    /// A project is otherwise opened when it is used, and until then its journal would stay, unmasked, and
    /// its files half restored.
    pub fn replay_journals(&self) {
        let ids: Vec<Uuid> = self.projects.lock().keys().copied().collect();
        let is_unfinished = |folder: PathBuf| {
            !Journal::is_empty(&folder)
                || Transaction::logs(&folder).read_dir().is_ok_and(|mut logs| logs.next().is_some())
        };
        for id in ids.into_iter().filter(|id| is_unfinished(self.folder(*id))) {
            if let Err(error) = self.checkout(id, WorktreeId(0), Path::new("")).and_then(|found| found.project.run()) {
                tracing::error!(project = %id, %error, "a journal has to wait");
            }
        }
    }

    pub fn close(&self) {
        let slots: Vec<_> = self.projects.lock().values().map(|enrolment| enrolment.project.clone()).collect();
        slots.iter().filter_map(|slot| slot.lock().clone()).for_each(|project| project.close());
    }
}
