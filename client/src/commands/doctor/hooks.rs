//! Running each installed hook command as its agent would, with an event that the daemon notes and does not record.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use regent_protocol::{Checkup, Home, PROBE_MARK};
use uuid::Uuid;

use super::Report;
use crate::agents::{AGENTS, Agent, Inspection};
use crate::view::count;

/// As long as an agent gives a hook.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(2);

pub struct Trial {
    agent: &'static Agent,
    found: Inspection,
    /// It has no hooks, and `rgt init` has only ever been asked for other agents.
    is_left_out: bool,
    /// For each command: the id of the probe that it was given, or why it failed.
    probes: Vec<Result<String, String>>,
}

/// With no daemon to hear them, probes would only pile up in the spool.
pub fn try_all(home: &Home, user_home: &Path, root: &Path, can_hear: bool) -> Vec<Trial> {
    let trial = |agent: &'static Agent| {
        let found = (agent.inspect)(user_home, root, &home.path().to_string_lossy());
        let probe = |(words, _): &(Vec<String>, usize)| {
            let id = Uuid::new_v4().to_string();
            fire(words, &(agent.probe)(&format!("{PROBE_MARK}{id}"), root), root).map(|()| id)
        };
        let is_left_out =
            found.commands.is_empty() && home.hooked().is_dir() && !home.hooked().join(agent.name).exists();
        Trial { agent, is_left_out, probes: found.commands.iter().filter(|_| can_hear).map(probe).collect(), found }
    };
    AGENTS.iter().filter(|agent| (agent.is_installed)(user_home)).map(trial).collect()
}

/// Whether the agent's sessions are meant to be recorded.
pub fn is_expected(trials: &[Trial], agent: &Agent) -> bool {
    !trials.iter().any(|trial| trial.is_left_out && trial.agent.name == agent.name)
}

fn fire(words: &[String], payload: &str, cwd: &Path) -> Result<(), String> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(cwd).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| format!("cannot be run: {error}"))?;
    // A program that does not read its input is found out when the probe does not arrive.
    drop(child.stdin.take().map(|mut stdin| stdin.write_all(payload.as_bytes())));
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        match child.try_wait().map_err(|error| format!("cannot be waited for: {error}"))? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(format!("failed with {status}")),
            None => std::thread::sleep(POLL),
        }
    }
    child.kill().and_then(|()| child.wait()).map_err(|error| format!("hangs, and cannot be ended: {error}"))?;
    Err(format!("did not finish within {} seconds", PATIENCE.as_secs()))
}

pub fn judge(report: &mut Report, trials: Vec<Trial>, checkup: Option<&Checkup>) {
    if trials.is_empty() {
        report.warning("hooks", "no agent was found", "install one, then run `rgt init`");
    }
    for Trial { agent, found, is_left_out, probes } in trials {
        let title = agent.title;
        if is_left_out {
            let cure = format!("to record it too, run `rgt init --agent {}`", agent.name);
            report.warning("hooks", format!("{title} is installed, and is not recorded"), cure);
            continue;
        }
        for obstacle in found.obstacles {
            report.problem("hooks", format!("{title}: {}", obstacle.cause), obstacle.cure);
        }
        for ((words, events), probe) in found.commands.iter().zip(probes) {
            let why = match probe {
                Ok(id) if checkup.is_some_and(|checkup| checkup.probes.contains(&id)) => {
                    let hooks = count(*events as u64, "hook");
                    report.fine("hooks", format!("{title}: an event arrived through the command of {hooks}"));
                    continue;
                }
                Ok(_) => "ran, and its event did not reach the daemon in time".into(),
                Err(why) => why,
            };
            let cure = format!("run `rgt init` to correct {}, then restart {title}", found.settings.display());
            report.problem("hooks", format!("{title}: `{}` {why}", words.join(" ")), cure);
        }
    }
}
