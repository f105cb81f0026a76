//! `rgt uninstall`: removes regent's hooks and service and, if told, all that it has recorded.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use regent_protocol::config::Config;
use regent_protocol::{Home, ProjectSummary, Projects};
use serde::Serialize;

use super::failures::Failures;
use super::{Context, ask, home};
use crate::agents::{AGENTS, Agent};
use crate::error::{Error, Result};
use crate::service::Service;
use crate::term::theme::{FAINT, PLAIN};
use crate::term::{Line, Page};
use crate::view::count;
use crate::{daemon, machine};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt uninstall\n  rgt uninstall --purge --yes")]
pub struct Args {
    /// Also delete the history of every project, the settings and the logs
    #[arg(long)]
    purge: bool,
    /// Do not ask
    #[arg(long, short, requires = "purge")]
    yes: bool,
}

#[derive(Serialize)]
struct Report {
    agents: Vec<Removed>,
    /// The files from which `rgt mcp` was removed.
    mcp: Vec<String>,
    failed: Failures,
    service_removed: bool,
    home: String,
    purged: bool,
}

#[derive(Serialize)]
struct Removed {
    agent: &'static str,
    #[serde(skip)]
    title: &'static str,
    settings: String,
    hooks: usize,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (home, user) = (home()?, machine::user()?);
    let name = home.path().to_string_lossy().into_owned();
    if args.purge && !args.yes {
        let cure = "add --yes to delete the history, or leave --purge out to keep it";
        context.terminal.require_person("purging cannot be undone", cure)?;
        if !context.terminal.confirm(&format!("Delete every project's history in {name} for good?"), false) {
            return Err(Error::new("nothing was removed", "without --purge, `rgt uninstall` keeps the history"));
        }
    }
    let mut failed = Failures::default();
    let removal = |agent: &'static Agent| Some((agent, failed.note(agent, (agent.removal)(user.home_dir(), &name))??));
    let removals: Vec<_> = AGENTS.iter().filter_map(removal).collect();
    // Nothing changes if no hook can be removed, or in a sandbox.
    if removals.is_empty() {
        failed.raise(context)?;
    }
    daemon::find(&home)?;

    let mut agents = Vec::new();
    for (agent, removal) in removals {
        let Some(()) = failed.note(agent, removal.apply()) else { continue };
        let settings = removal.path().display().to_string();
        agents.push(Removed { agent: agent.name, title: agent.title, settings, hooks: removal.hooks });
    }
    let unregister = |agent: &'static Agent| {
        let file = agent.servers.file(user.home_dir()).display().to_string();
        failed.note_server(agent, agent.servers.remove(user.home_dir(), &name))?.then_some(file)
    };
    let mcp = AGENTS.iter().filter_map(unregister).collect();
    let service_removed = Service::of(&home)?.uninstall()?;
    // A hook that is left would start a new, empty history.
    let purged = args.purge && failed.is_empty();
    let mut projects = Vec::new();
    if purged && home.projects().is_dir() {
        match ask("projects", &()).and_then(|answer| answer.result::<Projects>()) {
            Ok(listed) => projects = listed.projects,
            Err(error) => context.terminal.warn(&format!("the projects keep their .regent folders: {}", error.cause)),
        }
    }
    daemon::stop(&home)?;
    if purged {
        purge(&home, &projects)?;
    }
    let report = Report { agents, mcp, failed, service_removed, home: name, purged };
    context.conclude(&report, render)?;
    report.failed.raise(context)
}

