//! `rgt service`: running the daemon under systemd or launchd.

use regent_protocol::{Daemon, Home};
use serde::Serialize;

use super::{Context, home};
use crate::daemon;
use crate::error::{Error, Result};
use crate::service::{Service, State};
use crate::term::theme::{BAD, DOUBT, FAINT, GOOD, PLAIN};
use crate::term::{Line, Page};

#[derive(Clone, Copy, clap::Subcommand)]
pub enum Action {
    /// Start the daemon now and at each login, and again if it fails
    Install,
    /// Stop and remove the service; hooks and commands still start the daemon
    Uninstall,
    /// Show the service's state; exits 1 if it has failed
    Status,
}

#[derive(Serialize)]
struct Report {
    manager: &'static str,
    file: String,
    state: State,
    /// Whether this command removed it.
    removed: bool,
    /// The daemon that is running, as a service or not.
    daemon: Option<Daemon>,
}

pub fn run(context: &Context, action: Action) -> Result<()> {
    let home = home()?;
    let service = Service::of(&home)?;
    let removed = match action {
        Action::Install => {
            // A daemon that cannot start says why here, where a manager would only say that it failed.
            daemon::reach(&home)?;
            service.install().map(|()| false)?
        }
        Action::Uninstall => service.uninstall()?,
        Action::Status => false,
    };
    let (state, daemon) = (service.state(), daemon::find(&home)?.map(|(_, daemon)| daemon));
    let file = service.file.to_string_lossy().into_owned();
    context.conclude(&Report { manager: service.manager(), file, state, removed, daemon }, render)?;
    match state {
        State::Failed => Err(Error::new("the service has failed", cure_for_failure(&service))),
        _ => Ok(()),
    }
}

/// After a project is enrolled. Only a person is asked, and only if the answer can be carried out.
pub(super) fn offer(context: &Context, home: &Home) -> Result<()> {
    let service = Service::of(home)?;
    if context.json || !context.terminal.can_ask() || service.state() != State::NotInstalled || !service.has_manager() {
        return Ok(());
    }
    let question = format!("Have {} start regent at login, and again if it fails?", service.manager());
    // The workspace is enrolled and recorded either way.
    if context.terminal.confirm(&question, true)
        && let Err(error) = run(context, Action::Install)
    {
        context.terminal.warn(&format!("{}; {}", error.cause, error.cure));
    }
    Ok(())
}

pub(super) fn cure_for_failure(service: &Service) -> String {
    format!("see {}, remove the cause, and run `rgt daemon start`", service.logs())
}

pub(super) fn describe(state: State) -> &'static str {
    match state {
        State::NotInstalled => "not installed; hooks and commands start the daemon",
        State::OtherHome => "installed for another REGENT_HOME; hooks and commands start this one's daemon",
        State::OtherProgram => "installed for a regentd that is not the one beside this rgt",
        State::Disabled => "installed, and does not start at login",
        State::Running => "running, and starts at login",
        State::Stopped => "stopped until the next login or `rgt daemon start`",
        State::Failed => "failed",
        State::Unknown => "installed, and its manager does not answer",
    }
}

fn render(page: &mut Page, report: &Report) {
    let style = match report.state {
        State::Running => GOOD,
        State::Failed => BAD,
        State::NotInstalled | State::OtherHome => PLAIN,
        _ => DOUBT,
    };
    let state = if report.removed { "removed; hooks and commands start the daemon" } else { describe(report.state) };
    page.whole_block("Service", [Line::new(style, state)]);
    if report.state != State::NotInstalled {
        page.whole_block("File", [Line::new(PLAIN, &report.file)]);
    }
    let daemon = report.daemon.as_ref().map(|daemon| super::daemon::describe(page, daemon));
    page.whole_block("Daemon", [daemon.unwrap_or(Line::new(FAINT, "not running"))]);
}
