//! Calls that run git: what is theirs, what they only bring back, and what somebody else does meanwhile.

use super::APP;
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
