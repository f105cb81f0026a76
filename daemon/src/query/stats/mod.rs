//! `stats`, which reads the index and today's BlameMaps, and no step or transcript.

mod compare;
mod ledger;
mod survival;

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use regent_protocol::FailureKind::{NotFound, Refused};
use regent_protocol::{self as wire, Figures, Group, StatsQuery, TokenCounts};

use self::ledger::{Entry, Ledger};
use super::{Answer, Query};
use crate::model::{RepoPath, Session, Time};
use crate::store::{Activity, Index, Result};

/// One row's figures so far, and the sessions behind them.
type Sum = (Figures, HashSet<i64>);

fn add((sum, sessions): &mut Sum, session: i64, more: &Figures) {
    sessions.insert(session);
    (sum.sessions, sum.calls) = (sessions.len() as u64, sum.calls + more.calls);
    sum.lines += more.lines;
    if let Some(tokens) = more.tokens {
        *sum.tokens.get_or_insert_default() += tokens;
    }
}

/// The sums of all that a query's filters let through.
struct Sums<'a> {
    query: &'a StatsQuery,
    zone: TimeZone,
    /// The sessions that the filters let through, by the index's key.
    wanted: HashMap<i64, &'a Session>,
    total: Sum,
    agents: HashMap<&'a str, Sum>,
    models: HashMap<Option<&'a str>, Sum>,
    sessions: HashMap<i64, Sum>,
    folders: HashMap<&'a RepoPath, Sum>,
    days: HashMap<Date, Sum>,
}

fn span(query: &StatsQuery) -> std::ops::RangeInclusive<Time> {
    query.only.since.map_or(Time(i64::MIN), Time::from)..=query.only.until.map_or(Time(i64::MAX), Time::from)
}

impl<'a> Sums<'a> {
    fn admits(&self, session: i64, model: Option<&str>, time: Time) -> bool {
        let is_model = |part: &String| model.is_some_and(|model| model.to_lowercase().contains(&part.to_lowercase()));
        self.wanted.contains_key(&session)
            && span(self.query).contains(&time)
            && self.query.only.model.as_ref().is_none_or(is_model)
    }

    /// To every grouping but the folders.
    fn add(&mut self, session: i64, model: Option<&'a str>, time: Time, more: &Figures) {
        if !self.admits(session, model, time) {
            return;
        }
        let sums = [
            &mut self.total,
            self.agents.entry(&self.wanted[&session].id.agent).or_default(),
            self.models.entry(model).or_default(),
            self.sessions.entry(session).or_default(),
            self.days.entry(self.zone.to_datetime(time.timestamp()).date()).or_default(),
        ];
        sums.into_iter().for_each(|sum| add(sum, session, more));
    }

    /// `folders` has the row of each file that is asked about.
    fn add_call(&mut self, entry: &'a mut Entry, folders: &'a [Option<RepoPath>]) {
        let (mut whole, mut counted) = (Figures::default(), HashSet::default());
        if !self.admits(entry.session, entry.model.as_deref(), entry.time) {
            return;
        }
        for (file, lines) in std::mem::take(&mut entry.survival).settle() {
            let Some(folder) = &folders[file] else { continue };
            let calls = u64::from(counted.insert(folder) && entry.is_call);
            add(
                self.folders.entry(folder).or_default(),
                entry.session,
                &Figures { calls, lines, ..Figures::default() },
            );
            whole.lines += lines;
        }
        if !counted.is_empty() {
            // With no path, the index counts the calls, reads included.
            whole.calls = u64::from(self.query.path.is_some() && entry.is_call);
            self.add(entry.session, entry.model.as_deref(), entry.time, &whole);
        }
    }
}

fn figures_of(activity: &Activity) -> Figures {
    let &Activity { calls, responses, partial, tokens: [input, output, cache_read, cache_write], .. } = activity;
    let tokens = TokenCounts { responses, partial, input, output, cache_read, cache_write };
    Figures { calls, tokens: (responses > 0).then_some(tokens), ..Figures::default() }
}

/// Those with the most lines first.
fn rows<K: Eq + Hash>(sums: HashMap<K, Sum>, name: impl Fn(K) -> Group) -> Vec<Group> {
    let mut rows = Vec::from_iter(sums.into_iter().map(|(key, (figures, _))| Group { figures, ..name(key) }));
    rows.sort_by_cached_key(|row| (Reverse((row.figures.lines.written, row.figures.calls)), row.name.clone()));
    rows
}

fn named(name: impl ToString) -> Group {
    Group { name: name.to_string(), ..Group::default() }
}

