//! Works out what each file becomes when some steps are taken back.

use std::collections::BTreeMap;

use foldhash::HashSet;
use regent_protocol::{Collision, LaterWork, LeftBecause, ObstacleBecause};

use super::Engine;
use super::markers::Markers;
use super::merge::{self, Version};
use super::plan::{Draft, Move, Obstacle, Plan, unborn};
use super::select::Selection;
use super::threads::{self, Event, Thread, content};
use crate::attribution::lines;
use crate::model::*;
use crate::store::{self, Result, StepFilter};

/// Why a file cannot be given the content that it should have.
enum Snag {
    Left(LeftBecause),
    Obstacle(ObstacleBecause, Vec<Collision>),
    Store(store::Error),
}

impl From<store::Error> for Snag {
    fn from(error: store::Error) -> Self {
        Self::Store(error)
    }
}

/// Between two versions of a file that has no lines.
const COLLISION: Snag = Snag::Obstacle(ObstacleBecause::Collision, Vec::new());

impl Engine<'_> {
    pub(super) fn reverse(&self, plan: &mut Plan, selection: &Selection, later_work: LaterWork) -> Result<()> {
        let (mut markers, annotations) = (Markers::new(self), self.annotations_since(selection)?);
        for (mut thread, mut present) in self.threads(selection)? {
            if plan.is_undo() && present.is_none() && !thread.is_displaced {
                present = self.as_written(&thread)?;
            }
            // Markers are nobody's work, so they stand in nobody's way: the change is reversed without them.
            let (on_disk, planned) = (present, plan.moves.len());
            if thread.others.extract_if(.., |step| annotations.contains(step)).count() > 0 {
                markers.unmark(&mut thread)?;
                present = markers.bare(&thread.end, present)?;
            }
            if thread.others.is_empty() {
                thread.untangle(present);
            }
            let (harmless, mut others): (Vec<StepId>, Vec<StepId>) =
                thread.others.iter().partition(|step| selection.harmless.contains(*step));
            others.retain(|step| !selection.spent.contains(step));
            others.dedup();
            let may_merge = later_work == LaterWork::Refuse && others.is_empty() && !harmless.is_empty();
            match self.reverse_one(plan, &thread, present, if may_merge { LaterWork::Merge } else { later_work }) {
                Ok(()) => {}
                Err(Snag::Left(because)) => drop(plan.left.insert(thread.end, because)),
                Err(Snag::Obstacle(because, collisions)) => {
                    plan.obstacles.entry(thread.end).or_insert(Obstacle { because, by: others, collisions });
                }
                Err(Snag::Store(error)) => return Err(error),
            }
            if let Some(Move { source, target }) = plan.moves.get_mut(planned)
                && content(on_disk) != content(present)
            {
                *source = source.take().zip(on_disk).map(|((path, _), file)| (path, file));
                if let Some((path, draft)) = target.as_mut().filter(|(path, _)| !plan.conflicts.contains(path)) {
                    *draft = markers.marked(path, draft)?.draft;
                }
            }
        }
        Ok(())
    }

    /// The operations that have written or removed markers since the first of these steps, unless one of those did.
    fn annotations_since(&self, selection: &Selection) -> Result<HashSet<StepId>> {
        let Some(first) = selection.own.first() else { return Ok(HashSet::default()) };
        let mut found = HashSet::default();
        for (step, operation) in self.query.operations(Some(Time(first.place.0 - 1)))? {
            found.extend(operation.action.is_annotation().then_some(step.cause));
        }
        Ok(if selection.own.iter().any(|step| found.contains(&step.cause)) { HashSet::default() } else { found })
    }

    /// A file that an operation wrote where the rules ignore it is on no record but that operation's.
    fn as_written(&self, thread: &Thread) -> Result<Option<File>> {
        let Some(&(_, Some(written))) = thread.runs.last() else { return Ok(None) };
        Ok(Content::same(self.site.content(&thread.end)?, Some(written.content)).then_some(written))
    }

    fn reverse_one(
        &self,
        plan: &mut Plan,
        thread: &Thread,
        present: Option<File>,
        later_work: LaterWork,
    ) -> Result<(), Snag> {
        let is_exact = thread.is_unbroken(present) && !thread.is_renamed_by_others();
        if !is_exact
            && !thread.is_displaced
            && let Some(because) = self.unrecorded(&thread.end, present)?
        {
            return Err(Snag::Left(because));
        } else if thread.has_no_effect(present) {
            return Ok(());
        }
        let (path, wanted) = match later_work {
            _ if is_exact || later_work == LaterWork::Overwrite => (&thread.start, self.draft(thread.runs[0].0)?),
            LaterWork::Refuse => return Err(Snag::Obstacle(ObstacleBecause::Touched, Vec::new())),
            _ => {
                let path = if thread.is_renamed_by_others() { &thread.end } else { &thread.start };
                let (draft, collisions) = self.merged(thread, present)?;
                if !collisions.is_empty() && later_work != LaterWork::Markers {
                    return Err(Snag::Obstacle(ObstacleBecause::Collision, collisions));
                }
                plan.conflicts.extend(collisions.first().map(|_| path.clone()));
                (path, draft)
            }
        };
        let source = present.map(|file| (thread.end.clone(), file));
        let target = wanted.map(|draft| (path.clone(), Draft { mode: thread.mode(present).or(draft.mode), ..draft }));
        plan.moves.push(Move { source, target });
        Ok(())
    }

    /// Each file's thread and present state. Other steps are looked up only for the files that they have changed.
    fn threads(&self, selection: &Selection) -> Result<Vec<(Thread, Option<File>)>> {
        let own: HashSet<StepId> = selection.own.iter().map(|step| step.cause).collect();
        let mut steps: BTreeMap<Time, Step> = selection.own.iter().map(|step| (step.place, step.clone())).collect();
        let after = selection.own.first().map(|step| step.place);
        let (mut asked, mut read) = (HashSet::<RepoPath>::default(), HashSet::default());
        let is_brought = |step: &Step, at: usize| selection.brought.contains(&(step.cause, at));
        let brought = selection.own.iter().flat_map(|step| {
            step.changes.iter().enumerate().filter(|(at, _)| is_brought(step, *at)).map(|(_, change)| &change.path)
        });
        let brought: HashSet<&RepoPath> = brought.collect();
        loop {
            let events = steps.values().flat_map(|step| {
                step.changes.iter().enumerate().map(|(at, change)| Event {
                    step: step.cause,
                    change,
                    is_own: own.contains(&step.cause) && !is_brought(step, at),
                    starts_run: change.is_recalled && brought.contains(&change.path),
                })
            });
            let is_asked =
                |change: &FileChange| change.from.iter().chain([&change.path]).any(|path| asked.contains(path));
            let mut threads = threads::follow(events.filter(|event| event.is_own || is_asked(event.change)));
            threads.sort_by(|a, b| a.end.cmp(&b.end));
            let present = self.objects().files(self.tree, threads.iter().map(|thread| &thread.end))?;
            let pair = |(thread, file): (Thread, Option<File>)| {
                let file = file.filter(|_| !thread.is_displaced);
                (thread, file)
            };
            let threads: Vec<_> = threads.into_iter().zip(present).map(pair).collect();
            let broken = threads.iter().filter(|(thread, present)| !thread.is_unbroken(*present));
            let paths = broken.flat_map(|(thread, _)| &thread.paths);
            let new: Vec<RepoPath> = paths.filter(|path| asked.insert((*path).clone())).cloned().collect();
            if new.is_empty() {
                return Ok(threads);
            }
            for path in new {
                let changed_in = Some(self.checkout().id);
                let filter = StepFilter { path: Some(path), after, changed_in, ..StepFilter::default() };
                for record in self.index().steps(&filter)?.into_iter().filter(|record| read.insert(*record)) {
                    let step = self.objects().get(record)?;
                    steps.insert(step.place, step);
                }
            }
        }
    }

    pub(super) fn draft(&self, file: Option<File>) -> Result<Option<Draft>> {
        let draft =
            |file: File| Ok(Draft { content: file.content, blame: self.objects().blame(file)?, mode: file.mode });
        file.map(draft).transpose()
    }

    /// Reverses the thread's runs, newest first, and keeps all else.
    fn merged(&self, thread: &Thread, present: Option<File>) -> Result<(Option<Draft>, Vec<Collision>), Snag> {
        let (mut now, mut collisions) = (self.draft(present)?, Vec::new());
        for &(earlier, written) in thread.runs.iter().rev() {
            let state = now.as_ref().map(|draft| draft.content);
            if state == content(earlier) || content(earlier) == content(written) {
                continue;
            } else if state == content(written) {
                now = self.draft(earlier)?;
                continue;
            } else if now.is_none() {
                // If the file began with these steps, that is how it should end.
                return thread.runs[0].0.map_or(Ok((None, Vec::new())), |_| Err(Snag::Left(LeftBecause::Deleted)));
            }
            let (mut base, ours) = (self.version(self.draft(written)?)?, self.version(now)?);
            let mut theirs = self.version(self.draft(earlier)?)?;
            // A file that is not there has no say in the executable bit.
            if earlier.is_none() || written.is_none() {
                (base.is_executable, theirs.is_executable) = (ours.is_executable, ours.is_executable);
            }
            let marker = Origin::Outside(unborn()).into();
            let (version, found) = merge::reverse(&base, &ours, &theirs, marker).ok_or(COLLISION)?;
            collisions.extend(self.show_collisions(thread, [&base, &ours, &theirs], found)?);
            let is_gone = earlier.is_none() && version.bytes.is_empty();
            let blob = self.objects().put_blob(version.bytes, state.and_then(Content::blob))?;
            let content = if version.is_executable { Content::Executable(blob) } else { Content::Regular(blob) };
            now = (!is_gone).then(|| Draft { content, blame: version.labels.into_iter().collect(), mode: None });
        }
        Ok((now, collisions))
    }

    fn show_collisions(
        &self,
        thread: &Thread,
        sides: [&Version; 3],
        found: Vec<merge::Collision>,
    ) -> Result<Vec<Collision>> {
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let names = Vec::from_iter(thread.paths.iter().chain([&thread.start, &thread.end]));
        let shown = sides.iter().map(|side| self.query.shown(&names, &side.bytes)).collect::<Result<Vec<_>>>()?;
        let shown = Vec::from_iter(shown.iter().map(|side| lines::split(side)));
        let show = |ranges: merge::Collision| {
            let text = |side: usize| shown[side][ranges[side].clone()].iter().map(|line| lines::shown(line)).collect();
            Collision { line: ranges[1].start as u32 + 1, written: text(0), now: text(1), earlier: text(2) }
        };
        Ok(found.into_iter().map(show).collect())
    }

    /// A file that is not there reads as empty.
    fn version(&self, draft: Option<Draft>) -> Result<Version, Snag> {
        let Some(Draft { content, blame, .. }) = draft else { return Ok(Version::default()) };
        let blob = match content {
            Content::Regular(blob) | Content::Executable(blob) => blob,
            Content::Symlink(_) => return Err(COLLISION),
            Content::TooLarge => return Err(Snag::Left(LeftBecause::NeverStored)),
        };
        let bytes = self.objects().original(blob)?.ok_or(Snag::Left(LeftBecause::Erased))?;
        let labels = blame.labels().take(lines::count(&bytes)).copied().collect();
        Ok(Version { is_executable: matches!(content, Content::Executable(_)), labels, bytes: bytes.to_vec() })
    }
}
