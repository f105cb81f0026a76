//! For agents whose hooks give a call no id: what their transcripts can tell of it while the hook waits.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Event, EventKind};

/// How the ids start that regent makes up, for calls that a transcript does not list in time.
const MADE_UP: &str = "regent-";

/// A call as its transcript knows it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Located {
    /// Empty if the transcript does not list the call.
    pub id: String,
    pub model: Option<String>,
    /// The id and the transcript of the subagent that makes the call.
    pub subagent: Option<(String, PathBuf)>,
    pub subagent_kind: Option<String>,
}

/// The ends of transcripts that are being written. Whatever cannot be read is absent.
pub trait Tails {
    /// A file's last rows, the newest first.
    fn rows(&self, path: &Path) -> Box<dyn Iterator<Item = Vec<u8>>>;

    /// The few files of a folder that changed last.
    fn latest(&self, folder: &Path) -> Vec<PathBuf>;
}

impl Located {
    pub fn made_up(unique: impl std::fmt::Display) -> String {
        format!("{MADE_UP}{unique}")
    }

    pub fn is_made_up(id: &str) -> bool {
        id.starts_with(MADE_UP)
    }

    /// Fills in what the hook left out.
    pub fn complete(&self, event: &mut Event) {
        if let EventKind::CallStart(call) | EventKind::CallEnd(call, _) = &mut event.kind {
            call.id.clone_from(&self.id);
        }
        event.model = event.model.take().or_else(|| self.model.clone());
        if let Some((id, transcript)) = self.subagent.clone() {
            (event.actor.subagent, event.transcript) = (Some(id), Some(transcript));
            event.subagent_kind.clone_from(&self.subagent_kind);
        }
    }
}
