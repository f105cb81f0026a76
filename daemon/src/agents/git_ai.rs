//! Agents as git-ai's notes speak of them.

use serde_json::json;

use super::{Agent, Body, claude, codex, copilot, cursor};

/// The addresses under which agents that run in the cloud commit. git-ai gives them such a commit if it has no note.
/// One that starts with `+` follows an account's number.
pub const AUTHORS: [(&str, &str); 6] = [
    ("noreply@anthropic.com", claude::NAME),
    ("noreply@openai.com", codex::NAME),
    ("cursoragent@cursor.com", cursor::NAME),
    ("+copilot@users.noreply.github.com", copilot::NAME),
    ("+devin-ai-integration[bot]@users.noreply.github.com", "devin"),
    ("roomote@roocode.com", "roo"),
];

/// regent's name for a tool, under which its own transcripts are imported.
pub fn name(tool: &str) -> &str {
    match tool {
        "github-copilot" | "github-copilot-cli" => copilot::NAME,
        _ => tool,
    }
}

pub fn author(address: &str) -> Option<&'static str> {
    let address = address.to_ascii_lowercase();
    let is_it = |known: &str| if known.starts_with('+') { address.ends_with(known) } else { address == known };
    AUTHORS.iter().find(|(known, _)| is_it(known)).map(|(_, name)| *name)
}

/// Whether some versions of git-ai took this agent's tool results for the user's messages.
pub fn may_list_results(agent: &str) -> bool {
    agent == claude::NAME
}

/// What the person typed, of a message in the user's name. A note keeps what Claude Code itself says there.
pub fn typed(text: &str) -> Option<String> {
    let row = json!({"type": "user", "message": {"content": text}}).to_string();
    claude::Claude.messages(row.as_bytes())?.into_iter().find_map(|message| match message.body {
        Body::Prompt { text, .. } if !text.trim().is_empty() => Some(text),
        _ => None,
    })
}

/// Whether a tool's name says that it changes files.
pub fn writes(tool: &str) -> bool {
    let tool = tool.to_ascii_lowercase();
    ["edit", "write", "patch", "replace", "create_file"].iter().any(|word| tool.contains(word))
        && !tool.contains("todo")
}
