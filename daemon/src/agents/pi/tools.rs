//! What each of Pi's tools can do to files, and what their results say.

use serde_json::Value;

use crate::agents::{Place, blocks, ended};
use crate::attribution::{Declaration, Intent, Replacement};
use crate::model::Outcome;

/// None if the tool is unknown, or its arguments are not as expected.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let path = || {
        blocks::first(arguments, &["path", "file_path"])
            .map(|path| place.absolute(path.strip_prefix('@').unwrap_or(path)))
    };
    match tool {
        "read" => Some(path().map_or(Intent::Inert, Intent::Read)),
        "write" => Some(Intent::file(path()?, Declaration::Content(arguments["content"].as_str()?.into()))),
        "edit" => {
            // Older versions take one edit, beside the path.
            let edits = blocks::decoded(arguments["edits"].clone());
            let edits = blocks::items(&edits).iter().chain([arguments]).filter_map(replacement);
            Some(Intent::file(path()?, Declaration::Replacements(edits.collect())))
        }
        "bash" => Some(place.shell(arguments["command"].as_str()?)),
        "grep" | "find" | "ls" => Some(Intent::Inert),
        _ => None,
    }
}

fn replacement(edit: &Value) -> Option<Replacement> {
    Some(Replacement { old: edit["oldText"].as_str()?.into(), new: edit["newText"].as_str()?.into(), all: false })
}

/// With OpenAI's API, a call's id is followed by a bar and an item's, which can be hundreds of bytes long.
pub fn call_id(id: &str) -> String {
    id.split_once('|').filter(|_| id.len() > 128).map_or(id, |(call, _)| call).into()
}

pub fn outcome(text: &str, is_error: bool) -> Outcome {
    if is_error && text.ends_with(" aborted") { Outcome::Interrupted } else { ended(!is_error) }
}
