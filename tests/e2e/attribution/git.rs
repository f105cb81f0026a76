//! Rule 2 and Recall: whatever git does, and whoever runs it, lines keep their authors.

use super::{APP, written};
use crate::rig::{Agent, Sandbox};

const FILES: &[(&str, &str)] = &[("app.py", APP), ("util.py", "import helper_module\n")];
const MIXED: [&str; 3] = ["agent_value = compute(1): Work", "pass: Work", "person_value = compute(2): outside"];
const THEIRS: &str = "git clone -q . ../mate && git remote add origin ../mate && cd ../mate \
    && sed -i '1i mate_value = compute(3)' app.py && git -c user.name=Other commit -qam theirs";

#[derive(Clone, Copy, Debug)]
enum Runner {
    Person,
    Agent,
    /// A person, while the daemon is stopped.
    Unseen,
}

/// Makes an agent's and a person's lines, runs the commands, and expects just those lines to have authors.
fn survives(before: &str, commands: &[&str]) {
    for (runner, barrier) in
        [(Runner::Person, "auto"), (Runner::Agent, "auto"), (Runner::Agent, "sweep"), (Runner::Unseen, "auto")]
    {
        println!("{runner:?}, {barrier}");
        let sandbox = Sandbox::configured(&format!("barrier = \"{barrier}\""), FILES);
        sandbox.sh(before);
        sandbox.steps();
        let mut agent = Agent::start(&sandbox);
        agent.prompt("Work").edit("app.py", "    return 1\n", "    return 1\nagent_value = compute(1)\npass\n");
        sandbox.sh("echo 'person_value = compute(2)' >> app.py");
        sandbox.steps();
        agent.prompt("Git");
        for command in commands {
            match runner {
                Runner::Person => drop((sandbox.sh(command), sandbox.steps())),
                Runner::Agent => drop(agent.bash(command)),
                Runner::Unseen => drop((sandbox.ok(&["daemon", "stop"]), sandbox.sh(command), sandbox.steps())),
            }
        }
        assert_eq!(written(&sandbox, "app.py"), MIXED);
    }
}

#[test]
fn stash_and_pop() {
    survives("", &["git stash -q", "git stash pop -q"]);
}

#[test]
fn an_untracked_file_in_a_stash() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Work").write("new.py", "agent_value = compute(1)\n");
        agent.prompt("Git").bash("git stash -qu");
        sandbox.sh("git stash pop -q && echo 'person_value = compute(2)' >> new.py");
        assert_eq!(sandbox.authors("new.py"), ["Work", "outside"]);
    });
}

#[test]
fn stash_pull_and_pop() {
    survives(THEIRS, &["git stash -q", "git pull -q origin main", "git stash pop -q"]);
}

#[test]
fn switch_away_and_back() {
    survives("git switch -qc feature", &["git commit -qam work", "git switch -q main", "git switch -q feature"]);
}

#[test]
fn reset_and_back() {
    survives("", &["git commit -qam work", "git reset -q --hard HEAD~", "git reset -q --hard ORIG_HEAD"]);
}

#[test]
fn amend() {
    survives("", &["git commit -qam work", "git commit -q --amend -m better"]);
}

#[test]
fn rebase() {
    survives(THEIRS, &["git commit -qam work", "git pull -q --rebase origin main"]);
}

#[test]
fn rebase_with_a_conflict() {
    let theirs = THEIRS.replace("'1i ", "'$a ");
    let resolve = "sed -i '/^[<=>]\\{7\\}/d' app.py";
    survives(
        &theirs,
        &[
            "git commit -qam work",
            "git pull -q --rebase origin main || true",
            resolve,
            "git add -A && git rebase --continue",
        ],
    );
}

#[test]
fn cherry_pick() {
    let away = "git switch -q --detach main && git pull -q origin main";
    survives(
        &format!("({THEIRS}); git switch -qc feature"),
        &["git commit -qam work", away, "git cherry-pick feature"],
    );
}

#[test]
fn revert_of_a_revert() {
    survives("", &["git commit -qam work", "git revert --no-edit HEAD", "git revert --no-edit HEAD"]);
}

#[test]
fn merge() {
    let away = "git switch -q main && git pull -q origin main";
    survives(
        &format!("({THEIRS}); git switch -qc feature"),
        &["git commit -qam work", away, "git merge -q --no-edit feature"],
    );
}

