//! Sessions whose agent dies with no `SessionEnd`.

use serde_json::{Value, json};

use crate::rig::{Process, Sandbox};

const FILES: &[(&str, &str)] = &[("a.txt", "one\n")];

fn state(sandbox: &Sandbox) -> Value {
    let session = &sandbox.json(&["sessions"])["sessions"][0];
    json!([session["status"], session["error"]])
}

#[cfg(target_os = "linux")]
mod with_a_known_process {
    use super::*;
    use crate::rig::Agent;

    fn run_by(agent: &mut Agent, process: Process) {
        agent.process = Some(process);
        agent.fire("SessionStart", json!({"source": "resume"}));
    }

    fn started<'a>(sandbox: &'a Sandbox, hook: &str) -> Agent<'a> {
        let mut agent = Agent::start(sandbox);
        run_by(&mut agent, Process::start(sandbox, hook));
        agent.prompt("work");
        assert_eq!(state(sandbox), json!(["active", null]));
        agent
    }

    fn died() -> Value {
        json!(["terminated", "the agent's process is gone"])
    }

    #[test]
    fn its_open_call_is_closed_and_is_no_suspect_any_more() {
        for hook in ["rgt-send claude", "sh -c 'rgt-send claude; true'"] {
            Sandbox::with_each_barrier(FILES, |sandbox| {
                let mut agent = started(sandbox, hook);
                agent.begin_bash("./generate > a.txt");
                sandbox.write("a.txt", "one\nby the command\n");
                assert_eq!(sandbox.authors("a.txt"), ["baseline", "work"]);
                agent.process = None;
                sandbox.write("a.txt", "one\nby the command\nby a person\n");
                assert_eq!(sandbox.authors("a.txt"), ["baseline", "work", "outside"]);
                assert_eq!(state(sandbox), died());
                assert_eq!(sandbox.steps()[0]["outcome"], "unknown");
            });
        }
    }

    #[test]
    fn another_agents_barrier_notices() {
        let sandbox = Sandbox::with(FILES);
        let mut first = started(&sandbox, "rgt-send claude");
        first.begin_bash("make");
        first.process = None;
        sandbox.write("gen.sh", "echo two >> a.txt\n");
        Agent::start(&sandbox).prompt("generate").bash("sh gen.sh");
        assert_eq!(sandbox.authors("a.txt"), ["baseline", "generate"]);
    }

    #[test]
    fn an_edit_that_was_made_just_before_is_still_its_own() {
        let sandbox = Sandbox::with(FILES);
        let mut agent = started(&sandbox, "rgt-send claude");
        agent.begin_edit("a.txt", "one", "uno");
        sandbox.write("a.txt", "uno\n");
        agent.process = None;
        assert_eq!(sandbox.authors("a.txt"), ["work"]);
    }

    #[test]
    fn a_new_daemon_notices_and_a_resumed_session_is_active_again() {
        let sandbox = Sandbox::with(FILES);
        let mut agent = started(&sandbox, "rgt-send claude");
        sandbox.ok(&["daemon", "stop"]);
        agent.process = None;
        assert_eq!(state(&sandbox), died());
        run_by(&mut agent, Process::start(&sandbox, "rgt-send claude"));
        assert_eq!(state(&sandbox), json!(["active", null]));
        agent.prompt("again");
        assert_eq!(state(&sandbox), json!(["active", null]));
        agent.process = None;
        assert_eq!(state(&sandbox), died());
    }

    #[test]
    fn a_session_that_said_goodbye_is_completed() {
        let sandbox = Sandbox::with(FILES);
        let mut agent = started(&sandbox, "rgt-send claude");
        sandbox.without_daemon(|| agent.fire("SessionEnd", json!({})));
        agent.process = None;
        assert_eq!(state(&sandbox), json!(["completed", null]));

        let mut agent = started(&sandbox, "rgt-send claude");
        agent.process = None;
        assert_eq!(state(&sandbox), died());
        agent.fire("SessionEnd", json!({}));
        assert_eq!(state(&sandbox), json!(["completed", null]));
    }
}

#[test]
fn with_no_known_process_only_a_long_silence_ends_it() {
    for (hours, expected) in
        [(11, json!(["active", null])), (13, json!(["terminated", "no sign of life for 12 hours"]))]
    {
        let sandbox = Sandbox::with(FILES);
        let payload = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": sandbox.work}).to_string();
        let time = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours);
        let hook = json!({"id": uuid::Uuid::now_v7(), "time": time, "agent": "claude", "payload": payload});
        sandbox.connect().call("hook", hook);
        sandbox.ok(&["sessions"]);
        assert_eq!(state(&sandbox), expected);
    }
}

#[test]
fn one_hook_does_not_tell_which_process_is_the_agent() {
    let sandbox = Sandbox::with(FILES);
    let payload = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": sandbox.work});
    Process::start(&sandbox, "rgt-send claude").send(&payload.to_string());
    sandbox.ok(&["sessions"]);
    assert_eq!(state(&sandbox), json!(["active", null]));
}
