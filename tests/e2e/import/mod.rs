//! `rgt import`, and the import that `rgt init` ends with.

mod commits;
mod discovery;
mod entire;
mod files;
mod lines;
pub mod notes;
mod repeats;
mod search;

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::rig::Sandbox;

/// A finished Claude Code transcript, written with no hooks.
#[derive(Clone)]
struct Past {
    session: String,
    cwd: PathBuf,
    time: Timestamp,
    rows: Vec<Value>,
}

fn hours_ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

fn commit(sandbox: &Sandbox, hours: i64) {
    sandbox.sh(&format!("git init -q; git add -A; GIT_COMMITTER_DATE={:.0} git commit -qm work", hours_ago(hours)));
}

/// Enrolled with these files committed just now.
fn import(files: &[(&str, &str)], pasts: &[&Past]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    import_into(&sandbox, pasts);
    sandbox
}

fn import_into(sandbox: &Sandbox, pasts: &[&Past]) -> Value {
    let folder = sandbox.root.join("transcripts");
    pasts.iter().for_each(|past| drop(past.save(sandbox, &folder)));
    sandbox.json(&["import", folder.to_str().unwrap()])
}

impl Past {
    /// It began five hours ago, on another machine.
    fn new(session: &str) -> Self {
        Self::at(session, "/far/away/app")
    }

    fn at(session: &str, cwd: impl Into<PathBuf>) -> Self {
        Self { session: session.into(), cwd: cwd.into(), time: hours_ago(5), rows: Vec::new() }
    }

    fn row(&mut self, kind: &str, content: Value, more: Value) -> &mut Self {
        self.time += SignedDuration::from_secs(1);
        let id = format!("{}-{}", self.session, self.rows.len());
        let mut row = json!({"type": kind, "uuid": id, "sessionId": self.session, "cwd": self.cwd, "timestamp": self.time,
            "message": {"id": id, "role": kind, "model": "model-1", "content": content, "usage": {"output_tokens": 7}}});
        row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.rows.push(row);
        self
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        self.row("user", json!(text), json!({}))
    }

    fn call(&mut self, tool: &str, input: Value, output: &str, failed: bool) -> &mut Self {
        let id = format!("toolu_{}_{}", self.session, self.rows.len());
        self.row("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]), json!({}));
        let result = json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}]);
        self.row("user", result, json!({}))
    }

    fn write(&mut self, name: &str, content: &str) -> &mut Self {
        self.call("Write", json!({"file_path": self.cwd.join(name), "content": content}), "done", false)
    }

    fn edit(&mut self, name: &str, old: &str, new: &str) -> &mut Self {
        self.call(
            "Edit",
            json!({"file_path": self.cwd.join(name), "old_string": old, "new_string": new}),
            "done",
            false,
        )
    }

    fn text(&self) -> String {
        self.rows.iter().map(|row| format!("{row}\n")).collect()
    }

    fn save(&self, sandbox: &Sandbox, folder: &Path) -> PathBuf {
        let path = folder.join(format!("{}.jsonl", self.session));
        sandbox.write(&path, self.text());
        path
    }
}

/// The command lines of the git processes that regent starts during `work`.
fn git_runs(sandbox: &Sandbox, work: impl FnOnce()) -> Vec<String> {
    let log = sandbox.root.join("git.log");
    sandbox.write(&log, "");
    sandbox.sh(&format!("git config --global trace2.normalTarget {}", log.display()));
    work();
    sandbox.sh("git config --global --unset trace2.normalTarget");
    sandbox.read(&log).lines().filter(|line| line.contains(" start ")).map(String::from).collect()
}
