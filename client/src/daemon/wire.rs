//! JSON-RPC's envelopes. A connection has one request in flight at a time, so one id serves for all.

use serde::{Deserialize, Serialize};

/// A request as one line. `()` stands for no parameters.
pub fn request(method: &'static str, params: &impl Serialize) -> Vec<u8> {
    let mut line = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":"#).into_bytes();
    let start = line.len();
    serde_json::to_writer(&mut line, params).expect("the protocol's types always serialise");
    if &line[start..] == b"null" {
        line.splice(start.., *b"[]");
    }
    line.extend_from_slice(b"}\n");
    line
}

/// A line from the daemon: a reply if it has an `id` or an `error`, and otherwise a notification.
#[derive(Deserialize)]
pub struct Incoming<R, N> {
    pub id: Option<u64>,
    pub result: Option<R>,
    pub error: Option<Refusal>,
    pub params: Option<Notification<N>>,
}

#[derive(Deserialize)]
pub struct Notification<N> {
    pub result: N,
}

#[derive(Deserialize)]
pub struct Refusal {
    #[serde(default)]
    pub code: i32,
    pub message: String,
    /// regent's own errors have a `cure` here; JSON-RPC's may have a string of details.
    #[serde(default)]
    pub data: serde_json::Value,
}
