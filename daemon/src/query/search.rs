//! `search`, and what it shares with `find`: the filters, the pages, and the other projects.

use std::cmp::Reverse;

use foldhash::HashSet;
use regent_protocol::{self as wire, FailureKind, Hits, SearchQuery, TextRole};

use super::{Answer, Caches, Query};
use crate::model::{RepoPath, short_hash};
use crate::record::Registry;
use crate::store::{Candidate, Result, Searcher, StepFilter, Text, TextFilter, TextKind};
use crate::words::{Excerpt, Pattern, Probe};

/// So many texts are ranked against each other at a time, so that a common word costs no more than a rare one.
const WINDOW: usize = 1500;
/// So many are read at a time, and ranked again by what only reading shows.
const BLOCK: usize = 12;
/// After so many texts that have the terms and not the phrase, the phrase no longer comes first. The index proposes
/// long texts by chance, and they come last.
const MOST_MISSES: usize = 6;
/// The rank that scores half a point.
const MIDDLING_RANK: f64 = 5000.0;

/// A text that was read and matches.
pub(super) struct Found {
    pub candidate: Candidate,
    pub excerpt: Excerpt,
    pub path: Option<RepoPath>,
    pub line: Option<u32>,
    pub score: f64,
}

impl Found {
    pub fn new(candidate: Candidate, text: &Text, start: usize, excerpt: Excerpt, score: f64) -> Self {
        let line = text.lines.get(text.text[..start].matches('\n').count()).copied();
        Self { candidate, excerpt, path: text.path.clone(), line, score }
    }
}

/// How many hits it takes to fill the page, and to know whether there are more.
pub(super) fn wanted(query: &SearchQuery) -> usize {
    if query.limit == 0 { usize::MAX } else { query.offset as usize + query.limit as usize + 1 }
}

