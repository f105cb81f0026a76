//! The settings in force, which follow `config.toml` as it changes.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use regent_protocol::config::Config;
use tokio::sync::watch;

use crate::workspace::Stamp;

pub struct Settings {
    path: PathBuf,
    /// With the stamp of the file when it was last read, whether or not that succeeded.
    current: Mutex<(Arc<Config>, Stamp)>,
    changed: watch::Sender<()>,
}

impl Settings {
    pub fn load(path: PathBuf) -> Result<Self, String> {
        let stamp = Stamp::at(&path);
        Ok(Self { current: Mutex::new((Arc::new(Config::load(&path)?), stamp)), path, changed: watch::Sender::new(()) })
    }

    /// Told when `get` finds new settings.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Costs one `stat` while the file is unchanged. A file with a mistake leaves the settings as they were.
    pub fn get(&self) -> Arc<Config> {
        let (mut current, stamp) = (self.current.lock(), Stamp::at(&self.path));
        if std::mem::replace(&mut current.1, stamp) != stamp {
            match Config::load(&self.path) {
                Ok(config) => {
                    current.0 = Arc::new(config);
                    self.changed.send_replace(());
                }
                // The message can quote the file, whose patterns describe secrets.
                Err(_) => tracing::warn!("config.toml has a mistake, so the settings stay as they were"),
            }
        }
        current.0.clone()
    }
}
