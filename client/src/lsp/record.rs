//! The daemon as the language server sees it: it may be away, and comes back.
//!
//! It is started for the first enrolled file and never again, so that `rgt daemon stop` holds while an editor is open.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use regent_protocol::{Blame, BlameQuery, FailureKind, Home, OsPath, Run, Saved, Subscribe, Why, WhyQuery};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Event;
use super::document::Document;
use crate::daemon::{self, Answer, Connection};
use crate::error::{Error, Result};

pub struct Record {
    home: Home,
    events: Sender<Event>,
    connection: Option<Connection>,
    /// Counts connections, so that the end of an earlier one's subscription is not taken for this one's.
    number: u64,
    /// The roots that have a subscription.
    followed: HashSet<PathBuf>,
    /// An enrolled file has been opened, so the daemon's absence is worth a word.
    is_needed: bool,
    is_away: bool,
    has_returned: bool,
    /// What to tell the user, and what they were last told.
    trouble: Option<Error>,
    told: Option<String>,
}

fn absence() -> Error {
    Error::new(
        "the daemon is not running, so there is no blame",
        "`rgt daemon start` or an agent's next call starts it",
    )
}

impl Record {
    pub fn new(home: Home, events: Sender<Event>) -> Self {
        let (connection, followed, trouble, told) = Default::default();
        let (is_needed, is_away, has_returned) = Default::default();
        Self { home, events, connection, number: 0, followed, is_needed, is_away, has_returned, trouble, told }
    }

    pub fn is_away(&self) -> bool {
        self.is_away
    }

    pub fn take_trouble(&mut self) -> Option<Error> {
        self.trouble.take()
    }

    /// Whether the daemon has come back since this was last asked.
    pub fn take_return(&mut self) -> bool {
        std::mem::take(&mut self.has_returned)
    }

    pub fn lose(&mut self, number: u64) {
        if number == self.number && self.connection.take().is_some() {
            self.followed.clear();
            self.miss(absence());
        }
    }

    fn miss(&mut self, why: Error) {
        if self.is_needed && !std::mem::replace(&mut self.is_away, true) {
            self.trouble = Some(why);
        }
    }

    pub fn look_for_daemon(&mut self) {
        self.connect(false);
    }

    fn connect(&mut self, may_start: bool) {
        let found = if may_start { daemon::reach(&self.home).map(Some) } else { daemon::find(&self.home) };
        match found.and_then(|found| found.ok_or_else(absence)) {
            Ok((connection, _)) => {
                (self.connection, self.number) = (Some(connection), self.number + 1);
                if std::mem::take(&mut self.is_away) {
                    (self.has_returned, self.trouble) = (true, None);
                }
            }
            Err(why) => self.miss(why),
        }
    }

    /// `about` is a path in the workspace.
    fn send(&mut self, about: &Path, method: &'static str, params: &impl Serialize) -> Result<Answer> {
        if self.connection.is_none() {
            let is_first = !self.is_needed && about.ancestors().any(|folder| folder.join(".regent/id").exists());
            self.is_needed |= is_first;
            self.connect(is_first);
        }
        let answer = self.connection.as_mut().ok_or_else(absence)?.call(method, params);
        answer.inspect_err(|_| self.lose(self.number))
    }

    pub fn call<T: DeserializeOwned>(
        &mut self,
        about: &Path,
        method: &'static str,
        params: &impl Serialize,
    ) -> Result<T> {
        self.send(about, method, params)?.result()
    }

    /// For what the user has not asked for. That a file is not recorded is no news, and other trouble is told once.
    fn quietly<T: DeserializeOwned>(
        &mut self,
        about: &Path,
        method: &'static str,
        params: &impl Serialize,
    ) -> Option<T> {
        let is_ordinary = |error: &Error| {
            [FailureKind::NotEnrolled, FailureKind::NotFound, FailureKind::NotRecorded]
                .iter()
                .any(|kind| error.is(*kind))
        };
        match self.send(about, method, params).ok()?.optional() {
            Ok(result) => return result,
            Err(error) if is_ordinary(&error) || self.told.as_ref() == Some(&error.cause) => {}
            Err(error) => (self.told, self.trouble) = (Some(error.cause.clone()), Some(error)),
        }
        None
    }

    /// The runs of the document's text. Their causes are left in the document.
    pub fn runs(&mut self, document: &mut Document) -> Option<Vec<Run>> {
        let (path, text, table) = (OsPath(document.path.clone()), Some(document.text().into()), document.table.clone());
        let query = BlameQuery { path, text, table, no_text: true, no_git: true, ..BlameQuery::default() };
        let mut blame: Blame = self.quietly(&document.path, "blame", &query)?;
        let root = document.path.ancestors().nth(blame.path.split('/').count())?;
        if !self.followed.contains(root) && self.follow(root).is_ok() {
            // It may have changed before the subscription began.
            blame = self.quietly(&document.path, "blame", &query)?;
        }
        if document.table.as_ref() != Some(&blame.table) {
            (document.table, document.causes) = (Some(blame.table), blame.causes);
        }
        Some(blame.runs)
    }

    fn follow(&mut self, root: &Path) -> Result<()> {
        self.is_needed = true;
        let (mut connection, _) = daemon::find(&self.home)?.ok_or_else(absence)?;
        connection.call("subscribe", &Subscribe { cwd: Some(OsPath(root.into())) })?.result::<IgnoredAny>()?;
        let (events, number) = (self.events.clone(), self.number);
        std::thread::spawn(move || {
            let notices = connection.notices().map(Event::Notice);
            notices.chain([Event::DaemonGone(number)]).try_for_each(|event| events.send(event).ok())
        });
        self.followed.insert(root.into());
        Ok(())
    }

    pub fn why(&mut self, document: &mut Document, line: u32) -> Option<Why> {
        // A line that nobody is known to have written gets no hover, and `why` would run git for it.
        let runs = self.runs(document)?;
        document.causes[runs.iter().rfind(|run| run.line <= line)?.cause].step.as_ref()?;
        let query = WhyQuery {
            path: OsPath(document.path.clone()),
            line,
            at: None,
            rev: None,
            text: Some(document.text().into()),
        };
        self.quietly(&document.path, "why", &query)
    }

    pub fn saved(&mut self, document: &Document) {
        self.quietly::<IgnoredAny>(&document.path, "saved", &Saved { path: OsPath(document.path.clone()) });
    }
}
