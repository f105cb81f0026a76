//! Payloads that could not be understood: counted for `rgt status`, and the last few kept, masked, for a bug report.

use std::path::PathBuf;

use parking_lot::Mutex;
use regent_protocol::{BadPayloads, Home};

use crate::agents::BadPayload;
use crate::mask::{self, Masker};
use crate::store::{At, Result};
use crate::workspace::{EnvFiles, read_small};

const KEPT: u64 = 8;
const KEPT_BYTES: usize = 1 << 20;

pub struct Rejects {
    folder: PathBuf,
    dropped: PathBuf,
    projects: PathBuf,
    counts: Mutex<BadPayloads>,
}

impl Rejects {
    pub fn load(home: &Home) -> Self {
        let folder = home.rejected();
        let counts = std::fs::read(folder.join("counts.json")).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self {
            folder,
            dropped: home.spool_dropped(),
            projects: home.projects(),
            counts: Mutex::new(counts.unwrap_or_default()),
        }
    }

    pub fn count(&self, bad: &BadPayload, payload: &str, patterns: &[String]) {
        let Ok(masker) = Masker::new(patterns, &self.env_values()).or_else(|_| Masker::new(patterns, &[])) else {
            return;
        };
        let reason: String = masker.text(&unquoted(&bad.to_string())).chars().take(200).collect();
        tracing::warn!(reason, "a payload was rejected");
        let mut counts = self.counts.lock();
        *match bad {
            BadPayload::Broken(_) => &mut counts.broken,
            BadPayload::Unknown(_) => &mut counts.unknown,
            BadPayload::Oversized(_) => &mut counts.oversized,
        } += 1;
        (counts.last_reason, counts.last_time) = (Some(reason), Some(jiff::Timestamp::now()));
        let name = format!("payload-{}.txt", (counts.broken + counts.unknown + counts.oversized) % KEPT);
        let kept = if payload.len() <= KEPT_BYTES { masker.text(payload) } else { "".into() };
        let saved = std::fs::create_dir_all(&self.folder)
            .and_then(|()| std::fs::write(self.folder.join("counts.json"), serde_json::to_vec(&*counts)?))
            .and_then(|()| std::fs::write(self.folder.join(name), masker.json(kept.as_bytes())));
        if let Err(error) = saved {
            tracing::warn!(%error, "a rejected payload could not be kept");
        }
    }

    /// Rewrites each kept payload for which `change` gives other bytes, and returns how many there are.
    pub fn amend(&self, dry_run: bool, change: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Result<u64> {
        let (mut counts, mut changed) = (self.counts.lock(), 0);
        for path in (0..KEPT).map(|n| self.folder.join(format!("payload-{n}.txt"))).filter(|path| path.exists()) {
            let Some(bytes) = change(&std::fs::read(&path).at(&path)?) else { continue };
            changed += 1;
            if !dry_run {
                std::fs::write(&path, bytes).at(&path)?;
            }
        }
        if !dry_run && let Some(reason) = counts.last_reason.as_ref().and_then(|reason| change(reason.as_bytes())) {
            counts.last_reason = Some(String::from_utf8_lossy(&reason).into_owned());
            let (path, json) = (self.folder.join("counts.json"), serde_json::to_vec(&*counts));
            json.map_err(Into::into).and_then(|json| std::fs::write(&path, json)).at(&path)?;
        }
        Ok(changed)
    }

    /// Those of every project, since a broken payload does not say whose it is.
    fn env_values(&self) -> Vec<String> {
        let inside =
            |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let worktrees = inside(self.projects.clone()).flat_map(|project| inside(project.join("worktrees")));
        let texts = worktrees.flat_map(|state| EnvFiles::saved_in(&state)).filter_map(|file| read_small(&file));
        texts.flat_map(|text| mask::env_values(&text)).collect()
    }

    pub fn counts(&self) -> BadPayloads {
        BadPayloads {
            dropped: self.dropped.metadata().map_or(0, |metadata| metadata.len()),
            ..self.counts.lock().clone()
        }
    }
}

/// A parser's message can quote its input, in a spelling that the masker does not know.
fn unquoted(message: &str) -> String {
    match (message.find('"'), message.rfind('"')) {
        (Some(first), Some(last)) => format!("{}…{}", &message[..=first], &message[last..]),
        _ => message.to_owned(),
    }
}
