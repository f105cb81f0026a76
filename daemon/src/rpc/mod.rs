//! The daemon as a process and a server: one for each home, on a Unix socket, until it is told to stop.

mod annotating;
pub mod connection;
mod framing;
mod heap;
mod methods;
mod process;
mod service;
mod sharing;
mod subscription;
mod upkeep;

pub use process::main;
