//! Letting go of a project that nobody uses: its watches, its threads and its memory.
//!
//! Its next use opens it as a new daemon would, and the first barrier compares the whole tree with the record.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::project::Project;
use super::{Checkout, Look};
use crate::model::{Outcome, Ref};
use crate::store::Result;

/// Where the registry keeps an open project. Whoever opens or releases one holds this lock throughout, so two
/// stores never write to one folder.
pub type Slot = Arc<Mutex<Option<Arc<Project>>>>;

/// The shortest wait before a project that could not be released is looked at again.
const RETRY: Duration = Duration::from_millis(200);

/// Watches over a project that was just opened. The task ends with the project, and its timer with it.
pub fn release_when_idle(slot: Slot, project: &Arc<Project>) {
    let (services, watched) = (project.services.clone(), Arc::downgrade(project));
    project.services.runtime.spawn(async move {
        let mut changes = services.config.changes();
        while let Some(unused) = watched.upgrade().map(|project| project.used.lock().elapsed()) {
            let limit = Duration::from_secs_f64(services.config.get().idle_minutes * 60.0);
            let mut wait = limit.saturating_sub(unused);
            if !limit.is_zero() && wait.is_zero() {
                let (slot, watched) = (slot.clone(), watched.clone());
                match tokio::task::spawn_blocking(move || release(&slot, &watched, limit)).await {
                    Ok(Ok(true)) | Err(_) => return,
                    Ok(Ok(false)) => {}
                    Ok(Err(error)) => tracing::warn!(%error, "an idle project could not be released"),
                }
                wait = limit.max(RETRY);
            }
            tokio::select! {
                () = tokio::time::sleep(wait), if !limit.is_zero() => {}
                _ = changes.changed() => {}
            }
        }
    });
}

/// Returns whether the project is gone.
fn release(slot: &Slot, watched: &Weak<Project>, limit: Duration) -> Result<bool> {
    match watched.upgrade() {
        Some(project) if is_busy(&project)? => return Ok(false),
        Some(_) => {}
        None => return Ok(true),
    }
    let mut slot = slot.lock();
    let is_unused = |project: &mut Arc<Project>| {
        Arc::as_ptr(project) == watched.as_ptr() && project.used.lock().elapsed() >= limit && !project.is_held()
    };
    let Some(project) = slot.take_if(is_unused) else { return Ok(false) };
    shut(project).map(|()| true)
}

/// Closes a project that has left its slot, and returns once nothing can write to its folder.
pub(super) fn shut(project: Arc<Project>) -> Result<()> {
    project.close();
    // A timer of the project's own may have taken hold of it meanwhile, and lets go on finding it closed.
    let mut shared = project;
    let project = loop {
        match Arc::try_unwrap(shared) {
            Ok(project) => break project,
            Err(project) => shared = project,
        }
        std::thread::sleep(Duration::from_millis(1));
    };
    tracing::info!(project = %project.id, "released");
    project.index.shut()
}

/// Whether a call is running, a change is in doubt, or a subscriber waits for changes. A fault keeps a project too,
/// so that it is still reported.
fn is_busy(project: &Arc<Project>) -> Result<bool> {
    if project.fault.lock().is_some() || project.watched().iter().any(|(_, root)| project.services.is_followed(root)) {
        return Ok(true);
    }
    // These barriers close the calls of agents that have died.
    for (id, root) in project.watched() {
        Checkout { project: project.clone(), id, root }.look(&Look::Heard)?;
    }
    let is_running = |call: &Ref| match call {
        Ref::Call(call) => match call.progress.outcome {
            Outcome::Background => call.progress.finished.is_none() && !project.living.ids().is_empty(),
            _ => call.progress.ended.is_none(),
        },
        _ => false,
    };
    Ok(project.index.refs_under(Ref::CALLS)?.iter().any(is_running)
        || !project.index.refs_under(Ref::DOUBTS)?.is_empty())
}
