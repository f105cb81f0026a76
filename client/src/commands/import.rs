//! `rgt import`: reads past transcripts, and says what they explain.

use std::path::{Path, PathBuf};

use regent_protocol::{Home, Import, Imported, ImportedAgent, ImportedNotes, OsPath, Skipped, is_backup};

use super::progress::ask_showing_progress;
use super::{Context, here, home};
use crate::agents::AGENTS;
use crate::error::{Error, Result};
use crate::term::theme::{DOUBT, FAINT, GOOD, PLAIN};
use crate::term::{Line, Page};
use crate::view::{self, count};

/// `--json` lists them all.
const MOST_SKIPPED: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt import\n  rgt import ~/old-laptop/.claude/projects\n  rgt import ~/app.rgt")]
pub struct Args {
    /// Transcripts or folders of them, from any machine, or a backup; by default, this project's transcripts in the
    /// agents' own folders, Entire's checkpoints and git-ai's notes
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    match (args.paths.iter().find(|path| is_backup(path)), args.paths.len()) {
        (Some(file), 1) => return super::backup::restore(context, file),
        (Some(file), _) => {
            let cause = format!("{} is the backup of a whole project", file.display());
            return Err(Error::new(cause, "import it by itself, and the others after it"));
        }
        (None, _) => {}
    }
    let cwd = here()?.cwd;
    let folders =
        if args.paths.is_empty() { folders(crate::machine::user()?.home_dir(), |_| true) } else { Vec::new() };
    let request = Import { paths: args.paths.iter().map(|path| OsPath(cwd.0.join(path))).collect(), cwd, folders };
    context.conclude(&ask(&home()?, &request)?, |page, imported| {
        if is_empty(imported) {
            page.line(Line::new(PLAIN, "No past session of this project was found."));
            page.line(Line::new(FAINT, "Name transcripts from another folder or machine: `rgt import PATH`."));
        }
        render(page, imported);
        page.whole_block("Try", example(imported, &request.cwd.0));
    })
}

fn is_empty(imported: &Imported) -> bool {
    imported.agents.is_empty() && imported.notes.is_none()
}

/// Where the wanted agents keep their transcripts.
pub(super) fn folders(user_home: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<OsPath> {
    let folders = AGENTS.iter().filter(|agent| is_wanted(agent.name)).flat_map(|agent| (agent.history)(user_home));
    folders.filter_map(|folder| std::path::absolute(folder).ok()).map(OsPath).collect()
}

pub(super) fn ask(home: &Home, request: &Import) -> Result<Imported> {
    ask_showing_progress(home, "import", request, &request.cwd.0)
}

pub(super) fn render(page: &mut Page, imported: &Imported) {
    let agent = |ImportedAgent { agent, sessions, steps, known }: &ImportedAgent| {
        let title = AGENTS.iter().find(|known| known.name == agent).map_or(&**agent, |known| known.title);
        let new = match sessions {
            0 => Line::new(PLAIN, "nothing new"),
            _ => Line::new(GOOD, format!("{}, {}", count(*sessions, "session"), count(*steps, "step"))),
        };
        let known =
            if *known > 0 { format!(" ({} on record already)", count(*known, "session")) } else { String::new() };
        Line::new(PLAIN, format!("{title}: ")).then(new).with(FAINT, known)
    };
    let notes = |ImportedNotes { notes, known, sessions, steps }: &ImportedNotes| {
        let new = match notes {
            0 => Line::new(PLAIN, "nothing new"),
            _ => Line::new(
                GOOD,
                [(notes, "note"), (sessions, "session"), (steps, "step")].map(|(n, noun)| count(*n, noun)).join(", "),
            ),
        };
        let known = if *known > 0 { format!(" ({} on record already)", count(*known, "note")) } else { String::new() };
        Line::new(PLAIN, "git-ai: ").then(new).with(FAINT, known)
    };
    page.whole_block("Imported", imported.agents.iter().map(agent).chain(imported.notes.iter().map(notes)));
    render_skipped(page, &imported.skipped);

    if !is_empty(imported) {
        let lines = match imported.lines {
            0 => Line::new(PLAIN, "none of the lines that are here now"),
            lines => Line::new(GOOD, count(lines, "line")).plain(format!(" in {}", count(imported.files, "file"))),
        };
        page.whole_block("Explains", [lines]);
    }
}

pub(super) fn render_skipped(page: &mut Page, all: &[Skipped]) {
    let skipped = |Skipped { path, reason, rows, line }: &Skipped| {
        let place = Line::new(PLAIN, path).with(FAINT, line.map(|line| format!(":{line}")).unwrap_or_default());
        place.with(DOUBT, if *rows > 0 { format!(": {} {reason}", count(*rows, "row")) } else { format!(": {reason}") })
    };
    let more = all.len().saturating_sub(MOST_SKIPPED);
    let more = (more > 0).then(|| Line::new(FAINT, format!("and {more} more (--json lists them all)")));
    page.whole_block("Skipped", all.iter().take(MOST_SKIPPED).map(skipped).chain(more));
}

/// A `rgt why` that works in the folder `from`.
pub(super) fn example(imported: &Imported, from: &Path) -> Vec<Line> {
    let command = imported.example.iter().map(|example| {
        let path = view::from_here(&imported.root.0, &example.path, from);
        (format!("rgt why {}:{}", view::quoted(&path), example.line), "the prompt behind that line")
    });
    view::suggestions(command)
}
