//! Claude Code: its user-level settings, and the events that regent needs from it.

use std::path::{Path, PathBuf};

use super::hook_table::{Launch, Shape, Table};
use super::servers::{self, Servers};
use super::{Agent, Inspection, Plan, Sender, TranscriptFile, places};
use crate::error::{Error, Result};

pub const AGENT: Agent = Agent {
    name: TABLE.agent,
    title: TABLE.title,
    is_installed,
    plan,
    removal: |user_home, home| TABLE.removal(user_home, home),
    inspect,
    probe: |mark, cwd| super::probe("Notification", mark, cwd),
    transcripts,
    history,
    servers: Servers {
        files: |user_home| vec![state_file(user_home)],
        fixed: &[("type", r#""stdio""#)],
        locks: true,
        ..servers::USUAL
    },
};

/// Claude Code silently ignores the whole file if it has a comment, a trailing comma or a misshapen hook.
const TABLE: Table = Table {
    agent: "claude",
    title: "Claude Code",
    file: |user_home| config_folder(user_home).join("settings.json"),
    events: &[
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
    ],
    shape: Shape::Grouped,
    launch: Launch::Words,
    timeout: 5,
    name: None,
    allows_comments: false,
    other_keys: &[],
};

/// A longer name of a folder of transcripts is cut here, and a hash is added.
pub const FOLDER_NAME_LIMIT: usize = 200;

pub fn config_folder(user_home: &Path) -> PathBuf {
    places::named_by("CLAUDE_CONFIG_DIR").unwrap_or_else(|| user_home.join(".claude"))
}

/// Holds the user's MCP servers, among much that a running Claude Code keeps rewriting. An older name for it comes first.
fn state_file(user_home: &Path) -> PathBuf {
    let usual = places::named_by("CLAUDE_CONFIG_DIR").as_deref().unwrap_or(user_home).join(".claude.json");
    Some(config_folder(user_home).join(".config.json")).filter(|older| older.exists()).unwrap_or(usual)
}

/// The name of the folder for the transcripts of sessions that start in `cwd`, or the start of a longer one.
pub fn folder_name(cwd: &Path) -> String {
    let dashed = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    cwd.to_string_lossy().encode_utf16().map(dashed).take(FOLDER_NAME_LIMIT).collect()
}

fn history(user_home: &Path) -> Vec<PathBuf> {
    vec![config_folder(user_home).join("projects")]
}

fn is_installed(user_home: &Path) -> bool {
    config_folder(user_home).is_dir() || crate::machine::find_program("claude").is_some()
}

fn plan(user_home: &Path, sender: &Sender) -> Result<Plan> {
    let path = (TABLE.file)(user_home);
    let disabled = (TABLE.settings(&path)["disableAllHooks"] == true)
        .then(|| format!("`disableAllHooks` is true in {}: nothing is recorded until you remove it", path.display()));
    TABLE.plan(user_home, sender, |_| Vec::from_iter(disabled.clone()))
}

fn inspect(user_home: &Path, root: &Path, home: &str) -> Inspection {
    TABLE.inspect(user_home, home, |_| overrides(&(TABLE.file)(user_home), root))
}

/// The switches that turn the user's hooks off. Of the files that set one, the first here decides.
fn overrides(user_settings: &Path, root: &Path) -> Vec<Error> {
    let managed = managed_settings();
    let own = [root.join(".claude/settings.local.json"), root.join(".claude/settings.json"), user_settings.to_owned()];
    let deciding = |files: &[PathBuf], switch: &str| {
        let value = |path: &PathBuf| Some((TABLE.settings(path)[switch].as_bool()?, path.clone()));
        let (_, path) = files.iter().find_map(value).filter(|(is_on, _)| *is_on)?;
        let cure = match managed.contains(&path) {
            true => "ask your administrator to allow hooks, or to add regent's to the managed settings",
            false => "remove that setting, then restart Claude Code",
        };
        Some(Error::new(format!("`{switch}` is true in {}, so regent's hooks do not run", path.display()), cure))
    };
    let disabled = deciding(&[&managed[..], &own].concat(), "disableAllHooks");
    let has_own_hooks = |path: &PathBuf| std::fs::read_to_string(path).is_ok_and(|text| text.contains("rgt-send"));
    let only_managed = deciding(&managed, "allowManagedHooksOnly").filter(|_| !managed.iter().any(has_own_hooks));
    disabled.into_iter().chain(only_managed).collect()
}

/// An administrator's files, the strongest first.
fn managed_settings() -> Vec<PathBuf> {
    let usual = if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
    let folder = places::named_by("CLAUDE_CODE_MANAGED_SETTINGS_PATH").unwrap_or(usual.into());
    let mut files = places::files(&folder.join("managed-settings.d"), 0, &["json"]);
    files.reverse();
    files.push(folder.join("managed-settings.json"));
    files
}

/// Their folder is named after the one that the session started in, with dashes for all but letters and digits.
fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let start = folder_name(root);
    let is_here = |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&start));
    let folders = places::entries(&config_folder(user_home).join("projects")).into_iter().filter(is_here);
    let describe = |path: PathBuf| places::transcript(TABLE.agent, path.file_stem()?.to_str()?, &path);
    folders.flat_map(|folder| places::files(&folder, 0, &["jsonl"])).filter_map(describe).collect()
}
