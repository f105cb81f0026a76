//! What each of OpenCode's tools can do to files, and what its state says that it did.

use std::path::PathBuf;

use serde_json::Value;

use crate::agents::Place;
use crate::attribution::{Declaration, Intent, Replacement, listed, patch};
use crate::model::Outcome;

/// Tools that write no workspace file. Any tool not named here is opaque. The calls in a `batch` are parts too.
const INERT: &str = "glob grep list lsp webfetch websearch codesearch todowrite todoread question skill invalid batch \
    plan_enter plan_exit list_mcp_resources list_mcp_resource_templates read_mcp_resource";

/// What a result says when the person, or a rule of theirs, refused the call.
const REFUSALS: [&str; 2] = ["The user rejected permission", "The user has specified a rule which prevents"];

/// None if the tool is unknown, or its arguments are not as expected.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let text = |key: &str| arguments[key].as_str();
    let path = || Some(place.absolute(text("filePath")?));
    let file = |declaration| Some(Intent::file(path()?, declaration));
    match tool {
        // A call that was cut off while the model was still writing it.
        "write" | "edit" | "apply_patch" | "bash" if arguments.as_object()?.is_empty() => Some(Intent::Inert),
        "read" => Some(path().map_or(Intent::Inert, Intent::Read)),
        "write" => file(Declaration::Content(text("content")?.into())),
        "edit" => file(Declaration::Replacements(vec![replacement(arguments)?])),
        "multiedit" => file(Declaration::Replacements(
            arguments["edits"].as_array()?.iter().map(replacement).collect::<Option<_>>()?,
        )),
        "apply_patch" | "patch" => place.patch(text("patchText")?),
        "bash" => {
            let cwd = text("workdir").map_or(place.cwd.to_owned(), |folder| place.absolute(folder));
            Some(Place { cwd: &cwd, ..place }.shell(text("command")?))
        }
        "task" => Some(Intent::Delegate(text("prompt").unwrap_or_default().into())),
        _ => listed(INERT, tool).then_some(Intent::Inert),
    }
}

fn replacement(edit: &Value) -> Option<Replacement> {
    let text = |key: &str| edit[key].as_str().map(String::from);
    Some(Replacement { old: text("oldString")?, new: text("newString")?, all: edit["replaceAll"] == true })
}

pub fn summary(arguments: &Value) -> Option<String> {
    let keys = ["command", "filePath", "pattern", "url", "query", "description", "name", "path"];
    let patched = || {
        let edits = patch::parse(arguments["patchText"].as_str()?, |path| Some(path.into()))?;
        Some(Vec::from_iter(edits.iter().map(|edit| edit.path.to_string_lossy())).join(" "))
    };
    keys.iter().find_map(|key| arguments[key].as_str()).map(String::from).or_else(patched)
}

pub fn output(state: &Value) -> String {
    state["output"].as_str().or(state["error"].as_str()).unwrap_or_default().into()
}

/// A command that fails or is stopped counts as `completed`.
pub fn outcome(state: &Value) -> Outcome {
    let (metadata, error) = (&state["metadata"], state["error"].as_str().unwrap_or_default());
    match (state["status"].as_str(), metadata.get("exit")) {
        (Some("error"), _) if REFUSALS.iter().any(|refusal| error.contains(refusal)) => Outcome::Denied,
        (Some("error"), _) if metadata["interrupted"] == true || error == "Tool execution aborted" => {
            Outcome::Interrupted
        }
        (Some("error"), _) => Outcome::Failed,
        (Some("completed"), Some(Value::Null)) => Outcome::Interrupted,
        (Some("completed"), Some(Value::Number(code))) if code.as_i64() != Some(0) => Outcome::Failed,
        (Some("completed"), _) if metadata["background"] == true => Outcome::Background,
        (Some("completed"), _) => Outcome::Succeeded,
        _ => Outcome::Running,
    }
}

pub fn subagent(state: &Value) -> Option<String> {
    state["metadata"]["sessionId"].as_str().map(String::from)
}

/// Older versions keep each file whole, and newer ones a diff that has lost its common indentation.
pub fn changes(tool: &str, state: &Value) -> Vec<(PathBuf, Declaration)> {
    let (input, metadata) = (&state["input"], &state["metadata"]);
    let whole = |old: &Value, new: &Value| {
        let replacement = Replacement { old: old.as_str()?.into(), new: new.as_str()?.into(), all: false };
        Some(Declaration::Replacements(vec![replacement]))
    };
    let change = |file: &Value| {
        let path = ["movePath", "filePath", "file"].iter().find_map(|key| file[key].as_str())?;
        let declaration = match file["type"].as_str() {
            Some("delete") => Declaration::Deletion,
            _ => whole(&file["before"], &file["after"]).or_else(|| file["patch"].as_str().map(patch::unified))?,
        };
        Some((path.into(), declaration))
    };
    match tool {
        "write" if metadata["exists"] == false => {
            Vec::from_iter(metadata["filepath"].as_str().map(PathBuf::from).zip(whole(&"".into(), &input["content"])))
        }
        "edit" => Vec::from_iter(change(&metadata["filediff"])),
        "apply_patch" => metadata["files"].as_array().into_iter().flatten().filter_map(change).collect(),
        _ => Vec::new(),
    }
}
