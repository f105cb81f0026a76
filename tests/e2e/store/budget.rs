//! What keeps restless files and huge results from filling the disk.

use serde_json::json;

use super::{assert_sound, configure, holds, noise};
use crate::rig::{Agent, Sandbox};

fn stored(sandbox: &Sandbox) -> u64 {
    sandbox.json(&["status"])["store_bytes"].as_u64().unwrap()
}

/// Rewrites the file with 20 kB of noise, and has a barrier see it each time.
fn churn(sandbox: &Sandbox, file: &str, first_line: &str, times: usize) {
    for _ in 0..times {
        sandbox.write(file, format!("{first_line}\n{}", noise(200)));
        sandbox.ok(&["sessions"]);
    }
}

fn held_back(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.json(&["status"])["passed_over"].take()
}

#[test]
fn a_file_that_is_rewritten_all_the_time_stops_costing_and_status_says_so() {
    for barrier in ["auto", "sweep"] {
        let sandbox = Sandbox::configured(&format!("barrier = '{barrier}'\nfile_budget_mb = 0.05"), &[]);
        let before = stored(&sandbox);
        churn(&sandbox, "app.log", "started", 10);
        let (spent, steps) = (stored(&sandbox), sandbox.steps().len());
        assert!(spent - before < 50_000 + 2 * 20_000, "{before} to {spent}");
        let reason = "rewritten all the time, past its budget of 0.05 MB a day";
        assert_eq!(held_back(&sandbox), json!([{"path": "app.log", "reason": reason}]));
        assert!(sandbox.ok(&["status"]).contains(reason));
        assert!(sandbox.fails(&["blame", "app.log"]).contains("file_budget_mb"));

        sandbox.kill_daemon();
        churn(&sandbox, "app.log", "started", 5);
        assert_eq!((stored(&sandbox), sandbox.steps().len()), (spent, steps));
    }
}

#[test]
fn nobody_is_credited_with_what_was_written_while_it_was_held_back() {
    let sandbox = Sandbox::configured("file_budget_mb = 0.05", &[]);
    churn(&sandbox, "edited.log", "started", 6);
    churn(&sandbox, "raised.log", "started", 6);
    assert_eq!(held_back(&sandbox).as_array().unwrap().len(), 2);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("fix the heading").edit("edited.log", "started\n", "begun\n");
    assert_eq!(sandbox.authors("edited.log"), [vec!["fix the heading"], vec!["baseline"; 200]].concat());

    let call = agent.prompt("build").begin_bash("true && sh -c ./make 2>/dev/null || true");
    configure(&sandbox, "file_budget_mb = 0");
    agent.finish_bash(&call, 0);
    assert_eq!(sandbox.authors("raised.log"), ["baseline"; 201]);
    assert_sound(&sandbox, &["edited.log"]);
}

#[test]
fn a_file_that_a_file_tool_edits_is_never_held_back() {
    let sandbox = Sandbox::configured("file_budget_mb = 0.05", &[]);
    let mut agent = Agent::start(&sandbox);
    (0..6).for_each(|_| {
        drop(agent.prompt("generate").write("data.txt", &format!("the agent's heading\n{}", noise(200))))
    });
    sandbox.kill_daemon();
    churn(&sandbox, "data.txt", "the agent's heading", 8);
    assert_eq!(held_back(&sandbox), json!([]));
    assert_eq!(sandbox.authors("data.txt")[..2], ["generate", "outside"]);
}

#[test]
fn a_huge_result_keeps_its_head_and_tail_in_the_step_and_in_the_transcript() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let filler = "é \"quoted\" filler\n".repeat(40_000);
    let call = agent.prompt("build").begin_bash("make");
    agent.end(&call, json!({"tool_response": {"stdout": format!("FIRST\n{filler}Wombat{filler}LAST")}}));
    agent.stop();

    let transcript = sandbox.json(&["transcript", &agent.session]);
    let result = transcript["messages"].as_array().unwrap().iter().find(|message| message["role"] == "result").unwrap();
    let text = result["text"].as_str().unwrap();
    assert!(text.starts_with("FIRST\n") && text.ends_with("LAST") && text.contains(" bytes left out]\n"));
    assert!((800_000..=1 << 20).contains(&text.len()), "{}", text.len());
    assert!(!holds(&sandbox, "Wombat"));
}
