//! Moved blocks.

use super::super::{Move, Print, carry, find_moves, split};

fn moves(removed: &[&str], added: &[&str]) -> Vec<Move> {
    let prints = |runs: &[&str]| -> Vec<Vec<Print>> {
        runs.iter().map(|run| split(run.as_bytes()).into_iter().map(Print::of).collect()).collect()
    };
    let (removed, added) = (prints(removed), prints(added));
    find_moves(
        &removed.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        &added.iter().map(Vec::as_slice).collect::<Vec<_>>(),
    )
}

#[test]
fn a_block_may_be_reindented() {
    let found = moves(&["other\n", "x\nif a {\n  b();\n}\n"], &["  if a {\n    b();\n  }\ny\n"]);
    assert_eq!(found, [Move { from: (1, 1), to: (0, 0), len: 3 }]);
}

#[test]
fn short_trivial_or_scattered_lines_are_no_block() {
    assert_eq!(moves(&["a\nb\n"], &["a\nb\n"]), []);
    assert_eq!(moves(&["}\n}\n\nreturn\n"], &["}\n}\n\nreturn\n"]), []);
    assert_eq!(moves(&["Ok(())\n}\n\n"], &["Ok(())\n}\n\n"]), []);
    assert_eq!(moves(&["a\nb\n", "c\n"], &["a\nb\nc\n"]), []);
}

#[test]
fn the_longest_block_chooses_first() {
    assert_eq!(moves(&["a\nb\nc\nd\n"], &["a\nb\nc\n", "a\nb\nc\nd\n"]), [Move { from: (0, 0), to: (1, 0), len: 4 }]);
}

#[test]
fn each_of_many_equal_blocks_is_used_once() {
    let found = moves(&["a\nb\nc\n"; 500], &["a\nb\nc\n"; 600]);
    assert_eq!(found, (0..500).map(|run| Move { from: (run, 0), to: (run, 0), len: 3 }).collect::<Vec<_>>());
}

#[test]
fn a_block_that_lands_on_unrelated_text_stays_whole() {
    let block = "if a {\n  b();\n  c();\n}\n\nd();\ne();\nf();\n";
    let other = "for p in q {\n  r();\n  s();\n}\n\nt();\nu();\nv();\n";
    let middle: String = (0..20).map(|number| format!("keep({number});\n")).collect();
    let carry = carry(format!("{block}{middle}{other}").as_bytes(), format!("{other}{middle}{block}").as_bytes());
    let moved: Vec<bool> = (0..36).map(|line| !(8..28).contains(&line)).collect();
    assert_eq!(carry.removed, moved);
    assert_eq!(carry.fates.iter().map(|fate| fate.source().is_none()).collect::<Vec<_>>(), moved);
}
