//! Regent's entries in a settings text: finding, adding, correcting and removing them.

use std::path::Path;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::{Value, json};

use super::check::{Flaw, Parsed, field};
use super::splice::{Container, New, with_field};
use super::{BLANK, Changes, Launch, OWN_VERSION, Shape, Table};
use crate::agents::Sender;

/// A hook of regent's.
pub struct Entry {
    pub event: String,
    /// The positions of its group in the event, and of itself in the group.
    pub place: (usize, usize),
    pub matcher: Option<String>,
    pub fields: Value,
    /// The position of its event in the table.
    event_at: usize,
    shape: Shape,
}

impl Entry {
    pub fn sees_all_tools(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*"))
    }

    /// What the agent would run.
    pub fn words(&self) -> Vec<String> {
        let arguments = self.fields["args"].as_array();
        let shell = if arguments.is_some() { &[][..] } else { &["/bin/sh", "-c"] };
        let own = [&self.fields["command"]].into_iter().chain(arguments.into_iter().flatten());
        shell.iter().copied().chain(own.filter_map(Value::as_str)).map(String::from).collect()
    }

    /// The nodes from the root down to the entry, each with the position of the next in it.
    fn path<'a>(&self, root: &'a Node<'a>) -> Vec<(&'a Node<'a>, usize)> {
        let key = |node: &Node| node.as_object()?.properties.iter().rposition(|it| it.name.as_str() == "hooks");
        let (mut path, mut node) = (Vec::new(), root);
        let way = [None, Some(self.event_at), Some(self.place.0), None, Some(self.place.1)];
        for at in way.into_iter().take(if self.shape == Shape::Flat { 3 } else { 5 }) {
            let at = at.or_else(|| key(node)).expect("the entry was found in this text");
            path.push((node, at));
            node = match node {
                Node::Object(object) => &object.properties[at].value,
                _ => &elements(Some(node))[at],
            };
        }
        path.push((node, 0));
        path
    }
}

fn elements<'a>(list: Option<&'a Node<'a>>) -> &'a [Node<'a>] {
    list.and_then(Node::as_array).map_or(&[], |list| &list.elements)
}

impl Table {
    /// The text with exactly one entry of ours for each event, which sees all tools.
    pub(super) fn merge(&self, text: &str, sender: &Sender) -> Result<(String, Changes), Flaw> {
        let mut text = if text.trim().is_empty() { "{}\n" } else { text }.to_owned();
        let root = self.parse(&text)?.root;
        if self.shape == Shape::Flat && field(&root, "version").is_none() {
            text = Container::of(&root, &root).append(&text, Some("version"), &New::Verbatim(OWN_VERSION));
        }
        let mut changes = Changes::default();
        for event in self.events {
            let (before, was_there) =
                (text.clone(), self.entries(&text, &sender.home)?.iter().any(|it| it.event == *event));
            while let Some(next) = self.improve(&text, event, sender)? {
                text = next;
            }
            match (was_there, text == before) {
                (false, _) => changes.added += 1,
                (true, false) => changes.updated += 1,
                (true, true) => changes.unchanged += 1,
            }
        }
        Ok((text, changes))
    }

    /// The text without our entries, and how many there were.
    pub(super) fn remove(&self, text: &str, home: &str) -> Result<(String, usize), Flaw> {
        let (mut text, mut count) = (text.to_owned(), 0);
        let mut came_first = false;
        while let Some(entry) = self.entries(&text, home)?.pop() {
            text = cut(&self.parse(&text)?, &entry);
            came_first = (entry.event_at, entry.place) == (0, (0, 0));
            count += 1;
        }
        if self.shape == Shape::Flat && count > 0 && text != BLANK {
            let parsed = self.parse(&text)?;
            // Hooks that the user added after regent's rely on its `version`.
            let is_needed = came_first && has_hooks(&parsed.root);
            if let Some(shorter) = without_own_version(&parsed).filter(|_| !is_needed) {
                return Ok((shorter, count));
            }
        }
        Ok((text, count))
    }

    pub(super) fn entries(&self, text: &str, home: &str) -> Result<Vec<Entry>, Flaw> {
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let (parsed, mut found) = (self.parse(text)?, Vec::new());
        let Some(Node::Object(table)) = field(&parsed.root, "hooks") else { return Ok(found) };
        for (event_at, property) in table.properties.iter().enumerate() {
            let event = property.name.as_str();
            // Of several properties with one name, agents read the last.
            if table.properties[event_at + 1..].iter().any(|later| later.name.as_str() == event) {
                continue;
            }
            for (group_at, group) in elements(Some(&property.value)).iter().enumerate() {
                let matcher = field(group, "matcher").and_then(Node::as_string_lit).map(|it| it.value.to_string());
                let shape = self.shape;
                let hooks =
                    if shape == Shape::Flat { std::slice::from_ref(group) } else { elements(field(group, "hooks")) };
                for (at, entry) in hooks.iter().enumerate() {
                    let (event, matcher, fields) = (event.into(), matcher.clone(), entry.clone().into());
                    found.push(Entry { event, place: (group_at, at), matcher, fields, event_at, shape });
                }
            }
        }
        found.retain(|entry| self.owns(&entry.fields, home));
        Ok(found)
    }

