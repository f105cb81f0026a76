//! The editor at the other end: what it can do, and what it is told unasked.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use lsp_server::{Connection, Message, Notification, ProtocolError, Request, RequestId};
use lsp_types::{MessageType, Position, Range, ShowMessageParams, TextDocumentSyncKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::actions::Action;
use super::document::Encoding;
use crate::error::Error;
use crate::markdown;
use crate::term::Page;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub struct Editor {
    send: Box<dyn Fn(Message)>,
    capabilities: Value,
    pub encoding: Encoding,
    pub reads_markdown: bool,
    requests: i32,
}

/// A page for an editor: no colours, and today's date.
pub fn page(width: Option<usize>) -> Page {
    Page::new(jiff::Zoned::now(), width, false)
}

impl Editor {
    pub fn greet(connection: &Connection) -> Result<Self, ProtocolError> {
        let (id, mut hello) = connection.initialize_start()?;
        let capabilities = hello.get_mut("capabilities").map(Value::take).unwrap_or_default();
        let listed = |pointer| capabilities.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let known = |name: &Value| Encoding::NAMED.into_iter().find(|(known, _)| name == known);
        let (name, encoding) =
            listed("/general/positionEncodings").find_map(known).unwrap_or(("utf-16", Encoding::Utf16));
        let reads_markdown = listed("/textDocument/hover/contentFormat").any(|format| format == "markdown");
        let is_on = |option: &str| hello["initializationOptions"][option] != false;
        let mut offer = json!({
            "positionEncoding": name,
            // Whole texts, because editors that keep a lone CR inside its line would send ranges that mean otherwise.
            "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::FULL, "save": {"includeText": false}},
            "hoverProvider": true,
            "inlayHintProvider": is_on("inlayHints"),
            "codeActionProvider": true,
            "executeCommandProvider": {"commands": Action::ALL.map(Action::command)},
        });
        if is_on("codeLens") {
            offer["codeLensProvider"] = json!({"resolveProvider": false});
        }
        let server = json!({"name": "regent", "version": regent_protocol::VERSION});
        connection.initialize_finish(id, json!({"capabilities": offer, "serverInfo": server}))?;
        let sender = connection.sender.clone();
        // An editor that has stopped reading is about to close the input too.
        let send = Box::new(move |message| sender.send(message).unwrap_or_default());
        Ok(Self { send, capabilities, encoding, reads_markdown, requests: 0 })
    }

    pub fn send(&self, message: impl Into<Message>) {
        (self.send)(message.into());
    }

    fn request(&mut self, method: &str, params: Value) -> RequestId {
        self.requests = self.requests.wrapping_add(1);
        self.send(Request::new(self.requests.into(), method.into(), params));
        self.requests.into()
    }

    pub fn say(&self, typ: MessageType, text: &str) {
        let message = format!("regent: {}", markdown::without_links(text));
        self.send(Notification::new("window/showMessage".into(), ShowMessageParams { typ, message }));
    }

    pub fn warn(&self, error: &Error) {
        self.say(MessageType::WARNING, &format!("{}; {}", error.cause, error.cure));
    }

    /// None if the editor cannot ask.
    pub fn ask(&mut self, question: &str, choices: [&str; 2]) -> Option<RequestId> {
        self.capabilities.pointer("/window/showMessage")?;
        let (message, actions) = (markdown::without_links(question), choices.map(|title| json!({"title": title})));
        let params = json!({"type": MessageType::WARNING, "message": message, "actions": actions});
        Some(self.request("window/showMessageRequest", params))
    }

    /// Has the editor ask again for its hints and lenses.
    pub fn refresh(&mut self) {
        for feature in ["inlayHint", "codeLens"] {
            if self.capabilities["workspace"][feature]["refreshSupport"] == true {
                self.request(&format!("workspace/{feature}/refresh"), Value::Null);
            }
        }
    }

    pub fn show(&mut self, file: &Path, row: u32) {
        // Helix can, and does not say so. An editor that cannot refuses the request.
        if self.capabilities["window"]["showDocument"]["support"] != true {
            self.say(MessageType::INFO, &format!("see {}:{}", file.display(), row + 1));
        }
        let uri = format!("file://{}", percent_encode(file.as_os_str().as_bytes(), ESCAPED_IN_PATHS));
        let selection = Range::new(Position::new(row, 0), Position::new(row, 0));
        self.request("window/showDocument", json!({"uri": uri, "takeFocus": true, "selection": selection}));
    }
}
