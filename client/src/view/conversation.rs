//! What was said around one call, in the order in which it was said.

use regent_protocol::{Cause, Conversation};

use crate::term::Page;
use crate::term::theme::{FAINT, PLAIN, STRONG, THINKING};

/// The most lines for each kind of text; `None` for all.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub prompt: Option<usize>,
    pub other: Option<usize>,
}

pub fn before_call(page: &mut Page, cause: &Cause, said: &Conversation, limits: Limits) {
    let task = cause.subagent.as_ref().and_then(|subagent| subagent.task.as_ref());
    for (label, style, text, limit) in [
        ("Answering", FAINT, said.answers.as_ref(), limits.other),
        ("Prompt", STRONG, cause.prompt.as_ref(), limits.prompt),
        ("Task", PLAIN, task, limits.other),
        ("Thinking", THINKING, said.thinking.as_ref(), limits.other),
        ("Said", PLAIN, said.reply_before.as_ref(), limits.other),
    ] {
        page.prose(label, style, text.map_or("", String::as_str), limit);
    }
}

pub fn after_call(page: &mut Page, said: &Conversation, limits: Limits) {
    let undivided = said.reply.as_deref().filter(|_| said.reply_before.is_none());
    page.prose("Then said", PLAIN, said.reply_after.as_deref().or(undivided).unwrap_or_default(), limits.other);
}
