//! Decides what becomes of each Blob in an erasure, and what has to stay.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use regent_protocol::FailureKind::NotFound;
use regent_protocol::{self as wire, Failure, Kept, KeptBecause};

use super::{Target, copies};
use crate::attribution::{labels, lines};
use crate::maintain::inventory::{Inventory, if_sound};
use crate::maintain::links::{self, Link};
use crate::maintain::rewrite::Plan;
use crate::mask::{self, ERASED, Eraser};
use crate::model::*;
use crate::record::Checkout;
use crate::store::{Fate, Objects, Position, Result};

#[derive(Clone, Copy)]
enum Treatment {
    /// The eraser's texts are cut out of it.
    Cut,
    /// A file, of which only the number of lines stays.
    BlankLines,
    /// A part of a conversation, of which nothing stays.
    Blank,
}

pub struct Erasure {
    inventory: Inventory,
    eraser: Option<Eraser>,
    session: Option<SessionId>,
    treated: HashMap<BlobId, Treatment>,
    /// Blobs that nothing names, such as a snapshot of a half-written file. Whose they are is unknown, so they go.
    strays: HashSet<Hash>,
    /// A stray or a damaged stretch may hold what is to be erased.
    has_waste: bool,
    kept: BTreeSet<(KeptBecause, String)>,
}

/// The snapshots that the recorder will read again, each with the reason and the file.
pub type Needed = HashMap<BlobId, Vec<(KeptBecause, String)>>;

impl Erasure {
    pub fn plan(here: &Checkout, present: &[Checkout], target: Target, unrecorded: &[BlobId]) -> Result<Self, Failure> {
        let objects = &*here.project.objects;
        let inventory = Inventory::take(objects)?;
        let needed = needed(objects, &inventory, here, present, unrecorded)?;
        let (treated, strays, kept) = Default::default();
        let mut plan = Self { inventory, eraser: None, session: None, treated, strays, has_waste: false, kept };
        plan.find_strays(objects, unrecorded)?;
        match target {
            Target::Text(eraser) => plan.text(objects, eraser, &needed)?,
            Target::File(path) => plan.file(here, &path, &needed)?,
            Target::Session(session) => plan.conversation(objects, session)?,
        }
        let mut held = Vec::new();
        plan.treated.retain(|blob, _| needed.get(blob).inspect(|reasons| held.extend_from_slice(reasons)).is_none());
        plan.kept.extend(held);
        Ok(plan)
    }

    fn find_strays(&mut self, objects: &Objects, unrecorded: &[BlobId]) -> Result<()> {
        let (mut reached, mut is_whole) = (HashSet::from_iter(unrecorded.iter().copied().map(Link::Content)), true);
        objects.each_update(self.inventory.until, |update| {
            links::reach(&mut reached, links::of_update(&update), |link| {
                let links = if_sound(link.follow(objects))?;
                is_whole &= links.is_some();
                Ok(links.unwrap_or_default())
            })
        })?;
        let reached: HashSet<Hash> = reached.into_iter().map(|link| link.target().1).collect();
        self.has_waste = !objects.each_object(self.inventory.until, |id, kind, _| {
            self.strays.extend((kind == Kind::Blob && !reached.contains(&id)).then_some(id));
            Ok(())
        })?;
        if !is_whole || self.has_waste {
            // What names them may be what is damaged.
            self.strays.clear();
        }
        Ok(())
    }

    fn text(&mut self, objects: &Objects, eraser: Eraser, needed: &Needed) -> Result<()> {
        objects.each_object(self.inventory.until, |id, kind, _| {
            // These hold only ids and numbers.
            if matches!(kind, Kind::Tombstone | Kind::Blame)
                || if_sound(objects.blob(Id::new(id)))?.is_none_or(|bytes| !eraser.finds(&bytes))
            {
                return Ok(());
            }
            match kind {
                Kind::Blob if self.strays.contains(&id) => self.has_waste = true,
                Kind::Blob => drop(self.treated.insert(Id::new(id), Treatment::Cut)),
                _ => drop(self.kept.insert((KeptBecause::Name, "the name of a file, folder, tool or model".into()))),
            }
            Ok(())
        })?;
        if self.inventory.refs.keys().any(|name| eraser.finds(name.as_bytes())) {
            self.kept.insert((KeptBecause::Name, "the id of a session".into()));
        }
        // Beside a version that has to stay, an erased one would show a change that nobody made.
        let paths = |blob: &BlobId| self.inventory.contents.get(blob).into_iter().flatten();
        let staying: HashSet<&RepoPath> =
            self.treated.keys().filter(|blob| needed.contains_key(blob)).flat_map(paths).collect();
        self.treated.retain(|blob, _| needed.contains_key(blob) || !paths(blob).any(|path| staying.contains(path)));
        self.eraser = Some(eraser);
        Ok(())
    }

