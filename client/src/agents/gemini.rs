//! Gemini CLI: its user-level settings, what can switch its hooks off, and its chats.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::hook_table::{Dialect, Launch, Shape, Table};
use super::servers::{self, Servers};
use super::{Agent, Inspection, Plan, Sender, TranscriptFile, places};
use crate::error::{Error, Result};

pub const AGENT: Agent = Agent {
    name: TABLE.agent,
    title: TABLE.title,
    is_installed,
    plan,
    removal: |user_home, home| TABLE.removal(user_home, home),
    inspect,
    probe: |mark, cwd| super::probe("Notification", mark, cwd),
    transcripts,
    history: |user_home| {
        places::entries(&folder(user_home).join("tmp")).into_iter().map(|project| project.join("chats")).collect()
    },
    servers: Servers {
        files: |user_home| vec![(TABLE.file)(user_home)],
        dialect: Some(Dialect::Comments),
        ..servers::USUAL
    },
};

const HOOK_NAME: &str = "regent";

const TABLE: Table = Table {
    agent: "gemini",
    title: "Gemini CLI",
    file: |user_home| folder(user_home).join("settings.json"),
    events: &["SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd"],
    shape: Shape::Grouped,
    launch: Launch::ShellThatNeverFails,
    timeout: 5_000,
    name: Some(HOOK_NAME),
    allows_comments: true,
    other_keys: &["enabled", "disabled", "notifications"],
};

pub fn folder(user_home: &Path) -> PathBuf {
    places::named_by("GEMINI_CLI_HOME").as_deref().unwrap_or(user_home).join(".gemini")
}

/// Other programs of Google's keep files in its folder too.
fn is_installed(user_home: &Path) -> bool {
    let has = |name| folder(user_home).join(name).exists();
    has("settings.json") || has("tmp") || crate::machine::find_program("gemini").is_some()
}

fn plan(user_home: &Path, sender: &Sender) -> Result<Plan> {
    TABLE.plan(user_home, sender, |_| super::as_warnings(switches(&settings_files(user_home, None))))
}

fn inspect(user_home: &Path, root: &Path, home: &str) -> Inspection {
    let files = settings_files(user_home, Some(root));
    TABLE.inspect(user_home, home, |_| switches(&files).into_iter().chain(distrust(user_home, root, &files)).collect())
}

/// The strongest first.
fn settings_files(user_home: &Path, root: Option<&Path>) -> Vec<PathBuf> {
    let usual = if cfg!(target_os = "macos") { "/Library/Application Support/GeminiCli" } else { "/etc/gemini-cli" };
    let system = places::named_by("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or(Path::new(usual).join("settings.json"));
    let defaults = places::named_by("GEMINI_CLI_SYSTEM_DEFAULTS_PATH");
    let defaults = defaults.unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    let project = root.map(|root| root.join(".gemini/settings.json"));
    [system].into_iter().chain(project).chain([(TABLE.file)(user_home), defaults]).collect()
}

/// The file that has turned a switch off, if the first to set it does.
fn switched_off<'a>(files: &'a [PathBuf], pointer: &str) -> Option<&'a PathBuf> {
    let (is_on, file) =
        files.iter().find_map(|file| Some((TABLE.settings(file).pointer(pointer)?.as_bool()?, file)))?;
    (!is_on).then_some(file)
}

fn switches(files: &[PathBuf]) -> Vec<Error> {
    let all = switched_off(files, "/hooksConfig/enabled").map(|file| {
        let cause = format!("`hooksConfig.enabled` is false in {}, so no hook runs", file.display());
        Error::new(cause, "remove that setting, then restart Gemini CLI")
    });
    let lists_ours = |file: &&PathBuf| {
        TABLE.settings(file)["hooksConfig"]["disabled"]
            .as_array()
            .is_some_and(|names| names.contains(&HOOK_NAME.into()))
    };
    let ours = files.iter().find(lists_ours).map(|file| {
        let cause = format!("`hooksConfig.disabled` in {} lists regent's hooks", file.display());
        Error::new(cause, format!("run `/hooks enable {HOOK_NAME}` in Gemini CLI"))
    });
    all.into_iter().chain(ours).collect()
}

/// In a folder that is marked untrusted no hook runs, not even the user's own. The longest rule decides.
fn distrust(user_home: &Path, root: &Path, files: &[PathBuf]) -> Option<Error> {
    let list = places::named_by("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let list = list.unwrap_or_else(|| folder(user_home).join("trustedFolders.json"));
    let rules = TABLE.settings(&list);
    let covering = rules.as_object()?.iter().filter(|(path, level)| {
        let parent = Path::new(path).parent().filter(|_| *level == "TRUST_PARENT");
        places::is_within(root, parent.unwrap_or(Path::new(path)))
    });
    let (path, level) = covering.max_by_key(|(path, _)| path.len())?;
    (level == "DO_NOT_TRUST" && switched_off(files, "/security/folderTrust/enabled").is_none()).then(|| {
        let cause = format!("{path} is marked untrusted in {}, so no hook runs there", list.display());
        Error::new(cause, "if you trust the folder, say so with /permissions in Gemini CLI")
    })
}

/// Each folder that it was started in has one of its own, marked with the path or named by the path's hash.
fn transcripts(user_home: &Path, root: &Path) -> Vec<TranscriptFile> {
    let hash = regent_protocol::sha256(root.as_os_str().as_encoded_bytes());
    let is_here = |project: &PathBuf| {
        let marked = std::fs::read_to_string(project.join(".project_root"));
        project.ends_with(&hash) || marked.is_ok_and(|marked| places::is_within(marked.trim(), root))
    };
    let describe = |path: PathBuf| {
        let folder = path.parent()?.file_name()?.to_str()?;
        let session = if folder == "chats" { session_id(&path)? } else { folder.into() };
        places::transcript(TABLE.agent, &session, &path)
    };
    let projects = places::entries(&folder(user_home).join("tmp")).into_iter().filter(is_here);
    projects
        .flat_map(|project| places::files(&project.join("chats"), 1, &["jsonl", "json"]))
        .filter_map(describe)
        .collect()
}

/// It is the first field, both of a log and of a chat that is one JSON text.
fn session_id(chat: &Path) -> Option<String> {
    let mut start = Vec::new();
    std::fs::File::open(chat).ok()?.take(512).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(&start).split_once("\"sessionId\"")?.1.split('"').nth(1).map(String::from)
}
