//! The three programs, run as a user and an agent run them, each test in a scratch home of its own.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking, in its helpers too")]

mod rig;

mod attribution;
mod cli;
mod daemon;
mod files;
mod ignoring;
mod init;
mod payloads;
mod recordings;
mod rpc;
mod store;
