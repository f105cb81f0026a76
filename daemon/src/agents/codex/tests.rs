//! Rollouts of the versions that the recordings do not cover.

use serde_json::{Value, json};

use super::Codex;
use crate::agents::sample::{described, identified};

fn item(payload: Value) -> Value {
    json!({"timestamp": "2025-10-01T10:00:00.000Z", "type": "response_item", "payload": payload})
}

fn event(payload: Value) -> Value {
    json!({"timestamp": "2025-10-01T10:00:00.000Z", "type": "event_msg", "payload": payload})
}

const PATCH: &str = "*** Begin Patch\n*** Add File: a.py\n+pass\n*** End Patch";

#[test]
fn a_patch_is_read_in_each_of_its_forms() {
    let function = |name, arguments: Value| {
        item(json!({"type": "function_call", "call_id": "c", "name": name, "arguments": arguments.to_string()}))
    };
    let typed = format!("cd pkg && apply_patch <<'EOF'\n{PATCH}\nEOF");
    let change = json!({"/w/a.py": {"type": "add", "content": "pass\n"}});
    for (row, expected) in [
        (item(json!({"type": "custom_tool_call", "call_id": "c", "name": "apply_patch", "input": PATCH})), "/w/a.py"),
        (function("apply_patch", json!({"input": PATCH})), "/w/a.py"),
        (function("shell", json!({"command": ["apply_patch", PATCH], "workdir": "/else"})), "/else/a.py"),
        (function("shell", json!({"command": ["bash", "-lc", typed]})), "/w/pkg/a.py"),
        (function("exec_command", json!({"cmd": typed, "workdir": "sub"})), "/w/sub/pkg/a.py"),
        (
            item(json!({"type": "local_shell_call", "call_id": "c", "action": {"command": ["apply_patch", PATCH]}})),
            "/w/a.py",
        ),
        (event(json!({"type": "patch_apply_end", "call_id": "exec-1", "success": true, "changes": change})), "/w/a.py"),
    ] {
        let call = described(&Codex, &[row]).remove(0);
        assert!(call.ends_with(&format!("{expected} +pass")), "{call}");
    }
}

#[test]
fn an_output_tells_how_its_call_ended() {
    for (kind, output, expected) in [
        ("custom_tool", r#"{"output":"Success. Updated","metadata":{"exit_code":0}}"#, "Succeeded"),
        ("function", r#"{"output":"no such file","metadata":{"exit_code":2}}"#, "Failed"),
        ("custom_tool", "apply_patch verification failed: Failed to find expected lines", "Failed"),
        ("custom_tool", "something new went wrong", "Failed"),
        ("custom_tool", "patch rejected by user", "Denied"),
        ("function", "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\nExit code: 1\n", "Succeeded"),
        ("function", "Exit code: 1\nWall time: 1 seconds\nOutput:\n", "Failed"),
        ("function", "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n", "Background"),
        ("function", "aborted by user after 0.2s", "Interrupted"),
        ("function", "Plan updated", "Succeeded"),
        ("function", "L1: pass", "Succeeded"),
        ("function", r#"{"agents":[]}"#, "Succeeded"),
        ("function", r#"{ "metadata": {"exit_code": 1}, "output": "" }"#, "Failed"),
        ("function", "approval policy is Never; reject command", "Denied"),
        ("function", "a refusal in new words", "Unknown"),
        ("function", r#"{"error":"no"}"#, "Unknown"),
        ("function", "", "Unknown"),
    ] {
        let row = item(json!({"type": format!("{kind}_call_output"), "call_id": "c", "output": output}));
        assert_eq!(described(&Codex, &[row]), [format!("result c {expected}")], "{output}");
    }
}

#[test]
fn only_what_was_typed_is_a_prompt() {
    let from_editor = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it.\n";
    let rows = [
        item(json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": from_editor}]})),
        event(json!({"type": "user_message", "message": "<environment_context>…</environment_context>"})),
        event(json!({"type": "user_message", "message": from_editor})),
    ];
    assert_eq!(described(&Codex, &rows), ["prompt Fix it."]);
}

#[test]
fn cached_tokens_are_counted_once() {
    let tokens = json!({"input_tokens": 1200, "cached_input_tokens": 300, "output_tokens": 45});
    let count = |info| event(json!({"type": "token_count", "info": info}));
    let rows = [count(Value::Null), count(json!({"total_token_usage": tokens, "last_token_usage": tokens}))];
    assert_eq!(described(&Codex, &rows), ["usage 900 45 300"]);
}

#[test]
fn rollouts_from_before_session_meta_are_read() {
    let header = json!({"id": "old", "timestamp": "2025-08-01T10:00:00.000Z", "instructions": null});
    let user = |text| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let items = [user("<environment_context>\n  <cwd>/old</cwd>\n</environment_context>"), user("Hello.")];
    let lines = format!("{header}\n{{\"record_type\":\"state\"}}\n{}\n{}\n", items[0], items[1]);
    let whole = format!("{{\n  \"session\": {header:#},\n  \"items\": {:#}\n}}", json!(items));
    for text in [lines, whole] {
        let (past, rows) = identified(&Codex, "copy", &text).unwrap();
        assert_eq!(
            (past.actor.session.id.as_str(), described(&Codex, &rows)),
            ("old", vec!["in /old".into(), "prompt Hello.".into()])
        );
    }
    assert!(identified(&Codex, "other", r#"{"id":"x","timestamp":"2025-08-01T10:00:00Z","type":"session"}"#).is_none());
}

#[test]
fn a_rollout_with_no_events_has_its_prompts() {
    let user =
        |text| item(json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}));
    let meta = json!({"type": "session_meta", "payload": {"id": "s"}});
    let text = format!("{meta}\n{}\n{}", user("<turn_aborted>…</turn_aborted>"), user("Hello."));
    assert_eq!(described(&Codex, &identified(&Codex, "copy", &text).unwrap().1), ["prompt Hello."]);
}
