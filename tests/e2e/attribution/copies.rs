//! Recall follows lines that somebody else has moved, and gives nobody the lines that are only like theirs.

use crate::commits::authors_in;
use crate::rig::{Agent, Sandbox};

const HEADER: &str = "# Copyright The Example Company. All rights reserved.\nimport collections\nimport itertools\n";
const PARSE: &str =
    "def parse(text, options):\n    checked = validate(text.strip(), options)\n    return json.loads(checked)\n";

/// The agent's `parser.py` is committed on `mine`. A teammate runs `work` in a clone of that, and the result is `theirs`.
/// Expects these authors of the file there: before that is checked out, and after.
#[track_caller]
fn assert_authors(work: &str, path: &str, expected: &[&str]) {
    let sandbox = Sandbox::with(&[("app.py", "start_the_application()\n")]);
    sandbox.sh("git switch -qc mine");
    Agent::start(&sandbox).prompt("Parse").write("parser.py", &format!("{HEADER}{PARSE}"));
    sandbox.sh(&format!(
        "git add -A; git commit -qm mine; git clone -q . ../mate; cd ../mate\n{work}
         git add -A; git commit -qm theirs; git push -q origin HEAD:refs/heads/theirs"
    ));
    assert_eq!(authors_in(&sandbox, "theirs", path), expected, "in the commit");
    sandbox.sh("git switch -q theirs");
    assert_eq!(sandbox.authors(path), expected, "checked out");
}

#[test]
fn a_header_that_a_teammate_repeats_in_a_new_file_is_not_the_agents() {
    assert_authors("head -3 parser.py > render.py; echo 'render(page)' >> render.py", "render.py", &["baseline"; 4]);
}

#[test]
fn nor_is_it_on_a_branch_that_never_had_the_agents_file() {
    // With less of its own, the file would be a renamed one.
    let work =
        "head -3 parser.py > render.py; seq -f 'render(page_number_%g)' 9 >> render.py; git checkout -q origin/main";
    assert_authors(work, "render.py", &["baseline"; 12]);
}

#[test]
fn nor_is_a_block_that_is_written_elsewhere_after_the_agents_was_removed() {
    let work = "tail -3 parser.py >> app.py; sed -i 4,6d parser.py; git commit -qm gone parser.py";
    assert_authors(work, "app.py", &["baseline"; 4]);
}

#[test]
fn a_second_copy_in_the_same_file_is_not_the_agents() {
    let work = "tail -3 parser.py > ../block; echo 'between = True' | cat - ../block >> parser.py";
    assert_authors(work, "parser.py", &[&["Parse"; 6][..], &["baseline"; 4]].concat());
}

#[test]
fn a_block_that_a_teammate_moves_to_another_file_keeps_its_author() {
    let work = "tail -3 parser.py >> app.py; sed -i 4,6d parser.py; git commit -qam moved; echo 'more()' >> app.py";
    assert_authors(work, "app.py", &["baseline", "Parse", "Parse", "Parse", "baseline"]);
}

#[test]
fn a_file_that_is_renamed_before_a_squash_keeps_its_authors() {
    let work = "git mv parser.py reader.py; echo 'more()' >> reader.py; git reset -q --soft origin/main";
    assert_authors(work, "reader.py", &[&["Parse"; 6][..], &["baseline"]].concat());
}
