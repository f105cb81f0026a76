//! `rgt show`: one step in full.

use regent_protocol::Show;
use serde_json::Value;

use super::{Context, ask, reading};
use crate::error::Result;
use crate::term::theme::{DOUBT, FAINT, PLAIN};
use crate::term::{Line, Page};
use crate::view::conversation::{self, Limits};
use crate::view::{self, cause, diff, short, step};

/// A call's input and result can be whole files, which would push the diff out of sight.
const PAYLOAD_LINES: usize = 12;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt show\n  rgt show b4276dc3 --full")]
pub struct Args {
    /// A step's id or a prefix of it; @ is the latest step that changed a file
    #[arg(default_value = "@")]
    step: String,
    /// Do not shorten the call's input and result
    #[arg(long)]
    full: bool,
    /// Mask no secrets in the diff, so that it can be applied
    #[arg(long)]
    exact: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    context.present(&ask("show", &reading(args.step, args.exact)?)?, |page, show| render(page, show, args.full))
}

pub fn render(page: &mut Page, show: &Show, full: bool) {
    let (step, limit) = (&show.step, (!full).then_some(PAYLOAD_LINES));
    cause::describe(page, &step.cause);
    let parents = [&step.parent, &step.secondary_parent].into_iter().flatten().map(|id| short(id));
    page.prose("Follows", PLAIN, &parents.collect::<Vec<_>>().join(" and "), None);
    let since = step.taken_back_by.as_ref().map(|by| format!("taken back by step {}", short(by)));
    page.prose("Since", DOUBT, &since.unwrap_or_default(), None);

    page.gap();
    cause::candidates(page, &step.cause, None);
    conversation::before_call(page, &step.cause, &show.conversation, Limits::default());
    if let Some(tool) = &step.cause.tool {
        let tool = Line::new(cause::style(&step.cause), tool);
        page.whole_block("Call", [view::spaced([tool, step::aim(step), step::outcome(step.outcome)])]);
    }
    page.prose("Input", FAINT, &show.arguments.as_ref().map(input).unwrap_or_default(), limit);
    page.prose("Result", FAINT, show.result.as_deref().unwrap_or_default(), limit);
    conversation::after_call(page, &show.conversation, Limits::default());

    if !step.changes.is_empty() {
        page.gap();
        page.whole_block("Files", step::stat(&step.changes));
    }
    if step.imported {
        page.whole_block("Source", [Line::new(FAINT, "an import, so there is no snapshot and no line numbers")]);
    }
    if !show.diff.is_empty() {
        page.gap();
        let lines = if page.width().is_some() && !step.imported {
            diff::numbered(&show.diff)
        } else {
            diff::unified(&show.diff)
        };
        lines.into_iter().for_each(|line| page.line(line));
    }
}

/// A call's input as `name: value`, with strings as the text that they are.
pub(super) fn input(arguments: &Value) -> String {
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(text) if text.contains('\n') => format!("{name}:\n{}\n", textwrap::indent(text.trim_end(), "  ")),
        Value::String(text) => format!("{name}: {text}\n"),
        other => format!("{name}: {other}\n"),
    };
    match arguments {
        Value::Object(fields) => fields.iter().map(field).collect(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
