//! `rgt bisect`.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::restore::picture;
use crate::rig::{Agent, Sandbox, eventually};

/// `value.py` counts up from 0 to 6, one prompt at a time, and never changes its size.
fn counting() -> Sandbox {
    let sandbox = Sandbox::with(&[("value.py", "n = 0\n"), (".gitignore", "deps/\n"), ("notes", "clean\n")]);
    let mut agent = Agent::start(&sandbox);
    (1..=6).for_each(|n| drop(agent.prompt(&format!("Count to {n}")).write("value.py", &format!("n = {n}\n"))));
    std::fs::create_dir(sandbox.root.join("tmp")).unwrap();
    sandbox
}

fn command(sandbox: &Sandbox, options: &[&str], script: &str) -> Command {
    let mut rgt = sandbox.command("rgt");
    rgt.env("TMPDIR", sandbox.root.join("tmp")).arg("bisect").args(options).args(["--", "sh", "-ec", script]);
    rgt
}

fn bisect(sandbox: &Sandbox, options: &[&str], script: &str) -> (Output, String) {
    let before = picture(&sandbox.work);
    let output = command(sandbox, options, script).output().unwrap();
    assert_eq!((picture(&sandbox.work), picture(&sandbox.root.join("tmp")).len()), (before, 0));
    let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    (output, said)
}

#[test]
fn it_finds_the_step_through_caches_and_with_dependencies_that_it_cannot_harm() {
    let sandbox = counting();
    sandbox.write("deps/source.pth", format!("{}\n", sandbox.work.display()));
    sandbox.sh("ln -s \"$PWD/notes\" deps/link");
    let steps = sandbox.steps().len();
    let script = "grep -qx clean notes || exit 200; echo dirty >deps/link; echo built >deps/out
        mkdir -p locked/in; chmod 500 locked; cd \"$(cat deps/source.pth)\"; python3 -c 'import value; assert value.n < 4'";
    let (output, said) = bisect(&sandbox, &[], script);
    assert!(output.status.success() && said.contains("Count to 4") && said.contains("-n = 3\n+n = 4"), "{said}");
    assert_eq!(sandbox.steps().len(), steps);
}

#[test]
fn both_ends_are_checked_and_exit_codes_follow_git() {
    let sandbox = counting();
    let cases = [
        ("true", 1, "passes at the bad end"),
        ("false", 1, "fails at the good end"),
        ("exit 128", 1, "aborted"),
        ("kill -9 $$", 1, "aborted"),
        ("! grep -q 3 value.py || exit 125; grep -q '[0-3]' value.py", 2, "Count to 3"),
        ("! grep -q 2 value.py || exit 125; grep -q '[0-4]' value.py", 0, "Count to 5"),
    ];
    for (script, code, text) in cases {
        let (output, said) = bisect(&sandbox, &[], script);
        assert!(output.status.code() == Some(code) && said.contains(text), "{script}: {said}");
    }
}

#[test]
fn a_range_can_be_searched_with_a_test_that_came_later() {
    let sandbox = counting();
    let steps = sandbox.steps();
    let [good, bad] = [1, 4].map(|at| steps[at]["step"].as_str().unwrap());
    sandbox.write("test.sh", "grep -q '[236]' value.py\n");
    let (output, said) = bisect(&sandbox, &["--json", "--good", good, "--bad", bad, "--with", "test.sh"], "sh test.sh");
    let found: Value = serde_json::from_slice(&output.stdout).expect(&said);
    assert_eq!((&found["step"], &found["prompt"]), (&steps[3]["step"], &"Count to 4".into()));
    assert!(sandbox.fails(&["bisect", "--good", bad, "--bad", good, "true"]).contains("must come before"));
}

#[test]
fn a_step_is_not_blamed_for_a_change_that_was_found_with_it() {
    let sandbox = counting();
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Innocent");
    sandbox.ok(&["status"]);
    let call = agent.begin_edit("value.py", "6", "7");
    sandbox.write("notes", "broken\n");
    agent.finish_edit(&call);
    let (output, said) = bisect(&sandbox, &["--json"], "grep -q clean notes");
    let found: Value = serde_json::from_slice(&output.stdout).expect(&said);
    assert_eq!((&found["origin"], &found["files"][0]), (&"outside".into(), &"notes".into()));
}

#[test]
fn a_recorded_link_does_not_lead_the_test_into_the_workspace() {
    let sandbox = counting();
    std::os::unix::fs::symlink(sandbox.work.join("notes"), sandbox.work.join("link")).unwrap();
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Count to 7");
    agent.edit("value.py", "6", "7");
    let (output, said) = bisect(&sandbox, &[], "echo spoilt > link; grep -q '[0-6]' value.py");
    assert!(output.status.success() && said.contains("Count to 7"), "{said}");
    assert_eq!(sandbox.read("notes"), "clean\n");
}

#[test]
fn an_interrupt_leaves_no_copy_behind() {
    let sandbox = counting();
    let mut rgt = command(&sandbox, &[], "touch \"$HOME/started\"; exec sleep 600");
    let mut rgt = rgt.process_group(0).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.home.join("started").exists());
    // A job in the background inherits an ignored SIGINT, and the tests may be one.
    kill_process_group(Pid::from_child(&rgt), Signal::TERM).unwrap();
    assert_eq!(rgt.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert!(picture(&sandbox.root.join("tmp")).is_empty());
}
