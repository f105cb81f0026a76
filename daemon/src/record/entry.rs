//! What passes from a worktree's capture, through the journal, to the recorder.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::lineage::Process;
use super::living::Life;
use super::recorder::Recorder;
use crate::agents::{self, Agent, BadPayload, Event, Located, Place};
use crate::attribution::Intent;
use crate::model::{Actor, RepoPath, SessionId, Time, TreeId, WorktreeId};
use crate::workspace::{self, Findings};

/// One barrier, and the event that it ran for. The content of changed files is in the packs already.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub worktree: WorktreeId,
    pub root: OsString,
    /// For a new worktree of a known project: the tree that its findings are measured against.
    pub seed: Option<TreeId>,
    pub time: Time,
    pub findings: Findings,
    pub hook: Option<Arc<RawHook>>,
    /// The hook was answered ahead of its barrier, and a file changed after that.
    pub outrun: bool,
    /// The files that a late call names, and that the rules let be recorded.
    pub admitted: Vec<RepoPath>,
    /// The file that an editor reports having just saved.
    pub saved: Option<RepoPath>,
    /// The commits that a starting command names, as the names stand before it runs.
    pub pinned: Vec<String>,
    pub transcripts: Vec<Growth>,
    pub env_files: Vec<RepoPath>,
    /// The active sessions that were found dead.
    pub ended: Vec<(SessionId, Life)>,
    pub operated: Option<super::Operated>,
    /// An import has just ended, whose calls may have written lines that have no author.
    pub imported: bool,
    /// The same for notes, which name these files.
    pub noted: Vec<RepoPath>,
}

#[derive(Serialize, Deserialize)]
pub struct RawHook {
    pub id: Uuid,
    pub time: Time,
    pub agent: String,
    pub payload: String,
    /// The agent has gone on without waiting, so a barrier would prove nothing.
    pub late: bool,
    /// The process that sent it, and those above. Empty unless it was looked up.
    pub lineage: Vec<Process>,
    /// The call that it is of, if the payload does not say.
    pub located: Option<Located>,
}

/// Whether a hook that started at `started` has given up waiting by `now`.
pub fn is_overdue(started: Time, now: Time) -> bool {
    started.plus_ms(regent_protocol::HOOK_DEADLINE.as_millis() as i64) < now
}

/// A transcript's length at the barrier. Reading no further keeps rows from overtaking the hooks before them.
#[derive(Serialize, Deserialize)]
pub struct Growth {
    pub actor: Actor,
    pub path: String,
    pub length: u64,
    /// Open since before the hook was answered, so the rows outlive the file.
    #[serde(skip)]
    pub file: Option<Arc<File>>,
}

pub struct Delivery {
    /// With its number in the journal.
    pub entry: Option<(u64, Entry)>,
    pub event: Option<Arc<Understood>>,
    /// Told once the entry, and all before it, are attributed.
    pub done: Option<SyncSender<()>>,
    pub task: Option<Task>,
}

/// Work for the recorder between two entries. An error ends the recorder, as an entry's does.
pub type Task = Box<dyn FnOnce(&mut Recorder) -> crate::store::Result<()> + Send>;

/// A hook's event, with its paths resolved.
pub struct Understood {
    pub event: Event,
    pub intent: Intent,
}

impl Understood {
    pub fn from(hook: &RawHook) -> Result<Option<Self>, BadPayload> {
        let agent = agents::named(&hook.agent)?;
        let Some(mut event) = agent.event(&hook.payload)? else { return Ok(None) };
        hook.located.iter().for_each(|located| located.complete(&mut event));
        event.cwd = workspace::resolve(&event.cwd);
        if let Some(rest) = event.transcript.as_ref().and_then(|path| path.strip_prefix("~").ok()) {
            event.transcript = std::env::home_dir().map(|home| home.join(rest));
        }
        let intent =
            event.kind.call().map_or(Intent::Inert, |call| intent(agent, &call.tool, &call.arguments, &event.cwd));
        Ok(Some(Self { event, intent }))
    }
}

/// Tools write through links, so paths are resolved to the files that will change.
pub fn intent(agent: &dyn Agent, tool: &str, arguments: &Value, cwd: &Path) -> Intent {
    let mut intent = agent.intent(tool, arguments, Place { cwd, home: std::env::home_dir().as_deref() });
    match &mut intent {
        Intent::Files(edits) => edits.iter_mut().for_each(|edit| edit.resolve(workspace::resolve)),
        Intent::Read(path) => *path = workspace::resolve(path),
        Intent::Shell { script, .. } => script.resolve(workspace::resolve),
        _ => {}
    }
    intent
}
