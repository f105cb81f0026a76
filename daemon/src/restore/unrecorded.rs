//! What the record does not hold. Such a file is never written, and is named.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use regent_protocol::LeftBecause;

use super::Engine;
use super::plan::{Move, Plan};
use crate::attribution::Edit;
use crate::model::*;
use crate::store::Result;
use crate::{agents, record, workspace};

/// The bytes that some ignore files are going to hold.
type Rules = HashMap<RepoPath, Vec<u8>>;

impl Engine<'_> {
    /// Why the record does not hold what the workspace has at this path, if it does not.
    pub(super) fn unrecorded(&self, path: &RepoPath, recorded: Option<File>) -> Result<Option<LeftBecause>> {
        Ok(match recorded {
            Some(file) => (file.content == Content::TooLarge).then_some(LeftBecause::TooLarge),
            None => self.site.holds(path)?.then_some(LeftBecause::Ignored),
        })
    }

    /// Drops the moves that change nothing, or that need content which the store does not have as it was.
    pub(super) fn keep_possible(&self, plan: &mut Plan) -> Result<()> {
        let objects = self.objects();
        let why_not = |Move { source, target }: &Move| {
            Ok(match (source, target) {
                (Some((path, file)), _) if file.content == Content::TooLarge => {
                    Some((path.clone(), LeftBecause::TooLarge))
                }
                (_, Some((path, draft))) => match draft.content.blob() {
                    None => Some((path.clone(), LeftBecause::NeverStored)),
                    Some(blob) => objects.original(blob)?.is_none().then(|| (path.clone(), LeftBecause::Erased)),
                },
                (_, None) => None,
            })
        };
        plan.moves.retain(|planned| !planned.changes_nothing());
        let reasons: Vec<_> = plan.moves.par_iter().with_min_len(32).map(why_not).collect::<Result<_>>()?;
        let mut is_possible = reasons.iter().map(Option::is_none);
        plan.moves.retain(|_| is_possible.next() == Some(true));
        plan.left.extend(reasons.into_iter().flatten());
        Ok(())
    }

    /// Drops the moves that would harm a workspace file which is not recorded, now or under the rules that come back.
    /// With `overwrite`, a recorded file that has taken another's path makes way.
    pub(super) fn spare_unrecorded(&self, plan: &mut Plan, overwrite: bool) -> Result<()> {
        let sources: HashSet<RepoPath> = plan.sources().cloned().collect();
        let folded: HashSet<String> = sources.iter().map(super::site::folded).collect();
        for planned in std::mem::take(&mut plan.moves) {
            if let Some((path, _)) = planned.target.as_ref().filter(|(path, _)| !sources.contains(path))
                && self.site.holds(path)?
            {
                let recorded = self.objects().file(self.tree, path)?;
                // Where case does not count, a file that goes is also found under the name that comes.
                let is_twin = recorded.is_none() && folded.contains(&super::site::folded(path));
                if let Some(because) = self.unrecorded(path, recorded)?.filter(|_| !is_twin) {
                    plan.left.insert(path.clone(), because);
                    continue;
                }
                let source = recorded.filter(|_| overwrite).map(|file| (path.clone(), file));
                plan.moves.extend(source.map(|source| Move { source: Some(source), target: None }));
            }
            plan.moves.push(planned);
        }
        let rules = self.planned_rules(plan)?;
        // An undo puts back a state that is known, under whatever rules.
        if rules.is_empty() || plan.is_undo() {
            return Ok(());
        }
        let present = plan.sources().filter(|path| !workspace::is_ignore_file(path));
        let shut_out = self.checkout().with_scanner(|scanner| scanner.shut_out(present, &rules))?;
        plan.moves.retain(|planned| planned.source.as_ref().is_none_or(|(path, _)| !shut_out.contains(path)));
        plan.left.extend(shut_out.into_iter().map(|path| (path, LeftBecause::Ignored)));
        Ok(())
    }

    fn planned_rules(&self, plan: &Plan) -> Result<Rules> {
        let gone = plan.sources().filter(|path| workspace::is_ignore_file(path));
        let mut rules: Rules = gone.map(|path| (path.clone(), Vec::new())).collect();
        for (path, draft) in plan.moves.iter().filter_map(|planned| planned.target.as_ref()) {
            if let Some(blob) = draft.content.blob().filter(|_| workspace::is_ignore_file(path)) {
                rules.insert(path.clone(), self.objects().blob(blob)?.to_vec());
            }
        }
        Ok(rules)
    }

    /// Names the ignored and oversized paths that these calls removed or were aimed at. No snapshot shows what they did
    /// there.
    pub(super) fn name_unseen(&self, plan: &mut Plan, steps: &[Step]) -> Result<()> {
        let (root, mut aims) = (&self.checkout().root, BTreeSet::new());
        let mut starts = Vec::new();
        for step in steps.iter().filter(|step| step.outcome != Some(Outcome::Denied)) {
            let Cause { time, writer: Writer::Call(call), .. } = self.objects().get(step.cause)? else { continue };
            starts.push(time);
            let (agent, arguments) = (agents::of(&call.session.agent), self.query.arguments(&call)?);
            let intent = record::intent(agent, &call.tool, &arguments, Path::new(&call.cwd));
            let edits = intent.declared().iter().filter(|_| step.outcome != Some(Outcome::Failed));
            let targets = intent.script().into_iter().flat_map(|script| &script.targets).map(|it| it.anchor());
            let paths = edits.flat_map(Edit::paths).chain(targets).filter_map(|path| RepoPath::within(root, path));
            let changed = step.changes.iter().flat_map(|change| change.from.iter().chain([&change.path]));
            aims.extend(paths.filter(|path| !path.is_root() && !changed.clone().any(|file| path.contains(file))));
        }
        let mut probes = HashMap::default();
        for path in aims {
            match self.objects().node(self.tree, &path)? {
                Some(Node::File(File { content: Content::TooLarge, .. })) => {
                    plan.left.entry(path).or_insert(LeftBecause::TooLarge);
                }
                Some(Node::File(_)) => drop(probes.insert(path.clone(), path)),
                Some(Node::Folder(_)) => {}
                // It may have been a folder, which more patterns fit.
                None => drop(probes.insert(path.join(b"file"), path)),
            }
        }
        for rules in [Rules::default(), self.planned_rules(plan)?].iter().filter(|_| !probes.is_empty()) {
            for probe in self.checkout().with_scanner(|scanner| scanner.shut_out(probes.keys(), rules))? {
                plan.left.entry(probes[&probe].clone()).or_insert(LeftBecause::Ignored);
            }
        }
        let planned: HashSet<RepoPath> =
            plan.moves.iter().flat_map(Move::paths).flat_map(RepoPath::ancestors).collect();
        for path in steps.iter().flat_map(|step| &step.lost).filter(|path| !planned.contains(*path)) {
            if self.site.stat(path)?.is_none() {
                plan.left.entry(path.clone()).or_insert(LeftBecause::Ignored);
            }
        }
        starts.into_iter().min().map_or(Ok(()), |started| self.spare_moved_in(plan, started))
    }

    /// An ignored file that was moved to a recorded path looks new, and removing it would remove the only copy. So
    /// where something ignored is gone, a file that is older than the calls stays, unless it comes back elsewhere.
    fn spare_moved_in(&self, plan: &mut Plan, started: Time) -> Result<()> {
        let mut is_any_gone = false;
        for (path, _) in plan.left.iter().filter(|(_, because)| **because == LeftBecause::Ignored) {
            is_any_gone |= self.site.stat(path)?.is_none();
        }
        let coming: HashSet<Content> = plan.moves.iter().filter_map(|it| Some(it.target.as_ref()?.1.content)).collect();
        plan.moves.retain(|planned| match planned {
            Move { source: Some((path, file)), target: None }
                if is_any_gone && !coming.contains(&file.content) && self.site.is_older(path, started) =>
            {
                plan.left.insert(path.clone(), LeftBecause::Ignored);
                false
            }
            _ => true,
        });
        Ok(())
    }
}
