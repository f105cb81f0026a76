//! The origin of each line of one version of a file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Evidence, Kind, Object, StepId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// It was there when recording began, or came through git with no record.
    #[default]
    Baseline,
    Agent(StepId, Evidence),
    Outside(StepId),
    /// The step's Cause lists the candidates.
    Uncertain(StepId),
}

impl Origin {
    pub fn step(self) -> Option<StepId> {
        match self {
            Self::Baseline => None,
            Self::Agent(step, _) | Self::Outside(step) | Self::Uncertain(step) => Some(step),
        }
    }
}

/// A change that leaves a line its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Touch {
    Reformatted,
    Moved,
    Restored,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub origin: Origin,
    /// The latest such change. With it, a line's history costs its own length and not the file's.
    pub touched: Option<(StepId, Touch)>,
}

impl Label {
    pub fn touched_by(self, step: StepId, touch: Touch) -> Self {
        Self { touched: Some((step, touch)), ..self }
    }
}

impl From<Origin> for Label {
    fn from(origin: Origin) -> Self {
        Self { origin, touched: None }
    }
}

/// Runs of lines with one label. Lines past the last run are baseline, so an untouched file needs no map.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlameMap {
    runs: Vec<(u32, Label)>,
}

impl Object for BlameMap {
    const KIND: Kind = Kind::Blame;
}

impl BlameMap {
    pub fn is_baseline(&self) -> bool {
        self.runs.is_empty()
    }

    /// Each line's label, without end.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        const BASELINE: &Label = &Label { origin: Origin::Baseline, touched: None };
        let runs = self.runs.iter().flat_map(|(count, label)| std::iter::repeat_n(label, *count as usize));
        runs.chain(std::iter::repeat(BASELINE))
    }

    /// The labels of the first `count` lines, for look-up by line.
    pub fn table(&self, count: usize) -> Vec<&Label> {
        self.labels().take(count).collect()
    }

    pub fn label(&self, line: usize) -> Label {
        self.labels().nth(line).copied().unwrap_or_default()
    }

    /// The label of each run.
    pub fn run_labels(&self) -> impl Iterator<Item = Label> {
        self.runs.iter().map(|(_, label)| *label)
    }

    /// Each run's lines, from 0, and its label.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, Label)> {
        self.runs.iter().scan(0, |end, (count, label)| {
            *end += *count as usize;
            Some((*end - *count as usize..*end, *label))
        })
    }

    /// The runs of each map, with their lengths, less those with which both start or end.
    pub fn differing_runs<'a>(&'a self, other: &'a Self) -> [&'a [(u32, Label)]; 2] {
        let start = self.runs.iter().zip(&other.runs).take_while(|(a, b)| a == b).count();
        let (own, others) = (&self.runs[start..], &other.runs[start..]);
        let end = own.iter().rev().zip(others.iter().rev()).take_while(|(a, b)| a == b).count();
        [&own[..own.len() - end], &others[..others.len() - end]]
    }

    pub fn steps(&self) -> impl Iterator<Item = StepId> {
        self.runs.iter().filter_map(|(_, label)| label.origin.step())
    }

    /// This map, with some lines labelled anew.
    pub fn patched(&self, patches: &[(usize, Label)]) -> Self {
        let covered = self.runs.iter().map(|(count, _)| *count as usize).sum();
        let mut table = self.table(patches.iter().map(|(line, _)| line + 1).fold(covered, usize::max));
        for (line, label) in patches {
            table[*line] = label;
        }
        table.into_iter().copied().collect()
    }
}

impl FromIterator<Label> for BlameMap {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Self {
        let mut runs: Vec<(u32, Label)> = Vec::new();
        for label in labels {
            match runs.last_mut() {
                Some((count, last)) if *last == label => *count += 1,
                _ => runs.push((1, label)),
            }
        }
        runs.pop_if(|(_, label)| *label == Label::default());
        Self { runs }
    }
}
