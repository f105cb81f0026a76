//! A bundle: the records of chosen sessions, one after another in a file. Their lines need not be published.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use foldhash::HashSet;
use regent_protocol::FailureKind::Refused;
use regent_protocol::{Bundle, Imported, ImportedAgent, MakeBundle, OsPath, Skipped};

use super::intake::Intake;
use super::lines::Sheet;
use super::record::{MAGIC, MAX_BYTES, Record, too_large};
use super::texts::Teller;
use super::{Answer, skipped};
use crate::attribution::lines;
use crate::model::*;
use crate::query::Query;
use crate::record::{Checkout, Registry};
use crate::store::{At, StepFilter};
use crate::workspace::open_regular;

/// Stands for the clone of every bundled record, so that none can replace a pulled one.
pub const SOURCE: &str = "bundle";

pub fn bundle(registry: &Registry, query: &Query, request: &MakeBundle) -> Answer<Bundle> {
    let (worktree, teller) = (query.catch_up()?, Teller::new(registry, query, request.level, &request.name)?);
    let (mut bundle, mut names) = (Bundle { sessions: Vec::new(), content: String::new() }, BTreeSet::new());
    for id in &request.sessions {
        let session = query.find_session(id)?;
        if let Some(name) = session.shared_by() {
            let cause = format!("session {:.8} was shared by {name}, so it is not yours to pass on", session.id);
            return Err(Refused.because(cause, "ask them for a bundle"));
        }
        if names.insert(session.path()) {
            let record = record(&teller, &worktree, &session)?;
            bundle.content += &record.encode().map_err(|reason| {
                Refused
                    .because(format!("session {:.8} cannot be bundled: {reason}", session.id), "try `--level prompts`")
            })?;
            bundle.sessions.push(record.describe(request.dry_run));
        }
    }
    Ok(bundle)
}

/// With each step's lines as it left them, and as they stand in the worktree now.
fn record(teller: &Teller, worktree: &Worktree, session: &SessionId) -> Answer<Record> {
    let (project, mut record) = (&teller.query.checkout().project, teller.blank(session));
    let (mut versions, mut paths) = (Vec::new(), BTreeMap::<RepoPath, HashSet<StepId>>::new());
    let steps = project.index.steps(&StepFilter { session: Some(session.clone()), ..StepFilter::default() })?;
    for step in steps.into_iter().rev() {
        let step = project.objects.get(step)?;
        if step.is_from_checkpoint {
            let cause =
                format!("session {:.8} came from Entire's checkpoints, so it may be somebody else's", session.id);
            return Err(Refused.because(cause, "whoever can fetch those gets it with `rgt import`"));
        } else if !step.may_be_shared() {
            continue;
        }
        let Step { cause, changes, passages, .. } = step;
        teller.add_step(&mut record, cause)?;
        for path in passages.into_iter().map(|passage| passage.path).chain(changes.iter().map(|it| it.path.clone())) {
            paths.entry(path).or_default().insert(cause);
        }
        // A command may change a file more than once.
        let left = BTreeMap::from_iter(changes.into_iter().map(|change| (change.path, change.after)));
        versions.extend(left.into_iter().map(|(path, file)| (Some(cause), path, file)));
    }
    let today = project.objects.files(worktree.tree, paths.keys())?;
    versions.extend(paths.keys().cloned().zip(today).map(|(path, file)| (None, path, file)));
    for (only, path, file) in versions {
        let Some(file) = file.filter(|file| file.blame.is_some()) else { continue };
        // What has been erased has no lines to tell of.
        let content = file.content.blob().map(|blob| project.objects.original(blob)).transpose()?.flatten();
        let Some(content) = content.filter(|content| !lines::is_binary(content)) else { continue };
        let (sheet, blame) = (Sheet::new(teller, &path, &content), project.objects.blame(file)?);
        for (step, own) in sheet.owners(&blame, &paths[&path]) {
            if let Some(told) = record.step(step).filter(|_| only.is_none_or(|only| only == step)) {
                sheet.correct(told, &own, paths[&path].contains(&step));
            }
        }
    }
    teller.tell(&mut record, true)?;
    Ok(record)
}

