//! The entry in a JSON file. Taking it out exactly undoes putting it in.

use jsonc_parser::ast::Value as Node;
use regent_protocol::MCP_SERVER;
use serde_json::Value;

use super::super::hook_table::{Container, Dialect, New, Parsed, field, parse_json, with_field};
use super::Fields;

fn parse<'a>(text: &'a str, dialect: Dialect, table: &str) -> Result<Parsed<'a>, String> {
    let parsed = parse_json(text, dialect)
        .map_err(|flaw| format!("line {}, column {}: {}", flaw.line, flaw.column, flaw.why))?;
    parsed.root.as_object().ok_or("the settings must be an object")?;
    match field(&parsed.root, table) {
        Some(Node::Object(_)) | None => Ok(parsed),
        Some(_) => Err(format!("`{table}` must be an object")),
    }
}

/// JavaScript saves half a surrogate pair where it has cut a string, and the parser refuses that. In this copy each
/// half is another escape of its length, so that every offset holds for the text itself.
fn without_halves(text: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let is_pair = |at: usize| matches!((unit(at), unit(at + 6)), (Some(0xd800..0xdc00), Some(0xdc00..0xe000)));
    let mut copy = text.to_owned();
    for (at, _) in text.match_indices("\\u") {
        if matches!(unit(at), Some(0xd800..0xe000)) && !is_pair(at) && !at.checked_sub(6).is_some_and(is_pair) {
            copy.replace_range(at..at + 6, "\\ufffd");
        }
    }
    copy
}

fn or_blank(text: &str) -> &str {
    if text.trim().is_empty() { "{}\n" } else { text }
}

pub fn entry(text: &str, dialect: Dialect, table: &str) -> Result<Option<Value>, String> {
    let copy = without_halves(or_blank(text));
    let Parsed { root, .. } = parse(&copy, dialect, table)?;
    Ok(field(&root, table).and_then(|servers| field(servers, MCP_SERVER)).map(|entry| entry.clone().into()))
}

/// The text with these fields in the entry, which is made if need be.
pub fn with(text: &str, dialect: Dialect, table: &'static str, mut fields: Fields) -> Result<String, String> {
    let text = or_blank(text);
    let copy = without_halves(text);
    let Parsed { root, .. } = parse(&copy, dialect, table)?;
    let servers = field(&root, table);
    let Some(entry) = servers.and_then(|servers| field(servers, MCP_SERVER)) else {
        let entry = New::Object(fields.into_iter().map(|(key, value)| (key, New::Plain(value))).collect());
        return Ok(match servers {
            Some(servers) => Container::of(servers, &root).append(text, Some(MCP_SERVER), &entry),
            None => Container::of(&root, &root).append(text, Some(table), &New::Object(vec![(MCP_SERVER, entry)])),
        });
    };
    let entry = field(entry, "transport").filter(|inner| inner.as_object().is_some()).unwrap_or(entry);
    match fields.pop() {
        Some((key, value)) => with(&with_field(text, &root, entry, key, value), dialect, table, fields),
        None => Ok(text.into()),
    }
}

pub fn without(text: &str, dialect: Dialect, table: &str) -> Result<String, String> {
    let copy = without_halves(text);
    let Parsed { root, tokens, .. } = parse(&copy, dialect, table)?;
    let place = |node: &Node, key: &str| node.as_object()?.properties.iter().rposition(|it| it.name.as_str() == key);
    let cut = || {
        let servers = field(&root, table)?;
        let (inner, at) = (Container::of(servers, &root), place(servers, MCP_SERVER)?);
        Some(match inner.is_made_for_its_item(text) {
            true => Container::of(&root, &root).cut(text, &tokens, place(&root, table)?),
            false => inner.cut(text, &tokens, at),
        })
    };
    Ok(cut().unwrap_or_else(|| text.into()))
}
