//! `report` and `commits`: where the lines of a range of commits came from, all together or commit by commit.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use regent_protocol::{self as wire, CommitsQuery, Contribution, ExplainedCommit, ReportedAgent, ReportedFile};

use super::contributions::Contributions;
use super::conversation::may_lean;
use super::export::bad_cursor;
use super::views::excerpt;
use super::{Answer, Query};
use crate::attribution::recall::held_by;
use crate::model::*;
use crate::record::Registry;
use crate::record::recall::{Labelled, Recall};
use crate::store::Result;
use crate::workspace::git::{self, Reader};

const COMMITS_A_PAGE: usize = 512;
/// How long before the first step a commit may have been made and still hold lines that are on record.
const LEAD_MS: i64 = 24 * 3_600_000;

impl Query<'_> {
    /// Makes a text fit for other people: it has no secret, and none of this machine's folders.
    fn cleaner(&self, registry: &Registry) -> Result<impl Fn(&str) -> String + use<>> {
        let (masker, folders) = (self.masker()?, registry.folders(&self.checkout));
        Ok(move |text: &str| folders.hidden(&masker.text(text)))
    }

    pub fn report(&self, registry: &Registry, range: Option<&str>) -> Answer<wire::Report> {
        let (span, clean) = (self.find_span(range)?, self.cleaner(registry)?);
        let files = match span.commits.is_empty() {
            true => Vec::new(),
            false => Recall::of(&self.checkout, &self.catch_up()?)?.range(span.base.as_deref(), &span.head)?,
        };
        let (mut prompts, mut others) = (Vec::new(), Vec::new());
        for (step, contribution) in Contributions::of(self, &files)?.finish(&clean)? {
            match step {
                Some(step) => {
                    let answers = self.answered(step, contribution.cause.prompt.as_deref())?.as_deref().map(&clean);
                    prompts.push(Contribution { answers, ..contribution });
                }
                None => others.push(contribution),
            }
        }
        let files = Vec::from_iter(files.iter().map(reported));
        let lines = |origin, is_own: bool| {
            let is_it = |cause: &wire::Cause| cause.origin == origin && cause.operation.is_some() == is_own;
            others.iter().filter(|other| is_it(&other.cause)).map(|other| other.lines).sum()
        };
        let sessions = HashSet::from_iter(prompts.iter().map(|prompt| (&prompt.cause.agent, &prompt.cause.session)));
        Ok(wire::Report {
            range: span.name,
            base: span.base,
            head: span.head.id,
            commits: span.commits.len() as u64,
            lines: wire::ReportedLines {
                added: files.iter().map(|file| file.added).sum(),
                removed: files.iter().map(|file| file.removed).sum(),
                agent: prompts.iter().map(|prompt| prompt.lines).sum(),
                outside: lines(wire::Origin::Outside, false),
                regent: lines(wire::Origin::Outside, true),
                uncertain: lines(wire::Origin::Uncertain, false),
                baseline: lines(wire::Origin::Baseline, false),
            },
            sessions: sessions.len() as u64,
            agents: agents(&prompts),
            prompts,
            others,
            files,
        })
    }

    /// The message or plan that a short prompt answers.
    fn answered(&self, step: StepId, prompt: Option<&str>) -> Result<Option<String>> {
        let cause = self.objects().get(step)?;
        let Some(call) = cause.call().filter(|_| prompt.is_some_and(may_lean)) else { return Ok(None) };
        Ok(self.conversation(step, call)?.0.answers)
    }

    pub fn explain_commits(&self, registry: &Registry, query: &CommitsQuery) -> Answer<wire::Commits> {
        let (worktree, clean) = (self.catch_up()?, self.cleaner(registry)?);
        let all = match (&query.range, &worktree.git.head, self.index().first_step()?) {
            (Some(range), ..) => self.find_span(Some(range))?.commits,
            (None, Some(head), Some(first)) => self.list_commits(&[&git::max_age(first.plus_ms(-LEAD_MS)), head])?,
            (None, ..) => Vec::new(),
        };
        let start = match &query.after {
            Some(last) => all.iter().position(|id| id == last).ok_or_else(bad_cursor)? + 1,
            None => 0,
        };
        let (page, mut commits) = (&all[start..all.len().min(start + COMMITS_A_PAGE)], Vec::new());
        Recall::of(&self.checkout, &worktree)?.each_commit(page, |commit: git::Commit, files| {
            if !commit.is_cut {
                let lines = Contributions::of(self, &files)?;
                commits.extend(explained(Some(commit.id), commit.age.committed, lines, &clean)?);
            }
            Ok(())
        })?;
        let next = page.last().filter(|_| start + page.len() < all.len()).cloned();
        if next.is_none() && query.range.is_none() {
            commits.extend(explained(None, worktree.seen, self.uncommitted(&worktree)?, &clean)?);
        }
        Ok(wire::Commits { commits, next })
    }

    /// The worktree's lines that HEAD lacks, in the files that have some on record.
    fn uncommitted(&self, worktree: &Worktree) -> Result<Contributions<'_>> {
        let (mut found, mut git) = (Contributions::of(self, &[])?, Reader::new(&self.checkout.root));
        for (path, file) in self.files_of(worktree.tree)?.into_iter().filter(|(_, file)| file.blame.is_some()) {
            let committed = worktree.git.head.as_ref().and_then(|head| git.file(head, &path)).unwrap_or_default();
            let held = held_by(&committed, &self.objects().content(Some(file.content))?);
            let blame = self.objects().blame(file)?;
            found.add(&path, blame.labels().take(held.len()).enumerate().filter(|(line, _)| !held[*line]))?;
        }
        Ok(found)
    }
}

/// None if no line is on record.
fn explained(
    commit: Option<String>,
    time: Time,
    lines: Contributions,
    clean: &impl Fn(&str) -> String,
) -> Result<Option<ExplainedCommit>> {
    let mut contributions = Vec::from_iter(lines.finish(clean)?.into_iter().map(|(_, contribution)| contribution));
    contributions.retain(|contribution| contribution.cause.origin != wire::Origin::Baseline);
    contributions.iter_mut().for_each(|Contribution { cause, .. }| cause.prompt = cause.prompt.take().map(excerpt));
    Ok((!contributions.is_empty()).then(|| ExplainedCommit { commit, time: time.timestamp(), contributions }))
}

fn reported(Labelled { diff, .. }: &Labelled) -> ReportedFile {
    ReportedFile {
        path: diff.path.to_string(),
        renamed_from: diff.from.as_ref().map(RepoPath::to_string),
        added: diff.added.len() as u64,
        removed: diff.removed.into(),
        binary: diff.is_binary,
    }
}

fn agents(prompts: &[Contribution]) -> Vec<ReportedAgent> {
    let mut lines = BTreeMap::<_, u64>::new();
    for Contribution { cause, files, .. } in prompts {
        files
            .iter()
            .for_each(|file| *lines.entry((cause.agent.clone(), file.model.clone())).or_default() += file.lines);
    }
    let agent = |((agent, model), lines): ((Option<String>, _), _)| ReportedAgent {
        agent: agent.unwrap_or_default(),
        model,
        lines,
    };
    let mut agents = Vec::from_iter(lines.into_iter().map(agent));
    agents.sort_by_key(|agent| Reverse(agent.lines));
    agents
}
