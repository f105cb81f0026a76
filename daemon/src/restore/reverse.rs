//! Works out what each file becomes when some steps are taken back.

use std::collections::BTreeMap;

use foldhash::HashSet;
use regent_protocol::{Collision, LaterWork, LeftBecause, ObstacleBecause};

use super::Engine;
use super::merge::{self, Version};
use super::plan::{Draft, Move, Obstacle, Plan, unborn};
use super::select::Selection;
use super::threads::{self, Event, Thread, content};
use crate::attribution::lines;
use crate::model::*;
use crate::store::{Result, StepFilter};

/// Why a file cannot simply be given its earlier content.
enum Snag {
    Left(LeftBecause),
    /// Between two files that have no lines.
    Collision,
}

impl Engine<'_> {
    pub(super) fn reverse(&self, plan: &mut Plan, selection: &Selection, later_work: LaterWork) -> Result<()> {
        for (mut thread, present) in self.threads(selection)? {
            let mut others = std::mem::take(&mut thread.others);
            let is_harmless = !others.is_empty()
                && others.iter().all(|step| selection.harmless.contains(step) || selection.spent.contains(step))
                && others.iter().any(|step| selection.harmless.contains(step));
            if others.is_empty() {
                thread.untangle(present);
            }
            others.retain(|step| !selection.spent.contains(step));
            others.dedup();
            let is_exact = thread.is_unbroken(present) && !thread.is_renamed_by_others;
            if !is_exact
                && !thread.is_displaced
                && let Some(because) = self.unrecorded(&thread.end, present)?
            {
                plan.left.insert(thread.end, because);
                continue;
            }
            let mut obstruct = |because, collisions| {
                plan.obstacles.insert(thread.end.clone(), Obstacle { because, by: others.clone(), collisions });
            };
            let (path, wanted) = if is_exact || later_work == LaterWork::Overwrite {
                (&thread.start, thread.runs[0].0.map(|file| self.draft(file)).transpose()?)
            } else if later_work == LaterWork::Refuse && !is_harmless {
                obstruct(ObstacleBecause::Touched, Vec::new());
                continue;
            } else {
                let path = if thread.is_renamed_by_others { &thread.end } else { &thread.start };
                match self.merged(&thread, present)? {
                    Ok((draft, collisions)) if collisions.is_empty() => (path, draft),
                    Ok((draft, _)) if later_work == LaterWork::Markers => {
                        plan.conflicts.push(path.clone());
                        (path, draft)
                    }
                    Ok((_, collisions)) => {
                        obstruct(ObstacleBecause::Collision, collisions);
                        continue;
                    }
                    Err(Snag::Collision) => {
                        obstruct(ObstacleBecause::Collision, Vec::new());
                        continue;
                    }
                    Err(Snag::Left(because)) => {
                        plan.left.insert(thread.end, because);
                        continue;
                    }
                }
            };
            let target = wanted.map(|draft| (path.clone(), draft));
            plan.moves.push(Move { source: present.map(|file| (thread.end, file)), target });
        }
        Ok(())
    }

    /// Each file's thread and present state. Other steps are looked up only for the files that they have changed.
    fn threads(&self, selection: &Selection) -> Result<Vec<(Thread, Option<File>)>> {
        let own: HashSet<StepId> = selection.own.iter().map(|step| step.cause).collect();
        let mut steps: BTreeMap<Time, Step> = selection.own.iter().map(|step| (step.place, step.clone())).collect();
        let after = selection.own.first().map(|step| step.place);
        let (mut asked, mut read) = (HashSet::<RepoPath>::default(), HashSet::default());
        loop {
            let events = steps.values().flat_map(|step| {
                let is_own = own.contains(&step.cause);
                step.changes.iter().map(move |change| Event { step: step.cause, change, is_own })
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

    pub(super) fn draft(&self, file: File) -> Result<Draft> {
        Ok(Draft { content: file.content, blame: self.objects().blame(file)? })
    }

    /// Reverses the thread's runs, newest first, and keeps all else.
    fn merged(&self, thread: &Thread, present: Option<File>) -> Result<Result<(Option<Draft>, Vec<Collision>), Snag>> {
        let (mut now, mut collisions) = (present.map(|file| self.draft(file)).transpose()?, Vec::new());
        for (earlier, written) in thread.runs.iter().rev() {
            let state = now.as_ref().map(|draft| draft.content);
            if state == content(*earlier) || content(*earlier) == content(*written) {
                continue;
            }
            let [earlier, written] = [earlier, written].map(|file| file.map(|file| self.draft(file)).transpose());
            let (earlier, written) = (earlier?, written?);
            if state == written.as_ref().map(|draft| draft.content) {
                now = earlier;
                continue;
            }
            if now.is_none() {
                // If the file began with these steps, that is how it should end.
                return Ok(thread.runs[0].0.map_or(Ok((None, Vec::new())), |_| Err(Snag::Left(LeftBecause::Deleted))));
            }
            let sides = match [&written, &now, &earlier].map(|side| self.version(side.as_ref())) {
                [Ok(Ok(written)), Ok(Ok(now)), Ok(Ok(earlier))] => [written, now, earlier],
                failed => {
                    return Ok(Err(failed
                        .into_iter()
                        .collect::<Result<Vec<_>>>()?
                        .into_iter()
                        .find_map(Result::err)
                        .unwrap_or(Snag::Collision)));
                }
            };
            let [mut base, ours, mut theirs] = sides;
            // A file that is not there has no say in the executable bit.
            if earlier.is_none() || written.is_none() {
                (base.is_executable, theirs.is_executable) = (ours.is_executable, ours.is_executable);
            }
            let Some((version, found)) = merge::reverse(&base, &ours, &theirs, Origin::Outside(unborn()).into()) else {
                return Ok(Err(Snag::Collision));
            };
            collisions.extend(self.show_collisions([&base, &ours, &theirs], found)?);
            let is_gone = earlier.is_none() && version.bytes.is_empty();
            let blob = self.objects().put_blob(version.bytes, state.and_then(Content::blob))?;
            let content = if version.is_executable { Content::Executable(blob) } else { Content::Regular(blob) };
            now = (!is_gone).then(|| Draft { content, blame: version.labels.into_iter().collect() });
        }
        Ok(Ok((now, collisions)))
    }

    fn show_collisions(&self, sides: [&Version; 3], found: Vec<merge::Collision>) -> Result<Vec<Collision>> {
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let shown = sides.iter().map(|side| self.query.shown(&side.bytes)).collect::<Result<Vec<_>>>()?;
        let shown = Vec::from_iter(shown.iter().map(|side| lines::split(side)));
        let show = |ranges: merge::Collision| {
            let text = |side: usize| shown[side][ranges[side].clone()].iter().map(|line| lines::shown(line)).collect();
            Collision { line: ranges[1].start as u32 + 1, written: text(0), now: text(1), earlier: text(2) }
        };
        Ok(found.into_iter().map(show).collect())
    }

    /// A file that is not there reads as empty.
    fn version(&self, draft: Option<&Draft>) -> Result<Result<Version, Snag>> {
        let Some(Draft { content, blame }) = draft else { return Ok(Ok(Version::default())) };
        let blob = match content {
            Content::Regular(blob) | Content::Executable(blob) => *blob,
            Content::Symlink(_) => return Ok(Err(Snag::Collision)),
            Content::TooLarge => return Ok(Err(Snag::Left(LeftBecause::NeverStored))),
        };
        Ok(self.objects().original(blob)?.ok_or(Snag::Left(LeftBecause::Erased)).map(|bytes| Version {
            is_executable: matches!(content, Content::Executable(_)),
            labels: blame.labels().take(lines::count(&bytes)).copied().collect(),
            bytes: bytes.to_vec(),
        }))
    }
}
