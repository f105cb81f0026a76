//! Plays a recording of a real agent into a sandbox: its files, its transcripts and its hooks, in order.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Sandbox;

pub struct Recording {
    agent: String,
    pub(super) folder: PathBuf,
    pub hooks: Vec<Value>,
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

/// The times of a row, and of the calls in it.
fn times(row: &mut Value) -> Vec<(f64, &mut Value)> {
    let mut found = Vec::new();
    for (key, value) in row.as_object_mut().unwrap() {
        match (key.as_str(), value) {
            ("timestamp", value) => found.extend(seconds(value).zip(Some(value))),
            ("toolCalls", Value::Array(calls)) => found.extend(calls.iter_mut().flat_map(times)),
            _ => {}
        }
    }
    found
}

fn seconds(time: &Value) -> Option<f64> {
    Some(time.as_str()?.parse::<Timestamp>().ok()?.as_duration().as_secs_f64())
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

pub(super) fn change_files(sandbox: &Sandbox, before: &Value, after: &Value) {
    for (name, text) in after.as_object().unwrap().iter().filter(|(name, text)| before[name] != **text) {
        if before[name].is_null() {
            // A barrier that nobody waits for would find it empty, a state that the recording does not have.
            let (staged, path) = (sandbox.root.join("staged"), sandbox.work.join(name));
            sandbox.write(&staged, text.as_str().unwrap());
            std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::rename(staged, path)).unwrap();
        } else {
            sandbox.write(name, text.as_str().unwrap());
        }
    }
    for name in before.as_object().unwrap().keys().filter(|name| after.get(name).is_none()) {
        std::fs::remove_file(sandbox.work.join(name)).unwrap();
    }
}

impl Recording {
    pub fn named(agent: &str, scenario: &str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(agent).join(scenario);
        Self { agent: agent.into(), hooks: rows(&folder.join("hooks.jsonl")), folder }
    }

    /// The workspace before the agent started.
    pub fn first_files(&self) -> Vec<(&str, &str)> {
        let files = self.hooks[0]["files"].as_object().unwrap();
        files.iter().map(|(name, text)| (name.as_str(), text.as_str().unwrap())).collect()
    }

    /// Leaves the files as the agent did, and its transcripts in its own folder, which is returned. Unless
    /// `is_local`, they still speak of the workspace that they were recorded in.
    pub fn leave_behind(&self, sandbox: &Sandbox, is_local: bool) -> PathBuf {
        change_files(sandbox, &self.hooks[0]["files"], &self.hooks.last().unwrap()["files"]);
        let work = if is_local { sandbox.work.to_str().unwrap() } else { "/far/away" };
        if self.agent == "opencode" {
            return self.leave_database(sandbox, work.as_ref());
        }
        let first = self
            .hooks
            .iter()
            .map(|hook| &hook["payload"])
            .find(|payload| payload["transcript_path"].is_string())
            .unwrap();
        let named = Path::new(first["transcript_path"].as_str().unwrap()).strip_prefix("/home/user").unwrap();
        let (folder, recorded) = (sandbox.home.join(named.parent().unwrap()), self.folder.join("transcripts"));
        for file in files_below(&recorded) {
            let text = std::fs::read_to_string(&file).unwrap().replace("/workspace", work);
            sandbox.write(folder.join(file.strip_prefix(&recorded).unwrap()), text);
        }
        if self.agent == "gemini" && is_local {
            sandbox.write(
                folder.with_file_name(".project_root"),
                first["cwd"].as_str().unwrap().replace("/workspace", work),
            );
        }
        folder
    }

    /// Installs the agent's hooks, and fires those that were registered, as it would.
    pub fn play(&self, sandbox: &Sandbox) {
        if self.agent == "opencode" {
            return self.play_to_plugin(sandbox);
        }
        self.fire(sandbox, &self.install(sandbox));
    }

    /// Returns the agent's settings.
    pub fn install(&self, sandbox: &Sandbox) -> Value {
        let installed = sandbox.json(&["init", "--no-import", "--agent", &self.agent]);
        let settings = sandbox.read(installed["agents"][0]["settings"].as_str().unwrap());
        serde_json::from_str(&settings).unwrap()
    }

    pub fn fire(&self, sandbox: &Sandbox, settings: &Value) {
        let mut player = Player { sandbox, recording: self, moments: Vec::new(), rows_written: BTreeMap::new() };
        let mut before = &self.hooks[0]["files"];
        for hook in &self.hooks {
            change_files(sandbox, before, &hook["files"]);
            before = &hook["files"];
            let payload = &hook["payload"];
            player.moments.push((hook["time"].as_f64().unwrap(), Timestamp::now()));
            player.grow_transcripts(hook);
            let entry = &settings["hooks"][payload["hook_event_name"].as_str().unwrap()][0]["hooks"][0];
            if entry.is_object() {
                sandbox.fire(entry, player.localised(&payload.to_string()).as_bytes());
            }
        }
    }
}

impl Player<'_> {
    fn localised(&self, text: &str) -> String {
        let [work, home] = [&self.sandbox.work, &self.sandbox.home].map(|path| path.to_str().unwrap());
        text.replace("/workspace", work).replace("/home/user", home)
    }

