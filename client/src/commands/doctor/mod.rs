//! `rgt doctor`: follows an event's whole way from the agent's settings to the store, and names each cure.

mod hooks;
mod losses;
mod workspace;

use jiff::Timestamp;
use regent_protocol::config::Config;
use regent_protocol::{Checkup, CheckupQuery, Home, Status};
use serde::Serialize;

use super::{Context, here, home};
use crate::agents::AGENTS;
use crate::daemon::{self, launch};
use crate::error::{Error, Result};
use crate::machine;
use crate::service::{Service, State};
use crate::term::theme::{BAD, COMMAND, DOUBT, GOOD, PLAIN};
use crate::term::{Line, Page};
use crate::view::count;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt doctor")]
pub struct Args {
    /// Stop reporting what has happened so far: lost and rejected events, and logged errors
    #[arg(long)]
    dismiss: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Worth knowing, and no reason to fail.
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    level: Level,
    finding: String,
    cure: Option<String>,
}

#[derive(Default, Serialize)]
struct Report {
    ok: bool,
    checks: Vec<Check>,
}

impl Report {
    fn fine(&mut self, check: &'static str, finding: impl Into<String>) {
        self.checks.push(Check { check, level: Level::Ok, finding: finding.into(), cure: None });
    }

    fn warning(&mut self, check: &'static str, finding: impl Into<String>, cure: impl Into<String>) {
        self.checks.push(Check { check, level: Level::Warning, finding: finding.into(), cure: Some(cure.into()) });
    }

    fn problem(&mut self, check: &'static str, finding: impl Into<String>, cure: impl Into<String>) {
        self.checks.push(Check { check, level: Level::Problem, finding: finding.into(), cure: Some(cure.into()) });
    }

    fn has(&self, check: &str) -> bool {
        self.checks.iter().any(|known| known.check == check)
    }
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (home, place, user, clock) = (home()?, here()?, machine::user()?, context.terminal.page());
    if args.dismiss {
        home.create().and_then(|()| std::fs::write(home.dismissed(), Timestamp::now().to_string())).map_err(
            |error| {
                Error::new(format!("cannot write {}: {error}", home.dismissed().display()), "make its folder writable")
            },
        )?;
    }
    let dismissed = std::fs::read_to_string(home.dismissed()).ok().and_then(|time| time.parse().ok());
    let dismissed = dismissed.unwrap_or_default();
    let mut report = Report::default();
    programs(&mut report);
    match Config::load(&home.config()) {
        Ok(_) => report.fine("settings", "valid"),
        Err(why) => report.problem("settings", why, "correct the file: no daemon starts with it"),
    }
    let mut connection = match daemon::reach(&home) {
        Ok((connection, daemon)) => {
            report.fine("daemon", format!("pid {}, version {}", daemon.pid, daemon.version));
            Some(connection)
        }
        Err(error) => {
            report.problem("daemon", error.cause, error.cure);
            None
        }
    };
    service(&mut report, &home)?;

    let status = connection.as_mut().map(|connection| connection.call("status", &place)?.result::<Status>());
    let root = status.iter().flatten().map(|status| status.root.clone().into()).next().unwrap_or(place.cwd.0.clone());
    let trials = hooks::try_all(&home, user.home_dir(), &root, connection.is_some());
    let expected = AGENTS.iter().filter(|agent| hooks::is_expected(&trials, agent));
    let transcripts = expected.flat_map(|agent| (agent.transcripts)(user.home_dir(), &root)).collect();
    let query = CheckupQuery { cwd: place.cwd, transcripts };
    let checkup =
        connection.map(|mut connection| connection.call("checkup", &query)?.result::<Checkup>()).transpose()?;

    hooks::judge(&mut report, trials, checkup.as_ref());
    servers(&mut report, &home, user.home_dir());
    if let Some((status, checkup)) = status.zip(checkup.as_ref()) {
        workspace::judge(&mut report, &clock, status, checkup, dismissed);
    }
    losses::judge(&mut report, &clock, &home, checkup.as_ref(), dismissed);

