//! Plays a recording of the real Claude Code into a sandbox: its files, its transcripts and its hooks, in order.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Sandbox;

pub struct Recording {
    folder: PathBuf,
    hooks: Vec<Value>,
}

struct Player<'a> {
    sandbox: &'a Sandbox,
    recording: &'a Recording,
    /// For each hook so far: its recorded time, and the moment that stands for it.
    moments: Vec<(f64, Timestamp)>,
    rows_written: BTreeMap<PathBuf, usize>,
}

fn rows(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn seconds(row: &Value) -> Option<f64> {
    Some(row["timestamp"].as_str()?.parse::<Timestamp>().ok()?.as_duration().as_secs_f64())
}

impl Recording {
    pub fn named(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/claude").join(name);
        Self { hooks: rows(&folder.join("hooks.jsonl")), folder }
    }

    /// The workspace before the agent started.
    pub fn first_files(&self) -> Vec<(&str, &str)> {
        let files = self.hooks[0]["files"].as_object().unwrap();
        files.iter().map(|(name, text)| (name.as_str(), text.as_str().unwrap())).collect()
    }

    /// Fires only the hooks that `rgt init` registered.
    pub fn play(&self, sandbox: &Sandbox) {
        let settings: Value = serde_json::from_str(&sandbox.read(sandbox.home.join(".claude/settings.json"))).unwrap();
        let mut player = Player { sandbox, recording: self, moments: Vec::new(), rows_written: BTreeMap::new() };
        let mut before = &self.hooks[0]["files"];
        for hook in &self.hooks {
            player.change_files(before, &hook["files"]);
            before = &hook["files"];
            let (time, payload) = (hook["time"].as_f64().unwrap(), &hook["payload"]);
            player.moments.push((time, Timestamp::now()));
            let transcript = Path::new(payload["transcript_path"].as_str().unwrap());
            player.grow(transcript, "", |_| hook["transcript_lines"].as_u64().unwrap() as usize);
            if let Some(subagent) = payload["agent_id"].as_str() {
                let so_far = |rows: &[Value]| rows.iter().take_while(|row| seconds(row) <= Some(time)).count();
                player.grow(transcript, subagent, so_far);
            }
            if settings["hooks"].get(payload["hook_event_name"].as_str().unwrap()).is_some() {
                sandbox.send(player.localised(&payload.to_string()).as_bytes());
            }
        }
    }
}

impl Player<'_> {
    fn localised(&self, text: &str) -> String {
        let [work, home] = [&self.sandbox.work, &self.sandbox.home].map(|path| path.to_str().unwrap());
        text.replace("/workspace", work).replace("/home/user", home)
    }

    fn change_files(&self, before: &Value, after: &Value) {
        for (name, text) in after.as_object().unwrap().iter().filter(|(name, text)| before[name] != **text) {
            self.sandbox.write(name, text.as_str().unwrap());
        }
        for name in before.as_object().unwrap().keys().filter(|name| after.get(name).is_none()) {
            std::fs::remove_file(self.sandbox.work.join(name)).unwrap();
        }
    }

    /// Appends rows to a session's transcript, or to its subagent's, until it has `count` of them.
    fn grow(&mut self, session: &Path, subagent: &str, count: impl Fn(&[Value]) -> usize) {
        let path = match subagent {
            "" => session.to_owned(),
            id => session.with_extension("").join(format!("subagents/agent-{id}.jsonl")),
        };
        let name = path.strip_prefix(session.parent().unwrap()).unwrap();
        let mut rows = rows(&self.recording.folder.join("transcripts").join(name));
        rows.truncate(count(&rows));
        let written = self.rows_written.insert(path.clone(), rows.len()).unwrap_or(0);
        let path = PathBuf::from(self.localised(path.to_str().unwrap()));
        for mut row in rows.into_iter().skip(written) {
            if let Some(time) = seconds(&row) {
                let next_hook = self.moments.iter().find(|(recorded, _)| *recorded >= time);
                row["timestamp"] = json!(next_hook.or(self.moments.last()).unwrap().1);
            }
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let mut file = std::fs::File::options().create(true).append(true).open(&path).unwrap();
            file.write_all(self.localised(&format!("{row}\n")).as_bytes()).unwrap();
        }
    }
}
