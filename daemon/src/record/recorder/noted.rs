//! Gives lines that have no author to the sessions that git-ai's notes name.

use super::{Recorder, Round};
use crate::model::*;
use crate::record::recall::{Notes, side_by_side};
use crate::store::Result;

impl Recorder {
    /// Looks at the files that an import of notes names, and at those that git has brought.
    pub(super) fn match_notes(&self, round: &mut Round) -> Result<()> {
        if round.arrived.is_empty() && round.entry.noted.is_empty() {
            return Ok(());
        }
        let Some((notes, head)) = Notes::of(&self.project, round.root)?.zip(round.worktree.git.head.clone()) else {
            return Ok(());
        };
        let mut files = Vec::new();
        for path in round.entry.noted.iter().chain(self.project.index.noted_among(&round.arrived)?) {
            files.extend(self.file(round, path)?.map(|file| (path.clone(), file)));
        }
        let relabelled = side_by_side(round.root, files, |(path, file), _| {
            let blame = self.objects.blame(file)?;
            let patches = notes.labels(&head, &path, &self.text_of(Some(file))?, &blame)?;
            let map =
                (!patches.is_empty()).then(|| self.put_blame(&blame.patched(&patches), Some(file))).transpose()?;
            Ok(map.map(|blame| (path, File { blame, ..file })))
        })?;
        for (path, file) in relabelled.into_iter().flatten() {
            round.offer(&path, file, Vec::new());
            round.files.insert(path, Some(file));
        }
        Ok(())
    }
}
