//! Gives lines that have no author to the sessions that git-ai's notes name.

use foldhash::HashMap;

use super::{Recorder, Round};
use crate::model::*;
use crate::record::recall::{Notes, side_by_side};
use crate::store::Result;
use crate::workspace::git::{self, Renaming};

/// A file to look at, and the version that it has replaced if git brought it.
type Case = (RepoPath, File, Option<File>);

impl Recorder {
    /// Looks at the files that an import of notes names, and at those that git has brought.
    pub(super) fn match_notes(&self, round: &mut Round) -> Result<()> {
        if round.arrived.is_empty() && round.entry.noted.is_empty() {
            return Ok(());
        }
        let Some((notes, head)) = Notes::of(&self.project, round.root)?.zip(round.worktree.git.head.clone()) else {
            return Ok(());
        };
        let mut cases = self.unmatched_arrivals(round, &head)?;
        for path in &round.entry.noted {
            cases.extend(self.file(round, path)?.map(|file| (path.clone(), file, None)));
        }
        let matched = side_by_side(round.root, cases, |(path, file, old), git| {
            let (content, blame) = (self.text_of(Some(file))?, self.objects.blame(file)?);
            let patches = match old {
                Some(old) => {
                    let (text, labels) = (self.text_of(Some(old))?, self.objects.blame(old)?);
                    notes.labels_after(git, &head, (&path, &content), &blame, (&text, &labels))?
                }
                None => notes.labels(git, &head, (&path, &content), &blame, |_| true)?,
            };
            let blame =
                if patches.is_empty() { file.blame } else { self.put_blame(&blame.patched(&patches), Some(file))? };
            Ok((path, File { blame, ..file }))
        })?;
        for (path, file) in matched {
            // Also one that has gained nothing, so that git is not asked when it comes back.
            round.offer(&path, file, Vec::new());
            if self.file(round, &path)? != Some(file) {
                round.files.insert(path, Some(file));
            }
        }
        Ok(())
    }

    /// The noted files that git has brought, but for versions that have been matched since their last note.
    fn unmatched_arrivals(&self, round: &Round, head: &str) -> Result<Vec<Case>> {
        let changes = round.changes.iter().flat_map(|(_, changes)| changes);
        let renamed: HashMap<_, _> = changes.filter_map(|change| Some((&change.path, change.from.as_ref()?))).collect();
        let mut cases = Vec::new();
        for (path, outdated) in self.noted_arrivals(round, head)? {
            let Some((file, blob)) = self.file(round, &path)?.and_then(|file| Some((file, file.content.blob()?)))
            else {
                continue;
            };
            let known = self.project.index.version(&path, blob)?;
            if known.is_none_or(|known| known.number <= outdated || known.blame != file.blame) {
                let old = self.objects.file(round.worktree.tree, renamed.get(&path).copied().unwrap_or(&path))?;
                cases.push((path, file, old));
            }
        }
        Ok(cases)
    }

    /// Those that a note names, by this name or an earlier one, each with the last version before the latest such note.
    fn noted_arrivals(&self, round: &Round, head: &str) -> Result<HashMap<RepoPath, i64>> {
        // A worktree that has just joined starts from another.
        let earlier = self.worktrees.get(&round.worktree.id).or_else(|| self.worktrees.values().next());
        let left = earlier.and_then(|worktree| worktree.git.head.as_deref());
        let left = left.filter(|left| *left != head && !round.arrived.is_empty());
        let renamings = left.map(|left| git::renamings(round.root, &[&format!("{left}..{head}")])).unwrap_or_default();
        let gone = renamings.iter().flat_map(|renaming| &renaming.removed);
        let mut noted = self.project.index.noted_among(round.arrived.iter().chain(gone))?;
        for Renaming { removed, added } in &renamings {
            let Some(version) = removed.iter().filter_map(|path| noted.get(path).copied()).max() else { continue };
            for path in added {
                noted.entry(path).and_modify(|own| *own = version.max(*own)).or_insert(version);
            }
        }
        Ok(round.arrived.iter().filter_map(|path| Some((path.clone(), *noted.get(path)?))).collect())
    }
}
