//! Gathers labelled lines under the prompts that wrote them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use regent_protocol::{self as wire, ContributedLines, Contribution};

use super::Query;
use crate::model::*;
use crate::record::recall::Labelled;
use crate::store::Result;

/// What makes two steps' lines one contribution.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    Prompt(SessionId, Option<(String, BlobId)>),
    Outside,
    /// Markers of regent's own, which are nobody's work.
    Regent,
    Uncertain,
    Baseline,
}

struct Gathered {
    origin: wire::Origin,
    operation: Option<wire::Operation>,
    /// For a prompt, the earliest of its steps.
    first: Option<(Time, StepId)>,
    /// By path and model.
    files: BTreeMap<(RepoPath, Option<String>), Vec<[u32; 2]>>,
}

pub(super) struct Contributions<'a> {
    query: &'a Query<'a>,
    gathered: Vec<Gathered>,
    places: HashMap<Source, usize>,
    /// For each step: its place in `gathered`, and its model.
    steps: HashMap<Option<StepId>, (usize, Option<String>)>,
}

impl<'a> Contributions<'a> {
    pub fn of(query: &'a Query<'a>, files: &[Labelled]) -> Result<Self> {
        query.index().catch_up()?;
        let mut all = Self { query, gathered: Vec::new(), places: HashMap::default(), steps: HashMap::default() };
        for Labelled { diff, labels } in files {
            all.add(&diff.path, diff.added.iter().copied().zip(labels))?;
        }
        Ok(all)
    }

    /// Lines of one file, from 0 and in order.
    pub fn add<'l>(&mut self, path: &RepoPath, lines: impl Iterator<Item = (usize, &'l Label)>) -> Result<()> {
        let lines = Vec::from_iter(lines.map(|(line, label)| (line as u32 + 1, label.origin)));
        for run in lines.chunk_by(|a, b| (a.0 + 1, a.1) == *b) {
            let ((first, origin), (last, _)) = (run[0], run[run.len() - 1]);
            let (place, model) = self.place(origin)?;
            let ranges = self.gathered[place].files.entry((path.clone(), model)).or_default();
            match ranges.last_mut() {
                Some([_, end]) if *end + 1 == first => *end = last,
                _ => ranges.push([first, last]),
            }
        }
        Ok(())
    }

    fn place(&mut self, origin: Origin) -> Result<(usize, Option<String>)> {
        if let Some(known) = self.steps.get(&origin.step()) {
            return Ok(known.clone());
        }
        let cause = origin.step().map(|step| self.query.objects().get(step)).transpose()?;
        let (time, writer) = cause.map(|cause| (cause.time, cause.writer)).unzip();
        let operation = match &writer {
            Some(Writer::Operation(operation)) => Some(super::describe_operation(operation)),
            _ => None,
        };
        let is_paused = |time| self.query.checkout.project.pauses.cover_change(time);
        let (source, shown, model) = match writer {
            Some(Writer::Call(call)) => {
                let model = origin.step().map(|step| self.query.model(step, &call)).transpose()?.flatten();
                (Source::Prompt(call.session, call.turn.map(|turn| (turn.id, turn.prompt))), wire::Origin::Agent, model)
            }
            Some(Writer::Uncertain { .. }) => (Source::Uncertain, wire::Origin::Uncertain, None),
            Some(Writer::Operation(_)) => (Source::Regent, wire::Origin::Outside, None),
            Some(_) if !time.is_some_and(is_paused) => (Source::Outside, wire::Origin::Outside, None),
            _ => (Source::Baseline, wire::Origin::Baseline, None),
        };
        let place = *self.places.entry(source).or_insert_with(|| {
            self.gathered.push(Gathered { origin: shown, operation, first: None, files: BTreeMap::new() });
            self.gathered.len() - 1
        });
        let made = time.zip(origin.step()).filter(|_| shown == wire::Origin::Agent);
        let first = &mut self.gathered[place].first;
        *first = first.iter().copied().chain(made).min_by_key(|(time, _)| *time);
        Ok(self.steps.entry(origin.step()).or_insert((place, model)).clone())
    }

    /// Other origins, and then prompts in order, each with its first step. The prompts are whole, as `clean` leaves them.
    pub fn finish(mut self, clean: &impl Fn(&str) -> String) -> Result<Vec<(Option<StepId>, Contribution)>> {
        self.gathered.sort_by_key(|gathered| (gathered.first.map(|(time, _)| time), gathered.origin as u8));
        let finish = |Gathered { origin, operation, first, files }| {
            let file = |((path, model), ranges): ((RepoPath, _), Vec<[u32; 2]>)| {
                let lines = ranges.iter().map(|[first, last]| u64::from(last - first + 1)).sum();
                ContributedLines { path: path.to_string(), model, lines, ranges }
            };
            let (files, step) = (Vec::from_iter(files.into_iter().map(file)), first.map(|(_, step)| step));
            let cause = wire::Cause { origin, operation, subagent: None, ..self.query.full_cause(step)? };
            let cause = wire::Cause { prompt: cause.prompt.as_deref().map(clean), ..cause };
            Ok((step, Contribution { cause, answers: None, lines: files.iter().map(|file| file.lines).sum(), files }))
        };
        self.gathered.into_iter().map(finish).collect()
    }
}
