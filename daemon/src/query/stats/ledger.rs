//! Every call that changed a file, and what has become of its lines: the index's tallies, held against today's blame.

use foldhash::HashMap;
use rayon::prelude::*;
use regent_protocol::Lines;

use super::survival::{Remover, Survival};
use crate::model::*;
use crate::query::Query;
use crate::store::{Hand, Holdings, Result, Tallied};

/// A job in the background can remove lines long after its step has taken its place in the log.
const MARGIN_US: i64 = 7 * 86_400_000_000;

pub struct Entry {
    /// The index's key.
    pub session: i64,
    pub model: u32,
    pub time: Time,
    /// A note of git-ai is none.
    pub is_call: bool,
}

/// Names, each with a number.
#[derive(Default)]
pub struct Names {
    pub all: Vec<Box<[u8]>>,
    numbers: HashMap<Box<[u8]>, u32>,
    /// The one that was last asked for, which is mostly the next too.
    last: u32,
}

impl Names {
    pub fn number(&mut self, name: &[u8]) -> u32 {
        if self.all.get(self.last as usize).is_none_or(|last| **last != *name) {
            self.last = self.numbers.get(name).copied().unwrap_or_else(|| {
                self.all.push(name.into());
                *self.numbers.entry(name.into()).or_insert(self.all.len() as u32 - 1)
            });
        }
        self.last
    }
}

/// Something that happened to one call's lines in one file.
struct Event {
    call: u32,
    file: u32,
    lines: i32,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Written,
    /// They came or went, as `lines` is above or below zero.
    Shifted(Hand, Remover),
    Alive,
}

#[derive(Default)]
pub struct Ledger {
    calls: Vec<Entry>,
    /// By call, and then oldest first.
    events: Vec<Event>,
    pub paths: Names,
    pub models: Names,
    /// Today's lines that are no call's: their file, when they were written, how many, and whether by a person.
    pub others: Vec<(usize, Time, u64, bool)>,
}

impl Ledger {
    /// Visits each call that is wanted, with the figures of each of its files.
    pub fn settle(&self, is_wanted: impl Fn(&Entry) -> bool, mut visit: impl FnMut(&Entry, &[(usize, Lines)])) {
        let mut survival = Survival::default();
        for events in self.events.chunk_by(|a, b| a.call == b.call) {
            let entry = &self.calls[events[0].call as usize];
            if !is_wanted(entry) {
                continue;
            }
            survival.clear();
            for &Event { file, lines, kind, .. } in events {
                let (file, count) = (file as usize, lines.unsigned_abs().into());
                match kind {
                    Kind::Written => survival.wrote(file, count),
                    Kind::Shifted(Hand::Layout, _) => survival.reflowed(file, lines.into()),
                    Kind::Shifted(_, remover) if lines > 0 => survival.regained(file, remover, count),
                    Kind::Shifted(Hand::Undo | Hand::Unknown, remover) => survival.lost_again(file, remover, count),
                    Kind::Shifted(_, remover) => survival.lost(file, remover, count),
                    Kind::Alive => survival.has(file, count),
                }
            }
            visit(entry, survival.settle());
        }
    }
}

impl Query<'_> {
    /// It may leave out the calls before `since`.
    pub(super) fn ledger(&self, tree: TreeId, since: Time) -> Result<Ledger> {
        let Ledger { mut calls, mut events, mut paths, mut models, mut others } = Ledger::default();
        let (mut numbers, mut people) = (HashMap::<u64, u32>::default(), HashMap::<u64, Time>::default());
        let (mut shifts, pauses) = (Vec::new(), &self.checkout.project.pauses);
        self.index().each_tally(Time(since.0.saturating_sub(MARGIN_US)), |tallied, model| {
            let Tallied { step, time, session, tally } = tallied;
            let is_unseen = tally.hand == Hand::Person && pauses.cover_change(time);
            for shift in tally.shifts {
                let hand = if is_unseen && shift.hand == Hand::Person { Hand::Unknown } else { shift.hand };
                shifts.push((
                    shift.author,
                    session.unwrap_or_default(),
                    paths.number(shift.path),
                    shift.lines as i32,
                    hand,
                ));
            }
            if let Some(session) = session {
                let call = calls.len() as u32;
                let written =
                    |(path, lines)| Event { call, file: paths.number(path), lines: lines as i32, kind: Kind::Written };
                events.extend(tally.written.into_iter().map(written));
                numbers.insert(step, call);
                let (model, is_call) = (models.number(model), tally.hand == Hand::Call);
                calls.push(Entry { session, model, time, is_call });
            } else if matches!(tally.hand, Hand::Person | Hand::Unknown) && !is_unseen {
                people.insert(step, time);
            }
        })?;
        // A call that is still running can be overwritten before it has its place in the log, so these come last.
        for (author, by, file, lines, hand) in shifts {
            let Some(&call) = numbers.get(&author) else { continue };
            let remover = match hand {
                Hand::Call if by == calls[call as usize].session => Remover::OwnSession,
                Hand::Call => Remover::OtherSession,
                Hand::Person => Remover::Person,
                Hand::Regent | Hand::Undo => Remover::Regent,
                Hand::Unknown | Hand::Layout => Remover::Unknown,
            };
            events.push(Event { call, file, lines, kind: Kind::Shifted(hand, remover) });
        }
        self.each_holder(tree, |path, holdings| {
            let file = paths.number(path.bytes());
            for holding in &holdings.steps {
                if let Some(&call) = numbers.get(&holding.step) {
                    events.push(Event { call, file, lines: holding.lines as i32, kind: Kind::Alive });
                } else if let Some(time) = people.get(&holding.step) {
                    others.push((file as usize, *time, holding.lines.into(), holding.is_outside));
                }
            }
        })?;
        events.sort_by_key(|event| event.call);
        Ok(Ledger { calls, events, paths, models, others })
    }

    /// Visits each file that has lines on record. Only a BlameMap that the index has not counted is read.
    fn each_holder(&self, tree: TreeId, mut visit: impl FnMut(&RepoPath, &Holdings)) -> Result<()> {
        let (objects, mut files) = (self.objects(), HashMap::<BlameId, Vec<RepoPath>>::default());
        objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
            file.blame.into_iter().for_each(|blame| files.entry(blame).or_default().push(folder.join(name.bytes())));
        })?;
        self.index().each_holdings(|holdings| {
            files.remove(&holdings.blame).iter().flatten().for_each(|path| visit(path, &holdings));
        })?;
        let rest = Vec::from_iter(files.keys().copied()).into_par_iter().with_min_len(64);
        for holdings in rest.map(|blame| Holdings::of(objects, blame)).collect::<Result<Vec<_>>>()? {
            files[&holdings.blame].iter().for_each(|path| visit(path, &holdings));
        }
        Ok(())
    }
}
