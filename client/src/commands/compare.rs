//! `rgt compare`: two sessions side by side.

use std::collections::BTreeSet;

use regent_protocol::{CompareQuery, Compared, Comparison, TokenCounts};

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::{BAD, FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::figures::{self, number, rounded, share};
use crate::view::{self, workspace};

/// Of prompts, tools and files, without `--full`.
const MOST_LISTED: usize = 10;
const PIPED_WIDTH: usize = 140;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt compare 3f2a91c0 77b0e1d4")]
pub struct Args {
    /// A session's id or a prefix of it; a step stands for its session
    a: String,
    /// The other session
    b: String,
    /// List every prompt, tool and file
    #[arg(long)]
    full: bool,
}

pub fn run(context: &Context, Args { a, b, full }: Args) -> Result<()> {
    let answer = ask("compare", &CompareQuery { cwd: here()?.cwd, a, b })?;
    context.present(&answer, |page, comparison| render(page, comparison, full))
}

struct Table<'a> {
    sides: [&'a Compared; 2],
    rows: Vec<[Line; 3]>,
    most: usize,
}

impl Table<'_> {
    /// A row that is empty on both sides is left out.
    fn row(&mut self, label: Line, cell: impl Fn(&Compared) -> Option<Line>) {
        let [a, b] = self.sides.map(cell);
        if a.is_some() || b.is_some() {
            self.rows.push([label, a.unwrap_or_default(), b.unwrap_or_default()]);
        }
    }

    fn heading(&mut self, label: &str, cell: impl Fn(&Compared) -> Line) {
        self.rows.push(Default::default());
        self.row(Line::new(STRONG, label), |side| Some(cell(side)));
    }

    fn list<T: ToString>(&mut self, items: Vec<T>, cell: impl Fn(&Compared, &T) -> Option<Line>) {
        for item in items.iter().take(self.most) {
            self.row(detail(&item.to_string()), |side| cell(side, item));
        }
        if items.len() > self.most {
            let more = format!("… {} more (--full)", items.len() - self.most);
            self.rows.push([detail(&more), Line::default(), Line::default()]);
        }
    }
}

fn detail(label: &str) -> Line {
    Line::new(FAINT, format!("  {label}"))
}

fn plain(text: impl AsRef<str>) -> Line {
    Line::new(PLAIN, text)
}

fn render(page: &mut Page, Comparison { a, b }: &Comparison, full: bool) {
    let mut table = Table { sides: [a, b], rows: Vec::new(), most: if full { usize::MAX } else { MOST_LISTED } };
    table.row(Line::new(STRONG, "Session"), |side| Some(workspace::session_id(&side.session.session)));
    table.row(detail("agent"), |side| Some(plain(&side.session.agent)));
    table.row(detail("models"), |side| (!side.models.is_empty()).then(|| plain(side.models.join(", "))));
    table.row(detail("shared by"), |side| side.session.shared_by.as_ref().map(plain));
    table.row(detail("fork of"), |side| side.session.forked_from.as_deref().map(workspace::session_id));
    table.row(detail("started"), |side| Some(plain(page.ago(side.session.started))));
    table.row(detail("lasted"), |Compared { session, .. }| {
        Some(plain(format!(
            "{:#}",
            jiff::SignedDuration::from_secs(session.updated.duration_since(session.started).as_secs())
        )))
    });

    table.heading("Prompts", |side| number(side.prompts.len() as u64));
    let places = Vec::from_iter(1..=a.prompts.len().max(b.prompts.len()));
    table.list(places, |side, place| side.prompts.get(place - 1).map(|prompt| Line::flat(PLAIN, prompt)));
    calls(&mut table);
    tokens(&mut table);
    lines(&mut table);
    files(&mut table);

    let width = page.width().unwrap_or(PIPED_WIDTH);
    let labels = table.rows.iter().map(|[label, ..]| label.width()).max().unwrap_or(0).min(width * 2 / 5);
    let room = width.saturating_sub(labels + 4) / 2;
    let fit = |[label, a, b]: [Line; 3]| [keep_end(label, labels), a.clip(room), b.clip(room)];
    view::table(table.rows.into_iter().map(fit).collect())
        .into_iter()
        .for_each(|row| if row.to_string().trim().is_empty() { page.gap() } else { page.row(row) });
    let mut both = a.figures;
    both.lines += b.figures.lines;
    *both.tokens.get_or_insert_default() += b.figures.tokens.unwrap_or_default();
    for note in figures::caveats(&both.lines, both.tokens.as_ref()) {
        page.gap();
        Line::wrapped(FAINT, note, width).into_iter().for_each(|line| page.line(line));
    }
}

