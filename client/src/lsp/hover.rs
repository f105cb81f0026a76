//! A line's story in a hover: who, when, for which prompt and with what reasoning.

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use regent_protocol::{Cause, Evidence, Origin, Why};

use crate::markdown;
use crate::term::theme::PLAIN;
use crate::term::{Line, Page};
use crate::view::{cause, short};

/// Editors do not wrap what is in a code block.
const WIDTH: usize = 76;
const PROMPT_LINES: usize = 8;
const OTHER_LINES: usize = 4;

/// Paragraphs, in Markdown or as plain text. Recorded text comes in only through `quote` and `section`.
struct Card {
    is_markdown: bool,
    paragraphs: Vec<String>,
}

impl Card {
    fn quote(&self, text: Option<&str>) -> String {
        let text = Line::flat(PLAIN, text.unwrap_or_default()).clip(WIDTH).to_string();
        if self.is_markdown { markdown::span(&text) } else { text }
    }

    fn labelled(&self, label: &str, id: Option<&str>) -> String {
        id.map(|id| format!("{label} {}", self.quote(Some(short(id))))).unwrap_or_default()
    }

    fn facts<const N: usize>(&mut self, facts: [String; N]) {
        let facts = Vec::from_iter(facts.into_iter().filter(|fact| !fact.is_empty()));
        self.paragraphs.extend((!facts.is_empty()).then(|| facts.join(" · ")));
    }

    fn section(&mut self, label: &str, text: Option<&str>, most: usize) {
        let paragraphs = text.unwrap_or_default().lines().filter(|line| !line.trim().is_empty());
        let mut lines = Vec::from_iter(paragraphs.flat_map(|text| Line::wrapped(PLAIN, text, WIDTH)).take(most + 1));
        if lines.len() > most {
            lines.truncate(most);
            lines[most - 1] = lines[most - 1].clone().plain(" …");
        }
        match self.is_markdown {
            _ if lines.is_empty() => {}
            true => self.paragraphs.push(format!("**{label}**\n{}", markdown::block(&lines))),
            false => self.paragraphs.push(lines.iter().fold(label.into(), |text, line| format!("{text}\n  {line}"))),
        }
    }

    fn author(&mut self, page: &Page, by: &Cause) {
        let when = by.time.map(|time| page.when(time)).unwrap_or_default();
        let who = match (&by.operation, by.origin) {
            (Some(operation), _) => self.quote(Some(&operation.command)),
            (None, Origin::Agent) => self.quote(by.agent.as_deref()),
            (None, Origin::Uncertain) => "Uncertain: more than one writer is possible, likeliest first".into(),
            (None, _) => format!("Outside: {}", cause::OUTSIDE),
        };
        self.facts([who, self.quote(by.model.as_deref()), when]);
    }
}

/// None for a line with no step behind it.
pub fn hover(page: &Page, why: &Why, is_markdown: bool) -> Option<Hover> {
    let (by, said, mut card) = (&why.cause, &why.conversation, Card { is_markdown, paragraphs: Vec::new() });
    by.step.as_ref()?;
    card.author(page, by);
    for candidate in &by.candidates {
        card.author(page, candidate);
        card.section("Prompt", candidate.prompt.as_deref(), OTHER_LINES);
    }
    card.section("Prompt", by.prompt.as_deref(), PROMPT_LINES);
    card.section("In answer to", said.answers.as_deref(), OTHER_LINES);
    card.section("Subagent's task", by.subagent.as_ref().and_then(|subagent| subagent.task.as_deref()), OTHER_LINES);
    card.section("Thinking", said.thinking.as_deref(), OTHER_LINES);
    card.section("Said", said.reply_before.as_deref().or(said.reply.as_deref()), OTHER_LINES);
    let call = [by.tool.as_deref(), why.summary.as_deref().filter(|aim| *aim != why.path)];
    let call = card.quote(Some(&Vec::from_iter(call.into_iter().flatten()).join(" ")));
    let evidence = why.evidence.map_or("", |evidence| match evidence {
        Evidence::Declared => "declared",
        Evidence::Observed => "observed",
        Evidence::Matched => "matched",
    });
    let [step, session] =
        [("step", &by.step), ("session", &by.session)].map(|(name, id)| card.labelled(name, id.as_deref()));
    card.facts([call, evidence.into(), step, session]);
    let kind = if is_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind, value: card.paragraphs.join("\n\n") }),
        range: None,
    })
}
