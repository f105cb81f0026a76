//! What users of other tools have reported of their undo.

use super::{numbered, picture};
use crate::rig::{Agent, Sandbox};

#[test]
fn edits_made_only_through_the_shell_are_rewound() {
    Sandbox::with_each_barrier(&[("a.py", "x = 1\n")], |sandbox| {
        let (mut agent, before) = (Agent::start(sandbox), picture(&sandbox.work));
        let start = agent.prompt("Use the shell").bash("ls");
        agent.bash("sed -i.bak 's/1/2/' a.py && rm a.py.bak");
        agent.bash("cat > b.py <<'END'\ny = 2\nEND");
        assert_eq!([sandbox.authors("a.py"), sandbox.authors("b.py")], [["Use the shell"]; 2]);
        sandbox.ok(&["rewind", &start.id]);
        assert_eq!(picture(&sandbox.work), before);
        assert_eq!(sandbox.authors("a.py"), ["baseline"]);
    });
}

#[test]
fn an_untracked_file_that_the_agent_removed_comes_back_with_its_mode() {
    let sandbox = Sandbox::with(&[]);
    sandbox.sh(r"printf 'mine\r\n\377no end' > notes.txt && chmod 750 notes.txt");
    let before = picture(&sandbox.work);
    let removal = Agent::start(&sandbox).prompt("Tidy up").bash("rm notes.txt");
    sandbox.ok(&["rewind", "--before", &removal.id]);
    assert_eq!(picture(&sandbox.work), before);
}

#[test]
fn a_file_that_is_now_read_only_comes_back_with_the_others() {
    let sandbox = Sandbox::with(&[("a", "old\n"), ("b", "old\n"), ("c", "old\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Change three");
    ["a", "b", "c"].iter().for_each(|name| drop(agent.write(name, "new\n")));
    sandbox.sh("chmod 440 b");
    sandbox.ok(&["revert", "--turn", "@"]);
    assert_eq!(sandbox.sh("cat a b c; ls -l b | cut -c1-10"), "old\nold\nold\n-r--r-----\n");
}

#[test]
fn rewinding_works_without_git() {
    let sandbox = Sandbox::bare();
    sandbox.write("a.txt", "old\n");
    sandbox.ok(&["init", "--agent", "claude"]);
    Agent::start(&sandbox).prompt("Edit").edit("a.txt", "old", "new");
    sandbox.ok(&["rewind", "@", "--before"]);
    assert_eq!(sandbox.read("a.txt"), "old\n");
}

#[test]
fn taking_back_one_session_keeps_the_others_line_in_the_same_file() {
    let sandbox = Sandbox::with(&[("a.txt", &numbered(50))]);
    let (mut first, mut second) = (Agent::start(&sandbox), Agent::start(&sandbox));
    first.prompt("A").edit("a.txt", "line 2.", "by A");
    second.prompt("B").edit("a.txt", "line 40.", "by B");
    sandbox.ok(&["revert", "--session", &first.session[..8]]);
    assert_eq!(sandbox.read("a.txt"), numbered(50).replace("line 40.", "by B"));
    let authors = sandbox.authors("a.txt");
    assert_eq!([&authors[1], &authors[39]], ["baseline", "B"]);
}

#[test]
fn the_third_of_six_prompts_is_previewed_and_reverted_alone() {
    let sandbox = Sandbox::with(&[("a.txt", &numbered(60))]);
    let mut agent = Agent::start(&sandbox);
    let edit = |n| agent.prompt(&format!("Prompt {n}")).edit("a.txt", &format!("line {n}0."), &format!("hunk {n}"));
    let calls = Vec::from_iter((1..=6).map(edit));
    let (before, steps) = (sandbox.read("a.txt"), sandbox.steps());
    let preview = sandbox.json(&["revert", "--turn", &calls[2].id, "--dry-run"]);
    let diff = preview["diff"].as_str().unwrap();
    assert!(diff.contains("-hunk 3\n+line 30.\n") && diff.matches("@@ -").count() == 1, "{diff}");
    assert_eq!((sandbox.read("a.txt"), sandbox.steps()), (before.clone(), steps));
    sandbox.ok(&["revert", "--turn", &calls[2].id]);
    assert_eq!(sandbox.read("a.txt"), before.replace("hunk 3", "line 30."));
    let authors = Vec::from_iter(sandbox.authors("a.txt").into_iter().skip(9).step_by(10));
    assert_eq!(authors, ["Prompt 1", "Prompt 2", "baseline", "Prompt 4", "Prompt 5", "Prompt 6"]);
}

#[test]
fn later_commits_and_all_else_of_git_stay() {
    let sandbox = Sandbox::with(&[("a.txt", "zero\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("One").edit("a.txt", "zero", "one");
    agent.prompt("Two").edit("a.txt", "one", "two");
    sandbox.sh("git commit -qam two");
    let git = picture(&sandbox.work.join(".git"));
    sandbox.ok(&["rewind", &first.id]);
    assert_eq!((sandbox.read("a.txt"), sandbox.authors("a.txt")), ("one\n".into(), vec!["One".into()]));
    sandbox.ok(&["undo"]);
    assert_eq!(picture(&sandbox.work.join(".git")), git);
}
