//! Each case is a published version, another version, and the lines of that which the step gets.

use super::*;

/// In `published` the step's lines start with a plus. The result has a plus for each line of `file` that it gets.
fn found(published: &str, file: &str) -> String {
    let own = published.lines().enumerate().filter(|(_, line)| line.starts_with('+'));
    let own = Vec::from_iter(own.map(|(line, _)| line));
    let edition = Edition::new(published.replace('+', "").as_bytes());
    let passages = edition.passages(&RepoPath::default(), &own, &own.iter().copied().collect(), |_| false);
    let finding = Edition::new(file.as_bytes()).find(&passages, |_| true);
    (0..file.lines().count()).map(|line| if matches!(finding.get(&line), Some(Some(_))) { '+' } else { '.' }).collect()
}

const GROWN: &str =
    "fn first() {\n  check(all_prices)?;\n}\n+\n+fn second() {\n+  check(all_prices)?;\n+}\n\nfn last() {}\n";

#[test]
fn the_very_version_gives_every_line_whatever_its_endings() {
    assert_eq!(found("}\n+}\n+\n\n", "}\r\n}\r\n\r\n\r\n"), ".++.");
}

#[test]
fn braces_blanks_and_twins_are_told_apart_after_a_rebase() {
    assert_eq!(found(GROWN, &format!("use other::work;\n{}", GROWN.replace('+', ""))), "....++++..");
}

#[test]
fn a_version_from_before_the_step_gives_it_nothing() {
    assert_eq!(found(GROWN, "fn first() {\n  check(all_prices)?;\n}\n\nfn last() {}\n"), ".....");
    assert_eq!(found("import one\n\n+\nrun(main)\n", "import one\n\nrun(main)\n"), "...");
}

#[test]
fn a_later_edit_takes_only_its_own_line() {
    let published = "start(engine)\n+fn total() {\n+  sum(prices)\n+}\n";
    assert_eq!(found(published, "start(engine)\nfn total() {\n  by_hand()\n}\n"), ".+.+");
}

#[test]
fn boilerplate_far_from_a_deleted_function_is_not_its() {
    let (check, filler) = ("if problem != nil {\nreturn nil, problem\n", "other()\n".repeat(40));
    let published = "start(engine)\n+load(the_file)\n+if problem != nil {\n+return nil, problem\nstop(engine)\n";
    let file = format!("start(engine)\nstop(engine)\n{filler}{check}{filler}{check}{filler}");
    assert!(!found(published, &file).contains('+'));
}

#[test]
fn a_repeated_line_is_found_between_insertions() {
    let published = "start(engine)\ncheck(all)\nwarm(up)\n+check(all)\nstop(engine)\ncool(down)\n";
    let file = "start(engine)\ncheck(all)\nwarm(up)\nfirst()\ncheck(all)\nsecond()\nstop(engine)\ncool(down)\n";
    assert_eq!(found(published, file), "....+...");
}

#[test]
fn a_line_is_found_between_the_lines_of_others() {
    let published = "start(engine)\nwarm(up)\n+stop(the_engine)\n";
    assert_eq!(found(published, "start(engine)\nwarm(up)\ntheirs()\nstop(the_engine)\nmore()\n"), "...+.");
}

#[test]
fn a_lone_blank_or_short_line_is_found_by_its_neighbours() {
    assert_eq!(found("import one\n+\nrun(main)\n", "# new\nimport one\n\nrun(main)\n"), "..+.");
    assert_eq!(found("a = 1\n+b = 2\n", "z = 0\na = 1\nb = 2\n"), "..+");
}

#[test]
fn the_end_of_somebody_elses_function_is_not_that_of_a_rewritten_one() {
    let published = "start(engine)\n+fn total() {\n+  sum(all_the_prices)\n+}\n+\nfn the_last_one() {}\n";
    let file =
        "start(engine)\nfn total() {\n  by_hand();\n  more()\n};;\nfn theirs() {\n  go()\n}\n\nfn the_last_one() {}\n";
    assert_eq!(found(published, file), ".+........");
}

#[test]
fn a_repeated_line_goes_to_nobody_once_a_copy_stands_beside_it() {
    let published = "start(engine)\nwarm(up)\n+check(all)\nstop(engine)\ncool(down)\n";
    let file = "start(engine)\nwarm(up)\ncheck(all)\nfirst()\ncheck(all)\nstop(engine)\ncool(down)\n";
    assert_eq!(found(published, file), ".......");
}

#[test]
fn in_a_file_of_equal_lines_only_the_very_version_tells_them_apart() {
    let row = "add(the_price)\n";
    let published = format!("{}+{row}{}", row.repeat(4), row.repeat(4));
    assert_eq!(found(&published, &row.repeat(9)), "....+....");
    assert_eq!(found(&published, &row.repeat(10)), "..........");
}
