//! Lanes beside a list of steps, drawn from their parents.

use std::collections::HashMap;

use regent_protocol::{Origin, Step};
use renderdag::{Ancestor, GraphRowRenderer, Renderer};

use super::cause;
use crate::term::Line;
use crate::term::theme::FAINT;

/// The renderer lays out plain strings. These stand in them for a step's glyph and for each of its lines.
const GLYPH: &str = "@";
const TEXT: &str = "#";

/// `steps` are newest first, and `texts` has the lines for each.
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
        Origin::Outside | Origin::Baseline => "◇",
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
