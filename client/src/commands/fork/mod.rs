//! `rgt fork` and `rgt resume SESSION`: a past step's files in a new worktree, and its conversation in a new session.

mod worktree;

use std::path::{Path, PathBuf};

use regent_protocol::{Cause, CheckOut, ForkRequest, Forked, OsPath, Restored};
use serde::Serialize;

use self::worktree::Worktree;
use super::{Context, ask, here, pause, restore};
use crate::agents::resume;
use crate::error::{Error, Result};
use crate::input::target::absolute;
use crate::term::theme::{COMMAND, FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{cause, shell_word, short, spaced};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt fork b4276dc3 --into ../other-try")]
pub struct Args {
    /// The step after which to branch off; @ is the latest that changed a file
    step: String,
    #[command(flatten)]
    place: Place,
    /// Make the worktree, and copy no conversation
    #[arg(long, conflicts_with = "here")]
    files_only: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt resume\n  rgt resume 6c41c5dd --here")]
pub struct ResumeArgs {
    /// The session to go on with, from regent's record of it. With none, a pause ends
    session: Option<String>,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
struct Place {
    /// A new or empty folder [default: one beside the workspace]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Make no worktree: the new session works on this one's files as they are now
    #[arg(long, conflicts_with = "into")]
    here: bool,
}

#[derive(Serialize)]
struct Report {
    source: Option<Cause>,
    /// Absent if the session goes on in this one.
    worktree: Option<OsPath>,
    /// Whether that is a worktree of git's too.
    git: bool,
    agent: Option<String>,
    session: Option<String>,
    transcript: Option<OsPath>,
    /// Where to start the agent.
    cwd: OsPath,
    /// For a shell.
    command: String,
    left: Vec<regent_protocol::Left>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    branch(context, args.step, false, args.files_only, args.place)
}

pub fn resume(context: &Context, args: ResumeArgs) -> Result<()> {
    match args.session {
        Some(session) => branch(context, session, true, false, args.place),
        None if args.place.here || args.place.into.is_some() => {
            Err(Error::usage("--here and --into need a session", "`rgt sessions` lists them"))
        }
        None => pause::run(context, "resume"),
    }
}

fn branch(context: &Context, id: String, whole: bool, files_only: bool, place: Place) -> Result<()> {
    let cwd = here()?.cwd;
    let into = place.into.map(|into| absolute(&cwd.0, &into));
    let mut request = ForkRequest { cwd, id, whole, into, files_only, dry_run: true };
    let plan: Forked = ask("fork", &request)?.result()?;
    let step = plan.source.as_ref().and_then(|source| source.step.clone());
    if let Some(step) = step.as_ref().filter(|_| !whole) {
        // `@` may move on meanwhile.
        request.id.clone_from(step);
    }
    if !plan.has_snapshot && !place.here {
        let cause = "regent has no snapshot of that point, as for all that was imported";
        if !whole {
            return Err(Error::new(cause, "--here copies the conversation alone, for the files as they are now"));
        }
        context.terminal.warn(&format!("{cause}, so the session goes on with the files as they are now"));
    }
    let (mut worktree, mut left) = (None, Vec::new());
    if let Some(step) = step.filter(|_| plan.has_snapshot && !place.here) {
        let path = request.into.take().map_or_else(|| beside(&plan.root.0, &step), |into| into.0);
        let new = worktree.insert(Worktree::add(path, &plan)?);
        let (cwd, into, from) = (request.cwd.clone(), OsPath(new.path.clone()), Some(plan.empty.clone()));
        request.into = Some(into.clone());
        let files = CheckOut { cwd, step, before: false, into, from, scratch: true, manner: restore::plain_manner() };
        left = restore::accepted(ask("checkout", &files)?.result::<Restored>()?)?.left;
    }
    let forked: Forked = ask("fork", &ForkRequest { dry_run: false, ..request.clone() })?.result()?;
    let written = forked.conversation.as_ref().map(resume::write).transpose()?;
    worktree.iter_mut().for_each(|worktree| worktree.is_kept = true);

    let cwd = forked.conversation.as_ref().map(|it| it.cwd.clone()).or(request.into.clone()).unwrap_or(forked.root);
    let go = format!("cd {}", shell_word(&cwd.0.to_string_lossy()));
    let commands = [go].into_iter().chain(written.iter().flat_map(|written| written.commands.clone()));
    let (agent, session) = forked.conversation.map(|it| (it.agent, it.session)).unzip();
    let report = Report {
        source: forked.source,
        worktree: request.into,
        git: worktree.as_ref().is_some_and(Worktree::is_linked),
        command: Vec::from_iter(commands).join(" && "),
        transcript: written.map(|written| OsPath(written.path)),
        agent,
        session,
        cwd,
        left,
    };
    context.conclude(&report, render)?;
    if let Some(why) = worktree.as_ref().and_then(|worktree| worktree.plain_because.as_ref()) {
        context.terminal.warn(&format!("git could not set the folder up as a worktree: {why}"));
    }
    if !files_only && report.session.is_none() && report.source.as_ref().is_some_and(|it| it.session.is_some()) {
        context
            .terminal
            .warn("only the files were forked: regent has no conversation up to that step that can be resumed");
    }
    if !report.left.is_empty() {
        let names = restore::named(report.left.iter().map(|left| &left.path));
        context.terminal.warn(&format!("too large or erased, and so missing from the worktree: {names}"));
    }
    Ok(())
}

fn beside(root: &Path, step: &str) -> PathBuf {
    let name = format!("{}-{}", root.file_name().unwrap_or_default().display(), short(step));
    let names = [name.clone()].into_iter().chain((2u32..).map(|number| format!("{name}-{number}")));
    let mut paths = names.map(|name| root.with_file_name(name));
    paths.find(|path| path.symlink_metadata().is_err()).expect("the numbers do not end")
}

fn render(page: &mut Page, report: &Report) {
    let source = |it: &Cause| spaced([cause::step_id(it), cause::who_in_session(it), cause::gist(it)]);
    page.block("From", report.source.as_ref().map(source));
    let files = report.worktree.as_ref().map(|path| {
        Line::new(STRONG, path.0.to_string_lossy()).with(FAINT, if report.git { " · a git worktree" } else { "" })
    });
    page.whole_block("Files", [files.unwrap_or_else(|| Line::new(PLAIN, "this workspace, as it is now"))]);
    let session = match &report.session {
        Some(session) => crate::view::workspace::session_id(session).with(FAINT, " · a copy of the conversation"),
        None => Line::new(FAINT, "none: no conversation was copied"),
    };
    page.whole_block("Session", [session]);
    page.gap();
    page.line(Line::new(COMMAND, &report.command));
}
