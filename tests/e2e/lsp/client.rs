//! An editor's end of `rgt lsp`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::rig::Sandbox;

pub struct Editor<'a> {
    sandbox: &'a Sandbox,
    server: Child,
    messages: Receiver<Value>,
    /// What the server has sent unasked, and no test has taken.
    unasked: Vec<Value>,
    pub offer: Value,
}

fn read(output: &mut impl BufRead) -> Option<Value> {
    let header: Vec<String> =
        output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = header.first()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    Some(serde_json::from_reader(output.take(length)).unwrap())
}

impl<'a> Editor<'a> {
    /// One that can do everything.
    pub fn start(sandbox: &'a Sandbox) -> Self {
        Self::with(
            sandbox,
            json!({
                "textDocument": {"hover": {"contentFormat": ["markdown"]}},
                "workspace": {"inlayHint": {"refreshSupport": true}, "codeLens": {"refreshSupport": true}},
                "window": {"showDocument": {"support": true}, "showMessage": {}},
            }),
        )
    }

    pub fn with(sandbox: &'a Sandbox, capabilities: Value) -> Self {
        let mut command = sandbox.command("rgt");
        command.arg("lsp").env("TMPDIR", &sandbox.root).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut server, (sender, messages)) = (command.spawn().unwrap(), channel());
        let mut output = BufReader::new(server.stdout.take().unwrap());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|message| sender.send(message))
        });
        let mut editor = Self { sandbox, server, messages, unasked: Vec::new(), offer: Value::Null };
        editor.offer =
            editor.request("initialize", json!({"capabilities": capabilities}))["result"]["capabilities"].take();
        editor.send(json!({"method": "initialized", "params": {}}));
        editor
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let text = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    #[track_caller]
    fn wait(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            match self.unasked.iter().position(&is_it) {
                Some(at) => return self.unasked.remove(at),
                None => self.unasked.push(self.messages.recv_timeout(Duration::from_secs(60)).unwrap()),
            }
        }
    }

    /// The whole response.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": "mine", "method": method, "params": params}));
        self.wait(|message| message["id"] == "mine")
    }

    /// The server's next request or notification of this kind.
    #[track_caller]
    pub fn expect(&mut self, method: &str) -> Value {
        self.wait(|message| message["method"] == method)
    }

    #[track_caller]
    pub fn message(&mut self) -> String {
        self.expect("window/showMessage")["params"]["message"].as_str().unwrap().into()
    }

    /// Forgets the refreshes that have come so far.
    pub fn settle(&mut self) {
        self.unasked.retain(|message| !message["method"].as_str().unwrap().ends_with("/refresh"));
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.sandbox.work.join(name).display())
    }

    pub fn notify(&mut self, what: &str, name: &str, text: &str) {
        let document = json!({"uri": self.uri(name), "languageId": "text", "version": 1, "text": text});
        let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        self.send(json!({"method": format!("textDocument/{what}"), "params": params}));
    }

    pub fn open(&mut self, name: &str) {
        self.notify("didOpen", name, &self.sandbox.read(name));
    }

    /// The result of a request at the start of a line, or from there to the end.
    #[track_caller]
    pub fn ask(&mut self, what: &str, name: &str, line: u32) -> Value {
        let (start, end) = (json!({"line": line, "character": 0}), json!({"line": 9999, "character": 0}));
        let params = json!({
            "textDocument": {"uri": self.uri(name)}, "position": start, "range": {"start": start, "end": end},
            "context": {"diagnostics": []},
        });
        let mut response = self.request(&format!("textDocument/{what}"), params);
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    /// Each hint's line, column and prompt.
    pub fn hints(&mut self, name: &str) -> Value {
        let hint = |hint: &Value| {
            let prompt = hint["label"].as_str().unwrap().rsplit(" · ").next();
            json!([hint["position"]["line"], hint["position"]["character"], prompt])
        };
        self.ask("inlayHint", name, 0).as_array().into_iter().flatten().map(hint).collect()
    }

    #[track_caller]
    pub fn act(&mut self, command: &str, name: &str, line: u32) {
        let actions = self.ask("codeAction", name, line);
        let action = actions.as_array().unwrap().iter().find(|action| action["command"]["command"] == command).unwrap();
        assert_eq!(self.request("workspace/executeCommand", action["command"].clone())["error"], Value::Null);
    }

    /// The file that the server has asked to show, and the line that it is shown at.
    pub fn shown(&mut self) -> (String, String) {
        let params = self.expect("window/showDocument")["params"].take();
        let text = std::fs::read_to_string(&params["uri"].as_str().unwrap()["file://".len()..]).unwrap();
        let line = text.lines().nth(params["selection"]["start"]["line"].as_u64().unwrap() as usize).unwrap().into();
        (text, line)
    }

    /// Ends the session, in which the user must have been told nothing that the test has not taken.
    #[track_caller]
    pub fn quit(mut self) {
        self.request("shutdown", Value::Null);
        self.send(json!({"method": "exit"}));
        assert!(self.server.wait().unwrap().success());
        self.settle();
        assert_eq!(self.unasked, [] as [Value; 0]);
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        drop(self.server.kill().and_then(|()| self.server.wait()));
    }
}
