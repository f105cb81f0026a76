//! What a file tool's declared edits tell about a barrier's findings, before any author is named.

use super::changes::SAVING_MS;
use super::revise::Subject;
use super::{Recorder, Round};
use crate::attribution::{Declaration, is_plain_text};
use crate::model::*;
use crate::store::Result;
use crate::workspace::Change;

impl Recorder {
    /// The open file tool that another's barrier has caught in the middle of writing this file.
    pub(super) fn half_writer(&self, round: &Round, change: &Change, before: Option<File>) -> Result<Option<usize>> {
        let is_young = change.time.is_some_and(|time| time.plus_ms(SAVING_MS / 2) > round.now());
        let (path, Some(content), true) = (change.path.under(round.root), change.content, is_young) else {
            return Ok(None);
        };
        for (at, live) in self.calls.iter().enumerate().filter(|(_, live)| live.is_open() && !live.open.progress.asked)
        {
            let edit = live.intent.declared().iter().find(|edit| edit.path == path);
            let Some(edit) = edit.filter(|_| !live.written.contains(&change.path)) else { continue };
            let source = edit.from.as_ref().and_then(|from| RepoPath::within(round.root, from));
            let old = source.map_or(Ok(before), |source| self.file(round, &source))?.map(|file| file.content);
            if edit.declaration.is_half_written(&self.objects.content(old)?, &self.objects.content(Some(content))?) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// The results of a file tool whose post hook came late, made from its payload: the files may have changed since.
    pub(super) fn rebuilt_edits(&self, round: &Round) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        if round.entry.admitted.is_empty() || round.entry.findings.complete || round.worktree.seen >= round.now() {
            return Ok(changes);
        }
        let admitted = |path| RepoPath::within(round.root, path).filter(|path| round.entry.admitted.contains(path));
        let change = |path, content| Change { path, content, mode: None, time: None, rescoped: false };
        let just_closed =
            |progress: &Progress| progress.outcome == Outcome::Succeeded && progress.ended == Some(round.now());
        for live in self.calls.iter().filter(|live| just_closed(&live.open.progress)) {
            for edit in live.unwritten(round.root) {
                let Some(path) = admitted(&edit.path) else { continue };
                if matches!(edit.declaration, Declaration::Deletion) {
                    changes.push(change(path, None));
                    continue;
                }
                let Some(source) = admitted(edit.from.as_ref().unwrap_or(&edit.path)) else { continue };
                let before = self.file(round, &source)?.map(|file| file.content);
                let recorded = self.objects.content(before)?;
                // The payload's copy is decoded and has lost its CRs, so it stands in only for plain text.
                let original = live.original.as_ref().filter(|_| is_plain_text(&recorded));
                let expected = edit.declaration.apply(original.map_or(&recorded[..], String::as_bytes));
                let Some(expected) = expected.filter(|_| before != Some(Content::TooLarge)) else { continue };
                let blob = self.objects.put_blob(expected.content, before.and_then(Content::blob))?;
                changes.extend((source != path).then(|| change(source, None)));
                changes
                    .push(change(path, Some(before.map_or(Content::Regular(blob), |before| before.with_blob(blob)))));
            }
        }
        Ok(changes)
    }

    /// A call that has just succeeded, and whose text the file has already, has no bytes on their way. If they were
    /// awaited, somebody's next change could be read as that call putting its text back.
    pub(super) fn discharge_edits(&mut self, round: &Round) -> Result<()> {
        let mut done = Vec::new();
        for (at, live) in self.calls.iter().enumerate().filter(|(_, live)| {
            live.step_changed && live.worktree == round.worktree.id && live.open.progress.outcome == Outcome::Succeeded
        }) {
            let edits = live.unwritten(round.root).filter(|edit| edit.from.is_none());
            for (path, edit) in edits.filter_map(|edit| Some((RepoPath::within(round.root, &edit.path)?, edit))) {
                if !round.has_changed(live.open.step, &path)
                    && let Some(blob) = self.file(round, &path)?.and_then(|file| file.content.blob())
                    && edit.declaration.changes_nothing(&self.objects.blob(blob)?)
                {
                    done.push((at, path));
                }
            }
        }
        done.into_iter().for_each(|(at, path)| _ = self.calls[at].written.insert(path));
        Ok(())
    }

    /// Starts each file that a call has renamed from its source, however little of that is left. The source's
    /// removal stays a change of its own if the rename overwrote a file, or is only half done.
    pub(super) fn follow_declared_renames(&self, round: &Round, subjects: &mut Vec<Subject>) -> Result<()> {
        let within = |path| RepoPath::within(round.root, path);
        for edit in self.calls.iter().flat_map(|live| live.unwritten(round.root)) {
            let Some((from, to)) = edit.from.as_deref().and_then(within).zip(within(&edit.path)) else { continue };
            let Some(at) = subjects.iter().position(|subject| subject.path == to && subject.after.is_some()) else {
                continue;
            };
            let Some(source) = self.file(round, &from)? else { continue };
            let (old, new) = (self.objects.content(Some(source.content))?, self.objects.content(subjects[at].after)?);
            if edit.declaration.explain(Some(&old), &new, false).is_none() {
                continue;
            }
            subjects[at].base = Some(source);
            let removal = subjects.iter().position(|subject| subject.path == from && subject.after.is_none());
            if let Some(removal) = removal.filter(|_| subjects[at].before.is_none()) {
                (subjects[at].from, subjects[at].before) = (Some(from), Some(source));
                subjects.remove(removal);
            }
        }
        Ok(())
    }
}
