//! What an agent is given to copy a conversation into a new session, and what all agents' copies have in common.

use foldhash::HashSet;
use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::json;
use crate::model::Time;

/// The result of a call that had not ended. Models refuse a call that has none.
pub const UNFINISHED: &str = "The session was forked before this call ended. Check the files to see how far it got.";

pub struct Forking<'a> {
    /// The session's rows as recorded. A file that was read again repeats some.
    pub rows: &'a [u8],
    /// Those of another session of the same agent.
    pub rows_of: &'a dyn Fn(&str) -> Option<Vec<u8>>,
    /// With none, the whole conversation is copied.
    pub cut: Option<&'a Cut>,
    /// The workspace that the conversation speaks of, and the one in which it goes on.
    pub roots: (&'a str, &'a str),
    /// Where the agent will be started.
    pub cwd: &'a str,
    pub now: Timestamp,
    /// For the new ids.
    pub random: Uuid,
}

/// Where a copy ends: with the results of the response that made `call`.
#[derive(Default)]
pub struct Cut {
    pub call: String,
    pub started: Time,
    /// The calls that had not begun by then. They are left out.
    pub later: HashSet<String>,
    /// Those that had not ended. Their result is [`UNFINISHED`].
    pub running: HashSet<String>,
}

pub struct Copied {
    pub session: String,
    /// What the agent resumes from.
    pub file: Vec<u8>,
    /// The same as rows of a transcript, if the file's lines are not those.
    pub rows: Option<Vec<u8>>,
}

#[derive(Debug, PartialEq)]
pub enum Unresumable {
    /// The agent has no way to resume from a file.
    Never,
    NotOnRecord,
}

/// The rows that are objects.
pub fn objects(rows: &[u8]) -> impl Iterator<Item = Value> {
    rows.split(|byte| *byte == b'\n').filter_map(|row| json::parse::<Value>(row).ok()).filter(Value::is_object)
}

/// Empty unless it is a string.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Thinking is signed or encrypted by the model's vendor, who refuses any that was changed.
fn is_sealed(value: &Value) -> bool {
    matches!(text_of(&value["type"]), "thinking" | "redacted_thinking" | "reasoning")
}

/// Whether it is thinking in which a secret was masked, and so must be left out.
pub fn has_broken_seal(value: &Value) -> bool {
    is_sealed(value) && value.to_string().contains(crate::mask::MASK_START)
}

/// Replaces strings and keys wherever they are, except in thinking.
pub fn replace_strings(value: &mut Value, replace: &impl Fn(&str) -> Option<String>) {
    match value {
        _ if is_sealed(value) => {}
        Value::String(text) => replace(text).into_iter().for_each(|new| *text = new),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_strings(item, replace)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                replace_strings(&mut field, replace);
                fields.insert(replace(&key).unwrap_or(key), field);
            }
        }
        _ => {}
    }
}

impl Forking<'_> {
    pub fn is_later(&self, call: &str) -> bool {
        self.cut.is_some_and(|cut| cut.later.contains(call))
    }

    pub fn is_running(&self, call: &str) -> bool {
        self.cut.is_some_and(|cut| cut.running.contains(call))
    }

    /// As JavaScript writes it.
    pub fn time(&self) -> String {
        format!("{:.3}", self.now)
    }

    /// Points every path at the new workspace. The model would otherwise go on working in the old one.
    pub fn relocate(&self, value: &mut Value) {
        let (old, new) = self.roots;
        let moved = |text: &str| regent_protocol::relocate(text.as_bytes(), old.as_bytes(), new.as_bytes());
        replace_strings(value, &|text| String::from_utf8(moved(text)?).ok());
    }
}
