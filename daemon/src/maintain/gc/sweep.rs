//! What is left of a store once some sessions and steps have expired.
//!
//! A snapshot that stays may name an expired call in a BlameMap. That call's Cause stays too, so that the line is
//! never given to anybody else, and only its texts go.

use foldhash::HashSet;

use super::policy::{self, Expiry};
use crate::maintain::inventory::Inventory;
use crate::maintain::links::{self, Link};
use crate::maintain::rewrite::Plan;
use crate::model::*;
use crate::store::{Fate, Objects, Position, Result};

pub const EXPIRED: &str = "[expired]";
/// How long an event that left nothing else is remembered, in case a copy of it turns up in the spool.
const EVENT_SECONDS: u64 = 7 * 86_400;

pub struct Sweep {
    pub inventory: Inventory,
    pub expiry: Expiry,
    /// The file versions that steps and worktrees keep.
    contents: HashSet<BlobId>,
    kept: HashSet<Hash>,
    /// The texts that something names and that only expired sessions had.
    expired: HashSet<BlobId>,
}

impl Sweep {
    pub fn mark(objects: &Objects, inventory: Inventory, expiry: Expiry, unrecorded: &[BlobId]) -> Result<Self> {
        let (contents, kept, expired) = Default::default();
        let mut sweep = Self { inventory, expiry, contents, kept, expired };
        let (mut reached, until) = (HashSet::default(), sweep.inventory.until);
        let reach = |reached: &mut HashSet<Link>, roots| links::reach(reached, roots, |link| link.follow(objects));
        reach(&mut reached, unrecorded.iter().copied().map(Link::Content).collect())?;
        reach(&mut reached, sweep.last().iter().flat_map(links::of_update).collect())?;
        let summaries = sweep.inventory.sessions().filter_map(policy::summary);
        let mut errors = HashSet::default();
        reach(&mut errors, summaries.filter_map(|summary| summary.error).map(Link::Prose).collect())?;
        objects.each_update(until, |update| {
            let update = sweep.edit(objects, Update { versions: Vec::new(), ..update })?;
            reach(&mut reached, update.iter().flat_map(links::of_update).collect())
        })?;
        let content = |link: &Link| if let Link::Content(blob) = link { Some(*blob) } else { None };
        sweep.contents = reached.iter().filter_map(content).collect();
        objects.each_update(until, |update| {
            reach(&mut reached, sweep.edit(objects, update)?.iter().flat_map(links::of_update).collect())
        })?;
        for link in &reached {
            sweep.kept.insert(link.target().1);
            let (Link::Prose(blob) | Link::Json(blob)) = link else { continue };
            let text = sweep.inventory.texts.get(blob);
            if text.is_some_and(|text| text.sessions.iter().all(|session| sweep.expiry.sessions.contains(session)))
                && !reached.contains(&Link::Content(*blob))
                && !errors.contains(link)
            {
                sweep.expired.insert(*blob);
            }
        }
        Ok(sweep)
    }

    /// Whether the object's bytes will be gone.
    pub fn frees(&self, id: Hash) -> bool {
        !self.kept.contains(&id) || self.expired.contains(&Id::new(id))
    }

    /// `lost_step` says that the update which offered the version has lost a step.
    fn keeps_version(&self, objects: &Objects, version: &Version, lost_step: bool) -> Result<bool> {
        if self.contents.contains(&version.blob) || self.expiry.sources.contains(&version.blob) {
            return Ok(true);
        }
        let blame = version.blame.map(|id| objects.get(id)).transpose()?.unwrap_or_default();
        let table = blame.table(version.written.last().map_or(0, |range| range.end as usize));
        let lines = version.written.iter().cloned().flatten();
        let mut authors = lines.filter_map(|line| table.get(line as usize)?.origin.step()).peekable();
        let is_kept = |step| self.inventory.steps.contains_key(&step) && !self.expiry.steps.contains(&step);
        Ok(if authors.peek().is_some() { authors.any(is_kept) } else { !lost_step })
    }
}

impl Plan for Sweep {
    fn until(&self) -> Position {
        self.inventory.until
    }

    fn fate(&self, _: &Objects, kind: Kind, id: Hash) -> Result<Fate> {
        let blob = Id::new(id);
        Ok(match self.inventory.texts.get(&blob).filter(|_| kind == Kind::Blob && self.expired.contains(&blob)) {
            Some(text) => Fate::Replace(if text.is_json { Vec::new() } else { EXPIRED.into() }),
            None if self.kept.contains(&id) => Fate::Keep,
            None => Fate::Drop,
        })
    }

    /// The index is made from every state of a session and a transcript. Of other refs only the last matters, and
    /// [`Self::last`] has it.
    fn edit(&self, objects: &Objects, update: Update) -> Result<Option<Update>> {
        let Update { entry, event, mut refs, dropped: _, steps: records, versions: offered } = update;
        refs.retain(|value| match value {
            Ref::Session(session) => !self.expiry.sessions.contains(&session.id),
            Ref::Transcript(head) => !self.expiry.sessions.contains(&head.actor.session),
            _ => false,
        });
        let (mut steps, mut versions) = (Vec::new(), Vec::new());
        for record in &records {
            steps.extend((!self.expiry.steps.contains(&objects.get(*record)?.cause)).then_some(*record));
        }
        for version in offered {
            if self.keeps_version(objects, &version, steps.len() < records.len())? {
                versions.push(version);
            }
        }
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let sent = event.and_then(|event| event.get_timestamp()).map(|time| time.to_unix().0);
        let is_recent = sent.is_some_and(|sent| sent + EVENT_SECONDS > now);
        let is_empty = refs.is_empty() && steps.is_empty() && versions.is_empty();
        Ok((is_recent || !is_empty).then_some(Update { entry, event, refs, dropped: Vec::new(), steps, versions }))
    }

    fn last(&self) -> Option<Update> {
        let standing = |value: &Ref| match value {
            Ref::Session(session) if self.expiry.sessions.contains(&session.id) => {
                policy::summary(session).map(Ref::Session)
            }
            Ref::Session(_) | Ref::Transcript(_) => None,
            other => Some(other.clone()),
        };
        let refs = self.inventory.refs.values().filter_map(standing).collect();
        Some(Update { entry: self.inventory.entry, refs, ..Update::default() })
    }
}
