//! `rgt bundle`: writes chosen sessions or the whole project to one file, which `rgt import` reads.

use std::path::PathBuf;

use regent_protocol::{Bundle, MakeBundle, ShareLevel, SharedSession};
use serde::Serialize;

use super::{Context, ask, here, share};
use crate::error::{Error, Result};
use crate::term::theme::{FAINT, PLAIN};
use crate::term::{Line, Page};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt bundle 3f2a9c1e -o fix.rgt\n  rgt bundle @ --level prompts --dry-run\n  \
    rgt bundle --backup ~/app.rgt")]
pub struct Args {
    /// Sessions, or steps of theirs
    #[arg(value_name = "SESSION", required_unless_present = "backup")]
    sessions: Vec<String>,
    /// The file to write, or - for stdout
    #[arg(long, short, value_name = "FILE", required_unless_present_any = ["dry_run", "backup"])]
    output: Option<PathBuf>,
    /// How much of them to put in
    #[arg(long, value_parser = share::level_parser(), default_value = "full")]
    level: ShareLevel,
    /// Show all that it would hold, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Write the whole project to this file instead, with its snapshots, which are not masked
    #[arg(long, value_name = "FILE", conflicts_with_all = ["sessions", "output", "level", "dry_run"])]
    backup: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    dry_run: bool,
    /// Absent in a dry run.
    file: Option<String>,
    level: ShareLevel,
    sessions: Vec<SharedSession>,
}

pub fn run(context: &Context, Args { sessions, output, level, dry_run, backup }: Args) -> Result<()> {
    if let Some(file) = backup {
        return super::backup::make(context, &file);
    }
    let cwd = here()?.cwd;
    let request = MakeBundle { name: share::user_name(&cwd.0), cwd, sessions, level, dry_run };
    let Bundle { sessions, content } = ask("bundle", &request)?.result()?;
    let file = output.filter(|_| !dry_run);
    match &file {
        Some(file) if file.as_os_str() == "-" => return context.terminal.print_bytes(content.as_bytes()),
        Some(file) => write(file, &content)?,
        None => {}
    }
    let file = file.map(|file| file.canonicalize().unwrap_or(file).display().to_string());
    context.conclude(&Report { dry_run, file, level, sessions }, render)
}

/// It replaces an earlier bundle, and no other file.
fn write(file: &std::path::Path, content: &str) -> Result<()> {
    let kind = content.split_inclusive(' ').next().unwrap_or_default();
    let old = file.is_file().then(|| std::fs::read(file).ok()).flatten();
    if old.is_some_and(|old| !old.is_empty() && !old.starts_with(kind.as_bytes())) {
        return Err(Error::new(format!("{} exists, and is no bundle", file.display()), "name another file"));
    }
    std::fs::write(file, content)
        .map_err(|error| Error::new(format!("cannot write {}: {error}", file.display()), "name another file"))
}

fn render(page: &mut Page, Report { file, level, sessions, .. }: &Report) {
    let Some(file) = file else { return share::spell_out(page, sessions) };
    share::summarise(page, "Bundled", sessions);
    page.whole_block(
        "In",
        [Line::new(PLAIN, format!("{file}, at level {level}")).with(FAINT, "; `rgt import` reads it")],
    );
}
