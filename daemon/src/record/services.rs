//! What all projects share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use regent_protocol::{Home, Notice};
use tokio::runtime::Handle;
use tokio::sync::broadcast;

use crate::model::{SessionId, Time, Turn};
use crate::settings::Settings;

pub struct Services {
    pub home: Home,
    pub config: Settings,
    pub runtime: Handle,
    pub notices: broadcast::Sender<Notice>,
    /// Applies the spool. The intake sets it, which is made later.
    pub drain: OnceLock<Box<dyn Fn() + Send + Sync>>,
    /// The roots that subscribers have named.
    pub followed: Mutex<Vec<Weak<PathBuf>>>,
    /// Told of each turn's end while the setting `annotate` is on.
    pub turn_ends: tokio::sync::mpsc::UnboundedSender<TurnEnd>,
}

pub struct TurnEnd {
    pub root: PathBuf,
    pub session: SessionId,
    pub turn: Option<Turn>,
    pub time: Time,
}

impl Services {
    /// Keeps a worktree's project from being released, for as long as the result is held.
    pub fn follow(&self, root: &Path) -> Arc<PathBuf> {
        let (root, mut followed) = (Arc::new(root.to_owned()), self.followed.lock());
        followed.retain(|root| root.strong_count() > 0);
        followed.push(Arc::downgrade(&root));
        root
    }

    pub(super) fn is_followed(&self, root: &Path) -> bool {
        self.followed.lock().iter().filter_map(Weak::upgrade).any(|followed| *followed == root)
    }
}
