//! Puts a copied conversation where its agent will find it, as a new file, and says how to resume it.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::{Timestamp, Zoned};
use regent_protocol::Resumable;

use super::{claude, codex, gemini, opencode, places};
use crate::error::{Error, Result};
use crate::view::shell_word;

pub struct Written {
    pub path: PathBuf,
    /// To be run one after the other, in the conversation's folder.
    pub commands: Vec<String>,
}

pub fn write(conversation: &Resumable) -> Result<Written> {
    let Resumable { agent, session, cwd, file } = conversation;
    let (user, cwd) = (crate::machine::user()?, &cwd.0);
    let failed = |error: io::Error| {
        Error::new(
            format!("cannot write the conversation for {agent}: {error}"),
            "check its folder's permissions and the disk",
        )
    };
    let (home, word) = (user.home_dir(), |path: &Path| shell_word(&path.to_string_lossy()));
    let (path, commands) = match agent.as_str() {
        "claude" => {
            let name = claude::folder_name(cwd);
            let path = claude::config_folder(home).join("projects").join(&name).join(format!("{session}.jsonl"));
            // It would look under a name with a hash of its own.
            let target = if name.len() < claude::FOLDER_NAME_LIMIT { session.clone() } else { word(&path) };
            (path, vec![format!("claude --resume {target}")])
        }
        "codex" => {
            let name = Zoned::now().strftime("sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S").to_string();
            (codex::folder(home).join(format!("{name}-{session}.jsonl")), vec![format!("codex resume {session}")])
        }
        "gemini" => {
            let name = format!("chats/session-{}-{session:.8}.jsonl", Timestamp::now().strftime("%Y-%m-%dT%H-%M"));
            let project = gemini_project(&gemini::folder(home), cwd, session).map_err(failed)?;
            (project.join(name), vec![format!("gemini --resume {session}")])
        }
        "opencode" => {
            // Only OpenCode itself writes its database.
            let path = opencode::folder(home, "XDG_DATA_HOME", ".local/share").join(format!("regent/{session}.json"));
            let commands = vec![format!("opencode import {}", word(&path)), format!("opencode --session {session}")];
            (path, commands)
        }
        _ => return Err(Error::new(format!("this rgt cannot resume {agent}"), "install rgt and regentd together")),
    };
    create(&path, file.as_bytes()).map_err(failed)?;
    Ok(Written { path, commands })
}

/// The file is whole or absent, private, and never replaces another.
fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    new.as_file().sync_all()?;
    Ok(new.persist_noclobber(path).map(drop)?)
}

/// The folder for a project's chats. Gemini CLI takes the one that its list names, or else any that is marked as the
/// project's.
fn gemini_project(top: &Path, cwd: &Path, session: &str) -> io::Result<PathBuf> {
    let list = fs::read_to_string(top.join("projects.json")).unwrap_or_default();
    let list: serde_json::Value = serde_json::from_str(list.trim_start_matches('\u{feff}')).unwrap_or_default();
    let is_marked =
        |project: &Path| Some(Path::new(fs::read_to_string(project.join(".project_root")).ok()?.trim()) == cwd);
    let listed = list["projects"][&*cwd.to_string_lossy()].as_str().map(|name| top.join("tmp").join(name));
    let marked = || places::entries(&top.join("tmp")).into_iter().find(|project| is_marked(project) == Some(true));
    if let Some(project) = listed.filter(|project| is_marked(project) != Some(false)).or_else(marked) {
        return Ok(project);
    }
    let project = top.join(format!("tmp/fork-{session:.8}"));
    create(&project.join(".project_root"), cwd.as_os_str().as_encoded_bytes())?;
    Ok(project)
}
