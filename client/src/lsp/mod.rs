//! `rgt lsp`: blame for any editor that speaks the Language Server Protocol.
//!
//! One thread handles the editor's messages and the daemon's notices in order. It keeps no blame of its own, so it
//! has none that could be stale.

mod actions;
mod document;
mod editor;
mod hover;
mod labels;
mod record;

use std::collections::HashMap;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::{Position, Range};
use regent_protocol::{Home, Notice};
use serde::Deserialize;
use serde_json::{Value, json};

use self::actions::Actions;
use self::document::Document;
use self::editor::Editor;
use self::record::Record;
use crate::error::{Error, Result};

/// How often a daemon that is away is looked for.
const RETRY: Duration = Duration::from_secs(1);

enum Event {
    Editor(Message),
    EditorGone,
    Notice(Notice),
    /// A subscription of the connection with this number has ended.
    DaemonGone(u64),
}

/// What the methods about a document have between them. A URI stays text, since editors differ in what they escape.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: Named,
    position: Option<Position>,
    range: Option<Range>,
    #[serde(default)]
    content_changes: Vec<lsp_types::TextDocumentContentChangeEvent>,
    context: Option<Wanted>,
}

#[derive(Deserialize)]
struct Named {
    uri: String,
    text: Option<String>,
}

#[derive(Deserialize)]
struct Wanted {
    only: Option<Vec<String>>,
}

struct Server {
    editor: Editor,
    record: Record,
    actions: Actions,
    /// The open files, by URI.
    documents: HashMap<String, Document>,
    /// The editor's hints and lenses are out of date.
    is_outdated: bool,
    is_shut_down: bool,
}

pub fn serve(home: Home) -> Result<()> {
    let broken = |cause: String| Error::new(cause, "have an editor start `rgt lsp`: see docs/editors.md");
    let (connection, threads) = Connection::stdio();
    let editor = Editor::greet(&connection).map_err(|error| broken(format!("no editor said hello: {error}")))?;
    let Connection { sender, receiver } = connection;
    let (events, inbox) = mpsc::channel();
    let record = Record::new(home, events.clone());
    std::thread::spawn(move || {
        let messages = receiver.iter().map(Event::Editor);
        messages.chain([Event::EditorGone]).try_for_each(|event| events.send(event).ok())
    });
    let (actions, documents) = Default::default();
    let mut server = Server { editor, record, actions, documents, is_outdated: false, is_shut_down: false };
    server.run(&inbox);
    let is_shut_down = server.is_shut_down;
    drop((server, sender));
    threads.join().map_err(|error| broken(format!("cannot talk to the editor: {error}")))?;
    if is_shut_down { Ok(()) } else { Err(broken("the editor left without a shutdown request".into())) }
}