/// A path says most at its end.
fn keep_end(label: Line, width: usize) -> Line {
    let text = label.to_string();
    let mut ends = text.match_indices('/').map(|(at, _)| detail(&format!("…{}", &text[at..])));
    if label.width() <= width { label } else { ends.find(|end| end.width() <= width).unwrap_or(label).clip(width) }
}

fn calls(table: &mut Table) {
    table.heading("Calls", |side| number(side.figures.calls));
    let used =
        |side: &Compared, name: &str| side.tools.iter().find(|it| it.tool == name).map(|it| (it.calls, it.failed));
    let sides = table.sides;
    let mut names = Vec::from_iter(BTreeSet::from_iter(sides.iter().flat_map(|side| &side.tools).map(|it| &it.tool)));
    names.sort_by_key(|name| std::cmp::Reverse(sides.iter().filter_map(|side| Some(used(side, name)?.0)).sum::<u64>()));
    table.list(names, |side, name| {
        let (calls, failed) = used(side, name)?;
        Some(number(calls).with(BAD, if failed > 0 { format!(" ({failed} failed)") } else { String::new() }))
    });
}

fn tokens(table: &mut Table) {
    table.heading("Responses", |side| {
        side.figures.tokens.map_or(Line::new(FAINT, "not known"), |it| number(it.responses))
    });
    let mut row = |label, text: fn(&TokenCounts) -> String| {
        table.row(detail(label), |side| side.figures.tokens.as_ref().map(text).map(plain));
    };
    row("tokens in", figures::input);
    row("  read from cache", |it| rounded(it.cache_read));
    row("  cached", |it| rounded(it.cache_write));
    row("tokens out", figures::output);
}

fn lines(table: &mut Table) {
    table.heading("Lines written", |side| number(side.figures.lines.written));
    let [a, b] = table.sides.map(|side| figures::fates(&side.figures.lines));
    for at in (0..a.len()).filter(|at| *at == 0 || a[*at].1 + b[*at].1 > 0) {
        table.row(detail(a[at].0), |side| {
            let (lines, written) = (figures::fates(&side.figures.lines)[at].1, side.figures.lines.written);
            Some(view::spaced([number(lines), Line::new(FAINT, share(lines, written))]))
        });
    }
}

/// Those that both changed come first, and then the largest.
fn files(table: &mut Table) {
    table.heading("Files", |side| number(side.files.len() as u64));
    let written: [std::collections::HashMap<_, _>; 2] =
        table.sides.map(|side| side.files.iter().map(|file| (&file.path, file.lines.written)).collect());
    let mut paths = Vec::from_iter(BTreeSet::from_iter(written.iter().flat_map(|side| side.keys().copied())));
    paths.sort_by_cached_key(|path| {
        let sides = written.iter().filter_map(|side| side.get(path));
        std::cmp::Reverse((sides.clone().count(), sides.sum::<u64>()))
    });
    table.list(paths, |side, path| {
        let lines = side.files.iter().find(|file| file.path == **path)?.lines;
        Some(match lines.written {
            0 => Line::new(FAINT, "changed"),
            _ => number(lines.alive).with(FAINT, " of ").then(number(lines.written)).with(FAINT, " alive"),
        })
    });
}
