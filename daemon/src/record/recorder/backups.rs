//! A backup that one command puts back and then edits. No barrier sees the file in between.

use super::chain::{Chain, Lines};
use super::revise::{Hearing, carry, fresh};
use super::{Recorder, Round};
use crate::attribution::recall::is_weighty;
use crate::store::Result;

/// Fewer lines than these may well have been written anew.
const FEWEST_LINES: usize = 3;

impl Recorder {
    /// Takes the chain through the earlier version that has most of what seems new in `new`, if a copying command owns it.
    pub(super) fn through_backup(
        &self,
        round: &mut Round,
        hearing: &mut Hearing,
        chain: &mut Chain,
        new: &[u8],
        cleared: &[usize],
    ) -> Result<()> {
        if chain.file.is_none() || !hearing.suspects.iter().any(|at| self.calls[*at].intent.copies()) {
            return Ok(());
        }
        let fresh_since = |old: &[u8]| fresh(new, &carry(old, new));
        let weighty = |lines: &[&[u8]]| lines.iter().filter(|line| is_weighty(line)).count();
        let seeming = fresh_since(&chain.bytes);
        let (author, owner) = self.verdict(round, hearing, chain, &seeming, cleared, false);
        let Some(intent) = owner.map(|(at, _)| &self.calls[at].intent).filter(|intent| intent.copies()) else {
            return Ok(());
        };
        let count = weighty(&seeming);
        if count < FEWEST_LINES || intent.states(&seeming) {
            return Ok(());
        }
        let mut earlier = Vec::new();
        for version in self.project.index.latest_versions(&chain.subject.path)? {
            let Some(bytes) = self.objects.original(version.blob)? else { continue };
            let left = weighty(&fresh_since(&bytes));
            earlier.extend((left + FEWEST_LINES <= count && 2 * left <= count).then_some((left, bytes, version.blame)));
        }
        // The very version is for rule 2 to find.
        let best = earlier.into_iter().min_by_key(|(left, bytes, _)| (*left, bytes[..] != *new));
        let Some((_, bytes, blame)) = best.filter(|(_, bytes, _)| bytes[..] != *new) else { return Ok(()) };
        let blame = blame.map(|id| self.objects.get(id)).transpose()?.unwrap_or_default();
        let lines = Lines::Recalled(carry(&chain.bytes, &bytes), blame);
        self.push(round, hearing, chain, author, bytes, lines)
    }
}
