//! Versions of a file with and without their markers. No line's label changes, and a new marker is the operation's.

use foldhash::HashMap;
use regent_protocol::UnmarkedBecause;

use super::Engine;
use super::plan::{Draft, unborn};
use super::threads::{Thread, content};
use crate::annotation::{self, Edited, Marker, Note, Source, Unsure};
use crate::attribution::lines::{self, Fate};
use crate::model::*;
use crate::store::{Bytes, Result};

pub struct Outcome {
    pub draft: Draft,
    /// Those that its blocks now have, or those that were taken out.
    pub markers: usize,
    pub skipped: Vec<(Option<usize>, UnmarkedBecause)>,
}

impl Outcome {
    fn unchanged(draft: &Draft, skipped: Option<(Option<usize>, UnmarkedBecause)>) -> Self {
        Self { draft: draft.clone(), markers: 0, skipped: Vec::from_iter(skipped) }
    }
}

pub struct Markers<'a> {
    engine: &'a Engine<'a>,
    notes: HashMap<StepId, Option<Note>>,
}

impl<'a> Markers<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self { engine, notes: HashMap::default() }
    }

    /// A link has no text to mark, and neither has a version that was erased or never stored.
    fn text(&self, draft: &Draft) -> Result<Bytes> {
        let blob = draft.content.blob().filter(|_| !matches!(draft.content, Content::Symlink(_)));
        Ok(blob.map(|blob| self.engine.objects().original(blob)).transpose()?.flatten().unwrap_or_default())
    }

    /// Those that are comments or, where that cannot be told, those that regent wrote. Without `foreign`, another's
    /// that names a step which is not on record here is left: it could not be written again.
    fn removable<'b>(&self, source: &Source<'b>, blame: &BlameMap, foreign: bool) -> Result<Vec<Marker<'b>>> {
        let (objects, labels, mut found) = (self.engine.objects(), blame.table(source.lines.len()), Vec::new());
        let markers = source.markers();
        let is_unclear = markers.iter().any(|marker| !marker.is_comment) && source.unsure().is_some();
        for marker in markers {
            let is_own = self.is_own(labels[marker.lines.start])?;
            let is_known =
                |prefix| Result::<_>::Ok(objects.find(prefix)?.into_values().any(|kind| kind == Kind::Cause));
            let is_wanted = || Prefix::parse(marker.step).filter(|_| !foreign).map_or(Ok(true), is_known);
            if is_own && is_unclear || marker.is_comment && (is_own || is_wanted()?) {
                found.push(marker);
            }
        }
        Ok(found)
    }

    fn is_own(&self, label: &Label) -> Result<bool> {
        let Origin::Outside(step) = label.origin else { return Ok(false) };
        Ok(matches!(self.engine.objects().get(step)?.writer, Writer::Operation(_)))
    }

    /// `sources` are lines of `draft`. A marker that was there before keeps its label.
    fn stored(&self, draft: &Draft, old: &[u8], Edited { bytes, sources }: Edited) -> Result<Draft> {
        if bytes == old {
            return Ok(draft.clone());
        }
        let (labels, fates) = (draft.blame.table(lines::count(old)), lines::carry(old, &bytes).fates);
        let mut was_marker = vec![true; labels.len()];
        sources.iter().flatten().for_each(|line| was_marker[*line] = false);
        let label = |(source, fate): (Option<usize>, Fate)| match (source, fate) {
            (Some(line), _) => *labels[line],
            (None, Fate::Same(line)) if was_marker[line] => *labels[line],
            (None, _) => Origin::Outside(unborn()).into(),
        };
        let blame = sources.into_iter().zip(fates).map(label).collect();
        let blob = self.engine.objects().put_blob(bytes, draft.content.blob())?;
        Ok(Draft { content: draft.content.with_blob(blob), blame, mode: draft.mode })
    }

    pub fn stripped(&self, path: &RepoPath, draft: &Draft, foreign: bool) -> Result<Outcome> {
        let text = if annotation::may_have_markers(path.name()) { self.text(draft)? } else { Bytes::default() };
        let source = annotation::may_be_in(&text).then(|| Source::new(path.name(), &text)).flatten();
        let Some(source) = source else { return Ok(Outcome::unchanged(draft, None)) };
        let markers = self.removable(&source, &draft.blame, foreign)?;
        let (all, labels, mut skipped) = (source.markers(), draft.blame.table(source.lines.len()), Vec::new());
        if let Some(Unsure(line)) = source.unsure() {
            skipped.extend((all.len() > markers.len()).then_some((Some(line), UnmarkedBecause::Syntax)));
        } else {
            for line in all.iter().filter(|marker| !marker.is_comment).map(|marker| marker.lines.start) {
                skipped.extend(self.is_own(labels[line])?.then_some((Some(line), UnmarkedBecause::Enclosed)));
            }
        }
        Ok(Outcome { draft: self.stored(draft, &text, source.without(&markers))?, markers: markers.len(), skipped })
    }

    pub fn marked(&mut self, path: &RepoPath, draft: &Draft) -> Result<Outcome> {
        let by_call = |label: Label| if let Origin::Agent(step, _) = label.origin { Some(step) } else { None };
        for step in draft.blame.run_labels().filter_map(by_call) {
            if !self.notes.contains_key(&step) {
                let cause = self.engine.objects().get(step)?;
                let note = |call: &Call| {
                    let (agent, model) = (call.session.agent.clone(), self.engine.query.model(step, call));
                    model.map(|model| Note { step: step.to_string(), agent, model })
                };
                self.notes.insert(step, cause.call().map(note).transpose()?);
            }
        }
        let (text, has_blocks) = (self.text(draft)?, draft.blame.run_labels().any(|label| by_call(label).is_some()));
        let Some(source) = Source::new(path.name(), &text) else {
            return Ok(Outcome::unchanged(draft, has_blocks.then_some((None, UnmarkedBecause::Language))));
        };
        if source.is_generated() {
            return Ok(Outcome::unchanged(draft, has_blocks.then_some((None, UnmarkedBecause::Generated))));
        }
        let bare = source.without(&self.removable(&source, &draft.blame, false)?);
        let (labels, was) = (draft.blame.table(source.lines.len()), |line: usize| *bare.sources.get(line)?);
        let note = |line: &Option<usize>| self.notes[&by_call(*labels[(*line)?])?].as_ref();
        match source.like(&bare.bytes).marked(&Vec::from_iter(bare.sources.iter().map(note))) {
            Err(Unsure(line)) => {
                Ok(Outcome::unchanged(draft, has_blocks.then(|| (was(line), UnmarkedBecause::Syntax))))
            }
            Ok(annotation::Marked { edited: Edited { bytes, sources }, markers, skipped }) => {
                let sources = sources.into_iter().map(|line| line.and_then(was)).collect();
                let skipped = skipped.into_iter().map(|line| (was(line), UnmarkedBecause::NoSafePlace)).collect();
                Ok(Outcome { draft: self.stored(draft, &text, Edited { bytes, sources })?, markers, skipped })
            }
        }
    }

    /// The version as if no marker had ever been written.
    pub fn bare(&self, path: &RepoPath, file: Option<File>) -> Result<Option<File>> {
        let Some(draft) = self.engine.draft(file)? else { return Ok(None) };
        let Draft { content, blame, mode } = self.stripped(path, &draft, false)?.draft;
        let blame = (!blame.is_baseline()).then(|| self.engine.objects().put(&blame, None)).transpose()?;
        Ok(Some(File { content, blame, mode }))
    }

    /// Takes the markers out of each version in a thread. Runs that only markers kept apart become one.
    pub fn unmark(&self, thread: &mut Thread) -> Result<()> {
        for (before, after) in std::mem::take(&mut thread.runs) {
            let (before, after) = (self.bare(&thread.end, before)?, self.bare(&thread.end, after)?);
            match thread.runs.last_mut() {
                Some((_, last)) if content(*last) == content(before) => *last = after,
                _ => thread.runs.push((before, after)),
            }
        }
        Ok(())
    }
}
