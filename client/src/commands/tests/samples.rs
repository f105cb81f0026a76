//! One small project's record, as the daemon would report it.

use jiff::{SignedDuration, Timestamp, Zoned};
use regent_protocol::*;
use serde_json::{Value, json};

pub const FIRST: &str = "5e55a001-7c1d-4e0b-9a55-0d2f6c1b8e11";
pub const SECOND: &str = "b0b5e552-11aa-4c3e-8f00-93d1e7a2c644";

pub const DIFF: &str = "diff --git a/src/retry.py b/src/retry.py\n--- a/src/retry.py\n+++ b/src/retry.py\n\
    @@ -1,1 +1,2 @@\n+import random\n import time\n\
    @@ -8,4 +9,5 @@\n def retry(call):\n \tfor attempt in range(5):\n-\t\ttime.sleep(1)\n\
    +\t\tdelay = 2 ** attempt\n+\t\ttime.sleep(delay + random.random())\n \t\tcall()\n";

pub fn now() -> Zoned {
    "2027-01-06T12:00Z[UTC]".parse().unwrap()
}

pub fn ago(minutes: i64) -> Timestamp {
    now().timestamp() - SignedDuration::from_mins(minutes)
}

pub fn from<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn id(digit: char) -> String {
    format!("{digit}f3a9c1e").repeat(8)
}

pub fn agent(step: char, session: &str, tool: &str, prompt: &str, minutes: i64) -> Cause {
    from(json!({
        "origin": "agent", "step": id(step), "agent": "claude", "session": session, "model": "claude-opus-5",
        "tool": tool, "tool_call_id": "toolu_1", "prompt": prompt, "time": ago(minutes),
    }))
}

pub fn edit() -> Cause {
    agent('7', FIRST, "Edit", "Yes, do it, and add jitter so that clients don't all retry at once.", 5)
}

pub fn outside() -> Cause {
    Cause { origin: Origin::Outside, step: Some(id('4')), time: Some(ago(130)), ..Cause::default() }
}

pub fn uncertain() -> Cause {
    let make = agent('2', SECOND, "Bash", "重试逻辑的文档需要重新生成，请运行 make docs", 200);
    let candidates = vec![make, Cause { origin: Origin::Outside, ..Cause::default() }];
    Cause { origin: Origin::Uncertain, step: Some(id('3')), time: Some(ago(199)), candidates, ..Cause::default() }
}

pub fn commit() -> Commit {
    from(json!({
        "id": "c0ffee12".repeat(5), "author": "Ada Lovelace", "email": "ada@example.com", "time": ago(200_000),
        "summary": "Add a retry helper",
    }))
}

pub fn blame() -> Blame {
    from(json!({
        "path": "src/retry.py",
        "causes": [Cause::default(), edit(), outside(), uncertain()],
        "commits": [commit()],
        "table": "0",
        "runs": [
            {"line": 1, "lines": 1, "text": ["import random"], "cause": 1, "evidence": "declared"},
            {"line": 2, "lines": 2, "text": ["import time", ""], "cause": 0, "commit": 0},
            {"line": 4, "lines": 1, "text": ["# 重试 \u{1b}[31m \"candidates\": \u{202e}"], "cause": 2},
            {"line": 5, "lines": 2, "text": ["DOCS = 1", "PAGES = 2"], "cause": 3},
            {"line": 10, "lines": 1, "text": ["\tfor attempt in range(5):"], "cause": 0},
            {"line": 11, "lines": 2, "text": ["\t\tdelay = 2 ** attempt", "\t\ttime.sleep(delay + random.random())  # spreads the load"],
                "cause": 1, "evidence": "declared"},
        ],
    }))
}

pub fn conversation() -> Conversation {
    Conversation {
        answers: Some("A fixed one-second sleep hammers the server. Shall I switch to exponential backoff?".into()),
        thinking: Some("Doubling the delay bounds the load, and a random fraction keeps clients apart. ".repeat(6)),
        reply_before: Some("I'll double the delay each time and add up to a second of jitter.".into()),
        reply_after: Some("Done:\n- the delay doubles\n- jitter is added".into()),
        reply: None,
    }
}

