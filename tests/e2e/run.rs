//! `rgt run`: what it records, and that the program cannot tell that it is there.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::rig::{Sandbox, column};

/// Returns once the script has printed a line.
fn start(sandbox: &Sandbox, script: &str) -> Child {
    let mut rgt = sandbox.command("rgt");
    let mut run =
        rgt.args(["run", "--", "sh", "-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(run.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    run
}

#[test]
fn a_run_is_one_session_between_what_came_before_and_after() {
    Sandbox::with_each_barrier(&[("a.txt", "first\n")], |sandbox| {
        let script = "echo before >> a.txt
            script='cat >> a.txt; echo out; echo err >&2; exit 3'
            echo typed | rgt run --agent fixer --prompt 'Fix it.' -- sh -c \"$script\" 2>&1 || echo $?
            echo after >> a.txt";
        assert_eq!(sandbox.sh(script), "out\nerr\n3\n");
        assert_eq!(sandbox.authors("a.txt"), ["baseline", "outside", "Fix it.", "outside"]);
        let sessions = sandbox.json(&["sessions"])["sessions"].take();
        assert_eq!([&sessions[0]["agent"], &sessions[0]["status"]], ["fixer", "completed"]);
        assert_eq!(sandbox.steps()[1]["outcome"], "failed");

        sandbox.ok(&["run", "sed", "-i", "s/first/it's 1st/", "a.txt"]);
        let line = &sandbox.blame("a.txt")[0];
        assert_eq!([&line["agent"], &line["prompt"]], ["sed", r"sed -i 's/first/it'\''s 1st/' a.txt"]);
    });
}

#[test]
fn a_save_during_a_long_run_is_never_given_to_the_program() {
    let sandbox = Sandbox::with(&[("tool", "echo ready; read -r go; sleep 2\n")]);
    let mut run = start(&sandbox, "sh tool; date > named.txt");
    sandbox.write("saved.txt", "by an editor that tells\n");
    sandbox.connect().call("saved", serde_json::json!({"path": sandbox.work.join("saved.txt")}));
    sandbox.write("mine.txt", "by one that does not\n");
    assert!(run.wait().unwrap().success());
    let lines = ["saved.txt", "mine.txt", "named.txt"].map(|path| sandbox.blame(path)).concat();
    assert_eq!(column(&lines, "origin"), ["outside", "uncertain", "agent"]);
    assert_eq!(lines[1]["candidates"][0]["step"], lines[2]["step"]);
}

#[test]
fn signals_reach_the_program_and_its_death_is_rgts() {
    let sandbox = Sandbox::with(&[]);
    let mut run = start(&sandbox, "trap 'exit 7' USR1; echo ready; while :; do sleep 0.05; done");
    kill_process(Pid::from_child(&run), Signal::USR1).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(7));

    let mut run = start(&sandbox, "echo ready; exec sleep 600");
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
    assert_eq!(run.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(column(&sandbox.steps(), "outcome"), ["failed", "interrupted"]);

    assert_eq!(sandbox.sh("trap '' HUP; rgt run sh -c 'kill -HUP $$; echo alive'"), "alive\n");
}

#[test]
fn the_command_runs_whatever_happens_to_the_recording() {
    let sandbox = Sandbox::with(&[]);
    let elsewhere = sandbox.sh("cd ../home; rgt run echo hello 2>&1");
    assert!(elsewhere.contains("nothing is recorded") && elsewhere.ends_with("hello\n"), "{elsewhere}");

    sandbox.without_daemon(|| drop(sandbox.ok(&["run", "--prompt", "Later.", "sh", "-c", "date > a.txt"])));
    assert_eq!(sandbox.authors("a.txt"), ["Later."]);

    let missing = sandbox.rgt(&["run", "no-such-program"]);
    assert_eq!(missing.status.code(), Some(127));
    assert!(String::from_utf8_lossy(&missing.stderr).contains("cannot run no-such-program"));
    assert_eq!(sandbox.rgt(&["run", "./a.txt"]).status.code(), Some(126));
}
