//! `rgt transcript`: a session's conversation from start to end.

use indicatif::HumanCount;
use regent_protocol::{Message, Role, Tokens, Transcript};

use super::{Context, ask, lookup, show};
use crate::error::Result;
use crate::term::theme::{self, FAINT, PLAIN, STRONG, THINKING};
use crate::term::{Line, Page};
use crate::view::{self, facts, short, step};

/// For what nobody said aloud: thinking, results and notifications.
const ASIDE_LINES: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt transcript 6c41c5dd")]
pub struct Args {
    /// A session's id or a prefix of it
    session: String,
    /// Show each call's input, and do not shorten thinking and results
    #[arg(long)]
    full: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    context.present(&ask("transcript", &lookup(args.session)?)?, |page, transcript| render(page, transcript, args.full))
}

pub fn render(page: &mut Page, transcript: &Transcript, full: bool) {
    let color = theme::session(&transcript.session);
    let limit = (!full).then_some(ASIDE_LINES);
    let length = Line::new(FAINT, view::count(transcript.messages.len() as u64, "message"));
    page.line(facts([Line::new(color, &transcript.agent), Line::new(color, &transcript.session), length]));
    page.whole_block("Tokens", transcript.tokens.iter().map(tokens));

    let mut subagent = &None;
    for message in &transcript.messages {
        if message.subagent != *subagent {
            subagent = &message.subagent;
            let name = subagent.as_ref().map_or("main conversation".into(), |id| format!("subagent {}", short(id)));
            page.gap();
            page.line(Line::new(color.bold(), format!("━━ {name}")));
        }
        match message.role {
            Role::User => {
                page.gap();
                if let Some(time) = message.time {
                    page.line(Line::new(color, format!("── {}", page.when(time))));
                }
                page.prose("Prompt", STRONG, &message.text, None);
            }
            Role::Assistant => page.prose("Said", PLAIN, &message.text, None),
            Role::Thinking => page.prose("Thinking", THINKING, &message.text, limit),
            Role::System => page.prose("System", FAINT, &message.text, limit),
            Role::Call => call(page, message, color, full),
            Role::Result => {
                let outcome = Some(step::outcome(message.outcome)).filter(|outcome| !outcome.is_empty());
                let label = if outcome.is_some() { "" } else { "Result" };
                page.block("Result", outcome);
                page.prose(label, FAINT, &message.text, limit);
            }
        }
    }
}

fn tokens(Tokens { model, input, output, cache_read, cache_write, partial }: &Tokens) -> Line {
    let out = if *partial > 0 { "or more out" } else { "out" };
    let parts = [(input, "in"), (output, out), (cache_read, "read from cache"), (cache_write, "cached")];
    let parts =
        parts.iter().filter(|(count, _)| **count > 0).map(|(count, kind)| format!("{} {kind}", HumanCount(**count)));
    view::spaced([
        Line::new(PLAIN, parts.collect::<Vec<_>>().join(", ")),
        Line::new(FAINT, model.as_deref().unwrap_or_default()),
    ])
}

fn call(page: &mut Page, message: &Message, color: anstyle::Style, full: bool) {
    let tool = Line::new(color, message.tool.as_deref().unwrap_or("tool"));
    let step = Line::new(FAINT, message.step.as_ref().map(|id| format!("step {}", short(id))).unwrap_or_default());
    let room = page.width().map_or(usize::MAX, |width| width.saturating_sub(tool.width() + step.width() + 14).max(12));
    let aim = Line::flat(PLAIN, message.summary.as_deref().unwrap_or_default()).clip(room);
    page.block("Call", [view::spaced([tool, aim, step])]);
    if full || message.summary.is_none() {
        let input = serde_json::from_str(&message.text).map_or(message.text.clone(), |input| show::input(&input));
        page.prose("Input", FAINT, &input, (!full).then_some(ASIDE_LINES));
    }
}
