//! How alike two files, passages or lines are, from 0 to 1, in linear time and regardless of order.

use std::hash::Hash;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::line::{key, weight, words};

/// The share of line weight that two files have in common.
pub fn similarity(old: &[u8], new: &[u8]) -> f32 {
    let weighed = |line| (key(line), weight(line));
    overlap(old.lines().map(weighed), new.lines().map(weighed)).unwrap_or(if old == new { 1.0 } else { 0.0 })
}

/// Compares words, which stay apt however long the passages are.
pub(super) fn of_passages(old: &[u8], new: &[u8]) -> f32 {
    let weighed = |text| words(text).map(|word| (word, word.len()));
    overlap(weighed(old), weighed(new)).unwrap_or(0.0)
}

/// Compares pairs of adjacent bytes, so that an edit inside a word leaves most of it alike.
pub(super) fn of_lines(old: &[u8], new: &[u8]) -> f32 {
    // One line is compared with every line of a hunk, so its length must not count.
    const ENOUGH: usize = 400;
    let weighed = |line| key(line).windows(2).take(ENOUGH).map(|pair| (pair, 1));
    overlap(weighed(old), weighed(new)).unwrap_or(0.0)
}

/// Dice's coefficient of two bags of weighted items, if they weigh anything.
fn overlap<T: Hash + Eq>(old: impl Iterator<Item = (T, usize)>, new: impl Iterator<Item = (T, usize)>) -> Option<f32> {
    let mut unmatched: HashMap<T, usize> = HashMap::default();
    let (mut total, mut common) = (0, 0);
    for (item, weight) in old {
        total += weight;
        *unmatched.entry(item).or_default() += 1;
    }
    for (item, weight) in new {
        total += weight;
        if let Some(left @ 1..) = unmatched.get_mut(&item) {
            *left -= 1;
            common += 2 * weight;
        }
    }
    (total > 0).then(|| common as f32 / total as f32)
}
