//! Carries origins from one version of a file to the next.

use std::ops::Range;

use super::lines::{Carry, Fate};
use crate::model::{BlameMap, Label, Origin, StepId, Touch};

/// The map of a new version. Lines that `step` added get `origin`; all others keep theirs.
pub fn carried(old: &BlameMap, carry: &Carry, step: StepId, origin: Origin, renamed: bool) -> BlameMap {
    let old = old.table(carry.removed.len());
    let label = |fate: &Fate| match *fate {
        Fate::Same(line) if renamed => old[line].touched_by(step, Touch::Moved),
        Fate::Same(line) => *old[line],
        Fate::Reformatted(line) => old[line].touched_by(step, Touch::Reformatted),
        Fate::New => origin.into(),
    };
    carry.fates.iter().map(label).collect()
}

/// Replaces what a provisional step was given with what the final verdict gives. `lines` maps each line of `map`
/// to the line that it was in the judged version, whose final labels are `verdict`.
pub fn settled(
    map: &BlameMap,
    lines: impl Iterator<Item = Option<usize>>,
    provisional: StepId,
    verdict: &[&Label],
    author: StepId,
) -> BlameMap {
    let settle = |(line, label): (Option<usize>, &Label)| {
        let mut label = *label;
        if let Some(judged) = line.and_then(|line| verdict.get(line))
            && label.origin.step() == Some(provisional)
        {
            label = Label { origin: judged.origin, touched: label.touched.or(judged.touched) };
        }
        label.touched = label.touched.map(|(step, touch)| (if step == provisional { author } else { step }, touch));
        label
    };
    lines.zip(map.labels()).map(settle).collect()
}

/// The stretches in which `flags` is true.
pub fn stretches(flags: impl IntoIterator<Item = bool>) -> Vec<Range<u32>> {
    let mut ranges: Vec<Range<u32>> = Vec::new();
    for (line, _) in (0..).zip(flags).filter(|(_, flag)| *flag) {
        match ranges.last_mut() {
            Some(range) if range.end == line => range.end += 1,
            _ => ranges.push(line..line + 1),
        }
    }
    ranges
}

/// `lines` joined again, less those at the positions in `left_out`, which is sorted.
pub fn without(lines: &[&[u8]], left_out: &[usize]) -> Vec<u8> {
    let kept = lines.iter().enumerate().filter(|(at, _)| left_out.binary_search(at).is_err());
    kept.flat_map(|(_, line)| *line).copied().collect()
}
