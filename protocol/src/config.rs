//! The user's settings, from `config.toml` in regent's home. `rgt` checks them as the daemon does.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub barrier: Barrier,
    /// How long a project stays open after its last use; 0 for ever.
    pub idle_minutes: f64,
    /// A larger file is noted, not stored.
    pub max_file_mb: u8,
    /// Regular expressions for secrets, beyond the built-in ones.
    pub mask: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Barrier {
    /// The watcher wherever its events can be trusted, else the sweep.
    Auto,
    Sweep,
}

impl Default for Config {
    fn default() -> Self {
        Self { barrier: Barrier::Auto, idle_minutes: 30.0, max_file_mb: 10, mask: Vec::new() }
    }
}

impl Config {
    /// The error names the file and, where there is one, the line.
    pub fn load(path: &Path) -> Result<Self, String> {
        let located = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        match std::fs::read(path) {
            Ok(bytes) => Self::parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| located(&error)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(located(&error)),
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let config: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        for pattern in &config.mask {
            regex::bytes::Regex::new(pattern).map_err(|error| format!("`mask`: {error}"))?;
        }
        if !(0.0..=1e6).contains(&config.idle_minutes) {
            return Err("`idle_minutes` must be from 0 to 1000000".into());
        }
        Ok(config)
    }
}
