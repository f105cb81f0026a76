//! Rules 1 and 4 to 6: calls that overlap each other and a person, wait, fail or never close.

use serde_json::json;

use super::{APP, written};
use crate::rig::{Agent, Sandbox, eventually};

const FILES: &[(&str, &str)] = &[("app.py", APP), ("util.py", "import helper_module\n")];
const SLOW: u64 = 4000;

#[test]
fn a_line_typed_below_the_agents_stays_the_persons_when_the_agent_commits() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Add").edit("app.py", "return 2", "return 2\nagent_line = 13");
        sandbox.sh("echo 'person_line = 14' >> app.py");
        agent.bash("git commit -qam work");
        assert_eq!(written(sandbox, "app.py"), ["agent_line = 13: Add", "person_line = 14: outside"]);
    });
}

#[test]
fn a_write_that_changes_nothing_owns_no_later_change() {
    Sandbox::with_each_barrier(&[("app.py", "first_value = 1\nsecond_value = 2\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Needless").write("app.py", "first_value = 1\nsecond_value = 2\n");
        sandbox.write("app.py", "first_value = 1\nby_hand = 3\n");
        assert_eq!(written(sandbox, "app.py"), ["by_hand = 3: outside"]);
        agent.prompt("Add").write("app.py", "first_value = 1\nsecond_value = 2\nby_hand = 3\n");
        assert_eq!(written(sandbox, "app.py"), ["second_value = 2: Add", "by_hand = 3: outside"]);
    });
}

#[test]
fn a_session_that_only_reviews_owns_nothing() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Review").begin_bash("git diff && cat app.py | grep fixed_by_hand");
        sandbox.sh("echo 'fixed_by_hand = True' >> app.py");
        agent.finish_bash(&call, 0);
        assert_eq!(written(sandbox, "app.py"), ["fixed_by_hand = True: outside"]);
    });
}

#[test]
fn an_edit_is_the_agents_whether_its_bytes_come_before_or_after_its_post_hook() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let early = agent.prompt("Early").begin_edit("app.py", "return 1", "return 'early'");
        sandbox.sh("sed -i \"s/return 1/return 'early'/\" app.py");
        assert_eq!(written(sandbox, "app.py"), ["return 'early': Early"]);
        agent.end(&early, json!({"tool_response": {}}));

        let late = agent.prompt("Late").begin_edit("app.py", "return 2", "return 'late'");
        agent.end(&late, json!({"tool_response": {}}));
        sandbox.sh("sed -i \"s/return 2/return 'late'/\" app.py");
        assert_eq!(written(sandbox, "app.py"), ["return 'early': Early", "return 'late': Late"]);
        let steps: Vec<_> = sandbox.steps().iter().map(|step| json!([step["tool_call_id"], step["files"]])).collect();
        assert_eq!(steps, [json!([early.id, ["app.py"]]), json!([late.id, ["app.py"]])]);
    });
}

#[test]
fn a_persons_save_between_an_edits_hooks_is_split_off() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Edit").begin_edit("app.py", "return 1", "return 'one'");
        agent.ask_permission(&call);
        sandbox.sh("echo 'typed_meanwhile = 1' >> app.py");
        agent.finish_edit(&call);
        assert_eq!(written(sandbox, "app.py"), ["return 'one': Edit", "typed_meanwhile = 1: outside"]);
        let diff = sandbox.json(&["show", &call.id])["diff"].to_string();
        assert!(diff.contains("+    return 'one'") && !diff.contains("+typed_meanwhile"), "{diff}");
    });
}

#[test]
fn a_file_caught_half_written_keeps_its_origins() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let (mut writer, mut other) = (Agent::start(sandbox), Agent::start(sandbox));
        let call = writer.prompt("Edit").begin_edit("app.py", "return 2", "return 'two'");
        sandbox.write("app.py", "");
        other.prompt("Other").bash("touch other.txt");
        sandbox.write("app.py", APP.replace("return 2", "return 'two'"));
        writer.end(&call, json!({"tool_response": {}}));
        assert_eq!(written(sandbox, "app.py"), ["return 'two': Edit"]);
    });
}

