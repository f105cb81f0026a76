//! A report as Markdown that fits in a comment. All that was recorded goes through `markdown`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indicatif::HumanCount;
use regent_protocol::{Cause, ContributedLines, Contribution, Origin, Report};

use crate::markdown::{block, cell, span};
use crate::term::Line;
use crate::term::theme::PLAIN;
use crate::view::{count, short};

/// CI finds its earlier comment by this.
const TITLE: &str = "## Where this change came from";
/// GitHub takes 65,536 characters. This is in bytes, and leaves room for some words around the report.
pub const MOST_BYTES: usize = 62_000;
/// A code block is not wrapped for its reader.
const COLUMNS: usize = 100;
const MOST_AGENTS: usize = 12;
const NAME_CHARS: usize = 60;
const PATH_CHARS: usize = 160;

/// Whom lines that are no agent's are put down to, and what that means.
type Writer = (&'static str, &'static str);

const PEOPLE: Writer = ("People", "Changed outside any agent's call: by hand, or by a program that somebody ran.");
const UNCERTAIN: Writer = ("Uncertain", "Changed while an agent's command ran, so by that command or by a person.");
const NO_RECORD: Writer = ("No record", "Their writing was not recorded, or not shared: a person's or an agent's.");
const REGENT: Writer = ("regent", "Markers that regent itself wrote.");

/// How much is shown of each prompt.
#[derive(Clone, Copy)]
struct Detail {
    text_lines: usize,
    files: usize,
    ranges: usize,
}

/// The first that fits is taken.
const DETAILS: [Detail; 3] = [
    Detail { text_lines: 16, files: 20, ranges: 16 },
    Detail { text_lines: 6, files: 6, ranges: 6 },
    Detail { text_lines: 2, files: 3, ranges: 3 },
];

pub fn render(report: &Report) -> String {
    let [roomy @ .., tightest] = DETAILS;
    let fitting = roomy.into_iter().map(|detail| compose(report, detail, usize::MAX));
    fitting.into_iter().find(|text| text.len() <= MOST_BYTES).unwrap_or_else(|| {
        // With no room for prompts, what is left is the size of all the rest, to within a few digits.
        let rest = compose(report, tightest, 0).len() + 32;
        compose(report, tightest, MOST_BYTES.saturating_sub(rest))
    })
}

/// `room` is for the prompts, of which those with the most lines are kept.
fn compose(report: &Report, detail: Detail, mut room: usize) -> String {
    let mut parts = vec![TITLE.to_owned(), summary(report)];
    parts.extend((report.lines.added > 0).then(|| shares(report)));
    parts.extend((!report.prompts.is_empty()).then(|| "### Prompts, in order".into()));

    let mut prompts = Vec::from_iter(report.prompts.iter().enumerate());
    prompts.sort_by_key(|(_, prompt)| Reverse(prompt.lines));
    let (mut shown, mut left_out) = (Vec::new(), Vec::new());
    for (at, contribution) in prompts {
        let text = left_out.is_empty().then(|| prompt(at + 1, contribution, detail));
        match text.and_then(|text| Some((room.checked_sub(text.len() + 2)?, text))) {
            Some((rest, text)) => {
                room = rest;
                shown.push((at, text));
            }
            None => left_out.push(contribution.lines),
        }
    }
    shown.sort();
    parts.extend(shown.into_iter().map(|(_, text)| text));
    if !left_out.is_empty() {
        let (prompts, lines) = (count(left_out.len() as u64, "prompt"), count(left_out.iter().sum(), "line"));
        parts.push(format!("_Left out to fit in a comment: {prompts} that wrote least, {lines} in all._"));
    }

    parts.extend((!report.others.is_empty()).then(|| "### Other lines".into()));
    for other in &report.others {
        let (name, meaning) = writer(&other.cause);
        parts.extend([format!("**{name}** · {}. {meaning}", count(other.lines, "line")), files(&other.files, detail)]);
    }
    parts.extend((report.lines.added > 0).then(|| footer(report)));
    parts.join("\n\n") + "\n"
}

fn writer(cause: &Cause) -> Writer {
    match cause.origin {
        Origin::Outside if cause.operation.is_some() => REGENT,
        Origin::Outside => PEOPLE,
        Origin::Uncertain => UNCERTAIN,
        _ => NO_RECORD,
    }
}

fn summary(report: &Report) -> String {
    let Report { lines, commits, .. } = report;
    if *commits == 0 {
        return format!("There are no commits in {}.", span(&clipped(&report.range, PATH_CHARS)));
    }
    let changed = report.files.len() as u64;
    let verb = if *commits == 1 { ("adds", "removes") } else { ("add", "remove") };
    let mut text = format!(
        "{} {} {} and {} {}, in {}.",
        count(*commits, "commit"),
        verb.0,
        count(lines.added, "line"),
        verb.1,
        HumanCount(lines.removed),
        count(changed, "file")
    );
    let binary = report.files.iter().filter(|file| file.binary).count() as u64;
    if binary > 0 {
        text += &format!(" That includes {}, with no lines to count.", count(binary, "binary file"));
    }
    if lines.agent > 0 {
        let (prompts, sessions) = (count(report.prompts.len() as u64, "prompt"), count(report.sessions, "session"));
        let share = share(lines.agent, lines.added);
        text += &format!(" **Agents wrote {share}** of the new lines, for {prompts} in {sessions}.");
    } else if lines.added > 0 {
        text += " None of the new lines is known to be an agent's.";
    }
    text
}

