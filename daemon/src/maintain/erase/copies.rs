//! How a file's content is told in calls and transcripts: by its lines, and by what calls on it quote from it.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashSet;
use regent_protocol::Failure;
use regent_protocol::FailureKind::Refused;
use serde_json::Value;

use super::plan::Needed;
use crate::agents::{self, Place};
use crate::attribution::{lines, passages};
use crate::maintain::inventory::{Inventory, if_sound};
use crate::mask::Eraser;
use crate::model::*;
use crate::record::Checkout;
use crate::store::{Objects, Result};

/// A shorter line or quotation could be anybody's.
const SHORTEST: usize = 6;

/// Every recorded path at or below `path`, with the names that those files had before and after renames.
pub fn names(inventory: &Inventory, path: &RepoPath) -> BTreeSet<RepoPath> {
    let mut names: BTreeSet<RepoPath> = inventory
        .contents
        .values()
        .flatten()
        .chain(&inventory.written)
        .filter(|known| path.contains(known))
        .cloned()
        .collect();
    while let Some((from, to)) = inventory.renames.iter().find(|(from, to)| names.contains(from) != names.contains(to))
    {
        names.extend([from.clone(), to.clone()]);
    }
    names
}

/// Finds the lines of these versions, and the parts of them that file tools stated, unless another file has them.
pub fn eraser(
    here: &Checkout,
    inventory: &Inventory,
    names: &BTreeSet<RepoPath>,
    versions: &[BlobId],
    present: &Needed,
) -> Result<Eraser, Failure> {
    let objects = &*here.project.objects;
    let mut texts: HashSet<Vec<u8>> = HashSet::default();
    for blob in versions {
        let content = if_sound(objects.blob(*blob))?.filter(|content| !lines::is_binary(content));
        texts.extend(content.iter().flat_map(|content| distinctive(content)).map(Vec::from));
    }
    for record in inventory.steps.values() {
        let stated = if_sound(stated(objects, *record, names))?.unwrap_or_default();
        texts.extend(stated.iter().flat_map(|text| distinctive(text.as_bytes())).map(Vec::from));
    }
    let own: HashSet<&BlobId> = versions.iter().collect();
    for other in present.keys().filter(|blob| !own.contains(blob)) {
        let content = if_sound(objects.blob(*other))?.unwrap_or_default();
        for line in distinctive(&content) {
            texts.remove(line);
        }
    }
    Eraser::new(texts).map_err(|_| Refused.because("those files have too many lines", "erase them one at a time"))
}

/// One word alone may be a field's name in a transcript, which must stay readable.
fn distinctive(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_word = |line: &[u8]| line.len() < 16 && line.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'_');
    let lines = content.lines().map(<[u8]>::trim_ascii);
    lines.filter(move |line| line.len() >= SHORTEST && !lines::is_trivial(line) && !is_word(line))
}

/// The old and new texts in the input of a call that changed one of these files.
fn stated(objects: &Objects, record: StepRecordId, names: &BTreeSet<RepoPath>) -> Result<Vec<String>> {
    let step = objects.get(record)?;
    let written = step.passages.iter().map(|passage| &passage.path);
    if !step.changes.iter().map(|change| &change.path).chain(written).any(|path| names.contains(path)) {
        return Ok(Vec::new());
    }
    let cause = objects.get(step.cause)?;
    let Some((call, agent)) = cause.call().map(|call| (call, agents::of_session(&call.session))) else {
        return Ok(Vec::new());
    };
    let arguments: Value = serde_json::from_slice(&objects.blob(call.arguments)?).unwrap_or_default();
    let intent = agent.intent(&call.tool, &arguments, Place { cwd: Path::new(&call.cwd), home: None });
    // A patch may hold other files too, whose text stays.
    let is_named = |path: &Path| names.iter().any(|name| path.ends_with(name.under(Path::new(""))));
    let stated = passages::declarations(&intent, Vec::new());
    let renames_it = |path: &Path| intent.edits().iter().any(|edit| edit.path == path && edit.paths().any(is_named));
    let own = stated.iter().filter(|(path, _)| stated.len() == 1 || is_named(path) || renames_it(path));
    let pieces = own.flat_map(|(_, declaration)| declaration.pieces());
    Ok(pieces.flat_map(|(before, after)| before.into_iter().chain([after])).collect())
}
