//! Transcripts that Entire keeps in git.

use serde_json::json;

use super::{Past, commit, git_runs};
use crate::rig::{Sandbox, column};

const ONE: &str = "fn parse_header(input: &str) -> Header {\n    Header::from_first_line(input)\n}\n";
const TWO: &str = "fn render_footer(page: &Page) -> String {\n    page.footer.join(\" | \")\n}\n";
const BRANCH: &str = "refs/heads/entire/checkpoints/v1";

fn repository() -> Sandbox {
    let sandbox = Sandbox::bare();
    sandbox.write("one.rs", ONE);
    sandbox.write("two.rs", TWO);
    commit(&sandbox, 1);
    sandbox
}

/// Adds a session's folder to the ref, with its transcript in these parts.
fn checkpoint(sandbox: &Sandbox, reference: &str, folder: &str, session: &str, parts: &[&str]) {
    let tree = sandbox.root.join("trees").join(reference);
    let metadata = json!({"session_id": session, "agent": "Gemini CLI"});
    sandbox.write(tree.join(folder).join("metadata.json"), metadata.to_string());
    for (number, part) in parts.iter().enumerate() {
        let name = if number == 0 { "full.jsonl".into() } else { format!("full.jsonl.{number:03}") };
        sandbox.write(tree.join(folder).join(name), part);
    }
    sandbox.sh(&format!(
        "export GIT_DIR=$PWD/.git GIT_INDEX_FILE={0}.index; cd {0}; git --work-tree=. add -A
         git update-ref {reference} $(git commit-tree -m checkpoint $(git write-tree))",
        tree.display()
    ));
}

#[test]
fn init_finds_the_longest_copy_and_a_later_import_only_what_is_new() {
    let (sandbox, mut past) = (repository(), Past::new("s1"));
    let short = past.prompt("parse it").text();
    let long = past.write("one.rs", ONE).text();
    checkpoint(&sandbox, BRANCH, "0a/0000000001/0", "2026-01-31-s1", &[&long]);
    checkpoint(&sandbox, BRANCH, "ff/0000000002/0", "s1", &[&short]);
    let before = sandbox.sh("git for-each-ref; git status --porcelain");
    let imported = &sandbox.json(&["init", "--agent", "claude"])["imported"];
    assert_eq!(imported["agents"], json!([{"agent": "claude", "sessions": 1, "steps": 1, "known": 0}]));
    assert_eq!(imported["bytes"], long.len());
    assert_eq!(sandbox.authors("one.rs"), ["parse it"; 3]);
    assert_eq!(sandbox.sh("git for-each-ref; git status --porcelain"), before);

    let again = sandbox.json(&["import"]);
    assert_eq!((&again["bytes"], &again["agents"][0]["known"]), (&json!(0), &json!(1)));

    let longer = past.prompt("now the footer").write("two.rs", TWO).text();
    checkpoint(&sandbox, BRANCH, "77/0000000003/1", "s1", &[&longer]);
    assert_eq!(sandbox.json(&["import"])["agents"][0]["steps"], 1);
    assert_eq!(sandbox.authors("two.rs"), ["now the footer"; 3]);
    let said = sandbox.ok(&["transcript", "s1"]);
    assert_eq!((said.matches("parse it").count(), said.matches("now the footer").count()), (1, 1), "{said}");
}

#[test]
fn lines_are_looked_for_again_only_when_something_has_changed() {
    let sandbox = repository();
    checkpoint(
        &sandbox,
        BRANCH,
        "0a/0000000001/0",
        "s1",
        &[&Past::new("s1").prompt("parse it").write("one.rs", ONE).text()],
    );
    sandbox.ok(&["init", "--agent", "claude"]);
    let dates_lines =
        || git_runs(&sandbox, || drop(sandbox.ok(&["import"]))).iter().any(|run| run.contains("--full-diff"));
    assert!(!dates_lines());
    sandbox.write("three.rs", ONE);
    assert_eq!([dates_lines(), dates_lines()], [true, false]);
}

