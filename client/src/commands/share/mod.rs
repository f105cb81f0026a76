//! `rgt push` and `rgt pull`. The daemon makes and reads the records, and the user's own git carries them.

pub mod pull;
pub mod push;
mod remote;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use regent_protocol::{ShareLevel, SharedSession};

pub(super) use self::remote::user_name;
use crate::term::theme::{FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::workspace::session_id;
use crate::view::{count, facts, listed};

const LEVELS: [ShareLevel; 3] = [ShareLevel::Lines, ShareLevel::Prompts, ShareLevel::Full];

fn meaning(level: ShareLevel) -> &'static str {
    match level {
        ShareLevel::Lines => "which agent, model and session wrote each line, and no text",
        ShareLevel::Prompts => "who wrote each line, and the prompt behind it",
        ShareLevel::Full => "who wrote each line, the prompt, and the agent's thinking and replies",
    }
}

pub(super) fn level_parser() -> impl TypedValueParser<Value = ShareLevel> {
    let names = ["lines", "prompts", "full"];
    let values = names.into_iter().zip(LEVELS).map(|(name, level)| PossibleValue::new(name).help(meaning(level)));
    PossibleValuesParser::new(values)
        .map(|name| LEVELS.into_iter().find(|it| it.to_string() == name).unwrap_or_default())
}

/// One row for each session, under a label.
pub(super) fn summarise(page: &mut Page, label: &str, sessions: &[SharedSession]) {
    page.whole_block(label, listed(sessions.iter().map(headline).collect()));
}

fn headline(SharedSession { session, agent, steps, lines, files, .. }: &SharedSession) -> Line {
    let lines = format!("{} in {}", count(*lines, "line"), count(files.len() as u64, "file"));
    let more = [agent.clone(), count(*steps, "step"), lines].map(|fact| Line::new(PLAIN, fact));
    facts([session_id(session)].into_iter().chain(more))
}

/// Every path and every text of a dry run's records.
pub(super) fn spell_out(page: &mut Page, sessions: &[SharedSession]) {
    for session in sessions {
        page.gap();
        page.whole_block("Session", [headline(session)]);
        page.whole_block("Files", session.files.iter().map(|file| Line::new(PLAIN, file)));
        for text in &session.texts {
            let (label, style) = match &*text.kind {
                "prompt" => ("Prompt", STRONG),
                "thinking" => ("Thinking", FAINT),
                "task" => ("Task", PLAIN),
                _ => ("Reply", PLAIN),
            };
            page.prose(label, style, &text.text, None);
        }
    }
}
