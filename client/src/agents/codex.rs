//! Codex: its user-level hooks, whether the person has trusted them, and its rollouts.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use super::hook_table::{Entry, Launch, Shape, Table};
use super::servers::{self, Servers};
use super::{Agent, Inspection, Plan, Sender, SettingsFile, TranscriptFile, places};
use crate::error::{Error, Result};

pub const AGENT: Agent = Agent {
    name: TABLE.agent,
    title: TABLE.title,
    is_installed,
    plan,
    removal: |user_home, home| TABLE.removal(user_home, home),
    inspect,
    probe: |mark, cwd| super::probe("PreCompact", mark, cwd),
    transcripts,
    history,
    servers: Servers {
        files: |user_home| vec![folder(user_home).join("config.toml")],
        table: "mcp_servers",
        dialect: None,
        ..servers::USUAL
    },
};

const TABLE: Table = Table {
    agent: "codex",
    title: "Codex",
    file: |user_home| folder(user_home).join("hooks.json"),
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "Interrupt",
        "SessionEnd",
    ],
    shape: Shape::Grouped,
    launch: Launch::Shell,
    timeout: LONGEST_LAST_HOOK,
    name: None,
    allows_comments: false,
    other_keys: &[],
};

/// Codex allows `Interrupt` and `SessionEnd` no more seconds than this.
const LONGEST_LAST_HOOK: u32 = 3;
/// A rollout's first row holds the model's instructions.
const LONGEST_FIRST_ROW: u64 = 1 << 20;

pub fn folder(user_home: &Path) -> PathBuf {
    places::named_by("CODEX_HOME").unwrap_or_else(|| user_home.join(".codex"))
}

fn is_installed(user_home: &Path) -> bool {
    folder(user_home).is_dir() || crate::machine::find_program("codex").is_some()
}

fn plan(user_home: &Path, sender: &Sender) -> Result<Plan> {
    TABLE.plan(user_home, sender, |entries| super::as_warnings(obstacles(user_home, entries)))
}

fn inspect(user_home: &Path, _: &Path, home: &str) -> Inspection {
    TABLE.inspect(user_home, home, |entries| obstacles(user_home, entries))
}

/// Trust is the person's to give, so it is only ever read.
fn obstacles(user_home: &Path, entries: &[Entry]) -> Vec<Error> {
    let (path, hooks) = (folder(user_home).join("config.toml"), (TABLE.file)(user_home));
    let text = SettingsFile::read(path.clone()).map(|file| file.text).unwrap_or_default();
    let Ok(config) = text.parse::<DocumentMut>() else {
        return vec![Error::new(format!("{} is not valid TOML", path.display()), "correct it, so that Codex starts")];
    };
    let at = |keys: &[&str]| keys.iter().try_fold(config.as_item(), |item, key| item.get(key));
    // Codex follows links in CODEX_HOME, and not in its default folder.
    let real = folder(user_home).canonicalize().map(|folder| folder.join("hooks.json"));
    let state = |entry: &Entry, field: &str| {
        let (event, (group, hook)) = (snake_case(&entry.event), entry.place);
        let key = |file: &PathBuf| format!("{}:{event}:{group}:{hook}", file.display());
        [&hooks].into_iter().chain(&real).find_map(|file| at(&["hooks", "state", &key(file), field]))
    };
    let those = |test: &dyn Fn(&Entry) -> bool| match entries.iter().filter(|entry| test(entry)).count() {
        0 => None,
        count if count == entries.len() => Some("regent's hooks".to_owned()),
        count => Some(format!("{count} of regent's hooks")),
    };

    let mut found = Vec::new();
    let switch =
        ["hooks", "codex_hooks"].into_iter().find_map(|name| Some((name, at(&["features", name])?.as_bool()?)));
    if let Some((name, false)) = switch {
        let cause = format!("`features.{name}` is false in {}, so no hook runs", path.display());
        found.push(Error::new(cause, "remove that setting, then restart Codex"));
    }
    if let Some(which) = those(&|entry| state(entry, "trusted_hash").and_then(Item::as_str) != Some(&digest(entry))) {
        let cause = format!("Codex skips {which} until you trust them");
        found.push(Error::new(cause, "start `codex` and accept them at \"Hooks need review\", or with /hooks"));
    }
    if let Some(which) = those(&|entry| state(entry, "enabled").and_then(Item::as_bool) == Some(false)) {
        found.push(Error::new(format!("you have switched off {which} in Codex"), "switch them on with /hooks"));
    }
    found
}

fn snake_case(event: &str) -> String {
    let parted = event.chars().flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c]));
    parted.skip(1).collect::<String>().to_ascii_lowercase()
}

/// What Codex keeps when the person trusts a hook: a hash of the entry, with its defaults filled in.
fn digest(entry: &Entry) -> String {
    let (fields, is_last) = (&entry.fields, matches!(entry.event.as_str(), "Interrupt" | "SessionEnd"));
    let (usual, longest) = if is_last { (1, LONGEST_LAST_HOOK.into()) } else { (600, u64::MAX) };
    let timeout = fields["timeout"].as_u64().unwrap_or(usual).clamp(1, longest);
    let mut hook =
        json!({"type": "command", "command": fields["command"], "timeout": timeout, "async": fields["async"] == true});
    if let Some(message) = fields["statusMessage"].as_str() {
        hook["statusMessage"] = message.into();
    }
    let mut identity = json!({"event_name": snake_case(&entry.event), "hooks": [hook]});
    let takes_matcher = !matches!(entry.event.as_str(), "UserPromptSubmit" | "Stop" | "Interrupt");
    if let Some(matcher) = entry.matcher.as_deref().filter(|_| takes_matcher) {
        identity["matcher"] = matcher.into();
    }
    identity.sort_all_objects();
    format!("sha256:{}", regent_protocol::sha256(identity.to_string().as_bytes()))
}

fn history(user_home: &Path) -> Vec<PathBuf> {
    ["sessions", "archived_sessions"].map(|name| folder(user_home).join(name)).into()
}

/// Rollouts are filed by day, so only its first row tells which folder one is of.
fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let describe = |path: PathBuf| {
        let mut first = Vec::new();
        BufReader::new(std::fs::File::open(&path).ok()?.take(LONGEST_FIRST_ROW)).read_until(b'\n', &mut first).ok()?;
        let meta = serde_json::from_slice::<Value>(&first).ok()?.get_mut("payload")?.take();
        let session = ["session_id", "parent_thread_id", "id"].iter().find_map(|key| meta[key].as_str())?;
        places::is_within(meta["cwd"].as_str()?, root).then(|| places::transcript(TABLE.agent, session, &path))?
    };
    history(user_home).iter().flat_map(|folder| places::files(folder, 3, &["jsonl"])).filter_map(describe).collect()
}
