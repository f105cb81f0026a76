//! `rgt search` and `rgt find`: the texts that have some words, and the steps that wrote some code.

use std::path::{Path, PathBuf};

use anstyle::Style;
use regent_protocol::{Cause, Hit, Hits, Origin, SearchQuery, TextRole};

use super::{Context, ask, here};
use crate::error::{Error, Result};
use crate::input::filter::Filter;
use crate::input::{target, text};
use crate::term::theme::{BAD, COMMAND, FAINT, MATCH, PLAIN, STRONG, THINKING};
use crate::term::{Line, Page};
use crate::view::{cause, facts, spaced};

const INDENT: &str = "    ";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rgt search retry backoff\n  rgt search --phrase connection refused --role error --since 2w"
)]
pub struct Args {
    /// Words that a text must all have. Nothing in them is syntax
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[arg(hide = true)]
    more: Vec<String>,
    /// Only texts that have the words in this order, side by side
    #[arg(long)]
    phrase: bool,
    /// Only these kinds of text
    #[arg(long, help_heading = "Filters", value_name = "ROLE", value_delimiter = ',')]
    role: Vec<Role>,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt find 'return round(net * (1 + rate), 2)'\n  rgt find --file snippet.py")]
pub struct FindArgs {
    /// The code [default: standard input]
    #[arg(allow_hyphen_values = true)]
    code: Option<String>,
    /// Read the code from this file
    #[arg(long, conflicts_with = "code")]
    file: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Role {
    #[value(alias = "user")]
    Prompt,
    Task,
    #[value(alias = "assistant")]
    Reply,
    Thinking,
    Command,
    Code,
    Error,
}

#[derive(clap::Args)]
struct Scope {
    /// The most hits to list, or 0 for all
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: u32,
    /// Pass over this many hits
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
    /// Look in every recorded project
    #[arg(long, conflicts_with = "path")]
    all_projects: bool,
    /// Only code in this file or folder, and the turns that changed it
    #[arg(long, help_heading = "Filters")]
    path: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
}

impl From<Role> for TextRole {
    fn from(role: Role) -> Self {
        match role {
            Role::Prompt => Self::Prompt,
            Role::Task => Self::Task,
            Role::Reply => Self::Reply,
            Role::Thinking => Self::Thinking,
            Role::Command => Self::Command,
            Role::Code => Self::Code,
            Role::Error => Self::Error,
        }
    }
}

impl Scope {
    fn query(self, text: String) -> Result<SearchQuery> {
        let Self { limit, offset, all_projects, path, filter } = self;
        let (only, cwd) = (filter.read()?, here()?.cwd);
        let path = path.map(|path| target::absolute(&cwd.0, &path));
        Ok(SearchQuery { cwd, text, only, path, all_projects, limit, offset, ..SearchQuery::default() })
    }
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let text = [vec![args.text], args.more].concat().join(" ");
    let roles = args.role.into_iter().map(Into::into).collect();
    let query = SearchQuery { phrase: args.phrase, roles, ..args.scope.query(text)? };
    let none = format!("Nothing on record has: {}", query.text);
    context.present(&ask("search", &query)?, |page, hits| render(page, hits, query.offset, &none, false))
}

pub fn find(context: &Context, args: FindArgs) -> Result<()> {
    const CURE: &str = "give the code as an argument, pipe it in, or name its file with --file";
    let code = match args.code.filter(|code| code != "-") {
        Some(code) if code.contains(['.', '/']) && Path::new(&code).is_file() => {
            return Err(Error::usage(format!("{code} is a file, and no code"), "to look for its content, use --file"));
        }
        Some(code) => code,
        None => text::read(args.file.as_deref().unwrap_or(Path::new("-")), CURE)?,
    };
    let (query, none) = (args.scope.query(code)?, "No step on record wrote this, or anything close to it.");
    context.present(&ask("find", &query)?, |page, hits| render(page, hits, query.offset, none, true))
}

fn render(page: &mut Page, found: &Hits, offset: u32, none: &str, is_find: bool) {
    for hit in &found.hits {
        page.gap();
        let (name, style) = look(hit.role);
        let label = if is_find { format!("{:.0}%", hit.score * 100.0) } else { name.to_owned() };
        let place = hit.path.as_ref().map(|path| hit.line.map_or(path.clone(), |line| format!("{path}:{line}")));
        page.row(spaced([
            cause::step_id(&hit.cause),
            facts([
                Line::new(STRONG, label),
                Line::new(PLAIN, place.unwrap_or_default()),
                cause::who_in_session(&hit.cause),
                cause::shared_by(hit.cause.shared_by.as_deref()),
                Line::new(FAINT, if hit.cause.subagent.is_some() { "subagent" } else { "" }),
                cause::age(page, &hit.cause),
                Line::new(FAINT, hit.root.as_deref().unwrap_or_default()),
            ]),
        ]));
        let gist = cause::gist(&Cause { shared_by: None, ..hit.cause.clone() });
        if hit.role != TextRole::Prompt && !gist.is_empty() {
            let mark = if hit.cause.origin == Origin::Uncertain { "? " } else { "❯ " };
            page.row(Line::new(PLAIN, INDENT).with(cause::style(&hit.cause), mark).with(FAINT, gist.to_string()));
        }
        let width = page.width().map_or(usize::MAX, |width| width.saturating_sub(INDENT.len()).max(20));
        let lines = if is_find { code(hit) } else { prose(hit, style, width) };
        lines.into_iter().for_each(|line| page.line(Line::new(PLAIN, INDENT).then(line)));
    }
    let next = offset as usize + found.hits.len();
    let notes = [
        (found.hits.is_empty() && offset == 0).then(|| none.to_owned()),
        (found.hits.is_empty() && offset > 0).then(|| "There are no more.".to_owned()),
        found.more.then(|| format!("… there are more (--offset {next} goes on, and -n 0 lists them all)")),
    ];
    for note in notes.into_iter().flatten().chain(found.skipped.iter().map(|why| format!("Not searched: {why}"))) {
        page.gap();
        page.line(Line::new(FAINT, note));
    }
}

fn look(role: TextRole) -> (&'static str, Style) {
    match role {
        TextRole::Prompt => ("prompt", PLAIN),
        TextRole::Task => ("task", PLAIN),
        TextRole::Reply => ("reply", PLAIN),
        TextRole::Thinking => ("thinking", THINKING),
        TextRole::Command => ("command", COMMAND),
        TextRole::Code => ("code", PLAIN),
        TextRole::Error => ("error", BAD),
    }
}

/// Each character of the excerpt, and whether it matches.
fn characters(hit: &Hit) -> Vec<(char, bool)> {
    let is_marked = |at: u32| hit.highlights.iter().any(|[start, end]| (*start..*end).contains(&at));
    hit.text.chars().zip((0..).map(is_marked)).collect()
}

fn painted(characters: &[(char, bool)], plain: Style, marked: Style) -> Line {
    characters.chunk_by(|a, b| a.1 == b.1).fold(Line::default(), |line, run| {
        line.with(if run[0].1 { marked } else { plain }, String::from_iter(run.iter().map(|(c, _)| c)))
    })
}

/// As one paragraph.
fn prose(hit: &Hit, style: Style, width: usize) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for word in characters(hit).split(|(c, _)| c.is_whitespace()).filter(|word| !word.is_empty()) {
        let word = painted(word, style, MATCH);
        let line = lines.pop_if(|line| line.width() + word.width() < width).map(|line| line.plain(" "));
        lines.push(line.unwrap_or_default().then(word));
    }
    lines
}

/// Line for line, with what differs from the code that was asked for faint.
fn code(hit: &Hit) -> Vec<Line> {
    let characters = Vec::from_iter(characters(hit).into_iter().filter(|(c, _)| *c != '\r'));
    characters.split(|(c, _)| *c == '\n').map(|line| painted(line, FAINT, PLAIN)).collect()
}
