//! The messages in Claude Code's transcript rows.

use std::path::PathBuf;

use bstr::ByteSlice;
use serde_json::Value;

use super::events::{is_notification, tagged};
use super::wire::{Hunk, Owner, Progress, Row, RowMessage, SubagentFacts, ToolResult};
use crate::agents::{Body, CallInput, Message, Past, Source, Usage, json};
use crate::attribution::{Declaration, Replacement, listed};
use crate::model::{Actor, Outcome, SessionId};

/// How rows start that have the user's role and are not prompts.
const NOT_TYPED: [&str; 7] = [
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "<ide_",
    "[Request interrupted by user",
    "This session is being continued from a previous conversation",
    "Operation stopped by hook",
];

/// How the result starts of a call that was refused or broke down. Not every such row has `is_error`.
const FAILURES: [&str; 7] = [
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Claude requested permissions to ",
    "Permission to use ",
    "Permission for this ",
    "[Request interrupted by user",
    "<tool_use_error>",
];

/// Rows that hold nothing of the conversation.
const BOOKKEEPING: &str = "agent-name agent-color agent-setting ai-title api-request api-request-blob api-request-route \
    api-request-shape atis-latch attachment bridge-session call-started cost-state custom-title declined-call file-history-delta \
    file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation summary system tag \
    tools-used worktree-state";

/// The name for subagents in versions that gave them no id and no transcript of their own.
const SIDECHAIN: &str = "sidechain";

pub fn identify(source: Source) -> Option<Past> {
    let owner = |row| json::parse::<Owner>(row).ok().filter(|owner| ["user", "assistant"].contains(&&*owner.kind));
    let first = source.head.lines().find_map(owner)?;
    // A session can begin with rows of the one that it continues, under that one's id.
    let tail = source.files.tail(source.path).unwrap_or_default();
    let id = tail.lines().rev().find_map(owner).map_or(first.session_id, |last| last.session_id);
    let subagent = first.agent_id.filter(|_| first.is_sidechain == Some(true));
    let facts = subagent.as_ref().and_then(|_| source.files.read(&source.path.with_extension("meta.json")));
    let facts = facts.and_then(|facts| json::parse::<SubagentFacts>(&facts).ok());
    let (subagent_kind, launch) = facts.map(|facts| (facts.agent_type, facts.tool_use_id)).unwrap_or_default();
    Some(Past { subagent_kind, launch, ..Past::of(Actor { session: SessionId::new(super::NAME, id), subagent }) })
}

pub fn messages(mut row: Row) -> Option<Vec<Message>> {
    if let Some(Progress { agent_id: Some(subagent), message: Some(inner) }) = row.data.take() {
        let inner: Row = serde_json::from_str(inner.get()).ok()?;
        let inner = Row {
            cwd: inner.cwd.or(row.cwd),
            timestamp: inner.timestamp.or(row.timestamp),
            is_sidechain: None,
            ..inner
        };
        return Some(
            messages(inner)?.into_iter().map(|message| aside(message, &subagent, &row.parent_tool_use_id)).collect(),
        );
    }
    let RowMessage { id, model, usage, stop_reason, content } = row.message.take().unwrap_or_default();
    // Errors and other words of Claude Code's own are put in the model's mouth.
    let model = model.filter(|model| model != "<synthetic>");
    let usage = id.zip(usage).filter(|_| model.is_some()).map(|(response, tokens)| Usage {
        response,
        input: tokens.input_tokens.or_zero(),
        output: tokens.output_tokens.or_zero(),
        cache_read: tokens.cache_read_input_tokens.or_zero(),
        cache_write: tokens.cache_creation_input_tokens.or_zero(),
        is_partial: stop_reason.is_none(),
    });
    let bodies = match (row.kind.as_str(), row.attachment.take()) {
        ("user", _) => user(&row, content),
        ("assistant", _) => blocks(content).into_iter().filter_map(assistant).chain(usage.map(Body::Usage)).collect(),
        // A prompt typed during a turn.
        ("attachment", Some(attachment)) if attachment.kind == "queued_command" => user(&row, attachment.prompt),
        ("system", _) if row.subtype.as_deref() == Some("compact_boundary") => {
            vec![Body::System("The conversation was compacted.".into())]
        }
        (kind, _) => return listed(BOOKKEEPING, kind).then(Vec::new),
    };
    let time = row.timestamp.map(Into::into);
    let message = |body| Message { row: row.uuid.clone(), time, cwd: row.cwd.clone(), model: model.clone(), body };
    let is_aside = row.is_sidechain == Some(true) && row.agent_id.is_none();
    Some(
        bodies
            .into_iter()
            .map(message)
            .map(|message| if is_aside { aside(message, SIDECHAIN, &None) } else { message })
            .collect(),
    )
}

fn aside(message: Message, subagent: &str, launch: &Option<String>) -> Message {
    Message {
        body: Body::Aside { subagent: subagent.into(), launch: launch.clone(), body: message.body.into() },
        ..message
    }
}

fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks.into_iter().filter(Value::is_object).collect(),
        Value::String(text) => vec![serde_json::json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

fn take_text(block: &mut Value, key: &str) -> Option<String> {
    match block[key].take() {
        Value::String(text) if !text.trim().is_empty() => Some(text),
        _ => None,
    }
}

fn assistant(mut block: Value) -> Option<Body> {
    match block["type"].as_str()? {
        "text" => take_text(&mut block, "text").map(Body::Reply),
        "thinking" => take_text(&mut block, "thinking").map(Body::Thinking),
        "tool_use" => {
            let (id, tool) = (take_text(&mut block, "id")?, take_text(&mut block, "name")?);
            Some(Body::Call(CallInput { id, tool, arguments: block["input"].take() }))
        }
        _ => None,
    }
}

fn user(row: &Row, content: Value) -> Vec<Body> {
    let by_harness = row.is_meta == Some(true)
        || row.is_compact_summary == Some(true)
        || row.prompt_source.as_deref() == Some("system")
        || row.row_source.as_deref() == Some("harness");
    let (mut bodies, mut typed) = (Vec::new(), Vec::new());
    for mut block in blocks(content) {
        if block["type"] == "tool_result" {
            bodies.extend(result(row, block));
        } else if let Some(text) = take_text(&mut block, "text") {
            match tagged(&text, "command-name") {
                _ if by_harness || is_notification(&text) || NOT_TYPED.iter().any(|start| text.starts_with(start)) => {
                    bodies.push(Body::System(text));
                }
                Some(name) if text.starts_with("<command-") => {
                    typed.push(format!("{name} {}", tagged(&text, "command-args").unwrap_or_default()).trim().into());
                }
                _ => typed.push(text),
            }
        }
    }
    if !typed.is_empty() {
        // A fork overwrites `promptId` in the rows that it copies.
        let turn = row.turn_prompt_id.clone().or_else(|| row.prompt_id.clone());
        bodies.push(Body::Prompt { text: typed.join("\n\n"), turn });
    }
    bodies
}

/// Most results are a file's text or a command's output, and say nothing more.
fn is_telling(raw: &str) -> bool {
    const INTERRUPTED: &str = "\"interrupted\"";
    let is_true =
        |at: usize| raw[at + INTERRUPTED.len()..].trim_start_matches([':', ' ', '\t', '\r', '\n']).starts_with("true");
    ["\"structuredPatch\"", "\"agentId\"", "\"backgroundTaskId\""].iter().any(|key| raw.as_bytes().contains_str(key))
        || raw.as_bytes().find_iter(INTERRUPTED).any(is_true)
}

fn result(row: &Row, mut block: Value) -> Option<Body> {
    let part = |mut part: Value| match part["type"].as_str()? {
        "text" => take_text(&mut part, "text"),
        kind => Some(format!("[{kind}]")),
    };
    let text = Vec::from_iter(blocks(block["content"].take()).into_iter().filter_map(part)).join("\n");
    let raw = row.tool_use_result.as_ref().map_or("", |raw| raw.get());
    // A tool that ran to its end leaves an object, if anything. Its text is then a file's or a command's.
    let is_bare = !raw.starts_with('{');
    let says_failure = ["\"Error: ", "\"User rejected"].iter().any(|start| raw.starts_with(start))
        || is_bare && FAILURES.iter().any(|start| text.starts_with(start));
    let mut details: ToolResult =
        is_telling(raw).then(|| json::parse(raw.as_bytes()).ok()).flatten().unwrap_or_default();
    let outcome = match row.tool_denial_kind.as_deref() {
        // Esc gives this kind both at a permission prompt and during the command.
        Some("user-rejected") if row.tool_denial_before_run != Some(true) => Outcome::Interrupted,
        Some(_) => Outcome::Denied,
        _ if block["is_error"] == true || says_failure => Outcome::Failed,
        _ if details.interrupted => Outcome::Interrupted,
        _ if details.is_async || details.background_task_id.is_some() => Outcome::Background,
        _ => Outcome::Succeeded,
    };
    let (call, subagent) = (take_text(&mut block, "tool_use_id")?, details.agent_id.take());
    let created = text.strip_prefix("File created successfully").filter(|_| is_bare);
    let created = created.map(|rest| (rest.trim_start_matches(" at: ").into(), Declaration::Created));
    Some(Body::Result { call, text, outcome, subagent, changes: Vec::from_iter(change(details).or(created)) })
}

/// The patch has whole lines and their neighbours, where an edit's input may have part of one line.
fn change(details: ToolResult) -> Option<(PathBuf, Declaration)> {
    // What a person changed before allowing the call is in the patch, and is not the agent's.
    let path = details.file_path.filter(|_| !details.user_modified)?;
    let side = |hunk: &Hunk, sign| {
        hunk.lines.iter().filter_map(|line| line.strip_prefix([' ', sign])).flat_map(|line| [line, "\n"]).collect()
    };
    let replacements = match details.kind.as_deref() {
        Some("create") => vec![Replacement {
            old: String::new(),
            new: serde_json::from_str(details.content?.get()).ok()?,
            all: false,
        }],
        _ => details
            .structured_patch
            .iter()
            .map(|hunk| Replacement { old: side(hunk, '-'), new: side(hunk, '+'), all: false })
            .collect(),
    };
    (!replacements.is_empty()).then_some((path, Declaration::Replacements(replacements)))
}
