//! What each of Gemini CLI's tools can do to files.

use serde_json::Value;

use crate::agents::{Place, ended};
use crate::attribution::{Declaration, Intent, Replacement, listed};
use crate::model::{Outcome, short_hash};

pub const SHELL: &str = "run_shell_command";

/// Tools that write no workspace file. Any tool not named here is opaque.
const INERT: &str = "glob grep_search search_file_content list_directory read_many_files google_web_search web_fetch \
    write_todos get_internal_docs activate_skill ask_user enter_plan_mode exit_plan_mode update_topic complete_task \
    read_mcp_resource list_mcp_resources list_background_processes read_background_output tracker_create_task \
    tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize";

/// Before `invoke_agent`, each subagent was a tool.
pub fn delegates(tool: &str) -> bool {
    matches!(tool, "invoke_agent" | "delegate_to_agent" | "generalist" | "codebase_investigator" | "cli_help")
}

/// None if the tool is unknown, or its arguments are not as expected.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let text = |keys: &[&str]| keys.iter().find_map(|key| arguments[key].as_str());
    let path = || Some(place.absolute(text(&["file_path", "absolute_path"])?));
    match tool {
        "read_file" => Some(path().map_or(Intent::Inert, Intent::Read)),
        "write_file" | "replace" => Some(Intent::file(path()?, declaration(tool, arguments)?)),
        SHELL => {
            let cwd = text(&["dir_path", "directory"]).map(|folder| place.absolute(folder));
            Some(Place { cwd: cwd.as_deref().unwrap_or(place.cwd), ..place }.shell(text(&["command"])?))
        }
        _ if delegates(tool) => {
            Some(Intent::Delegate(text(&["prompt", "request", "objective", "question"]).unwrap_or_default().into()))
        }
        _ => listed(INERT, tool).then_some(Intent::Inert),
    }
}

pub fn is_edited_by_person(arguments: &Value) -> bool {
    arguments["modified_by_user"] == true
}

/// Of a call that the person has edited, only what the model proposed.
pub fn declaration(tool: &str, arguments: &Value) -> Option<Declaration> {
    let text = |key: &str| arguments[key].as_str().map(String::from);
    let new = |key| text(if is_edited_by_person(arguments) { "ai_proposed_content" } else { key });
    match tool {
        "write_file" => Some(Declaration::Content(new("content")?)),
        "replace" => {
            let all = arguments["allow_multiple"] == true || arguments["expected_replacements"].as_u64() > Some(1);
            Some(Declaration::Replacements(vec![Replacement {
                old: text("old_string")?,
                new: new("new_string")?,
                all,
            }]))
        }
        _ => None,
    }
}

/// How a call ended that reports no error. A command's status follows its output.
pub fn outcome(tool: &str, output: &str) -> Outcome {
    let of_line = |line: &str| match line.strip_prefix("Exit Code: ") {
        Some(code) => Some(ended(code == "0")),
        None if line.starts_with("Command was cancelled by user") => Some(Outcome::Interrupted),
        None if line.starts_with("Command was automatically cancelled") => Some(Outcome::Failed),
        None if line.starts_with("Command moved to background") => Some(Outcome::Background),
        None => line.starts_with("Command is running in background").then_some(Outcome::Background),
    };
    let opening = output.lines().take(2).filter(|line| line.starts_with("Command "));
    let stated = (tool == SHELL).then(|| opening.chain(output.lines().rev().take(5)).find_map(of_line));
    stated.flatten().unwrap_or(Outcome::Succeeded)
}

/// Equal for a call as the model wrote it and as its hooks give it, with its path resolved and its defaults added.
pub fn likeness(tool: &str, arguments: &Value) -> u64 {
    let text = |key: &str| arguments[key].as_str().unwrap_or_default();
    let name = text("file_path").rsplit('/').next().unwrap_or_default();
    let mut parts = [tool, name, text("command"), text("content"), text("new_string"), text("prompt")];
    let rest;
    if parts[1..].iter().all(|part| part.is_empty()) {
        let mut arguments = arguments.clone();
        arguments.as_object_mut().map(|fields| fields.remove("wait_for_previous"));
        arguments.sort_all_objects();
        rest = arguments.to_string();
        parts[1] = &rest;
    }
    short_hash(&parts.map(str::as_bytes))
}
