//! What the tests are written with: a sandbox, a scripted agent, and a connection to the daemon.

mod agent;
pub mod opencode;
mod process;
mod replay;
mod rpc;
mod sandbox;

pub use agent::{Agent, Call};
pub use process::Process;
pub use replay::Recording;
pub use rpc::Rpc;
pub use sandbox::{Sandbox, column, eventually, setting};
