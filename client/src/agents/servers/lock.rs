//! The lock under which an agent reads, changes and writes its settings: a folder with `.lock` after the file's name.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// A holder touches the folder more often than this, so an older one was left by a crash.
const STALE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(20);

pub struct Lock(Option<PathBuf>);

pub fn take(file: &Path) -> Result<Lock> {
    let (folder, deadline) = (file.with_added_extension("lock"), Instant::now() + PATIENCE);
    while Instant::now() < deadline {
        let age = || folder.metadata().ok()?.modified().ok()?.elapsed().ok();
        match std::fs::create_dir(&folder) {
            Ok(()) => return Ok(Lock(Some(folder))),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && age().is_none_or(|age| age < STALE) => {
                std::thread::sleep(POLL);
            }
            // Nobody holds a stale lock, or one that cannot be made.
            Err(_) => return Ok(Lock(None)),
        }
    }
    Err(Error::new(format!("the agent keeps {} locked", file.display()), "quit the agent, and run the command again"))
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If this fails, the agent takes the lock for stale.
        self.0.iter().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
}
