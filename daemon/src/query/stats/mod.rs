//! `stats`, which reads the index and today's tree, and no step or transcript.

mod compare;
mod ledger;
mod sums;
mod survival;

use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use regent_protocol::FailureKind::{NotFound, Refused};
use regent_protocol::{self as wire, Figures, Group, StatsQuery};

use self::ledger::{Entry, Ledger, Names};
use self::sums::{Sums, figures_of};
use super::{Answer, Query};
use crate::model::{RepoPath, Time};
use crate::store::{Activity, Index, Listed, Result, StepFilter, joined};

/// The sessions that a query lets through, by the index's key, and their calls and tokens.
type Work = (HashMap<i64, Listed>, Vec<Activity>);

fn span(query: &StatsQuery) -> RangeInclusive<Time> {
    query.only.since.map_or(Time(i64::MIN), Time::from)..=query.only.until.map_or(Time(i64::MAX), Time::from)
}

fn is_model_wanted(query: &StatsQuery, model: &str) -> bool {
    query
        .only
        .model
        .as_ref()
        .is_none_or(|part| !model.is_empty() && model.to_lowercase().contains(&part.to_lowercase()))
}

fn named<G: ToString>(sums: Vec<(G, Figures)>) -> Vec<Group> {
    sums.into_iter().map(|(name, figures)| Group { name: name.to_string(), figures, ..Group::default() }).collect()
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
        let since = if is_gone { Time(i64::MIN) } else { *span(query).start() };
        let (ledger, work) = std::thread::scope(|scope| {
            let work = scope.spawn(|| self.work(query, &only));
            (self.ledger(tree, since), joined(work))
        });
        let (ledger, work) = (ledger?, work?);
        if is_gone && !ledger.paths.all.iter().any(|file| self.path.contains(&RepoPath::new(file))) {
            let cause = format!("there is no file {}, and no call has changed one", self.path);
            return Err(NotFound.because(cause, "paths are relative to the current folder"));
        }
        Ok(self.sum_up(query, &zone, &ledger, work)?)
    }

    fn work(&self, query: &StatsQuery, filter: &StepFilter) -> Result<Work> {
        let (only, mut sessions) = (filter.session.as_ref().map(Index::key_of), self.index().list_sessions()?);
        sessions.retain(|session| only.is_none_or(|only| only == session.key) && filter.has_agent(&session.agent));
        let sessions = HashMap::from_iter(sessions.into_iter().map(|session| (session.key, session)));
        if query.path.is_some() {
            return Ok((sessions, Vec::new()));
        }
        let mut activity = self.index().activity(span(query), only.as_slice())?;
        activity.retain(|it| sessions.contains_key(&it.session) && is_model_wanted(query, &it.model));
        // A session with no call and no response counts too.
        let active = HashSet::from_iter(activity.iter().map(|it| it.session));
        let idle = sessions.values().filter(|it| it.steps == 0 && !active.contains(&it.key)).map(|it| it.key);
        for (session, _) in self.index().sessions_with(&Vec::from_iter(idle))? {
            let (model, time, session) =
                (session.model.unwrap_or_default(), session.started, Index::key_of(&session.id));
            if span(query).contains(&time) && is_model_wanted(query, &model) {
                activity.push(Activity { session, model, time, calls: 0, responses: 0, partial: 0, tokens: [0; 4] });
            }
        }
        Ok((sessions, activity))
    }

    fn sum_up(
        &self,
        query: &StatsQuery,
        zone: &TimeZone,
        ledger: &Ledger,
        (sessions, activity): Work,
    ) -> Result<wire::Stats> {
        let (top, span) = (query.path.as_ref().map(|_| self.path.clone()).unwrap_or_default(), span(query));
        let (depth, mut folders) = (query.depth.unwrap_or(1) as usize, Names::default());
        let mut row = |file| Some(folders.number(folder_of(&RepoPath::new(file), &top, depth)?.bytes()));
        let rows = Vec::from_iter(ledger.paths.all.iter().map(&mut row));
        let models = Vec::from_iter(ledger.models.all.iter().map(|model| str::from_utf8(model).unwrap_or_default()));
        let wanted_models = Vec::from_iter(models.iter().map(|model| is_model_wanted(query, model)));
        let is_wanted = |entry: &Entry| {
            wanted_models[entry.model as usize] && span.contains(&entry.time) && sessions.contains_key(&entry.session)
        };

        let day = |time: Time| zone.to_datetime(time.timestamp()).date();
        let (mut sums, mut by_folder) = (Sums::<(&str, Date)>::default(), Sums::<u32>::default());
        // The last call that was counted in each folder.
        let (mut counted, mut calls) = (vec![0; folders.all.len()], 0);
        ledger.settle(is_wanted, |entry, files| {
            let mut whole = None::<Figures>;
            calls += 1;
            for (folder, lines) in files.iter().filter_map(|(file, lines)| Some((rows[*file]?, *lines))) {
                let is_first = std::mem::replace(&mut counted[folder as usize], calls) != calls;
                let calls = u64::from(is_first && entry.is_call);
                by_folder.add(entry.session, folder, &Figures { calls, lines, ..Figures::default() });
                whole.get_or_insert_default().lines += lines;
            }
            if let Some(whole) = whole {
                // With no path, the index counts the calls, reads included.
                let calls = u64::from(query.path.is_some() && entry.is_call);
                sums.add(entry.session, (models[entry.model as usize], day(entry.time)), &Figures { calls, ..whole });
            }
        });
        activity.iter().for_each(|it| sums.add(it.session, (&it.model, day(it.time)), &figures_of(it)));

        let count = |by_people: bool| {
            let is_asked = |(file, time, _, is_by_people): &&(usize, Time, u64, bool)| {
                *is_by_people == by_people && rows[*file].is_some() && span.contains(time)
            };
            ledger.others.iter().filter(is_asked).map(|(_, _, lines, _)| lines).sum()
        };
        let folder = |path: &[u8]| if path.is_empty() { ".".into() } else { RepoPath::new(path).to_string() };
        let folders = Vec::from_iter(folders.all.iter().map(|path| folder(path)));
        let (mut days, mut by_session) =
            (sums.grouped(|_, (_, day)| day), sums.grouped(|key, _| (&sessions[&key].id, key)));
        days.sort_by_key(|(day, _)| *day);
        by_session.truncate(query.most_sessions.map_or(usize::MAX, |most| most as usize));
        Ok(wire::Stats {
            total: sums.grouped(|_, _| ()).pop().unwrap_or_default().1,
            outside_lines: count(true),
            uncertain_lines: count(false),
            agents: named(sums.grouped(|key, _| &sessions[&key].agent)),
            models: named(sums.grouped(|_, (model, _)| model)),
            sessions: self.session_rows(by_session)?,
            folders: named(by_folder.grouped(|_, folder| &folders[folder as usize])),
            days: named(days),
        })
    }

    fn session_rows(&self, sums: Vec<((&String, i64), Figures)>) -> Result<Vec<Group>> {
        let sessions = self.index().sessions_with(&Vec::from_iter(sums.iter().map(|((_, key), _)| *key)))?;
        let keys = Vec::from_iter(sessions.iter().map(|(session, _)| Index::key_of(&session.id)));
        let mut described = HashMap::from_iter(keys.into_iter().zip(self.describe_sessions(sessions)?));
        let row = |((_, key), figures)| {
            let wire::Session { session, agent, prompt, shared_by, .. } = described.remove(&key)?;
            Some(Group { name: session, agent: Some(agent), prompt, shared_by, figures })
        };
        Ok(sums.into_iter().filter_map(row).collect())
    }
}

fn time_zone(query: &StatsQuery) -> Answer<TimeZone> {
    let Some(name) = &query.time_zone else { return Ok(TimeZone::system()) };
    DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        Refused.because(format!("no time zone is called {name:.70}"), "name one such as Europe/Paris, or give +01:00")
    })
}
