//! History outlives what happens to the folder, and to git's hooks.

use super::{add_line, calls};
use crate::rig::{Agent, Sandbox};

#[test]
fn history_follows_a_moved_folder() {
    for is_running in [true, false] {
        let mut sandbox = Sandbox::with(&[("a.txt", "end\n")]);
        let before = add_line(&mut Agent::start(&sandbox), "a.txt", "Before");
        sandbox.ok(&["daemon", if is_running { "start" } else { "stop" }]);
        let moved = sandbox.root.join("moved");
        std::fs::rename(std::mem::replace(&mut sandbox.work, moved.clone()), moved).unwrap();
        let after = add_line(&mut Agent::start(&sandbox), "a.txt", "After");
        assert_eq!(sandbox.authors("a.txt"), ["Before", "After", "baseline"]);
        assert_eq!(calls(&sandbox), [before, after]);
    }
}

#[test]
fn a_copy_starts_from_the_same_authors_and_goes_its_own_way() {
    Sandbox::with_each_barrier(&[("a.txt", "end\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        add_line(&mut agent, "a.txt", "Shared");
        sandbox.sh("cp -R . ../copy");
        add_line(&mut Agent::start_in(sandbox, sandbox.root.join("copy")), "a.txt", "In the copy");
        add_line(&mut agent, "a.txt", "In the original");
        assert_eq!(sandbox.authors("a.txt"), ["Shared", "In the original", "baseline"]);
        assert_eq!(sandbox.authors("../copy/a.txt"), ["Shared", "In the copy", "baseline"]);
    });
}

#[test]
fn a_copy_put_in_the_folders_place_is_watched_in_its_turn() {
    // In the second case the folder itself has no event.
    for replaced in ["outer/work", "outer"] {
        let mut sandbox = Sandbox::bare();
        sandbox.work = sandbox.root.join("outer/work");
        sandbox.write("d/a.txt", "end\n");
        sandbox.ok(&["init"]);
        add_line(&mut Agent::start(&sandbox), "d/a.txt", "Before");
        sandbox.sh(&format!("cd ../.. && mv {replaced} away && cp -R away {replaced}"));
        Agent::start(&sandbox).prompt("After").bash("echo b > d/b.txt");
        assert_eq!(sandbox.steps()[1]["files"][0], "d/b.txt");
        assert_eq!(sandbox.authors("d/a.txt"), ["Before", "baseline"]);
    }
}

#[test]
fn history_survives_git_clean_and_the_removal_of_the_folder() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        let id = Agent::start(sandbox).prompt("Write").write("a.txt", "a\n").id;
        sandbox.sh("git clean -qfdx && test ! -e .regent && rgt daemon stop");
        assert_eq!(calls(sandbox), [&id, "outside"]);
        sandbox.sh("cd .. && rm -rf work && mkdir work");
        assert_eq!(sandbox.json(&["blame", "a.txt", "--at", &id])["lines"][0]["prompt"], "Write");
        sandbox.write("b.txt", "b\n");
        assert_eq!(sandbox.json(&["status"])["files"], 1);
    });
}

/// The folder goes, or only all that is in it.
const REMOVALS: [&str; 2] = ["cd .. && rm -rf work && mkdir work && cd work", "find . -mindepth 1 -delete"];

#[test]
fn an_unrelated_repository_at_the_same_path_is_not_the_project() {
    let arrivals =
        ["git clone -q ../other .", "git init -q && touch o.txt && git add . && git commit -qm o", "git init -q"];
    for (removal, arrival) in REMOVALS.iter().cycle().zip(arrivals) {
        let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
        let (before, old) = (add_line(&mut Agent::start(&sandbox), "a.txt", "Before"), sandbox.json(&["status"]));
        sandbox.sh("git init -q ../other && cd ../other && echo o > o.txt && git add . && git commit -qm other");
        sandbox.sh(&format!("{removal} && {arrival}"));
        Agent::start(&sandbox).prompt("Unrelated").write("b.txt", "b\n");
        assert!(sandbox.fails(&["log"]).contains("rgt init"), "{arrival}");
        assert_eq!(sandbox.json(&["projects"])["projects"][0]["roots"][0]["exists"], false);
        sandbox.sh("git commit -q --allow-empty -m more && git worktree add -q ../linked && cd ../linked && ! rgt log");

        sandbox.ok(&["init", "--no-import"]);
        assert_ne!(sandbox.json(&["status"])["project"], old["project"]);
        assert!(calls(&sandbox).is_empty());
        let log = sandbox.sh(&format!(
            "mkdir -p ../old/.regent && cd ../old && echo {} > .regent/id && rgt log --json",
            old["project"]
        ));
        assert!(log.contains(&before) && !log.contains("b.txt") && !log.contains("o.txt"), "{log}");
    }
}

#[test]
fn a_new_clone_of_the_same_repository_keeps_its_history() {
    // The first shares its commits, and the second, which has none that regent has seen, its remote.
    let clones = ["git clone -q ../origin.git .", "git clone -q --depth 1 \"file://${PWD%/*}/origin.git\" ."];
    for (removal, clone) in REMOVALS.into_iter().zip(clones) {
        let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
        if clone.contains("--depth") {
            sandbox.sh("git remote add origin \"${PWD%/*}/origin.git\"");
        }
        add_line(&mut Agent::start(&sandbox), "a.txt", "Before");
        sandbox.sh(&format!("git commit -qam more && git clone -q --bare . ../origin.git && {removal} && {clone}"));
        add_line(&mut Agent::start(&sandbox), "a.txt", "After");
        assert_eq!(sandbox.authors("a.txt"), ["Before", "After", "baseline"], "{clone}");
    }
}

#[test]
fn a_folder_without_git_may_begin_a_repository_and_is_not_any_other() {
    for (change, stays) in [("true", true), (REMOVALS[0], false)] {
        let sandbox = Sandbox::bare();
        sandbox.ok(&["init"]);
        sandbox.sh(&format!("{change} && git init -q && git commit -q --allow-empty -m start && git clean -qfdx"));
        assert_eq!(sandbox.rgt(&["status"]).status.success(), stays);
    }
}

#[test]
fn commits_need_no_git_hook() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    sandbox.sh("git config core.hooksPath .husky");
    let mut agent = Agent::start(&sandbox);
    for text in ["One", "Two", "Three"] {
        add_line(&mut agent, "a.txt", text);
        agent.bash(&format!("git commit -qam {text}"));
    }
    assert_eq!(sandbox.authors("a.txt"), ["One", "Two", "Three", "baseline"]);
}

#[test]
fn sessions_share_one_copy_of_the_files() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    sandbox.sh("head -c 1000000 /dev/urandom > large.bin");
    for session in 0..20 {
        add_line(&mut Agent::start(&sandbox), "a.txt", &format!("Session {session}"));
    }
    assert!(sandbox.json(&["status"])["store_bytes"].as_u64().unwrap() < 1_100_000);
}
