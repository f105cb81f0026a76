//! Reaching `regentd`: starting it, talking to it, and stopping it.

mod connection;
pub mod launch;
mod lifecycle;
pub mod wire;

pub use connection::{Answer, Connection};
pub use lifecycle::{find, reach, stop};
