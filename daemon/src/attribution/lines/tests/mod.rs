//! Tests of line tracking. Most read as before, after, expected.

mod git;
mod moves;
mod properties;
mod reformatting;
mod tracking;

use super::{Carry, Fate, carry};

/// One word for each new line: `=2` is old line 2 unchanged, `~2` is old line 2 reformatted, `+` is new.
fn describe(carry: &Carry) -> String {
    let word = |fate: &Fate| match fate {
        Fate::Same(old) => format!("={old}"),
        Fate::Reformatted(old) => format!("~{old}"),
        Fate::New => "+".to_owned(),
    };
    carry.fates.iter().map(word).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(before: &str, after: &str, expected: &str) {
    assert_eq!(describe(&carry(before.as_bytes(), after.as_bytes())), expected, "\n{before}\n-- became --\n{after}");
}
