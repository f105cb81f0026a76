//! The installed plugin, given callbacks in the shapes that the recordings show.

use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::rig::opencode::Host;
use crate::rig::{Sandbox, column};

const SESSION: &str = "ses_one";

struct Chat<'a> {
    sandbox: &'a Sandbox,
    host: Host,
    count: u64,
    prompt: String,
    reply: Value,
}

impl<'a> Chat<'a> {
    fn open(sandbox: &'a Sandbox) -> Self {
        let mut host = Host::start(sandbox);
        host.call("plugin.load", &json!({"directory": sandbox.work}));
        Self { sandbox, host, count: 0, prompt: String::new(), reply: Value::Null }
    }

    /// A new id, and a time that the host takes for now.
    fn next(&mut self, prefix: &str) -> (String, u64) {
        self.count += 1;
        (format!("{prefix}_{:020}", self.count), 2_000_000_000_000 + self.count)
    }

    fn event(&mut self, kind: &str, mut properties: Value) {
        properties["sessionID"] = SESSION.into();
        self.host.call(&format!("event:{kind}"), &json!({"type": kind, "properties": properties}));
    }

    fn prompt(&mut self, text: &str) {
        let (id, time) = self.next("msg");
        let message = json!({"id": id, "sessionID": SESSION, "role": "user", "time": {"created": time}});
        let parts = json!([{"id": format!("prt_{id}"), "type": "text", "text": text}]);
        self.host.call("chat.message", &json!({"input": {}, "output": {"message": message, "parts": parts}}));
        self.prompt = id;
    }

    fn begin_reply(&mut self) {
        let (id, time) = self.next("msg");
        self.reply = json!({
            "id": id, "sessionID": SESSION, "role": "assistant", "parentID": self.prompt, "modelID": "model-1",
            "path": {"cwd": self.sandbox.work}, "time": {"created": time},
        });
        self.event("message.updated", json!({"info": self.reply}));
    }

    fn turn(&mut self, prompt: &str) {
        self.event("session.idle", json!({}));
        self.prompt(prompt);
        self.begin_reply();
    }

    fn update(&mut self, part: &Value) {
        let mut part = part.clone();
        (part["sessionID"], part["messageID"]) = (SESSION.into(), self.reply["id"].clone());
        self.event("message.part.updated", json!({"part": part}));
    }

    /// `id` is the provider's.
    fn begin_call(&mut self, id: &str, tool: &str, input: Value) -> Value {
        let (own, time) = self.next("prt");
        let mut part = json!({"id": own, "type": "tool", "tool": tool, "callID": id, "state": {"status": "pending"}});
        self.update(&part);
        let about = json!({"tool": tool, "sessionID": SESSION, "callID": id});
        self.host.call("tool.execute.before", &json!({"input": about, "output": {"args": input}}));
        part["state"] = json!({"status": "running", "input": input, "time": {"start": time}});
        self.update(&part);
        part
    }

    fn end_call(&mut self, mut part: Value) {
        let about = json!({"sessionID": SESSION, "callID": part["callID"], "args": part["state"]["input"]});
        self.host.call("tool.execute.after", &json!({"input": about, "output": {"output": "done"}}));
        (part["state"]["status"], part["state"]["output"]) = ("completed".into(), "done".into());
        self.update(&part);
    }

    fn write(&mut self, id: &str, path: &str, content: &str) {
        let call = self.begin_call(id, "write", json!({"filePath": path, "content": content}));
        self.sandbox.write(path, content);
        self.end_call(call);
    }
}

fn roles(sandbox: &Sandbox) -> Vec<String> {
    let transcript = sandbox.json(&["transcript", SESSION]);
    column(transcript["messages"].as_array().unwrap(), "role").into_iter().map(String::from).collect()
}

