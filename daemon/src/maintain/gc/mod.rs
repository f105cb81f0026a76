//! `gc`: applies the user's policy on how long history is kept. With no policy it does nothing.

mod daily;
mod owners;
mod policy;
mod sweep;

use std::sync::Arc;

pub use daily::collect_due;
use foldhash::HashSet;
use regent_protocol::config::Config;
use regent_protocol::{self as wire, Failure, FailureKind, Policy};
pub use sweep::EXPIRED;

use self::policy::Expiry;
use self::sweep::Sweep;
use super::inventory::Inventory;
use super::rewrite;
use crate::model::{BlobId, SessionId, SessionStatus};
use crate::record::{Checkout, Project, Registry};

pub fn gc(registry: &Registry, checkout: &Checkout, dry_run: bool) -> Result<wire::Collected, Failure> {
    let project = &checkout.project;
    let (_alone, _pass) = (project.upkeep.lock(), project.objects.pass());
    let present = rewrite::present(registry, checkout)?;
    // Read here, so that a file that does not parse is an error and never leaves an older policy in force.
    let config = Config::load(&project.services.home.config());
    let policy = config.map_err(|cause| FailureKind::Refused.because(cause, "correct that file"))?.policy();

    // Most runs find nothing to do, and hold nobody up to learn it.
    let (collected, sweep) = plan(project, &present, policy, &[])?;
    if dry_run || sweep.is_none() {
        return Ok(wire::Collected { dry_run, ..collected });
    }
    drop(sweep);
    let _arrivals = project.objects.note_arrivals();
    let hold = project.hold()?;
    let (collected, sweep) = plan(project, &present, policy, &hold.unrecorded)?;
    if let Some(sweep) = sweep {
        rewrite::carry_out(project, &hold, &sweep)?;
        project.forget_exchange()?;
    }
    Ok(wire::Collected { bytes_after: size(project), ..collected })
}

/// Removes pulled sessions that their owners have retracted or replaced, and nothing else. The caller holds `upkeep`.
pub fn withdraw(project: &Arc<Project>, sessions: HashSet<SessionId>) -> Result<(), Failure> {
    let (objects, _arrivals) = (&*project.objects, project.objects.note_arrivals());
    let hold = project.hold()?;
    let inventory = Inventory::take(objects)?;
    if inventory.is_partial {
        return Err(damaged());
    }
    let mut expiry = Expiry { sessions, sources: inventory.contents.keys().copied().collect(), ..Expiry::default() };
    for step in inventory.steps.keys() {
        let is_gone = objects.get(*step)?.call().is_some_and(|call| expiry.sessions.contains(&call.session));
        expiry.steps.extend(is_gone.then_some(step));
    }
    rewrite::carry_out(project, &hold, &Sweep::mark(objects, inventory, expiry, &hold.unrecorded)?)?;
    Ok(())
}

fn damaged() -> Failure {
    let cause = "the store is damaged, so what is still needed cannot be told and nothing was removed";
    FailureKind::Storage.because(cause, "`rgt fsck` names what is damaged")
}

fn size(project: &Project) -> u64 {
    project.objects.size() + project.index_size()
}

fn plan(
    project: &Project,
    present: &[Checkout],
    policy: Policy,
    unrecorded: &[BlobId],
) -> Result<(wire::Collected, Option<Sweep>), Failure> {
    let (objects, bytes) = (&*project.objects, size(project));
    let mut collected = wire::Collected { policy, bytes_before: bytes, bytes_after: bytes, ..Default::default() };
    if !policy.is_set() {
        return Ok((collected, None));
    }
    let inventory = Inventory::take(objects)?;
    if inventory.is_partial {
        return Err(damaged());
    }
    let expiry = Expiry::decide(project, &inventory, present, policy)?;
    collected.spared.clone_from(&expiry.spared);
    if expiry.is_empty() {
        return Ok((collected, None));
    }
    for session in inventory.sessions().filter(|session| expiry.sessions.contains(&session.id)) {
        let (id, failed) = (session.id.id.clone(), session.status == SessionStatus::Terminated);
        collected.expired.push(wire::Expired { session: id, failed, updated: session.updated.timestamp() });
    }
    collected.expired.sort_by_key(|expired| expired.updated);
    (collected.steps, collected.outside_steps) = expiry.counts;
    let sweep = Sweep::mark(objects, inventory, expiry, unrecorded)?;
    let is_whole = objects.each_object(sweep.inventory.until, |id, _, room| {
        collected.bytes_after = collected.bytes_after.saturating_sub(if sweep.frees(id) { room } else { 0 });
        Ok(())
    })?;
    if is_whole { Ok((collected, Some(sweep))) } else { Err(damaged()) }
}
