//! What regent's programs say to each other: JSON-RPC 2.0, one JSON value a line, on a Unix socket.
//!
//! In results, paths of files are relative to the workspace root, with `\xNN` for bytes that are not UTF-8. Text is as
//! it was recorded: a client must not let it act as escape codes or markup.

mod annotate;
#[cfg(feature = "server")]
mod api;
mod audit;
mod backup;
mod blame;
mod browse;
mod cause;
#[cfg(feature = "config")]
pub mod config;
mod error;
mod export;
mod health;
mod home;
mod import;
mod maintenance;
mod notice;
mod path;
mod relocate;
mod report;
mod request;
mod restore;
#[cfg(feature = "schema")]
pub mod schema;
mod search;
mod sessions;
mod share;
mod states;
mod stats;
mod status;
mod steps;
mod trace;

pub use annotate::*;
#[cfg(feature = "server")]
pub use api::RegentServer;
pub use audit::*;
pub use backup::*;
pub use blame::*;
pub use browse::*;
pub use cause::*;
pub use error::{Failure, FailureKind};
pub use export::*;
pub use health::*;
pub use home::Home;
pub use import::*;
pub use maintenance::*;
pub use notice::*;
pub use path::OsPath;
pub use relocate::relocate;
pub use report::*;
pub use request::*;
pub use restore::*;
pub use search::*;
pub use sessions::*;
pub use share::*;
pub use states::*;
pub use stats::*;
pub use status::*;
pub use steps::*;
pub use trace::*;

/// The version of all three programs.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The name under which hooks send events in the neutral format.
pub const NEUTRAL: &str = "generic";

/// The name under which agents know `rgt mcp`, and its tools, none of which writes.
pub const MCP_SERVER: &str = "regent";
pub const MCP_TOOLS: [&str; 5] = ["blame", "find", "search", "transcript", "why"];

/// The largest hook payload that is recorded. An edit's payload holds a copy of the whole file.
pub const MAX_PAYLOAD_BYTES: usize = 32 << 20;

/// The longest request line: a payload with every character escaped once, and its envelope.
pub const MAX_REQUEST_BYTES: usize = 2 * MAX_PAYLOAD_BYTES + 4096;

/// How long a hook waits for the daemon before it spools its event and lets the agent go on.
pub const HOOK_DEADLINE: std::time::Duration = std::time::Duration::from_millis(950);

/// In hexadecimal. Agents name folders and hooks by this hash.
pub fn sha256(bytes: &[u8]) -> String {
    <sha2::Sha256 as sha2::Digest>::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