#[test]
fn an_edit_during_another_sessions_long_command_is_the_editors() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let (mut builder, mut editor) = (Agent::start(sandbox), Agent::start(sandbox));
        let build = builder.prompt("Build").begin_bash("sh -c 'exit 0'; ./build || true");
        editor.prompt("Patch").edit("app.py", "return 1", "return 'patched'");
        builder.finish_bash(&build, SLOW);
        assert_eq!(written(sandbox, "app.py"), ["return 'patched': Patch"]);
    });
}

#[test]
fn two_overlapping_opaque_commands_leave_a_change_uncertain() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let (mut first, mut second) = (Agent::start(sandbox), Agent::start(sandbox));
        let calls =
            [first.prompt("First").begin_bash("./one || true"), second.prompt("Second").begin_bash("./two || true")];
        sandbox.write("out.txt", "generated by somebody\n");
        first.finish_bash(&calls[0], 0);
        second.finish_bash(&calls[1], 0);
        let line = &sandbox.blame("out.txt")[0];
        let candidates: Vec<_> =
            line["candidates"].as_array().unwrap().iter().map(|by| by["prompt"].as_str()).collect();
        assert_eq!(
            (line["origin"].as_str(), candidates),
            (Some("uncertain"), vec![Some("First"), Some("Second"), None])
        );
        assert_eq!(sandbox.steps().iter().filter(|step| step["files"] == json!(["out.txt"])).count(), 1);
    });
}

#[test]
fn a_slow_opaque_command_owns_only_what_it_is_tied_to() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let script = sandbox.root.join("generate");
        std::fs::write(&script, "echo 'made = 1' > named.py; echo 'made = 2' > silent.py; echo wrote named.py")
            .unwrap();
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Generate").begin_bash(&format!("sh {}", script.display()));
        agent.finish_bash(&call, SLOW);
        assert_eq!([sandbox.authors("named.py"), sandbox.authors("silent.py")], [["Generate"], ["uncertain"]]);

        agent.write("own.sh", "echo 'made = 3' > third.py\n");
        let call = agent.prompt("Run").begin_bash("sh own.sh");
        agent.finish_bash(&call, SLOW);
        assert_eq!(sandbox.blame("third.py")[0]["tool_call_id"], call.id);
    });
}

#[test]
fn a_change_seen_while_a_command_runs_is_settled_when_it_closes() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Generate").begin_bash("./generate");
        for text in ["first_part = 1\n", "first_part = 1\nsecond_part = 2\n"] {
            sandbox.write("out.py", text);
            assert!(sandbox.authors("out.py").iter().all(|author| author == "uncertain"));
        }
        sandbox.kill_daemon();
        agent.end(&call, json!({"tool_response": {"stdout": "wrote out.py"}, "duration_ms": SLOW}));
        assert_eq!(sandbox.authors("out.py"), ["Generate", "Generate"]);
        let steps = sandbox.steps();
        assert_eq!((steps.len(), &steps[0]["changes"][0]["added"]), (1, &json!(2)));
        let then = sandbox.json(&["blame", "out.py", "--at", &call.id]);
        assert_eq!(then["lines"][0]["origin"], "agent");
    });
}

#[test]
fn a_command_that_awaits_permission_or_is_denied_owns_nothing() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Rename").begin_bash("sed -i s/original/renamed/ app.py");
        agent.ask_permission(&call);
        sandbox.sh("echo 'typed_while_asked = 1' >> app.py");
        assert_eq!(written(sandbox, "app.py"), ["typed_while_asked = 1: outside"]);
        sandbox.sh("echo 'typed_before_refusing = 1' >> app.py");
        agent.stop();
        assert_eq!(
            written(sandbox, "app.py"),
            ["typed_while_asked = 1: outside", "typed_before_refusing = 1: outside"]
        );
        assert_eq!(sandbox.json(&["show", &call.id])["outcome"], "denied");
    });
}