    let problems = report.checks.iter().filter(|check| check.level == Level::Problem).count();
    report.ok = problems == 0;
    context.conclude(&report, render)?;
    match problems {
        0 => Ok(()),
        _ => Err(Error::new(format!("found {}", count(problems as u64, "problem")), "each is listed with its cure")),
    }
}

fn programs(report: &mut Report) {
    for name in ["regentd", "rgt-send"] {
        let path = launch::sibling(name).unwrap_or(name.into());
        if !machine::is_program(&path) {
            let finding = format!("{} is missing or cannot be run", path.display());
            report.problem("programs", finding, machine::INSTALL_TOGETHER);
        }
    }
    if machine::find_program("git").is_none() {
        let finding = "git is not on the PATH, so what git brings into a repository is not told from new work";
        report.warning("programs", finding, "install git, then run `rgt daemon stop`");
    }
    if !report.has("programs") {
        report.fine("programs", "regentd, rgt-send and git are there");
    }
}

/// An agent without `rgt mcp` is not mentioned: it is the user's choice.
fn servers(report: &mut Report, home: &Home, user_home: &std::path::Path) {
    let real = |program: &std::path::Path| program.canonicalize().ok();
    for agent in AGENTS {
        let (title, cure) = (agent.title, format!("run `rgt init --mcp --agent {}`, then restart it", agent.name));
        let found = match agent.servers.find(user_home, &home.path().to_string_lossy()) {
            Ok(Some(found)) => found,
            Ok(None) => continue,
            Err(error) => {
                report.problem("mcp", format!("{title}: {}", error.cause), error.cure);
                continue;
            }
        };
        let runs = format!("{title}: {} runs {}", found.file.display(), found.program.display());
        let named = found.program.to_str().filter(|name| !name.contains('/'));
        match named.map_or(Some(found.program.clone()), machine::find_program).filter(|it| machine::is_program(it)) {
            None => report.problem("mcp", format!("{runs}, which is missing or cannot be run"), cure),
            Some(program) if real(&program) != launch::sibling("rgt").ok().as_deref().and_then(real) => {
                report.warning("mcp", format!("{runs}, which is another copy of rgt"), cure)
            }
            Some(_) => report.fine("mcp", format!("{title}: `rgt mcp` is registered")),
        }
    }
}

fn service(report: &mut Report, home: &Home) -> Result<()> {
    let service = Service::of(home)?;
    let state = service.state();
    let finding = super::service::describe(state);
    match state {
        State::Failed => report.problem("service", finding, super::service::cure_for_failure(&service)),
        State::OtherProgram => report.problem("service", finding, "run `rgt service install`"),
        State::Disabled | State::Unknown => {
            report.warning("service", finding, "run `rgt service install`, or `rgt service uninstall`");
        }
        State::NotInstalled | State::OtherHome | State::Running | State::Stopped => report.fine("service", finding),
    }
    Ok(())
}

fn render(page: &mut Page, report: &Report) {
    let mut previous = "";
    for Check { check, level, finding, cure } in &report.checks {
        let mark = match level {
            Level::Ok => Line::new(GOOD, "ok"),
            Level::Warning => Line::new(DOUBT, "warning"),
            Level::Problem => Line::new(BAD.bold(), "problem"),
        };
        let mut mark = Some(mark);
        let mut marked = |line: Line| mark.take().unwrap_or_default().pad(9).then(line);
        let cure = cure.iter().map(|cure| Line::new(COMMAND, "cure: ").plain(cure));
        let lines = finding.lines().map(|text| Line::new(PLAIN, text)).chain(cure);
        let label = match *check {
            check if check == previous => String::new(),
            "mcp" => "MCP".into(),
            check => check[..1].to_uppercase() + &check[1..],
        };
        page.whole_block(&label, lines.map(&mut marked));
        previous = check;
    }
}
