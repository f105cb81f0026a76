//! Cursor, the editor and its CLI, which read the same `hooks.json`.

use std::path::{Path, PathBuf};

use super::hook_table::{Dialect, Launch, Shape, Table};
use super::servers::{self, Servers};
use super::{Agent, TranscriptFile, places};
use crate::machine::find_program;

pub const AGENT: Agent = Agent {
    name: TABLE.agent,
    title: TABLE.title,
    is_installed: |user_home| folder(user_home).is_dir() || find_program("cursor-agent").is_some(),
    plan: |user_home, sender| TABLE.plan(user_home, sender, |_| Vec::new()),
    removal: |user_home, home| TABLE.removal(user_home, home),
    inspect: |user_home, _, home| TABLE.inspect(user_home, home, |_| Vec::new()),
    probe: |mark, cwd| super::probe("workspaceOpen", mark, cwd),
    transcripts,
    history: |user_home| {
        let projects = places::entries(&folder(user_home).join("projects"));
        projects.into_iter().map(|project| project.join("agent-transcripts")).collect()
    },
    servers: Servers {
        files: |user_home| vec![folder(user_home).join("mcp.json")],
        dialect: Some(Dialect::Comments),
        fixed: &[("type", r#""stdio""#)],
        project: Some("${workspaceFolder}"),
        ..servers::USUAL
    },
};

const TABLE: Table = Table {
    agent: "cursor",
    title: "Cursor",
    file: |user_home| folder(user_home).join("hooks.json"),
    events: &[
        "sessionStart",
        "beforeSubmitPrompt",
        "afterAgentThought",
        "afterAgentResponse",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "stop",
        "sessionEnd",
    ],
    shape: Shape::Flat,
    // It counts silence as a failure. This answer grants no permission, so its own questions are still asked.
    launch: Launch::Answering(r#"{"continue":true}"#),
    timeout: 5,
    name: None,
    allows_comments: true,
    other_keys: &[],
};

fn folder(user_home: &Path) -> PathBuf {
    user_home.join(".cursor")
}

/// A workspace's folder is named after the runs of letters and digits in its path.
fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let words = |path: &Path| {
        let name = path.to_string_lossy();
        Vec::from_iter(
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(String::from),
        )
    };
    let is_here = |project: &PathBuf| words(project.file_name().unwrap_or_default().as_ref()).starts_with(&words(root));
    let projects = places::entries(&folder(user_home).join("projects")).into_iter().filter(is_here);
    let files = projects.flat_map(|project| places::files(&project.join("agent-transcripts"), 2, &["jsonl"]));
    files.filter_map(|path| places::transcript(TABLE.agent, path.file_stem()?.to_str()?, &path)).collect()
}