fn begins_record(line: &[u8]) -> bool {
    lines::key(line).starts_with(MAGIC.as_bytes())
}

pub fn is_bundle(path: &Path) -> bool {
    let mut start = Vec::new();
    open_regular(path).is_some_and(|file| DecodeReaderBytes::new(file).take(64).read_to_end(&mut start).is_ok())
        && begins_record(&start)
}

/// Hands over each record's bytes with the number of its first line. Of one that is too large, only the start is kept.
fn each_record(path: &Path, mut visit: impl FnMut(u64, &[u8]) -> Answer<()>) -> Answer<()> {
    let mut file = BufReader::new(DecodeReaderBytes::new(std::fs::File::open(path).at(path)?));
    let (mut record, mut first) = (Vec::new(), 1);
    for number in 1.. {
        let mut line = Vec::new();
        (&mut file).take(MAX_BYTES + 1).read_until(b'\n', &mut line).at(path)?;
        if !line.ends_with(b"\n") {
            file.skip_until(b'\n').at(path)?;
        }
        if (line.is_empty() || begins_record(&line)) && !record.trim_ascii().is_empty() {
            visit(std::mem::replace(&mut first, number), &std::mem::take(&mut record))?;
        }
        match line.is_empty() {
            true => break,
            false if record.len() as u64 > MAX_BYTES || line.trim_ascii().is_empty() => {}
            false => record.extend(line),
        }
    }
    Ok(())
}

/// Adds to what an import of other files has `imported`. `outdate` is called when texts have left the store.
pub fn unbundle(
    registry: &Registry,
    checkout: &Checkout,
    bundles: &[OsPath],
    mut imported: Imported,
    outdate: &dyn Fn(),
) -> Answer<Imported> {
    if bundles.is_empty() {
        return Ok(imported);
    }
    let _alone = checkout.project.upkeep.lock();
    let mut intake = Intake::new(registry, checkout)?;
    let (mut receipts, mut names, mut agents) = (intake.receipts(SOURCE)?, BTreeSet::new(), Vec::new());
    for OsPath(path) in bundles {
        each_record(path, |line, bytes| {
            match if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Record::decode(bytes) } {
                Ok(record) if names.insert(record.name()) => {
                    let (receipt, digest) = (receipts.remove(&record.name()), record.encode().unwrap_or_default());
                    agents.push(record.agent.clone());
                    intake.take(SOURCE, blake3::hash(digest.as_bytes()).to_string(), record, receipt)?;
                }
                Ok(_) => {}
                Err(reason) => {
                    imported.skipped.push(Skipped { line: Some(line), ..skipped(path.to_string_lossy(), reason) })
                }
            }
            Ok(())
        })?;
    }
    let taken = intake.finish(outdate)?;
    if let Some(first) = imported.skipped.first().filter(|_| agents.is_empty() && imported.agents.is_empty()) {
        let cause = format!("nothing was imported: {}: {}", first.path, first.reason);
        return Err(Refused.because(cause, "get the bundle again, or the version of regent that made it"));
    }
    for name in BTreeSet::from_iter(&agents) {
        let new = taken.sessions.iter().filter(|(session, steps)| session.agent == *name && *steps > 0);
        let (sessions, steps) = new.fold((0, 0), |(sessions, all), (_, steps)| (sessions + 1, all + steps));
        let known = agents.iter().filter(|agent| *agent == name).count() as u64 - sessions;
        imported.agents.push(ImportedAgent { agent: name.clone(), sessions, steps, known });
    }
    Ok(Imported { lines: imported.lines + taken.lines, files: imported.files + taken.files, ..imported })
}
