//! The three programs, run as a user and an agent run them, each test in a scratch home of its own.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking, in its helpers too")]

mod rig;

mod annotate;
mod attribution;
mod audit;
mod cli;
mod commits;
mod config;
mod daemon;
mod deaths;
mod doctor;
mod files;
mod freshness;
mod hook_settings;
mod ignoring;
mod import;
mod init;
mod lsp;
mod manual;
mod mcp;
mod more_agents;
mod neutral;
mod opencode;
mod pause;
mod payloads;
mod projects;
mod recordings;
mod reference;
mod reliability;
mod restore;
mod rpc;
mod run;
mod search;
mod secrets;
mod service;
mod states;
mod stats;
mod store;
mod teams;
mod trace;
mod ui;
mod uninstall;
