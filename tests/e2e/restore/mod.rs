//! Taking changes back: `docs/restore.md`, case by case, and what these tests share.

mod faults;
mod git;
mod random;
mod reports;
mod revert;
mod rewind;
mod safety;
mod states;

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::rig::Sandbox;

/// Each file, link and folder, with its mode and bytes.
pub type Picture = BTreeMap<PathBuf, (String, String)>;

pub fn picture(folder: &Path) -> Picture {
    let (mut picture, mut pending) = (Picture::new(), vec![folder.to_owned()]);
    while let Some(inner) = pending.pop() {
        for entry in inner.read_dir().unwrap().map(Result::unwrap) {
            let (path, found) = (entry.path(), entry.metadata().unwrap());
            let bytes = match found.file_type() {
                _ if entry.file_name() == ".git" || entry.file_name() == ".regent" => continue,
                kind if kind.is_symlink() => path.read_link().unwrap().into_os_string().into_vec(),
                kind if kind.is_file() => std::fs::read(&path).unwrap(),
                _ => Vec::new(),
            };
            let mode = format!("{:o}", found.permissions().mode());
            picture.insert(path.strip_prefix(folder).unwrap().into(), (mode, bytes.escape_ascii().to_string()));
            pending.extend(found.is_dir().then_some(path));
        }
    }
    picture
}

pub fn numbered(lines: usize) -> String {
    (1..=lines).map(|line| format!("line {line}.\n")).collect()
}

/// The result of an operation that must be refused and change nothing, and its error.
#[track_caller]
fn refused(sandbox: &Sandbox, arguments: &[&str]) -> (Value, String) {
    let (before, steps) = (picture(&sandbox.work), sandbox.steps().len());
    let error = sandbox.fails(arguments);
    let result: Value = serde_json::from_slice(&sandbox.rgt(&[arguments, &["--json"]].concat()).stdout).unwrap();
    assert!(result["status"] == "refused" && error.contains("nothing was changed"), "{result}: {error}");
    assert_eq!((picture(&sandbox.work), sandbox.steps().len()), (before, steps));
    (result, error)
}

/// Each file that an operation left, and why.
fn left(result: &Value) -> Vec<String> {
    let text = |left: &Value| format!("{} {}", left["path"].as_str().unwrap(), left["because"].as_str().unwrap());
    result["left"].as_array().unwrap().iter().map(text).collect()
}

/// The id of the call that the session's ref names.
fn head(sandbox: &Sandbox, session: &str) -> Option<String> {
    let sessions = sandbox.json(&["sessions"])["sessions"].take();
    let head = sessions.as_array().unwrap().iter().find(|row| row["session"] == session).unwrap()["head"].as_str()?;
    sandbox.json(&["show", head])["tool_call_id"].as_str().map(String::from)
}
