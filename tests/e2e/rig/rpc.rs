//! A plain connection to the daemon, as an editor or `socat` has.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

pub struct Rpc(BufReader<UnixStream>);

impl Rpc {
    pub fn connect(socket: &str) -> Self {
        let stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Sends no line feed.
    pub fn send_part(&mut self, part: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(part.as_ref()).unwrap();
    }

    /// False if the daemon turned the connection away.
    pub fn is_served(&mut self) -> bool {
        let (asked, mut line) = (self.0.get_mut().write_all(b"[]\n").is_ok(), String::new());
        asked && self.0.read_line(&mut line).is_ok() && line.contains("-32600")
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string());
        let mut answer = self.receive();
        assert!(answer.get("error").is_none(), "{method}: {answer}");
        answer["result"].take()
    }
}
