//! Blocking calls to the daemon, for `rgt`.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use regent_protocol::{Daemon, Home, Notice};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::wire::{self, Incoming, Refusal};
use crate::error::{Error, Result};

/// How long a daemon may take to say who it is. Other calls take as long as their work does.
const GREETING_PATIENCE: Duration = Duration::from_secs(20);

const REINSTALL: &str = "install rgt and regentd from the same release, then run `rgt daemon stop`";

pub struct Connection {
    stream: BufReader<UnixStream>,
    logs: PathBuf,
}

/// The daemon's reply, unparsed so that a result can borrow from it.
pub struct Answer(String);

impl Connection {
    pub fn new(stream: UnixStream, home: &Home) -> Self {
        Self { stream: BufReader::with_capacity(256 << 10, stream), logs: home.logs() }
    }

    /// Asks the daemon who it is. `None` if it hung up, as one does that is shutting down.
    pub fn greet(&mut self) -> Result<Option<Daemon>> {
        let exchange = |this: &mut Self| {
            this.stream.get_ref().set_nonblocking(false)?;
            this.stream.get_ref().set_read_timeout(Some(GREETING_PATIENCE))?;
            // A daemon with no room says so and hangs up, perhaps before it was asked.
            let sent = this.send("daemon", &());
            let line = this.receive().map_err(|error| sent.err().unwrap_or(error))?;
            this.stream.get_ref().set_read_timeout(None)?;
            io::Result::Ok(line)
        };
        match exchange(self) {
            Ok(line) => Answer(line).result().map(Some),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Err(Error::new(
                format!("the daemon did not answer within {} seconds", GREETING_PATIENCE.as_secs()),
                format!("it may be suspended or stuck: see its log in {}, and end the process", self.logs.display()),
            )),
            Err(_) => Ok(None),
        }
    }

    /// A call on a connection that has no subscription.
    pub fn call(&mut self, method: &'static str, params: &impl Serialize) -> Result<Answer> {
        self.send(method, params).and_then(|()| self.receive()).map(Answer).map_err(|error| self.lost(error))
    }

    /// A call during which the daemon's notices are passed to `heed`.
    pub fn call_with_notices(
        &mut self,
        method: &'static str,
        params: &impl Serialize,
        mut heed: impl FnMut(Notice),
    ) -> Result<Answer> {
        self.call("subscribe", &())?.result::<IgnoredAny>()?;
        let mut answer = self.call(method, params)?;
        while let Some(notice) = answer.notice() {
            heed(notice);
            answer = Answer(self.receive().map_err(|error| self.lost(error))?);
        }
        Ok(answer)
    }

    /// The notices of a connection that has subscribed, until the daemon hangs up.
    pub fn notices(mut self) -> impl Iterator<Item = Notice> {
        std::iter::from_fn(move || self.receive().ok()).filter_map(|line| Answer(line).notice())
    }

    fn send(&mut self, method: &'static str, params: &impl Serialize) -> io::Result<()> {
        self.stream.get_mut().write_all(&wire::request(method, params))
    }

    fn receive(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.stream.read_line(&mut line)?;
        if line.ends_with('\n') { Ok(line) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    fn lost(&self, error: io::Error) -> Error {
        Error::new(
            format!("the daemon hung up before it answered: {error}"),
            format!("run the command again; the daemon's log is in {}", self.logs.display()),
        )
    }
}

fn unreadable(why: String) -> Error {
    Error::new(format!("the daemon's answer cannot be read: {why}"), REINSTALL)
}

impl Answer {
    /// The result, or the daemon's error.
    pub fn result<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        self.optional()?.ok_or_else(|| unreadable("it has no result".into()))
    }

    /// The same for a method whose result may be null.
    pub fn optional<'a, T: Deserialize<'a>>(&'a self) -> Result<Option<T>> {
        let incoming: Incoming<T, IgnoredAny> =
            serde_json::from_str(&self.0).map_err(|error| unreadable(error.to_string()))?;
        match incoming.error {
            Some(refusal) => Err(refusal.into()),
            None => Ok(incoming.result),
        }
    }

    pub fn json(&self) -> Result<&str> {
        self.result().map(RawValue::get)
    }

    fn notice(&self) -> Option<Notice> {
        Some(serde_json::from_str::<Incoming<IgnoredAny, Notice>>(&self.0).ok()?.params?.result)
    }
}

impl From<Refusal> for Error {
    fn from(Refusal { code, message, data }: Refusal) -> Self {
        match (data["cure"].as_str(), data.as_str()) {
            (Some(cure), _) => Self::new(message, cure).with_code(code),
            (None, Some(details)) => Self::new(format!("the daemon said: {message}: {details}"), REINSTALL),
            (None, None) => Self::new(format!("the daemon said: {message}"), REINSTALL),
        }
    }
}