#[test]
fn squash() {
    let (away, squash) =
        ("git switch -q main && git pull -q origin main", "git merge -q --squash feature && git commit -qm all");
    survives(&format!("({THEIRS}); git switch -qc feature"), &["git commit -qam work", away, squash]);
}

#[test]
fn squash_on_the_server() {
    let server = "git -C ../mate pull -q --no-rebase --squash ../work feature && git -C ../mate commit -qm all";
    let commands =
        ["git commit -qam work", "git switch -q main", server, "git branch -qD feature", "git pull -q origin main"];
    survives(&format!("({THEIRS}); git switch -qc feature"), &commands);
}

#[test]
fn one_file_taken_from_a_branch() {
    survives(
        "git switch -qc feature",
        &["git commit -qam work", "git switch -q main", "git checkout -q feature -- app.py"],
    );
}

#[test]
fn autocrlf() {
    let commands =
        ["git commit -qam work", "git config core.autocrlf true && git switch -q main", "git switch -q feature"];
    survives("git switch -qc feature", &commands);
}

#[test]
fn hooks_that_another_tool_has_redirected() {
    survives("git config core.hooksPath .husky", &["git commit -qam work"]);
}

#[test]
fn what_is_written_and_committed_in_one_go_is_new_work() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent
            .prompt("Both")
            .bash("git switch -qc feature && sed -i 's/return 1/return 11/' app.py && git commit -qam work");
        sandbox.sh("sed -i 's/return 2/return 22/' app.py && git commit -qam mine");
        assert_eq!(written(sandbox, "app.py"), ["return 11: Both", "return 22: outside"]);

        sandbox.sh("echo 'patched_in = 1' >> util.py && git diff > ../patch && git checkout -q util.py");
        agent.prompt("Apply").bash("git apply ../patch");
        assert_eq!(written(sandbox, "util.py"), ["patched_in = 1: Apply"]);
    });
}

#[test]
fn two_interleaved_sessions_keep_their_lines_through_a_squash() {
    let sandbox = Sandbox::with(FILES);
    sandbox.sh(&format!("({THEIRS}); git switch -qc feature"));
    let mut agents = [Agent::start(&sandbox), Agent::start(&sandbox)];
    let (mut last, mut expected) = ("return 2".to_owned(), Vec::new());
    for n in 0..12 {
        let line = format!("value_{n} = compute({n})");
        agents[n % 2].prompt(&format!("Step {n}")).edit("app.py", &last, &format!("{last}\n{line}"));
        sandbox.sh("git commit -qam more");
        expected.push(format!("{line}: Step {n}"));
        last = line;
    }
    agents[0].prompt("Land").bash("git switch -q main && git pull -q origin main");
    agents[0].bash("git merge -q --squash feature && git commit -qm all");
    assert_eq!(written(&sandbox, "app.py"), expected);
}

#[test]
fn baseline_lines_show_what_git_blame_shows() {
    let sandbox = Sandbox::with(FILES);
    sandbox.sh(THEIRS);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Pull").bash("git pull -q origin main");
    agent.edit("app.py", "return 2", "return 22");
    for after in ["", "git commit -qam work", "git rebase -q --root --exec 'git commit -q --amend -m reworded'"] {
        sandbox.sh(after);
        let (lines, theirs) = (sandbox.blame("app.py"), sandbox.sh("git blame -l --root app.py"));
        let ours: Vec<&str> = lines[..7].iter().map(|line| line["commit"]["id"].as_str().unwrap()).collect();
        assert_eq!(ours, theirs.lines().take(7).map(|line| &line[..40]).collect::<Vec<_>>());
        assert_eq!(
            [&lines[0]["commit"]["author"], &lines[0]["origin"], &lines[7]["origin"]],
            ["Other", "baseline", "agent"]
        );
    }
}