#[test]
fn overlapping_edits_of_one_file_each_keep_their_lines() {
    Sandbox::with_each_barrier(&[("a.txt", "one\ntwo\nthree\n")], |sandbox| {
        let mut chat = Chat::open(sandbox);
        chat.turn("Count.");
        let calls = [("call_first", "one", "uno"), ("call_last", "three", "tres")].map(|(id, old, new)| {
            chat.begin_call(id, "edit", json!({"filePath": "a.txt", "oldString": old, "newString": new}))
        });
        sandbox.write("a.txt", "uno\ntwo\ntres\n");
        calls.into_iter().rev().for_each(|call| chat.end_call(call));
        let lines = sandbox.blame("a.txt");
        let calls = column(&lines, "tool_call_id").into_iter().map(|id| id.split('@').next().unwrap());
        assert_eq!(Vec::from_iter(calls), ["call_first", "", "call_last"]);
    });
}

#[test]
fn a_patch_a_command_in_another_folder_and_a_loose_match_are_the_agents() {
    let sandbox = Sandbox::with(&[("a.py", "def f():\n\treturn 1\n"), ("sub/b.txt", "old\n")]);
    let mut chat = Chat::open(&sandbox);
    chat.turn("Change them.");
    let patch =
        "*** Begin Patch\n*** Add File: c.txt\n+added\n*** Update File: sub/b.txt\n@@\n-old\n+new\n*** End Patch";
    for (tool, input, script) in [
        ("apply_patch", json!({"patchText": patch}), "echo added > c.txt; echo new > sub/b.txt"),
        ("bash", json!({"command": "date > d.txt", "workdir": "sub"}), "date > sub/d.txt; echo mine > d.txt"),
        (
            "edit",
            json!({"filePath": "a.py", "oldString": "def f():\n    return 1", "newString": "def f():\n    return 2"}),
            "printf 'def f():\\n    return 2\\n' > a.py",
        ),
    ] {
        let call = chat.begin_call(tool, tool, input);
        sandbox.sh(script);
        chat.end_call(call);
    }
    let authors = ["c.txt", "sub/b.txt", "sub/d.txt", "d.txt", "a.py"].map(|path| sandbox.authors(path)).concat();
    assert_eq!(authors, ["Change them.", "Change them.", "Change them.", "outside", "baseline", "Change them."]);
}

#[test]
fn a_queued_prompt_takes_over_only_when_the_model_gets_it() {
    let sandbox = Sandbox::with(&[]);
    let mut chat = Chat::open(&sandbox);
    chat.turn("First.");
    let call = chat.begin_call("call_0", "bash", json!({"command": "date > a.txt"}));
    chat.prompt("Second.");
    sandbox.sh("date > a.txt");
    chat.end_call(call);
    chat.write("call_1", "b.txt", "b\n");
    chat.begin_reply();
    // Some providers count their calls from the start in each reply.
    chat.write("call_0", "c.txt", "c\n");
    drop(chat);
    assert_eq!(["a.txt", "b.txt", "c.txt"].map(|path| sandbox.authors(path)).concat(), ["First.", "First.", "Second."]);
    assert_eq!(roles(&sandbox), ["user", "call", "result", "call", "result", "user", "call", "result"]);
}

#[test]
fn a_command_that_the_person_runs_is_theirs() {
    let sandbox = Sandbox::with(&[]);
    let mut chat = Chat::open(&sandbox);
    chat.turn("Wait.");
    chat.write("call_0", "b.txt", "b\n");
    let ulid = "01KE6Z3V8Q4T7W2N5R9XBCDFGH";
    let state = json!({"status": "running", "input": {"command": "date > a.txt"}, "time": {"start": chat.next("").1}});
    let mut part = json!({"id": "prt_own", "type": "tool", "tool": "bash", "callID": ulid, "state": state});
    chat.update(&part);
    sandbox.sh("date > a.txt");
    (part["state"]["status"], part["state"]["time"]["end"]) = ("completed".into(), chat.next("").1.into());
    chat.update(&part);
    drop(chat);
    assert_eq!(sandbox.authors("a.txt"), ["outside"]);
    assert_eq!(roles(&sandbox), ["user", "call", "result", "system"]);
}

