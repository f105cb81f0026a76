//! `rgt init`: enrols the workspace, installs the agents' hooks, and imports their past sessions.

use std::path::{Path, PathBuf};

use regent_protocol::{Enrolled, Home, Import, Imported, OsPath, PastProject, PastProjects, Place, TranscriptFolders};
use serde::Serialize;

use super::failures::Failures;
use super::progress::ask_showing_progress;
use super::{Context, here, home, import};
use crate::agents::{self, AGENTS, Agent, Changes, Sender};
use crate::daemon;
use crate::error::{Error, Result};
use crate::term::theme::{DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{self, count, workspace};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt init\n  rgt init --agent claude,codex --no-import")]
pub struct Args {
    /// Install hooks for these agents, instead of those found on this machine
    #[arg(long = "agent", value_name = "A,B", value_delimiter = ',', value_parser = agents::named)]
    agents: Vec<&'static Agent>,
    /// Do not import the agents' past transcripts
    #[arg(long)]
    no_import: bool,
    /// Also register `rgt mcp` with the agents, so that they can ask the history themselves
    #[arg(long)]
    mcp: bool,
    /// Offer every project on this machine that has past transcripts; with no terminal, take them all
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    workspace: Workspace,
    agents: Vec<Installed>,
    failed: &'a Failures,
}

/// The result of `--all`.
#[derive(Serialize)]
struct Reports<'a> {
    workspaces: Vec<Workspace>,
    agents: Vec<Installed>,
    failed: &'a Failures,
}

#[derive(Serialize)]
pub(super) struct Workspace {
    #[serde(flatten)]
    pub enrolled: Enrolled,
    pub imported: Option<Imported>,
}

#[derive(Serialize)]
pub(super) struct Installed {
    pub agent: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub settings: String,
    pub hooks: Changes,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp: Option<Server>,
}

/// regent's entry among an agent's MCP servers.
#[derive(Serialize)]
pub(super) struct Server {
    settings: String,
    #[serde(flatten)]
    changes: Changes,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (place, home) = (here()?, home()?);
    let user = crate::machine::user()?;
    let user_home = user.home_dir();
    if !args.all {
        refuse_too_wide(&place.cwd.0, user_home)?;
    }

    let is_wanted = |agent: &&Agent| match args.agents.as_slice() {
        [] => (agent.is_installed)(user_home),
        named => named.iter().any(|named| named.name == agent.name),
    };
    let agents: Vec<_> = AGENTS.iter().filter(is_wanted).collect();
    let plan = |agent: &Agent| (agent.plan)(user_home, &sender(&home)?);
    let server =
        || sender(&home).map(|Sender { program, home }| (format!("{}rgt", program.trim_end_matches("rgt-send")), home));
    if args.agents.is_empty() && agents.len() > 1 {
        // One agent's settings do not stop the others. What stops them all does so before anything changes.
        sender(&home)?;
    } else {
        agents.iter().try_for_each(|agent| plan(agent).map(drop))?;
        for agent in agents.iter().filter(|agent| args.mcp && agent.servers.obstacle.is_none()) {
            server().and_then(|(program, home)| agent.servers.check(user_home, &program, &home))?;
        }
    }

    let install = |agent: &&Agent| {
        // A first snapshot can take minutes, during which a running agent may have saved its settings.
        let plan = plan(agent)?;
        plan.apply()?;
        let noted =
            std::fs::create_dir_all(home.hooked()).and_then(|()| std::fs::write(home.hooked().join(agent.name), ""));
        noted.map_err(|error| {
            Error::new(format!("cannot write in {}: {error}", home.path().display()), "make it writable")
        })?;
        let (settings, title) = (plan.path().display().to_string(), agent.title);
        Ok(Installed { agent: agent.name, title, settings, hooks: plan.changes, warnings: plan.warnings, mcp: None })
    };
    let folders =
        import::folders(user_home, |name| args.agents.is_empty() || args.agents.iter().any(|agent| agent.name == name));
    let places = if args.all { choose(context, &home, &folders)? } else { vec![place.clone()] };
    let (mut enrolled, mut warnings) = (Vec::new(), Vec::new());
    for place in places {
        match enrol(&home, &place) {
            // One project that cannot be recorded does not stop the others.
            Err(error) if args.all => {
                warnings.push(format!("{}: {}; {}", place.cwd.0.display(), error.cause, error.cure))
            }
            result => enrolled.push((place, result?)),
        }
    }
    let mut failed = Failures::default();
    let register = |agent: &Agent| {
        let changes = server().and_then(|(program, home)| agent.servers.register(user_home, &program, &home))?;
        Ok(Server { settings: agent.servers.file(user_home).display().to_string(), changes })
    };
    let agents = Vec::from_iter(agents.iter().filter_map(|agent| {
        let installed = failed.note(agent, install(agent))?;
        if let Some(why) = agent.servers.obstacle.filter(|_| args.mcp) {
            warnings.push(format!("`rgt mcp` is not registered with {}: {why}", agent.title));
            return Some(installed);
        }
        Some(Installed { mcp: args.mcp.then(|| failed.note_server(agent, register(agent))).flatten(), ..installed })
    }));
    warnings.extend(agents.iter().flat_map(|agent| agent.warnings.clone()));
    let is_new = enrolled.iter().any(|(_, enrolled)| enrolled.new);
    let mut workspaces = Vec::new();
    for (Place { cwd }, enrolled) in enrolled {
        let imported =
            (!args.no_import).then(|| import::ask(&home, &Import { cwd, paths: Vec::new(), folders: folders.clone() }));
        let failed =
            |error: Error| warnings.push(format!("past sessions were not imported: {}; {}", error.cause, error.cure));
        workspaces.push(Workspace { enrolled, imported: imported.and_then(|imported| imported.map_err(failed).ok()) });
    }
    match workspaces.pop_if(|_| !args.all) {
        Some(workspace) => context.conclude(&Report { workspace, agents, failed: &failed }, |page, report| {
            render(page, std::slice::from_ref(&report.workspace), &report.agents, &failed, &place.cwd.0);
        })?,
        None => context.conclude(&Reports { workspaces, agents, failed: &failed }, |page, all| {
            render(page, &all.workspaces, &all.agents, &failed, &place.cwd.0)
        })?,
    }
    warnings.iter().for_each(|warning| context.terminal.warn(warning));
    if is_new {
        super::service::offer(context, &home)?;
    }
    failed.raise(context)
}