fn shares(Report { agents, lines, .. }: &Report) -> String {
    let (named, rest) = agents.split_at(agents.len().min(MOST_AGENTS));
    let name = |text: &str| cell(&clipped(text, NAME_CHARS));
    let mut rows = Vec::from_iter(named.iter().map(|agent| match &agent.model {
        Some(model) => (format!("{} with {}", name(&agent.agent), name(model)), agent.lines),
        None => (name(&agent.agent), agent.lines),
    }));
    rows.push((count(rest.len() as u64, "other model"), rest.iter().map(|agent| agent.lines).sum()));
    let others =
        [(PEOPLE, lines.outside), (UNCERTAIN, lines.uncertain), (NO_RECORD, lines.baseline), (REGENT, lines.regent)];
    rows.extend(others.map(|((name, _), lines)| (name.to_owned(), lines)));
    // That people wrote nothing can be said only if every line is accounted for.
    let is_complete = lines.uncertain + lines.baseline == 0;
    rows.retain(|(name, lines)| *lines > 0 || is_complete && name == PEOPLE.0);
    let row = |(name, own): (String, u64)| format!("\n| {name} | {} | {} |", HumanCount(own), share(own, lines.added));
    "| Written by | Lines | Share |\n|---|--:|--:|".to_owned() + &String::from_iter(rows.into_iter().map(row))
}

/// Never 0% for something, or 100% for less than all.
fn share(part: u64, whole: u64) -> String {
    match (200 * part + whole) / (2 * whole) {
        0 if part > 0 => "under 1%".into(),
        100 if part < whole => "over 99%".into(),
        percent => format!("{percent}%"),
    }
}

fn prompt(
    number: usize,
    Contribution { cause, answers, lines, files: written }: &Contribution,
    detail: Detail,
) -> String {
    let name = |text: &str| span(&clipped(text, NAME_CHARS));
    let models = BTreeSet::from_iter(written.iter().filter_map(|file| file.model.as_deref()));
    let facts = [
        Some(format!("**{number}. {}**", count(*lines, "line"))),
        cause.agent.as_deref().map(name),
        (!models.is_empty()).then(|| Vec::from_iter(models.into_iter().map(name)).join(", ")),
        cause.session.as_deref().map(|id| format!("session {}", name(short(id)))),
        cause.shared_by.as_deref().map(|who| format!("shared by {}", name(who))),
        cause.time.map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string()),
    ];
    let mut parts = vec![Vec::from_iter(facts.into_iter().flatten()).join(" · ")];
    match cause.prompt.as_deref().filter(|text| !text.trim().is_empty()) {
        Some(text) => parts.push(quoted(text, detail.text_lines)),
        None => parts.push("_Its prompt is not on record here._".into()),
    }
    if let Some(message) = answers {
        parts.extend(["In answer to:".into(), quoted(message, detail.text_lines.div_ceil(2))]);
    }
    parts.push(files(written, detail));
    parts.join("\n\n")
}

/// The start of a text as a block, with a last line that says how much more there is.
fn quoted(text: &str, most: usize) -> String {
    let mut lines = Vec::from_iter(text.trim().lines().flat_map(|line| Line::wrapped(PLAIN, line, COLUMNS)));
    if lines.len() > most + 1 {
        let more = lines.split_off(most).len() as u64;
        lines.push(Line::new(PLAIN, format!("… {}", count(more, "more line"))));
    }
    // Some characters take no column.
    block(&Vec::from_iter(lines.iter().map(|line| Line::new(PLAIN, clipped(&line.to_string(), 2 * COLUMNS)))))
}

/// A list of the files with the most lines, in order of path.
fn files(files: &[ContributedLines], detail: Detail) -> String {
    let mut shown = Vec::from_iter(files);
    shown.sort_by_key(|file| Reverse(file.lines));
    let rest = shown.split_off(shown.len().min(detail.files));
    shown.sort_by_key(|file| &file.path);
    let item = |file: &ContributedLines| {
        let range =
            |[first, last]: &[u32; 2]| if first == last { first.to_string() } else { format!("{first}-{last}") };
        let ranges = Vec::from_iter(file.ranges.iter().take(detail.ranges).map(range)).join(", ");
        match (span(&clipped(&file.path, PATH_CHARS)), file.ranges.len().saturating_sub(detail.ranges)) {
            (path, 0) => format!("- {path} {ranges}"),
            (path, more) => format!("- {path} {ranges} and {}", count(more as u64, "more range")),
        }
    };
    let mut items = Vec::from_iter(shown.into_iter().map(item));
    if !rest.is_empty() {
        let lines = count(rest.iter().map(|file| file.lines).sum(), "line");
        items.push(format!("- and {lines} in {}", count(rest.len() as u64, "more file")));
    }
    items.join("\n")
}

fn footer(Report { base, head, .. }: &Report) -> String {
    let range = base.as_ref().map_or_else(|| format!("{head:.10}"), |base| format!("{base:.10}..{head:.10}"));
    format!(
        "---\n\nLine numbers are those of `{head:.10}`. `rgt why --rev {head:.10} PATH:LINE` explains one line, and \
         `rgt report {range} --json` shortens nothing."
    )
}

fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
