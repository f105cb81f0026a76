//! What each of Cline's tools can do to files, and what their results say. It accepts arguments in many shapes.

use serde_json::Value;

use crate::agents::{Place, blocks, ended};
use crate::attribution::{Declaration, Intent, Replacement, listed};
use crate::model::Outcome;

/// Tools that write no workspace file. Any other that is not named in this file is opaque.
const INERT: &str = "search_codebase fetch_web_content ask_question skills submit_and_exit search_files list_files \
    list_code_definition_names web_fetch web_search ask_followup_question attempt_completion plan_mode_respond \
    focus_chain new_task use_skill access_mcp_resource";

/// None if the tool is unknown, or its arguments are not as expected.
pub fn intent(tool: &str, arguments: &Value, place: Place) -> Option<Intent> {
    let text = |key: &str| arguments[key].as_str();
    let file = |declaration| {
        Some(Intent::file(place.absolute(blocks::first(arguments, &["path", "absolutePath"])?), declaration))
    };
    match tool {
        "read_files" | "read_file" => {
            Some(files(arguments).first().map_or(Intent::Inert, |path| Intent::Read(place.absolute(path))))
        }
        "editor" => file(edit(arguments)?),
        "write_to_file" => file(Declaration::Content(text("content")?.into())),
        "replace_in_file" => file(Declaration::Replacements(search_and_replace(text("diff")?))),
        "apply_patch" => place.patch(arguments.as_str().or(text("input"))?),
        "run_commands" | "execute_command" => Some(place.shell(&match &commands(arguments)?[..] {
            [one] => one.clone(),
            // Each has a shell of its own.
            several => several.iter().map(|command| format!("(\n{command}\n)\n")).collect(),
        })),
        "spawn_agent" | "team_run_task" => Some(Intent::Delegate(text("task").unwrap_or_default().into())),
        _ => (tool.starts_with("team_") || listed(INERT, tool)).then_some(Intent::Inert),
    }
}

fn edit(arguments: &Value) -> Option<Declaration> {
    let (text, line) = (arguments["new_text"].as_str()?.to_owned(), &arguments["insert_line"]);
    match line.as_u64().or_else(|| line.as_str()?.parse().ok()) {
        Some(line) => Some(Declaration::Insertion { after: (line as usize).saturating_sub(1), text }),
        None => blocks::replacement(arguments, "old_text", "new_text").or(Some(Declaration::Content(text))),
    }
}

/// Blocks of `------- SEARCH`, old lines, `=======`, new lines and `+++++++ REPLACE`. Older ones use `<` and `>`.
fn search_and_replace(diff: &str) -> Vec<Replacement> {
    let (mut all, mut is_new) = (Vec::<Replacement>::new(), None);
    for line in diff.split_inclusive('\n') {
        let word = line.trim_start_matches(['-', '<', '=', '+', '>']);
        let marker = (line.len() - word.len() >= 3).then(|| word.trim().trim_end_matches('>'));
        match (marker, is_new, all.last_mut()) {
            (Some("SEARCH"), None, _) => {
                all.push(Replacement { old: String::new(), new: String::new(), all: false });
                is_new = Some(false);
            }
            (Some(""), Some(false), _) if line.starts_with('=') => is_new = Some(true),
            (Some("REPLACE"), Some(true), _) => is_new = None,
            (_, Some(false), Some(last)) => last.old += line,
            (_, Some(true), Some(last)) => last.new += line,
            _ => {}
        }
    }
    all
}

fn files(arguments: &Value) -> Vec<&str> {
    let list = ["files", "file_paths", "paths"].iter().find_map(|key| arguments.get(key)).unwrap_or(arguments);
    let paths = blocks::items(list).iter();
    paths.filter_map(|file| file.as_str().or(blocks::first(file, &["path", "file_path", "filePath"]))).collect()
}

fn commands(arguments: &Value) -> Option<Vec<String>> {
    let command = |entry: &Value| {
        let program = entry.as_str().or(blocks::first(entry, &["command", "cmd"]))?;
        let words = blocks::items(&entry["args"]).iter().filter_map(Value::as_str);
        Some(format!("{program} {}", shlex::try_join(words).ok()?).trim_end().to_owned())
    };
    blocks::items(arguments.get("commands").unwrap_or(arguments)).iter().map(command).collect()
}

pub fn summary(tool: &str, arguments: &Value) -> Option<String> {
    match tool {
        "run_commands" | "execute_command" => Some(commands(arguments)?.join("; ")),
        "read_files" => Some(files(arguments).join(" ")),
        "search_codebase" => Some(blocks::text(&arguments["queries"])),
        _ => blocks::first(arguments, &["regex", "path", "task", "question", "skill", "url"]).map(String::from),
    }
}

/// A result is a text, or one report or a list of them: `{"result", "error", "success"}`.
pub fn output(result: &Value) -> String {
    let part = |report: &Value| match Vec::from_iter(
        ["result", "error"].iter().filter_map(|key| blocks::filled(&report[key])),
    ) {
        parts if parts.is_empty() => blocks::text(report),
        parts => parts.join("\n"),
    };
    Vec::from_iter(blocks::items(result).iter().map(part)).join("\n")
}

/// A tool that fails says so only in its report.
pub fn outcome(result: &Value, is_error: bool) -> Outcome {
    let reports = blocks::items(result);
    let says = |phrase: &str| {
        reports.iter().any(|report| report["error"].as_str().is_some_and(|error| error.contains(phrase)))
    };
    match () {
        () if says("was aborted") => Outcome::Interrupted,
        () if is_error && (says("rejected by the user") || says("denied")) => Outcome::Denied,
        () => ended(!is_error && reports.iter().all(|report| report["success"] != false)),
    }
}
