//! Whole states: the files of one step, put back into the workspace or written into another folder.

use std::collections::BTreeMap;
use std::path::Path;

use regent_protocol::FailureKind::{NotFound, Refused};
use regent_protocol::{self as wire, LaterWork, LeftBecause, ObstacleBecause};

use super::plan::{Move, Plan};
use super::site::Site;
use super::threads::stricter;
use super::{Answer, Engine};
use crate::model::*;
use crate::store::{Objects, Result};
use crate::workspace::{self, Scanner};

/// The worktree after a step, or just before it. None for a step that has no snapshot.
pub fn state(objects: &Objects, step: &Step, before: bool) -> Result<Option<TreeId>> {
    let mut files = BTreeMap::new();
    for change in step.changes.iter().rev().filter(|_| before) {
        files.insert(change.path.clone(), None);
        files.insert(change.from.as_ref().unwrap_or(&change.path).clone(), change.before);
    }
    step.tree.map(|tree| if files.is_empty() { Ok(tree) } else { objects.edit_tree(Some(tree), &files) }).transpose()
}

impl Engine<'_> {
    fn state_at(&self, id: &str, before: bool) -> Answer<(StepId, TreeId)> {
        let (step, _) = self.recorded_step(id)?;
        Ok((step.cause, state(self.objects(), &step, before)?.expect("a recorded step has a tree")))
    }

    pub(super) fn inside(&self, path: &Path) -> Answer<RepoPath> {
        let outside = || {
            let cause = format!("{} is not in {}", path.display(), self.checkout().root.display());
            Refused.because(cause, "name a file of this workspace")
        };
        // The links inside the workspace are not followed: the record has its own idea of those paths.
        let mut roots = path.ancestors().filter(|folder| workspace::resolve(folder) == self.checkout().root);
        roots.next().and_then(|root| RepoPath::within(root, path)).ok_or_else(outside)
    }

    pub(super) fn plan_restore(&self, request: &wire::RestoreFiles) -> Answer<Plan> {
        let (step, tree) = self.state_at(&request.at, request.before)?;
        let mut plan = Plan::new(Action::Restore { before: request.before }, step, self.objects().sessions_of(step)?);
        let mut wanted = BTreeMap::new();
        for wire::OsPath(path) in &request.paths {
            let path = self.inside(path)?;
            let then = self.objects().node(tree, &path)?;
            if then.is_none() {
                let when = if request.before { "before" } else { "after" };
                let log = self.query.log_command(&path);
                return Err(NotFound.because(
                    format!("no file {path} is on record {when} step {:.8}", step.to_string()),
                    format!("{log} lists the steps that changed it; --before gives it as a step found it"),
                ));
            }
            let now = self.objects().node(self.tree, &path)?;
            self.objects().differences(now, then, &path, &mut |path, now, then| {
                wanted.extend(then.map(|then| (path, (now, then))));
            })?;
        }
        for (path, (now, then)) in wanted {
            let source = now.map(|file| (path.clone(), file));
            let then = File { mode: stricter(then.mode, now.and_then(|file| file.mode)), ..then };
            plan.moves.push(Move { source, target: self.draft(Some(then))?.map(|draft| (path, draft)) });
        }
        Ok(plan)
    }

    /// Also returns the state that the folder is to hold.
    pub(super) fn plan_checkout(&self, request: &wire::CheckOut) -> Answer<(Plan, TreeId)> {
        let (step, to) = self.state_at(&request.step, request.before)?;
        let folder = workspace::resolve(&request.into.0);
        let from = match &request.from {
            Some(id) => self.find_state(id)?,
            None if is_vacant(&folder) => self.objects().put(&Tree::default(), None)?,
            None => {
                let cause = format!("{} is not an empty folder", folder.display());
                return Err(Refused.because(cause, "name a new or empty one; `rgt restore` puts files back in place"));
            }
        };
        let inside = RepoPath::within(&self.checkout().root, &folder);
        let home = workspace::resolve(self.checkout().project.services.home.path());
        if self.checkout().root.starts_with(&folder)
            || inside.as_ref().is_some_and(workspace::is_reserved)
            || folder.starts_with(home) && !request.scratch
        {
            let cause = format!("{} is the workspace's own folder, or a tool's", folder.display());
            return Err(Refused.because(cause, "name a new folder; `rgt restore . --at STEP` puts files back in place"));
        }
        // Files that barriers will find must be the step's own, or a running call would get them.
        let is_recorded = |scanner: &mut Scanner| inside.filter(|inside| scanner.admits(&inside.join(b"file")));
        let inside = self.checkout().with_scanner(is_recorded)?;
        let base = folder.ancestors().find(|above| above.is_dir()).unwrap_or(&folder);
        let top = RepoPath::within(base, &folder).unwrap_or_default();
        let into = Destination { base: base.into(), top, states: inside.is_none().then_some((from, to)) };
        let mut plan = Plan::new(Action::Checkout { before: request.before, into }, step, Vec::new());
        if let Some(inside) = inside {
            self.plan_passage(&mut plan, &self.site, &inside, (from, to), request.scratch)?;
        }
        Ok((plan, to))
    }

    fn find_state(&self, id: &str) -> Answer<TreeId> {
        let found =
            Prefix::parse(id).filter(|_| id.len() == 64).map(|prefix| self.objects().find(prefix)).transpose()?;
        let tree = found.into_iter().flatten().find(|(_, kind)| *kind == Kind::Tree);
        let unknown = || NotFound.because(format!("no state is called {id:.70}"), "check out into an empty folder");
        tree.map(|(hash, _)| Id::new(hash)).ok_or_else(unknown)
    }

    /// The moves that take the folder `top` of a site from one state to another. A file that is in neither state
    /// may be the only copy, so it is overwritten only in a `scratch` folder.
    pub(super) fn plan_passage(
        &self,
        plan: &mut Plan,
        site: &Site,
        top: &RepoPath,
        (from, to): (TreeId, TreeId),
        scratch: bool,
    ) -> Result<()> {
        let mut differences = Vec::new();
        let (from, to) = (Some(Node::Folder(from)), Some(Node::Folder(to)));
        self.objects().differences(from, to, top, &mut |path, old, new| differences.push((path, old, new)))?;
        for (path, old, new) in differences {
            let found = site.content(&path)?;
            let known = [new, old].into_iter().flatten().find(|file| Content::same(Some(file.content), found));
            let is_changed = found.is_some() && known.is_none();
            if is_changed && self.manner.later_work != Some(LaterWork::Overwrite) {
                plan.obstruct(path, ObstacleBecause::Touched);
                continue;
            } else if is_changed && !scratch {
                plan.left.insert(path, LeftBecause::Unrecorded);
                continue;
            }
            let source =
                found.map(|content| (path.clone(), known.unwrap_or(File { content, blame: None, mode: None })));
            plan.moves.push(Move { source, target: self.draft(new)?.map(|draft| (path, draft)) });
        }
        Ok(())
    }
}

pub fn is_vacant(folder: &Path) -> bool {
    folder.read_dir().map_or_else(|_| folder.symlink_metadata().is_err(), |mut entries| entries.next().is_none())
}
