//! `rgt erase`: takes a text, a file's content or a session's text out of this project's store for good.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use regent_protocol::{Erase, EraseTarget, Erased, KeptBecause, OsPath};

use super::{Context, ask, here};
use crate::error::{Error, Result};
use crate::term::theme::{DOUBT, FAINT, PLAIN};
use crate::term::{Line, Page};
use crate::view::workspace::session_id;
use crate::view::{count, listed, table};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt erase --yes < secret.txt\n  rgt erase --file customers.csv --dry-run")]
pub struct Args {
    /// The text; without it, stdin is read, which keeps the text out of the shell's history
    #[arg(group = "target")]
    text: Option<String>,
    /// Every version of this file, or of the files in this folder, and its lines in conversations
    #[arg(long, group = "target", value_name = "PATH")]
    file: Option<PathBuf>,
    /// This session's prompts, calls, results and transcript; its changes to files stay
    #[arg(long, group = "target", value_name = "SESSION")]
    session: Option<String>,
    /// Show what would be erased, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let cwd = here()?.cwd;
    if !args.yes && !args.dry_run {
        let cure = "add --yes to erase, or --dry-run to see what would go";
        context.terminal.require_person("erasing cannot be undone", cure)?;
    }
    let target = match (args.file, args.session, args.text.filter(|text| text != "-")) {
        (Some(path), ..) => EraseTarget::File(OsPath(cwd.0.join(path))),
        (_, Some(id), _) => EraseTarget::Session(id),
        (.., Some(text)) => EraseTarget::Text(text),
        _ => EraseTarget::Text(read_text(context, io::stdin().is_terminal())?),
    };
    let mut request = Erase { cwd, target, dry_run: true };
    if !args.yes && !args.dry_run {
        let preview: Erased = ask("erase", &request)?.result()?;
        if !is_nothing(&preview) {
            let mut page = context.terminal.page();
            render(&mut page, &preview);
            context.terminal.print_aside(&page);
            if !context.terminal.confirm("Erase this for good?", false) {
                return Err(Error::new("nothing was erased", "answer y to erase"));
            }
        }
    }
    request.dry_run = args.dry_run;
    let erased: Erased = context.tell(&ask("erase", &request)?, render)?;
    match erased.kept.iter().find_map(|kept| cure(kept.because)).filter(|_| !erased.dry_run) {
        Some(cure) => Err(Error::new("regent still holds some of it", cure)),
        None => Ok(()),
    }
}

fn read_text(context: &Context, is_typed: bool) -> Result<String> {
    if is_typed {
        let mut page = context.terminal.page();
        page.line(Line::new(FAINT, "Paste the text to erase, then press Enter and Ctrl-D."));
        context.terminal.print_aside(&page);
    }
    io::read_to_string(io::stdin())
        .map_err(|error| Error::new(format!("cannot read the text: {error}"), "for a binary file, use --file"))
}

fn is_nothing(erased: &Erased) -> bool {
    erased.texts + erased.rejected_payloads == 0 && erased.files.is_empty() && !erased.waste
}

fn reason(because: KeptBecause) -> &'static str {
    match because {
        KeptBecause::OnDisk => "has it on disk now, and blame needs the file as it is",
        KeptBecause::InUse => "is being recorded at this moment",
        KeptBecause::Name => "contains it, and names cannot be erased",
        KeptBecause::Shared => "has a prompt, call or result that is exactly the same",
        KeptBecause::Fork => "is a fork, with its own copy of the conversation",
    }
}

/// What another session said in the same words is that session's, and no failure.
fn cure(because: KeptBecause) -> Option<&'static str> {
    Some(match because {
        KeptBecause::OnDisk => "take it out of the file, or list the file in .regentignore, then erase again",
        KeptBecause::InUse => "erase again when the agents' calls have ended",
        KeptBecause::Name => "only `rgt projects --forget` removes a name, with the project's whole history",
        KeptBecause::Shared => return None,
        KeptBecause::Fork => "erase that session too",
    })
}

fn render(page: &mut Page, erased: &Erased) {
    let mut rows = Vec::new();
    if erased.texts > 0 {
        let sessions = Line::join(erased.sessions.iter().map(|id| session_id(id)), &Line::new(FAINT, ", "));
        rows.push(Line::new(PLAIN, format!("{} of conversation, in ", count(erased.texts, "piece"))).then(sessions));
    }
    let files = erased.files.iter().map(|file| format!("{} of {}", count(file.versions, "version"), file.path));
    rows.extend(listed(files.map(|file| Line::new(PLAIN, file)).collect()));
    if erased.rejected_payloads > 0 {
        rows.push(Line::new(PLAIN, count(erased.rejected_payloads, "rejected payload")));
    }
    rows.extend(erased.waste.then(|| Line::new(PLAIN, "stray or damaged bytes that may hold it")));
    if is_nothing(erased) {
        let why = if erased.kept.is_empty() { "nothing: this project's store does not hold it" } else { "nothing" };
        rows.push(Line::new(FAINT, why));
    }
    page.whole_block(if erased.dry_run { "To erase" } else { "Erased" }, rows);
    let kept = erased.kept.iter().map(|kept| [Line::new(DOUBT, &kept.name), Line::new(PLAIN, reason(kept.because))]);
    page.whole_block("Kept", listed(table(kept.collect())));
    let pushed = "If you have pushed it, the remote has it until your next `rgt push` there.";
    page.whole_block("Remotes", erased.pushed.then(|| Line::new(DOUBT, pushed)));
    if !erased.transcripts.is_empty() {
        let heading =
            Line::new(DOUBT, "The agent's own transcript still has it, and a fork of the session would bring it back:");
        let paths = listed(erased.transcripts.iter().map(|path| Line::new(PLAIN, path)).collect());
        page.whole_block("Elsewhere", [heading].into_iter().chain(paths));
    }
}