#[test]
fn a_linked_worktree_comes_and_goes_and_its_lines_stay() {
    for place in ["../linked", ".claude/worktrees/linked"] {
        Sandbox::with_each_barrier(FILES, |sandbox| {
            let mut agent = Agent::start(sandbox);
            agent.prompt("Before").edit("app.py", "return 1", "return 'committed'");
            sandbox.sh("git commit -qam work && echo 'uncommitted = 1' >> util.py");
            agent.bash(&format!("git worktree add -q -b linked {place}"));
            let mut inside = Agent::start_in(sandbox, sandbox.work.join(place).canonicalize().unwrap());
            inside.prompt("Inside").edit("app.py", "return 2", "return 'from the worktree'");
            let both = ["return 'committed': Before", "return 'from the worktree': Inside"];
            assert_eq!(written(sandbox, &format!("{place}/app.py")), both);
            assert_eq!(written(sandbox, &format!("{place}/util.py")), [""; 0]);
            assert_eq!(written(sandbox, "app.py"), both[..1]);

            inside.bash("git commit -qam more");
            agent.prompt("Merge").bash(&format!("git worktree remove {place} && git merge -q linked"));
            assert_eq!(written(sandbox, "app.py"), both);
        });
    }
}

#[test]
fn nested_repositories_and_submodules_are_their_own() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent
            .prompt("Vendor")
            .bash("git clone -q . ../lib && git clone -q ../lib nested && git submodule -q add ../lib module");
        agent.bash(
            "echo 'inner = 1' >> nested/app.py && git -C nested commit -qam inner && echo 'outer = 1' >> util.py",
        );
        assert_eq!(written(sandbox, "util.py"), ["outer = 1: Vendor"]);
        let files: Vec<String> = sandbox.steps().iter().map(|step| step["files"].to_string()).collect();
        assert_eq!(files, ["[\".gitmodules\"]", "[\"util.py\"]"]);
        assert!(sandbox.fails(&["blame", "module/app.py"]).contains("a repository of its own"));

        sandbox.sh("cd module && rgt init --agent claude");
        agent.prompt("Inside").edit("module/app.py", "return 1", "return 'inner'");
        assert_eq!(written(sandbox, "module/app.py"), ["return 'inner': Inside"]);
    });
}

#[test]
fn a_restore_from_the_index() {
    survives("", &["git add -A", "git show HEAD:app.py > app.py", "git restore app.py"]);
}

#[test]
fn a_repository_that_keeps_its_refs_in_a_reftable() {
    let sandbox = Sandbox::bare();
    // Git has had reftables since 2.45, and older ones ignore the variable.
    sandbox.write("app.py", APP);
    sandbox.sh(
        "GIT_DEFAULT_REF_FORMAT=reftable git init -q && git add -A && git commit -qm start && rgt init --agent claude",
    );
    let mut agent = Agent::start(&sandbox);
    agent
        .prompt("Work")
        .bash("git switch -qc feature && sed -i 's/return 1/return 11/' app.py && git commit -qam work");
    for command in
        ["git switch -q main", "git switch -q feature", "echo 'more = 1' >> app.py", "git stash -q", "git stash pop -q"]
    {
        agent.prompt(command).bash(command);
    }
    assert_eq!(written(&sandbox, "app.py"), ["return 11: Work", "more = 1: echo 'more = 1' >> app.py"]);
}

#[test]
fn content_that_is_brought_back_and_committed_in_one_go() {
    let away = ["git commit -qam work", "git switch -q main"];
    for command in [
        "git merge -q --squash feature && git commit -qm all && git branch -qD feature",
        "git checkout -q feature && git reset -q --soft main && git commit -qm all",
    ] {
        survives("git switch -qc feature", &[away[0], away[1], command]);
    }
    for command in
        ["git revert -n HEAD && git commit -qm back", "git checkout -q HEAD~1 -- app.py && git commit -qm back"]
    {
        survives("", &["git commit -qam work", "git revert --no-edit HEAD", command]);
    }
}

#[test]
fn a_teammates_branch_that_is_squashed_and_deleted_unseen_is_not_outside() {
    // With git's own message the branch is known even after another fetch.
    for commit in ["git commit -qm squashed", "git commit -q; git fetch -q ../other main"] {
        let sandbox = Sandbox::with(&[("a.py", "first_line()\n")]);
        sandbox.sh("git clone -q . ../other; cd ../other; git switch -qc topic");
        sandbox.sh("cd ../other; echo 'written_by_a_teammate()' >> a.py; git commit -qam theirs");
        sandbox.without_daemon(|| {
            sandbox.sh("git fetch -q ../other topic:topic; git merge -q --squash topic");
            sandbox.sh(&format!("echo 'typed_by_hand_here()' >> a.py; git add a.py; {commit}; git branch -qD topic"));
        });
        assert_eq!(sandbox.authors("a.py"), ["baseline", "baseline", "outside"], "{commit}");
    }
}