    /// Whether the entry runs any `rgt-send` for this home. One that names no home finds it as `rgt` just did.
    fn owns(&self, entry: &Value, home: &str) -> bool {
        let command = entry["command"].as_str().unwrap_or_default();
        let words: Vec<String> = match entry["args"].as_array() {
            Some(rest) => {
                [command].into_iter().chain(rest.iter().filter_map(Value::as_str)).map(String::from).collect()
            }
            None => shlex::split(command.strip_suffix(NEVER_FAIL).unwrap_or(command)).unwrap_or_default(),
        };
        let words = match &words[..] {
            [shell, option, _, rest @ ..] if shell == SHELL && option == "-c" => rest,
            words => words,
        };
        let Some((program, arguments)) = words.split_first() else { return false };
        Path::new(program).ends_with("rgt-send")
            && match arguments {
                [] => true,
                [agent] => agent == self.agent,
                [agent, option, named] => {
                    agent == self.agent && option == "--home" && Path::new(named) == Path::new(home)
                }
                _ => false,
            }
    }

    /// The fields that say what to run.
    fn command(&self, sender: &Sender) -> Vec<(&'static str, Value)> {
        let words = [&sender.program, self.agent, "--home", &sender.home];
        let line = shlex::try_join(words).expect("a path holds no NUL");
        match self.launch {
            Launch::Words => vec![("command", json!(words[0])), ("args", json!(words[1..]))],
            Launch::Shell => vec![("command", json!(line))],
            Launch::ShellThatNeverFails => vec![("command", json!(line + NEVER_FAIL))],
            Launch::Answering(answer) => {
                let script = format!(r#""$0" "$@" 2>/dev/null || cat >/dev/null; echo {}"#, json!(answer));
                vec![("command", json!(format!("{SHELL} -c '{script}' {line}")))]
            }
        }
    }

    /// The text with one thing put right for this event. None if nothing is wrong.
    fn improve(&self, text: &str, event: &'static str, sender: &Sender) -> Result<Option<String>, Flaw> {
        let mut ours = self.entries(text, &sender.home)?;
        ours.retain(|entry| entry.event == event);
        let parsed = self.parse(text)?;
        let Some(kept) = ours.iter().position(Entry::sees_all_tools).map(|at| ours.remove(at)) else {
            return Ok(Some(self.add(&parsed, event, sender)));
        };
        if let Some(extra) = ours.first() {
            return Ok(Some(cut(&parsed, extra)));
        }
        // Whatever else the user set in the entry, such as a longer timeout, stays.
        let stale = self.command(sender).into_iter().find(|(key, value)| kept.fields[key] != *value);
        Ok(stale
            .zip(kept.path(&parsed.root).pop())
            .map(|((key, value), (entry, _))| with_field(text, &parsed.root, entry, key, value)))
    }

    /// A new group goes last, since an agent may know the others by their positions.
    fn add(&self, Parsed { text, root, .. }: &Parsed, event: &'static str, sender: &Sender) -> String {
        let fields = [("type", json!("command"))].into_iter().chain(self.name.map(|name| ("name", json!(name))));
        let fields = fields.chain(self.command(sender)).chain([("timeout", json!(self.timeout))]);
        let entry = New::Object(fields.map(|(key, value)| (key, New::Plain(value))).collect());
        let group =
            if self.shape == Shape::Flat { entry } else { New::Object(vec![("hooks", New::List(entry.into()))]) };
        let table = field(root, "hooks");
        let (container, key, new) = match (table, table.and_then(|table| field(table, event))) {
            (_, Some(groups)) => (groups, None, group),
            (Some(table), None) => (table, Some(event), New::List(group.into())),
            (None, None) => (root, Some("hooks"), New::Object(vec![(event, New::List(group.into()))])),
        };
        Container::of(container, root).append(text, key, &new)
    }
}

const SHELL: &str = "/bin/sh";
const NEVER_FAIL: &str = " 2>/dev/null || true";

fn has_hooks(root: &Node) -> bool {
    let table = field(root, "hooks").and_then(Node::as_object);
    table.is_some_and(|table| table.properties.iter().any(|event| !elements(Some(&event.value)).is_empty()))
}

fn without_own_version(Parsed { text, root, tokens }: &Parsed) -> Option<String> {
    let own = format!("\"version\": {OWN_VERSION}");
    let at = root.as_object()?.properties.iter().position(|it| text[it.start()..it.end()] == own)?;
    Some(Container::of(root, root).cut(text, tokens, at))
}

/// A group that held nothing else goes with the entry, and so do an event and a table that were made for it.
fn cut(Parsed { text, root, tokens }: &Parsed, entry: &Entry) -> String {
    let path = entry.path(root);
    let (settings, table, groups) = (path[0], path[1], path[2]);
    let stays = |(node, _): &(&Node, usize)| !Container::of(node, root).is_made_for_its_item(text);
    let shared = path.get(4).copied().filter(|(node, _)| elements(Some(node)).len() > 1);
    let (node, at) = shared.or([groups, table].into_iter().find(stays)).unwrap_or(settings);
    Container::of(node, root).cut(text, tokens, at)
}
