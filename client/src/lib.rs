//! `rgt` and `rgt-send`: they ask the daemon and show its answers, and hold no attribution or storage logic.

// Text reaches a terminal only through `term::Line`, which makes it harmless.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod agents;
mod child;
pub mod cli;
mod commands;
mod daemon;
mod error;
mod input;
mod lsp;
mod machine;
mod markdown;
mod mcp;
pub mod send;
mod service;
mod term;
mod ui;
mod view;
