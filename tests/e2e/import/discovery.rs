//! Finding a project's transcripts in the agents' own folders.

use serde_json::json;

use super::{Past, commit};
use crate::rig::{Sandbox, column};

const CODE: &str = "first_function()\n";

fn keep(sandbox: &Sandbox, past: &Past) {
    past.save(sandbox, &sandbox.home.join(".claude/projects/any"));
}

fn sessions(sandbox: &Sandbox) -> Vec<String> {
    let mut ids = Vec::from_iter(
        column(sandbox.json(&["sessions"])["sessions"].as_array().unwrap(), "session").into_iter().map(String::from),
    );
    ids.sort();
    ids
}

#[test]
fn init_imports_this_projects_sessions_and_ends_with_a_line_to_ask_about() {
    let sandbox = Sandbox::bare();
    ["pkg/a.py", "pkg/b.py", "pkg/c.py"].iter().for_each(|name| sandbox.write(name, CODE));
    commit(&sandbox, 0);
    sandbox.sh("git worktree add -q ../linked && git init -q ../work-other");
    keep(&sandbox, Past::at("subfolder", sandbox.work.join("pkg")).prompt("Below").write("a.py", CODE));
    keep(&sandbox, Past::at("worktree", sandbox.root.join("linked")).prompt("Beside").write("pkg/b.py", CODE));
    keep(&sandbox, Past::at("above", &sandbox.root).prompt("Above").write("work/pkg/c.py", CODE));
    keep(&sandbox, Past::at("only-talk", &sandbox.root).prompt("What is in work/pkg?"));
    keep(&sandbox, Past::at("other", sandbox.root.join("work-other")).prompt("Private").write("pkg/a.py", CODE));

    assert_eq!(sandbox.json(&["init", "--no-import"])["imported"], json!(null));
    assert!(sessions(&sandbox).is_empty());
    let said = sandbox.sh("cd pkg && rgt init");
    assert!(
        said.contains("can already explain 3 lines") && said.lines().last().unwrap().contains("rgt why a.py:1"),
        "{said}"
    );
    assert_eq!(sessions(&sandbox), ["above", "subfolder", "worktree"]);
    assert_eq!(
        ["a", "b", "c"].map(|name| sandbox.authors(&format!("pkg/{name}.py"))),
        [["Below"], ["Beside"], ["Above"]]
    );

    let named = sandbox.json(&[
        "import",
        "../home/.claude/projects/any/other.jsonl",
        "../home/.claude/projects/any/above.jsonl",
    ]);
    assert!(named["skipped"][0]["reason"].as_str().unwrap().contains("another repository"));
}

#[test]
fn init_all_takes_every_repository_that_has_transcripts() {
    let sandbox = Sandbox::bare();
    sandbox.write("pkg/a.py", CODE);
    commit(&sandbox, 0);
    ["../second/b.py", "../plain/c.py", "../home/.ssh/key"].iter().for_each(|name| sandbox.write(name, CODE));
    sandbox.sh("git init -q ../second && git init -q ../home/.ssh");
    keep(&sandbox, Past::at("plain", sandbox.root.join("plain")).prompt("Anywhere"));
    keep(&sandbox, Past::at("keys", sandbox.home.join(".ssh")).prompt("Fix my key"));
    keep(&sandbox, Past::at("one", sandbox.work.join("pkg")).prompt("One").write("a.py", CODE));
    keep(&sandbox, Past::at("two", sandbox.root.join("second")).prompt("Two").write("b.py", CODE));
    keep(&sandbox, Past::at("home", &sandbox.home).prompt("At home"));
    keep(&sandbox, Past::new("gone").prompt("Elsewhere"));
    let report: serde_json::Value = serde_json::from_str(&sandbox.sh("cd && rgt init --all --json")).unwrap();
    assert_eq!(report["workspaces"].as_array().unwrap().len(), 2);
    assert_eq!([sandbox.authors("pkg/a.py"), sandbox.authors("../second/b.py")], [["One"], ["Two"]]);
}
