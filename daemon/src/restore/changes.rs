//! Turns a plan's moves into the changes of its step, with the labels that the lines will have.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Engine;
use super::plan::{Draft, Move, Plan, unborn};
use super::threads::content;
use crate::attribution::lines::{self, Fate};
use crate::model::*;
use crate::store::{Bytes, Result};

/// What a path holds, what it is going to hold, and where that comes from if it is renamed.
type Sides<'a> = (Option<File>, Option<&'a Draft>, Option<&'a RepoPath>);

impl Engine<'_> {
    /// `step` is the operation's own.
    pub(super) fn changes(&self, plan: &Plan, step: StepId) -> Result<Vec<FileChange>> {
        let mut sides: BTreeMap<&RepoPath, Sides> = BTreeMap::new();
        for Move { source, target } in &plan.moves {
            if let Some((path, file)) = source {
                sides.entry(path).or_default().0 = Some(*file);
            }
            if let Some((path, draft)) = target {
                let side = sides.entry(path).or_default();
                (side.1, side.2) = (Some(draft), source.as_ref().map(|(from, _)| from).filter(|from| *from != path));
            }
        }
        let (mut changes, mut withdrawn) = (Vec::new(), HashMap::default());
        // It is a rename only if the one path is left empty and the other was.
        let renames = sides.iter().filter_map(|(path, (before, _, from))| {
            from.filter(|from| before.is_none() && sides[from].1.is_none()).map(|from| (from, *path))
        });
        let renames: HashMap<&RepoPath, &RepoPath> = renames.collect();
        for (path, (before, draft, from)) in sides.iter().filter(|(path, _)| !renames.contains_key(*path)) {
            let from = from.filter(|from| renames.contains_key(from));
            let before = from.map_or(*before, |from| sides[from].0);
            if from.is_none() && content(before) == draft.map(|draft| draft.content) {
                continue;
            }
            let (old, new) = (self.text(content(before))?, self.text(draft.map(|draft| draft.content))?);
            let carry = lines::carry(&old, &new);
            let after = match draft {
                None => None,
                Some(draft) => {
                    let blame = self.labels(plan, before, &carry, &draft.blame, step, &mut withdrawn)?;
                    let base = before.and_then(|file| file.blame);
                    let blame = (!blame.is_baseline()).then(|| self.objects().put(&blame, base)).transpose()?;
                    Some(File { content: draft.content, blame, mode: draft.mode })
                }
            };
            let (path, from) = ((*path).clone(), from.cloned());
            let (added, removed) = (carry.plus, carry.minus);
            changes.push(FileChange { path, from, before, after, added, removed, is_recalled: false });
        }
        Ok(changes)
    }

    /// A binary file has no lines, and neither has one that was found outside the workspace.
    fn text(&self, content: Option<Content>) -> Result<Bytes> {
        let bytes = content.and_then(Content::blob).map(|blob| self.objects().original(blob)).transpose()?.flatten();
        Ok(bytes.filter(|bytes| !lines::is_binary(bytes)).unwrap_or_default())
    }

    /// The old labels. A line that comes back notes the step that brought it, for `why`, unless that is an undo.
    fn labels(
        &self,
        plan: &Plan,
        before: Option<File>,
        carry: &lines::Carry,
        old: &BlameMap,
        step: StepId,
        withdrawn: &mut HashMap<StepId, bool>,
    ) -> Result<BlameMap> {
        let present = before.map(|file| self.objects().blame(file)).transpose()?.unwrap_or_default();
        let present = present.table(carry.removed.len());
        let is_matched = |line: usize| matches!(present[line].origin, Origin::Agent(_, Evidence::Matched));
        let mut labels = Vec::with_capacity(carry.fates.len());
        for (fate, label) in carry.fates.iter().zip(old.labels()) {
            labels.push(match (*fate, label.origin) {
                (_, Origin::Outside(marker)) if marker == unborn() => Origin::Outside(step).into(),
                _ if plan.operation.action.is_annotation() => *label,
                // The old version may date from a time when this line's author was still in doubt.
                (Fate::Same(line), Origin::Outside(doubt) | Origin::Uncertain(doubt))
                    if present[line] != label && !is_matched(line) =>
                {
                    let is_withdrawn = match withdrawn.get(&doubt) {
                        Some(known) => *known,
                        None => *withdrawn.entry(doubt).or_insert(self.index().step(doubt)?.is_none()),
                    };
                    if is_withdrawn { *present[line] } else { *label }
                }
                // Or from before an import found that author.
                (Fate::Same(line), _) if is_matched(line) => Label { origin: present[line].origin, ..*label },
                (Fate::Same(_), _) => *label,
                _ if plan.is_undo() => *label,
                _ => label.touched_by(step, Touch::Restored),
            });
        }
        Ok(labels.into_iter().collect())
    }
}
