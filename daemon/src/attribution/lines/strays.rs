//! Tells trivial lines that really stayed from those that a diff paired across unrelated text.
//!
//! Any two passages have a `}` or a blank line in common. Kept, such a line would name an author who wrote nothing
//! around it, and would cut a moved block in two.

use std::ops::Range;

use super::diff::{Region, Versions};
use super::resemblance;
use super::text::Text;

/// A change to fewer lines of substance than this is an edit.
const REWRITE_LINES: usize = 3;
/// So is a longer one that leaves this share of the words.
const EDIT_RESEMBLANCE: f32 = 0.5;

/// Removes the strays from `links`, the lines of `window` that were paired, in order.
///
/// The links are cut into stretches at each rewritten passage. A stretch with substance vouches for all its links.
/// In one without, a link stays only if it is plausibly the same line.
pub(super) fn without_strays(versions: &Versions, window: &Region, links: Vec<Region>) -> Vec<Region> {
    let gaps = window.gaps(&links);
    let mut cuts: Vec<usize> = (0..gaps.len()).filter(|&gap| is_rewrite(versions, &gaps[gap])).collect();
    if cuts.is_empty() {
        return links;
    }
    // Unchanged text beyond the window vouches for the stretch next to it. The edge of the file does not.
    if window.old.start == 0 {
        cuts.insert(0, 0);
    }
    if window.old.end == versions.old.len() {
        cuts.push(links.len());
    }
    let mut stray = vec![false; links.len()];
    for (&above, &below) in cuts.iter().zip(&cuts[1..]) {
        let around =
            Region { old: gaps[above].old.start..gaps[below].old.end, new: gaps[above].new.start..gaps[below].new.end };
        let has_substance = links[above..below].iter().any(|link| substance(&versions.new, &link.new) > 0);
        // With text only added around them, or only removed, the lines still stand between the same neighbours.
        let is_one_sided = || substance(&versions.old, &around.old) == 0 || substance(&versions.new, &around.new) == 0;
        if has_substance || is_one_sided() {
            continue;
        }
        let mut start = above;
        for run in links[above..below].chunk_by(|a, b| a.old.end == b.old.start && a.new.end == b.new.start) {
            stray[start..start + run.len()].fill(!run.iter().any(|link| has_same_heading(versions, link)));
            start += run.len();
        }
    }
    links.into_iter().zip(stray).filter_map(|(link, stray)| (!stray).then_some(link)).collect()
}

fn is_rewrite(versions: &Versions, gap: &Region) -> bool {
    let (old, new) = (&versions.old, &versions.new);
    substance(old, &gap.old).max(substance(new, &gap.new)) >= REWRITE_LINES
        && (gap.old.is_empty()
            || gap.new.is_empty()
            || resemblance::of_passages(old.span(gap.old.clone()), new.span(gap.new.clone())) < EDIT_RESEMBLANCE)
}

/// How many of the lines are not trivial, counted no further than matters.
fn substance(text: &Text, lines: &Range<usize>) -> usize {
    lines.clone().filter(|&line| !text.is_trivial(line)).take(REWRITE_LINES).count()
}

fn has_same_heading(versions: &Versions, link: &Region) -> bool {
    versions.old.heading(link.old.start).is_some_and(|old| versions.new.heading(link.new.start) == Some(old))
}
