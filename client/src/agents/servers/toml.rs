//! The entry in a TOML file, whose comments, order and line endings stay.

use regent_protocol::MCP_SERVER;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::super::settings_file::position;
use super::Fields;

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let (line, column) = position(text, text.floor_char_boundary(error.span().unwrap_or_default().start));
        format!("line {line}, column {column}: {}", error.message())
    })
}

/// The library ends each line with a line feed alone, and the last line too. Untouched lines get their own ends back.
fn written(document: &DocumentMut, old: &str) -> String {
    let text = document.to_string();
    let text = text.strip_suffix('\n').filter(|_| !old.is_empty() && !old.ends_with('\n')).unwrap_or(&text);
    let text = if old.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.into() };
    let [old, new] = [old, text.as_str()].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let is_same = |(a, b): &(&&str, &&str)| a.replace("\r\n", "\n") == b.replace("\r\n", "\n");
    let head = old.iter().zip(&new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    [&old[..head], &new[head..new.len() - tail], &old[old.len() - tail..]].concat().concat()
}

pub fn entry(text: &str, table: &str) -> Result<Option<Value>, String> {
    let document = parse(text)?;
    Ok(document.get(table).and_then(|servers| servers.get(MCP_SERVER)).map(|entry| {
        let arguments = entry.get("args").and_then(Item::as_array).into_iter().flatten().map(toml_edit::Value::as_str);
        json!({"command": entry.get("command").and_then(Item::as_str), "args": Vec::from_iter(arguments)})
    }))
}

/// The text with these fields in the entry, which is made if need be. Each is a string or a list of them.
pub fn with(text: &str, table: &str, fields: Fields) -> Result<String, String> {
    let (mut document, mut implicit) = (parse(text)?, Table::new());
    implicit.set_implicit(true);
    let servers = document.entry(table).or_insert(Item::Table(implicit));
    let blank = if servers.is_table() { toml_edit::table() } else { toml_edit::value(toml_edit::InlineTable::new()) };
    let servers = servers.as_table_like_mut().ok_or(format!("`{table}` must be a table"))?;
    let entry = servers.entry(MCP_SERVER).or_insert(blank);
    for (key, value) in fields {
        entry[key] = match value.as_array() {
            Some(words) => toml_edit::value(Array::from_iter(words.iter().filter_map(Value::as_str))),
            None => toml_edit::value(value.as_str().unwrap_or_default()),
        };
    }
    Ok(written(&document, text))
}

pub fn without(text: &str, table: &str) -> Result<String, String> {
    let mut document = parse(text)?;
    let entry =
        document.get_mut(table).and_then(Item::as_table_like_mut).and_then(|servers| servers.remove(MCP_SERVER));
    // The library counts the comments above a table as part of it.
    let above = entry.as_ref().and_then(|entry| entry.as_table()?.decor().prefix()?.as_str()).unwrap_or_default();
    if above.contains('#') {
        let trailing = format!("{}{}", above, document.trailing().as_str().unwrap_or_default());
        document.set_trailing(trailing);
    }
    Ok(written(&document, text))
}
