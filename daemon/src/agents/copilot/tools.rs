//! What each of Copilot's tools can do to files, and what their results say.

use serde_json::Value;

use crate::agents::{Place, blocks, ended};
use crate::attribution::{Declaration, Intent, listed};
use crate::model::{Outcome, short_hash};

/// Tools that write no workspace file. Any tool not named in this file is opaque.
const INERT: &str = "grep rg glob web_fetch web_search read_bash stop_bash list_bash read_agent list_agents write_agent \
    sql ask_user report_intent update_todo skill store_memory task_complete exit_plan_mode Grep Glob WebFetch \
    WebSearch AskUserQuestion TodoWrite list_dir file_search grep_search semantic_search";

/// Copilot's name for a tool that a hook may know by Claude Code's.
pub fn own_name<'a>(tool: &'a str, arguments: &Value) -> &'a str {
    match tool {
        "Bash" => "bash",
        "Read" => "view",
        "Write" => "create",
        "Edit" if patch(arguments).is_some() => "apply_patch",
        "Edit" => "edit",
        "Agent" | "Task" => "task",
        tool => tool,
    }
}

fn patch(arguments: &Value) -> Option<&str> {
    arguments.as_str().or(blocks::first(arguments, &["input", "patch"]))
}

/// Leaves the tool out, since hooks and the transcript do not agree on every name.
pub fn likeness(arguments: &Value) -> u64 {
    let mut arguments = patch(arguments).map_or_else(|| arguments.clone(), Value::from);
    arguments.sort_all_objects();
    short_hash(&[arguments.to_string().as_bytes()])
}

/// None if the tool is unknown, or its arguments are not as expected. The second name of a pair is VS Code's.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let text = |keys: &[&str]| blocks::first(arguments, keys);
    let path = || Some(place.absolute(text(&["path", "filePath"])?));
    let file = |declaration| Some(Intent::file(path()?, declaration));
    // Older versions have one tool for files, with a `command`.
    match text(&["command"]).filter(|_| tool == "str_replace_editor").unwrap_or(tool) {
        "view" | "read_file" => Some(path().map_or(Intent::Inert, Intent::Read)),
        "create" | "create_file" => file(Declaration::Content(text(&["file_text", "content"])?.into())),
        "edit" | "str_replace" => {
            file(blocks::replacement(arguments, "old_str", "new_str").unwrap_or(Declaration::Unstated))
        }
        "replace_string_in_file" => file(blocks::replacement(arguments, "oldString", "newString")?),
        "insert" | "insert_edit_into_file" => file(Declaration::Unstated),
        "apply_patch" => place.patch(patch(arguments)?),
        "bash" | "run_in_terminal" => Some(place.shell(text(&["command"])?)),
        "task" => Some(Intent::Delegate(text(&["prompt"]).unwrap_or_default().into())),
        _ => listed(INERT, tool).then_some(Intent::Inert),
    }
}

/// Of a call that Copilot counts as a success. A command's last line says how it stands.
pub fn outcome(text: &str) -> Outcome {
    let status = text.trim_end().lines().next_back().filter(|line| line.starts_with('<')).unwrap_or_default();
    match status.split_once("with exit code ") {
        Some((_, code)) => ended(code.starts_with("0>")),
        None if status.starts_with("<command") || started_agent(text).is_some() => Outcome::Background,
        None => Outcome::Succeeded,
    }
}

pub fn started_agent(text: &str) -> Option<String> {
    let rest = text.strip_prefix("Agent started in background with agent_id: ")?;
    rest.split(['.', ' ', '\n']).next().map(String::from)
}
