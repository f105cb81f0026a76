//! `rgt stats` and `rgt compare`.

use serde_json::{Value, json};

use crate::restore::numbered;
use crate::rig::{Agent, Sandbox, column, eventually};
use crate::search::hits;

/// Written, alive, by the same session, by others, by people, taken back, and unknown.
fn fates(row: &Value) -> [u64; 7] {
    ["written", "alive", "by_same_session", "by_other_sessions", "by_people", "taken_back", "unknown"]
        .map(|fate| row["lines"][fate].as_u64().unwrap())
}

fn total(sandbox: &Sandbox, options: &[&str]) -> Value {
    sandbox.json(&[&["stats"], options].concat())["total"].take()
}

fn rows(stats: &Value, list: &str, figure: &str) -> Vec<(String, u64)> {
    let row =
        |row: &Value| (row["name"].as_str().unwrap().into(), row.pointer(figure).and_then(Value::as_u64).unwrap());
    stats[list].as_array().unwrap().iter().map(row).collect()
}

fn import(sandbox: &Sandbox, name: &str, rows: &[Value]) {
    let path = sandbox.root.join(name).with_extension("jsonl");
    sandbox.write(&path, rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    sandbox.ok(&["import", path.to_str().unwrap()]);
}

/// One of the rows in which Claude Code logs a response.
fn response(session: &str, id: &str, time: &str, output: u64, has_ended: bool) -> Value {
    json!({"type": "assistant", "uuid": format!("{id}-{output}"), "sessionId": session, "cwd": "/far/app", "timestamp": time,
        "message": {"id": id, "role": "assistant", "model": "model-1", "stop_reason": has_ended.then_some("end_turn"),
            "content": [{"type": "text", "text": "Well."}],
            "usage": {"input_tokens": 10, "output_tokens": output, "cache_read_input_tokens": 1000}}})
}

#[test]
fn each_line_that_is_gone_is_put_down_to_whoever_removed_it() {
    let sandbox = Sandbox::with(&[]);
    let (mut first, mut second) = (Agent::start(&sandbox), Agent::start(&sandbox));
    first.prompt("write").write("src/a.txt", &numbered(20));
    first.edit("src/a.txt", "line 1.\n", "first thoughts\n");
    second.prompt("mend").edit("src/a.txt", "line 5.\nline 6.\n", "second thoughts\n");
    sandbox.write("src/a.txt", sandbox.read("src/a.txt").replace("line 10.\nline 11.\nline 12.\n", "by hand\n"));
    let regretted = first.write("b.txt", "one thing\nanother thing\n");
    sandbox.ok(&["revert", &regretted.id]);
    assert_eq!(fates(&total(&sandbox, &["--session", &first.session])), [23, 15, 1, 2, 3, 2, 0]);
    assert_eq!(fates(&total(&sandbox, &["--session", &second.session])), [1, 1, 0, 0, 0, 0, 0]);
    assert_eq!(sandbox.json(&["stats"])["outside_lines"], 1);

    sandbox.ok(&["undo"]);
    sandbox.sh("mv src lib");
    let stats = sandbox.json(&["stats"]);
    assert_eq!(fates(&stats["total"]), [24, 18, 1, 2, 3, 0, 0]);
    assert_eq!(rows(&stats, "folders", "/lines/alive"), [("lib".into(), 16), ("src".into(), 0), (".".into(), 2)]);
    assert_eq!((&stats["total"]["sessions"], &stats["total"]["calls"]), (&json!(2), &json!(4)));
    assert_eq!(fates(&total(&sandbox, &["b.txt"])), [2, 2, 0, 0, 0, 0, 0]);

    sandbox.ok(&["fsck"]);
    sandbox.ok(&["reindex"]);
    assert_eq!(sandbox.json(&["stats"]), stats);

    let compared = sandbox.json(&["compare", &first.session[..8], &second.session]);
    assert_eq!([&compared["a"]["prompts"], &compared["b"]["prompts"]], [&json!(["write"]), &json!(["mend"])]);
    assert_eq!(column(compared["a"]["tools"].as_array().unwrap(), "tool"), ["Write", "Edit"]);
    assert_eq!(fates(&compared["a"]), [23, 17, 1, 2, 3, 0, 0]);
    assert!(sandbox.ok(&["compare", &first.session, &second.session]).contains("1 of 1 alive"));
    assert!(sandbox.fails(&["compare", &first.session, &regretted.id]).contains("the same session"));
}

#[test]
fn formatting_moving_and_switching_branches_rewrite_nothing() {
    let sandbox = Sandbox::with(&[("old.txt", "kept\n")]);
    let (mut writer, mut other) = (Agent::start(&sandbox), Agent::start(&sandbox));
    let block = "let total = sum(prices);\nlet taxed = total * rate;\nreport(taxed, currency);\n";
    sandbox.sh("git switch -qc work");
    writer.prompt("write").write("a.txt", &format!("heading of the file\n{block}"));
    other.prompt("move").edit("a.txt", block, "");
    other.edit("old.txt", "kept\n", &format!("kept\n{block}"));
    other.bash("sed -i 's/^/    /' a.txt");
    assert_eq!(fates(&total(&sandbox, &[])), [4, 4, 0, 0, 0, 0, 0]);
    sandbox.sh("git add -A && git commit -qm work");
    other.bash("git switch -q main");
    assert_eq!(fates(&total(&sandbox, &[])), [4, 0, 0, 0, 0, 0, 4]);
    sandbox.sh("git switch -q work");
    assert_eq!(fates(&total(&sandbox, &[])), [4, 4, 0, 0, 0, 0, 0]);
}

#[test]
fn a_response_counts_once_with_its_final_output_on_the_day_of_the_asker() {
    let sandbox = Sandbox::with(&[]);
    let (late, early) = ("2026-03-01T23:30:00Z", "2026-03-02T09:00:00Z");
    let rows_of =
        |session| vec![response(session, "msg_1", late, 2, false), response(session, "msg_1", late, 300, true)];
    import(&sandbox, "source", &rows_of("source"));
    // A fork that copied only the first of those rows, and a subagent in a file of its own.
    import(&sandbox, "fork", &[rows_of("fork").remove(0), response("fork", "msg_2", early, 5, false)]);
    let mut delegated = response("source", "msg_3", early, 40, true);
    (delegated["isSidechain"], delegated["agentId"]) = (json!(true), json!("helper"));
    import(&sandbox, "agent-helper", &[delegated]);

    let stats = sandbox.json(&["stats"]);
    let tokens =
        json!({"responses": 3, "partial": 1, "input": 30, "output": 345, "cache_read": 3000, "cache_write": 0});
    assert_eq!(stats["total"]["tokens"], tokens);
    assert_eq!(rows(&stats, "sessions", "/tokens/output"), [("fork".into(), 5), ("source".into(), 340)]);
    assert_eq!(rows(&stats, "days", "/tokens/output"), [("2026-03-01".into(), 300), ("2026-03-02".into(), 45)]);
    for zone in ["Asia/Kathmandu", "CET-1"] {
        let east = serde_json::from_str(&sandbox.sh(&format!("TZ={zone} rgt stats --json"))).unwrap();
        assert_eq!(rows(&east, "days", "/tokens/output"), [("2026-03-02".into(), 345)]);
    }
    assert_eq!(total(&sandbox, &["--until", "2026-03-01"])["tokens"]["output"], 300);
    assert!(sandbox.ok(&["stats"]).contains("≥345 out"));
    assert_eq!(total(&sandbox, &["--agent", "codex"])["sessions"], 0);
    assert!(sandbox.fails(&["stats", "nowhere"]).contains("there is no file nowhere"));
}

#[test]
fn running_totals_count_once_and_equal_sessions_each() {
    let sandbox = Sandbox::with(&[]);
    let row = |kind, payload| json!({"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload});
    let count = |responses: u64| {
        let tokens = |n: u64| json!({"input_tokens": 100 * n, "cached_input_tokens": 60 * n, "output_tokens": 7 * n});
        let info = json!({"total_token_usage": tokens(responses), "last_token_usage": tokens(1)});
        row("event_msg", json!({"type": "token_count", "info": info}))
    };
    for (session, turn, responses) in [("one", "turn-1", 2), ("twin", "turn-2", 2), ("fork", "turn-1", 3)] {
        let mut rows = vec![
            row("session_meta", json!({"id": session, "cwd": "/far/app", "timestamp": "2026-03-01T10:00:00Z"})),
            row("turn_context", json!({"cwd": "/far/app", "model": "model-2"})),
            row("event_msg", json!({"type": "user_message", "message": "go", "turn_id": turn})),
        ];
        rows.extend((1..=responses).flat_map(|n| [count(n), count(n)]));
        import(&sandbox, session, &rows);
    }
    let stats = sandbox.json(&["stats"]);
    assert_eq!(
        rows(&stats, "sessions", "/tokens/output"),
        [("fork".into(), 7), ("one".into(), 14), ("twin".into(), 14)]
    );
    assert_eq!(rows(&stats, "models", "/tokens/input"), [("model-2".into(), 200)]);
}

#[test]
fn an_import_does_not_guess_who_removed_a_line() {
    let sandbox = Sandbox::with(&[("a.txt", &numbered(6))]);
    let mut call = response("past", "msg_1", "2026-03-01T10:00:00Z", 9, true);
    let input = json!({"file_path": "/far/app/a.txt", "content": numbered(10)});
    call["message"]["content"] = json!([{"type": "tool_use", "id": "toolu_1", "name": "Write", "input": input}]);
    let result = json!({"type": "user", "uuid": "result", "sessionId": "past", "timestamp": "2026-03-01T10:00:01Z",
        "message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "done"}]}});
    import(&sandbox, "past", &[call, result]);
    assert_eq!(fates(&total(&sandbox, &[])), [10, 6, 0, 0, 0, 0, 4]);
    sandbox.write("a.txt", numbered(5));
    assert_eq!(fates(&total(&sandbox, &[])), [10, 5, 0, 0, 1, 0, 4]);
    assert_eq!(fates(&total(&sandbox, &["--since", "2026-03-01"])), [10, 5, 0, 0, 1, 0, 4]);
    assert_eq!(fates(&total(&sandbox, &["--since", "2026-03-03"])), [0; 7]);
}

#[test]
fn a_spreadsheet_gets_no_formula() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("=HYPERLINK(\"x\",\n\"y\"); @SUM(1)\x1b[2J").write("+cmd/a.txt", "text\n");
    let sheet = sandbox.ok(&["stats", "--csv"]);
    assert!(sheet.starts_with("by,name,agent,sessions,calls,written,alive,"), "{sheet}");
    assert!(sheet.contains("\nfolder,'+cmd,,1,1,1,1,0,0,0,0,0,,,,,,,,\n"), "{sheet}");
    assert!(sheet.contains(r#","'=HYPERLINK(""x"", ""y"");' @SUM(1)␛[2J""#), "{sheet}");
    assert_eq!(sandbox.ok(&["stats", "--csv", "--by", "day"]).lines().count(), 2);
}

#[test]
fn a_rewrite_that_leaves_and_returns_is_still_its_authors() {
    let sandbox = Sandbox::with(&[("old.txt", "kept\n")]);
    let (mut first, mut second) = (Agent::start(&sandbox), Agent::start(&sandbox));
    first.prompt("write").write("a.txt", &numbered(10));
    sandbox.sh("git add -A && git commit -qm first");
    let rewrite = second.prompt("mend").edit("a.txt", "line 5.\nline 6.\n", "second thoughts\n");
    let of_first = || fates(&total(&sandbox, &["--session", &first.session]));
    for (away, back) in [(format!("rgt revert {}", rewrite.id), "rgt undo"), ("git stash".into(), "git stash pop")] {
        sandbox.sh(&away);
        assert_eq!(of_first(), [10, 10, 0, 0, 0, 0, 0], "{away}");
        sandbox.sh(back);
        assert_eq!(of_first(), [10, 8, 0, 2, 0, 0, 0], "{back}");
    }
}

#[test]
fn lines_that_a_formatter_wraps_or_joins_are_not_rewritten() {
    let sandbox = Sandbox::with(&[]);
    let (joined, wrapped) = ("call_it(alpha_one, beta_two)\n", "call_it(\n    alpha_one,\n    beta_two,\n)\n");
    let (kept, dropped) = ("other_statement()\n", "regretted_statement()\n");
    Agent::start(&sandbox).prompt("write").write("a.py", &format!("{wrapped}{kept}{dropped}"));
    sandbox.write("a.py", format!("{joined}{kept}"));
    assert_eq!(fates(&total(&sandbox, &[])), [3, 2, 0, 0, 1, 0, 0]);
    sandbox.write("a.py", format!("{wrapped}{kept}"));
    assert_eq!(fates(&total(&sandbox, &[])), [6, 5, 0, 0, 1, 0, 0]);
}

#[test]
fn a_calls_model_is_the_one_that_its_transcript_names() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let input = json!({"file_path": sandbox.work.join("a.txt"), "content": numbered(3)});
    let hook = json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "toolu_1", "model": null});
    let mut row = response(&agent.session, "msg_1", "", 9, true);
    row["message"]["content"] = json!([{"type": "tool_use", "id": "toolu_1", "name": "Write", "input": input}]);
    agent.prompt("write").fire("PreToolUse", hook.clone());
    sandbox.write("a.txt", numbered(3));
    agent.fire("PostToolUse", hook);
    assert_eq!(rows(&sandbox.json(&["stats"]), "models", "/lines/written"), [("scripted-model".into(), 3)]);
    assert_eq!(sandbox.blame("a.txt")[0]["model"], "scripted-model");
    agent.row("assistant", Value::Null, json!({"message": row["message"]}));
    agent.stop();
    eventually(|| sandbox.blame("a.txt")[0]["model"] == "model-1");
    assert_eq!(sandbox.steps()[0]["model"], "model-1");
    sandbox.ok(&["fsck"]);
    sandbox.ok(&["daemon", "stop"]);
    assert_eq!(sandbox.blame("a.txt")[0]["model"], "model-1");
    assert!(!sandbox.ok(&["export"]).contains("scripted-model"));
    for _ in ["as recorded", "as indexed anew"] {
        let stats = sandbox.json(&["stats", "--model", "Model-1"]);
        assert_eq!(rows(&stats, "models", "/lines/written"), [("model-1".into(), 3)]);
        let models = |part| column(&hits(&sandbox, &["find", &numbered(3), "--model", part]), "model").join(" ");
        assert_eq!([models("Model-1"), models("scripted")], ["model-1", ""]);
        sandbox.ok(&["reindex"]);
    }
    assert_eq!(sandbox.json(&["why", "a.txt:1"])["model"], "model-1");

    agent.prompt("more").row("assistant", Value::Null, json!({"message": row["message"]}));
    sandbox.ok(&["log"]);
    let input = json!({"file_path": sandbox.work.join("b.txt"), "content": "later\n"});
    let hook = json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "toolu_2", "model": null});
    agent.fire("PreToolUse", hook.clone());
    sandbox.write("b.txt", "later\n");
    agent.fire("PostToolUse", hook);
    assert_eq!(sandbox.blame("b.txt")[0]["model"], "model-1");
}

#[test]
fn a_span_may_start_and_end_at_any_moment() {
    let sandbox = Sandbox::with(&[]);
    let times = ["09:59:59", "10:00:00", "10:07:00", "10:14:59", "10:15:00", "10:40:00", "11:02:00"];
    let times = times.map(|time| format!("2026-03-01T{time}Z"));
    let mut rows = Vec::new();
    for (n, time) in times.iter().enumerate() {
        let (mut row, id) = (response("spread", &format!("msg_{n}"), time, 1 << n, true), format!("toolu_{n}"));
        row["message"]["content"] = json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "ls"}}]);
        let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "a"}]});
        rows.extend([
            row,
            json!({"type": "user", "uuid": id, "sessionId": "spread", "timestamp": time, "message": result}),
        ]);
    }
    import(&sandbox, "spread", &rows);
    for (first, since) in times.iter().enumerate() {
        for (last, until) in times.iter().enumerate().skip(first) {
            let (span, count) = (["--since", since, "--until", until], last - first + 1);
            let total = total(&sandbox, &span);
            assert_eq!(total["calls"], count, "{span:?}");
            assert_eq!(total["tokens"]["output"], (2 << last) - (1 << first), "{span:?}");
            assert_eq!(sandbox.json(&[&["log"], &span[..]].concat())["steps"].as_array().unwrap().len(), count);
        }
    }
}

