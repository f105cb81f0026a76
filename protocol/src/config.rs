//! The user's settings, from `config.toml` in regent's home. `rgt` checks them as the daemon does.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Policy;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Whether the files that a turn has changed get markers when it ends.
    pub annotate: bool,
    /// Files that `rgt audit` never reports.
    pub audit_ignore: Vec<String>,
    /// Programs and tools that use the network, beyond the built-in ones.
    pub audit_network: Vec<String>,
    /// Sensitive files, beyond the built-in ones.
    pub audit_sensitive: Vec<String>,
    pub barrier: Barrier,
    /// How much one file's changes may add to the store in a day, unless a file tool edits it; 0 for any amount.
    pub file_budget_mb: f64,
    /// Whether the daemon runs `gc` once a day.
    pub gc_daily: bool,
    /// How long `gc` keeps a terminated session, whose error stays; 0 for ever.
    pub gc_failed_days: f64,
    /// The same for the snapshots of changes that no call made.
    pub gc_outside_days: f64,
    /// The same for a completed session.
    pub gc_session_days: f64,
    /// How long a project stays open after its last use; 0 for ever.
    pub idle_minutes: f64,
    /// A larger file is noted, not stored.
    pub max_file_mb: u8,
    /// Regular expressions for secrets, beyond the built-in ones.
    pub mask: Vec<String>,
    /// How often the daemon repeats the pushes and pulls that were made by hand; 0 for never.
    pub sync_minutes: f64,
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
        Self {
            annotate: false,
            audit_ignore: Vec::new(),
            audit_network: Vec::new(),
            audit_sensitive: Vec::new(),
            barrier: Barrier::Auto,
            file_budget_mb: 32.0,
            gc_daily: false,
            gc_failed_days: 0.0,
            gc_outside_days: 0.0,
            gc_session_days: 0.0,
            idle_minutes: 30.0,
            max_file_mb: 10,
            mask: Vec::new(),
            sync_minutes: 0.0,
        }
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
        for (key, patterns) in [("audit_ignore", &config.audit_ignore), ("audit_sensitive", &config.audit_sensitive)] {
            Patterns::new(patterns.clone()).map_err(|error| format!("`{key}`: {error}"))?;
        }
        let amounts = [
            ("file_budget_mb", config.file_budget_mb),
            ("gc_failed_days", config.gc_failed_days),
            ("gc_outside_days", config.gc_outside_days),
            ("gc_session_days", config.gc_session_days),
            ("idle_minutes", config.idle_minutes),
            ("sync_minutes", config.sync_minutes),
        ];
        match amounts.into_iter().find(|(_, amount)| !(0.0..=1e6).contains(amount)) {
            Some((key, _)) => Err(format!("`{key}` must be from 0 to 1000000")),
            None => Ok(config),
        }
    }

    pub fn policy(&self) -> Policy {
        Policy {
            session_days: self.gc_session_days,
            failed_days: self.gc_failed_days,
            outside_days: self.gc_outside_days,
        }
    }
}

/// Patterns for files. Each fits a file or a folder above it: at any depth, unless it starts with `/`, `~` or `./`.
pub struct Patterns {
    patterns: Vec<String>,
    /// Two globs for each pattern.
    globs: globset::GlobSet,
}

impl Patterns {
    pub fn new(patterns: Vec<String>) -> Result<Self, String> {
        let (mut globs, user) = (globset::GlobSet::builder(), std::env::home_dir());
        for pattern in &patterns {
            let bad = |why: &dyn std::fmt::Display| format!("the pattern `{pattern}` is not valid: {why}");
            // A shell has expanded the `~` of an argument.
            let at_home = user
                .as_ref()
                .and_then(|user| pattern.strip_prefix(user.to_str()?))
                .filter(|rest| rest.starts_with('/'));
            let whole = match (pattern.trim_end_matches('/'), at_home) {
                ("", _) => return Err(bad(&"it names no file")),
                (_, Some(rest)) => format!("~{}", rest.trim_end_matches('/')),
                (name, _) if name.starts_with(['/', '~']) => name.into(),
                (name, _) => name.strip_prefix("./").map_or_else(|| format!("**/{name}"), String::from),
            };
            for glob in [format!("{whole}/**"), whole] {
                let built = globset::GlobBuilder::new(&glob).literal_separator(true).case_insensitive(true).build();
                globs.add(built.map_err(|error| bad(error.kind()))?);
            }
        }
        Ok(Self { globs: globs.build().map_err(|error| error.to_string())?, patterns })
    }

    /// The first that fits a path, which is absolute, or from `~` or the workspace's root.
    pub fn first(&self, path: &str) -> Option<&str> {
        self.globs.matches(path).first().map(|at| self.patterns[at / 2].as_str())
    }
}
