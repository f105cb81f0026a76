//! `rgt daemon`: starting, stopping and inspecting `regentd` by hand.

use regent_protocol::Daemon;
use serde_json::json;

use super::{Context, home};
use crate::daemon;
use crate::error::{Error, Result};
use crate::term::theme::PLAIN;
use crate::term::{Line, Page};
use crate::view::facts;

#[derive(Clone, Copy, clap::Subcommand)]
pub enum Action {
    /// Start the daemon, unless it is running
    Start,
    /// Stop the daemon, and wait until it is gone; the next hook or command starts it again
    Stop,
    /// Show the running daemon; exits 1 if there is none
    Status,
}

pub fn run(context: &Context, action: Action) -> Result<()> {
    let home = home()?;
    let found = match action {
        Action::Start => {
            crate::service::revive(&home);
            Some(daemon::reach(&home)?.1)
        }
        Action::Stop => daemon::stop(&home)?,
        Action::Status => match daemon::find(&home)? {
            Some((_, daemon)) => Some(daemon),
            None => {
                let cause = format!("the daemon is not running in {}", home.path().display());
                return Err(Error::new(cause, "any hook or command starts it, as does `rgt daemon start`"));
            }
        },
    };
    if context.json {
        let none = || json!({ "pid": null, "socket": home.socket().to_string_lossy(), "version": null });
        return context.terminal.print_json(&found.map_or_else(none, |daemon| json!(daemon)).to_string());
    }
    let mut page = context.terminal.page();
    match (found, action) {
        (None, _) => page.line(Line::new(PLAIN, "The daemon is not running.")),
        (Some(daemon), Action::Stop) => {
            page.line(Line::new(PLAIN, format!("Stopped the daemon (pid {}).", daemon.pid)))
        }
        (Some(daemon), _) => {
            page.whole_block("Running", [describe(&page, &daemon)]);
            page.whole_block("Socket", [Line::new(PLAIN, &daemon.socket)]);
        }
    }
    context.terminal.print(&page)
}

pub(super) fn describe(page: &Page, daemon: &Daemon) -> Line {
    let started = format!("started {}{}", page.ago(daemon.started), if daemon.service { " as a service" } else { "" });
    facts(
        [format!("pid {}", daemon.pid), format!("version {}", daemon.version), started]
            .map(|text| Line::new(PLAIN, text)),
    )
}