/// regent's own files, and the folders that may then be empty. The home can be a folder that holds others' files too.
fn own_files(home: &Home) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let is_own = |folder: &Path, name: &str| match name.split_once('.').map_or(name, |(stem, _)| stem) {
        stem if folder == home.logs() => name == "start.log" || stem == "regentd" && name.ends_with(".log"),
        stem if folder == home.rejected() => name == "counts.json" || stem.starts_with("payload-"),
        _ if folder == home.hooked() => AGENTS.iter().any(|agent| agent.name == name),
        stem => uuid::Uuid::try_parse(stem).is_ok(),
    };
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for path in home.contents() {
        if let Ok(entries) = path.read_dir() {
            let own = entries.flatten().filter(|entry| is_own(&path, &entry.file_name().to_string_lossy()));
            files.extend(own.map(|entry| entry.path()));
            folders.push(path);
        } else if path != home.config() || Config::load(&path).is_ok() {
            files.push(path);
        }
    }
    folders.push(home.path().to_owned());
    (files, folders)
}

fn purge(home: &Home, projects: &[ProjectSummary]) -> Result<()> {
    let (mut doomed, mut folders) = own_files(home);
    for project in projects {
        for folder in project.roots.iter().map(|root| root.path.0.join(".regent")) {
            let holds = |name: &str, texts: &[&str]| {
                std::fs::read_to_string(folder.join(name)).is_ok_and(|text| texts.contains(&text.trim()))
            };
            if holds("id", &[&project.project]) {
                // Where another tool keeps files in the folder, it may rely on their being ignored.
                let is_shared = std::fs::read_dir(&folder).map_or(0, Iterator::count) > 2;
                let own: &[&str] = if is_shared { &["/.gitignore\n/id"] } else { &["/.gitignore\n/id", "*"] };
                doomed.extend(holds(".gitignore", own).then(|| folder.join(".gitignore")));
                doomed.push(folder.join("id"));
                folders.push(folder);
            }
        }
    }
    let failed = |path: &Path, error: io::Error| match error.kind() {
        ErrorKind::NotFound => Ok(()),
        _ => Err(Error::new(format!("cannot delete {}: {error}", path.display()), "delete it by hand")),
    };
    for path in &doomed {
        let deleted = if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
        deleted.or_else(|error| failed(path, error))?;
    }
    let is_empty = |folder: &&PathBuf| !folder.is_symlink() && folder.read_dir().is_ok_and(|rest| rest.count() == 0);
    folders
        .iter()
        .filter(is_empty)
        .try_for_each(|folder| std::fs::remove_dir(folder).or_else(|error| failed(folder, error)))
}

fn render(page: &mut Page, report: &Report) {
    let hooks = report.agents.iter().map(|agent| {
        Line::new(PLAIN, format!("{}: {} removed", agent.title, count(agent.hooks as u64, "hook")))
            .with(FAINT, format!(" from {}", agent.settings))
    });
    let is_done = report.failed.is_empty();
    let none = (report.agents.is_empty() && is_done).then(|| Line::new(PLAIN, "none were installed"));
    page.whole_block("Hooks", hooks.chain(report.failed.lines("not removed")).chain(none));
    page.whole_block(
        "MCP",
        report.mcp.iter().map(|file| Line::new(PLAIN, "removed").with(FAINT, format!(" from {file}"))),
    );
    page.whole_block(
        "Service",
        [Line::new(PLAIN, if report.service_removed { "removed" } else { "was not installed" })],
    );
    let history = match report.purged {
        true => Line::new(PLAIN, format!("deleted from {}", report.home)),
        false => {
            let how = if is_done { "; --purge deletes it" } else { "; --purge deletes it once all hooks are gone" };
            Line::new(PLAIN, format!("kept in {}", report.home)).with(FAINT, how)
        }
    };
    page.whole_block("History", [history]);
    page.gap();
    let restarts = report.agents.iter().map(|agent| {
        Line::new(PLAIN, format!("Restart {} if it is running: it may still call the hooks.", agent.title))
    });
    let last = match is_done {
        true => "Delete rgt, git-rgt, rgt-send and regentd to finish.",
        false => "Correct what is named below, and run the command again.",
    };
    page.whole_block("Next", restarts.chain([Line::new(PLAIN, last)]));
}
