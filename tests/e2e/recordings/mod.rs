//! What the real agents sent and wrote, replayed through the three programs.

/// A test for each row of the table, such as `recordings::table::codex::basic`.
macro_rules! recordings {
    ($($agent:ident { $($scenario:ident: $steps:expr,)* })*) => {
        $(mod $agent {
            $(#[test]
            fn $scenario() {
                crate::recordings::replay(stringify!($agent), &stringify!($scenario).replace('_', "-"), $steps);
            })*
        })*
    };
}

mod details;
mod imported;
mod table;
mod variations;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::rig::{Recording, Sandbox, column};

/// Plays the recording as hooks, with each barrier, and then as an import.
fn replay(agent: &str, scenario: &str, steps: &str) {
    let recording = Recording::named(agent, scenario);
    Sandbox::with_each_barrier(&recording.first_files(), |sandbox| {
        recording.play(sandbox);
        check_lines(sandbox, scenario);
        assert_eq!(described_steps(sandbox), steps);
        assert!(column(&sessions(sandbox), "status").iter().all(|status| *status == "completed"));
        assert_eq!(sandbox.json(&["status"])["bad_payloads"]["last_reason"], Value::Null);
        check_each_call_has_its_step(sandbox);
        check_what_was_said_is_found(sandbox);
        if agent == "opencode" {
            recording.leave_database(sandbox, &sandbox.work);
        }
        imported::check_nothing_is_added(sandbox, &["import", sandbox.home.to_str().unwrap()]);
        details::check(sandbox, agent, scenario);
    });
    imported::check(&recording, agent, scenario);
}

#[track_caller]
fn check_lines(sandbox: &Sandbox, scenario: &str) {
    for (path, expected) in table::lines(scenario) {
        let authors = sandbox.authors(path);
        let fits = authors.iter().zip(*expected).all(|(author, start)| author.starts_with(start));
        assert!(fits && authors.len() == expected.len(), "{path}: {authors:?}, not {expected:?}");
    }
}

fn described_steps(sandbox: &Sandbox) -> String {
    let describe = |step: &Value| match (step["tool"].as_str(), step["outcome"].as_str()) {
        (Some(tool), Some("succeeded")) => tool.to_owned(),
        (Some(tool), outcome) => format!("{tool} {}", outcome.unwrap()),
        (None, _) => step["origin"].as_str().unwrap().to_owned(),
    };
    Vec::from_iter(sandbox.steps().iter().map(describe)).join(", ")
}

/// Steps have the ids that the agent's transcript has.
fn check_each_call_has_its_step(sandbox: &Sandbox) {
    for call in sessions(sandbox).iter().flat_map(|session| messages(sandbox, session, "call")) {
        assert!(call["step"].is_string(), "{call}");
    }
}

/// Once, although a prompt is in a hook and in the transcript.
fn check_what_was_said_is_found(sandbox: &Sandbox) {
    for session in sessions(sandbox) {
        for (said_as, role) in [("user", "prompt"), ("assistant", "reply")] {
            let said = messages(sandbox, &session, said_as);
            let Some(text) = said.last().and_then(|message| message["text"].as_str()).map(str::trim) else { continue };
            let search =
                ["search", text, "--phrase", "--role", role, "--session", session["session"].as_str().unwrap()];
            let hits = crate::search::hits(sandbox, &search);
            assert_eq!(column(&hits, "text").iter().filter(|found| **found == text).count(), 1, "{text}: {hits:?}");
        }
    }
    // What led to a call leads to one again.
    let steps = sandbox.steps();
    let asked = steps.iter().flat_map(|step| [("prompt", &step["prompt"]), ("task", &step["subagent"]["task"])]);
    for (role, text) in BTreeSet::from_iter(asked.filter_map(|(role, text)| Some((role, text.as_str()?)))) {
        let hits = crate::search::hits(sandbox, &["search", text.trim_end_matches('…'), "--phrase", "--role", role]);
        assert!(hits.iter().any(|hit| hit["step"].is_string()), "{text}: {hits:?}");
    }
}

/// Oldest first.
fn sessions(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["sessions"])["sessions"].as_array().unwrap().iter().rev().cloned().collect()
}

fn messages(sandbox: &Sandbox, session: &Value, role: &str) -> Vec<Value> {
    let transcript = sandbox.json(&["transcript", session["session"].as_str().unwrap()]);
    transcript["messages"].as_array().unwrap().iter().filter(|message| message["role"] == role).cloned().collect()
}
