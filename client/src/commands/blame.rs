//! `rgt blame`: each line of a file beside who wrote it.

use std::ffi::OsString;
use std::io::{self, Write};

use regent_protocol::{Blame, BlameQuery, Cause, Commit, LineRange, Origin, Run};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Context, ask, here};
use crate::error::Result;
use crate::input::target::{self, Target};
use crate::term::theme::{DOUBT, FAINT, PLAIN};
use crate::term::{Line, Page};
use crate::view::{self, cause};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rgt blame src/app.py\n  rgt blame src/app.py:10-20 --json\n  rgt blame --rev origin/main src/app.py"
)]
pub struct Args {
    /// The file, perhaps with a line (PATH:12) or lines (PATH:12-20)
    #[arg(value_name = "PATH[:LINES]")]
    target: OsString,
    /// Only lines A,B or A,+N; may be repeated
    #[arg(short = 'L', value_name = "RANGE", value_parser = target::parse_range)]
    ranges: Vec<LineRange>,
    /// The file as it was after this step
    #[arg(long, value_name = "STEP")]
    at: Option<String>,
    /// The file as it is in this git commit, branch or tag, checked out or not
    #[arg(long, value_name = "REV", conflicts_with = "at")]
    rev: Option<String>,
    /// Only the lines that this session wrote, or may have written
    #[arg(long, value_name = "SESSION")]
    session: Option<String>,
    /// Do not ask git about lines that are older than the record
    #[arg(long)]
    no_git: bool,
    /// With --at or --rev, mask no secrets in the lines
    #[arg(long)]
    exact: bool,
}

pub fn run(context: &Context, Args { target, mut ranges, at, rev, session, no_git, exact }: Args) -> Result<()> {
    let target = Target::on_disk(&target)?;
    ranges.extend(target.lines);
    let path = target::absolute(&here()?.cwd.0, &target.path);
    let answer = ask(
        "blame",
        &BlameQuery { path, ranges, at, rev, session, no_git, exact: exact.then_some(true), ..BlameQuery::default() },
    )?;
    if context.json {
        let blame: RawBlame = answer.result()?;
        return context.terminal.write_json(|out| blame.write_lines(out));
    }
    context.present(&answer, render)
}

/// [`Blame`] as slices of the daemon's answer, which are copied out without being decoded and encoded again.
#[derive(Deserialize)]
pub(super) struct RawBlame<'a> {
    #[serde(borrow)]
    path: &'a RawValue,
    runs: Vec<RawRun<'a>>,
    causes: Vec<&'a RawValue>,
    commits: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct RawRun<'a> {
    line: usize,
    #[serde(borrow)]
    text: Vec<&'a RawValue>,
    cause: usize,
    evidence: Option<&'a RawValue>,
    commit: Option<usize>,
}

