//! Pi has no command hooks. It loads regent's extension, which is one file in its user-level folder.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::own_files::OwnFiles;
use super::servers::{self, Servers};
use super::{Agent, TranscriptFile, places, plugin};

pub const AGENT: Agent = Agent {
    name: "pi",
    title: "Pi",
    // Other programs are called `pi` too.
    is_installed: |user_home| folder(user_home).is_dir(),
    plan: |user_home, sender| extension(user_home, &sender.home).plan(sender),
    removal: |user_home, home| extension(user_home, home).removal(home),
    inspect: |user_home, _, home| extension(user_home, home).inspect(home),
    probe: |mark, cwd| {
        json!({"event": {"type": "probe"}, "session_id": mark, "cwd": cwd.to_string_lossy()}).to_string()
    },
    transcripts,
    history: |user_home| vec![sessions_folder(user_home)],
    servers: Servers { files: |user_home| vec![folder(user_home).join("mcp.json")], ..servers::USUAL },
};

fn folder(user_home: &Path) -> PathBuf {
    places::named_by("PI_CODING_AGENT_DIR").unwrap_or_else(|| user_home.join(".pi/agent"))
}

fn sessions_folder(user_home: &Path) -> PathBuf {
    places::named_by("PI_CODING_AGENT_SESSION_DIR").unwrap_or_else(|| folder(user_home).join("sessions"))
}

fn extension(user_home: &Path, home: &str) -> OwnFiles {
    let paths = vec![plugin::path(&folder(user_home).join("extensions"), home)];
    OwnFiles {
        agent: &AGENT,
        paths,
        comment: "//",
        text: |_, sender| plugin::text(include_str!("extension.js"), sender),
    }
}

fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let describe = |path: PathBuf| {
        let header = places::first_value(&path)?;
        let id = header["id"].as_str()?;
        places::is_within(header["cwd"].as_str()?, root).then(|| places::transcript(AGENT.name, id, &path))?
    };
    places::files(&sessions_folder(user_home), 1, &["jsonl"]).into_iter().filter_map(describe).collect()
}
