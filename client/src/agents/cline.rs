//! Cline, whose hooks are scripts named after their events. Its CLI and its extension for editors each have a folder.

use std::path::{Path, PathBuf};

use super::own_files::OwnFiles;
use super::servers::{self, Servers};
use super::{Agent, Inspection, Plan, Removal, Sender, TranscriptFile, places};
use crate::error::Result;

pub const AGENT: Agent = Agent {
    name: "cline",
    title: "Cline",
    is_installed,
    plan,
    removal,
    inspect,
    probe: |mark, _| serde_json::json!({"hookName": "Notification", "taskId": mark}).to_string(),
    transcripts,
    history: |user_home| vec![sessions_folder(user_home)],
    servers: Servers {
        files: |user_home| {
            let usual = data_folder(user_home).join("settings/cline_mcp_settings.json");
            vec![places::named_by("CLINE_MCP_SETTINGS_PATH").unwrap_or(usual)]
        },
        obstacle: Some("it starts the servers of all projects in one folder, so answers could be another project's"),
        ..servers::USUAL
    },
};

const CLI_EVENTS: [&str; 7] =
    ["TaskStart", "TaskResume", "PreToolUse", "PostToolUse", "TaskComplete", "TaskError", "SessionShutdown"];
const EDITOR_EVENTS: [&str; 5] = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "TaskComplete", "TaskCancel"];
/// The CLI runs every script for an event, so regent's takes a name that is free.
const ENDINGS: [&str; 4] = [".sh", ".bash", ".zsh", ""];

fn folder(user_home: &Path) -> PathBuf {
    places::named_by("CLINE_DIR").unwrap_or_else(|| user_home.join(".cline"))
}

/// The extension makes it.
fn editor_folder(user_home: &Path) -> PathBuf {
    user_home.join("Documents/Cline")
}

fn data_folder(user_home: &Path) -> PathBuf {
    places::named_by("CLINE_DATA_DIR").unwrap_or_else(|| folder(user_home).join("data"))
}

fn sessions_folder(user_home: &Path) -> PathBuf {
    places::named_by("CLINE_SESSION_DATA_DIR").unwrap_or(data_folder(user_home).join("sessions"))
}

fn is_installed(user_home: &Path) -> bool {
    folder(user_home).is_dir() || editor_folder(user_home).is_dir() || crate::machine::find_program("cline").is_some()
}

/// The CLI's scripts, and the extension's if it is there.
fn scripts(user_home: &Path, home: &str) -> (OwnFiles, Option<OwnFiles>) {
    let files = |paths| OwnFiles { agent: &AGENT, paths, comment: "#", text };
    let choose = |event| {
        let names = ENDINGS.map(|ending| folder(user_home).join(format!("hooks/{event}{ending}")));
        OwnFiles::choose(&names, home).unwrap_or_else(|| names[0].clone())
    };
    let editor = Some(editor_folder(user_home)).filter(|folder| folder.is_dir());
    let editor = editor.map(|folder| files(EDITOR_EVENTS.map(|event| folder.join("Hooks").join(event)).into()));
    (files(CLI_EVENTS.map(choose).into()), editor)
}

/// Its payloads name neither the folder that commands run in nor the transcript.
fn text(_: &Path, Sender { program, home }: &Sender) -> String {
    let command = shlex::try_join([program, AGENT.name, "--home", home]).expect("a path holds no NUL");
    format!(
        r#"#!/bin/sh
sessions=${{CLINE_SESSION_DATA_DIR:-${{CLINE_DATA_DIR:-${{CLINE_DIR:-$HOME/.cline}}/data}}/sessions}}
{command} --with "cwd=$PWD" --with "sessions=$sessions" 2>/dev/null || cat >/dev/null
echo '{{"cancel":false}}'
"#
    )
}

fn plan(user_home: &Path, sender: &Sender) -> Result<Plan> {
    let (cli, editor) = scripts(user_home, &sender.home);
    let mut plan = cli.plan(sender)?;
    if let Some(Plan { edits, changes, warnings, .. }) = editor.map(|editor| editor.plan(sender)).transpose()? {
        plan.edits.extend(edits);
        plan.warnings.extend(warnings);
        plan.changes.added += changes.added;
        plan.changes.updated += changes.updated;
        plan.changes.unchanged += changes.unchanged;
    }
    Ok(plan)
}

fn removal(user_home: &Path, home: &str) -> Result<Option<Removal>> {
    let (mut all, editor) = scripts(user_home, home);
    all.paths.extend(editor.into_iter().flat_map(|editor| editor.paths));
    all.removal(home)
}

fn inspect(user_home: &Path, _: &Path, home: &str) -> Inspection {
    let (cli, editor) = scripts(user_home, home);
    let (mut found, more) = (cli.inspect(home), editor.map(|editor| editor.inspect(home)).unwrap_or_default());
    found.commands.extend(more.commands);
    found.obstacles.extend(more.obstacles);
    found
}

fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let describe = |session: PathBuf| {
        let id = session.file_name()?.to_str()?;
        let manifest = places::first_value(&session.join(format!("{id}.json")))?;
        let path = session.join(format!("{id}.messages.json"));
        places::is_within(manifest["cwd"].as_str()?, root).then(|| places::transcript(AGENT.name, id, &path))?
    };
    places::entries(&sessions_folder(user_home)).into_iter().filter_map(describe).collect()
}
