//! Where events come in, from the socket or the spool, and are routed to the worktrees that they concern.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use regent_protocol::{BadPayloads, Hook, MAX_PAYLOAD_BYTES};

use super::checkout::Checkout;
use super::echoes::Echoes;
use super::entry::{RawHook, Understood, is_overdue};
use super::lineage;
use super::pairing::Pairing;
use super::probes::Probes;
use super::registry::Registry;
use super::rejects::Rejects;
use super::spool;
use crate::agents::{self, BadPayload, EventKind};
use crate::model::SessionId;
use crate::store::{At, Result};
use crate::workspace;

/// A command with thousands of targets has them in few folders.
const MAX_PLACES: usize = 32;
const MAX_SESSIONS: usize = 1024;

pub struct Intake {
    pub registry: Registry,
    pub probes: Probes,
    rejects: Rejects,
    pairing: Pairing,
    echoes: Echoes,
    /// Held while late events are applied, which every other event must wait for. Holds the files that have
    /// to wait, each with its session, so that they are not read again and again.
    draining: Mutex<HashMap<PathBuf, Option<SessionId>>>,
    routes: Mutex<HashMap<SessionId, Routes>>,
}

/// Where a session's events have gone. An agent's folder can change between the two hooks of one call.
#[derive(Default)]
struct Routes {
    visited: Vec<PathBuf>,
    open_calls: HashMap<String, Vec<PathBuf>>,
}

impl Intake {
    pub fn new(registry: Registry) -> Self {
        spool::Pledge::forfeit_all(&registry.services.home);
        Self {
            rejects: Rejects::load(&registry.services.home),
            registry,
            probes: Probes::default(),
            pairing: Pairing::default(),
            echoes: Echoes::default(),
            draining: Mutex::default(),
            routes: Mutex::default(),
        }
    }

    /// `sender` is the id of the process at the other end of the socket. Returns whether any project is concerned.
    pub fn hook(&self, hook: Hook, sender: Option<u32>) -> Result<bool> {
        let held = self.drain();
        let late = is_overdue(hook.time.into(), jiff::Timestamp::now().into());
        let Some((mut hook, understood)) = self.understand(hook, late) else { return Ok(false) };
        if held.contains(&understood.event.actor.session) {
            let waiting = std::io::Error::other("earlier events of this session are waiting there");
            return Err(waiting).at(&self.registry.services.home.spool());
        }
        // The hooks around a call are the frequent ones, and the others are enough to know the agent by.
        if let Some(sender) = sender.filter(|_| !late && understood.event.kind.call().is_none()) {
            hook.lineage = lineage::of(sender);
        }
        self.deliver(hook, understood)
    }

    /// Finishes what the last daemon left: its journals, and then the spool.
    pub fn recover(&self) {
        spool::remove_unfinished(&self.registry.services.home);
        self.registry.replay_journals();
        self.drain();
    }

    /// Applies the spooled events, in order. They come before any barrier, whose changes may be theirs.
    ///
    /// Returns the sessions that are held up. An event that has to wait is not overtaken by its session's next.
    pub fn drain(&self) -> HashSet<SessionId> {
        let (home, mut held) = (&self.registry.services.home, HashSet::default());
        if !spool::is_waiting(home) {
            return held;
        }
        let mut waiting = self.draining.lock();
        let mut known = std::mem::take(&mut *waiting);
        // Hooks go on spooling while they wait for this.
        loop {
            let mut paths = spool::waiting(home);
            paths.retain(|path| !waiting.contains_key(path));
            if paths.is_empty() {
                return held;
            }
            for path in paths {
                let earlier = known.remove(&path);
                let mut session = earlier.clone().flatten().filter(|session| held.contains(session));
                if session.is_none() {
                    match self.take_spooled(&path, &held, &mut session) {
                        Ok(true) => continue,
                        Err(error) if earlier.is_none() => tracing::error!(%error, "a spooled event has to wait"),
                        Ok(false) | Err(_) => {}
                    }
                }
                held.extend(session.clone());
                waiting.insert(path, session);
            }
        }
    }

    /// Returns whether the file is done with, and notes whose event it is.
    fn take_spooled(&self, path: &Path, held: &HashSet<SessionId>, session: &mut Option<SessionId>) -> Result<bool> {
        let hook = serde_json::from_slice(&std::fs::read(path).at(path)?).inspect_err(|error| {
            self.reject(&BadPayload::Broken(format!("a spooled event is damaged: {error}")), "");
        });
        if let Some((hook, understood)) = hook.ok().and_then(|hook| self.understand(hook, true)) {
            if held.contains(session.insert(understood.event.actor.session.clone())) {
                return Ok(false);
            }
            self.deliver(hook, understood)?;
        }
        std::fs::remove_file(path).at(path).map(|()| true)
    }

    pub fn rejects(&self) -> &Rejects {
        &self.rejects
    }

    pub fn bad_payloads(&self) -> BadPayloads {
        self.rejects.counts()
    }

    pub fn reject(&self, bad: &BadPayload, payload: &str) {
        // It cannot be traced to a project, so it may be a paused one's.
        let cwd = serde_json::from_str::<serde_json::Value>(payload)
            .ok()
            .and_then(|json| json["cwd"].as_str().map(PathBuf::from));
        let is_nobodys = cwd.is_some_and(|cwd| matches!(self.registry.find(&workspace::resolve(&cwd)), Ok(None)));
        let payload = if is_nobodys || self.registry.is_any_paused() { "" } else { payload };
        self.rejects.count(bad, payload, &self.registry.services.config.get().mask);
    }

    /// None for a payload that is bad, or of no use.
    fn understand(&self, hook: Hook, late: bool) -> Option<(RawHook, Understood)> {
        let Hook { id, time, agent, payload, oversized } = hook;
        let oversized = oversized.or(Some(payload.len() as u64).filter(|size| *size > MAX_PAYLOAD_BYTES as u64));
        let borrower = agents::borrower(&agent, &payload);
        let agent = borrower.map_or(agent, String::from);
        if agents::of(&agent).signature().is_some() && self.echoes.is_echo(id, &payload, borrower.is_some()) {
            return None;
        }
        let mut hook = RawHook { id, time: time.into(), agent, payload, late, lineage: Vec::new(), located: None };
        match oversized.map_or_else(|| Understood::from(&hook), |size| Err(BadPayload::Oversized(size))) {
            Ok(Some(mut understood)) => {
                hook.located = self.pairing.name(&hook, &understood.event);
                hook.located.iter().for_each(|located| located.complete(&mut understood.event));
                return Some((hook, understood));
            }
            Ok(None) if late => {}
            Ok(None) => self.probes.note(&hook.payload),
            Err(bad) => self.reject(&bad, &hook.payload),
        }
        None
    }

    fn deliver(&self, hook: RawHook, understood: Understood) -> Result<bool> {
        let (hook, understood) = (Arc::new(hook), Arc::new(understood));
        let results: Vec<_> =
            self.route(&understood)?.iter().map(|checkout| checkout.hook(&hook, &understood)).collect();
        results.into_iter().try_fold(false, |_, result| result.map(|()| true))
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
