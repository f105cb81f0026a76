//! Who made a step, in a word, a line or a block.

use anstyle::Style;
use regent_protocol::{Cause, Origin, Subagent};

use super::{facts, short, spaced, table};
use crate::term::theme::{self, DOUBT, FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};

pub const OUTSIDE: &str = "a person, an editor or another program";

pub fn style(cause: &Cause) -> Style {
    match cause.origin {
        Origin::Agent => theme::session(cause.session.as_deref().unwrap_or_default()),
        Origin::Outside => STRONG,
        Origin::Baseline | Origin::Unsaved => FAINT,
        Origin::Uncertain => DOUBT,
    }
}

/// The agent's name, or else the origin.
pub fn who(cause: &Cause) -> Line {
    let name = match cause.origin {
        Origin::Agent => cause.agent.as_deref().unwrap_or("agent"),
        Origin::Outside if cause.operation.is_some() => "rgt",
        Origin::Outside => "outside",
        Origin::Baseline => "baseline",
        Origin::Unsaved => "unsaved",
        Origin::Uncertain => "uncertain",
    };
    Line::new(style(cause), name)
}

/// [`who`], with the session.
pub fn who_in_session(cause: &Cause) -> Line {
    match (&cause.session, cause.origin) {
        (Some(session), Origin::Agent) => who(cause).with(style(cause), format!(" {}", short(session))),
        _ => who(cause),
    }
}

/// Empty for what was recorded here.
pub fn shared_by(name: Option<&str>) -> Line {
    name.map(|name| Line::new(FAINT, "shared by ").plain(name)).unwrap_or_default()
}

pub fn step_id(cause: &Cause) -> Line {
    Line::new(style(cause), short(cause.step.as_deref().unwrap_or_default()))
}

pub fn age(page: &Page, cause: &Cause) -> Line {
    Line::new(FAINT, cause.time.map(|time| page.ago(time)).unwrap_or_default())
}

/// The prompt on one line. For an uncertain change, that of each candidate.
pub fn gist(cause: &Cause) -> Line {
    match cause.origin {
        Origin::Uncertain => {
            let name = |cause: &Cause| cause.prompt.as_ref().map_or(who(cause), |prompt| Line::flat(PLAIN, prompt));
            Line::join(cause.candidates.iter().map(name), &Line::new(DOUBT, " or "))
        }
        _ => shared_prompt(cause.shared_by.as_deref(), cause.prompt.as_deref()),
    }
}

/// A prompt on one line, after the name of whoever shared it.
pub fn shared_prompt(name: Option<&str>, prompt: Option<&str>) -> Line {
    let name = name.map(|name| Line::new(FAINT, format!("[{name}]")));
    spaced(name.into_iter().chain(prompt.map(|prompt| Line::flat(PLAIN, prompt))))
}

pub fn subagent(subagent: &Subagent) -> Line {
    let kind = subagent.kind.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default();
    Line::new(PLAIN, format!("subagent {}{kind}", short(&subagent.id)))
}

/// The blocks that say who and when.
pub fn describe(page: &mut Page, cause: &Cause) {
    let name = who(cause);
    let detail = |label: &str, value: Option<&str>| {
        value.map(|value| Line::new(FAINT, label).with(style(cause), short(value))).unwrap_or_default()
    };
    let author = match cause.origin {
        Origin::Agent => facts([
            name,
            Line::new(PLAIN, cause.model.as_deref().unwrap_or_default()),
            detail("session ", cause.session.as_deref()),
            shared_by(cause.shared_by.as_deref()),
        ]),
        Origin::Outside if let Some(operation) = &cause.operation => Line::new(style(cause), &operation.command),
        Origin::Outside => name.plain(format!(": {OUTSIDE}, not an agent's call")),
        Origin::Baseline => name.plain(": there before recording began, or brought in by git"),
        Origin::Unsaved => name,
        Origin::Uncertain => name.plain(": more than one writer is possible"),
    };
    page.whole_block("Who", [author].into_iter().chain(cause.subagent.as_ref().map(subagent)));
    let when = facts([
        Line::new(PLAIN, cause.time.map(|time| page.when(time)).unwrap_or_default()),
        detail("step ", cause.step.as_deref()),
    ]);
    if !when.is_empty() && cause.origin != Origin::Baseline {
        page.whole_block("When", [when]);
    }
}

/// Each possible writer of an uncertain change, with its prompt.
pub fn candidates(page: &mut Page, cause: &Cause, limit: Option<usize>) {
    for (index, candidate) in cause.candidates.iter().enumerate() {
        let tool = Line::new(PLAIN, candidate.tool.as_deref().unwrap_or_default());
        let step = candidate.step.as_ref().map(|_| Line::new(FAINT, "step ").then(step_id(candidate)));
        let heading = match candidate.origin {
            Origin::Outside => who(candidate).plain(format!(": {OUTSIDE}")),
            _ => facts([who_in_session(candidate), tool, step.unwrap_or_default(), age(page, candidate)]),
        };
        page.block(if index == 0 { "Likeliest" } else { "Or" }, [heading]);
        page.prose("", STRONG, candidate.prompt.as_deref().unwrap_or_default(), limit);
    }
}

/// Each possible writer on one line.
pub fn candidate_rows(cause: &Cause) -> Vec<Line> {
    let row = |cause: &Cause| {
        let text = if cause.origin == Origin::Outside { Line::new(FAINT, OUTSIDE) } else { gist(cause) };
        [Line::new(DOUBT, "? ").then(who_in_session(cause)), step_id(cause), text]
    };
    table(cause.candidates.iter().map(row).collect())
}
