//! For agents that load JavaScript into their own process: one file, which talks to the daemon itself.

use std::path::{Path, PathBuf};

use regent_protocol::Home;
use serde_json::json;

use super::Sender;
use super::own_files::OwnFiles;

const BLANK_SENDER: &str = r#"{ program: "rgt-send", home: "", socket: "" }"#;
const IMPORT_END: &str = " from \"../plugin/outbox.js\";\n";
/// How many names the file can have, for when the first is another program's or another home's.
const NAMES: usize = 9;

pub fn path(folder: &Path, home: &str) -> PathBuf {
    let names = ["regent.js".to_owned()].into_iter().chain((2..=NAMES).map(|number| format!("regent-{number}.js")));
    let paths = Vec::from_iter(names.map(|name| folder.join(name)));
    OwnFiles::choose(&paths, home).unwrap_or_else(|| paths[0].clone())
}

/// The agent's own module, with `outbox.js` in place of its import.
pub fn text(own: &str, Sender { program, home }: &Sender) -> String {
    let socket = Home::locate(Some(home.into())).map(|home| home.socket()).unwrap_or_default();
    let sender = json!({"program": program, "home": home, "socket": socket.to_string_lossy()});
    let outbox = include_str!("outbox.js").replace("\nexport ", "\n").replacen(BLANK_SENDER, &sender.to_string(), 1);
    let inline = |line| if str::ends_with(line, IMPORT_END) { outbox.as_str() } else { line };
    own.split_inclusive('\n').map(inline).collect()
}
