//! How near each of the workspace's lines is to a failure.

use std::sync::LazyLock;

use regex::Regex;

use super::{Mention, Role, pattern};

/// Each caller counts for this much of what it called, so the innermost frame outweighs all the others.
const CALLER: f64 = 0.5;
/// A test shows a fault more often than it has one.
const TEST: f64 = 0.5;
/// An error that passes another on says less than its cause.
const WRAPPER: f64 = 0.4;
const REMARK: f64 = 0.05;

static TEST_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|/)(?:tests?|__tests__|spec)/|(?:^|/)test_[^/]*$|(?:[._](?:test|spec)|Tests?)\.[a-z]+$")
});

/// The weight of each mention that was placed, given with its file and line. A line counts once in a stack.
pub fn weigh(placed: &[(&Mention, &str, usize)]) -> Vec<f64> {
    let mut weights = Vec::with_capacity(placed.len());
    for stack in placed.chunk_by(|a, b| a.0.stack == b.0.stack) {
        let (start, mut seen) = (weights.len(), foldhash::HashSet::default());
        weights.resize(start + stack.len(), 0.0);
        let mut order = Vec::from_iter(0..stack.len());
        if stack[0].0.role == Role::Caller {
            order.reverse();
        }
        let mut nearness = if stack[0].0.wraps { WRAPPER } else { 1.0 };
        for at in order.into_iter().filter(|at| seen.insert((stack[*at].1, stack[*at].2))) {
            let (mention, file, _) = stack[at];
            let kind = if TEST_FILE.is_match(file) { TEST } else { 1.0 };
            weights[start + at] = nearness * kind * if mention.role == Role::Remark { REMARK } else { 1.0 };
            nearness *= CALLER;
        }
    }
    weights
}
