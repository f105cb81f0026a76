//! Keeping an event on disk until a daemon takes it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use regent_protocol::{Home, Hook};
use rustix::process::{Resource, getrlimit};

const MAX_FILES: usize = 50_000;
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    files: usize,
    bytes: u64,
}

impl Usage {
    /// Files that cannot be read are left out: a daemon may be taking them at this moment.
    pub fn measure(home: &Home) -> Self {
        let mut usage = Self::default();
        for entry in fs::read_dir(home.spool()).into_iter().flatten().flatten().take(MAX_FILES) {
            usage.files += 1;
            usage.bytes += entry.metadata().map_or(0, |file| file.len());
        }
        usage
    }
}

/// Spools the event. In a full spool it is dropped, and counted by the length of `spool-dropped`.
pub fn keep(home: &Home, hook: &Hook, usage: Usage) -> io::Result<()> {
    home.create()?;
    let json = serde_json::to_vec(hook)?;
    // A write past this limit would end the process by a signal, which an agent takes for a veto.
    let (size, largest) = (json.len() as u64, getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX));
    if usage.files < MAX_FILES && usage.bytes + size <= MAX_BYTES && size <= largest && write(home, hook, &json).is_ok()
    {
        return Ok(());
    }
    // Made longer and not written to, which takes no room on a full disk. Two hooks at one moment may count once.
    let dropped = File::options().create(true).append(true).mode(0o600).open(home.spool_dropped())?;
    dropped.set_len(largest.min(dropped.metadata()?.len() + 1))
}

fn write(home: &Home, hook: &Hook, json: &[u8]) -> io::Result<()> {
    let partial = home.spool().join(format!("{}.partial", hook.id));
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&partial)?;
    if let Err(error) = file.write_all(json) {
        fs::remove_file(&partial)?;
        return Err(error);
    }
    fs::rename(&partial, partial.with_extension("json"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_spool_drops_and_counts() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::locate(Some(folder.path().join("home"))).unwrap();
        let hook = || Hook {
            id: uuid::Uuid::now_v7(),
            time: jiff::Timestamp::UNIX_EPOCH,
            agent: "claude".into(),
            payload: "{}".into(),
            oversized: None,
        };
        let first = hook();
        keep(&home, &first, Usage::measure(&home)).unwrap();
        assert!(home.spool().join(format!("{}.json", first.id)).exists());

        keep(&home, &hook(), Usage { files: MAX_FILES, bytes: 0 }).unwrap();
        File::create(home.spool().join("large.json")).unwrap().set_len(MAX_BYTES).unwrap();
        keep(&home, &hook(), Usage::measure(&home)).unwrap();
        assert_eq!(Usage::measure(&home).files, 2);
        assert_eq!(fs::read(home.path().join("spool-dropped")).unwrap().len(), 2);
    }
}
