//! Recall from snapshots: finds lines in the recorded versions of files, and gives them the labels that they had there.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::moves::{Moves, Scene};
use super::{Patches, SLACK_MS};
use crate::attribution::lines;
use crate::attribution::recall::{held_by, recognise};
use crate::model::*;
use crate::record::Project;
use crate::store::{Objects, Result, StoredVersion};
use crate::workspace::git::Reader;

/// The most recorded versions that one file is compared with.
const MAX_VERSIONS: usize = 64;

/// A version, with those of the wanted lines that were written in it.
pub type Candidate = (StoredVersion, Vec<usize>);

/// The versions that may hold the wanted lines, likeliest first: the path's latest, then those that wrote one.
pub fn candidates(
    project: &Project,
    path: &RepoPath,
    content: &[u8],
    wanted: impl Fn(usize) -> bool,
) -> Result<Vec<Candidate>> {
    let text = lines::split(content).into_iter().enumerate();
    let (distinctive, prints): (Vec<usize>, Vec<u64>) = text
        .filter(|(line, text)| wanted(*line) && !lines::is_trivial(text))
        .map(|(line, text)| (line, lines::fingerprint(text)))
        .unzip();
    let recent = project.index.recent_versions(path)?.into_iter().map(|version| (version, Vec::new()));
    let written = project.index.versions_with(path, &prints)?.into_iter();
    let lines = |hits: Vec<usize>| hits.into_iter().map(|hit| distinctive[hit]).collect();
    Ok(recent.chain(written.map(|(version, hits)| (version, lines(hits)))).collect())
}

/// Each line of `content` that is the version's: its number, the weight of the run around it, and its label there.
pub fn recognised(objects: &Objects, version: &StoredVersion, content: &[u8]) -> Result<Vec<(usize, usize, Label)>> {
    let Some(blame) = version.blame else { return Ok(Vec::new()) };
    let (recorded, blame) = (objects.blob(version.blob)?, objects.get(blame)?);
    let table = blame.table(lines::count(&recorded));
    let runs = recognise(&recorded, content, version.same_path).into_iter();
    Ok(runs
        .flat_map(|run| run.lines.zip(&table[run.source..]).map(move |(line, label)| (line, run.weight, **label)))
        .collect())
}

/// Labels for lines that were recorded before, of those that `admits` lets a line have. Where versions disagree, the
/// one that shares the longest stretch around the line wins, and then the latest.
pub fn recall(
    project: &Project,
    (git, scene): (&mut Reader, &Scene),
    (path, content): (&RepoPath, &[u8]),
    candidates: Vec<Candidate>,
    mut admits: impl FnMut(usize, Origin) -> Result<bool>,
) -> Result<Patches> {
    let (objects, text) = (&project.objects, lines::split(content));
    let mut found: HashMap<usize, ((usize, i64), Label)> = HashMap::default();
    // For each commit, the lines that it holds; and for each step, its time and the commit that it started from.
    let mut committed: HashMap<String, Vec<bool>> = HashMap::default();
    let mut starts: HashMap<StepId, (Time, Option<String>)> = HashMap::default();
    let (mut moves, mut tried) = (Moves::new(project, scene, path, content), Vec::new());
    // The lines that a move has labelled: the version's number, the step that completed the move, and the label.
    let mut moved: HashMap<usize, Vec<(i64, StepId, Label)>> = HashMap::default();
    for (version, hits) in candidates.into_iter().filter(|(version, _)| version.blame.is_some()) {
        let is_settled = |line| found.get(line).is_some_and(|((_, number), _)| *number >= version.number);
        let is_spent = !hits.is_empty() && hits.iter().all(is_settled);
        if is_spent || tried.contains(&version.number) || tried.len() == MAX_VERSIONS {
            continue;
        }
        tried.push(version.number);
        let (mut claims, mut written) = (BTreeMap::new(), None::<Time>);
        for (line, weight, label) in recognised(objects, &version, content)? {
            if let Some((mover, Touch::Moved)) = label.touched {
                moved.entry(line).or_default().push((version.number, mover, label));
            }
            let rank = (weight, version.number);
            let is_outranked = found.get(&line).is_some_and(|(best, _)| *best > rank);
            let Some(step) = label.origin.step().filter(|_| !is_outranked) else { continue };
            if !admits(line, label.origin)? {
                continue;
            }
            if let Entry::Vacant(slot) = starts.entry(step) {
                let cause = objects.get(step)?;
                slot.insert((cause.time, cause.call().and_then(|call| call.head.clone())));
            }
            // A line that was committed before a call started is not that call's, whatever it wrote again.
            let (time, head) = &starts[&step];
            let earlier = match (label.origin, head) {
                (Origin::Agent(..), Some(head)) => Some(&**head).filter(|_| !lines::is_trivial(text[line])),
                (Origin::Agent(_, Evidence::Matched), None) => {
                    Some(scene.head).filter(|_| scene.is_before(time.plus_ms(-SLACK_MS)))
                }
                _ => None,
            };
            let is_held = earlier.is_some_and(|commit| {
                let mut version = || git.file(commit, path).unwrap_or_default();
                committed.entry(commit.to_owned()).or_insert_with(|| held_by(&version(), content))[line]
            });
            if !is_held {
                claims.insert(line, (rank, label));
                written = Some(written.map_or(*time, |earliest| earliest.min(*time)));
            }
        }
        let (Some(written), numbers) = (written, Vec::from_iter(claims.keys().copied())) else { continue };
        let runs = numbers.chunk_by(|a, b| a + 1 == *b).collect();
        let runs = if version.same_path { runs } else { moves.among(git, &version, runs, written)? };
        found.extend(runs.into_iter().flatten().map(|line| (*line, claims[line])));
    }
    let turn = |step: StepId| -> Result<_> {
        Ok(objects.get(step)?.call().map(|call| (call.session.clone(), call.turn.as_ref().map(|turn| turn.id.clone()))))
    };
    let mut patches = Patches::new();
    for (line, ((_, number), label)) in found {
        // A block that is pasted before it is cut is the mover's in the versions between, and only there.
        let later = moved.remove(&line).into_iter().flatten().filter(|(later, ..)| *later > number);
        let correction = later.filter(|(.., truer)| truer.origin != label.origin).min_by_key(|(later, ..)| *later);
        match correction.zip(label.origin.step().filter(|_| label.touched.is_none())) {
            Some(((_, mover, truer), paster)) if turn(mover)? == turn(paster)? => {
                patches.extend(admits(line, truer.origin)?.then_some((line, truer)));
            }
            _ => patches.push((line, label)),
        }
    }
    Ok(patches)
}
