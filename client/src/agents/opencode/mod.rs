//! OpenCode has no command hooks. It loads regent's plugin, which is one file in its user-level folder.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::hook_table::Dialect;
use super::own_files::OwnFiles;
use super::servers::{self, Servers};
use super::{Agent, Inspection, plugin};
use crate::error::Error;

pub const AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    is_installed,
    plan: |user_home, sender| plugin(user_home, &sender.home).plan(sender),
    removal: |user_home, home| plugin(user_home, home).removal(home),
    inspect,
    probe: |mark, cwd| json!({"event": "probe", "session": mark, "cwd": cwd.to_string_lossy()}).to_string(),
    transcripts: |_, _| Vec::new(),
    history,
    servers: Servers {
        files: |user_home| {
            ["opencode.json", "opencode.jsonc", "config.json"].map(|name| config_folder(user_home).join(name)).into()
        },
        table: "mcp",
        dialect: Some(Dialect::Commas),
        fixed: &[("type", r#""local""#)],
        joins_words: true,
        ..servers::USUAL
    },
};

/// OpenCode follows the XDG variables on macOS too.
pub fn folder(user_home: &Path, variable: &str, usual: &str) -> PathBuf {
    let named = std::env::var_os(variable).filter(|set| !set.is_empty());
    named.map_or(user_home.join(usual), PathBuf::from).join("opencode")
}

fn config_folder(user_home: &Path) -> PathBuf {
    folder(user_home, "XDG_CONFIG_HOME", ".config")
}

fn is_installed(user_home: &Path) -> bool {
    config_folder(user_home).is_dir() || crate::machine::find_program("opencode").is_some()
}

fn plugin(user_home: &Path, home: &str) -> OwnFiles {
    let paths = vec![plugin::path(&config_folder(user_home).join("plugins"), home)];
    OwnFiles { agent: &AGENT, paths, comment: "//", text: |_, sender| plugin::text(include_str!("plugin.js"), sender) }
}

fn inspect(user_home: &Path, _: &Path, home: &str) -> Inspection {
    let mut found = plugin(user_home, home).inspect(home);
    if std::env::var("OPENCODE_PURE").is_ok_and(|set| set == "1" || set.eq_ignore_ascii_case("true")) {
        let cure = "unset it, then restart OpenCode";
        found.obstacles.push(Error::new("`OPENCODE_PURE` is set, so no plugin is loaded", cure));
    }
    found
}

/// The database of each release channel, and the two layouts of files that came before.
fn history(user_home: &Path) -> Vec<PathBuf> {
    let data = folder(user_home, "XDG_DATA_HOME", ".local/share");
    let inside = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let databases = inside(&data).filter(|path| path.extension().is_some_and(|extension| extension == "db"));
    let named = std::env::var_os("OPENCODE_DB").filter(|set| !set.is_empty()).map(|name| data.join(name));
    let oldest = inside(&data.join("project")).map(|project| project.join("storage/session/info"));
    databases.chain(named).chain([data.join("storage/session")]).chain(oldest).collect()
}
