//! `annotate`: writes or removes the markers of some files, as one operation.

use std::collections::BTreeMap;

use regent_protocol::{self as wire, UnmarkedBecause};

use super::markers::Markers;
use super::plan::{Move, Plan};
use super::{Answer, Engine};
use crate::model::*;
use crate::query::Query;
use crate::store::{Result, StepFilter};

pub fn annotate(query: &Query, request: &wire::Annotate) -> Answer<wire::Annotated> {
    let manner = wire::Manner { dry_run: request.dry_run, ..wire::Manner::default() };
    Engine::run(query, &manner, |engine| {
        let mut files = BTreeMap::new();
        for wire::OsPath(path) in &request.paths {
            let path = engine.inside(path)?;
            match engine.objects().node(engine.tree, &path)? {
                Some(Node::File(file)) => drop(files.insert(path, file)),
                Some(Node::Folder(tree)) => engine.objects().walk(tree, &path, &mut |folder, name, file| {
                    files.extend((request.strip || file.blame.is_some()).then(|| (folder.join(name.bytes()), file)));
                })?,
                None if path.under(&engine.checkout().root).is_dir() => {}
                None => return Err(query.why_absent(&path)),
            }
        }
        engine.annotate(files, Action::Annotate { strip: request.strip }, Vec::new())
    })
}

/// Marks these files, unless a call is running. Returns whether it could.
pub fn annotate_when_quiet(query: &Query, paths: &[RepoPath]) -> Answer<bool> {
    Engine::run(query, &wire::Manner::default(), |engine| {
        let files = paths.iter().cloned().zip(engine.objects().files(engine.tree, paths)?);
        let files = files.filter_map(|(path, file)| Some((path, file?))).collect();
        let active = engine.index().sessions(true)?.into_iter().map(|(session, _)| session.id).collect();
        Ok(engine.annotate(files, Action::AnnotateTurn, active)?.restored.running.is_empty())
    })
}

impl Engine<'_> {
    fn annotate(
        &self,
        files: BTreeMap<RepoPath, File>,
        action: Action,
        idle: Vec<SessionId>,
    ) -> Answer<wire::Annotated> {
        let strip = matches!(action, Action::Annotate { strip: true });
        let (mut plan, mut markers) = (Plan::new(action, self.present_step()?, idle), Markers::new(self));
        let (mut count, mut skipped) = (0, Vec::<wire::Unmarked>::new());
        for (path, file) in files {
            let Some(draft) = self.draft(Some(file))? else { continue };
            let mut outcome =
                if strip { markers.stripped(&path, &draft, true)? } else { markers.marked(&path, &draft)? };
            if outcome.draft.content != file.content && self.is_protected(&path)? {
                outcome.skipped = vec![(None, UnmarkedBecause::Protected)];
            } else {
                count += outcome.markers as u64;
                let change = |draft| Move { source: Some((path.clone(), file)), target: Some((path.clone(), draft)) };
                plan.moves.extend(Some(outcome.draft).filter(|draft| draft.content != file.content).map(change));
            }
            let unmarked = |(line, because): (Option<usize>, _)| wire::Unmarked {
                path: path.to_string(),
                line: line.map(|line| line as u32 + 1),
                because,
            };
            skipped.extend(outcome.skipped.into_iter().map(unmarked));
        }
        // A long list is cut, and these are the least surprising.
        skipped.sort_by_key(|left| left.because == UnmarkedBecause::Language);
        Ok(wire::Annotated { restored: self.in_workspace(plan, &[])?, markers: count, skipped })
    }

    /// A new version is renamed into place, which would override a read-only file and break a hard link.
    fn is_protected(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.site.stat(path)?.is_some_and(|stat| stat.st_mode & 0o200 == 0 || stat.st_nlink > 1))
    }

    /// The step that led to the present state. Before the first, a Cause stands for the baseline.
    fn present_step(&self) -> Result<StepId> {
        let worktree = self.checkout().id;
        let filter = StepFilter { changed_in: Some(worktree), limit: Some(1), ..StepFilter::default() };
        let baseline =
            Cause { time: self.checkout().project.enrolled(), worktree, writer: Writer::Outside { barrier: 0 } };
        self.steps(&filter)?.pop().map_or_else(|| self.objects().put(&baseline, None), |step| Ok(step.cause))
    }
}
