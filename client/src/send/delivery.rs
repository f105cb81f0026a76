//! One request on its way to the daemon, with a deadline on every wait.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Instant;

use regent_protocol::Home;
use rustix::event::PollFlags;
use serde::de::IgnoredAny;

use super::wait;
use crate::daemon::launch::{Launch, Unreached};
use crate::daemon::wire::Incoming;

pub struct Delivery<'a> {
    launch: Launch<'a>,
    stream: Option<UnixStream>,
    unsent: &'a [u8],
    reply: Vec<u8>,
}

impl<'a> Delivery<'a> {
    pub fn new(home: &'a Home, request: &'a [u8]) -> Self {
        Self { launch: Launch::new(home), stream: None, unsent: request, reply: Vec::new() }
    }

    /// Succeeds once the daemon has acknowledged the request. After `TimedOut`, another call goes on from there.
    pub fn advance(&mut self, until: Instant) -> io::Result<()> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => match self.launch.connect(until, || Ok(Stdio::null())) {
                Ok(stream) => self.stream.insert(stream),
                Err(Unreached::TimedOut) => return Err(ErrorKind::TimedOut.into()),
                Err(_) => return Err(ErrorKind::NotConnected.into()),
            },
        };
        while !self.unsent.is_empty() {
            match stream.write(self.unsent) {
                Ok(count) => self.unsent = &self.unsent[count..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => wait(&stream, PollFlags::OUT, until)?,
                Err(error) => return Err(error),
            }
        }
        while !self.reply.ends_with(b"\n") {
            wait(&stream, PollFlags::IN, until)?;
            let mut chunk = [0; 512];
            match stream.read(&mut chunk)? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                count => self.reply.extend_from_slice(&chunk[..count]),
            }
        }
        match serde_json::from_slice::<Incoming<IgnoredAny, IgnoredAny>>(&self.reply)? {
            Incoming { id: Some(_), error: None, .. } => Ok(()),
            _ => Err(ErrorKind::Other.into()),
        }
    }
}