    fn file(&mut self, here: &Checkout, path: &RepoPath, needed: &Needed) -> Result<(), Failure> {
        let objects = &*here.project.objects;
        let names = copies::names(&self.inventory, path);
        let versions = self.inventory.contents.iter().filter(|(_, paths)| !paths.is_disjoint(&names));
        let versions: Vec<BlobId> = versions.map(|(blob, _)| *blob).collect();
        if names.is_empty() {
            let cure = "for a file that an agent read but regent never recorded, erase its text: `rgt erase < FILE`";
            return Err(NotFound.because(format!("no version of {path} is on record"), cure));
        }
        let eraser = copies::eraser(here, &self.inventory, &names, &versions, needed)?;
        for blob in self.inventory.texts.keys().filter(|blob| !self.inventory.contents.contains_key(blob)) {
            if stored(objects, *blob)?.is_some_and(|bytes| eraser.finds(&bytes)) {
                self.treated.insert(*blob, Treatment::Cut);
            }
        }
        for blob in versions {
            if stored(objects, blob)?.is_some_and(|bytes| mask::marks(&bytes) != *bytes) {
                self.treated.insert(blob, Treatment::BlankLines);
            }
        }
        self.eraser = Some(eraser);
        Ok(())
    }

    fn conversation(&mut self, objects: &Objects, session: SessionId) -> Result<()> {
        for (blob, text) in
            self.inventory.texts.iter().filter(|(_, text)| text.sessions.iter().any(|id| **id == session))
        {
            if stored(objects, *blob)?.is_none_or(|bytes| bytes.is_empty() || *bytes == ERASED.as_bytes()) {
                continue;
            }
            let other =
                text.sessions.iter().find(|other| ***other != session).map(|other| format!("session {}", other.id));
            let file = || Some(self.inventory.contents.get(blob)?.first()?.to_string());
            match other.or_else(file) {
                Some(name) => drop(self.kept.insert((KeptBecause::Shared, name))),
                None => drop(self.treated.insert(*blob, Treatment::Blank)),
            }
        }
        let forks =
            self.inventory.sessions().filter(|fork| matches!(&fork.fork, Fork::Of(source, _) if *source == session));
        self.kept.extend(forks.map(|fork| (KeptBecause::Fork, format!("session {}", fork.id.id))));
        self.session = Some(session);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.treated.is_empty() && !self.has_waste
    }

    /// Whether this snapshot is, or holds, what is being erased.
    pub fn covers(&self, objects: &Objects, blob: BlobId) -> bool {
        let holds = |eraser: &Eraser| objects.blob(blob).is_ok_and(|bytes| eraser.finds(&bytes));
        self.treated.contains_key(&blob) || self.kept.is_empty() && self.eraser.as_ref().is_some_and(holds)
    }

    pub fn eraser(&self) -> Option<&Eraser> {
        self.eraser.as_ref()
    }

    pub fn session(&self) -> Option<&SessionId> {
        self.session.as_ref()
    }

    fn sessions(&self) -> HashSet<&SessionId> {
        let texts = self.treated.keys().filter_map(|blob| self.inventory.texts.get(blob));
        texts.flat_map(|text| &text.sessions).map(|session| &**session).chain(&self.session).collect()
    }

    /// The agents' own transcripts of the sessions concerned.
    pub fn transcripts(&self) -> Vec<String> {
        let sessions = self.sessions();
        let path = |value: &Ref| match value {
            Ref::Transcript(head) if sessions.contains(&head.actor.session) && !head.path.is_empty() => {
                Some(head.path.clone())
            }
            _ => None,
        };
        self.inventory.refs.values().filter_map(path).collect()
    }

