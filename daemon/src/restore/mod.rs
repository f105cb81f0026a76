//! The restore engine: `rewind`, `revert`, `restore`, `checkout`, `annotate` and `undo`.
//!
//! Each records the present state, selects steps or a state (`select`, `brought`, `states`), and works out every file
//! from the record (`threads`, `reverse`, `merge`). The plan is then held against the disk (`unrecorded`, `site`), and
//! carried out as one transaction that is a step itself (`conclude`).

mod annotate;
mod backlog;
mod brought;
mod changes;
mod compare;
mod conclude;
mod fork;
mod markers;
mod merge;
mod plan;
mod reverse;
mod select;
mod site;
mod states;
mod threads;
mod timeline;
mod unrecorded;

use std::path::Path;

use regent_protocol::{self as wire, Failure, LaterWork, Manner, Restored};

pub use self::annotate::annotate;
pub use self::backlog::Backlog;
pub use self::compare::diff;
pub use self::fork::fork;
use self::plan::Plan;
use self::select::Selection;
use self::site::Site;
pub use self::timeline::timeline;
use crate::model::{Action, Destination, RepoPath, Step, TreeId};
use crate::query::Query;
use crate::record::Checkout;
use crate::store::{At, Index, Objects};
use crate::workspace::{self, transaction::Root};

type Answer<T> = Result<T, Failure>;

/// One operation on one worktree.
struct Engine<'a> {
    query: &'a Query<'a>,
    manner: &'a Manner,
    /// The worktree's present state.
    tree: TreeId,
    site: Site,
}

pub fn rewind(query: &Query, request: &wire::Rewind) -> Answer<Restored> {
    Engine::run(query, &request.manner, |engine| engine.take_back(engine.select_rewind(request)?, LaterWork::Refuse))
}

pub fn revert(query: &Query, request: &wire::Revert) -> Answer<Restored> {
    Engine::run(query, &request.manner, |engine| engine.take_back(engine.select_revert(request)?, LaterWork::Merge))
}

pub fn restore(query: &Query, request: &wire::RestoreFiles) -> Answer<Restored> {
    Engine::run(query, &request.manner, |engine| engine.in_workspace(engine.plan_restore(request)?, &[]))
}

/// Writes a step's whole state into a folder, or moves a folder from one state to another.
pub fn checkout(query: &Query, request: &wire::CheckOut) -> Answer<Restored> {
    Engine::run(query, &request.manner, |engine| {
        let (plan, state) = engine.plan_checkout(request)?;
        let restored = match plan.operation.action.clone() {
            Action::Checkout { into: into @ Destination { states: Some(states), .. }, .. } => {
                engine.in_folder(plan, into, states, request.scratch)?
            }
            _ => engine.in_workspace(plan, &[])?,
        };
        Ok(Restored { state: Some(state.to_string()), ..restored })
    })
}

pub fn undo(query: &Query, request: &wire::Undo) -> Answer<Restored> {
    Engine::run(query, &request.manner, |engine| {
        let (step, undone) = engine.last_operation()?;
        let (mut plan, selection) = engine.select_undo(step, &undone)?;
        match undone.action {
            // If the folder is gone, all that is left to do is to note the undo.
            Action::Checkout { into: into @ Destination { states: Some((from, to)), .. }, .. } if is_real(&into) => {
                plan.sessions.clear();
                engine.in_folder(plan, into, (to, from), false)
            }
            _ => engine.take_back((plan, selection), LaterWork::Refuse),
        }
    })
}

fn is_real(into: &Destination) -> bool {
    let base = Path::new(&into.base);
    base.is_dir() && workspace::resolve(base) == base
}

impl Engine<'_> {
    fn run<T>(query: &Query, manner: &Manner, act: impl FnOnce(&Engine) -> Answer<T>) -> Answer<T> {
        let checkout = query.checkout();
        // One operation at a time, and no rewrite of the store under it.
        let _alone = checkout.project.upkeep.lock();
        let tree = query.catch_up()?.tree;
        let (root, umask) = (Root::open(&checkout.root).at(&checkout.root)?, manner.umask.unwrap_or(0o022));
        act(&Engine { query, manner, tree, site: Site { root, umask, cwd: Some(query.path().clone()) } })
    }

    fn take_back(&self, (mut plan, mut selection): (Plan, Selection), usually: LaterWork) -> Answer<Restored> {
        let later_work = self.manner.later_work.unwrap_or(usually);
        if later_work != LaterWork::Overwrite {
            self.spare_brought(&mut plan, &mut selection)?;
        }
        self.reverse(&mut plan, &selection, later_work)?;
        self.in_workspace(plan, &selection.own)
    }

    fn in_workspace(&self, mut plan: Plan, taken_back: &[Step]) -> Answer<Restored> {
        self.keep_possible(&mut plan)?;
        self.spare_unrecorded(&mut plan, self.manner.later_work == Some(LaterWork::Overwrite))?;
        self.name_unseen(&mut plan, taken_back)?;
        self.conclude(plan, None)
    }

    fn in_folder(
        &self,
        mut plan: Plan,
        into: Destination,
        states: (TreeId, TreeId),
        scratch: bool,
    ) -> Answer<Restored> {
        let (base, top) = (Path::new(&into.base), into.top);
        let cwd = RepoPath::within(base, &self.query.path().under(&self.checkout().root));
        let site = Site { root: Root::open(base).at(base)?, cwd, umask: self.site.umask };
        self.plan_passage(&mut plan, &site, &top, states, scratch)?;
        self.keep_possible(&mut plan)?;
        self.conclude(plan, Some(conclude::Elsewhere { site, top, scratch }))
    }

    fn checkout(&self) -> &Checkout {
        self.query.checkout()
    }

    fn objects(&self) -> &Objects {
        &self.checkout().project.objects
    }

    fn index(&self) -> &Index {
        &self.checkout().project.index
    }
}
