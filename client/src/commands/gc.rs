//! `rgt gc`: removes the history that the user's policy no longer keeps.

use indicatif::DecimalBytes;
use regent_protocol::{Collect, Collected, Policy, Spared, SparedBecause};

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::{FAINT, PLAIN};
use crate::term::{Line, Page};
use crate::view::workspace::session_id;
use crate::view::{count, facts, table};

const MOST_LISTED: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt gc --dry-run")]
pub struct Args {
    /// Show what would be removed, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    context.tell(&ask("gc", &Collect { cwd: here()?.cwd, dry_run: args.dry_run })?, render).map(drop)
}

fn render(page: &mut Page, collected: &Collected) {
    let Collected { dry_run, policy, expired, spared, bytes_before, bytes_after, .. } = collected;
    if !policy.is_set() {
        page.line(Line::new(PLAIN, "Nothing expires: regent keeps everything unless you set a policy."));
        let keys = "Try `rgt config set gc_session_days 30`; gc_failed_days and gc_outside_days are the others.";
        return page.line(Line::new(FAINT, keys));
    }
    page.whole_block("Policy", [describe(policy)]);
    let mut totals = Vec::new();
    if !expired.is_empty() {
        totals.push(format!("{} with {}", count(expired.len() as u64, "session"), count(collected.steps, "step")));
    }
    totals.extend((collected.outside_steps > 0).then(|| count(collected.outside_steps, "outside change")));
    let is_nothing = totals.is_empty();
    let totals = facts(totals.iter().map(|total| Line::new(PLAIN, total)));
    let rows = expired.iter().map(|expired| {
        let note = if expired.failed { ", failed: its error stays" } else { "" };
        [session_id(&expired.session), Line::new(FAINT, format!("{}{note}", page.ago(expired.updated)))]
    });
    let rows =
        [if is_nothing { Line::new(FAINT, "nothing") } else { totals }].into_iter().chain(listed(rows.collect()));
    page.whole_block(if *dry_run { "To remove" } else { "Removed" }, rows);
    page.whole_block(
        "Kept",
        listed(spared.iter().map(|spared| [session_id(&spared.session), reason(spared)]).collect()),
    );
    let (before, after) = (DecimalBytes(*bytes_before), DecimalBytes(*bytes_after));
    let size = match dry_run {
        _ if is_nothing => before.to_string(),
        true => format!("{before}, and about {after} afterwards"),
        false => format!("{after}, from {before}"),
    };
    page.whole_block("Store", [Line::new(PLAIN, size)]);
}

fn describe(policy: &Policy) -> Line {
    let kinds = [
        ("sessions", policy.session_days),
        ("failed sessions", policy.failed_days),
        ("outside changes", policy.outside_days),
    ];
    facts(kinds.map(|(kind, days)| match days {
        0.0 => Line::new(FAINT, format!("{kind} for ever")),
        1.0 => Line::new(PLAIN, format!("{kind} for 1 day")),
        _ => Line::new(PLAIN, format!("{kind} for {days} days")),
    }))
}

fn reason(spared: &Spared) -> Line {
    let (path, branch) = (spared.path.as_deref().unwrap_or_default(), spared.branch.as_deref().unwrap_or_default());
    let reason = match spared.because {
        SparedBecause::Pinned => "is pinned".to_owned(),
        SparedBecause::Undo => "is what `rgt undo` would bring back".to_owned(),
        SparedBecause::Active => "is active".to_owned(),
        SparedBecause::Worktree => format!("owns lines in {path}"),
        SparedBecause::Branch => format!("owns lines in {path} in {branch}"),
    };
    Line::new(PLAIN, reason)
}

fn listed(mut rows: Vec<[Line; 2]>) -> Vec<Line> {
    let more = rows.len().checked_sub(MOST_LISTED).filter(|more| *more > 1);
    rows.truncate(rows.len() - more.unwrap_or(0));
    table(rows)
        .into_iter()
        .chain(more.map(|more| Line::new(FAINT, format!("… {more} more (--json lists them)"))))
        .collect()
}
