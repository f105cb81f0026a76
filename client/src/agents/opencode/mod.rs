//! OpenCode has no command hooks. It loads regent's plugin, which is one file in its user-level folder.

use std::path::{Path, PathBuf};

use regent_protocol::Home;
use serde_json::json;

use super::own_files::OwnFiles;
use super::{Agent, Inspection, Sender};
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
    history: |user_home| {
        ["opencode.db", "storage/session"]
            .map(|name| folder(user_home, "XDG_DATA_HOME", ".local/share").join(name))
            .into()
    },
};

const PLUGIN: &str = include_str!("plugin.js");
const BLANK_SENDER: &str = r#"{ program: "rgt-send", home: "", socket: "" }"#;
/// How many names the plugin can have, for when the first is another program's or another home's.
const NAMES: usize = 9;

/// OpenCode follows the XDG variables on macOS too.
fn folder(user_home: &Path, variable: &str, usual: &str) -> PathBuf {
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
    let names = ["regent.js".to_owned()].into_iter().chain((2..=NAMES).map(|number| format!("regent-{number}.js")));
    let paths = Vec::from_iter(names.map(|name| config_folder(user_home).join("plugins").join(name)));
    let path = OwnFiles::choose(&paths, home).unwrap_or_else(|| paths[0].clone());
    OwnFiles { agent: &AGENT, paths: vec![path], comment: "//", text }
}

fn text(_: &Path, Sender { program, home }: &Sender) -> String {
    let socket = Home::locate(Some(home.into())).map(|home| home.socket()).unwrap_or_default();
    let sender = json!({"program": program, "home": home, "socket": socket.to_string_lossy()});
    PLUGIN.replacen(BLANK_SENDER, &sender.to_string(), 1)
}

fn inspect(user_home: &Path, _: &Path, home: &str) -> Inspection {
    let mut found = plugin(user_home, home).inspect(home);
    if std::env::var("OPENCODE_PURE").is_ok_and(|set| set == "1" || set.eq_ignore_ascii_case("true")) {
        let cure = "unset it, then restart OpenCode";
        found.obstacles.push(Error::new("`OPENCODE_PURE` is set, so no plugin is loaded", cure));
    }
    found
}
