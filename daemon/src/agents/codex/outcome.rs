//! How a call ended, which Codex tells only in the words of its output.

use serde_json::Value;

use crate::agents::ended;
use crate::model::Outcome;

/// How an output starts when the tool did not run, or broke down.
const FAILURES: [&str; 9] = [
    "apply_patch verification failed",
    "exec_command failed",
    "write_stdin failed",
    "failed to parse function arguments",
    "failed in sandbox",
    "execution error",
    "unsupported call",
    "command timed out",
    "error",
];

const REFUSALS: [&str; 3] = ["patch rejected", "exec command rejected", "approval policy is"];

const ANSWERS: [&str; 4] = ["Wall time: ", "Plan updated", "attached local image", "Absolute path: "];

/// None if the output does not say.
pub fn of(output: &str) -> Option<Outcome> {
    let first = output.lines().next().unwrap_or_default();
    match () {
        () if first.starts_with("aborted") => Some(Outcome::Interrupted),
        () if REFUSALS.iter().any(|refusal| first.starts_with(refusal)) => Some(Outcome::Denied),
        () if first.starts_with("exec_command failed") && output.contains("Rejected(") => Some(Outcome::Denied),
        () if FAILURES.iter().any(|failure| first.starts_with(failure)) => Some(Outcome::Failed),
        () if first.starts_with("Success. Updated") => Some(Outcome::Succeeded),
        () => {
            let (header, rest) = output.split_once("\nOutput:")?;
            // A patch typed into the shell has its own header, inside one that says nothing.
            header.lines().rev().find_map(stated).or_else(|| stated(rest.lines().nth(1)?))
        }
    }
}

/// Whether it is what a tool with no exit code gives once it has run. A refusal is a bare sentence.
pub fn is_answer(output: &Value) -> bool {
    let is_data =
        |data: &Value| data.is_array() || data.is_object() && data.get("error").or(data.get("output")).is_none();
    let is_listing = |text: &str| {
        text.strip_prefix('L')
            .and_then(|rest| rest.split_once(": "))
            .is_some_and(|(line, _)| line.parse::<u32>().is_ok())
    };
    match output {
        Value::String(text) if text.starts_with(['{', '[']) => {
            serde_json::from_str(text).is_ok_and(|data| is_data(&data))
        }
        Value::String(text) => ANSWERS.iter().any(|answer| text.starts_with(answer)) || is_listing(text),
        Value::Array(parts) => parts.iter().any(|part| part["type"] == "input_image" || is_answer(&part["text"])),
        _ => output["success"] == true,
    }
}

fn stated(line: &str) -> Option<Outcome> {
    let code = line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "));
    let is_running = line.starts_with("Process running with session ID");
    code.map(|code| ended(code == "0")).or(is_running.then_some(Outcome::Background))
}

/// The subagent that an output names, in the versions that do so.
pub fn subagent(output: &str) -> Option<String> {
    let fields: Value = serde_json::from_str(output.starts_with("{\"agent_id\"").then_some(output)?).ok()?;
    fields["agent_id"].as_str().map(String::from)
}