/// The projects with past transcripts that the user wants recorded.
fn choose(context: &Context, home: &Home, folders: &[OsPath]) -> Result<Vec<Place>> {
    let request = TranscriptFolders { folders: folders.to_vec() };
    let PastProjects { projects } = daemon::reach(home)?.0.call("past_projects", &request)?.result()?;
    let is_wanted = |PastProject { root, sessions, agents }: &PastProject| {
        let question =
            format!("Record {} ({} of {})?", root.0.display(), count(*sessions, "session"), agents.join(", "));
        !context.terminal.can_ask() || context.terminal.confirm(&question, true)
    };
    Ok(projects.into_iter().filter(is_wanted).map(|project| Place { cwd: project.root }).collect())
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
    let program = crate::machine::beside_rgt("rgt-send")?;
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

pub(super) fn enrol(home: &Home, place: &Place) -> Result<Enrolled> {
    ask_showing_progress(home, "enrol", place, &place.cwd.0)
}

/// `cwd` is where the suggested commands will be typed.
pub(super) fn render(page: &mut Page, workspaces: &[Workspace], agents: &[Installed], failed: &Failures, cwd: &Path) {
    if workspaces.is_empty() {
        page.whole_block("Workspace", [Line::new(DOUBT, "none was enrolled; run `rgt init` in a project's folder")]);
    }
    for Workspace { enrolled, imported } in workspaces {
        let files = count(enrolled.files, "file");
        let state = if enrolled.new { format!("now recording {files}") } else { format!("already recording {files}") };
        page.whole_block("Workspace", [Line::new(STRONG, &enrolled.root).plain(format!(": {state}"))]);
        workspace::passed_over(page, &enrolled.passed_over);
        imported.iter().for_each(|imported| import::render(page, imported));
        if workspaces.len() > 1 {
            page.gap();
        }
    }

    let hooks = |agent: &Installed| {
        let Changes { added, updated, unchanged } = agent.hooks;
        let parts = [(added, "added", GOOD), (updated, "updated", GOOD), (unchanged, "unchanged", PLAIN)];
        let parts =
            parts.into_iter().filter(|(n, ..)| *n > 0).map(|(n, fate, style)| Line::new(style, format!("{n} {fate}")));
        let fates = Line::join(parts, &Line::new(PLAIN, ", "));
        Line::new(PLAIN, format!("{}: ", agent.title)).then(fates).with(FAINT, format!(" in {}", agent.settings))
    };
    page.whole_block("Hooks", agents.iter().map(hooks).chain(failed.lines("not installed")));
    let server = |agent: &Installed| {
        let Server { settings, changes } = agent.mcp.as_ref()?;
        let fate = if changes.added > 0 {
            "added"
        } else if changes.any() {
            "updated"
        } else {
            "unchanged"
        };
        Some(Line::new(PLAIN, format!("{}: {fate}", agent.title)).with(FAINT, format!(" in {settings}")))
    };
    page.whole_block("MCP", agents.iter().filter_map(server));

    let mut next = Vec::new();
    if agents.is_empty() && failed.is_empty() {
        let names = AGENTS.iter().map(|agent| agent.name).collect::<Vec<_>>().join(",");
        page.whole_block("Hooks", [Line::new(DOUBT, "no agent was found, so none were installed")]);
        next.push(Line::new(
            PLAIN,
            format!("Install an agent and run `rgt init` again, or `rgt init --agent {names}`."),
        ));
    }
    for agent in agents {
        let server = agent.mcp.as_ref().filter(|server| server.changes.any()).map(|_| "the MCP server");
        let new = Vec::from_iter(agent.hooks.any().then_some("the hooks").into_iter().chain(server)).join(" and ");
        if !new.is_empty() {
            next.push(Line::new(PLAIN, format!("Restart {} if it is running, so that it loads {new}.", agent.title)));
        }
    }
    next.push(Line::new(FAINT, "`rgt doctor` checks the set-up; `rgt service install` keeps the daemon running."));
    let imports = workspaces.iter().filter_map(|workspace| workspace.imported.as_ref());
    let lines = count(imports.clone().map(|imported| imported.lines).sum(), "line");
    match imports.filter(|imported| imported.example.is_some()).max_by_key(|imported| imported.lines) {
        Some(imported) => {
            next.push(Line::new(PLAIN, format!("regent can already explain {lines}. Try:")));
            next.extend(import::example(imported, cwd).into_iter().map(|line| Line::new(PLAIN, "  ").then(line)));
        }
        None => {
            next.push(Line::new(PLAIN, "Let an agent change a file, then try:"));
            next.extend(view::suggestions([
                ("  rgt why PATH:LINE".into(), "the prompt and the thinking behind a line"),
                ("  rgt log".into(), "what the agents did"),
            ]));
        }
    }
    page.gap();
    page.whole_block("Next", next);
}