    /// The transcript that a hook names grows by the count, and those of subagents by the clock.
    fn grow_transcripts(&mut self, hook: &Value) {
        let (payload, recorded) = (&hook["payload"], self.recording.folder.join("transcripts"));
        let Some(named) = payload["transcript_path"].as_str().map(Path::new) else { return };
        let (folder, name) = (named.parent().unwrap(), Path::new(named.file_name().unwrap()));
        self.grow(folder, name, |at, _| at < hook["transcript_lines"].as_u64().unwrap() as usize);

        let beside =
            payload["agent_transcript_path"].as_str().and_then(|path| Path::new(path).strip_prefix(folder).ok());
        let below = files_below(&recorded.join(payload["session_id"].as_str().unwrap()));
        for name in below.iter().map(|path| path.strip_prefix(&recorded).unwrap()).chain(beside) {
            self.grow(folder, name, |_, row| times(row).iter().all(|(time, _)| Some(*time) <= hook["time"].as_f64()));
        }
    }

    /// Appends a transcript's next rows, as long as they are due.
    fn grow(&mut self, folder: &Path, name: &Path, is_due: impl Fn(usize, &mut Value) -> bool) {
        let path = PathBuf::from(self.localised(folder.join(name).to_str().unwrap()));
        let rows = rows(&self.recording.folder.join("transcripts").join(name));
        for (at, mut row) in rows.into_iter().enumerate().skip(self.rows_written.get(name).copied().unwrap_or(0)) {
            if !is_due(at, &mut row) {
                break;
            }
            self.rows_written.insert(name.to_owned(), at + 1);
            for (time, field) in times(&mut row) {
                let next_hook = self.moments.iter().find(|(recorded, _)| *recorded >= time);
                *field = json!(next_hook.or(self.moments.last()).unwrap().1);
            }
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let mut file = std::fs::File::options().create(true).append(true).open(&path).unwrap();
            file.write_all(self.localised(&format!("{row}\n")).as_bytes()).unwrap();
        }
    }
}

/// For recordings that have the agent's `home/`, and whose hooks do not say how long a transcript was.
impl Recording {
    /// Calls `fire` with each event's name and payload, once the rows from over `lag` seconds before it are written.
    /// At a turn's end none lags.
    pub fn play_by_the_clock(&self, sandbox: &Sandbox, lag: f64, fire: impl Fn(&str, &str)) {
        let mut player = Player { sandbox, recording: self, moments: Vec::new(), rows_written: BTreeMap::new() };
        let mut before = &self.hooks[0]["files"];
        for hook in &self.hooks {
            change_files(sandbox, before, &hook["files"]);
            before = &hook["files"];
            let time = hook["time"].as_f64().unwrap();
            player.moments.push((time, Timestamp::now()));
            player.write_home(if hook["event"] == "Stop" { time } else { time - lag });
            fire(hook["event"].as_str().unwrap(), &player.localised(&hook["payload"].to_string()));
        }
        player.write_home(f64::MAX);
    }

    /// Leaves the workspace and the home as the agent did, with no hook fired.
    pub fn leave_traces(&self, sandbox: &Sandbox) {
        self.play_by_the_clock(sandbox, 0.0, |_, _| {});
    }
}

impl Player<'_> {
    fn write_home(&self, until: f64) {
        let home = self.recording.folder.join("home");
        let due = |mut row: Value| {
            let time = seconds(&row["timestamp"]).or(row["ts"].as_f64().map(|ms| ms / 1000.0)).unwrap();
            let next = self.moments.iter().find(|(recorded, _)| *recorded >= time).or(self.moments.last()).unwrap().1;
            match row["ts"].is_number() {
                true => row["ts"] = next.as_millisecond().into(),
                false => row["timestamp"] = json!(next),
            }
            (time <= until).then_some(row)
        };
        for file in files_below(&home) {
            let text = std::fs::read_to_string(&file).unwrap();
            let text = match serde_json::from_str::<Value>(&text) {
                Ok(Value::Object(mut document)) if document.contains_key("messages") => {
                    let messages = document.remove("messages").unwrap().as_array().unwrap().clone();
                    let messages = Value::from_iter(messages.into_iter().map_while(due));
                    format!(
                        r#"{},"messages":{messages}}}"#,
                        Value::from(document).to_string().strip_suffix('}').unwrap()
                    )
                }
                Ok(_) => text,
                Err(_) => rows(&file).into_iter().map_while(due).map(|row| format!("{row}\n")).collect(),
            };
            let name = Path::new("/home/user").join(file.strip_prefix(&home).unwrap());
            let (path, text) = (PathBuf::from(self.localised(name.to_str().unwrap())), self.localised(&text));
            let written = std::fs::read_to_string(&path).unwrap_or_default();
            match text.strip_prefix(&written).filter(|_| !written.is_empty()) {
                Some(more) => {
                    std::fs::File::options().append(true).open(&path).unwrap().write_all(more.as_bytes()).unwrap()
                }
                None => self.sandbox.write(&path, text),
            }
        }
    }
}