#[test]
fn a_remote_branch_a_ref_of_its_own_and_a_split_transcript_are_read() {
    let sandbox = repository();
    let first = Past::new("s1").prompt("parse it").write("one.rs", ONE).text();
    let (start, rest) = first.split_once('\n').unwrap();
    checkpoint(&sandbox, "refs/remotes/origin/entire/checkpoints/v1", "0a/0000000001/0", "s1", &[start, rest]);
    let second = Past::new("s2").prompt("render it").write("two.rs", TWO).text();
    checkpoint(&sandbox, "refs/entire/checkpoints/7K/01JB0000000000000000000A7K", "0", "s2", &[&second]);
    checkpoint(&sandbox, "refs/entire/checkpoints/8K/01JB0000000000000000000A8K", "0", "s3", &["no transcript\n"]);
    let imported = &sandbox.json(&["init", "--agent", "claude"])["imported"];
    assert_eq!([sandbox.authors("one.rs"), sandbox.authors("two.rs")], [["parse it"; 3], ["render it"; 3]]);
    assert_eq!(
        column(imported["skipped"].as_array().unwrap(), "path"),
        ["refs/entire/checkpoints/8K/01JB0000000000000000000A8K:0/full.jsonl"]
    );
}

#[test]
fn a_session_that_is_also_in_the_agents_folder_is_one_session() {
    let (sandbox, folder) = (repository(), ".claude/projects/work");
    let mut past = Past::at("s1", &sandbox.work);
    checkpoint(&sandbox, BRANCH, "0a/0000000001/0", "s1", &[&past.prompt("parse it").write("one.rs", ONE).text()]);
    past.write("two.rs", TWO).save(&sandbox, &sandbox.home.join(folder));
    let imported = &sandbox.json(&["init", "--agent", "claude"])["imported"];
    assert_eq!(imported["agents"], json!([{"agent": "claude", "sessions": 1, "steps": 2, "known": 0}]));
    assert_eq!(sandbox.ok(&["transcript", "s1"]).matches("parse it").count(), 1);
    assert_eq!(
        sandbox.json(&["import"])["agents"],
        json!([{"agent": "claude", "sessions": 0, "steps": 0, "known": 1}])
    );
}

#[test]
fn sessions_whose_rows_do_not_name_them_are_kept_apart() {
    let sandbox = repository();
    for id in ["c1", "c2"] {
        let text = format!("<user_query>task {id}</user_query>");
        let row = json!({"role": "user", "message": {"content": [{"type": "text", "text": text}]}});
        checkpoint(&sandbox, BRANCH, &format!("{id}/0000000001/0"), id, &[&format!("{row}\n")]);
    }
    sandbox.ok(&["init", "--agent", "claude"]);
    assert!(["c1", "c2"].iter().all(|id| sandbox.ok(&["transcript", id]).contains(&format!("task {id}"))));
}

#[test]
fn only_what_a_transcript_on_this_machine_has_too_is_pushed() {
    let (sandbox, mut mine) = (repository(), Past::new("mine"));
    mine.cwd.clone_from(&sandbox.work);
    mine.prompt("my own request").write("one.rs", ONE).save(&sandbox, &sandbox.home.join(".claude/projects/work"));
    let continued = mine.prompt("a colleague goes on").write("two.rs", TWO).text();
    checkpoint(&sandbox, BRANCH, "0a/0000000001/0", "mine", &[&continued]);
    let three = "fn third_of_the_files() {\n    written_by_a_colleague()\n}\n";
    let theirs = Past::new("theirs").prompt("a colleague asks").write("three.rs", three).text();
    checkpoint(&sandbox, BRANCH, "0b/0000000002/0", "theirs", &[&theirs]);
    sandbox.write("three.rs", three);
    commit(&sandbox, 1);
    sandbox.sh("git init -q --bare ../public.git && git remote add origin ../public.git && git push -q origin HEAD");
    sandbox.ok(&["init", "--agent", "claude"]);
    assert_eq!(sandbox.authors("three.rs"), ["a colleague asks"; 3]);

    sandbox.ok(&["push", "--yes", "--level", "full"]);
    let sent = sandbox.sh("git -C ../public.git cat-file --batch-all-objects --batch");
    assert!(sent.contains("my own request") && !sent.contains("a colleague"), "{sent}");
    assert!(sandbox.fails(&["bundle", "theirs", "--dry-run"]).contains("Entire's checkpoints"));
}
