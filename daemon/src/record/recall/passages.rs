//! Recall from passages: gives lines that have no author to the imported calls that wrote them.
//!
//! An imported call has no HEAD, so clocks decide whether a line is older than the call.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Patches, SLACK_MS};
use crate::attribution::passages::{self, Claim, Page};
use crate::mask::Masker;
use crate::model::*;
use crate::record::Project;
use crate::store::Result;
use crate::workspace::git::Age;

/// How long after a commit was first made an agent's lines may still be amended into it.
const AMENDING_MS: i64 = 24 * 3_600_000;

pub struct Written {
    pub step: StepId,
    pub time: Time,
    pub passage: Passage,
}

impl Written {
    /// Each passage of a step.
    pub fn by(project: &Project, step: Step) -> Result<impl Iterator<Item = Self> + use<>> {
        let (time, Step { cause: step, passages, .. }) = (project.objects.get(step.cause)?.time, step);
        Ok(passages.into_iter().map(move |passage| Self { step, time, passage }))
    }
}

/// By the file that they were written in, oldest first.
pub type Passages = BTreeMap<RepoPath, Vec<Written>>;

/// The passages of these files or, with none given, of all.
pub fn load(project: &Project, only: Option<&HashSet<RepoPath>>) -> Result<Passages> {
    let mut all = Passages::new();
    for record in project.index.steps_with_passages(only.map(Vec::from_iter).as_deref())? {
        let written = Written::by(project, project.objects.get(record)?)?;
        for written in written.filter(|written| only.is_none_or(|only| only.contains(&written.passage.path))) {
            all.entry(written.passage.path.clone()).or_default().push(written);
        }
    }
    Ok(all)
}

/// One version of a file, with the labels that it has so far and the passages that may be in it.
pub struct Case<'a> {
    pub path: &'a RepoPath,
    pub content: &'a [u8],
    pub blame: &'a BlameMap,
    pub written: &'a [&'a Written],
}

pub struct Judge<'a> {
    project: &'a Project,
    masker: &'a Masker,
    enrolled: Time,
}

impl<'a> Judge<'a> {
    pub fn new(project: &'a Project, masker: &'a Masker) -> Self {
        Self { project, masker, enrolled: project.enrolled() }
    }

    /// New labels for the wanted lines. `ages` says when some lines were committed, and leaves out those that have not
    /// been; it need not tell apart the ages before the time that it is given.
    pub fn judge(
        &self,
        case: &Case,
        wanted: impl Fn(usize) -> bool,
        ages: impl FnOnce(&[usize], Time) -> HashMap<usize, Age>,
    ) -> Result<Patches> {
        let (project, enrolled, blame) = (self.project, self.enrolled, case.blame);
        // Passages are made from masked text.
        let mut claims =
            Page::new(&self.masker.file(case.content)).claims(case.written.iter().map(|written| &written.passage));
        let labels = blame.table(claims.iter().map(|claim| claim.line + 1).max().unwrap_or(0));
        let is_open = |origin| matches!(origin, Origin::Baseline | Origin::Agent(_, Evidence::Matched));
        claims.retain(|claim| {
            matches!(labels[claim.line].origin, Origin::Outside(_)) || is_open(labels[claim.line].origin)
        });
        let call = |claim: &Claim| case.written[claim.passage];
        let is_held = |claim: &Claim| labels[claim.line].origin.step() == Some(call(claim).step);
        // A line that is not wanted keeps its claims as rivals, or a copy of it would be taken for the call's.
        claims.iter_mut().for_each(|claim| claim.is_only_rival = !wanted(claim.line) && !is_held(claim));
        let stands = |claim: &Claim| !wanted(claim.line) || is_held(claim);

        let contested = || claims.iter().filter(|claim| !stands(claim));
        let Some(horizon) = contested().map(|claim| call(claim).time.plus_ms(-SLACK_MS)).min() else {
            return Ok(Vec::new());
        };
        let committed = ages(&Vec::from_iter(contested().map(|claim| claim.line).collect::<HashSet<_>>()), horizon);
        // For each outside change: when it was found, and whether it brought the whole file.
        let mut found: HashMap<StepId, (Time, bool)> = HashMap::default();
        let outside = blame.run_labels().filter(|label| matches!(label.origin, Origin::Outside(_)));
        for step in outside.filter_map(|label| label.origin.step()).collect::<HashSet<_>>() {
            let changes = project.index.step(step)?.map(|step| step.changes).unwrap_or_default();
            let is_arrival = changes.iter().any(|change| change.path == *case.path && change.before.is_none());
            found.insert(step, (project.objects.get(step)?.time, is_arrival));
        }
        claims.retain(|claim| {
            let (time, committed) = (call(claim).time, committed.get(&claim.line).copied());
            let is_before = |latest: Time| time <= latest.plus_ms(SLACK_MS);
            match labels[claim.line].origin {
                _ if stands(claim) => true,
                // Regent saw it appear: a call whose hooks did not run wrote it, or its file was copied in.
                Origin::Outside(step) if !is_before(found[&step].0) || time <= enrolled && !found[&step].1 => false,
                Origin::Outside(_) if committed.is_none() => true,
                _ => committed.map_or(is_before(enrolled), |age| {
                    // Only the age says that such a call added the line, so the commit must not be an old one, rebased.
                    let is_blind = call(claim).passage.writing == Writing::Blind;
                    is_before(age.committed) && (!is_blind || is_before(age.authored.plus_ms(AMENDING_MS)))
                }),
            }
        });
        let settled = passages::settle(claims, |at| (case.written[at].passage.writing, case.written[at].time));
        let relabel = |(line, at): (usize, usize)| {
            let origin = Origin::Agent(case.written[at].step, Evidence::Matched);
            (wanted(line) && labels[line].origin != origin).then_some((line, Label { origin, ..*labels[line] }))
        };
        Ok(settled.into_iter().filter_map(relabel).collect())
    }
}
