//! Pairs files that are gone with files that have their content, or are new and have most of it.

use std::ops::Deref;

use foldhash::{HashMap, HashSet};

use super::lines;
use crate::model::{BlobId, Kind};

/// Past this many pairs, only files of the same name or content are taken for renames.
const ALL_PAIRS: usize = 400;
const NAMESAKES: usize = 8;
const SIMILAR: f32 = 0.5;

pub struct Side<'a> {
    /// The caller's own number for the file.
    pub at: usize,
    pub name: &'a [u8],
    pub blob: BlobId,
    /// Nothing had its path before. Only such a file can be a rename with edits.
    pub is_new: bool,
}

/// The numbers of each rename's two ends.
pub fn pair<T: Deref<Target = Vec<u8>>, E>(
    gone: &[Side],
    arrived: &[Side],
    read: impl Fn(BlobId) -> Result<T, E>,
) -> Result<Vec<(usize, usize)>, E> {
    let mut by_content: HashMap<BlobId, Vec<&Side>> = HashMap::default();
    let mut by_name: HashMap<&[u8], Vec<&Side>> = HashMap::default();
    // One empty file is like any other.
    let (empty, mut all) = (Kind::Blob.hash(&[]), Vec::new());
    for from in gone.iter().filter(|from| from.blob.hash != empty) {
        by_content.entry(from.blob).or_default().push(from);
        by_name.entry(from.name).or_default().push(from);
        all.push(from);
    }
    let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
    for to in arrived {
        match by_content.get_mut(&to.blob).filter(|twins| !twins.is_empty()) {
            Some(twins) => {
                let namesake = twins.iter().take(64).position(|from| from.name == to.name);
                pairs.push((twins.remove(namesake.unwrap_or(0)).at, to.at));
            }
            None => unpaired.extend(to.is_new.then_some(to)),
        }
    }
    let mut taken: HashSet<usize> = pairs.iter().map(|(from, _)| *from).collect();
    let compare_all = (all.len() - taken.len()) * unpaired.len() <= ALL_PAIRS;
    for to in unpaired {
        let namesakes = by_name.get(to.name).map_or(&[][..], |namesakes| &namesakes[..namesakes.len().min(NAMESAKES)]);
        let mut best = (SIMILAR, None);
        for from in (if compare_all { &all } else { namesakes }).iter().filter(|from| !taken.contains(&from.at)) {
            let (old, new) = (read(from.blob)?, read(to.blob)?);
            let is_text = !new.is_empty() && !lines::is_binary(&old) && !lines::is_binary(&new);
            let similarity = if is_text { lines::similarity(&old, &new) } else { 0.0 };
            if similarity >= best.0 {
                best = (similarity, Some(from.at));
            }
        }
        taken.extend(best.1);
        pairs.extend(best.1.map(|from| (from, to.at)));
    }
    Ok(pairs)
}

/// The files that made way for one of `pairs`, as in `mv log.1 log.2; mv log log.1`: each with the file that has all that
/// it had `before`.
pub fn displaced(
    pairs: &[(usize, usize)],
    arrived: &[Side],
    before: impl Fn(usize) -> Option<BlobId>,
) -> Vec<(usize, usize)> {
    let mut replaced = Vec::from_iter(pairs.iter().map(|(_, to)| *to));
    let (paired, mut found) = (HashSet::from_iter(replaced.iter().copied()), Vec::new());
    let mut free = HashMap::from_iter(arrived.iter().filter(|to| !paired.contains(&to.at)).map(|to| (to.blob, to.at)));
    while let Some(from) = replaced.pop() {
        if let Some(to) = before(from).and_then(|blob| free.remove(&blob)) {
            found.push((from, to));
            replaced.push(to);
        }
    }
    found
}
