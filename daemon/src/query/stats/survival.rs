//! What became of the lines that one call wrote. Pure.

use regent_protocol::Lines;

/// Who removed some lines, as seen from the call that wrote them.
#[derive(Clone, Copy)]
pub enum Remover {
    OwnSession,
    OtherSession,
    Person,
    Regent,
    Unknown,
}

/// A file, who removed lines there, and how many.
type Removal = (usize, Remover, u64);

/// A call's lines in each file. Files are known by a number.
#[derive(Default)]
pub struct Survival {
    files: Vec<(usize, Lines)>,
    /// Oldest first.
    removals: Vec<Removal>,
    /// Each time that git or regent brought lines back: their file, how many, and the removals that this cancelled.
    returns: Vec<(usize, u64, Vec<Removal>)>,
}

impl Survival {
    fn file(&mut self, file: usize) -> &mut Lines {
        let at = self.files.binary_search_by_key(&file, |(known, _)| *known).unwrap_or_else(|at| {
            self.files.insert(at, (file, Lines::default()));
            at
        });
        &mut self.files[at].1
    }

    /// For the next call.
    pub fn clear(&mut self) {
        self.files.clear();
        self.removals.clear();
        self.returns.clear();
    }

    pub fn wrote(&mut self, file: usize, lines: u64) {
        self.file(file).written += lines;
    }

    pub fn has(&mut self, file: usize, lines: u64) {
        self.file(file).alive += lines;
    }

    pub fn lost(&mut self, file: usize, by: Remover, lines: u64) {
        self.removals.push((file, by, lines));
    }

    /// Lines that come back, by an undo, through git or as the second half of a move, are those that left last: from
    /// that file, or else from any.
    pub fn regained(&mut self, file: usize, by: Remover, lines: u64) {
        let (mut left, mut cancelled) = (lines, Vec::new());
        for is_near in [true, false] {
            for (from, remover, lost) in self.removals.iter_mut().rev().filter(|(from, ..)| (*from == file) == is_near)
            {
                let back = left.min(*lost);
                (*lost, left) = (*lost - back, left - back);
                cancelled.extend((back > 0).then_some((*from, *remover, back)));
            }
        }
        self.removals.retain(|(.., lost)| *lost > 0);
        self.returns.extend(matches!(by, Remover::Regent | Remover::Unknown).then_some((file, lines, cancelled)));
    }

    /// Git or an undo took lines away. If just as many had come back there, it is whoever removed them first that did.
    pub fn lost_again(&mut self, file: usize, by: Remover, lines: u64) {
        match self.returns.iter().rposition(|(to, count, _)| (*to, *count) == (file, lines)) {
            Some(at) => self.removals.extend(self.returns.remove(at).2.into_iter().rev()),
            None => self.lost(file, by, lines),
        }
    }

    /// The same text now takes more lines, or fewer. It may have been written in another file.
    pub fn reflowed(&mut self, file: usize, lines: i64) {
        let here = self.file(file);
        let mut owed = lines.min(0).unsigned_abs().saturating_sub(here.written);
        here.written = here.written.saturating_add_signed(lines);
        for (_, other) in &mut self.files {
            let taken = owed.min(other.written);
            (other.written, owed) = (other.written - taken, owed - taken);
        }
    }

    /// For each file, figures that add up to `written`. Lines count as written where they now are, or last were.
    pub fn settle(&mut self) -> &[(usize, Lines)] {
        let sum = |of: fn(&Lines) -> u64| self.files.iter().map(|(_, lines)| of(lines)).sum::<u64>();
        // The same lines can be removed again in another worktree.
        let mut gone = sum(|lines| lines.written).saturating_sub(sum(|lines| lines.alive));
        for at in 0..self.removals.len() {
            let (file, by, count) = self.removals[at];
            let (count, lines) = (count.min(gone), self.file(file));
            *match by {
                Remover::OwnSession => &mut lines.by_same_session,
                Remover::OtherSession => &mut lines.by_other_sessions,
                Remover::Person => &mut lines.by_people,
                Remover::Regent => &mut lines.taken_back,
                Remover::Unknown => continue,
            } += count;
            gone -= count;
        }
        let known = |lines: &Lines| {
            lines.alive + lines.by_same_session + lines.by_other_sessions + lines.by_people + lines.taken_back
        };
        let mut arrived: u64 = self.files.iter().map(|(_, lines)| known(lines).saturating_sub(lines.written)).sum();
        for (_, lines) in &mut self.files {
            let missing = lines.written.saturating_sub(known(lines));
            let left = missing.min(arrived);
            (lines.unknown, arrived) = (missing - left, arrived - left);
            lines.written = known(lines) + lines.unknown;
        }
        &self.files
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Written, alive, by people and unknown, for each file of a call that wrote ten lines in file 0.
    fn settled(events: impl FnOnce(&mut Survival)) -> Vec<[u64; 4]> {
        let mut survival = Survival::default();
        survival.wrote(0, 10);
        events(&mut survival);
        survival.settle().iter().map(|(_, it)| [it.written, it.alive, it.by_people, it.unknown]).collect()
    }

    #[test]
    fn lines_that_come_back_were_not_rewritten() {
        let lines = settled(|it| {
            it.lost(0, Remover::Person, 2);
            it.lost(0, Remover::OtherSession, 8);
            it.regained(0, Remover::Regent, 8);
            it.has(0, 7);
        });
        assert_eq!(lines, [[10, 7, 2, 1]]);
    }

    #[test]
    fn lines_follow_a_renamed_file() {
        let lines = settled(|it| {
            it.lost(1, Remover::Person, 3);
            it.has(1, 6);
        });
        assert_eq!(lines, [[1, 0, 0, 1], [9, 6, 3, 0]]);
    }

    #[test]
    fn no_more_is_lost_than_is_gone_and_no_more_alive_than_written() {
        let lines = settled(|it| {
            it.lost(0, Remover::Person, 5);
            it.has(0, 12);
        });
        assert_eq!(lines, [[12, 12, 0, 0]]);
    }
}
