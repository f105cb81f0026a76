//! Lanes beside a list of steps, drawn from their parents.

use std::collections::{BTreeSet, HashMap};

use regent_protocol::{Origin, Step};
use renderdag::{Ancestor, GraphRowRenderer, Renderer};

use super::cause;
use crate::term::Line;
use crate::term::theme::FAINT;

/// The renderer lays out plain strings. These stand in them for a step's glyph and for each of its lines.
const GLYPH: &str = "@";
const TEXT: &str = "#";

/// Newest first, except that no step comes after a parent. The call that starts a subagent in the background is
/// older than the steps that it joins.
pub fn in_order(steps: &[Step]) -> Vec<Step> {
    let positions: HashMap<_, _> = steps.iter().map(|step| step.cause.step.as_deref()).zip(0..).collect();
    let parents = |step: &Step| -> Vec<usize> {
        [&step.parent, &step.secondary_parent].iter().filter_map(|id| positions.get(&id.as_deref()).copied()).collect()
    };
    let mut children = vec![0; steps.len()];
    steps.iter().flat_map(parents).for_each(|parent| children[parent] += 1);
    let mut ready: BTreeSet<usize> = (0..steps.len()).filter(|at| children[*at] == 0).collect();
    let mut ordered = Vec::with_capacity(steps.len());
    while let Some(at) = ready.pop_first() {
        for parent in parents(&steps[at]) {
            children[parent] -= 1;
            ready.extend((children[parent] == 0).then_some(parent));
        }
        ordered.push(steps[at].clone());
    }
    // Steps in a cycle are still listed.
    ordered.extend(steps.iter().zip(children).filter(|(_, waiting)| *waiting > 0).map(|(step, _)| step.clone()));
    ordered
}

/// `steps` are [`in_order`], and `texts` has the lines for each.
pub fn draw(steps: &[Step], texts: Vec<Vec<Line>>) -> Vec<Line> {
    let mut renderer = GraphRowRenderer::new().output().with_min_row_height(1).build_box_drawing();
    let mut lines = Vec::new();
    for (index, ((step, text), parents)) in steps.iter().zip(texts).zip(edges(steps)).enumerate() {
        let rows = renderer.next_row(index, parents, GLYPH.into(), vec![TEXT; text.len()].join("\n"));
        let mut text = text.into_iter();
        for row in rows.lines() {
            let (lanes, text) = row.strip_suffix(TEXT).map_or((row, None), |lanes| (lanes, text.next()));
            let lanes = match lanes.split_once(GLYPH) {
                Some((left, right)) => Line::new(FAINT, left).then(glyph(step)).with(FAINT, right),
                None => Line::new(FAINT, lanes),
            };
            lines.push(lanes.then(text.unwrap_or_default()));
        }
    }
    lines
}

fn glyph(step: &Step) -> Line {
    let glyph = match step.cause.origin {
        Origin::Agent if step.files.is_empty() => "○",
        Origin::Agent => "●",
        Origin::Uncertain => "?",
        Origin::Outside | Origin::Baseline | Origin::Unsaved => "◇",
    };
    Line::new(cause::style(&step.cause), glyph)
}

/// Every edge leads to a later row or ends at once, so that no lane stays open when a filter or a limit has left a
/// parent out. A dotted edge then leads to the next listed step of the same session or subagent.
fn edges(steps: &[Step]) -> Vec<Vec<Ancestor<usize>>> {
    let (mut older, mut lanes) = (HashMap::new(), HashMap::new());
    let mut edges = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        let listed = |id: &Option<String>| older.get(id.as_deref()?).copied();
        let (parent, secondary) = (listed(&step.parent), listed(&step.secondary_parent));
        let lane = (&step.cause.session, step.cause.subagent.as_ref().map(|subagent| &subagent.id));
        let first = match (parent, lanes.insert(lane, index)) {
            (Some(parent), _) => Some(Ancestor::Parent(parent)),
            (None, _) if step.parent.is_none() => None,
            (None, Some(earlier)) => Some(Ancestor::Ancestor(earlier)),
            (None, None) => Some(Ancestor::Anonymous),
        };
        edges.push(first.into_iter().chain(secondary.filter(|_| secondary != parent).map(Ancestor::Parent)).collect());
        older.extend(step.cause.step.as_deref().map(|id| (id, index)));
    }
    edges.reverse();
    edges
}
