//! Merging regent's entries into the `hooks` table of a settings text, leaving the rest of the text as it is.

mod check;
mod owned;
#[cfg(test)]
mod tests;

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Value, json};

use super::Sender;
pub use check::Flaw;
pub use owned::{Owner, installed, remove};

const TIMEOUT_SECONDS: u32 = 5;

pub struct Registration<'a> {
    pub agent: &'static str,
    pub events: &'static [&'static str],
    pub sender: &'a Sender,
}

/// How many events had each fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Changes {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
}

impl Changes {
    pub fn any(&self) -> bool {
        self.added + self.updated > 0
    }
}

#[derive(Debug)]
pub struct Merged {
    pub text: String,
    pub changes: Changes,
    pub hooks_disabled: bool,
}

pub fn merge(text: &str, registration: &Registration) -> Result<Merged, Flaw> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    check::check(text)?;
    let root = CstRootNode::parse(text, &check::STRICT).expect("the text was checked");
    let settings = root.object_value_or_set();
    let table = property_or(&settings, "hooks", CstInputValue::Object(Vec::new())).object_value_or_set();

    let mut changes = Changes::default();
    for event in registration.events {
        let groups = property_or(&table, event, CstInputValue::Array(Vec::new())).array_value_or_set();
        let before = groups.to_string();
        let was_there = registration.register(&groups);
        match (was_there, groups.to_string() == before) {
            (false, _) => changes.added += 1,
            (true, false) => changes.updated += 1,
            (true, true) => changes.unchanged += 1,
        }
    }
    Ok(Merged { text: root.to_string(), changes, hooks_disabled: value(&settings, "disableAllHooks") == true })
}

impl Registration<'_> {
    /// Leaves exactly one entry of ours among an event's groups. Returns whether there was any before.
    fn register(&self, groups: &CstArray) -> bool {
        let (mut was_there, mut is_kept) = (false, false);
        for group in objects(groups) {
            let sees_all = matches!(value(&group, "matcher").as_str(), None | Some("" | "*"));
            let entries =
                property(&group, "hooks").and_then(|hooks| hooks.array_value()).expect("the shape was checked");
            let ours: Vec<_> = objects(&entries).filter(|entry| self.owns(entry)).collect();
            for entry in &ours {
                was_there = true;
                if sees_all && !is_kept {
                    self.refresh(entry);
                    is_kept = true;
                } else {
                    entry.clone().remove();
                }
            }
            if !ours.is_empty() && entries.elements().is_empty() {
                group.remove();
            }
        }
        if !is_kept {
            let entry = CstInputValue::Object(vec![
                ("type".into(), "command".into()),
                ("command".into(), self.sender.program.as_str().into()),
                ("args".into(), self.arguments().into()),
                ("timeout".into(), TIMEOUT_SECONDS.into()),
            ]);
            groups.append(CstInputValue::Object(vec![("hooks".into(), CstInputValue::Array(vec![entry]))]));
        }
        was_there
    }

    fn arguments(&self) -> Vec<&str> {
        vec![self.agent, "--home", &self.sender.home]
    }

    fn owns(&self, entry: &CstObject) -> bool {
        let entry = json!({"command": value(entry, "command"), "args": value(entry, "args")});
        Owner { agent: self.agent, home: &self.sender.home }.owns(&entry)
    }

    /// Whatever else the user set in the entry, such as a longer timeout, stays.
    fn refresh(&self, entry: &CstObject) {
        if value(entry, "command") != self.sender.program {
            property_or(entry, "command", CstInputValue::Null).set_value(self.sender.program.as_str().into());
        }
        if value(entry, "args") != json!(self.arguments()) {
            property_or(entry, "args", CstInputValue::Null).set_value(self.arguments().into());
        }
    }
}

/// Of several properties with one name, agents read the last.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(name))
}

fn property_or(object: &CstObject, name: &str, initial: CstInputValue) -> CstObjectProp {
    property(object, name).unwrap_or_else(|| object.append(name, initial))
}

fn value(object: &CstObject, name: &str) -> Value {
    property(object, name).and_then(|property| property.value()?.to_serde_value()).unwrap_or_default()
}

fn objects(array: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    array.elements().into_iter().filter_map(|element| element.as_object())
}
