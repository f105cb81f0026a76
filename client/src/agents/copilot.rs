//! GitHub Copilot CLI, which reads every file in its `hooks` folder.

use std::path::{Path, PathBuf};

use super::hook_table::{Launch, Shape, Table};
use super::servers::{self, Servers};
use super::{Agent, TranscriptFile, places};
use crate::error::Error;

pub const AGENT: Agent = Agent {
    name: TABLE.agent,
    title: TABLE.title,
    is_installed: |user_home| folder(user_home).is_dir(),
    plan: |user_home, sender| TABLE.plan(user_home, sender, |_| super::as_warnings(switches(user_home, None))),
    removal: |user_home, home| TABLE.removal(user_home, home),
    inspect: |user_home, root, home| TABLE.inspect(user_home, home, |_| switches(user_home, Some(root))),
    probe: |mark, cwd| super::probe("Notification", mark, cwd),
    transcripts,
    history: |user_home| logs(user_home).filter(|log| log.is_file()).collect(),
    servers: Servers {
        files: |user_home| vec![folder(user_home).join("mcp-config.json")],
        fixed: &[("type", r#""local""#), ("tools", r#"["*"]"#)],
        ..servers::USUAL
    },
};

const TABLE: Table = Table {
    agent: "copilot",
    title: "GitHub Copilot CLI",
    file: |user_home| folder(user_home).join("hooks/regent.json"),
    // Under Claude Code's names, an event's payload is the same as through that agent's hooks, and is known for a copy.
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "Notification",
        "PostToolUse",
        "PostToolUseFailure",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "SessionEnd",
    ],
    shape: Shape::Flat,
    launch: Launch::ShellThatNeverFails,
    timeout: 5,
    name: None,
    allows_comments: false,
    other_keys: &[],
};

/// Other programs are called `copilot` too, so only this shows that it is installed.
fn folder(user_home: &Path) -> PathBuf {
    places::named_by("COPILOT_HOME").unwrap_or_else(|| user_home.join(".copilot"))
}

/// The first file to set the switch decides.
fn switches(user_home: &Path, root: Option<&Path>) -> Vec<Error> {
    let project = root
        .into_iter()
        .flat_map(|root| ["settings.local.json", "settings.json"].map(|name| root.join(".github/copilot").join(name)));
    let mut files = project.chain(["settings.json", "config.json"].map(|name| folder(user_home).join(name)));
    let settings = Table { allows_comments: true, ..TABLE };
    let deciding = files.find_map(|file| Some((settings.settings(&file)["disableAllHooks"].as_bool()?, file)));
    Vec::from_iter(deciding.filter(|(is_on, _)| *is_on).map(|(_, file)| {
        let cause = format!("`disableAllHooks` is true in {}, so no hook runs", file.display());
        Error::new(cause, "remove that setting, then restart Copilot")
    }))
}

/// Older versions have a file for each session, and newer ones a folder.
fn logs(user_home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let sessions = places::entries(&folder(user_home).join("session-state"));
    sessions.into_iter().map(|session| if session.is_dir() { session.join("events.jsonl") } else { session })
}

fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let describe = |path: PathBuf| {
        let start = places::first_value(&path)?;
        let id = start["data"]["sessionId"].as_str()?;
        places::is_within(start["data"]["context"]["cwd"].as_str()?, root)
            .then(|| places::transcript(TABLE.agent, id, &path))?
    };
    logs(user_home).filter_map(describe).collect()
}
