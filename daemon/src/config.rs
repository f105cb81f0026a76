//! The user's settings, from `config.toml` in regent's home. They are read when the daemon starts.

use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub barrier: Barrier,
    /// A larger file is noted, not stored.
    pub max_file_mb: u8,
    /// Regular expressions for secrets, beyond the built-in ones.
    pub mask: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Barrier {
    /// The watcher wherever its events can be trusted, else the sweep.
    Auto,
    Sweep,
}

impl Default for Config {
    fn default() -> Self {
        Self { barrier: Barrier::Auto, max_file_mb: 10, mask: Vec::new() }
    }
}

impl Config {
    /// The error names the file and, where there is one, the line.
    pub fn load(path: &Path) -> Result<Self, String> {
        let located = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        let config: Self = match std::fs::read(path) {
            Ok(bytes) => toml::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| located(&error))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            Err(error) => return Err(located(&error)),
        };
        crate::mask::Masker::new(&config.mask, &[]).map_err(|error| located(&error))?;
        Ok(config)
    }
}
