//! `rgt pause` and `rgt resume`.

use std::io::Write;

use serde_json::json;

use crate::rig::{Agent, Sandbox, column};

const FILES: &[(&str, &str)] = &[("a.txt", "one\n")];

fn said(sandbox: &Sandbox, agent: &Agent) -> String {
    sandbox.json(&["transcript", &agent.session]).to_string()
}

#[test]
fn nothing_said_meanwhile_is_recorded_even_from_the_transcript() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("before").edit("a.txt", "one\n", "one\ntwo\n");
        agent.stop();
        assert_eq!(sandbox.json(&["pause"])["changed"], true);
        agent.prompt("private prompt").say("private reply").bash("echo three >> a.txt # private command");
        sandbox.send(b"private and broken");
        sandbox.sh("! grep -r private ../regent/rejected");
        sandbox.kill_daemon();
        sandbox.without_daemon(|| agent.prompt("private and spooled").stop());
        assert!(!said(sandbox, &agent).contains("private"));
        assert_eq!(sandbox.json(&["pause"])["changed"], false);
        assert_eq!(sandbox.json(&["resume"])["paused"], json!(null));

        let untimed = json!({"type": "user", "message": {"content": "private, and with no time"}});
        writeln!(std::fs::File::options().append(true).open(&agent.transcript).unwrap(), "{untimed}").unwrap();
        agent.prompt("after").bash("echo four >> a.txt");
        agent.stop();
        assert_eq!(sandbox.authors("a.txt"), ["baseline", "before", "outside", "after"]);
        assert_eq!(column(&sandbox.steps(), "tool"), ["Edit", "", "Bash"]);
        let said = said(sandbox, &agent);
        assert!(said.contains("before") && said.contains("after") && !said.contains("private"), "{said}");
    });
}

#[test]
fn a_session_that_began_in_a_pause_is_recorded_from_its_end() {
    let sandbox = Sandbox::with(FILES);
    sandbox.ok(&["pause"]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("private").write("b.txt", "paused\n");
    assert_eq!(sandbox.json(&["sessions"])["sessions"], json!([]));
    sandbox.ok(&["resume"]);
    agent.write("c.txt", "same turn\n");
    agent.stop();
    assert_eq!([sandbox.authors("b.txt"), sandbox.authors("c.txt")], [["outside"], ["no prompt"]]);
    assert!(!said(&sandbox, &agent).contains("private"));
    sandbox.ok(&["doctor"]);
}

#[test]
fn no_call_that_spans_a_pause_gets_what_changed_in_it() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let (mut earlier, mut later) = (Agent::start(sandbox), Agent::start(sandbox));
        let across = earlier.prompt("across").begin_bash("./generate >> a.txt");
        sandbox.write("a.txt", "one\nbefore the pause\n");
        sandbox.ok(&["pause"]);
        let inside = later.prompt("private").begin_bash("./rewrite > a.txt");
        sandbox.write("a.txt", "one\nbefore the pause\nin the pause\n");
        sandbox.ok(&["resume"]);
        for (agent, call) in [(&mut earlier, across), (&mut later, inside)] {
            agent.end(&call, json!({"tool_response": {"stdout": ""}, "duration_ms": 60_000}));
        }
        assert_eq!(sandbox.authors("a.txt"), ["baseline", "across", "outside"]);
        assert_eq!(column(&sandbox.steps(), "summary"), ["./generate >> a.txt", ""]);
    });
}

#[test]
fn it_holds_for_one_project_and_is_shown() {
    let sandbox = Sandbox::with(FILES);
    sandbox.sh("mkdir ../other && cd ../other && rgt init");
    let mut quitter = Agent::start(&sandbox);
    assert!(sandbox.ok(&["pause"]).contains("paused"));
    quitter.fire("SessionEnd", json!({}));
    assert_eq!(sandbox.json(&["sessions"])["sessions"][0]["status"], "completed");
    sandbox.ok(&["daemon", "stop"]);
    assert!(sandbox.json(&["status"])["paused"].is_string());
    assert!(sandbox.ok(&["status"]).contains("Paused") && sandbox.ok(&["doctor"]).contains("cure: run `rgt resume`"));
    assert_eq!(sandbox.ok(&["projects"]).matches("paused").count(), 1);

    let other = sandbox.root.join("other");
    Agent::start_in(&sandbox, other.clone()).prompt("elsewhere").write("x.txt", "x\n");
    assert_eq!(sandbox.authors(other.join("x.txt").to_str().unwrap()), ["elsewhere"]);
}
