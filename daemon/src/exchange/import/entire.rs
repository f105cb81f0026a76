//! Finds the transcripts that Entire keeps in git. Each checkpoint has a copy of its sessions from their start.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use regent_protocol::Skipped;
use serde::Deserialize;

use super::disk::InGit;
use crate::agents::json;
use crate::model::Time;
use crate::workspace::git::{self, Reader, StoredFile};

const REFS: [&str; 3] =
    ["refs/heads/entire/checkpoints", "refs/remotes/**/entire/checkpoints/*", "refs/entire/checkpoints"];
/// A long one goes on in `full.jsonl.001`, and so on.
const TRANSCRIPT: &str = "full.jsonl";
const METADATA: &str = "metadata.json";

/// The longest copy of one session.
pub struct Checkpoint {
    /// As `git show` takes it.
    pub path: PathBuf,
    pub session: Option<String>,
    pub file: InGit,
}

#[derive(Default, Deserialize)]
struct Metadata {
    session_id: Option<String>,
    created_at: Option<Time>,
}

/// One session's folder in one checkpoint.
#[derive(Default)]
struct Folder<'a> {
    parts: BTreeMap<u32, &'a str>,
    metadata: Option<&'a str>,
}

pub fn find(root: &Path, skipped: &mut Vec<Skipped>) -> Vec<Checkpoint> {
    let files = git::files_under(root, &REFS);
    let mut folders: BTreeMap<(&str, &str), Folder> = BTreeMap::new();
    for StoredFile { reference, path, blob } in &files {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let folder = folders.entry((reference, folder)).or_default();
        folder.parts.extend(part_number(name).map(|number| (number, blob.as_str())));
        folder.metadata = folder.metadata.or((name == METADATA).then_some(blob));
    }
    folders.retain(|_, folder| folder.parts.contains_key(&0));
    if folders.is_empty() {
        return Vec::new();
    }
    let sizes = git::sizes(root, folders.values().flat_map(|folder| folder.parts.values().copied()));
    let (mut reader, mut longest) = (Reader::new(root), HashMap::<String, (Option<u64>, Checkpoint)>::default());
    for ((reference, folder), Folder { parts, metadata }) in folders {
        let metadata = metadata.and_then(|blob| json::parse(&reader.object(blob)?).ok());
        let Metadata { session_id, created_at } = metadata.unwrap_or_default();
        let session = session_id.as_deref().map(undated).filter(|id| !id.is_empty()).map(String::from);
        let (key, bytes) = (
            session.clone().unwrap_or_else(|| parts[&0].to_owned()),
            parts.values().map(|blob| sizes.get(*blob)).sum::<Option<u64>>(),
        );
        if longest.get(&key).is_none_or(|(most, _)| bytes > *most) {
            let file = InGit {
                root: root.to_owned(),
                parts: parts.into_values().map(String::from).collect(),
                bytes: bytes.unwrap_or_default(),
                written: created_at.unwrap_or_else(|| jiff::Timestamp::now().into()),
            };
            let path = format!("{reference}:{folder}{TRANSCRIPT}").into();
            longest.insert(key, (bytes, Checkpoint { path, session, file }));
        }
    }
    let (whole, absent): (Vec<_>, Vec<_>) = longest.into_values().partition(|(bytes, _)| bytes.is_some());
    let reason = "this partial clone has not fetched it; `git show` with that name does";
    skipped.extend(absent.iter().map(|(_, checkpoint)| super::left_out(&checkpoint.path, reason)));
    whole.into_iter().map(|(_, checkpoint)| checkpoint).collect()
}

fn part_number(name: &str) -> Option<u32> {
    match name.strip_prefix(TRANSCRIPT)? {
        "" => Some(0),
        suffix => suffix.strip_prefix('.')?.parse().ok(),
    }
}

/// Early versions put the day before the agent's own id.
fn undated(id: &str) -> &str {
    let dated = id.split_at_checked("2026-01-31".len()).filter(|(day, _)| day.parse::<jiff::civil::Date>().is_ok());
    dated.and_then(|(_, rest)| rest.strip_prefix('-')).unwrap_or(id)
}
