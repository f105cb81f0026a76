//! Finding regent's entries in a settings text, and cutting them out without touching another byte.

use std::ops::Range;
use std::path::Path;

use jsonc_parser::CollectOptions;
use jsonc_parser::ast::{Object, Value as Node};
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::check::{self, Flaw, field};

/// Whose entries are meant.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub agent: &'static str,
    pub home: &'a str,
}

impl Owner<'_> {
    /// Whether the entry runs any `rgt-send` for this home. One that names no home finds it as `rgt` just did.
    pub(super) fn owns(&self, entry: &Value) -> bool {
        let command = entry["command"].as_str().unwrap_or_default();
        let words: Vec<&str> = match entry["args"].as_array() {
            Some(arguments) => [command].into_iter().chain(arguments.iter().filter_map(Value::as_str)).collect(),
            None => command.split_whitespace().collect(),
        };
        let Some((program, arguments)) = words.split_first() else { return false };
        Path::new(program).ends_with("rgt-send")
            && match arguments {
                [] => true,
                [agent] => *agent == self.agent,
                [agent, "--home", home] => *agent == self.agent && Path::new(home) == Path::new(self.home),
                _ => false,
            }
    }
}

/// Each event that has an entry of ours for all tools, with the words that the agent would run.
pub fn installed(text: &str, owner: Owner) -> Result<Vec<(String, Vec<String>)>, Flaw> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    check::check(text)?;
    let (settings, mut found) = (serde_json::from_str::<Value>(text).unwrap_or_default(), Vec::new());
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        let groups = items(groups).filter(|group| matches!(group["matcher"].as_str(), None | Some("" | "*")));
        for entry in groups.flat_map(|group| items(&group["hooks"])).filter(|entry| owner.owns(entry)) {
            let shell = if entry["args"].is_array() { &[][..] } else { &["/bin/sh", "-c"] };
            let words = [&entry["command"]].into_iter().chain(items(&entry["args"])).filter_map(Value::as_str);
            found.push((event.clone(), shell.iter().copied().chain(words).map(String::from).collect()));
        }
    }
    Ok(found)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The text without our entries, and how many there were. A group, an event or a table that held nothing else
/// goes with them.
pub fn remove(text: &str, owner: Owner) -> Result<(String, usize), Flaw> {
    check::check(text)?;
    let (mut text, mut count) = (text.to_owned(), 0);
    while let Some(cut) = next_cut(&text, owner) {
        text.replace_range(cut, "");
        count += 1;
    }
    Ok((text, count))
}

fn next_cut(text: &str, owner: Owner) -> Option<Range<usize>> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &check::STRICT).ok()?.value?;
    let settings = parsed.as_object()?;
    let table = field(settings, "hooks")?.as_object()?;
    let is_ours =
        |entry: &Node| serde_json::from_str(&text[entry.start()..entry.end()]).is_ok_and(|entry| owner.owns(&entry));
    for (event, property) in table.properties.iter().enumerate() {
        let groups = &property.value.as_array()?.elements;
        for (group, node) in groups.iter().enumerate() {
            let entries = &field(node.as_object()?, "hooks")?.as_array()?.elements;
            if let Some(entry) = entries.iter().position(is_ours) {
                let cut = cut(entries, entry).or_else(|| cut(groups, group)).or_else(|| cut(&table.properties, event));
                return cut.or_else(|| cut_table(settings));
            }
        }
    }
    None
}

/// An item with the comma and the space that part it from a neighbour. None if it is the only one.
fn cut(items: &[impl Ranged], at: usize) -> Option<Range<usize>> {
    match at.checked_sub(1) {
        Some(previous) => Some(items[previous].end()..items[at].end()),
        None => Some(items[at].start()..items.get(1)?.start()),
    }
}

fn cut_table(settings: &Object) -> Option<Range<usize>> {
    let at = settings.properties.iter().rposition(|property| property.name.as_str() == "hooks")?;
    cut(&settings.properties, at).or(Some(settings.start() + 1..settings.end() - 1))
}
