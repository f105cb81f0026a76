//! File events, and the barrier that proves that none is still on its way.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use notify::event::{EventKind, EventKindMask};
use notify::{ErrorKind, PathOp, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Condvar, Mutex};

/// Past this, sweeping is cheaper than remembering.
const MAX_DIRTY: usize = 100_000;
const COOKIE_WAIT: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Heard {
    dirty: HashSet<PathBuf>,
    lost: bool,
    cookie: Option<PathBuf>,
    /// When the latest event came, if any has since the last barrier.
    latest: Option<Instant>,
}

pub struct Watcher {
    inner: RecommendedWatcher,
    heard: Arc<(Mutex<Heard>, Condvar)>,
    cookies: PathBuf,
    /// Names the cookie. After a barrier has failed, its event must not be taken for the next one's.
    failures: u64,
}

impl Watcher {
    /// `cookies` is a folder of ours. `wake` is called at the first event after each barrier.
    pub fn new(cookies: &Path, wake: impl Fn() + Send + 'static) -> notify::Result<Self> {
        std::fs::create_dir_all(cookies)?;
        let cookies = cookies.canonicalize()?;
        let heard = Arc::new((Mutex::new(Heard::default()), Condvar::new()));
        let (shared, folder) = (heard.clone(), cookies.clone());
        let handle = move |event: notify::Result<notify::Event>| {
            let mut heard = shared.0.lock();
            let mut event = event.ok().filter(|event| !event.need_rescan());
            if let Some(notify::Event { kind, paths, .. }) = &mut event
                && let Some(cookie) = paths.pop_if(|path| path.starts_with(&folder))
            {
                if matches!(kind, EventKind::Access(_)) {
                    heard.cookie = Some(cookie);
                    drop(heard);
                    shared.1.notify_one();
                }
                return;
            }
            match event {
                Some(event) if heard.dirty.len() < MAX_DIRTY => heard.dirty.extend(event.paths),
                _ => heard.lost = true,
            }
            if heard.latest.replace(Instant::now()).is_none() {
                wake();
            }
        };
        // Closing is the only sign of a write through mmap. Opening would report every read.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = notify::Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
        let mut inner = RecommendedWatcher::new(handle, config)?;
        inner.watch(&cookies, RecursiveMode::NonRecursive)?;
        Ok(Self { inner, heard, cookies, failures: 0 })
    }

    /// Returns false if the system has no watches left. A path that is gone or unreadable is passed over.
    pub fn watch(&mut self, paths: impl Iterator<Item = PathBuf>) -> bool {
        self.update(paths.map(PathOp::watch_non_recursive).collect())
    }

    pub fn unwatch(&mut self, paths: impl Iterator<Item = PathBuf>) {
        self.update(paths.map(PathOp::unwatch).collect());
    }

    fn update(&mut self, mut operations: Vec<PathOp>) -> bool {
        while !operations.is_empty() {
            match self.inner.update_paths(operations) {
                Ok(()) => break,
                Err(error) if matches!(error.source.kind, ErrorKind::MaxFilesWatch) => return false,
                Err(error) => operations = error.remaining,
            }
        }
        true
    }

    /// When the latest event came, if any has since the last barrier.
    pub fn latest(&self) -> Option<Instant> {
        self.heard.0.lock().latest
    }

    /// Every path that changed before this call, or none if events were lost.
    pub fn barrier(&mut self) -> Option<HashSet<PathBuf>> {
        let cookie = self.cookies.join(self.failures.to_string());
        self.heard.0.lock().cookie = None;
        // Closing it gives an event. That changes nothing on disk, so it never waits for the file system's journal.
        let made = File::options().create(true).append(true).open(&cookie).is_ok();
        let mut heard = self.heard.0.lock();
        let pending = |heard: &mut Heard| made && !heard.lost && heard.cookie.as_ref() != Some(&cookie);
        let timed_out = self.heard.1.wait_while_for(&mut heard, pending, COOKIE_WAIT).timed_out();
        let Heard { dirty, lost, .. } = std::mem::take(&mut *heard);
        drop(heard);
        if made && !timed_out && !lost {
            return Some(dirty);
        }
        self.failures += 1;
        if let Some(error) = std::fs::remove_file(&cookie).err().filter(|_| made) {
            tracing::warn!(%error, "a cookie could not be removed");
        }
        None
    }

    /// Drops what was heard, so that the next event wakes again.
    pub fn reset(&mut self) {
        *self.heard.0.lock() = Heard::default();
    }
}

/// Why events from this folder prove nothing, if they do not.
#[cfg(target_os = "linux")]
pub fn distrust(root: &Path) -> Option<&'static str> {
    // From linux/magic.h: NFS, SMB, SMB2, CIFS, FUSE, 9P, Ceph, AFS, and VirtualBox's shared folders.
    const REMOTE: [u32; 9] =
        [0x6969, 0x517b, 0xfe53_4d42, 0xff53_4d42, 0x6573_5546, 0x0102_1997, 0x00c3_6400, 0x5346_414f, 0x786f_4256];
    let kind = rustix::fs::statfs(root).ok()?.f_type as u32;
    REMOTE.contains(&kind).then_some("the folder is on a network or FUSE mount, whose events can be missing")
}

#[cfg(not(target_os = "linux"))]
pub fn distrust(_: &Path) -> Option<&'static str> {
    Some("this system's file events can arrive out of order")
}
