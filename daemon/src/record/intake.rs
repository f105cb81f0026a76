//! Where events come in, from the socket or the spool, and are routed to the worktrees that they concern.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use regent_protocol::{BadPayloads, Hook, MAX_PAYLOAD_BYTES};

use super::checkout::Checkout;
use super::entry::{RawHook, Understood, is_overdue};
use super::lineage;
use super::probes::Probes;
use super::registry::Registry;
use super::rejects::Rejects;
use super::spool;
use crate::agents::{BadPayload, EventKind};
use crate::model::SessionId;
use crate::store::{At, Result};
use crate::workspace;

/// How long to leave the spool alone after one of its events could not be recorded.
const RETRY: Duration = Duration::from_secs(2);
/// A command with thousands of targets has them in few folders.
const MAX_PLACES: usize = 32;
const MAX_SESSIONS: usize = 1024;

pub struct Intake {
    pub registry: Registry,
    pub probes: Probes,
    rejects: Rejects,
    /// Held while late events are applied, which every other event must wait for. Holds the time of a failure.
    draining: Mutex<Option<Instant>>,
    routes: Mutex<HashMap<SessionId, Routes>>,
}

/// Where a session's events have gone. An agent's folder can change between the two hooks of one call.
#[derive(Default)]
struct Routes {
    visited: Vec<std::path::PathBuf>,
    open_calls: HashMap<String, Vec<std::path::PathBuf>>,
}

impl Intake {
    pub fn new(registry: Registry) -> Self {
        Self {
            rejects: Rejects::load(&registry.services.home),
            registry,
            probes: Probes::default(),
            draining: Mutex::default(),
            routes: Mutex::default(),
        }
    }

    /// `sender` is the id of the process at the other end of the socket.
    pub fn hook(&self, hook: Hook, sender: Option<u32>) -> Result<()> {
        self.drain();
        let late = is_overdue(hook.time.into(), jiff::Timestamp::now().into());
        self.take(hook, late, sender)
    }

    /// Applies the spooled events, in order. They come before any barrier, whose changes may be theirs.
    pub fn drain(&self) {
        let home = &self.registry.services.home;
        if !spool::is_waiting(home) {
            return;
        }
        let mut failed = self.draining.lock();
        if failed.is_some_and(|time| time.elapsed() < RETRY) {
            return;
        }
        *failed = None;
        for path in spool::waiting(home) {
            let taken = std::fs::read(&path).at(&path).and_then(|json| match serde_json::from_slice(&json) {
                Ok(hook) => self.take(hook, true, None),
                Err(error) => {
                    self.reject(&BadPayload::Broken(format!("a spooled event is damaged: {error}")), "");
                    Ok(())
                }
            });
            if let Err(error) = taken.and_then(|()| std::fs::remove_file(&path).at(&path))
                && failed.replace(Instant::now()).is_none()
            {
                tracing::error!(%error, "a spooled event has to wait");
            }
        }
    }

    pub fn rejects(&self) -> &Rejects {
        &self.rejects
    }

    pub fn bad_payloads(&self) -> BadPayloads {
        self.rejects.counts()
    }

    pub fn reject(&self, bad: &BadPayload, payload: &str) {
        // It cannot be traced to a project, so it may be a paused one's.
        let payload = if self.registry.is_any_paused() { "" } else { payload };
        self.rejects.count(bad, payload, &self.registry.services.config.get().mask);
    }

    fn take(&self, hook: Hook, late: bool, sender: Option<u32>) -> Result<()> {
        let Hook { id, time, agent, payload, oversized } = hook;
        let oversized = oversized.or(Some(payload.len() as u64).filter(|size| *size > MAX_PAYLOAD_BYTES as u64));
        let mut hook = RawHook { id, time: time.into(), agent, payload, late, lineage: Vec::new() };
        match oversized.map_or_else(|| Understood::from(&hook), |size| Err(BadPayload::Oversized(size))) {
            Ok(Some(understood)) => {
                // The hooks around a call are the frequent ones, and the others are enough to know the agent by.
                if let Some(sender) = sender.filter(|_| !late && understood.event.kind.call().is_none()) {
                    hook.lineage = lineage::of(sender);
                }
                let (hook, understood) = (Arc::new(hook), Arc::new(understood));
                let results: Vec<_> =
                    self.route(&understood)?.iter().map(|checkout| checkout.hook(&hook, &understood)).collect();
                return results.into_iter().collect();
            }
            Ok(None) if late => {}
            Ok(None) => self.probes.note(&hook.payload),
            Err(bad) => self.reject(&bad, &hook.payload),
        }
        Ok(())
    }

    /// One worktree for each project concerned: the one where the call writes, else the one where the agent is.
    fn route(&self, understood: &Understood) -> Result<Vec<Checkout>> {
        let Understood { event, intent } = understood;
        let session = &event.actor.session;
        let earlier = self.routes.lock().get_mut(session).and_then(|routes| match &event.kind {
            EventKind::CallStart(_) => None,
            EventKind::CallEnd(call, _) => routes.open_calls.remove(&call.id),
            _ => Some([std::slice::from_ref(&event.cwd), &routes.visited].concat()),
        });
        let mut places = earlier.unwrap_or_else(|| {
            let mut written = intent.places();
            written.dedup_by_key(|place| if place.is_dir() { Some(*place) } else { place.parent() });
            written.into_iter().take(MAX_PLACES).map(workspace::resolve).chain([event.cwd.clone()]).collect()
        });
        places.dedup();
        let mut checkouts: Vec<Checkout> = Vec::new();
        for place in places {
            let is_new = |found: &Checkout| checkouts.iter().all(|known| known.project.id != found.project.id);
            let found = self.registry.find(&place)?.filter(is_new);
            checkouts.extend(found);
        }
        let mut all = self.routes.lock();
        if matches!(event.kind, EventKind::SessionEnd) {
            all.remove(session);
        } else if !checkouts.is_empty() {
            if all.len() > MAX_SESSIONS {
                all.clear();
            }
            let (routes, roots) =
                (all.entry(session.clone()).or_default(), checkouts.iter().map(|checkout| checkout.root.clone()));
            if let EventKind::CallStart(call) = &event.kind {
                routes.open_calls.insert(call.id.clone(), roots.clone().collect());
            }
            routes.visited.retain(|root| checkouts.iter().all(|checkout| checkout.root != *root));
            routes.visited.splice(0..0, roots);
        }
        Ok(checkouts)
    }
}
