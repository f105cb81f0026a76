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
