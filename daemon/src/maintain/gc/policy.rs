//! Which sessions and steps the user's policy lets go, and which of those must stay all the same.

use foldhash::{HashMap, HashSet};
use regent_protocol::{Failure, Policy, Spared, SparedBecause};

use super::owners::Owners;
use crate::maintain::inventory::Inventory;
use crate::model::*;
use crate::record::{Checkout, Project};
use crate::store::Result;

#[derive(Default)]
pub struct Expiry {
    pub sessions: HashSet<SessionId>,
    /// The steps of those sessions, and old steps that are no call's.
    pub steps: HashSet<StepId>,
    /// How many of the steps `rgt log` lists: those of sessions, and the others.
    pub counts: (u64, u64),
    pub spared: Vec<Spared>,
    /// The versions that branches need.
    pub sources: HashSet<BlobId>,
}

/// What stays of a session that failed.
pub fn summary(session: &Session) -> Option<Session> {
    (session.status == SessionStatus::Terminated).then(|| Session {
        first_prompt: None,
        turns: Vec::new(),
        head: None,
        fork: Fork::None,
        subagents: Vec::new(),
        ..session.clone()
    })
}

impl Expiry {
    pub fn decide(
        project: &Project,
        inventory: &Inventory,
        present: &[Checkout],
        policy: Policy,
    ) -> Result<Self, Failure> {
        let (objects, now) = (&*project.objects, Time::from(jiff::Timestamp::now()));
        let is_over = |time: Time, days: f64| days > 0.0 && now.0.saturating_sub(time.0) as f64 > days * 86_400e6;
        let mut due = Vec::new();
        for session in inventory.sessions() {
            let has_failed = session.status == SessionStatus::Terminated;
            let is_summary = has_failed
                && session.first_prompt.is_none()
                && project.index.chunks(&session.id)?.is_empty()
                && session.head.is_none();
            let days = if has_failed { policy.failed_days } else { policy.session_days };
            due.extend((is_over(session.updated, days) && !is_summary).then_some(session));
        }
        let (mut calls, mut others) = (Vec::new(), Vec::new());
        for step in inventory.steps.keys() {
            match objects.get(*step)? {
                Cause { writer: Writer::Call(call), .. } => calls.push((*step, call.session)),
                _ if inventory.refs.contains_key(&Ref::doubt(*step)) => {}
                cause => others.push((*step, is_over(cause.time, policy.outside_days))),
            }
        }
        let mut expiry = Self::default();
        if due.is_empty() && others.iter().all(|(_, is_old)| !is_old) {
            return Ok(expiry);
        }
        let owners = Owners::find(project, inventory, present)?;
        let reasons = reasons(project, inventory, &owners)?;
        for session in due {
            match reasons.get(&session.id) {
                Some(spared) => expiry.spared.push(spared.clone()),
                None => drop(expiry.sessions.insert(session.id.clone())),
            }
        }
        expiry.steps.extend(calls.into_iter().filter(|(_, id)| expiry.sessions.contains(id)).map(|(step, _)| step));
        expiry.counts.0 = expiry.steps.len() as u64;
        for (step, is_old) in others {
            // An uncertain change may be a session's work, so it stays while any of its candidates does.
            let candidates = objects.sessions_of(step)?;
            let is_gone = |id| expiry.sessions.contains(id) || !inventory.refs.contains_key(&Ref::session(id));
            if is_old && candidates.iter().all(is_gone) {
                expiry.steps.insert(step);
                expiry.counts.1 += u64::from(!objects.get(inventory.steps[&step])?.changes.is_empty());
            }
        }
        expiry.sources = owners.sources;
        Ok(expiry)
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.counts.1 == 0
    }
}

/// For each session that must stay, the plainest reason.
fn reasons(project: &Project, inventory: &Inventory, owners: &Owners) -> Result<HashMap<SessionId, Spared>> {
    let objects = &project.objects;
    let mut found: Vec<(SessionId, SparedBecause, Option<String>, Option<String>)> = Vec::new();
    for value in inventory.refs.values() {
        let (sessions, because) = match value {
            Ref::Pin(session) => (vec![session.clone()], SparedBecause::Pinned),
            Ref::Session(session) if session.status == SessionStatus::Active => {
                (vec![session.id.clone()], SparedBecause::Active)
            }
            Ref::Call(call) => (objects.sessions_of(call.step)?, SparedBecause::Active),
            Ref::Doubt(doubt) => {
                let suspects = doubt.suspects.iter().map(|step| objects.sessions_of(*step));
                (suspects.collect::<Result<Vec<_>>>()?.concat(), SparedBecause::Active)
            }
            _ => continue,
        };
        found.extend(sessions.into_iter().map(|session| (session, because, None, None)));
    }
    for worktree in inventory.worktrees() {
        let Some((step, _)) = project.index.next_to_undo(worktree.id)? else { continue };
        found.extend(objects.sessions_of(step.cause)?.into_iter().map(|id| (id, SparedBecause::Undo, None, None)));
    }
    for (step, (path, branch)) in &owners.steps {
        let because = if branch.is_some() { SparedBecause::Branch } else { SparedBecause::Worktree };
        found.extend(
            objects.sessions_of(*step)?.into_iter().map(|id| (id, because, Some(path.to_string()), branch.clone())),
        );
    }
    // The last for each session stands.
    found.sort_by(|a, b| (b.1, &b.2, &b.3).cmp(&(a.1, &a.2, &a.3)));
    let spared = |(id, because, path, branch): (SessionId, _, _, _)| {
        (id.clone(), Spared { session: id.id, because, path, branch })
    };
    Ok(found.into_iter().map(spared).collect())
}
