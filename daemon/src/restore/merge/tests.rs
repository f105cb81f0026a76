//! Each case reads: before the step, after it, now, and with the step taken back.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::*;
use crate::model::{Hash, Id, Origin};

fn label(side: u8) -> Label {
    Origin::Outside(Id::new(Hash([side; 32]))).into()
}

fn version(text: &str, side: u8) -> Version {
    Version { is_executable: false, bytes: text.into(), labels: vec![label(side); lines::count(text.as_bytes())] }
}

/// None for a collision.
fn reversed(earlier: &str, written: &str, now: &str) -> Option<String> {
    let (merged, collisions) = reverse(&version(written, 1), &version(now, 2), &version(earlier, 0), label(9))?;
    assert_eq!(merged.labels.len(), lines::count(&merged.bytes), "{earlier:?} {written:?} {now:?}");
    collisions.is_empty().then(|| String::from_utf8(merged.bytes).unwrap())
}

#[test]
fn later_work_stays_unless_it_shares_a_line() {
    let cases = [
        ("a\nb\nc\n", "a\nB\nc\n", "A\nB\nC\n", Some("A\nb\nC\n")),
        ("a\n", "a\nb\n", "a\nb\nc\n", Some("a\nc\n")),
        ("a\nb\nc\n", "a\nc\n", "A\nC\n", None),
        ("a\nb\nc\n", "a\nc\n", "a\nC\n", Some("a\nb\nC\n")),
        ("a\nb\nc\n", "a\nc\n", "a\nx\nc\n", None),
        ("a\nb\nc\n", "a\nc\n", "a\nb\nc\nd\n", Some("a\nb\nc\nd\n")),
        ("a\nb\n", "a\nB\n", "a\nBB\n", None),
        ("a\nb\n", "a\nB\n", "a\n", None),
        ("a\n", "a\nx\ny\nz\n", "a\nx\nz\n", Some("a\n")),
        ("a\n", "a\nx\ny\n", "a\nx\nmine\ny\n", None),
        ("a\nb\n", "a\nx\nb\n", "b\n", Some("b\n")),
        ("a\nb\n", "a\nx\ny\nb\n", "y\nb\n", Some("b\n")),
        ("", "a\n", "a\nb\n", Some("b\n")),
        ("\0a", "\0b", "\0c", None),
    ];
    for (earlier, written, now, expected) in cases {
        assert_eq!(reversed(earlier, written, now).as_deref(), expected, "{earlier:?} {written:?} {now:?}");
    }
}

#[test]
fn blocks_that_end_alike_are_told_apart() {
    let block = |name: &str| format!("#[test]\nfn {name}() {{\n    set_up();\n    check({name});\n}}\n\n");
    let text = |names: &str| names.split(' ').map(block).collect::<String>();
    for now in ["a b c", "a c b", "c a b", "a b c d", "d a c b"] {
        let expected = text(&now.replace(" b", ""));
        assert_eq!(reversed(&text("a"), &text("a b"), &text(now)), Some(expected), "{now}");
    }
}

#[test]
fn the_way_that_a_file_is_saved_merges_apart_from_its_lines() {
    let styles: [fn(&str) -> String; 5] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n"),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}"),
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
    ];
    let texts =
        [["a\nb\nc\n", "A\nb\nC\n", "A\nB\nC\n", "a\nB\nc\n"], ["a\nb\n", "a\nb\nc\n", "a\nb\nc\nd\n", "a\nb\nd\n"]];
    for (then, later) in styles.iter().flat_map(|then| styles.iter().map(move |later| (then, later))) {
        for [earlier, written, now, expected] in texts {
            assert_eq!(reversed(&then(earlier), &then(written), &later(now)), Some(later(expected)));
            assert_eq!(reversed(&then(earlier), &later(written), &later(now)), Some(then(expected)));
        }
    }
    assert_eq!(reversed("a\r\nb\nc\r\n", "A\r\nb\nc\r\n", "A\r\nb\nC\r\n").unwrap(), "a\r\nb\nC\r\n");
    assert_eq!(reversed("a\nb\r\nc", "a\nb\r\nC", "a\nb\r\nC\r\nd").unwrap(), "a\nb\r\nc\r\nd");
    assert_eq!(reversed("a\r\nb\nc", "A\r\nb\nc", "A\r\nb\nC\r").unwrap(), "a\r\nb\nC\r");
}

#[test]
fn each_line_keeps_its_label_and_markers_take_the_files_endings() {
    let (earlier, written, now) = ("a\r\nb\r\nc\r\n", "A\r\nb\r\nC\r\n", "A\r\nb\r\nmine\r\n");
    let executable = Version { is_executable: true, ..version(now, 2) };
    let (merged, collisions) = reverse(&version(written, 1), &executable, &version(earlier, 0), label(9)).unwrap();
    let text = "a\r\nb\r\n<<<<<<< now\r\nmine\r\n=======\r\nc\r\n>>>>>>> taken back\r\n";
    assert_eq!(
        merged,
        Version { is_executable: true, bytes: text.into(), labels: [0, 2, 9, 2, 9, 0, 9].map(label).into() }
    );
    assert_eq!(collisions, [[2..3, 2..3, 2..3]]);
}

/// With lines that are all different there is one right answer: all lines but those that either side dropped.
#[test]
fn a_clean_merge_loses_no_line_and_invents_none() {
    let (mut random, mut clean) = (StdRng::seed_from_u64(6), 0);
    for _ in 0..2000 {
        let base = Vec::from_iter((0..random.random_range(0..12)).map(|line| format!("base {line}\n")));
        let mut edited = |name: &str| {
            let mut lines = base.clone();
            for edit in 0..random.random_range(1..4) {
                let start = random.random_range(0..=lines.len());
                let end = lines.len().min(start + random.random_range(0..3));
                lines.splice(start..end, (0..random.random_range(0..3)).map(|line| format!("{name} {edit} {line}\n")));
            }
            lines
        };
        let (earlier, now) = (edited("earlier"), edited("now"));
        let Some(merged) = reversed(&earlier.concat(), &base.concat(), &now.concat()) else { continue };
        let merged = Vec::from_iter(merged.split_inclusive('\n').map(String::from));
        for (side, other) in [(&earlier, &now), (&now, &earlier)] {
            let expected = Vec::from_iter(side.iter().filter(|line| other.contains(line) || !base.contains(line)));
            assert_eq!(Vec::from_iter(merged.iter().filter(|line| side.contains(line))), expected);
        }
        assert!(merged.iter().all(|line| earlier.contains(line) || now.contains(line)));
        clean += 1;
    }
    assert!(clean > 600, "{clean}");
}
