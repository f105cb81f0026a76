//! Calls that run git: what is theirs, what they only bring back, and what somebody else does meanwhile.

use super::{APP, written};
use crate::rig::{Agent, Sandbox};

const FILES: &[(&str, &str)] = &[("app.py", APP), ("util.py", "import helper_module\n")];

#[test]
fn a_deletion_that_a_stash_brings_back_is_the_pops_and_can_be_reverted() {
    for command in [
        "rm util.py",
        "git rm -q util.py",
        "cat app.py util.py > both.py && rm app.py util.py",
        "git mv app.py new.py",
        "mv app.py new.py",
    ] {
        Sandbox::with_each_barrier(FILES, |sandbox| {
            let mut agent = Agent::start(sandbox);
            agent.prompt("Remove").bash(command);
            agent.prompt("Stash").bash("git stash -q");
            agent.bash("git stash pop -q");
            assert!(sandbox.steps().iter().all(|step| step["tool"] == "Bash"), "{command}");
            sandbox.ok(&["revert", "--session", "@"]);
            assert_eq!(sandbox.sh("ls; cat *.py"), format!("app.py\nutil.py\n{APP}{}", FILES[1].1), "{command}");
        });
    }
}

#[test]
fn a_deletion_that_a_squash_brings_is_the_calls_and_a_persons_is_not() {
    let sandbox = Sandbox::with(FILES);
    sandbox.sh("git switch -qc feature && git rm -q util.py && git commit -qm less && git switch -q main");
    let mut agent = Agent::start(&sandbox);
    let call = agent.prompt("Squash").begin_bash("git merge -q --squash feature");
    sandbox.sh("rm app.py");
    agent.finish_bash(&call, 0);
    let step = sandbox.steps().into_iter().find(|step| step["tool"] == "Bash").unwrap();
    assert_eq!(step["files"].to_string(), "[\"util.py\"]");
}

#[test]
fn a_committed_file_that_is_printed_or_unpacked_keeps_its_origins() {
    for (command, path) in [
        ("git show feature:app.py > old.py", "old.py"),
        ("git show feature:./app.py >> util.py", "util.py"),
        ("git show feature:app.py > old.py && sed -i 1d old.py && git add old.py", "old.py"),
        ("B=$(git rev-parse feature); git show $B:app.py > old.py", "old.py"),
        ("git archive feature app.py | tar x", "app.py"),
    ] {
        let sandbox = Sandbox::with(FILES);
        sandbox.sh("git switch -qc feature");
        let mut agent = Agent::start(&sandbox);
        agent.prompt("Work").edit("app.py", "return 1", "return compute(1)");
        sandbox.sh("git commit -qam work && git switch -q main");
        agent.prompt("Git").bash(command);
        assert_eq!(written(&sandbox, path), ["return compute(1): Work"], "{command}");
    }
}

#[test]
fn a_revision_that_only_the_shell_knows_brings_no_new_work() {
    let sandbox = Sandbox::with(FILES);
    sandbox.sh("sed -i 3,4d app.py && git commit -qam less && git commit -q --allow-empty -m nothing");
    Agent::start(&sandbox).prompt("Git").bash("B=$(git rev-parse HEAD~2); git show $B:app.py > app.py");
    assert_eq!(written(&sandbox, "app.py"), [""; 0]);
}

#[test]
fn a_save_during_a_commit_without_hooks_is_the_persons() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Work").edit("app.py", "return 1", "return compute(1)");
        let call = agent.begin_bash("git commit -qm work app.py");
        sandbox.sh("echo 'person_value = 2' >> util.py");
        agent.finish_bash(&call, 0);
        sandbox.ok(&["revert", "--session", "@"]);
        assert_eq!(written(sandbox, "util.py"), ["person_value = 2: outside"]);
    });
}

