//! Taking back calls that ran git: what it brought in stays, and what it threw away comes back.

use super::{left, numbered, picture, refused};
use crate::rig::{Agent, Sandbox};

const TYPED: &str = "typed_by_a_person = 1\n";
const PUSHED: &str = "pushed_by_a_teammate = 2";

fn project() -> Sandbox {
    Sandbox::with(&[("a.txt", &numbered(9)), ("b.txt", &numbered(3))])
}

/// The branch `other` changes a.txt, removes a line of b.txt and adds c.txt.
fn with_a_teammate() -> Sandbox {
    let sandbox = project();
    sandbox.sh("git clone -q . ../mate");
    sandbox.write("../mate/a.txt", numbered(9).replace("line 5.", PUSHED));
    sandbox.write("../mate/b.txt", numbered(2));
    sandbox.sh("cd ../mate; echo a whole new file > c.txt; git add .; git commit -qm mate");
    sandbox.sh("git fetch -q ../mate HEAD:other");
    sandbox
}

fn type_a_line(sandbox: &Sandbox) {
    sandbox.write("a.txt", sandbox.read("a.txt") + TYPED);
    sandbox.blame("a.txt");
}

#[test]
fn a_persons_stash_that_a_call_popped_stays_unless_that_step_is_named() {
    let sandbox = project();
    type_a_line(&sandbox);
    sandbox.sh("git stash -q; rgt blame a.txt");
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Start").write("new.txt", "new\n");
    let pop = agent.prompt("Go on").bash("git stash pop -q");
    agent.edit("a.txt", "line 2.", "edited by the agent");
    let session = &agent.session;
    for command in [&["revert", "--session", session][..], &["revert", "--turn", "@"], &["rewind", &first.id]] {
        assert_eq!(left(&sandbox.json(command)), ["a.txt brought"]);
        assert_eq!(sandbox.read("a.txt"), numbered(9) + TYPED);
        sandbox.ok(&["undo"]);
    }
    sandbox.ok(&["revert", "--session", session, "--force"]);
    assert_eq!(sandbox.read("a.txt"), numbered(9));
    sandbox.sh(&format!("rgt undo; rgt revert --session @; rgt revert {}; rgt fsck", pop.id));
    assert_eq!(sandbox.read("a.txt"), numbered(9));
}

#[test]
fn a_teammates_commits_stay() {
    for command in ["git pull -q . other", "git checkout -q other", "git cherry-pick other"] {
        let sandbox = with_a_teammate();
        let mut agent = Agent::start(&sandbox);
        agent.prompt("Update").bash(command);
        assert_eq!(sandbox.json(&["revert", "--turn", "@"])["status"], "unchanged", "{command}");
        agent.edit("a.txt", "line 2.", "edited by the agent");
        let result = sandbox.json(&["revert", "--session", "@"]);
        assert_eq!(left(&result), ["a.txt brought", "b.txt brought", "c.txt brought"], "{command}");
        assert_eq!(sandbox.sh("git status --short"), "", "{command}");
    }
}

#[test]
fn work_that_git_threw_away_comes_back() {
    let commands =
        ["reset -q --hard", "reset -q --hard HEAD~1", "checkout -- a.txt", "checkout a.txt", "clean -fq", "stash -uq"];
    for command in commands {
        let sandbox = with_a_teammate();
        sandbox.sh("git merge -q other; echo untracked > notes.txt");
        type_a_line(&sandbox);
        let before = picture(&sandbox.work);
        Agent::start(&sandbox).prompt("Tidy").bash(&format!("git {command}"));
        assert!(left(&sandbox.json(&["revert", "--session", "@"])).is_empty(), "{command}");
        assert_eq!(picture(&sandbox.work), before, "{command}");
    }
}

#[test]
fn a_sessions_own_stash_is_taken_back_whole_also_around_a_pull() {
    for between in ["true", "git pull -q . other"] {
        let sandbox = with_a_teammate();
        type_a_line(&sandbox);
        let mut agent = Agent::start(&sandbox);
        agent.prompt("Work").edit("a.txt", "line 2.", "edited by the agent");
        agent.write("new.txt", "written by the agent\n");
        for command in ["git stash -uq", between, "git stash pop -q"] {
            agent.bash(command);
        }
        let result = sandbox.json(&["revert", "--session", "@"]);
        assert_eq!(left(&result).is_empty(), between == "true", "{result}");
        assert_eq!(sandbox.read("a.txt"), sandbox.sh("git show HEAD:a.txt") + TYPED);
        assert_eq!(sandbox.sh("git status --short"), " M a.txt\n");
    }
}

#[test]
fn a_change_that_both_brings_and_writes_or_loses_needs_force() {
    for command in ["git checkout -qf other", "git stash -q; git checkout -q other; echo the agent adds this >> a.txt"]
    {
        let sandbox = with_a_teammate();
        type_a_line(&sandbox);
        let before = picture(&sandbox.work);
        Agent::start(&sandbox).prompt("Switch").bash(command);
        assert_eq!(refused(&sandbox, &["revert", "--turn", "@"]).0["obstacles"][0]["because"], "mixed");
        sandbox.ok(&["revert", "--turn", "@", "--force"]);
        assert_eq!(picture(&sandbox.work), before);
    }
}

#[test]
fn a_rename_is_taken_back_after_a_stash_and_its_pop() {
    let sandbox = project();
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Rename").bash("git mv a.txt new.txt");
    sandbox.write("new.txt", numbered(9) + TYPED);
    sandbox.blame("new.txt");
    agent.prompt("Try").bash("git stash -q");
    agent.bash("git stash pop -q");
    agent.bash("echo x > x.txt");
    sandbox.sh("rgt revert --turn @; rgt revert --session @");
    assert_eq!((sandbox.sh("ls"), sandbox.read("a.txt")), ("a.txt\nb.txt\n".into(), numbered(9) + TYPED));
}

#[test]
fn a_copy_out_of_a_commit_is_taken_back() {
    let sandbox = with_a_teammate();
    let before = picture(&sandbox.work);
    Agent::start(&sandbox).prompt("Compare").bash("git show other:a.txt > theirs.txt; git show other:b.txt > b.txt");
    sandbox.ok(&["revert", "--turn", "@"]);
    assert_eq!(picture(&sandbox.work), before);
}
