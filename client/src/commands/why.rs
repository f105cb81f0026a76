//! `rgt why`: the story of one line, on one screen.

use std::ffi::OsString;

use regent_protocol::{Evidence, FileLine, LineChange, LineRange, LineVersion, Origin, Reading, Show, Why, WhyQuery};

use super::{Context, ask, here};
use crate::error::{Error, Result};
use crate::input::target::{self, Target};
use crate::term::theme::{COMMAND, FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::ui::link::Link;
use crate::view::conversation::{self, Limits};
use crate::view::{self, cause, diff, facts, short};

const ONE_SCREEN: Limits = Limits { prompt: Some(8), other: Some(3) };
const DIFF_REACH: usize = 4;
const MOST_VERSIONS: usize = 4;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt why src/app.py:42\n  rgt why src/app.py:42 --web")]
pub struct Args {
    /// The line; a column after it, as compilers print, is ignored. Or the id in a marker of `rgt annotate`
    #[arg(value_name = "PATH:LINE")]
    target: OsString,
    /// The file as it was after this step
    #[arg(long, value_name = "STEP")]
    at: Option<String>,
    /// The file as it is in this git commit, branch or tag, checked out or not
    #[arg(long, value_name = "REV", conflicts_with_all = ["at", "web"])]
    rev: Option<String>,
    /// Do not shorten anything to fit one screen
    #[arg(long)]
    full: bool,
    /// Open the line and its conversation in the browser, as `rgt ui` does
    #[arg(long, conflicts_with = "full")]
    web: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let target = marked_line(&args)?.map_or_else(|| Target::on_disk(&args.target), Ok)?;
    let typed = view::quoted(&target.path.to_string_lossy());
    let line = match target.lines {
        Some(LineRange { first, last }) if last == Some(first) => first,
        _ => {
            let cure = format!("name one, as in `rgt why {typed}:12`, or see them all with `rgt blame {typed}`");
            return Err(Error::usage("`rgt why` explains a single line", cure));
        }
    };
    let path = target::absolute(&here()?.cwd.0, &target.path);
    let answer = ask("why", &WhyQuery { path: path.clone(), line, at: args.at.clone(), rev: args.rev, text: None })?;
    if args.web {
        let mut options = vec![("line", line.to_string())];
        if let Some(at) = args.at {
            // A link must outlast what `@` or a prefix means today.
            let step: Show = ask("show", &Reading { cwd: path.clone(), id: at, exact: false })?.result()?;
            options.extend(step.step.cause.step.map(|id| ("at", id)));
        }
        return super::ui::visit(context, path, Link { view: "files", subject: answer.result::<Why>()?.path, options });
    }
    context.present(&answer, |page, why| render(page, why, &typed, args.full))
}

/// For a marker's id, with or without its `rgt:`, the first line that is left of that step.
fn marked_line(args: &Args) -> Result<Option<Target>> {
    let word = args
        .target
        .to_str()
        .filter(|word| args.at.is_none() && args.rev.is_none() && std::fs::symlink_metadata(word).is_err());
    let id = word.map(|word| word.strip_prefix("rgt:").unwrap_or(word));
    let Some(id) = id.filter(|id| id.len() >= 6 && id.bytes().all(|digit| digit.is_ascii_hexdigit())) else {
        return Ok(None);
    };
    let FileLine { path, line } = ask("first_line", &super::lookup(id.into())?)?.result()?;
    let path = path.0.strip_prefix(here()?.cwd.0).unwrap_or(&path.0).to_owned();
    Ok(Some(Target { path, lines: Some(LineRange { first: line, last: Some(line) }) }))
}

/// `typed` names the file from the current folder, for the commands that are suggested.
pub(super) fn render(page: &mut Page, why: &Why, typed: &str, full: bool) {
    let limits = if full { Limits::default() } else { ONE_SCREEN };
    page.line(Line::new(STRONG, &why.path).with(FAINT, format!(":{}", why.line)));
    let text = Line::new(cause::style(&why.cause), "┃ ").plain(&why.text);
    if full {
        page.line(text)
    } else {
        page.row(text)
    }

    page.gap();
    if let Some(marker) = &why.marker {
        let text = match marker.line == why.line {
            true => format!("it names step {0}, which has no line below it here; try `rgt show {0}`", marker.step),
            false => format!("line {} names step {}, which wrote this line", marker.line, marker.step),
        };
        page.whole_block("Marker", [Line::new(PLAIN, text)]);
    }
    cause::describe(page, &why.cause);
    page.whole_block("Evidence", why.evidence.map(evidence));
    if let Some(commit) = &why.commit {
        let id = Line::new(COMMAND, short(&commit.id));
        let author = Line::new(PLAIN, &commit.author).with(FAINT, format!(" <{}>", commit.email));
        page.whole_block("Commit", [facts([id, author]), Line::new(STRONG, &commit.summary)]);
        page.whole_block("When", [Line::new(PLAIN, page.when(commit.time))]);
    }

    page.gap();
    cause::candidates(page, &why.cause, limits.other);
    conversation::before_call(page, &why.cause, &why.conversation, limits);
    page.prose("Read", PLAIN, &why.files_read.join(", "), limits.other);
    if let Some(tool) = &why.cause.tool {
        let aim = Line::flat(PLAIN, why.summary.as_deref().unwrap_or_default());
        let call = [view::spaced([Line::new(cause::style(&why.cause), tool), aim])];
        if full { page.whole_block("Call", call) } else { page.block("Call", call) }
    }
    conversation::after_call(page, &why.conversation, limits);

    page.gap();
    let hunk = diff::excerpt(why.diff.as_deref().unwrap_or_default(), why.diff_line, (!full).then_some(DIFF_REACH));
    if full {
        page.whole_block("Change", hunk)
    } else {
        page.block("Change", hunk)
    }

    page.gap();
    history(page, why, if full { usize::MAX } else { MOST_VERSIONS });

    page.gap();
    page.whole_block("More", view::suggestions(further(why, typed)));
}

fn evidence(evidence: Evidence) -> Line {
    let (word, meaning) = match evidence {
        Evidence::Declared => ("declared", "the call's input states this text"),
        Evidence::Observed => ("observed", "it changed while the call ran, and nothing else explains it"),
        Evidence::Matched => ("matched", "it was recognised in an imported or shared record"),
    };
    Line::new(PLAIN, word).with(FAINT, format!(": {meaning}"))
}

fn history(page: &mut Page, why: &Why, most: usize) {
    // A history of one step only repeats what stands above it.
    if matches!(why.history.as_slice(), [only] if only.cause.step == why.cause.step) {
        return;
    }
    let shown = &why.history[..why.history.len().min(most)];
    let heading = |version: &LineVersion| {
        let change = match version.change {
            LineChange::Written if version.cause.origin == Origin::Baseline => "was there",
            LineChange::Written => "written",
            LineChange::Replaced => "replaced",
            LineChange::Reformatted => "reformatted",
            LineChange::Moved => "moved",
            LineChange::Restored => "restored",
        };
        let cause = &version.cause;
        [
            Line::new(PLAIN, change),
            cause::step_id(cause),
            cause::who(cause),
            cause::age(page, cause),
            cause::gist(cause),
        ]
    };
    let mut rows = Vec::new();
    for (version, heading) in shown.iter().zip(view::table(shown.iter().map(heading).collect())) {
        let place =
            if version.path == why.path { String::new() } else { format!("{}:{}  ", version.path, version.line) };
        rows.push(heading);
        if version.text != why.text || !place.is_empty() {
            rows.push(Line::new(FAINT, format!("  │ {place}")).plain(&version.text));
        }
    }
    if shown.len() < why.history.len() {
        rows.push(Line::new(FAINT, format!("… {} earlier (--full shows them)", why.history.len() - shown.len())));
    }
    page.block("History", rows);
}

fn further(why: &Why, typed: &str) -> Vec<(String, &'static str)> {
    let likeliest = why.cause.candidates.iter().find_map(|candidate| candidate.session.as_ref());
    let commands = [
        why.cause.step.as_ref().map(|step| (format!("rgt show {}", short(step)), "the whole step")),
        why.commit.as_ref().map(|commit| (format!("git show {}", short(&commit.id)), "the whole commit")),
        why.cause
            .session
            .as_ref()
            .or(likeliest)
            .map(|id| (format!("rgt transcript {}", short(id)), "the conversation")),
        Some((format!("rgt log {typed}"), "every step that changed the file")),
    ];
    commands.into_iter().flatten().collect()
}