    pub fn describe(&self, dry_run: bool) -> wire::Erased {
        let mut files: BTreeMap<&RepoPath, u64> = BTreeMap::new();
        let paths = self.treated.keys().filter_map(|blob| self.inventory.contents.get(blob)).flatten();
        paths.for_each(|path| *files.entry(path).or_default() += 1);
        let texts = self.treated.keys().filter(|blob| self.inventory.texts.contains_key(blob)).count() as u64;
        let sessions = BTreeSet::from_iter(self.sessions().into_iter().map(|session| session.id.clone()));
        wire::Erased {
            dry_run,
            texts,
            sessions: sessions.into_iter().filter(|_| texts > 0).collect(),
            files: files
                .into_iter()
                .map(|(path, versions)| wire::ErasedFile { path: path.to_string(), versions })
                .collect(),
            waste: self.has_waste,
            rejected_payloads: 0,
            kept: self.kept.iter().cloned().map(|(because, name)| Kept { because, name }).collect(),
            transcripts: Vec::new(),
            pushed: false,
        }
    }

    /// What will be read under this id, if that is going to change.
    fn replacement(&self, objects: &Objects, blob: BlobId) -> Result<Option<Vec<u8>>> {
        let Some(treatment) = self.treated.get(&blob) else { return Ok(None) };
        let (bytes, is_json) = (objects.blob(blob)?, self.inventory.texts.get(&blob).is_some_and(|text| text.is_json));
        Ok(Some(match (treatment, &self.eraser) {
            (Treatment::Cut, Some(eraser)) if is_json => eraser.json(&bytes),
            (Treatment::Cut, Some(eraser)) => eraser.text(&bytes),
            (Treatment::BlankLines, _) if !lines::is_binary(&bytes) => mask::marks(&bytes),
            (Treatment::Blank, _) if !is_json => ERASED.into(),
            _ => Vec::new(),
        }))
    }
}

impl Plan for Erasure {
    fn until(&self) -> Position {
        self.inventory.until
    }

    fn fate(&self, objects: &Objects, _: Kind, id: Hash) -> Result<Fate> {
        let otherwise = if self.strays.contains(&id) { Fate::Drop } else { Fate::Keep };
        Ok(self.replacement(objects, Id::new(id))?.map_or(otherwise, Fate::Replace))
    }

    /// Recall no longer knows a version by the lines that were erased from it.
    fn edit(&self, objects: &Objects, mut update: Update) -> Result<Option<Update>> {
        for version in update.versions.iter_mut().filter(|version| !version.written.is_empty()) {
            let mut blob = version.blob;
            while let Some(next) = if_sound(objects.replacement(blob))?.flatten() {
                blob = next;
            }
            let Some(new) = if_sound(self.replacement(objects, blob))?.flatten() else { continue };
            let old = objects.blob(blob)?;
            let mut stays = vec![false; lines::count(&old)];
            let written = version.written.iter().flat_map(|range| range.start as usize..range.end as usize);
            let (old, new) = (lines::split(&old), lines::split(&new));
            written.filter(|line| *line < old.len()).for_each(|line| stays[line] = old.get(line) == new.get(line));
            version.written = labels::stretches(stays);
        }
        Ok(Some(update))
    }
}

/// A Blob's own bytes: none if it is damaged, or a Tombstone that leads to another.
fn stored(objects: &Objects, blob: BlobId) -> Result<Option<crate::store::Bytes>> {
    let bytes = if_sound(objects.blob(blob))?;
    Ok(bytes.filter(|bytes| Kind::Blob.names(blob.hash, bytes)))
}

fn needed(
    objects: &Objects,
    inventory: &Inventory,
    here: &Checkout,
    present: &[Checkout],
    unrecorded: &[BlobId],
) -> Result<Needed> {
    let mut needed = Needed::default();
    let mut need = |blob: Option<BlobId>, because, name: String| {
        blob.into_iter().for_each(|blob| needed.entry(blob).or_default().push((because, name.clone())));
    };
    for worktree in inventory.worktrees() {
        let Some(checkout) = present.iter().find(|checkout| checkout.id == worktree.id) else { continue };
        objects.walk(worktree.tree, &RepoPath::default(), &mut |folder, name, file| {
            let path = folder.join(name.bytes());
            let name = if checkout.id == here.id {
                path.to_string()
            } else {
                path.under(&checkout.root).display().to_string()
            };
            need(file.content.blob(), KeptBecause::OnDisk, name);
        })?;
    }
    for doubt in inventory.doubts() {
        for change in objects.get(doubt.record)?.changes {
            for file in [change.before, change.after].into_iter().flatten() {
                need(file.content.blob(), KeptBecause::InUse, change.path.to_string());
            }
        }
    }
    unrecorded.iter().for_each(|blob| need(Some(*blob), KeptBecause::InUse, "a file that is being written".into()));
    Ok(needed)
}
