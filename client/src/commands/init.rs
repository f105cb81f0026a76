//! `rgt init`: enrols the workspace and installs the agents' hooks.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use regent_protocol::{Enrolled, Home, Notice, Place};
use serde::Serialize;

use super::{Context, here, home};
use crate::agents::{self, AGENTS, Agent, Changes, Sender};
use crate::daemon::{self, launch};
use crate::error::{Error, Result};
use crate::term::theme::{DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{self, count, workspace};

#[derive(clap::Args)]
pub struct Args {
    /// Install hooks for these agents, instead of those found on this machine
    #[arg(long = "agent", value_name = "A,B", value_delimiter = ',', value_parser = agents::named)]
    agents: Vec<&'static Agent>,
    /// Do not import the agents' past transcripts
    #[arg(long = "no-import", hide = true)]
    _no_import: bool,
}

#[derive(Serialize)]
pub(super) struct Report {
    #[serde(flatten)]
    pub enrolled: Enrolled,
    pub agents: Vec<Installed>,
}

#[derive(Serialize)]
pub(super) struct Installed {
    pub agent: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub settings: String,
    pub hooks: Changes,
    pub warnings: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (place, home) = (here()?, home()?);
    let user = crate::machine::user()?;
    let user_home = user.home_dir();
    refuse_too_wide(&place.cwd.0, user_home)?;

    let is_wanted = |agent: &&Agent| match args.agents.as_slice() {
        [] => (agent.is_installed)(user_home),
        named => named.iter().any(|named| named.name == agent.name),
    };
    let agents: Vec<_> = AGENTS.iter().filter(is_wanted).collect();
    let plan = |agent: &Agent| (agent.plan)(user_home, &sender(&home)?);
    // Settings that cannot take the hooks must stop the command before it changes anything.
    agents.iter().try_for_each(|agent| plan(agent).map(drop))?;

    let mut report = Report { enrolled: enrol(&home, &place)?, agents: Vec::new() };
    for agent in agents {
        // A first snapshot can take minutes, during which a running agent may have saved its settings.
        let plan = plan(agent)?;
        plan.apply()?;
        let (settings, title) = (plan.path().display().to_string(), agent.title);
        report.agents.push(Installed {
            agent: agent.name,
            title,
            settings,
            hooks: plan.changes,
            warnings: plan.warnings,
        });
    }

    context.conclude(&report, render)?;
    report.agents.iter().flat_map(|agent| &agent.warnings).for_each(|warning| context.terminal.warn(warning));
    if report.enrolled.new {
        super::service::offer(context, &home)?;
    }
    Ok(())
}

/// The daemon refuses these too, but it may have been started with another `HOME`.
fn refuse_too_wide(cwd: &Path, user_home: &Path) -> Result<()> {
    let what = match cwd.parent() {
        None => "the root folder",
        Some(_) if user_home.canonicalize().is_ok_and(|home| home == cwd) => "your home folder",
        Some(_) => return Ok(()),
    };
    Err(Error::new(
        format!("{} is {what}, and regent would keep a copy of every file in it", cwd.display()),
        "run `rgt init` inside a project's folder",
    ))
}

fn sender(home: &Home) -> Result<Sender> {
    let program = launch::sibling("rgt-send").ok().filter(|program| program.is_file()).ok_or_else(|| {
        Error::new("the hook program rgt-send is not beside rgt", "install rgt, rgt-send and regentd in one folder")
    })?;
    let text = |path: PathBuf| {
        path.into_os_string().into_string().map_err(|path| {
            Error::new(
                format!("{} is not UTF-8, so a settings file cannot name it", path.display()),
                "use another folder",
            )
        })
    };
    Ok(Sender { program: text(program)?, home: text(home.path().components().collect())? })
}

fn enrol(home: &Home, place: &Place) -> Result<Enrolled> {
    let style = ProgressStyle::with_template("Reading files {wide_bar} {human_pos}/{human_len}");
    // The bar draws itself only on a terminal, and only from its first update on.
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid").progress_chars("━╸ "));
    let answer = daemon::reach(home)?.0.call_with_notices("enrol", place, |notice| {
        if let Notice::Progress { root, done, total } = notice
            && place.cwd.0.starts_with(root)
        {
            bar.set_length(total);
            bar.set_position(done);
        }
    });
    bar.finish_and_clear();
    answer?.result()
}

pub(super) fn render(page: &mut Page, Report { enrolled, agents }: &Report) {
    let files = count(enrolled.files, "file");
    let state = if enrolled.new { format!("now recording {files}") } else { format!("already recording {files}") };
    page.whole_block("Workspace", [Line::new(STRONG, &enrolled.root).plain(format!(": {state}"))]);
    workspace::passed_over(page, &enrolled.passed_over);

    let hooks = |agent: &Installed| {
        let Changes { added, updated, unchanged } = agent.hooks;
        let parts = [(added, "added", GOOD), (updated, "updated", GOOD), (unchanged, "unchanged", PLAIN)];
        let parts =
            parts.into_iter().filter(|(n, ..)| *n > 0).map(|(n, fate, style)| Line::new(style, format!("{n} {fate}")));
        let fates = Line::join(parts, &Line::new(PLAIN, ", "));
        Line::new(PLAIN, format!("{}: ", agent.title)).then(fates).with(FAINT, format!(" in {}", agent.settings))
    };
    page.whole_block("Hooks", agents.iter().map(hooks));

    let mut next = Vec::new();
    if agents.is_empty() {
        let names = AGENTS.iter().map(|agent| agent.name).collect::<Vec<_>>().join(",");
        page.whole_block("Hooks", [Line::new(DOUBT, "no agent was found, so none were installed")]);
        next.push(Line::new(
            PLAIN,
            format!("Install an agent and run `rgt init` again, or `rgt init --agent {names}`."),
        ));
    }
    for agent in agents.iter().filter(|agent| agent.hooks.any()) {
        next.push(Line::new(PLAIN, format!("Restart {} if it is running, so that it loads the hooks.", agent.title)));
    }
    next.push(Line::new(PLAIN, "Let an agent change a file, then try:"));
    next.extend(view::suggestions([
        ("  rgt why PATH:LINE".into(), "the prompt and the thinking behind a line"),
        ("  rgt log".into(), "what the agents did"),
    ]));
    next.push(Line::new(FAINT, "`rgt doctor` checks the set-up; `rgt service install` keeps the daemon running."));
    page.gap();
    page.whole_block("Next", next);
}