#[test]
fn what_a_commits_hook_writes_is_the_calls_wherever_the_hook_is() {
    for (folder, setup, git) in [
        (".git/hooks", "true", "git"),
        (".husky/_", "git config core.hooksPath .husky/_", "git"),
        (".husky/_", "git config core.hooksPath .husky/_", "git -C sub"),
        ("~/hooks", "git config --global core.hooksPath '~/hooks'", "git"),
        ("../hooks", "true", "git -c core.hooksPath=../hooks"),
    ] {
        let sandbox = Sandbox::with(FILES);
        let hook = format!("{folder}/pre-commit");
        sandbox.sh(&format!("{setup}; mkdir -p sub {folder}; echo 'echo hooked = 1 >> util.py' > {hook}"));
        sandbox.sh(&format!("chmod +x {hook}"));
        Agent::start(&sandbox).prompt("Commit").bash(&format!("{git} commit -q --allow-empty -m work"));
        assert_eq!(written(&sandbox, "util.py"), ["hooked = 1: Commit"], "{folder}, {git}");
    }
}

#[test]
fn what_is_written_to_resolve_a_rebase_is_new_work() {
    let resolve = "sed -i '/^[<=>]/d' app.py && echo 'resolved_value = compute(3)' >> app.py \
        && git add -A && git rebase --continue";
    for commands in
        [vec!["git rebase feature".to_owned(), resolve.into()], vec![format!("git rebase feature; {resolve}")]]
    {
        Sandbox::with_each_barrier(FILES, |sandbox| {
            sandbox.without_daemon(|| {
                sandbox.sh("git switch -qc feature && sed -i 's/return 1/return theirs(1)/' app.py");
                sandbox.sh("git commit -qam theirs && git switch -q main");
            });
            let mut agent = Agent::start(sandbox);
            agent.prompt("Work").edit("app.py", "return 1", "return compute(1)");
            sandbox.sh("git commit -qam work");
            agent.prompt("Rebase");
            commands.iter().for_each(|command| drop(agent.bash(command)));
            assert_eq!(written(sandbox, "app.py"), ["return compute(1): Work", "resolved_value = compute(3): Rebase"]);
        });
    }
}

#[test]
fn what_a_call_spells_out_and_stashes_is_its_work_when_it_comes_back() {
    let write = "cat >> app.py <<'E'\nstated_value = compute(3)\npass\nE\ngit stash -q";
    let expected = ["return earlier_value(1): Work", "stated_value = compute(3): Stash", "pass: Stash"];
    for is_seen_between in [false, true] {
        Sandbox::with_each_barrier(FILES, |sandbox| {
            sandbox.sh("git clone -q . ../mate && cd ../mate && sed -i '1i mate_value = compute(4)' app.py");
            sandbox.sh("git -C ../mate commit -qam theirs");
            let mut agent = Agent::start(sandbox);
            agent.prompt("Work").edit("app.py", "return 1", "return earlier_value(1)");
            let back = "git pull -q ../mate main; git stash pop -q; grep 'mate_value = compute(4)' app.py";
            let call = agent.prompt("Stash").begin_bash(&format!("{write}; {back}"));
            sandbox.sh(write);
            if is_seen_between {
                sandbox.steps();
            }
            sandbox.sh(back);
            agent.end(&call, serde_json::json!({"tool_response": {}}));
            assert_eq!(written(sandbox, "app.py"), expected, "{is_seen_between}");
        });
    }
}

#[test]
fn a_persons_restore_from_the_index_brings_back_staged_and_committed_lines() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Work").edit("app.py", "return 1", "return compute(1)");
        sandbox.sh("git add -A");
        agent.prompt("Cut").bash("sed -i 3,6d app.py");
        sandbox.sh("git restore app.py");
        assert_eq!(written(sandbox, "app.py"), ["return compute(1): Work"]);
    });
}

#[test]
fn committed_lines_that_were_pasted_and_then_cut_are_not_the_movers_after_a_rebase() {
    let block = String::from_iter((1..5).map(|number| format!("committed_{number} = compute({number})\n")));
    let target = String::from_iter((1..9).map(|number| format!("target_{number} = 0\n")));
    let sandbox = Sandbox::with(&[("a.py", &format!("stays = 1\n{block}")), ("b.py", &target)]);
    sandbox.sh("git switch -qc other && sed -i 1d b.py && git commit -qam other && git switch -q -; rgt status");
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Move").edit("b.py", "target_8 = 0\n", &format!("target_8 = 0\n{block}"));
    agent.edit("a.py", &block, "");
    agent.stop();
    sandbox.sh("git commit -qam moved && git switch -q other; rgt status; git cherry-pick @{-1}");
    assert_eq!(sandbox.authors("b.py")[7..], ["baseline"; 4]);
}
