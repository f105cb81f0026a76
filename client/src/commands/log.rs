//! `rgt log`: steps, newest first, under the prompts that they answer.

use std::collections::HashMap;
use std::path::PathBuf;

use regent_protocol::{Log, LogQuery, Origin, Step};

use super::{Context, ask, here};
use crate::error::Result;
use crate::input::filter::Filter;
use crate::input::target;
use crate::term::theme::{FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{self, cause, facts, graph, spaced, step, workspace};

const TOOL_WIDTH: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt log\n  rgt log src --since yesterday --oneline")]
pub struct Args {
    /// Only steps that changed this file, or a file in this folder
    path: Option<PathBuf>,
    /// The most steps to list, or 0 for all
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    limit: u32,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct Layout {
    /// One line for each step
    #[arg(long)]
    pub oneline: bool,
    /// List each step's files, with the size of their change
    #[arg(long)]
    pub stat: bool,
    /// Draw sessions, subagents and forks as lanes
    #[arg(long)]
    pub graph: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (only, cwd) = (args.filter.read()?, here()?.cwd);
    let path = args.path.map(|path| target::absolute(&cwd.0, &path));
    let answer = ask("log", &LogQuery { cwd, path, only, limit: args.limit })?;
    context.present(&answer, |page, log| render(page, log, args.layout))
}

pub(super) fn render(page: &mut Page, log: &Log, layout: Layout) {
    if layout.graph {
        lanes(page, &log.steps, layout);
    } else if layout.oneline {
        for (step, row) in log.steps.iter().zip(rows(page, &log.steps, true)) {
            [row].into_iter().chain(files(step, layout)).for_each(|row| page.row(row));
        }
    } else {
        turns(page, &log.steps, layout);
    }
    // A program that reads one line for each step must find no others.
    if layout.oneline && page.width().is_none() {
        return;
    }
    if log.steps.is_empty() {
        page.line(Line::new(FAINT, "No steps to show."));
    }
    if log.more {
        page.gap();
        page.line(Line::new(FAINT, "… there are older steps (-n 0 lists them all)"));
    }
    if !log.overlaps.is_empty() {
        page.gap();
        workspace::overlaps(page, &log.overlaps);
    }
}

fn turns(page: &mut Page, steps: &[Step], layout: Layout) {
    let tool_width = steps.iter().map(|step| tool(step).width()).max().unwrap_or(0);
    let together = |a: &Step, b: &Step| {
        let (a_cause, b_cause) = (&a.cause, &b.cause);
        (&a.turn, &a_cause.session, a_cause.origin) == (&b.turn, &b_cause.session, b_cause.origin)
            && a_cause.candidates == b_cause.candidates
            && a_cause.operation.is_some() == b_cause.operation.is_some()
    };
    for turn in steps.chunk_by(together) {
        let first = &turn[0].cause;
        page.gap();
        let model = Line::new(FAINT, first.model.as_deref().unwrap_or_default());
        page.row(facts([cause::who_in_session(first), model, cause::age(page, first)]));
        prompt(&turn[0]).into_iter().for_each(|row| page.row(row));
        for step in turn {
            let tool = if step.cause.tool.is_some() { tool(step).pad(tool_width) } else { Line::default() };
            let start = Line::new(PLAIN, "  ").then(spaced([cause::step_id(&step.cause), tool]));
            page.row(action(start, step, page.width()));
            files(step, layout).into_iter().for_each(|row| page.row(Line::new(PLAIN, "  ").then(row)));
        }
    }
}

/// A turn's prompt stands under its newest step, since other lanes may come between its steps.
fn lanes(page: &mut Page, steps: &[Step], layout: Layout) {
    let (steps, mut turns) = (&graph::in_order(steps), HashMap::new());
    let texts = steps.iter().zip(rows(page, steps, layout.oneline)).map(|(step, row)| {
        let is_new = turns.insert(&step.cause.session, &step.turn) != Some(&step.turn) || step.turn.is_none();
        let prompt = if is_new && !layout.oneline { prompt(step) } else { Vec::new() };
        [vec![row], prompt, files(step, layout)].concat()
    });
    graph::draw(steps, texts.collect()).into_iter().for_each(|row| page.row(row));
}

/// A row for each step that needs no heading above it.
fn rows(page: &Page, steps: &[Step], with_prompt: bool) -> Vec<Line> {
    let aim_width = page.width().map_or(usize::MAX, |width| width / 3);
    let cells = |step: &Step| {
        let prompt = with_prompt.then(|| cause::gist(&step.cause)).filter(|prompt| !prompt.is_empty());
        let prompt = prompt.map(|prompt| Line::new(cause::style(&step.cause), "❯ ").then(prompt));
        [
            cause::step_id(&step.cause),
            cause::who_in_session(&step.cause),
            Line::new(FAINT, step.cause.time.map(|time| page.age(time)).unwrap_or_default()),
            spaced([tool(step), step::aim(step).clip(aim_width), step::effect(step), prompt.unwrap_or_default()]),
        ]
    };
    view::table(steps.iter().map(cells).collect())
}

/// Adds the aim and the effect. A long command is what gives way on a narrow terminal.
fn action(start: Line, step: &Step, width: Option<usize>) -> Line {
    let effect = step::effect(step);
    let room = width.map_or(usize::MAX, |width| width.saturating_sub(start.width() + effect.width() + 4).max(12));
    spaced([start, step::aim(step).clip(room), effect])
}

fn tool(step: &Step) -> Line {
    let style = if step.files.is_empty() { FAINT } else { PLAIN };
    let name = step.cause.tool.as_deref().unwrap_or_default();
    // An MCP tool's own name comes last, after its server's.
    let name = Line::new(style, name.rsplit("__").next().unwrap_or(name)).clip(TOOL_WIDTH);
    if step.cause.subagent.is_some() { Line::new(FAINT, "↳ ").then(name) } else { name }
}

fn prompt(step: &Step) -> Vec<Line> {
    match (&step.cause.prompt, step.cause.origin) {
        (_, Origin::Uncertain) => cause::candidate_rows(&step.cause),
        (Some(prompt), _) => {
            let name = step.cause.shared_by.as_ref().map(|name| format!("[{name}] ")).unwrap_or_default();
            vec![Line::new(cause::style(&step.cause), "❯ ").with(FAINT, name).then(Line::flat(STRONG, prompt))]
        }
        (None, _) => Vec::new(),
    }
}

fn files(step: &Step, layout: Layout) -> Vec<Line> {
    let rows = if layout.stat { step::stat(&step.changes) } else { Vec::new() };
    rows.into_iter().map(|row| Line::default().pad(10).then(row)).collect()
}
