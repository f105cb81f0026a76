//! What each of Claude Code's tools can do to files.

use serde_json::Value;

use crate::agents::Place;
use crate::attribution::{Declaration, Intent, Replacement, listed};

/// Tools that write no workspace file. Any tool not named here is opaque.
const INERT: &str = "Glob Grep LS LSP WebFetch WebSearch TodoWrite TodoRead AskUserQuestion EnterPlanMode \
    ExitPlanMode Skill SlashCommand ToolSearch BashOutput KillShell KillBash TaskOutput TaskStop TaskCreate TaskGet \
    TaskList TaskUpdate SendMessage CronCreate CronDelete CronList ScheduleWakeup PushNotification \
    ListMcpResourcesTool ReadMcpResourceTool EnterWorktree ExitWorktree";

/// None if the tool is unknown, or its arguments are not as expected.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let text = |key: &str| arguments[key].as_str();
    let path = || Some(place.absolute(text("file_path").or(text("notebook_path"))?));
    let file = |declaration| Some(Intent::file(path()?, declaration));
    match tool {
        "Read" | "NotebookRead" => Some(path().map_or(Intent::Inert, Intent::Read)),
        "Write" => file(Declaration::Content(text("content")?.into())),
        "Edit" => file(Declaration::Replacements(vec![replacement(arguments)?])),
        "MultiEdit" => file(Declaration::Replacements(
            arguments["edits"].as_array()?.iter().map(replacement).collect::<Option<_>>()?,
        )),
        "NotebookEdit" => file(Declaration::Unstated),
        "Bash" | "Monitor" => Some(place.shell(text("command")?)),
        "Agent" | "Task" => Some(Intent::Delegate(text("prompt").unwrap_or_default().into())),
        _ => listed(INERT, tool).then_some(Intent::Inert),
    }
}

fn replacement(edit: &Value) -> Option<Replacement> {
    let text = |key: &str| edit[key].as_str().map(String::from);
    Some(Replacement { old: text("old_string")?, new: text("new_string")?, all: edit["replace_all"] == true })
}
