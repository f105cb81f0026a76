//! A scripted Claude Code: it makes real edits, grows a transcript, and fires the hooks around them.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};
use uuid::Uuid;

use super::{Process, Rpc, Sandbox};

pub struct Agent<'a> {
    sandbox: &'a Sandbox,
    pub session: String,
    pub cwd: PathBuf,
    pub transcript: PathBuf,
    /// With this, events go straight to the socket and not through `rgt-send`.
    pub rpc: Option<Rpc>,
    /// With this, its hooks are run by a process of its own and not by the test's.
    pub process: Option<Process>,
    turn: Option<String>,
}

/// A call whose pre hook has fired.
pub struct Call {
    pub id: String,
    tool: &'static str,
    pub input: Value,
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

impl<'a> Agent<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        Self::start_in(sandbox, sandbox.work.clone())
    }

    pub fn start_in(sandbox: &'a Sandbox, cwd: PathBuf) -> Self {
        let (session, folder) = (Uuid::new_v4().to_string(), sandbox.home.join(".claude/projects/work"));
        std::fs::create_dir_all(&folder).unwrap();
        let transcript = folder.join(format!("{session}.jsonl"));
        let mut agent = Self { sandbox, session, cwd, transcript, rpc: None, process: None, turn: None };
        agent.fire("SessionStart", json!({"source": "startup"}));
        agent
    }

    pub fn fire(&mut self, event: &str, fields: Value) {
        let common = json!({
            "hook_event_name": event, "session_id": self.session, "transcript_path": self.transcript,
            "cwd": self.cwd, "prompt_id": self.turn, "model": "scripted-model",
        });
        let payload = merged(common, fields).to_string();
        match &mut self.rpc {
            Some(rpc) => {
                let hook = json!({"id": Uuid::now_v7(), "time": jiff::Timestamp::now(), "agent": "claude", "payload": payload});
                rpc.call("hook", hook);
            }
            None => match &mut self.process {
                Some(process) => process.send(&payload),
                None => self.sandbox.send(payload.as_bytes()),
            },
        }
    }

    /// Appends a row to the transcript.
    pub fn row(&self, kind: &str, content: Value, more: Value) {
        let row = json!({
            "type": kind, "uuid": Uuid::new_v4(), "timestamp": jiff::Timestamp::now(), "cwd": self.cwd,
            "sessionId": self.session, "promptId": self.turn, "message": {"role": kind, "content": content},
        });
        let mut file = std::fs::File::options().create(true).append(true).open(&self.transcript).unwrap();
        file.write_all(format!("{}\n", merged(row, more)).as_bytes()).unwrap();
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.turn = Some(Uuid::new_v4().to_string());
        self.fire("UserPromptSubmit", json!({"prompt": text}));
        self.row("user", json!(text), json!({}));
        self
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.row("assistant", json!([{"type": "text", "text": text}]), json!({}));
        self
    }

    pub fn stop(&mut self) {
        self.say("Done.").fire("Stop", json!({}));
    }

    pub fn begin(&mut self, tool: &'static str, input: Value) -> Call {
        let call = Call { id: format!("toolu_{}", Uuid::new_v4().simple()), tool, input };
        self.fire("PreToolUse", call.fields());
        self.row(
            "assistant",
            json!([{"type": "tool_use", "id": call.id, "name": tool, "input": call.input}]),
            json!({}),
        );
        call
    }

    pub fn ask_permission(&mut self, call: &Call) {
        self.fire("PermissionRequest", json!({"tool_name": call.tool, "tool_input": call.input}));
    }

    /// Fires the post hook with these fields: `tool_response` or `error`, and perhaps `duration_ms`.
    pub fn end(&mut self, call: &Call, fields: Value) {
        let failed = fields.get("error").is_some();
        let text = fields["tool_response"]["stdout"].as_str().or(fields["error"].as_str()).unwrap_or("ok").to_owned();
        self.fire(if failed { "PostToolUseFailure" } else { "PostToolUse" }, merged(call.fields(), fields));
        self.result_row(call, &text, failed, json!({}));
    }

    pub fn result_row(&self, call: &Call, text: &str, failed: bool, more: Value) {
        self.row(
            "user",
            json!([{"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": failed}]),
            more,
        );
    }

    pub fn write(&mut self, name: &str, content: &str) -> Call {
        let path = self.cwd.join(name);
        let call = self.begin("Write", json!({"file_path": path, "content": content}));
        self.sandbox.write(&path, content);
        self.end(&call, json!({"tool_response": {"content": content}}));
        call
    }

    pub fn begin_edit(&mut self, name: &str, old: &str, new: &str) -> Call {
        self.begin("Edit", json!({"file_path": self.cwd.join(name), "old_string": old, "new_string": new}))
    }

    /// Makes the edit and fires the post hook.
    pub fn finish_edit(&mut self, call: &Call) {
        let [path, old, new] = ["file_path", "old_string", "new_string"].map(|key| call.input[key].as_str().unwrap());
        let original = self.sandbox.read(path);
        assert_eq!(original.matches(old).count(), 1, "{old:?} in {original:?}");
        self.sandbox.write(path, original.replace(old, new));
        self.end(call, json!({"tool_response": {"originalFile": original}}));
    }

    pub fn edit(&mut self, name: &str, old: &str, new: &str) -> Call {
        let call = self.begin_edit(name, old, new);
        self.finish_edit(&call);
        call
    }

    pub fn begin_bash(&mut self, command: &str) -> Call {
        self.begin("Bash", json!({"command": command}))
    }

    /// Runs the command and fires the post hook, which says that it took so long.
    pub fn finish_bash(&mut self, call: &Call, duration_ms: u64) {
        let mut shell = self.sandbox.command("sh");
        let started = std::time::Instant::now();
        let output =
            shell.current_dir(&self.cwd).args(["-c", call.input["command"].as_str().unwrap()]).output().unwrap();
        let duration_ms = duration_ms.max(started.elapsed().as_millis() as u64);
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let result = match output.status.success() {
            true => json!({"tool_response": {"stdout": stdout, "stderr": stderr}}),
            false => json!({"error": format!("{stdout}{stderr}")}),
        };
        self.end(call, merged(result, json!({"duration_ms": duration_ms})));
    }

    pub fn bash(&mut self, command: &str) -> Call {
        let call = self.begin_bash(command);
        self.finish_bash(&call, 0);
        call
    }
}

impl Call {
    fn fields(&self) -> Value {
        json!({"tool_name": self.tool, "tool_input": self.input, "tool_use_id": self.id})
    }
}
