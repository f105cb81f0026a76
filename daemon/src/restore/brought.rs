//! What a call only brought in through git. It is no one's new work, so it stays when the call is taken back.
//!
//! What git threw away is another matter: getting that back is a reason to take the call back.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use regent_protocol::{LeftBecause, ObstacleBecause};

use super::Engine;
use super::plan::Plan;
use super::select::Selection;
use super::threads::content;
use crate::attribution::Intent;
use crate::attribution::lines::{self, Fate};
use crate::model::*;
use crate::store::Result;
use crate::workspace::git::Reader;
use crate::{agents, record};

/// Whose work one change is.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    Own,
    Brought,
    /// Git brought lines, and the same change wrote others, lost uncommitted work or left a conflict.
    Mixed,
}

impl Engine<'_> {
    /// Sets apart the selected changes that git brought, unless their step is the one that a revert names.
    pub(super) fn spare_brought(&self, plan: &mut Plan, selection: &mut Selection) -> Result<()> {
        let named = matches!(plan.operation.action, Action::RevertStep).then_some(plan.operation.target);
        let own: HashSet<StepId> = selection.own.iter().map(|step| step.cause).collect();
        let mut git = Reader::new(&self.checkout().root);
        // What own changes have replaced. To come back to it, as a pop does after a stash, brings nothing in.
        let mut replaced: HashSet<(&RepoPath, Option<Content>)> = HashSet::default();
        // Each file before the first change that stays, and after the last.
        let mut spans: HashMap<&RepoPath, (Option<Content>, Option<Content>)> = HashMap::default();
        for step in &selection.own {
            let fetcher = if named == Some(step.cause) { None } else { self.fetcher(step)? };
            for (at, change) in step.changes.iter().enumerate() {
                let (path, before, after) = (&change.path, content(change.before), content(change.after));
                let share = match &fetcher {
                    Some(fetcher) if change.is_recalled && !replaced.contains(&(path, after)) => {
                        self.share(change, fetcher, &own, &mut git)?
                    }
                    _ => Share::Own,
                };
                if share == Share::Own {
                    replaced.extend([(change.from.as_ref().unwrap_or(path), before)]);
                    replaced.extend(change.from.as_ref().map(|_| (path, None)));
                    continue;
                } else if share == Share::Mixed {
                    plan.obstruct(path.clone(), ObstacleBecause::Mixed);
                }
                selection.brought.insert((step.cause, at));
                spans.entry(path).or_insert((before.filter(|_| change.from.is_none()), after)).1 = after;
            }
        }
        let changed = spans.into_iter().filter(|(path, (from, to))| from != to && !plan.obstacles.contains_key(*path));
        plan.left.extend(changed.map(|(path, _)| (path.clone(), LeftBecause::Brought)));
        // Such a step still stands, so a revert that names it can take it back.
        let standing: HashSet<StepId> = selection.brought.iter().map(|(step, _)| *step).collect();
        plan.operation.taken_back.retain(|step| !standing.contains(step));
        selection.harmless.extend(standing);
        Ok(())
    }

    /// The step's call, if git may have brought something in for it.
    fn fetcher(&self, step: &Step) -> Result<Option<Fetcher>> {
        if !step.changes.iter().any(|change| change.is_recalled) {
            return Ok(None);
        }
        let Writer::Call(call) = self.objects().get(step.cause)?.writer else { return Ok(None) };
        let (agent, arguments) = (agents::of(&call.session.agent), self.query.arguments(&call)?);
        let intent = record::intent(agent, &call.tool, &arguments, Path::new(&call.cwd));
        let may_fetch = match &intent {
            Intent::Shell { script, .. } if script.git.is_empty() => !script.opaque.is_empty() && !intent.copies(),
            Intent::Shell { script, .. } => script.git.iter().any(|git| git.brings_work),
            other => matches!(other, Intent::Opaque),
        };
        Ok(may_fetch.then_some(Fetcher { step: step.cause, head: call.head, intent }))
    }

    fn share(&self, change: &FileChange, by: &Fetcher, own: &HashSet<StepId>, git: &mut Reader) -> Result<Share> {
        let (objects, file) = (self.objects(), change.path.under(&self.checkout().root));
        let is_target = || by.intent.script().is_some_and(|it| it.targets.iter().any(|target| target.covers(&file)));
        let mut committed = |path: &RepoPath| git.file(by.head.as_ref()?, path);
        let (old, new) = (objects.content(content(change.before))?, objects.content(content(change.after))?);
        // A file that is as the call's HEAD has it has only lost what was not committed.
        let is_discard = match (committed(&change.path), change.after) {
            (Some(bytes), Some(_)) => bstr::ByteSlice::lines(&bytes[..]).eq(bstr::ByteSlice::lines(&new[..])),
            (bytes, after) => after.is_none() && (bytes.is_none() || is_target()),
        };
        if is_discard {
            return Ok(Share::Own);
        }
        let blame =
            |file: Option<File>| file.map(|file| objects.blame(file)).transpose().map(Option::unwrap_or_default);
        let is_own = |label: &Label| label.origin.step().is_some_and(|step| own.contains(&step));
        let (old_blame, new_blame, text) = (blame(change.before)?, blame(change.after)?, lines::split(&new));
        let fates =
            if lines::is_binary(&old) || lines::is_binary(&new) { Vec::new() } else { lines::carry(&old, &new).fates };
        let added = text.iter().zip(new_blame.labels()).zip(fates).filter(|(_, fate)| *fate == Fate::New);
        let added = Vec::from_iter(added.map(|(line, _)| line));
        if !added.is_empty() && added.iter().all(|(_, label)| is_own(label)) {
            return Ok(Share::Own);
        }
        let committed = committed(change.from.as_ref().unwrap_or(&change.path)).unwrap_or_default();
        let kept: HashSet<&[u8]> = lines::split(&committed).into_iter().chain(text.clone()).map(lines::key).collect();
        let mut earlier = lines::split(&old).into_iter().zip(old_blame.labels());
        let has_lost = earlier.any(|(line, label)| !kept.contains(lines::key(line)) && !is_own(label));
        let has_written =
            added.iter().any(|(line, label)| label.origin.step() == Some(by.step) || line.starts_with(b"<<<<<<< "));
        Ok(if has_lost || has_written { Share::Mixed } else { Share::Brought })
    }
}

/// A call that ran git, or may have.
struct Fetcher {
    step: StepId,
    /// Git's HEAD as it began.
    head: Option<String>,
    intent: Intent,
}
