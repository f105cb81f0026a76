//! What the tests are written with: a sandbox, a scripted agent, and a connection to the daemon.

mod agent;
mod rpc;
mod sandbox;

pub use agent::{Agent, Call};
pub use rpc::Rpc;
pub use sandbox::{Sandbox, eventually};