/// The folder `depth` levels below `top` that holds the file, or else the deepest that does. None if `top` does not.
fn folder_of(file: &RepoPath, top: &RepoPath, depth: usize) -> Option<RepoPath> {
    let levels = top.components().count().saturating_add(depth);
    let folder = || file.parent().components().take(levels).fold(RepoPath::default(), |path, name| path.join(name));
    top.contains(file).then(folder)
}

impl Query<'_> {
    pub fn stats(&self, query: &StatsQuery) -> Answer<wire::Stats> {
        let (tree, zone) = (self.catch_up()?.tree, time_zone(query)?);
        let only = self.resolve(&query.only)?;
        // Only the whole ledger knows every file that is gone.
        let is_gone = query.path.is_some() && self.path.under(&self.checkout.root).symlink_metadata().is_err();
        let ledger = self.ledger(tree, if is_gone { Time(i64::MIN) } else { *span(query).start() })?;
        if is_gone && !ledger.paths.iter().any(|file| self.path.contains(file)) {
            let cause = format!("there is no file {}, and no call has changed one", self.path);
            return Err(NotFound.because(cause, "paths are relative to the current folder"));
        }
        let mut sessions = self.index().sessions(false)?;
        sessions.retain(|(Session { id, .. }, _)| {
            only.session.as_ref().is_none_or(|only| only == id) && only.has_agent_of(id)
        });
        Ok(self.sum_up(query, zone, ledger, sessions)?)
    }

    fn sum_up(
        &self,
        query: &StatsQuery,
        zone: TimeZone,
        Ledger { mut calls, paths, others, .. }: Ledger,
        sessions: Vec<(Session, u64)>,
    ) -> Result<wire::Stats> {
        let top = query.path.as_ref().map(|_| self.path.clone()).unwrap_or_default();
        let folders = Vec::from_iter(paths.iter().map(|file| folder_of(file, &top, query.depth.unwrap_or(1) as usize)));
        let wanted = HashMap::from_iter(sessions.iter().map(|(session, _)| (Index::key_of(&session.id), session)));
        let only = Vec::from_iter(wanted.keys().copied().filter(|_| query.only.session.is_some()));
        let activity = match query.path {
            Some(_) => Vec::new(),
            None => self.index().activity(*span(query).start(), *span(query).end(), &only)?,
        };
        let (total, agents, models, by_session, by_folder, days) = Default::default();
        let mut sums =
            Sums { query, zone, wanted, total, agents, models, sessions: by_session, folders: by_folder, days };
        calls.iter_mut().for_each(|entry| sums.add_call(entry, &folders));
        activity.iter().for_each(|it| sums.add(it.session, it.model.as_deref(), it.time, &figures_of(it)));
        for (session, _) in sessions.iter().filter(|(_, steps)| *steps == 0 && query.path.is_none()) {
            let key = Index::key_of(&session.id);
            if !sums.sessions.contains_key(&key) {
                sums.add(key, session.model.as_deref(), session.started, &Figures::default());
            }
        }

        let count = |by_people: bool| {
            let is_asked = |(file, time, _, is_by_people): &&(usize, Time, u64, bool)| {
                *is_by_people == by_people && folders[*file].is_some() && span(query).contains(time)
            };
            others.iter().filter(is_asked).map(|(_, _, lines, _)| lines).sum()
        };
        let mut described = HashMap::default();
        for (key, session) in sums.wanted.iter().filter(|(key, _)| sums.sessions.contains_key(key)) {
            let prompt = session.first_prompt.map(|blob| self.objects().text(blob)).transpose()?;
            let (agent, prompt) = (Some(session.id.agent.clone()), prompt.map(super::views::excerpt));
            described.insert(*key, Group { agent, prompt, shared_by: session.id.shared_by(), ..named(&session.id.id) });
        }
        let mut days = rows(sums.days, named);
        days.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(wire::Stats {
            total: sums.total.0,
            outside_lines: count(true),
            uncertain_lines: count(false),
            agents: rows(sums.agents, named),
            models: rows(sums.models, |model| named(model.unwrap_or_default())),
            sessions: rows(sums.sessions, |key| described[&key].clone()),
            folders: rows(sums.folders, |folder| if folder.is_root() { named(".") } else { named(folder) }),
            days,
        })
    }
}

fn time_zone(query: &StatsQuery) -> Answer<TimeZone> {
    let Some(name) = &query.time_zone else { return Ok(TimeZone::system()) };
    DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        Refused.because(format!("no time zone is called {name:.70}"), "name one such as Europe/Paris, or give +01:00")
    })
}
