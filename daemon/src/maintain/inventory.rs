//! What a store holds and whose it is, from one pass over its updates.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::links::{self, Link};
use crate::model::*;
use crate::store::{Objects, Position, Result};

#[derive(Default)]
pub struct Inventory {
    pub until: Position,
    /// The journal's number for the last update.
    pub entry: u64,
    /// Each ref as it stands.
    pub refs: BTreeMap<String, Ref>,
    /// The Blobs of conversations.
    pub texts: HashMap<BlobId, Text>,
    /// The Blobs of files, each with the paths that it has had.
    pub contents: HashMap<BlobId, BTreeSet<RepoPath>>,
    /// Each step's latest record.
    pub steps: HashMap<StepId, StepRecordId>,
    /// The files that imported calls wrote, of which there may be no Blob.
    pub written: BTreeSet<RepoPath>,
    pub renames: BTreeSet<(RepoPath, RepoPath)>,
    /// Something could not be read, so this is not all.
    pub is_partial: bool,
    sessions: HashSet<Rc<SessionId>>,
}

#[derive(Default)]
pub struct Text {
    pub is_json: bool,
    /// Equal texts are one Blob, whoever wrote them.
    pub sessions: Vec<Rc<SessionId>>,
}

/// `None` for what damage has taken.
pub fn if_sound<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if !error.is_transient() => Ok(None),
        result => result.map(Some),
    }
}

impl Inventory {
    pub fn take(objects: &Objects) -> Result<Self> {
        let mut inventory = Self { until: objects.end(), ..Self::default() };
        objects.each_update(inventory.until, |update| inventory.add(objects, update))?;
        for tree in Vec::from_iter(inventory.worktrees().map(|worktree| worktree.tree)) {
            let mut files = Vec::new();
            let walked = objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
                files.extend(file.content.blob().map(|blob| (folder.join(name.bytes()), blob)));
            });
            let added = files.iter().try_for_each(|(path, blob)| inventory.add_content(objects, path, *blob));
            inventory.tolerate(walked.and(added))?;
        }
        Ok(inventory)
    }

    pub fn worktrees(&self) -> impl Iterator<Item = &Worktree> {
        self.refs.values().filter_map(|value| if let Ref::Worktree(worktree) = value { Some(worktree) } else { None })
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.refs.values().filter_map(|value| if let Ref::Session(session) = value { Some(session) } else { None })
    }

    pub fn doubts(&self) -> impl Iterator<Item = &Doubt> {
        self.refs.values().filter_map(|value| if let Ref::Doubt(doubt) = value { Some(doubt) } else { None })
    }

    fn tolerate(&mut self, result: Result<()>) -> Result<()> {
        self.is_partial |= if_sound(result)?.is_none();
        Ok(())
    }

    fn add(&mut self, objects: &Objects, update: Update) -> Result<()> {
        self.entry = update.entry;
        for value in update.refs {
            let added = self.add_ref(objects, &value);
            self.tolerate(added)?;
            self.refs.insert(value.name(), value);
        }
        update.dropped.iter().for_each(|name| drop(self.refs.remove(name)));
        for record in update.steps {
            let added = self.add_step(objects, record);
            self.tolerate(added)?;
        }
        for version in update.versions {
            let added = self.add_content(objects, &version.path, version.blob);
            self.tolerate(added)?;
        }
        Ok(())
    }

    fn add_ref(&mut self, objects: &Objects, value: &Ref) -> Result<()> {
        match value {
            Ref::Session(session) => self.add_texts(objects, &session.id, links::of_ref(value)),
            Ref::Transcript(head) => {
                let rows = Link::Json(objects.get(head.head)?.rows);
                self.add_texts(objects, &head.actor.session, links::of_ref(value).into_iter().chain([rows]))
            }
            Ref::Call(call) => self.add_call(objects, call.step, None),
            _ => Ok(()),
        }
    }

    fn add_step(&mut self, objects: &Objects, record: StepRecordId) -> Result<()> {
        let step = objects.get(record)?;
        self.steps.insert(step.cause, record);
        self.written.extend(step.passages.iter().map(|passage| passage.path.clone()));
        for FileChange { path, from, before, after, .. } in &step.changes {
            self.renames.extend(from.clone().map(|from| (from, path.clone())));
            for (path, file) in [(from.as_ref().unwrap_or(path), before), (path, after)] {
                if let Some(blob) = file.and_then(|file| file.content.blob()) {
                    self.add_content(objects, path, blob)?;
                }
            }
        }
        self.add_call(objects, step.cause, step.result)
    }

    fn add_call(&mut self, objects: &Objects, step: StepId, result: Option<BlobId>) -> Result<()> {
        let cause = objects.get(step)?;
        let Some(call) = cause.call() else { return Ok(()) };
        self.add_texts(objects, &call.session, links::of_cause(&cause).into_iter().chain(result.map(Link::Json)))
    }

    fn add_texts(&mut self, objects: &Objects, id: &SessionId, links: impl IntoIterator<Item = Link>) -> Result<()> {
        let session = self.sessions.get(id).cloned().unwrap_or_else(|| Rc::new(id.clone()));
        self.sessions.insert(session.clone());
        let mut links = Vec::from_iter(links);
        while let Some(link) = links.pop() {
            let (Link::Prose(blob) | Link::Json(blob)) = link else { continue };
            let text = self.texts.entry(blob).or_default();
            text.is_json |= matches!(link, Link::Json(_));
            if !text.sessions.iter().rev().any(|known| Rc::ptr_eq(known, &session)) {
                text.sessions.push(session.clone());
                links.extend(link.follow(objects)?);
            }
        }
        Ok(())
    }

    fn add_content(&mut self, objects: &Objects, path: &RepoPath, blob: BlobId) -> Result<()> {
        let mut next = Some(blob);
        while let Some(blob) = next.filter(|blob| self.contents.entry(*blob).or_default().insert(path.clone())) {
            next = objects.replacement(blob)?;
        }
        Ok(())
    }
}
