//! `erase`: takes a text, a file's content or a session's text out of the store for good.
//!
//! The recorder measures each change against the file's last snapshot, so a snapshot of what is on disk now must
//! read exactly as the file does. Such a snapshot is never erased; the answer names the file instead.

mod copies;
mod leftovers;
mod plan;

use regent_protocol::FailureKind::Refused;
use regent_protocol::{self as wire, Failure, Kept, KeptBecause};

use self::plan::Erasure;
use super::rewrite;
use crate::mask::{ERASED, Eraser, spellings};
use crate::model::{RepoPath, SessionId};
use crate::record::{Checkout, Intake};

/// A shorter text is found by chance in too many places.
const SHORTEST_TEXT: usize = 4;
/// A line of a longer text is erased by itself too: tools print files with numbers between the lines.
const SHORTEST_LINE: usize = 16;

pub enum Target {
    Text(Eraser),
    /// A file, or every file in a folder.
    File(RepoPath),
    Session(SessionId),
}

impl Target {
    /// No error repeats the text.
    pub fn text(text: &str) -> Result<Self, Failure> {
        let text = text.trim();
        if text.chars().count() < SHORTEST_TEXT || ERASED.contains(text) {
            let cause =
                format!("a text to erase needs {SHORTEST_TEXT} characters or more, and cannot be part of {ERASED}");
            return Err(Refused.because(cause, "give it with some of what stands around it"));
        }
        let unix = text.replace("\r\n", "\n");
        let lines = text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
        let eraser =
            Eraser::new([text, &unix, &unix.replace('\n', "\r\n")].into_iter().chain(lines).flat_map(spellings));
        eraser.map(Self::Text).map_err(|_| Refused.because("the text is too long", "erase it in parts"))
    }
}

pub fn erase(intake: &Intake, checkout: &Checkout, target: Target, dry_run: bool) -> Result<wire::Erased, Failure> {
    let project = &checkout.project;
    let (_alone, _pass) = (project.upkeep.lock(), project.objects.pass());
    let present = rewrite::present(&intake.registry, checkout)?;
    if !dry_run {
        // Their last snapshots may be erased, and must be taken again if the folders come back.
        let mut absent = Vec::from_iter(project.heads.lock().keys().copied());
        absent.retain(|id| present.iter().all(|checkout| checkout.id != *id));
        absent.into_iter().try_for_each(|id| project.distrust_timestamps(id))?;
    }
    let arrivals = project.objects.note_arrivals();
    let hold = (!dry_run).then(|| project.hold()).transpose()?;
    let unrecorded = hold.as_ref().map_or(&[][..], |hold| &hold.unrecorded);
    let erasure = Erasure::plan(checkout, &present, target, unrecorded)?;
    let mut erased = erasure.describe(dry_run);
    if let Some(hold) = hold.as_ref().filter(|_| !erasure.is_empty()) {
        let arrived = rewrite::carry_out(project, hold, &erasure)?;
        if arrived.iter().any(|blob| erasure.covers(&project.objects, *blob)) {
            erased.kept.push(Kept { because: KeptBecause::InUse, name: "a file that changed just now".into() });
        }
    }
    drop((hold, arrivals));
    if !dry_run {
        project.forget_exchange()?;
    }
    if let Some(eraser) = erasure.eraser() {
        erased.rejected_payloads = leftovers::rejected_payloads(intake, eraser, dry_run)?;
        leftovers::logs(&project.services.home, eraser, dry_run)?;
        erased.kept.extend(leftovers::spool(&project.services.home, eraser));
    }
    if let Some(session) = erasure.session() {
        erased.rejected_payloads = leftovers::payloads_of(intake, session, dry_run)?;
    }
    erased.transcripts = leftovers::transcripts(erasure.transcripts(), erasure.eraser());
    Ok(erased)
}
