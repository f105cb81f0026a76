//! Adding an item to a JSON object or array, and cutting one out, so that the one exactly undoes the other.
//!
//! A container that the user left empty gets its first item with no space after the bracket. Those that regent
//! makes always have one there. That is how a cut tells which of them to leave behind.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use serde_json::Value;

/// What is added. Unlike a `Value`, it keeps its keys in order.
pub enum New {
    Plain(Value),
    Verbatim(&'static str),
    List(Box<New>),
    Object(Vec<(&'static str, New)>),
}

/// Where an object's or array's brackets and items are.
pub struct Container {
    whole: Range<usize>,
    items: Vec<Range<usize>>,
    is_root: bool,
}

struct Layout<'a> {
    newline: &'a str,
    /// One level of indentation.
    step: &'a str,
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

impl Container {
    pub fn of(node: &Node, root: &Node) -> Self {
        let items = match node {
            Node::Object(object) => object.properties.iter().map(span).collect(),
            Node::Array(array) => array.elements.iter().map(span).collect(),
            _ => Vec::new(),
        };
        Self { whole: span(node), items, is_root: node.start() == root.start() }
    }

    /// The text with a new last item. In an object it has a key.
    pub fn append(&self, text: &str, key: Option<&str>, new: &New) -> String {
        let indented = text.lines().map(margin).find(|margin| !margin.is_empty());
        let layout =
            Layout { newline: if text.contains("\r\n") { "\r\n" } else { "\n" }, step: indented.unwrap_or("  ") };
        let item = |margin: Option<&str>| layout.item(key, new, margin);
        let inside = self.whole.start + 1;
        let Some(last) = self.items.last() else {
            let (newline, step) = (layout.newline, layout.step);
            let added = match self.is_root && self.whole.len() == 2 {
                true => format!("{newline}{step}{}{newline}", item(Some(step))),
                false => item(text.trim().contains('\n').then(|| margin(line_up_to(text, inside)))),
            };
            return [&text[..inside], &added, &text[inside..]].concat();
        };
        // After a tight first item, the lines go on as that one's did.
        let before = line_up_to(text, last.start);
        let is_spread = text[inside..self.items[0].end].contains('\n') || before.trim().is_empty();
        if !is_spread {
            return [&text[..last.end], ", ", &item(None), &text[last.end..]].concat();
        }
        // A comment at the end of the last item's line stays on that line.
        let rest = text[last.end..].lines().next().unwrap_or_default();
        let is_comment = rest.trim_start().starts_with("//");
        let is_comment = is_comment
            || rest.trim().strip_prefix("/*").is_some_and(|rest| rest.find("*/") == rest.len().checked_sub(2));
        let (end, margin) = (last.end + if is_comment { rest.len() } else { 0 }, margin(before));
        [&text[..last.end], ",", &text[last.end..end], layout.newline, margin, &item(Some(margin)), &text[end..]]
            .concat()
    }

    /// Whether the item is all that is in it, and regent made it for that.
    pub fn is_made_for_its_item(&self, text: &str) -> bool {
        let [item] = &self.items[..] else { return false };
        let (before, after) = (&text[self.whole.start + 1..item.start], &text[item.end..self.whole.end - 1]);
        !before.is_empty() && before.trim().is_empty() && after.trim().is_empty()
    }

    /// The text without an item and its comma. Comments around it stay.
    pub fn cut(&self, text: &str, tokens: &[TokenAndRange], at: usize) -> String {
        let item = self.items[at].clone();
        let comma = |after: usize| {
            let found = tokens.iter().find(|token| token.start() >= after && token.token == Token::Comma);
            found.map_or(after..after, span)
        };
        let space_before = text[..item.start].trim_end_matches([' ', '\t']);
        // Only one line break was added, and it may be all that ends a comment.
        let line_break = space_before.strip_suffix('\n').map(|rest| rest.strip_suffix('\r').unwrap_or(rest));
        let follows_comment = line_break.is_some_and(|rest| {
            tokens
                .iter()
                .any(|token| matches!(token.token, Token::CommentLine(_)) && span(token).contains(&(rest.len() - 1)))
        });
        let ends_line = text[item.end..].trim_start_matches([' ', '\t', ',']).starts_with(['\r', '\n']);
        let start = line_break.filter(|_| ends_line || !follows_comment).unwrap_or(space_before).len();
        let cuts = match at {
            _ if self.is_root && self.is_made_for_its_item(text) => [self.whole.start + 1..self.whole.end - 1, 0..0],
            0 if self.items.len() == 1 => [item, 0..0],
            0 => {
                let comma = comma(item.end);
                [comma.start..text.len() - text[comma.end..].trim_start().len(), item]
            }
            _ if at + 1 < self.items.len() => [comma(item.end), start..item.end],
            _ => [start..item.end, comma(self.items[at - 1].end)],
        };
        let mut text = text.to_owned();
        cuts.into_iter().for_each(|cut| text.replace_range(cut, ""));
        text
    }
}

/// The text with one field of an object set.
pub fn with_field(text: &str, root: &Node, object: &Node, key: &str, value: Value) -> String {
    match super::check::field(object, key) {
        Some(old) => [&text[..old.start()], &value.to_string(), &text[old.end()..]].concat(),
        None => Container::of(object, root).append(text, Some(key), &New::Plain(value)),
    }
}

fn line_up_to(text: &str, at: usize) -> &str {
    text[..at].rsplit('\n').next().unwrap_or_default()
}

fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl Layout<'_> {
    /// With no margin, on one line.
    fn item(&self, key: Option<&str>, new: &New, margin: Option<&str>) -> String {
        let inner = margin.map(|margin| format!("{margin}{}", self.step));
        let (open, items, close) = match new {
            New::Plain(value) => ("", vec![value.to_string()], ""),
            New::Verbatim(text) => ("", vec![(*text).to_owned()], ""),
            New::List(only) => ("[", vec![self.item(None, only, inner.as_deref())], "]"),
            New::Object(fields) => {
                ("{", fields.iter().map(|(key, value)| self.item(Some(key), value, inner.as_deref())).collect(), "}")
            }
        };
        let space = |margin: Option<&str>| match margin {
            _ if open.is_empty() => String::new(),
            Some(margin) => format!("{}{margin}", self.newline),
            None => " ".into(),
        };
        let (inner, key) = (space(inner.as_deref()), key.map(|key| format!("\"{key}\": ")).unwrap_or_default());
        format!("{key}{open}{inner}{}{}{close}", items.join(&format!(",{inner}")), space(margin))
    }
}