#[test]
fn what_is_typed_while_permission_is_awaited_stays_the_persons_once_it_is_given() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Rename").begin_bash("sed -i s/original_two/renamed/ app.py");
        agent.ask_permission(&call);
        let mut notices = sandbox.connect();
        notices.call("subscribe", json!([]));
        sandbox.sh("echo 'typed_while_asked = 1' >> app.py");
        let typed = std::time::Instant::now();
        // No query runs a barrier here: the daemon must look by itself.
        assert_eq!(notices.receive()["params"]["result"]["type"], "step");
        // Nobody saves a file and answers a prompt in the same instant.
        eventually(|| typed.elapsed().as_millis() > 400);
        agent.finish_bash(&call, 0);
        assert_eq!(written(sandbox, "app.py"), ["def renamed():: Rename", "typed_while_asked = 1: outside"]);
    });
}

#[test]
fn an_interrupted_command_owns_what_it_wrote_and_nothing_later() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Generate").begin_bash("seq 2 > gen.txt; sleep 60");
        sandbox.sh("seq 2 > gen.txt");
        agent.prompt("Never mind").stop();
        assert_eq!(sandbox.authors("gen.txt"), ["Generate", "Generate"]);
        sandbox.sh("echo typed later >> gen.txt");
        assert_eq!(sandbox.authors("gen.txt"), ["Generate", "Generate", "outside"]);
        assert_eq!(sandbox.json(&["show", &call.id])["outcome"], "interrupted");
    });
}

#[test]
fn a_background_job_owns_its_output_until_it_is_reported_finished() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call =
            agent.prompt("Serve").begin("Bash", json!({"command": "./serve > serve.out", "run_in_background": true}));
        agent.end(&call, json!({"tool_response": {"backgroundTaskId": "b1"}, "duration_ms": 5}));
        agent.stop();
        sandbox.sh("echo listening > serve.out; echo 'typed_early = 1' >> util.py");
        assert_eq!(sandbox.authors("serve.out"), ["Serve"]);
        assert_eq!(written(sandbox, "util.py"), ["typed_early = 1: uncertain"]);

        agent.prompt(&format!("<task-notification><tool-use-id>{}</tool-use-id></task-notification>", call.id));
        agent.write("summary.txt", "it has stopped\n");
        assert_eq!(sandbox.authors("summary.txt"), ["Serve"]);
        sandbox.steps();
        sandbox.sh("echo a note >> serve.out");
        assert_eq!(sandbox.authors("serve.out"), ["Serve", "outside"]);
    });
}

#[test]
fn a_command_that_spells_out_its_text_owns_nothing_else_in_that_file() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Append").begin_bash("sleep 0; echo 'appended = 1' >> util.py");
        sandbox.sh("echo 'typed_meanwhile = 2' >> util.py");
        agent.finish_bash(&call, SLOW);
        assert_eq!(written(sandbox, "util.py"), ["typed_meanwhile = 2: outside", "appended = 1: Append"]);
    });
}

#[test]
fn a_command_can_write_into_another_project() {
    let sandbox = Sandbox::with(FILES);
    sandbox.sh("mkdir ../other && cd ../other && rgt init --agent claude");
    Agent::start(&sandbox).prompt("Copy it over").bash("echo 'shared_value = 1' > ../other/shared.py");
    assert_eq!(sandbox.authors("../other/shared.py"), ["Copy it over"]);
}

#[test]
fn status_and_log_show_files_that_two_live_sessions_share() {
    let sandbox = Sandbox::with(FILES);
    let (mut first, mut second) = (Agent::start(&sandbox), Agent::start(&sandbox));
    first.prompt("One").edit("app.py", "return 1", "return 10");
    second.prompt("Two").edit("app.py", "return 2", "return 20");
    second.write("own.py", "alone = 1\n");
    for overlaps in
        [&sandbox.json(&["status"])["overlaps"], &sandbox.json(&["log", "--session", &first.session])["overlaps"]]
    {
        assert_eq!((overlaps.as_array().unwrap().len(), &overlaps[0]["path"]), (1, &json!("app.py")));
    }
    second.fire("SessionEnd", json!({}));
    assert_eq!(sandbox.json(&["status"])["overlaps"], json!([]));
}

