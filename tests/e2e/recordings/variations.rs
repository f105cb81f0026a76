//! Recordings, changed to what other versions and set-ups send.

use serde_json::{Value, json};

use super::{check_each_call_has_its_step, check_lines, described_steps, details};
use crate::rig::{Recording, Sandbox};

fn event(hook: &Value) -> &str {
    hook["payload"]["hook_event_name"].as_str().unwrap()
}

#[test]
fn codex_hooks_that_are_installed_twice_are_recorded_once() {
    let mut recording = Recording::named("codex", "subagent");
    recording.hooks = recording.hooks.iter().flat_map(|hook| [hook.clone(), hook.clone()]).collect();
    let sandbox = Sandbox::with(&recording.first_files());
    recording.play(&sandbox);
    check_lines(&sandbox, "subagent");
    assert_eq!(described_steps(&sandbox), "spawn_agent background, Bash, apply_patch, wait_agent");
    details::check(&sandbox, "codex", "subagent");
}

#[test]
fn codex_is_recorded_without_a_transcript() {
    let mut recording = Recording::named("codex", "background-shell");
    recording.hooks.iter_mut().for_each(|hook| hook["transcript_lines"] = json!(0));
    let sandbox = Sandbox::with(&recording.first_files());
    recording.play(&sandbox);
    check_lines(&sandbox, "background-shell");
}

#[test]
fn a_persons_lines_in_a_patched_file_stay_theirs() {
    let mut recording = Recording::named("codex", "patches");
    for files in recording.hooks.iter_mut().map(|hook| &mut hook["files"]).filter(|files| files["d.txt"].is_string()) {
        for name in ["a.txt", "d.txt"] {
            files[name] = json!(format!("{}typed meanwhile\n", files[name].as_str().unwrap()));
        }
    }
    Sandbox::with_each_barrier(&recording.first_files(), |sandbox| {
        recording.play(sandbox);
        for name in ["a.txt", "d.txt"] {
            assert_eq!(sandbox.authors(name), ["baseline", "Patch them all.", "outside"]);
        }
    });
}

#[test]
fn gemini_calls_get_their_ids_from_a_log_that_lists_them_only_afterwards() {
    let mut recording = Recording::named("gemini", "basic");
    for hook in recording.hooks.iter_mut().filter(|hook| event(hook).ends_with("Tool")) {
        hook["transcript_lines"] = json!(hook["transcript_lines"].as_u64().unwrap() - 1);
    }
    let sandbox = Sandbox::with(&recording.first_files());
    recording.play(&sandbox);
    assert_eq!(described_steps(&sandbox), "write_file, read_file, replace");
    check_each_call_has_its_step(&sandbox);
    let imported = &sandbox.json(&["import", "../home"])["agents"][0];
    assert_eq!((&imported["steps"], &imported["known"]), (&json!(0), &json!(1)));
    details::basic(&sandbox, "gemini");
}

#[test]
fn gemini_calls_whose_pre_hooks_were_lost_are_still_named() {
    let mut recording = Recording::named("gemini", "basic");
    recording.hooks.retain(|hook| event(hook) != "BeforeTool");
    let sandbox = Sandbox::with(&recording.first_files());
    recording.play(&sandbox);
    details::basic(&sandbox, "gemini");
}

#[test]
fn a_command_that_codex_refused_owns_no_later_change() {
    let mut without_transcript = Recording::named("codex", "denied-call");
    without_transcript.hooks.iter_mut().for_each(|hook| hook["transcript_lines"] = json!(0));
    // With another id, the transcript has nothing on it but that its script failed.
    let mut unasked = Recording::named("codex", "denied-call");
    unasked.hooks.retain(|hook| event(hook) != "PermissionRequest");
    unasked.hooks.iter_mut().find(|hook| event(hook) == "PreToolUse").unwrap()["payload"]["tool_use_id"] = json!("x");
    for mut recording in [without_transcript, unasked] {
        recording.hooks.retain(|hook| event(hook) != "SessionEnd");
        let sandbox = Sandbox::with(&recording.first_files());
        recording.play(&sandbox);
        sandbox.write("notes.txt", "typed later\n");
        assert_eq!(sandbox.authors("notes.txt"), ["outside"]);
    }
}

#[test]
fn hooks_that_were_spooled_come_to_the_same() {
    for (agent, scenario) in [("codex", "patches"), ("codex", "subagent"), ("gemini", "basic"), ("gemini", "subagent")]
    {
        let recording = Recording::named(agent, scenario);
        let sandbox = Sandbox::with(&recording.first_files());
        let settings = recording.install(&sandbox);
        sandbox.without_daemon(|| recording.fire(&sandbox, &settings));
        check_lines(&sandbox, scenario);
    }
}

#[test]
fn each_response_is_counted_once_and_an_import_adds_no_step() {
    // Every scripted response takes 1200 tokens, 300 of them cached.
    for (agent, model, responses, output) in [("codex", "gpt-6.3-astra", 6, 45), ("gemini", "gemini-3.8-flash", 5, 52)]
    {
        let recording = Recording::named(agent, "subagent");
        let sandbox = Sandbox::with(&recording.first_files());
        recording.play(&sandbox);
        let steps = sandbox.steps();
        assert_eq!(sandbox.json(&["import", "../home"])["agents"][0]["known"], 1);
        assert_eq!(sandbox.steps(), steps);
        let [input, output, cached] = [900, output, 300].map(|each| each * responses);
        assert_eq!(
            sandbox.json(&["transcript", steps[0]["session"].as_str().unwrap()])["tokens"],
            json!([{"model": model, "input": input, "output": output, "cache_read": cached, "cache_write": 0, "partial": 0}])
        );
    }
}
