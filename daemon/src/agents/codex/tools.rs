//! What each of Codex's tools can do to files. Hooks and transcripts name them differently, and the hooks' names hold.

use serde_json::{Value, json};

use crate::agents::{CallInput, Place};
use crate::attribution::{Intent, listed, patch};

pub const SHELL: &str = "Bash";
pub const PATCH: &str = "apply_patch";

/// Tools that write no workspace file. Any tool not named here is opaque.
const INERT: &str = "update_plan request_user_input request_permissions wait wait_agent list_agents send_message \
    close_agent interrupt_agent resume_agent web_search tool_search list_dir grep_files list_mcp_resources \
    list_mcp_resource_templates read_mcp_resource get_goal create_goal update_goal sleep";

/// Hooks join a tool's namespace to its name.
pub fn name(hooked: &str) -> String {
    let namespaces = ["collaboration", "multi_agent_v1", "clock", "goals"];
    namespaces.iter().find_map(|namespace| hooked.strip_prefix(namespace)).unwrap_or(hooked).into()
}

/// Whether it gives a subagent a task, and returns at once.
pub fn delegates(tool: &str) -> bool {
    matches!(tool, "spawn_agent" | "followup_task" | "send_input")
}

/// None if the tool is unknown, or its arguments are not as expected.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let text = |key: &str| arguments[key].as_str();
    let cwd = text("workdir").map(|folder| place.absolute(folder));
    let place = Place { cwd: cwd.as_deref().unwrap_or(place.cwd), ..place };
    match tool {
        SHELL => Some(place.shell(text("command")?)),
        PATCH => place.patch(text("command")?),
        "view_image" | "read_file" => Some(Intent::Read(place.absolute(text("path").or(text("file_path"))?))),
        // With nothing to type, it only collects a running command's output.
        "write_stdin" => text("chars").is_none_or(str::is_empty).then_some(Intent::Inert),
        _ if delegates(tool) => Some(Intent::Delegate(task(arguments).unwrap_or_default().into())),
        _ => listed(INERT, tool).then_some(Intent::Inert),
    }
}

fn task(arguments: &Value) -> Option<&str> {
    let message = arguments["message"].as_str().filter(|message| !is_encrypted(message));
    message.or(arguments["task_name"].as_str()).or(arguments["target"].as_str())
}

/// The service may encrypt what agents say to each other, as a Fernet token.
pub fn is_encrypted(text: &str) -> bool {
    text.starts_with("gAAAA") && !text.contains(' ')
}

pub fn summary(tool: &str, arguments: &Value) -> Option<String> {
    if tool == PATCH {
        let edits = patch::parse(arguments["command"].as_str()?, |path| Some(path.into()))?;
        return Some(Vec::from_iter(edits.iter().map(|edit| edit.path.to_string_lossy())).join(", "));
    }
    let named = ["command", "path", "file_path", "query", "chars"].iter().find_map(|key| arguments[key].as_str());
    named.or_else(|| task(arguments)).filter(|text| !text.is_empty()).map(String::from)
}

/// A transcript's call, as its hook would have put it. A command also has its `workdir`.
pub fn call(id: String, tool: &str, mut arguments: Value) -> CallInput {
    let take = |arguments: &mut Value, keys: &[&str]| keys.iter().find_map(|key| Some(arguments.get_mut(key)?.take()));
    let (tool, command) = match tool {
        PATCH => (PATCH, take(&mut arguments, &["input", "patch"]).unwrap_or_else(|| arguments.take())),
        "shell" | "shell_command" | "exec_command" | "local_shell" | "container.exec" => {
            match take(&mut arguments, &["command", "cmd"]).unwrap_or_default() {
                Value::Array(words) => spelled(&Vec::from_iter(words.iter().filter_map(Value::as_str))),
                command => (SHELL, command),
            }
        }
        _ => return CallInput { id, tool: tool.into(), arguments },
    };
    let mut hooked = json!({ "command": command });
    if let Some(folder) = take(&mut arguments, &["workdir", "working_directory"]).filter(Value::is_string) {
        hooked["workdir"] = folder;
    }
    CallInput { id, tool: tool.into(), arguments: hooked }
}

/// The tool and the text for a program and its arguments.
fn spelled(words: &[&str]) -> (&'static str, Value) {
    match words {
        ["apply_patch" | "applypatch", patch] => (PATCH, json!(patch)),
        [shell, "-lc" | "-c", script] if shell.ends_with("sh") => (SHELL, json!(script)),
        _ => (SHELL, json!(shlex::try_join(words.iter().copied()).unwrap_or_default())),
    }
}