#[test]
fn text_that_ends_after_its_call_comes_before_it() {
    let sandbox = Sandbox::with(&[]);
    let mut chat = Chat::open(&sandbox);
    chat.turn("Write.");
    let mut part = json!({"id": "prt_own", "type": "reasoning", "text": "", "time": {"start": chat.next("").1}});
    chat.update(&part);
    for delta in ["Keep it ", "short."] {
        chat.event("message.part.delta", json!({"partID": "prt_own", "field": "text", "delta": delta}));
    }
    chat.write("call_0", "a.txt", "a\n");
    (part["text"], part["time"]["end"]) = ("Keep it short.".into(), chat.next("").1.into());
    chat.update(&part);
    drop(chat);
    assert_eq!(sandbox.json(&["why", "a.txt:1"])["thinking"], "Keep it short.");
    assert_eq!(roles(&sandbox), ["user", "thinking", "call", "result"]);
}

#[test]
fn nothing_is_lost_or_doubled_while_the_daemon_is_down_or_hangs() {
    let sandbox = Sandbox::with(&[]);
    let mut chat = Chat::open(&sandbox);
    sandbox.without_daemon(|| {
        chat.turn("While it cannot start.");
        chat.write("call_0", "a.txt", "a\n");
    });
    chat.turn("While it is down.");
    chat.write("call_1", "b.txt", "b\n");
    let daemon = sandbox.daemon();
    kill_process(daemon, Signal::STOP).unwrap();
    chat.turn("While it hangs.");
    chat.write("call_2", "c.txt", "c\n");
    drop(chat);
    kill_process(daemon, Signal::CONT).unwrap();
    let authors = ["a.txt", "b.txt", "c.txt"].map(|path| sandbox.authors(path)).concat();
    assert_eq!(authors, ["While it cannot start.", "While it is down.", "While it hangs."]);
    assert_eq!(roles(&sandbox), ["user", "call", "result"].repeat(3));
    assert_eq!(sandbox.steps().len(), 3);
}

#[test]
fn the_last_words_and_a_failure_outlive_a_sudden_exit() {
    let sandbox = Sandbox::with(&[]);
    let mut chat = Chat::open(&sandbox);
    chat.turn("Talk.");
    chat.update(&json!({"id": "prt_own", "type": "text", "text": "Bye."}));
    chat.event("session.error", json!({"error": {"name": "APIError", "data": {"message": "overloaded"}}}));
    chat.event("session.idle", json!({}));
    chat.host.call("exit", &Value::Null);
    drop(chat);
    assert_eq!(roles(&sandbox), ["user", "assistant"]);
    let session = &sandbox.json(&["sessions"])["sessions"][0];
    assert_eq!([&session["status"], &session["error"]], ["terminated", "overloaded"]);
}

#[test]
fn no_callback_throws_whatever_it_is_given_or_whatever_is_missing() {
    let sandbox = Sandbox::with(&[]);
    let mut chat = Chat::open(&sandbox);
    for payload in [json!({}), json!({"input": {}, "output": {}}), json!({"input": 1, "output": {"message": {}}})] {
        for callback in ["chat.message", "tool.execute.before", "tool.execute.after", "event:message.updated"] {
            chat.host.call(callback, &payload);
        }
    }
    chat.turn("Go on.");
    chat.write("call_0", "a.txt", "a\n");
    drop(chat);
    assert_eq!(sandbox.authors("a.txt"), ["Go on."]);

    let plugin = sandbox.home.join(crate::rig::opencode::PLUGIN);
    sandbox.write(&plugin, sandbox.read(&plugin).replace("/rgt-send", "/gone"));
    sandbox.ok(&["daemon", "stop"]);
    Chat::open(&sandbox).turn("With no daemon and no rgt-send.");
}
