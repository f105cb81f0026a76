//! Claude Code: its user-level settings, and the events that regent needs from it.

use std::path::{Path, PathBuf};

use super::hook_table::{self, Registration};
use super::{Agent, Plan, Sender, SettingsFile};
use crate::error::{Error, Result};

pub const AGENT: Agent = Agent { name: "claude", title: "Claude Code", is_installed, plan };

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "StopFailure",
    "PreCompact",
    "SessionEnd",
];

fn config_folder(user_home: &Path) -> PathBuf {
    std::env::var_os("CLAUDE_CONFIG_DIR").filter(|set| !set.is_empty()).map_or(user_home.join(".claude"), PathBuf::from)
}

fn is_installed(user_home: &Path) -> bool {
    config_folder(user_home).is_dir() || super::is_on_path("claude")
}

/// Claude Code silently ignores the whole file if it has a comment, a trailing comma or a misshapen hook. Hooks added
/// to such a file would record nothing, so it is refused.
fn plan(user_home: &Path, sender: &Sender) -> Result<Plan> {
    let file = SettingsFile::read(config_folder(user_home).join("settings.json"))?;
    let registration = Registration { agent: AGENT.name, events: EVENTS, sender };
    let merged = hook_table::merge(&file.text, &registration).map_err(|flaw| {
        Error::new(
            format!("{}: line {}, column {}: {}", file.path.display(), flaw.line, flaw.column, flaw.why),
            "Claude Code ignores a file like this, hooks included; correct it and run `rgt init` again",
        )
    })?;
    let disabled = merged.hooks_disabled.then(|| {
        format!("`disableAllHooks` is true in {}: nothing is recorded until you remove it", file.path.display())
    });
    Plan::new(file, merged.text, merged.changes, disabled.into_iter().collect())
}
