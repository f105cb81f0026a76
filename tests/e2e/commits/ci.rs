//! The recipes of docs/ci.md, run as they are written, each time in a fresh clone with an empty home.

use super::report::branch;
use crate::rig::Sandbox;

const MANUAL: &str = include_str!("../../../docs/ci.md");

/// Stands in for GitHub: it keeps one comment, and logs each call.
const GH: &str = r#"#!/bin/sh -e
echo "$*" | grep -o 'P[A-Z]* repos/[^ ]*' >> "$HOST/calls" || true
for word; do case $word in
    body=@*) cp "${word#body=@}" "$HOST/comment" ;;
    --paginate) if [ -f "$HOST/comment" ]; then echo 77; fi ;;
esac; done
"#;

/// The author's sandbox, whose branch and records are on `../origin.git`.
fn published() -> Sandbox {
    let author = branch();
    author.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -q origin main tax
         rgt push --yes");
    author
}

fn runner(author: &Sandbox, options: &str) -> Sandbox {
    let runner = Sandbox::bare();
    std::fs::remove_file(runner.home.join(".gitconfig")).unwrap();
    runner
        .sh(&format!("git clone -q {options} file://{}/origin.git .; git checkout -q --detach", author.root.display()));
    runner
}

/// The script of one step of the workflow.
fn step(name: &str) -> String {
    let script = MANUAL.split_once(&format!("- name: {name}\n")).unwrap().1.split_once("run: |\n").unwrap().1;
    Vec::from_iter(script.lines().map_while(|line| line.strip_prefix("          "))).join("\n")
}

#[track_caller]
fn assert_tells_the_branch(report: &str) {
    for part in
        ["Add tax, as @alice asks in #12", "- `tax.py` 1-4", "- `shop.py` 2", "shared by `Test`", "| No record | 1 |"]
    {
        assert!(report.contains(part), "{part} is not in {report}");
    }
}

#[test]
fn the_workflow_posts_one_comment_and_then_updates_it() {
    let author = published();
    for _ in 0..2 {
        let runner = runner(&author, "--branch tax");
        runner.write("../bin/gh", GH);
        let (host, temporary) = (author.root.display(), runner.root.display());
        runner.sh(&format!(
            "chmod +x ../bin/gh; export HOST={host}; RUNNER_TEMP={temporary}; GITHUB_STEP_SUMMARY={temporary}/summary
             GITHUB_BASE_REF=main; GITHUB_REPOSITORY=team/shop; PULL=5\n{}\n{}",
            step("Write the report"),
            step("Post or update the comment"),
        ));
        assert_eq!(runner.read("../summary"), author.read("../comment"));
    }
    assert_eq!(
        author.read("../calls"),
        "POST repos/team/shop/issues/5/comments\nPATCH repos/team/shop/issues/comments/77\n"
    );
    let comment = author.read("../comment");
    assert_tells_the_branch(&comment);
    assert!(MANUAL.contains(&format!("startswith(\"{}\")", comment.lines().next().unwrap())));
}

#[test]
fn any_runner_gets_the_report_from_a_shallow_clone_of_one_branch() {
    let author = published();
    let runner = runner(&author, "--depth 1 --branch tax");
    let script = MANUAL.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    runner.sh(&format!("BASE=main\n{script}"));
    assert_tells_the_branch(&runner.read("report.md"));
    let rows = runner.ok(&["export", "--only", "steps,messages"]);
    // Two calls, their two changes, and two prompts.
    assert_eq!(rows.matches(r#""shared_by":"Test""#).count(), 6, "{rows}");
}
