//! The calls and results in a rollout.
//!
//! In code mode the model's only call is a script. The calls that it makes appear once they have finished, under
//! the ids that their hooks had.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::transcript::text;
use super::wire::{FileChange, Item};
use super::{outcome, tools};
use crate::agents::{Body, ended};
use crate::model::Outcome;

fn id(item: &mut Item) -> Option<String> {
    item.call_id.take().or_else(|| item.id.as_str().map(String::from))
}

fn result(call: String, text: String, outcome: Outcome, subagent: Option<String>) -> Body {
    Body::Result { call, text, outcome, changes: Vec::new(), subagent }
}

/// The folder that an environment message names.
pub fn tagged_cwd(text: &str) -> Option<PathBuf> {
    let context = text.strip_prefix("<environment_context>")?;
    let (_, rest) = context.split_once("<cwd>").or_else(|| context.split_once("Current working directory: "))?;
    Some(rest.lines().next()?.split("</cwd>").next()?.into())
}

/// A call that the model made.
pub fn call(mut item: Item) -> Option<Body> {
    let id = id(&mut item)?;
    let (name, arguments) = match (item.name.as_deref(), item.arguments) {
        (Some("exec"), _) => return Some(Body::System(format!("Script:\n{}", text(item.input)))),
        // It only collects more of a script's output.
        (Some("wait"), Value::String(arguments)) if arguments.contains("\"cell_id\"") => return None,
        (Some(name), Value::String(arguments)) => (name, serde_json::from_str(&arguments).unwrap_or(json!(arguments))),
        (Some(name), Value::Null) => (name, item.input),
        (Some(name), arguments) => (name, arguments),
        (None, _) => ("local_shell", item.action),
    };
    Some(Body::Call(tools::call(id, name, arguments)))
}

/// What the model was told of a call.
pub fn output(mut item: Item) -> Option<Body> {
    let (call, failed) = (id(&mut item)?, item.output["success"] == false);
    let is_answer = outcome::is_answer(&item.output);
    let text = text(item.output);
    if text.starts_with("Script running") {
        return Some(Body::System(text));
    }
    if ["Script completed", "Script failed", "Script terminated"].iter().any(|start| text.starts_with(start)) {
        let outcome = ended(text.starts_with("Script completed"));
        return Some(Body::ScriptEnd(text, outcome));
    }
    if text.starts_with('{')
        && text.contains("\"exit_code\"")
        && let Ok(mut wrapped) = serde_json::from_str::<Value>(&text)
        && let Some(code) = wrapped["metadata"]["exit_code"].as_i64()
    {
        return Some(result(call, self::text(wrapped["output"].take()), ended(code == 0), None));
    }
    let subagent = outcome::subagent(&text);
    let outcome = match outcome::of(&text) {
        Some(outcome) => outcome,
        None if subagent.is_some() || text.starts_with("{\"task_name\"") => Outcome::Background,
        // A patch that applied says so.
        None if failed || item.kind == "custom_tool_call_output" => Outcome::Failed,
        None if is_answer => Outcome::Succeeded,
        None => Outcome::Unknown,
    };
    Some(result(call, text, outcome, subagent))
}

/// An event that reports a finished call.
pub fn finished(mut item: Item) -> Option<Vec<Body>> {
    let id = id(&mut item)?;
    // The model's own call has a row already, with the arguments as it wrote them.
    let has_row = id.starts_with("call_");
    let call = |tool: &str, arguments| (!has_row).then(|| Body::Call(tools::call(id.clone(), tool, arguments)));
    let outcome = match item.status.as_str() {
        Some("declined") => Outcome::Denied,
        Some("failed") => Outcome::Failed,
        _ if item.success == Some(false) || item.exit_code.is_some_and(|code| code != 0) => Outcome::Failed,
        Some("completed") => Outcome::Succeeded,
        _ if item.success.is_some() || item.exit_code.is_some() || !item.result.is_null() => Outcome::Succeeded,
        _ => Outcome::Unknown,
    };
    let (call, result) = match item.kind.as_str() {
        "CommandExecution" | "exec_command_end" => {
            let output = item.aggregated_output.unwrap_or_default();
            let input = json!({ "command": item.command, "workdir": item.cwd.map(path_of) });
            match item.source.as_str() {
                Some("unified_exec_interaction") => return None,
                Some("user_shell") => {
                    let command = text(tools::call(id, "shell", input).arguments["command"].take());
                    return Some(vec![Body::System(format!("!{command}\n{output}"))]);
                }
                _ => (call("shell", input), result(id, output, outcome, None)),
            }
        }
        "FileChange" | "patch_apply_end" => {
            // Its diffs have less context than the model's own patch, so they only stand in for one.
            let call = call(tools::PATCH, json!(as_patch(&item.changes?)));
            (call, result(id, [item.stdout, item.stderr].into_iter().flatten().collect(), outcome, None))
        }
        "McpToolCall" | "mcp_tool_call_end" => {
            let field = |own: Value, key| if own.is_null() { item.invocation[key].clone() } else { own };
            let tool =
                format!("mcp__{}__{}", text(field(json!(item.server), "server")), text(field(item.tool, "tool")));
            let answer = item.result.get("Ok").unwrap_or(&item.result);
            let failed = answer["isError"] == true || !answer["Err"].is_null();
            let outcome = if failed { Outcome::Failed } else { outcome };
            let output = text(answer.get("Err").unwrap_or(answer).clone());
            (call(&tool, field(item.arguments, "arguments")), result(id, output, outcome, None))
        }
        "SubAgentActivity" | "sub_agent_activity" | "collab_agent_spawn_end"
            if item.activity.is_null() || item.activity == "started" =>
        {
            (None, result(id, String::new(), Outcome::Background, Some(item.agent_thread_id?)))
        }
        _ => return None,
    };
    Some(call.into_iter().chain([result]).collect())
}

/// Newer versions give a folder as a URI.
fn path_of(folder: String) -> String {
    match folder.strip_prefix("file://") {
        Some(path) => percent_encoding::percent_decode_str(path).decode_utf8_lossy().into(),
        None => folder,
    }
}

/// The patch that makes these changes. The one that the script gave is not kept.
fn as_patch(changes: &BTreeMap<String, FileChange>) -> String {
    let mut patch = String::from("*** Begin Patch\n");
    for (path, change) in changes {
        let (verb, sign, body) = match change.kind.as_str() {
            "add" => ("Add", "+", change.content.as_deref()),
            "delete" => ("Delete", "", None),
            _ => ("Update", "", change.unified_diff.as_deref()),
        };
        patch.extend(["*** ", verb, " File: ", path, "\n"]);
        patch.extend(change.move_path.iter().flat_map(|to| ["*** Move to: ", to, "\n"]));
        for line in body.unwrap_or_default().lines() {
            patch.extend([sign, if sign.is_empty() && line.starts_with("@@") { "@@" } else { line }, "\n"]);
        }
    }
    patch + "*** End Patch"
}
