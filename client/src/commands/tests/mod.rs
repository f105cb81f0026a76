//! Each command's output for a sample record, under a fixed clock.

mod samples;

use insta::assert_snapshot;
use regent_protocol::{Cause, Show};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::log::Layout;
use super::*;
use crate::agents::Changes;
use samples::{FIRST, ago, from};

fn shown(width: Option<usize>, render: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(samples::now(), width, false);
    render(&mut page);
    page.text().to_owned()
}

fn on_terminal(render: impl FnOnce(&mut Page)) -> String {
    shown(Some(90), render)
}

#[test]
fn blame_marks_every_origin() {
    assert_snapshot!(on_terminal(|page| blame::render(page, &samples::blame())));
}

#[test]
fn blame_fits_any_terminal_and_cuts_nothing_in_a_pipe() {
    for width in [50, 80, 200] {
        let text = shown(Some(width), |page| blame::render(page, &samples::blame()));
        assert!(text.lines().all(|line| line.width() <= width), "{text}");
    }
    assert!(shown(None, |page| blame::render(page, &samples::blame())).contains("# spreads the load\n"));
}

#[test]
fn blame_json_has_every_field_on_every_line() {
    let (answer, mut out) = (serde_json::to_string(&samples::blame()).unwrap(), Vec::new());
    serde_json::from_str::<blame::RawBlame>(&answer).unwrap().write_lines(&mut out).unwrap();
    let json: Value = serde_json::from_slice(&out).unwrap();
    let lines = json["lines"].as_array().unwrap();
    let fields = "line text origin evidence step agent session model tool tool_call_id prompt time candidates commit";
    assert!(lines.iter().all(|line| fields.split(' ').all(|field| line.get(field).is_some())));
    assert_eq!(
        json!(lines.iter().map(|line| &line["line"]).collect::<Vec<_>>()),
        json!([1, 2, 3, 4, 5, 6, 10, 11, 12])
    );
    assert_eq!((&lines[0]["evidence"], &lines[0]["session"]), (&json!("declared"), &json!(FIRST)));
    assert_eq!(lines[2]["commit"]["author"], "Ada Lovelace");
    assert_eq!(lines[5]["candidates"][1]["origin"], "outside");
}

#[test]
fn why_tells_the_story_of_each_origin() {
    for (name, cause) in [
        ("why_agent", samples::edit()),
        ("why_outside", samples::outside()),
        ("why_uncertain", samples::uncertain()),
        ("why_baseline", Cause::default()),
    ] {
        assert_snapshot!(name, on_terminal(|page| why::render(page, &samples::why(cause), "retry.py", false)));
    }
}

#[test]
fn why_full_leaves_no_text_out() {
    let why = samples::why(samples::edit());
    let text = shown(None, |page| why::render(page, &why, "retry.py", true));
    assert!(text.contains(why.conversation.thinking.unwrap().trim()) && !text.contains("--full"));
}

#[test]
fn log_has_three_layouts() {
    for (name, layout) in [
        ("log_stat", Layout { stat: true, ..Layout::default() }),
        ("log_oneline", Layout { oneline: true, ..Layout::default() }),
        ("log_graph", Layout { graph: true, ..Layout::default() }),
    ] {
        assert_snapshot!(name, on_terminal(|page| log::render(page, &samples::log(), layout)));
    }
}

#[test]
fn a_graph_bridges_steps_that_a_filter_left_out() {
    let mut log = samples::log();
    log.steps = [0, 3].map(|index| log.steps[index].clone()).into();
    let text = shown(None, |page| log::render(page, &log, Layout { graph: true, oneline: true, stat: false }));
    assert_eq!(text.lines().filter_map(|line| line.chars().next()).collect::<String>(), "○╷○");
}

#[test]
fn show_has_the_call_and_the_diff() {
    let show = Show {
        step: samples::log().steps.remove(2),
        arguments: Some(
            json!({"file_path": "/w/src/retry.py", "new_string": "delay = 2 ** attempt\ntime.sleep(delay)"}),
        ),
        result: Some("The file has been updated.".into()),
        conversation: samples::conversation(),
        diff: samples::DIFF.into(),
    };
    assert_snapshot!(on_terminal(|page| show::render(page, &show, false)));
}

#[test]
fn transcript_reads_in_order() {
    let transcript = from(json!({"agent": "claude", "session": FIRST, "messages": [
        {"role": "user", "text": "Why do retries overload the server?", "time": ago(20)},
        {"role": "thinking", "text": "I should run the tests first."},
        {"role": "call", "text": "{}", "tool": "Bash", "summary": "pytest", "step": samples::id('5')},
        {"role": "result", "text": "1\n2\n3\n4\n5\n6", "outcome": "failed"},
        {"role": "assistant", "text": "They all retry at once.\n\nShall I add jitter?"},
        {"role": "system", "text": "Write a test.", "subagent": "a77e57ed01"},
        {"role": "call", "text": "{\"query\":\"jitter\"}", "tool": "mcp__docs__find", "subagent": "a77e57ed01"},
    ]}));
    assert_snapshot!(on_terminal(|page| transcript::render(page, &transcript, false)));
}

#[test]
fn sessions_form_a_table() {
    assert_snapshot!(on_terminal(|page| sessions::render(
        page,
        &from(json!({"sessions": samples::sessions(), "total": 40}))
    )));
}

#[test]
fn status_shows_what_is_wrong() {
    let log = samples::log();
    let status = from(json!({
        "root": "/w", "project": "p", "files": 1042, "steps": 7, "sessions": 2,
        "active_sessions": samples::sessions()[..1], "last_step": log.steps[0], "overlaps": log.overlaps,
        "sweep": "no watches are left", "store_bytes": 2_400_000, "index_bytes": 98_000,
        "store_growth": 310_000, "refs": 6, "paused": ago(120), "step_latency": {"samples": 7, "median_ms": 3.25, "p95_ms": 12.0},
        "passed_over": [{"path": "data.bin", "reason": "larger than 10 MB"}],
        "bad_payloads": {"broken": 2, "unknown": 0, "oversized": 1, "dropped": 4, "last_reason": "not JSON", "last_time": ago(9)},
        "daemon": {"pid": 4242, "socket": "/h/regentd.sock", "version": "1.2.3", "started": ago(600)},
    }));
    assert_snapshot!(on_terminal(|page| status::render(page, &status)));
}

#[test]
fn init_says_what_changed_and_what_is_next() {
    let enrolled = from(json!({"root": "/w", "project": "p", "new": true, "files": 1042, "passed_over": []}));
    let claude = init::Installed {
        agent: "claude",
        title: "Claude Code",
        settings: "/home/ada/.claude/settings.json".into(),
        hooks: Changes { added: 11, updated: 0, unchanged: 1 },
        warnings: Vec::new(),
        mcp: None,
    };
    assert_snapshot!(on_terminal(|page| init::render(
        page,
        &[init::Workspace { enrolled, imported: None }],
        &[claude],
        &Default::default(),
        "/".as_ref()
    )));
}

#[test]
fn cat_gives_a_blob_its_exact_bytes() {
    let bytes = |kind, content| cat::bytes(from(json!({"id": "", "kind": kind, "content": content})));
    assert_eq!(bytes("blob", json!("a\r\n\u{1b}")), b"a\r\n\x1b");
    assert_eq!(bytes("blob", json!([255, 0])), [255, 0]);
    assert_eq!(bytes("blame", json!([1])), b"[\n  1\n]\n");
}
