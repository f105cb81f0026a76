//! Claude Code: its user-level settings, and the events that regent needs from it.

use std::path::{Path, PathBuf};

use regent_protocol::{OsPath, TranscriptFile};
use serde_json::{Value, json};

use super::hook_table::{self, Flaw, Owner, Registration};
use super::{Agent, Inspection, Plan, Removal, Sender, SettingsFile};
use crate::error::{Error, Result};

pub const AGENT: Agent =
    Agent { name: "claude", title: "Claude Code", is_installed, plan, removal, inspect, probe, transcripts };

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

/// A longer name of a folder of transcripts is cut here, and a hash is added.
const FOLDER_NAME_LIMIT: usize = 200;

fn config_folder(user_home: &Path) -> PathBuf {
    std::env::var_os("CLAUDE_CONFIG_DIR").filter(|set| !set.is_empty()).map_or(user_home.join(".claude"), PathBuf::from)
}

fn is_installed(user_home: &Path) -> bool {
    config_folder(user_home).is_dir() || crate::machine::find_program("claude").is_some()
}

/// Claude Code silently ignores the whole file if it has a comment, a trailing comma or a misshapen hook. Hooks added
/// to such a file would record nothing, so it is refused.
fn plan(user_home: &Path, sender: &Sender) -> Result<Plan> {
    let file = SettingsFile::read(config_folder(user_home).join("settings.json"))?;
    let registration = Registration { agent: AGENT.name, events: EVENTS, sender };
    let merged = hook_table::merge(&file.text, &registration)
        .map_err(|flaw| ignored(&file.path, &flaw, " and run `rgt init` again"))?;
    let disabled = merged.hooks_disabled.then(|| {
        format!("`disableAllHooks` is true in {}: nothing is recorded until you remove it", file.path.display())
    });
    Plan::new(file, merged.text, merged.changes, disabled.into_iter().collect())
}

fn ignored(path: &Path, flaw: &Flaw, then: &str) -> Error {
    Error::new(
        format!("{}: line {}, column {}: {}", path.display(), flaw.line, flaw.column, flaw.why),
        format!("Claude Code ignores a file like this, hooks included; correct it{then}"),
    )
}

fn removal(user_home: &Path, home: &str) -> Result<Option<Removal>> {
    let file = SettingsFile::read(config_folder(user_home).join("settings.json"))?;
    if !file.text.contains("rgt-send") {
        return Ok(None);
    }
    let (text, hooks) = hook_table::remove(&file.text, Owner { agent: AGENT.name, home })
        .map_err(|flaw| ignored(&file.path, &flaw, " and run `rgt uninstall` again"))?;
    if hooks == 0 {
        return Ok(None);
    }
    file.check_writable()?;
    Ok(Some(Removal::new(file, text, hooks)))
}

fn inspect(user_home: &Path, root: &Path, home: &str) -> Inspection {
    let settings = config_folder(user_home).join("settings.json");
    let owner = Owner { agent: AGENT.name, home };
    let installed = SettingsFile::read(settings.clone())
        .and_then(|file| hook_table::installed(&file.text, owner).map_err(|flaw| ignored(&settings, &flaw, "")));
    let mut found = Inspection { settings, ..Inspection::default() };
    match installed {
        Err(error) => found.obstacles.push(error),
        Ok(installed) => {
            let missing: Vec<&str> =
                EVENTS.iter().copied().filter(|event| installed.iter().all(|(known, _)| known != event)).collect();
            if !missing.is_empty() {
                let which = if installed.is_empty() { String::new() } else { format!(" for {}", missing.join(", ")) };
                let cause = format!("{} has no hook of regent's{which}", found.settings.display());
                found.obstacles.push(Error::new(cause, "run `rgt init`, then restart Claude Code"));
            }
            for (_, command) in installed {
                match found.commands.iter_mut().find(|(known, _)| *known == command) {
                    Some((_, events)) => *events += 1,
                    None => found.commands.push((command, 1)),
                }
            }
        }
    }
    found.obstacles.extend(overrides(&found.settings, root));
    found
}

/// The switches that turn the user's hooks off. Of the files that set one, the first here decides.
fn overrides(user_settings: &Path, root: &Path) -> Vec<Error> {
    let managed = managed_settings();
    let own = [root.join(".claude/settings.local.json"), root.join(".claude/settings.json"), user_settings.to_owned()];
    let deciding = |files: &[PathBuf], switch: &str| {
        let value = |path: &PathBuf| {
            let settings: Value = serde_json::from_str(&SettingsFile::read(path.clone()).ok()?.text).ok()?;
            Some((settings[switch].as_bool()?, path.clone()))
        };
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
    let named = std::env::var_os("CLAUDE_CODE_MANAGED_SETTINGS_PATH").filter(|set| !set.is_empty());
    let folder = named.map_or(PathBuf::from(usual), PathBuf::from);
    let mut files: Vec<PathBuf> = children(&folder.join("managed-settings.d"), "json").collect();
    files.sort_by(|a, b| b.cmp(a));
    files.push(folder.join("managed-settings.json"));
    files
}

fn probe(mark: &str, cwd: &Path) -> String {
    json!({"hook_event_name": "Notification", "session_id": mark, "cwd": cwd.to_string_lossy()}).to_string()
}

/// Their folder is named after the one that the session started in, with dashes for all but letters and digits.
fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let dashed = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let start: String = root.to_string_lossy().encode_utf16().map(dashed).take(FOLDER_NAME_LIMIT).collect();
    let folders = std::fs::read_dir(config_folder(user_home).join("projects")).into_iter().flatten().flatten();
    let folders = folders.filter(|folder| folder.file_name().to_string_lossy().starts_with(&start));
    let describe = |path: PathBuf| {
        let (session, path) = (path.file_stem()?.to_str()?.to_owned(), std::path::absolute(&path).ok()?);
        Some(TranscriptFile { agent: AGENT.name.into(), session, path: OsPath(path) })
    };
    folders.flat_map(|folder| children(&folder.path(), "jsonl")).filter_map(describe).collect()
}

fn children(folder: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}
