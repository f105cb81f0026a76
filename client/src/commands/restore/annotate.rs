//! `rgt annotate`: writes a comment above each block that an agent wrote, or removes those comments.

use std::path::PathBuf;

use regent_protocol::{Annotate, Annotated, RestoreStatus, Unmarked, UnmarkedBecause};

use super::{Preview, accepted, call, report};
use crate::commands::{Context, here};
use crate::error::Result;
use crate::input::target;
use crate::term::theme::{DOUBT, PLAIN};
use crate::term::{Line, Page};
use crate::view::{count, listed, table};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt annotate src --dry-run\n  rgt annotate --strip .\n  \
    rgt config set annotate true    # at the end of each turn")]
pub struct Args {
    /// Files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Remove the markers
    #[arg(long)]
    strip: bool,
    #[command(flatten)]
    preview: Preview,
}

pub fn run(context: &Context, Args { paths, strip, preview }: Args) -> Result<()> {
    let cwd = here()?.cwd;
    let paths = paths.iter().map(|path| target::absolute(&cwd.0, path)).collect();
    let answer = call("annotate", &Annotate { cwd, paths, strip, dry_run: preview.dry_run })?;
    let Annotated { restored, .. } = context.tell(&answer, |page, annotated| render(page, annotated, strip))?;
    report::warnings(&accepted(restored)?).iter().for_each(|warning| context.terminal.warn(warning));
    Ok(())
}

fn render(page: &mut Page, Annotated { restored, markers, skipped }: &Annotated, strip: bool) {
    let (is_unchanged, counted) = (restored.status == RestoreStatus::Unchanged, count(*markers, "marker"));
    let summary = match (strip, restored.status) {
        (true, _) if is_unchanged && skipped.is_empty() => "none to remove".into(),
        (true, _) if is_unchanged => "none removed".into(),
        (false, _) if is_unchanged && *markers == 0 && skipped.is_empty() => {
            "none to write: no agent's block is there".into()
        }
        (false, _) if is_unchanged && *markers == 0 => "none written".into(),
        (false, _) if is_unchanged => format!("{counted} in place already"),
        (true, RestoreStatus::Done) => format!("{counted} removed"),
        (false, RestoreStatus::Done) => format!("{counted} in place"),
        (true, _) => format!("{counted} would be removed"),
        (false, _) => format!("{counted} would be in place"),
    };
    page.whole_block("Markers", [Line::new(PLAIN, summary)]);
    page.whole_block("Skipped", listed(table(skipped.iter().map(reason).collect())));
    if !is_unchanged {
        report::render(page, restored);
    }
}

fn reason(Unmarked { path, line, because }: &Unmarked) -> [Line; 2] {
    let reason = match because {
        UnmarkedBecause::Language => "regent knows no safe comment for this language or encoding",
        UnmarkedBecause::Syntax => "the whole file: regent cannot tell code from strings and comments here",
        UnmarkedBecause::NoSafePlace => "a comment near this block could change its meaning",
        UnmarkedBecause::Protected => "it is read-only, or has hard links",
        UnmarkedBecause::Generated => "it is generated",
        UnmarkedBecause::Enclosed => "this marker is now part of a string or the like; remove it by hand",
    };
    [Line::new(DOUBT, line.map_or(path.clone(), |line| format!("{path}:{line}"))), Line::new(PLAIN, reason)]
}