pub fn why(cause: Cause) -> Why {
    let text = "\t\ttime.sleep(delay + random.random())";
    let is_agent = cause.origin == Origin::Agent;
    let is_baseline = cause.origin == Origin::Baseline;
    let version = |change, text: &str, cause| LineVersion {
        change,
        path: "src/retry.py".into(),
        line: 12,
        text: text.into(),
        cause,
    };
    let history = match is_agent {
        true => vec![
            version(LineChange::Replaced, text, cause.clone()),
            version(LineChange::Reformatted, "\t\ttime.sleep(1)", outside()),
            LineVersion {
                path: "retry.py".into(),
                ..version(LineChange::Written, "  time.sleep( 1 )", Cause::default())
            },
        ],
        false => vec![version(LineChange::Written, text, cause.clone())],
    };
    Why {
        marker: None,
        path: "src/retry.py".into(),
        line: 12,
        text: text.into(),
        cause,
        evidence: is_agent.then_some(Evidence::Declared),
        commit: is_baseline.then(commit),
        summary: is_agent.then(|| "src/retry.py".into()),
        conversation: if is_agent { conversation() } else { Conversation::default() },
        files_read: if is_agent { vec!["src/retry.py".into(), "tests/test_retry.py".into()] } else { Vec::new() },
        diff: (!is_baseline).then(|| DIFF.into()),
        diff_line: (!is_baseline).then_some(12),
        history,
    }
}

fn step(cause: Cause, summary: Option<&str>, parent: Option<char>, files: &[&str]) -> Step {
    let change = |path| from(json!({"path": path, "kind": "modified", "added": 3, "removed": 1}));
    Step {
        taken_back_by: None,
        imported: false,
        summary: summary.map(String::from),
        outcome: cause.tool.as_ref().map(|_| Outcome::Succeeded),
        turn: cause.prompt.clone(),
        parent: parent.map(id),
        secondary_parent: None,
        files: files.iter().map(|&path| path.into()).collect(),
        changes: files.iter().map(change).collect(),
        cause,
    }
}

/// A session with a subagent, changes from outside, and a second session whose start is past the limit.
pub fn log() -> Log {
    let prompt = edit().prompt.unwrap();
    let call = |step, tool, minutes| agent(step, FIRST, tool, &prompt, minutes);
    let subagent = Some(Subagent { id: "a77e57ed01".into(), kind: Some("general-purpose".into()), task: None });
    let tests = step(call('9', "Bash", 1), Some("pytest -x tests/test_retry.py"), Some('7'), &[]);
    let steps = vec![
        Step { outcome: Some(Outcome::Failed), secondary_parent: Some(id('8')), ..tests },
        step(
            Cause { subagent, ..call('8', "Write", 3) },
            Some("tests/test_retry.py"),
            Some('5'),
            &["tests/test_retry.py"],
        ),
        step(edit(), Some("src/retry.py"), Some('5'), &["src/retry.py"]),
        step(agent('5', FIRST, "Read", "Why do retries overload the server?", 20), Some("src/retry.py"), None, &[]),
        step(outside(), None, None, &["src/retry.py", "README.md"]),
        step(uncertain(), None, None, &["src/retry.py"]),
        step(uncertain().candidates.remove(0), Some("make docs"), Some('1'), &["docs/a.md", "docs/retry.md"]),
    ];
    Log { steps, more: true, overlaps: vec![from(json!({"path": "src/retry.py", "sessions": [FIRST, SECOND]}))] }
}

pub fn sessions() -> Vec<Session> {
    from(json!([
        {"session": FIRST, "agent": "claude", "status": "active", "steps": 4, "started": ago(20), "updated": ago(1),
            "prompt": "Why do retries overload the server?\nLook at src/retry.py first."},
        {"session": SECOND, "agent": "claude", "status": "terminated", "steps": 1200, "started": ago(300),
            "updated": ago(200), "forked_from": FIRST, "error": "rate limit", "prompt": "重试逻辑的文档需要重新生成"},
    ]))
}