impl RawBlame<'_> {
    /// Writes one object for each line, with its cause's fields among its own.
    pub(super) fn write_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, r#"{{"path":{},"lines":["#, self.path.get())?;
        let mut separator = "";
        for run in &self.runs {
            let evidence = run.evidence.map_or("null", RawValue::get);
            let commit = run.commit.map_or("null", |commit| self.commits[commit].get());
            // Without its opening brace, a cause ends the line's object.
            let cause = &self.causes[run.cause].get()[1..];
            // Inside a string these quotes would be escaped, so only the key can match.
            let candidates = if cause.contains(r#""candidates":"#) { "" } else { r#""candidates":null,"# };
            for (line, text) in (run.line..).zip(&run.text) {
                write!(out, r#"{separator}{{"line":{line},"text":{},"evidence":{evidence},"#, text.get())?;
                write!(out, r#""commit":{commit},{candidates}{cause}"#)?;
                separator = ",";
            }
        }
        out.write_all(b"]}")
    }
}

const WHO_WIDTH: usize = 12;
const PROMPT_WIDTH: usize = 32;

/// The prompt shrinks, to a fifth of the terminal, before the code gets narrower than this.
const CODE_WIDTH: usize = 60;
/// In a narrower terminal the gutter has no prompt.
const LEAST_WIDTH: usize = 70;

pub(super) fn render(page: &mut Page, blame: &Blame) {
    let Some(last) = blame.runs.last() else {
        return page.line(Line::new(FAINT, format!("No lines to show in {}.", blame.path)));
    };
    let digits = (last.line as usize + last.text.len().saturating_sub(1)).to_string().len();
    let cells = |run: &Run| gutter(page, &blame.causes[run.cause], run.commit.map(|commit| &blame.commits[commit]));
    let gutters: Vec<_> = blame.runs.iter().map(cells).collect();
    let widest = |column: usize| gutters.iter().map(|cells| cells[column].width()).max().unwrap_or(0);
    let mut widths = [widest(0), widest(1).min(WHO_WIDTH), widest(2), widest(3).min(PROMPT_WIDTH)];
    if let Some(width) = page.width() {
        let rest = widths[..3].iter().sum::<usize>() + digits + 7;
        let room = if width < LEAST_WIDTH { 0 } else { width.saturating_sub(rest + CODE_WIDTH).max(width / 5) };
        widths[3] = widths[3].min(room);
    }

    let mut next_line = None;
    for (run, cells) in blame.runs.iter().zip(gutters) {
        if next_line.is_some_and(|line| line != run.line as usize) {
            page.gap();
        }
        next_line = Some(run.line as usize + run.text.len());
        let cells = cells.into_iter().zip(widths).filter(|(_, width)| *width > 0).map(|(cell, width)| cell.fit(width));
        let mut gutter = Line::join(cells, &Line::new(PLAIN, " "));
        let width = gutter.width();
        let cause = &blame.causes[run.cause];
        let bar = match cause.origin {
            Origin::Agent => "┃",
            Origin::Uncertain => "?",
            Origin::Outside | Origin::Baseline | Origin::Unsaved => "│",
        };
        for (number, text) in (run.line..).zip(&run.text) {
            let line = std::mem::take(&mut gutter).pad(width).with(FAINT, format!(" {number:>digits$} "));
            let line = line.with(cause::style(cause), bar);
            page.row(if text.is_empty() { line } else { line.plain(" ").plain(text) });
        }
    }
    explain_doubts(page, blame);
}

/// The step or commit, who, the age, and the prompt or the commit's summary.
fn gutter(page: &Page, cause: &Cause, commit: Option<&Commit>) -> [Line; 4] {
    let age = |time: Option<_>| Line::new(FAINT, time.map(|time| page.age(time)).unwrap_or_default());
    match commit {
        Some(commit) => [
            Line::new(FAINT, view::short(&commit.id)),
            Line::new(FAINT, &commit.author),
            age(Some(commit.time)),
            Line::new(FAINT, "git: ").then(Line::flat(FAINT, &commit.summary)),
        ],
        None => [cause::step_id(cause), cause::who(cause), age(cause.time), cause::gist(cause)],
    }
}

/// The gutter has no room for several prompts, so they follow the file.
fn explain_doubts(page: &mut Page, blame: &Blame) {
    let mut doubts = std::collections::BTreeMap::<usize, Vec<String>>::new();
    for run in blame.runs.iter().filter(|run| blame.causes[run.cause].origin == Origin::Uncertain) {
        doubts.entry(run.cause).or_default().push(match run.text.len() {
            0 | 1 => run.line.to_string(),
            length => format!("{}-{}", run.line, run.line as usize + length - 1),
        });
    }
    for (index, places) in doubts {
        page.gap();
        page.line(
            Line::new(DOUBT, format!("Uncertain at {}", places.join(", "))).with(FAINT, ", likeliest writer first:"),
        );
        for row in cause::candidate_rows(&blame.causes[index]) {
            page.row(Line::new(PLAIN, "  ").then(row));
        }
    }
}