#[test]
fn what_was_done_in_a_pause_is_not_put_down_to_people() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("write").write("a.txt", &numbered(5));
    sandbox.ok(&["pause"]);
    agent.prompt("off the record").edit("a.txt", "line 2.\n", "unrecorded\n");
    sandbox.ok(&["resume"]);
    let stats = sandbox.json(&["stats"]);
    assert_eq!((fates(&stats["total"]), &stats["outside_lines"]), ([5, 4, 0, 0, 0, 0, 1], &json!(0)));
}

#[test]
fn each_worktree_counts_its_own_living_lines() {
    let sandbox = Sandbox::with(&[("README", "Read me.\n")]);
    Agent::start(&sandbox).prompt("write").write("a.txt", &numbered(8));
    sandbox.sh("git add -A; git commit -qm first; git worktree add -q ../other; cd ../other; rgt status");
    let there = sandbox.sh("cd ../other; head -n 5 ../work/a.txt > a.txt; rgt stats --json");
    assert_eq!(serde_json::from_str::<Value>(&there).unwrap()["total"]["lines"]["alive"], 5);
    assert_eq!(fates(&total(&sandbox, &[])), [8, 8, 0, 0, 0, 0, 0]);
}

#[test]
fn a_script_gets_every_session_unless_it_asks_for_fewer() {
    let sandbox = Sandbox::with(&[]);
    for minute in 10..32 {
        let (id, time) = (format!("s{minute}"), format!("2026-03-01T10:{minute}:00Z"));
        let prompt = json!({"type": "user", "uuid": id, "sessionId": id, "cwd": "/far/app", "timestamp": time,
            "message": {"role": "user", "content": id}});
        import(&sandbox, &id, &[prompt, response(&id, &id, &time, 1, true)]);
    }
    assert_eq!(sandbox.ok(&["sessions"]).lines().count(), 22);
    assert_eq!(column(sandbox.json(&["sessions"])["sessions"].as_array().unwrap(), "session").len(), 22);
    let few = sandbox.json(&["sessions", "-n", "2"]);
    assert_eq!(
        (column(few["sessions"].as_array().unwrap(), "session"), &few["total"]),
        (vec!["s31", "s30"], &json!(22))
    );
    assert!(sandbox.ok(&["stats"]).contains("By session (7 of 22)"));
    assert_eq!(rows(&sandbox.json(&["stats", "--by", "day"]), "sessions", "/calls").len(), 22);
    assert_eq!(sandbox.ok(&["stats", "--csv"]).lines().filter(|row| row.starts_with("session,")).count(), 22);
}