#[test]
fn a_save_that_an_editor_reports_is_no_commands() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let (mut agent, mut editor) = (Agent::start(sandbox), sandbox.connect());
        let call = agent.prompt("Generate").begin_bash("./generate || true");
        for (name, found_first) in [("app.py", false), ("util.py", true)] {
            sandbox.sh(&format!("echo 'typed_meanwhile = 1' >> {name}"));
            if found_first {
                assert_eq!(written(sandbox, name), ["typed_meanwhile = 1: uncertain"]);
            }
            editor.call("saved", json!({"path": sandbox.work.join(name)}));
        }
        agent.finish_bash(&call, 0);
        assert_eq!([written(sandbox, "app.py"), written(sandbox, "util.py")], [["typed_meanwhile = 1: outside"]; 2]);
    });
}

#[test]
fn a_save_that_was_found_before_its_report_is_taken_back_from_the_command() {
    for has_ended in [false, true] {
        Sandbox::with_each_barrier(FILES, |sandbox| {
            let (mut agent, mut editor) = (Agent::start(sandbox), sandbox.connect());
            let call = agent.prompt("Count").begin_bash("seq 1 >> app.py; sed -i s/absent/other/ util.py");
            sandbox.sh("seq 1 >> app.py");
            assert_eq!(written(sandbox, "app.py"), ["1: Count"]);
            let name = if has_ended { "app.py" } else { "util.py" };
            sandbox.sh(&format!("echo 'typed_meanwhile = 1' >> {name}"));
            assert_eq!(written(sandbox, name).last().unwrap(), "typed_meanwhile = 1: Count");
            if has_ended {
                agent.end(&call, json!({"tool_response": {"stdout": "wrote app.py"}}));
            }
            editor.call("saved", json!({"path": sandbox.work.join(name)}));
            if !has_ended {
                agent.end(&call, json!({"tool_response": {"stdout": "wrote app.py"}}));
            }
            let lines = [written(sandbox, "app.py"), written(sandbox, "util.py")].concat();
            assert_eq!(lines, ["1: Count", "typed_meanwhile = 1: outside"]);
            sandbox.ok(&["fsck"]);
            // What the command is left with can be reverted without the person's line.
            sandbox.json(&["revert", "--session", &agent.session]);
            let lines = [written(sandbox, "app.py"), written(sandbox, "util.py")].concat();
            assert_eq!(lines, ["typed_meanwhile = 1: outside"]);
        });
    }
}

#[test]
fn saving_what_a_command_has_just_written_takes_nothing_from_it() {
    for command in ["seq 1 >> app.py", "./generate"] {
        let sandbox = Sandbox::with(FILES);
        let (mut agent, mut editor) = (Agent::start(&sandbox), sandbox.connect());
        let call = agent.prompt("Count").begin_bash(command);
        sandbox.sh("seq 1 >> app.py");
        assert_eq!(written(&sandbox, "app.py").len(), 1);
        let path = sandbox.work.join("app.py");
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
        editor.call("saved", json!({"path": path}));
        agent.end(&call, json!({"tool_response": {"stdout": "wrote app.py"}}));
        assert_eq!(written(&sandbox, "app.py"), ["1: Count"], "{command}");
    }
}

#[test]
fn a_command_writes_through_links() {
    let sandbox = Sandbox::with(&[("src/app.py", APP)]);
    sandbox.sh("ln -s src current && ln -s src/app.py link.py");
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Folder").bash("sed -i 's/return 1/return 11/' current/*.py");
    agent.prompt("File").bash("seq 1 >> link.py");
    assert_eq!(written(&sandbox, "src/app.py"), ["return 11: Folder", "1: File"]);
}

#[test]
fn two_sessions_that_append_to_one_file_at_once_each_own_their_text() {
    let sandbox = Sandbox::with(FILES);
    let (mut first, mut second) = (Agent::start(&sandbox), Agent::start(&sandbox));
    let one = first.prompt("First").begin_bash("echo 'first_value = load(1)' >> util.py");
    let two = second.prompt("Second").begin_bash("echo 'second_value = load(2)' >> util.py");
    sandbox.sh("printf 'first_value = load(1)\\nsecond_value = load(2)\\n' >> util.py");
    first.end(&one, json!({"tool_response": {}}));
    second.end(&two, json!({"tool_response": {}}));
    assert_eq!(written(&sandbox, "util.py"), ["first_value = load(1): First", "second_value = load(2): Second"]);
}
