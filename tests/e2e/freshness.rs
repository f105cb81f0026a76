//! A blame that is asked again and again needs no barrier, and is never stale for that.

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox};

const BLOCK: &str = "def moved(argument):\n    first = compute(argument)\n    return finish(first)\n";

/// Each line's author, the same however often it is asked for.
#[track_caller]
fn authors(sandbox: &Sandbox, name: &str) -> Vec<String> {
    let authors = sandbox.authors(name);
    (0..2).for_each(|_| assert_eq!(sandbox.authors(name), authors));
    authors
}

#[test]
fn after_writes_that_leave_the_size_or_the_bytes() {
    Sandbox::with_each_barrier(&[("a.txt", "one\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        assert_eq!(authors(sandbox, "a.txt"), ["baseline"]);
        sandbox.sh("touch -r a.txt ../then && echo two > a.txt && touch -r ../then a.txt");
        assert_eq!(authors(sandbox, "a.txt"), ["outside"]);
        agent.prompt("There").write("a.txt", "six\n");
        agent.prompt("Back").write("a.txt", "two\n");
        assert_eq!(authors(sandbox, "a.txt"), ["Back"]);
    });
}

#[test]
fn after_a_doubt_is_settled() {
    Sandbox::with_each_barrier(&[("a.txt", "one\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Generate").begin_bash("./generate");
        sandbox.write("a.txt", "generated\n");
        assert_eq!(authors(sandbox, "a.txt"), ["uncertain"]);
        agent.end(&call, json!({"tool_response": {"stdout": "wrote a.txt"}}));
        assert_eq!(authors(sandbox, "a.txt"), ["Generate"]);
    });
}

#[test]
fn after_a_cut_elsewhere_that_no_hook_tells_of() {
    let sandbox = Sandbox::with(&[("to.py", "import os\n")]);
    Agent::start(&sandbox).prompt("Write").write("from.py", &format!("import sys\n{BLOCK}"));
    sandbox.write("to.py", format!("import os\n{BLOCK}"));
    assert_eq!(authors(&sandbox, "to.py")[1], "outside");
    sandbox.write("from.py", "import sys\n");
    assert_eq!(authors(&sandbox, "to.py")[1], "Write");
}

#[test]
fn after_git_or_the_ignore_rules_change() {
    let sandbox = Sandbox::with(&[("a.txt", "one\n")]);
    sandbox.write("in/b.txt", "untracked\n");
    for (name, rules) in [("in/b.txt", ".gitignore"), ("in/b.txt", ".git/info/exclude")] {
        authors(&sandbox, name);
        sandbox.write(rules, "b.txt\n");
        assert!(sandbox.fails(&["blame", name]).contains("ignored"));
        sandbox.write(rules, "");
    }
    authors(&sandbox, "a.txt");
    sandbox.sh("git commit -q --amend -m reworded");
    assert_eq!(sandbox.blame("a.txt")[0]["commit"]["summary"], "reworded");
}

#[test]
fn after_a_folders_rules_shut_the_file_out() {
    for rules in [".regentignore", "in/.gitignore"] {
        Sandbox::with_each_barrier(&[("a.txt", "one\n")], |sandbox| {
            Agent::start(sandbox).prompt("Write").write("in/b.txt", "untracked\n");
            assert_eq!(authors(sandbox, "in/b.txt"), ["Write"]);
            sandbox.write(rules, "b.txt\n");
            assert!(sandbox.fails(&["blame", "in/b.txt"]).contains("ignored"));
        });
    }
}

#[test]
fn an_editor_is_not_sent_what_it_holds() {
    let sandbox = Sandbox::with(&[("a.txt", "older\n")]);
    let (mut rpc, mut agent, path) = (sandbox.connect(), Agent::start(&sandbox), sandbox.work.join("a.txt"));
    agent.prompt("Sign as Rumpelstiltskin").write("a.txt", "older\nsigned\nand dated\n");
    let mut ask = |text: &str, table: &Value| {
        rpc.call("blame", json!({"path": path, "text": text, "no_text": true, "table": table}))
    };
    let first = ask("signed\n", &Value::Null);
    let again = ask("typed\nolder\nsigned\nand dated\n", &first["table"]);
    let runs = json!([
        {"line": 1, "lines": 1, "cause": 2}, {"line": 2, "lines": 1, "cause": 0, "commit": 0},
        {"line": 3, "lines": 2, "cause": 1, "evidence": "declared"},
    ]);
    assert_eq!(again, json!({"path": "a.txt", "table": first["table"], "runs": runs, "causes": [], "commits": []}));
    assert_eq!(crate::rig::column(first["causes"].as_array().unwrap(), "origin"), ["baseline", "agent", "unsaved"]);

    sandbox.connect().call("erase", json!({"cwd": sandbox.work, "target": {"text": "Rumpelstiltskin"}}));
    let erased = ask("signed\n", &first["table"]);
    assert!(erased["causes"][1]["origin"] == "agent" && !erased.to_string().contains("Rumpel"), "{erased}");
}

#[test]
fn a_batch_gets_the_same_blame() {
    let sandbox = Sandbox::with(&[("a.txt", "\"older\"\t\u{1b}\r\n")]);
    let (mut rpc, query) = (sandbox.connect(), json!({"path": sandbox.work.join("a.txt")}));
    rpc.send(json!([{"jsonrpc": "2.0", "id": 1, "method": "blame", "params": query}]).to_string());
    let in_batch = rpc.receive()[0]["result"].take();
    assert_eq!(in_batch["runs"][0]["text"], json!(["\"older\"\t\u{1b}"]));
    assert_eq!(rpc.call("blame", query), in_batch);
}

#[test]
fn a_subscriber_that_reads_too_slowly_is_told_that_it_missed_notices() {
    let sandbox = Sandbox::with(&[("long.txt", &"a line of some length\n".repeat(150_000))]);
    let (mut slow, mut editor) = (sandbox.connect(), sandbox.connect());
    slow.call("subscribe", json!({"cwd": sandbox.work}));
    // An answer that fills the socket, so that no notice leaves the daemon.
    let query = json!({"path": sandbox.work.join("long.txt"), "no_git": true});
    slow.send(json!({"jsonrpc": "2.0", "id": 1, "method": "blame", "params": query}).to_string());
    for number in 0..800 {
        sandbox.write(format!("{}.txt", number % 50), number.to_string());
        editor.call("saved", json!({"path": sandbox.work.join(format!("{}.txt", number % 50))}));
    }
    while slow.receive()["params"]["result"] != json!({"type": "missed"}) {}
}
