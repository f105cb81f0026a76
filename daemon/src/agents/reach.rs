//! What can be told of a tool from its name and arguments alone, whichever agent has it.

use std::path::PathBuf;

use regent_protocol::{Access, MCP_SERVER, MCP_TOOLS};
use serde_json::Value;

use super::{Place, blocks};
use crate::attribution::Intent;

const PATH_KEYS: &str = "path paths file files file_path file_paths filePath absolute_path dir_path include glob";

/// Whether it is a tool of `rgt mcp`. Each agent joins a server's name to a tool's in its own way.
fn is_own_tool(tool: &str) -> bool {
    let name = tool.strip_prefix("mcp").map_or(tool, |rest| rest.trim_start_matches('_'));
    let own = name.strip_prefix(MCP_SERVER).and_then(|rest| rest.strip_prefix("__").or(rest.strip_prefix(['_', '-'])));
    own.is_some_and(|own| MCP_TOOLS.contains(&own))
}

/// What a tool that its agent's adapter does not list can do.
pub(super) fn unlisted(tool: &str) -> Intent {
    if is_own_tool(tool) { Intent::Inert } else { Intent::Opaque }
}

fn has_word(tool: &str, words: &[&str]) -> bool {
    let tool = tool.to_ascii_lowercase().replace('_', "");
    words.iter().any(|word| tool.contains(word))
}

/// The files that a call which is no command names: those that a search looks into, or that an unknown tool is given.
pub fn named_files(tool: &str, intent: &Intent, arguments: &Value, place: Place) -> Vec<(PathBuf, Access)> {
    let access = match intent {
        Intent::Opaque => Access::Named,
        Intent::Inert | Intent::Read(_) if has_word(tool, &["grep", "search", "read"]) && !is_own_tool(tool) => {
            Access::Read
        }
        _ => return Vec::new(),
    };
    let values = PATH_KEYS.split(' ').flat_map(|key| blocks::items(&arguments[key]));
    let paths = values.filter_map(|value| value.as_str().or(value["path"].as_str()));
    paths.filter(|path| !path.is_empty() && !path.starts_with('!')).map(|path| (place.absolute(path), access)).collect()
}

/// Whether a call that is no command goes to the network.
pub fn uses_network(tool: &str, arguments: &Value) -> bool {
    has_word(tool, &["fetch", "websearch", "codesearch", "browser"])
        || ["url", "urls"].iter().any(|key| arguments.get(key).is_some_and(|url| url.to_string().contains("://")))
}

#[cfg(test)]
mod tests {
    use super::is_own_tool;

    #[test]
    fn only_regents_own_tools_are_known_to_read() {
        for tool in ["mcp__regent__why", "mcp_regent_blame", "regent_search", "regent-find", "regent__transcript"] {
            assert!(is_own_tool(tool), "{tool}");
        }
        for tool in ["mcp__regent__write", "mcp__regent2__why", "mcp__other__why", "why", "regentwhy"] {
            assert!(!is_own_tool(tool), "{tool}");
        }
    }
}
