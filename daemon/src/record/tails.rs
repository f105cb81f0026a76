//! The transcripts of live sessions, kept open and watched.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::entry::Growth;
use crate::model::Actor;
use crate::workspace::{Stamp, Watcher, open_regular};

pub const MAX_TAILS: usize = 64;

struct Tail {
    actor: Actor,
    path: PathBuf,
    file: Option<Arc<File>>,
    /// The file's stamp when it was last handed over to be read.
    handed: Stamp,
}

/// The least recently active first.
#[derive(Default)]
pub struct Tails(Vec<Tail>);

impl Tails {
    /// Follows an actor's transcript from now on, and says how long it is.
    pub fn follow(&mut self, actor: &Actor, path: &Path, mut watcher: Option<&mut Watcher>) -> Option<Growth> {
        let mut tail = match self.0.iter().position(|tail| tail.actor == *actor && tail.path == path) {
            Some(at) => self.0.remove(at),
            None => {
                let crowded = (self.0.len() >= MAX_TAILS).then(|| self.0[0].actor.clone());
                self.release(|other| other == actor || Some(other) == crowded.as_ref(), watcher.as_deref_mut());
                Tail { actor: actor.clone(), path: path.to_owned(), file: None, handed: Stamp::UNKNOWN }
            }
        };
        let growth = tail.measure(watcher).map(|(growth, _)| growth);
        self.0.push(tail);
        growth
    }

    /// Those that changed since the last call.
    pub fn grown(&mut self, mut watcher: Option<&mut Watcher>) -> Vec<Growth> {
        let grown = self.0.iter_mut().filter_map(|tail| {
            let (growth, stamp) = tail.measure(watcher.as_deref_mut())?;
            (std::mem::replace(&mut tail.handed, stamp) != stamp).then_some(growth)
        });
        grown.collect()
    }

    pub fn release(&mut self, is_over: impl Fn(&Actor) -> bool, watcher: Option<&mut Watcher>) {
        let over: Vec<Tail> = self.0.extract_if(.., |tail| is_over(&tail.actor)).collect();
        if let Some(watcher) = watcher {
            watcher.unwatch(over.into_iter().filter(|tail| tail.file.is_some()).map(|tail| tail.path));
        }
    }
}

impl Tail {
    fn measure(&mut self, watcher: Option<&mut Watcher>) -> Option<(Growth, Stamp)> {
        let held = self.file.as_ref().and_then(|file| file.metadata().ok()).map(|metadata| metadata.ino());
        if self.path.metadata().is_ok_and(|metadata| Some(metadata.ino()) != held) {
            self.file = open_regular(&self.path).map(Arc::new);
            if let (Some(watcher), Some(_)) = (watcher, &self.file) {
                watcher.watch([self.path.clone()].into_iter());
            }
        }
        let stat = rustix::fs::fstat(self.file.as_deref()?).ok()?;
        let (actor, path) = (self.actor.clone(), self.path.to_str()?.to_owned());
        Some((Growth { actor, path, length: stat.st_size as u64, file: self.file.clone() }, Stamp::of(&stat)))
    }
}
