//! Every call that changed a file, and what has become of its lines: the index's tallies, held against today's blame.

use foldhash::HashMap;
use rayon::prelude::*;

use super::survival::{Remover, Survival};
use crate::model::*;
use crate::query::Query;
use crate::store::{Hand, Result, Tallied};

/// How many BlameMaps are in memory at once.
const BATCH: usize = 1024;
/// A job in the background can remove lines long after its step has taken its place in the log.
const MARGIN_US: i64 = 7 * 86_400_000_000;

pub struct Entry {
    /// The index's key.
    pub session: i64,
    pub model: Option<String>,
    pub time: Time,
    /// A note of git-ai is none.
    pub is_call: bool,
    pub survival: Survival,
}

#[derive(Default)]
pub struct Ledger {
    pub calls: Vec<Entry>,
    /// The files that the entries name by number.
    pub paths: Vec<RepoPath>,
    numbers: HashMap<RepoPath, usize>,
    /// Today's lines that are no call's: their file, when they were written, how many, and whether by a person.
    pub others: Vec<(usize, Time, u64, bool)>,
}

impl Ledger {
    fn number(&mut self, path: RepoPath) -> usize {
        *self.numbers.entry(path).or_insert_with_key(|path| {
            self.paths.push(path.clone());
            self.paths.len() - 1
        })
    }
}

impl Query<'_> {
    /// It may leave out the calls before `since`.
    pub(super) fn ledger(&self, tree: TreeId, since: Time) -> Result<Ledger> {
        let mut ledger = Ledger::default();
        let (mut calls, mut people) = (HashMap::<u64, usize>::default(), HashMap::<u64, Time>::default());
        let mut shifts = Vec::new();
        self.index().each_tally(
            Time(since.0.saturating_sub(MARGIN_US)),
            |Tallied { step, time, session, model, tally }| {
                for shift in tally.shifts {
                    shifts.push((shift.author, ledger.number(shift.path), shift.lines, shift.hand, session));
                }
                if let Some(session) = session {
                    let mut survival = Survival::default();
                    tally
                        .written
                        .into_iter()
                        .for_each(|(path, lines)| survival.wrote(ledger.number(path), lines.into()));
                    calls.insert(step, ledger.calls.len());
                    ledger.calls.push(Entry { session, model, time, is_call: tally.hand == Hand::Call, survival });
                } else if matches!(tally.hand, Hand::Person | Hand::Unknown) {
                    people.insert(step, time);
                }
            },
        )?;
        // A call that is still running can be overwritten before it has its place in the log, so these come last.
        for (author, file, lines, hand, by) in shifts {
            let Some(entry) = calls.get(&author).map(|at| &mut ledger.calls[*at]) else { continue };
            let remover = match hand {
                Hand::Call if by == Some(entry.session) => Remover::OwnSession,
                Hand::Call => Remover::OtherSession,
                Hand::Person => Remover::Person,
                Hand::Regent | Hand::Undo => Remover::Regent,
                Hand::Unknown => Remover::Unknown,
                Hand::Layout => {
                    entry.survival.reflowed(file, lines);
                    continue;
                }
            };
            let (survival, count) = (&mut entry.survival, lines.unsigned_abs());
            match hand {
                _ if lines > 0 => survival.regained(file, remover, count),
                Hand::Undo | Hand::Unknown => survival.lost_again(file, remover, count),
                _ => survival.lost(file, remover, count),
            }
        }
        let (objects, mut files) = (self.objects(), Vec::new());
        objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
            files.extend(file.blame.map(|blame| (folder.join(name.bytes()), blame)));
        })?;
        for batch in files.chunks(BATCH) {
            let maps = batch.par_iter().with_min_len(64).map(|(_, blame)| objects.get(*blame));
            for ((path, _), map) in batch.iter().zip(maps.collect::<Result<Vec<_>>>()?) {
                let file = ledger.number(path.clone());
                for (lines, Label { origin, .. }) in map.runs() {
                    let Some(step) = origin.step().map(|step| step.hash.short()) else { continue };
                    if let Some(at) = calls.get(&step) {
                        ledger.calls[*at].survival.has(file, lines.len() as u64);
                    } else if let Some(time) = people.get(&step) {
                        ledger.others.push((file, *time, lines.len() as u64, matches!(origin, Origin::Outside(_))));
                    }
                }
            }
        }
        Ok(ledger)
    }
}