impl Server {
    fn run(&mut self, inbox: &Receiver<Event>) {
        loop {
            let event = inbox.try_recv().or_else(|_| {
                self.tell_news();
                match self.record.is_away() {
                    true => inbox.recv_timeout(RETRY),
                    false => inbox.recv().map_err(RecvTimeoutError::from),
                }
            });
            match event {
                Ok(Event::Editor(Message::Request(request))) => self.respond(request),
                Ok(Event::Editor(Message::Notification(Notification { method, .. }))) if method == "exit" => return,
                Ok(Event::Editor(Message::Notification(notification))) => self.note(notification),
                Ok(Event::Editor(Message::Response(response))) => self.heed_reply(response),
                Ok(Event::Notice(notice)) => self.is_outdated |= self.concerns_a_document(&notice),
                Ok(Event::DaemonGone(connection)) => self.record.lose(connection),
                Err(RecvTimeoutError::Timeout) => self.record.look_for_daemon(),
                Ok(Event::EditorGone) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Runs when nothing is waiting, so that a burst of notices costs one refresh.
    fn tell_news(&mut self) {
        if self.is_shut_down {
            return;
        }
        if let Some(trouble) = self.record.take_trouble() {
            self.editor.warn(&trouble);
        }
        if self.record.take_return() {
            // This subscribes again, which an editor that shows no hints would never bring about.
            self.documents.values_mut().for_each(|document| drop(self.record.runs(document)));
            self.is_outdated = true;
        }
        if std::mem::take(&mut self.is_outdated) {
            self.editor.refresh();
        }
    }

    fn concerns_a_document(&self, notice: &Notice) -> bool {
        match notice {
            // A name that is not UTF-8 comes escaped.
            Notice::Blame { root, paths } => self.documents.values().any(|document| {
                document.path.to_str().is_none() || paths.iter().any(|path| Path::new(root).join(path) == document.path)
            }),
            other => matches!(other, Notice::Missed),
        }
    }

    fn note(&mut self, Notification { method, params }: Notification) {
        let Ok(Params { text_document: Named { uri, text }, content_changes, .. }) = serde_json::from_value(params)
        else {
            return;
        };
        match (method.as_str(), self.documents.get_mut(&uri)) {
            ("textDocument/didOpen", _) => {
                if let Some(mut document) = Document::open(&uri, text.unwrap_or_default()) {
                    self.record.runs(&mut document);
                    self.documents.insert(uri, document);
                }
            }
            ("textDocument/didChange", Some(document)) => {
                content_changes.into_iter().for_each(|change| document.change(change, self.editor.encoding));
            }
            ("textDocument/didSave", Some(document)) => self.record.saved(document),
            ("textDocument/didClose", _) => drop(self.documents.remove(&uri)),
            _ => {}
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) {
        let result = match method.as_str() {
            _ if self.is_shut_down => Err((ErrorCode::InvalidRequest, "the server is shut down".into())),
            "shutdown" => {
                (self.is_shut_down, self.actions) = (true, Actions::default());
                Ok(Value::Null)
            }
            "workspace/executeCommand" => self.execute(params).map(|()| Value::Null),
            "textDocument/hover" | "textDocument/inlayHint" | "textDocument/codeLens" | "textDocument/codeAction" => {
                let params = serde_json::from_value(params).map_err(invalid);
                params.map(|params| self.answer(&method, params).unwrap_or_default())
            }
            _ => Err((ErrorCode::MethodNotFound, format!("rgt lsp has no method {method}"))),
        };
        self.editor.send(match result {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    /// None where there is nothing to say, as for a file that is not recorded.
    fn answer(&mut self, method: &str, params: Params) -> Option<Value> {
        let (uri, encoding) = (&params.text_document.uri, self.editor.encoding);
        let (document, page) = (self.documents.get_mut(uri)?, editor::page(None));
        Some(match method {
            "textDocument/hover" => {
                let why = self.record.why(document, document.recorded_line(params.position?.line)?)?;
                json!(hover::hover(&page, &why, self.editor.reads_markdown)?)
            }
            "textDocument/inlayHint" => {
                let runs = self.record.runs(document)?;
                json!(labels::hints(&page, document, &runs, params.range?, encoding))
            }
            "textDocument/codeLens" => {
                let runs = self.record.runs(document)?;
                json!(labels::lenses(&page, uri, document, &runs))
            }
            // Editors ask for particular kinds in order to apply them unasked, as on saving.
            _ if params
                .context
                .as_ref()
                .is_some_and(|wanted| wanted.only.as_ref().is_some_and(|kinds| !kinds.is_empty())) =>
            {
                json!([])
            }
            _ => {
                let (runs, line) = (self.record.runs(document)?, document.recorded_line(params.range?.start.line)?);
                let run = runs.iter().find(|run| (run.line..run.line + run.lines).contains(&line))?;
                json!(actions::offered(uri, &document.causes[run.cause], run.evidence))
            }
        })
    }
}

type Refusal = (ErrorCode, String);

fn invalid(error: impl ToString) -> Refusal {
    (ErrorCode::InvalidParams, error.to_string())
}
