//! OpenCode's side of regent's plugin, run by Node, and the recordings of the real program.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::replay::change_files;
use super::{Recording, Sandbox};

pub const PLUGIN: &str = ".config/opencode/plugins/regent.js";

const MAKE_DATABASE: &str = "
import json, sqlite3, sys
database, folder, work = sqlite3.connect(sys.argv[1]), sys.argv[2], sys.argv[3]
database.executescript(open(f'{folder}/../schema.sql').read())
for table in 'session', 'message', 'part':
    for row in (json.loads(line.replace('/workspace', work)) for line in open(f'{folder}/{table}.jsonl')):
        database.execute(f'INSERT INTO {table} ({\", \".join(row)}) VALUES (:{\", :\".join(row)})', row)
database.commit()
";

/// It quits in good order when dropped.
pub struct Host(Child);

impl Host {
    /// Installs the plugin, and starts a process for it. The first callback must be `plugin.load`.
    pub fn start(sandbox: &Sandbox) -> Self {
        if !sandbox.home.join(PLUGIN).exists() {
            sandbox.ok(&["init", "--agent", "opencode", "--no-import"]);
        }
        let mut node = sandbox.command("node");
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/rig/opencode.mjs")).arg(sandbox.home.join(PLUGIN));
        Self(node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("these tests need Node"))
    }

    /// Returns when OpenCode would go on.
    pub fn call(&mut self, event: &str, payload: &Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{}", json!({"event": event, "payload": payload})).unwrap();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let status = self.0.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the plugin brought its host down");
    }
}

impl Recording {
    /// The rows of `hooks`, `session`, `message` or `part`, as if the agent had worked in `work`.
    pub fn rows(&self, name: &str, work: &Path) -> Vec<Value> {
        let text = std::fs::read_to_string(self.folder.join(format!("{name}.jsonl"))).unwrap();
        let text = text.replace("/workspace", work.to_str().unwrap());
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(super) fn play_to_plugin(&self, sandbox: &Sandbox) {
        let (mut host, hooks) = (Host::start(sandbox), self.rows("hooks", &sandbox.work));
        for (hook, before) in hooks.iter().zip(hooks[..1].iter().chain(&hooks)) {
            change_files(sandbox, &before["files"], &hook["files"]);
            host.call(hook["event"].as_str().unwrap(), &hook["payload"]);
        }
    }

    /// Builds the database where OpenCode keeps it, as if it had worked in `work`.
    pub fn leave_database(&self, sandbox: &Sandbox, work: &Path) -> std::path::PathBuf {
        let folder = sandbox.home.join(".local/share/opencode");
        std::fs::create_dir_all(&folder).unwrap();
        let mut python = sandbox.command("python3");
        python.args(["-c", MAKE_DATABASE]).args([&folder.join("opencode.db"), &self.folder, work]);
        assert!(python.status().unwrap().success());
        folder
    }
}
