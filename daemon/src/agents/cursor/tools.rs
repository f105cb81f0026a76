//! What each of Cursor's tools can do to files. Hooks and transcripts spell some arguments differently.

use serde_json::Value;

use crate::agents::{Place, blocks};
use crate::attribution::{Declaration, Intent, listed};

/// Tools that write no workspace file. Any tool not named here is opaque.
const INERT: &str = "Grep Glob List LS ReadLints SemanticSearch Fetch WebFetch WebSearch TodoWrite AskQuestion \
    CreatePlan SwitchMode Await AwaitShell ListMcpResources";

/// None if the tool is unknown, or its arguments are not as expected.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let text = |keys: &[&str]| blocks::first(arguments, keys);
    let path = || Some(place.absolute(text(&["file_path", "path", "target_notebook"])?));
    let file = |declaration| Some(Intent::file(path()?, declaration));
    match tool {
        "Read" | "ReadFile" => Some(path().map_or(Intent::Inert, Intent::Read)),
        "Write" => {
            file(text(&["content", "contents"]).map_or(Declaration::Unstated, |all| Declaration::Content(all.into())))
        }
        "StrReplace" => file(blocks::replacement(arguments, "old_string", "new_string")?),
        "Delete" => file(Declaration::Deletion),
        "EditNotebook" => file(Declaration::Unstated),
        "ApplyPatch" => place.patch(arguments.as_str().or(text(&["patch"]))?),
        "Shell" => {
            let cwd = place.absolute(text(&["cwd", "working_directory"]).unwrap_or_default());
            Some(Place { cwd: &cwd, ..place }.shell(text(&["command"])?))
        }
        "Task" => Some(Intent::Delegate(text(&["prompt"]).unwrap_or_default().into())),
        _ => listed(INERT, tool).then_some(Intent::Inert),
    }
}

pub fn output(result: &Value) -> String {
    result.as_str().or(blocks::first(result, &["output", "stdout"])).map_or_else(|| result.to_string(), String::from)
}