/// Offers the texts that a probe proposes, in blocks and the best first, for as long as `take` wants more.
/// It is given each with its rank. Those in `done` are left out.
pub(super) fn each_block(
    searcher: &mut Searcher,
    probe: &Probe,
    done: &mut HashSet<i64>,
    mut take: impl FnMut(Vec<((Candidate, Text), i64)>, &mut HashSet<i64>) -> bool,
) -> Result<()> {
    let prompts = probe.clone().and_any([TextKind::Agents(TextRole::Prompt).label()]);
    let (mut before, mut prompts_before) = (Some(i64::MAX), Some(i64::MAX));
    let mut size = WINDOW;
    while before.is_some() {
        let mut window = searcher.window(probe, &mut before, size)?;
        // Each window looks its tokens up anew, so they grow while a filter leaves little of them.
        size = if window.len() < WINDOW / 4 { size * 4 } else { size };
        if before.is_some() {
            // Prompts rank highest, and are few beside the rest.
            prompts_before = prompts_before.min(before);
            window.extend(searcher.window(&prompts, &mut prompts_before, WINDOW)?);
            window.sort_by_key(|(_, rank)| Reverse(*rank));
        }
        window.retain(|(id, _)| !done.contains(id));
        for block in window.chunks(BLOCK) {
            let texts = searcher.read(block.iter().map(|(id, _)| *id))?;
            if !take(texts.into_iter().zip(block.iter().map(|(_, rank)| *rank)).collect(), done) {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn matches(searcher: &mut Searcher, pattern: &Pattern, query: &SearchQuery) -> Result<Vec<Found>> {
    let (mut found, mut done, mut said) = (Vec::<Found>::new(), HashSet::default(), HashSet::default());
    // The texts that were read for the phrase and have only its terms. They wait for their own tier.
    let (tiers, mut apart) = (pattern.tiers(), Vec::new());
    let is_spent = |apart: &[i64]| !query.phrase && apart.len() >= MOST_MISSES;
    for (tier, points) in tiers.iter().zip((0..tiers.len()).rev()).filter(|(tier, _)| tier.is_phrase || !query.phrase) {
        if found.len() >= wanted(query) {
            break;
        } else if tier.is_phrase && is_spent(&apart) {
            continue;
        } else if !tier.is_phrase {
            for id in apart.drain(..) {
                done.remove(&id);
            }
        }
        each_block(searcher, &tier.probe, &mut done, |block, done| {
            let first = found.len();
            for ((candidate, text), rank) in block {
                done.insert(candidate.id);
                let Some(matched) = pattern.find(&text.text) else { continue };
                if tier.is_phrase && !matched.is_phrase {
                    apart.push(candidate.id);
                    continue;
                }
                // What a session said or ran again and again is one hit.
                let session = candidate.speaker.as_ref().map(|speaker| speaker.session.clone());
                if said.insert((session, candidate.kind, text.path.clone(), short_hash(&[text.text.trim().as_bytes()])))
                {
                    let rank = rank as f64 * (2.0 - 1.0 / matched.count as f64);
                    let score = points as f64 + (1000.0 * rank / (rank + MIDDLING_RANK)).floor() / 1000.0;
                    found.push(Found::new(candidate, &text, matched.start(), matched.excerpt(&text.text), score));
                }
            }
            found[first..].sort_by(|a, b| b.score.total_cmp(&a.score));
            found.len() < wanted(query) && !is_spent(&apart)
        })?;
    }
    // An earlier block stays ahead, so that no page depends on the next.
    (1..found.len()).for_each(|at| found[at].score = found[at].score.min(found[at - 1].score));
    Ok(found)
}

impl Query<'_> {
    pub fn search_texts(&self, query: &SearchQuery) -> Answer<Hits> {
        let empty = || FailureKind::Refused.because("there is nothing to search for", "give a word or two");
        let pattern = Pattern::new(&query.text).ok_or_else(empty)?;
        let kinds = query.roles.iter().copied().map(TextKind::Agents).collect();
        self.hits(query, kinds, |searcher| matches(searcher, &pattern, query))
    }

    pub(super) fn hits(
        &self,
        query: &SearchQuery,
        kinds: Vec<TextKind>,
        look: impl Fn(&mut Searcher) -> Result<Vec<Found>>,
    ) -> Answer<Hits> {
        self.catch_up()?;
        let StepFilter { session, agent, model, since, until, .. } = self.resolve(&query.only)?;
        let path = query.path.as_ref().map(|_| self.path.clone());
        let late = model.as_deref().map(|part| self.index().late_steps(part)).transpose()?.unwrap_or_default();
        let filter = TextFilter { kinds, session, agent, model, late, path, since, until };
        let masker = self.masker()?;
        let found = self.checkout.project.texts.search(self.index(), &masker, &filter, look)?;
        if found.is_empty() && filter.path.is_some() {
            self.require_known(&self.path)?;
        }
        let (page, more) = page(found, query);
        let mut hits = page.into_iter().map(|found| self.hit(found)).collect::<Result<Vec<_>>>()?;
        for prompt in hits.iter_mut().filter_map(|hit| hit.cause.prompt.as_mut()) {
            *prompt = masker.text(prompt).into_owned();
        }
        Ok(Hits { hits, more, skipped: Vec::new() })
    }

    fn hit(&self, Found { candidate, excerpt, path, line, score }: Found) -> Result<wire::Hit> {
        let step = candidate.step.map(|record| self.objects().get(record)).transpose()?;
        let mut cause = wire::Cause::clone(&*self.cause(step.map(|step| step.cause))?);
        if let Some(speaker) = candidate.speaker {
            // The call beside a text may be another's: a subagent's, beside its parent's prompt.
            let is_own = cause.subagent.as_ref().map(|subagent| &subagent.id) == speaker.subagent.as_ref();
            let unnamed = speaker.subagent.map(|id| wire::Subagent { id, kind: None, task: None });
            // A call has the latest word on its model. What was said beside it may be another model's.
            let model = match candidate.kind.role() {
                TextRole::Code | TextRole::Command | TextRole::Error if is_own => cause.model.or(speaker.model),
                _ => speaker.model.or(cause.model.filter(|_| is_own)),
            };
            cause = wire::Cause {
                origin: wire::Origin::Agent,
                shared_by: speaker.session.shared_by(),
                agent: Some(speaker.session.agent),
                session: Some(speaker.session.id),
                subagent: if is_own { cause.subagent } else { unnamed },
                model,
                time: Some(candidate.time.timestamp()),
                ..cause
            };
        }
        let (Excerpt { text, highlights }, path) = (excerpt, path.map(|path| path.to_string()));
        Ok(wire::Hit { role: candidate.kind.role(), text, highlights, cause, path, line, score, root: None })
    }
}

/// Also whether there is more.
fn page<T>(all: Vec<T>, query: &SearchQuery) -> (Vec<T>, bool) {
    let more = all.len() >= wanted(query);
    (all.into_iter().take(wanted(query) - 1).skip(query.offset as usize).collect(), more)
}

/// Puts a question to the project around the query's path or folder, or to all of them.
pub fn in_projects(
    registry: &Registry,
    caches: &Caches,
    query: &SearchQuery,
    ask: impl Fn(&Query, &SearchQuery) -> Answer<Hits>,
) -> Answer<Hits> {
    if !query.all_projects {
        return ask(&Query::at(registry, caches, &query.path.as_ref().unwrap_or(&query.cwd).0)?, query);
    } else if query.path.is_some() {
        return Err(
            FailureKind::Refused.because("a path lies in one project", "leave out the path, or the other projects")
        );
    }
    let limit = if query.limit == 0 { 0 } else { query.offset.saturating_add(query.limit) };
    let (of_each, mut all) = (SearchQuery { offset: 0, limit, ..query.clone() }, Hits::default());
    let (mut stores, mut unknown, mut answered) = (registry.stores(), None, false);
    stores.sort();
    for (id, _) in stores {
        let hits = registry.open(id).map_err(wire::Failure::from).and_then(|checkout| {
            let gone = || FailureKind::NotEnrolled.because("its folder is gone", "");
            let asked = Query { caches, checkout: checkout.ok_or_else(gone)?, path: RepoPath::default(), exact: false };
            Ok((ask(&asked, &of_each)?, asked.checkout.root.to_string_lossy().into_owned()))
        });
        match hits {
            Ok((Hits { hits, more, .. }, root)) => {
                all.hits.extend(hits.into_iter().map(|hit| wire::Hit { root: Some(root.clone()), ..hit }));
                (all.more, answered) = (all.more || more, true);
            }
            // The session or the agent is another project's.
            Err(failure) if failure.kind == FailureKind::NotFound => unknown = Some(failure),
            Err(failure) if matches!(failure.kind, FailureKind::Refused | FailureKind::Ambiguous) => {
                return Err(failure);
            }
            Err(failure) => all.skipped.push(format!("project {:.8}: {failure}", id.simple().to_string())),
        }
    }
    if let Some(failure) = unknown.filter(|_| !answered) {
        return Err(failure);
    }
    all.hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    let (hits, more) = page(all.hits, query);
    Ok(Hits { hits, more: more || all.more, ..all })
}
