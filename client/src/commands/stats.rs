//! `rgt stats`: lines and tokens by agent, model, session, folder and day, as bars or as CSV.

use std::path::PathBuf;

use clap::ValueEnum;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::TimeZone;
use regent_protocol::{Figures, Group, Lines, Stats, StatsQuery};

use super::{Context, ask, here};
use crate::error::{Error, Result};
use crate::input::filter::Filter;
use crate::input::target;
use crate::term::theme::{FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::figures::{self, number, rounded, share};
use crate::view::{self, count, facts, workspace};

/// For each grouping, when all are shown.
const OVERVIEW_ROWS: usize = 7;
const NAME_WIDTH: usize = 36;
const BAR_WIDTH: usize = 24;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt stats --since 30d\n  rgt stats src --by folder --depth 2\n  \
    rgt stats --by day --csv > days.csv")]
pub struct Args {
    /// Only this file or folder, and the calls that changed it
    path: Option<PathBuf>,
    /// Show all rows of this grouping, and no other; --json always has every one
    #[arg(long, value_name = "WHAT")]
    by: Option<By>,
    /// How many levels of folders get rows of their own
    #[arg(long, value_name = "N", default_value_t = 1)]
    depth: u32,
    /// Print CSV, for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum By {
    Agent,
    Model,
    Session,
    Folder,
    Day,
}

/// Each grouping that is asked for, with its name.
fn groupings(stats: &Stats, only: Option<By>) -> impl Iterator<Item = (By, &'static str, &Vec<Group>)> {
    let all = [
        (By::Agent, "agent", &stats.agents),
        (By::Model, "model", &stats.models),
        (By::Folder, "folder", &stats.folders),
        (By::Session, "session", &stats.sessions),
        (By::Day, "day", &stats.days),
    ];
    all.into_iter().filter(move |(by, ..)| only.is_none_or(|only| only == *by))
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let Args { path, by, depth, csv, filter } = args;
    // clap sees the conflict only if --json comes after the command's name.
    if csv && context.json {
        return Err(Error::usage("--csv cannot be used with --json", "give one of them"));
    }
    let (only, cwd) = (filter.read()?, here()?.cwd);
    // A zone that was read from a file has no name.
    let time_zone = DateTimePrinter::new().time_zone_to_string(&TimeZone::system()).ok();
    let path = path.map(|path| target::absolute(&cwd.0, &path));
    let shows_all = context.json || by.map_or(csv, |by| by == By::Session);
    let most_sessions = (!shows_all).then_some(OVERVIEW_ROWS as u32);
    let answer = ask("stats", &StatsQuery { cwd, path, only, time_zone, depth: Some(depth), most_sessions })?;
    if csv {
        return context.terminal.print_bytes(&spreadsheet(&answer.result()?, by).map_err(Error::bug)?);
    }
    context.present(&answer, |page, stats| render(page, stats, by))
}

fn render(page: &mut Page, stats: &Stats, only: Option<By>) {
    let Figures { sessions, lines, tokens, .. } = &stats.total;
    if *sessions == 0 {
        return page.line(Line::new(FAINT, "No agent's work is on record for that."));
    }
    summary(page, stats);
    let mut rows = Vec::new();
    // Each row's place in the table, and the lines that a full bar stands for there.
    let mut bars = Vec::new();
    let mut prompts = Vec::new();
    for (by, name, groups) in groupings(stats, only).filter(|(.., groups)| !groups.is_empty()) {
        let left_out = if only.is_some() { 0 } else { groups.len().saturating_sub(OVERVIEW_ROWS) };
        let shown = if by == By::Day { &groups[left_out..] } else { &groups[..groups.len() - left_out] };
        let most = shown.iter().map(|group| group.figures.lines.written).max().unwrap_or(0);
        let all = if by == By::Session { *sessions as usize } else { groups.len() };
        let more = if all > shown.len() { format!(" ({} of {all})", shown.len()) } else { String::new() };
        let mut heading =
            ["", "calls", "written", "alive", "by people", "by others", "in", "out"].map(|it| Line::new(FAINT, it));
        heading[0] = Line::new(STRONG, format!("By {name}")).with(FAINT, more);
        rows.push(heading);
        bars.push(None);
        prompts.push(None);
        for group in shown {
            rows.push(cells(by, group));
            bars.push(Some((group.figures.lines, most)));
            prompts.push(Some(view::cause::shared_prompt(group.shared_by.as_deref(), group.prompt.as_deref())));
        }
    }
    // Columns that say nothing take no room.
    let unused =
        [(4, lines.by_people == 0), (5, lines.by_other_sessions == 0), (6, tokens.is_none()), (7, tokens.is_none())];
    for (column, _) in unused.into_iter().filter(|(_, is_unused)| *is_unused) {
        rows.iter_mut().for_each(|row| row[column] = Line::default());
    }
    figures::align_right(&mut rows, 1..8);
    let rows = view::table(rows);
    let used = rows.iter().map(Line::width).max().unwrap_or(0);
    let width = page.width().map_or(BAR_WIDTH, |width| width.saturating_sub(used + 2).min(BAR_WIDTH));
    for ((row, bar), prompt) in rows.into_iter().zip(bars).zip(prompts) {
        let Some((lines, most)) = bar else {
            page.gap();
            page.row(row);
            continue;
        };
        let prompt =
            prompt.filter(|prompt| !prompt.is_empty() && page.width().is_none_or(|all| all > used + width + 16));
        let tail = match (figures::bar(&lines, most, width), prompt) {
            (bar, Some(prompt)) => view::spaced([bar.pad(width), prompt.clip(60)]),
            (bar, None) => bar,
        };
        page.row(if tail.is_empty() { row } else { view::spaced([row.pad(used), tail]) });
    }
    page.gap();
    page.row(figures::legend());
    for note in figures::caveats(lines, tokens.as_ref()) {
        Line::wrapped(FAINT, note, page.width().unwrap_or(usize::MAX)).into_iter().for_each(|line| page.line(line));
    }
}

fn summary(page: &mut Page, Stats { total, outside_lines, uncertain_lines, .. }: &Stats) {
    let plain = |text: String| Line::new(PLAIN, text);
    page.whole_block("Work", [facts([plain(count(total.sessions, "session")), plain(count(total.calls, "call"))])]);
    let fates = figures::fates(&total.lines).into_iter().filter(|(fate, lines)| *lines > 0 || *fate == "alive");
    let row =
        |(fate, lines)| [number(lines), Line::new(FAINT, share(lines, total.lines.written)), Line::new(PLAIN, fate)];
    let mut rows = vec![[number(total.lines.written), Line::default(), Line::new(PLAIN, "written by agents")]];
    rows.extend(fates.map(row));
    let others = [(*outside_lines, "of today's are by people"), (*uncertain_lines, "of today's are uncertain")];
    let others = others.into_iter().filter(|(lines, _)| *lines > 0);
    rows.extend(others.map(|(lines, what)| [number(lines), Line::default(), Line::new(FAINT, what)]));
    figures::align_right(&mut rows, 0..2);
    page.whole_block("Lines", view::table(rows));
    let tokens = total.tokens.map(|tokens| {
        let cached =
            format!(" ({} read from cache, {} cached)", rounded(tokens.cache_read), rounded(tokens.cache_write));
        facts([
            plain(format!("{} in", figures::input(&tokens))).with(FAINT, cached),
            plain(format!("{} out", figures::output(&tokens))),
        ])
    });
    page.whole_block("Tokens", tokens);
}

fn cells(by: By, Group { name, figures: Figures { calls, lines, tokens, .. }, .. }: &Group) -> [Line; 8] {
    let name = match by {
        By::Session => workspace::session_id(name),
        _ if name.is_empty() => Line::new(FAINT, "not known"),
        _ => Line::new(PLAIN, name),
    };
    [
        if by == By::Folder { name } else { name.clip(NAME_WIDTH) },
        number(*calls),
        number(lines.written),
        Line::new(PLAIN, share(lines.alive, lines.written)),
        number(lines.by_people),
        number(lines.by_other_sessions),
        Line::new(PLAIN, tokens.as_ref().map(figures::input).unwrap_or_default()),
        Line::new(PLAIN, tokens.as_ref().map(figures::output).unwrap_or_default()),
    ]
}

fn spreadsheet(stats: &Stats, only: Option<By>) -> csv::Result<Vec<u8>> {
    const COLUMNS: &str = "by name agent sessions calls written alive by_same_session by_other_sessions by_people \
        taken_back unknown responses partial input output cache_read cache_write shared_by prompt";
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(COLUMNS.split(' '))?;
    for (_, by, groups) in groupings(stats, only) {
        for Group { name, agent, prompt, shared_by, figures: Figures { sessions, calls, lines, tokens } } in groups {
            let Lines { written, alive, by_same_session, by_other_sessions, by_people, taken_back, unknown } = lines;
            let lines = [written, alive, by_same_session, by_other_sessions, by_people, taken_back, unknown];
            let tokens = tokens.map_or([None; 6], |it| {
                [it.responses, it.partial, it.input, it.output, it.cache_read, it.cache_write].map(Some)
            });
            let [agent, shared_by, prompt] =
                [agent, shared_by, prompt].map(|text| inert(text.as_deref().unwrap_or_default()));
            sheet.serialize((by, inert(name), agent, sessions, calls, lines, tokens, shared_by, prompt))?;
        }
    }
    sheet.into_inner().map_err(|error| error.into_error().into())
}

/// A cell that no spreadsheet takes for a formula, not even one that splits rows at semicolons.
fn inert(text: &str) -> String {
    let starts_formula =
        |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let guard = |part: &str| if starts_formula(part) { format!("'{part}") } else { part.to_owned() };
    Vec::from_iter(Line::flat(PLAIN, text).to_string().split(';').map(guard)).join(";")
}
