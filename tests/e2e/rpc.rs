//! JSON-RPC 2.0 on the socket, as any other program would speak it.

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox};

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

#[test]
fn parameters_are_an_object_or_a_list_of_one() {
    let sandbox = Sandbox::with(&[("a.txt", "one\n")]);
    let (mut rpc, query) = (sandbox.connect(), json!({"path": sandbox.work.join("a.txt")}));
    for (id, params) in [(json!("text"), query.clone()), (json!(7), json!([query])), (Value::Null, query)] {
        rpc.send(format!("{}\r", request(id.clone(), "blame", params)));
        let answer = rpc.receive();
        assert_eq!((&answer["id"], &answer["result"]["runs"][0]["text"]), (&id, &json!(["one"])));
    }
}

#[test]
fn a_notification_is_carried_out_and_never_answered() {
    let sandbox = Sandbox::bare();
    let mut rpc = sandbox.connect();
    rpc.send(notification("enrol", json!({"cwd": sandbox.work})).to_string());
    rpc.send(notification("no such method", json!([])).to_string());
    rpc.send(json!([notification("daemon", json!([]))]).to_string());
    rpc.send("");
    assert_eq!(rpc.call("status", json!({"cwd": sandbox.work}))["root"], json!(sandbox.work));
}

#[test]
fn a_batch_answers_each_request_in_it() {
    let sandbox = Sandbox::bare();
    let mut rpc = sandbox.connect();
    let none = json!([]);
    let batch =
        [request(1, "daemon", none.clone()), notification("daemon", none.clone()), json!(5), request(2, "x", none)];
    rpc.send(json!(batch).to_string());
    let answers = rpc.receive();
    let summary = answers.as_array().unwrap().iter().map(|answer| json!([answer["id"], answer["error"]["code"]]));
    assert_eq!(Value::from_iter(summary), json!([[1, null], [null, -32600], [2, -32601]]));
    assert_eq!(answers[0]["result"]["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn bad_requests_get_their_code_and_the_connection_lives_on() {
    let sandbox = Sandbox::bare();
    let mut rpc = sandbox.connect();
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let deep_method = format!(r#"{{"jsonrpc":"2.0","id":1,"method":{deep}}}"#);
    let deep_params = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"status","params":{{"cwd":{deep}}}}}"#);
    let not_enrolled = request(1, "status", json!({"cwd": sandbox.work})).to_string();
    let long_batch = json!(vec![1; 1025]).to_string();
    let oversized = vec![b' '; 65 << 20];
    let cases: &[(&[u8], i32)] = &[
        (b"not json", -32700),
        (b"{\"jsonrpc\":\"2.0\",\"id\":1", -32700),
        (b"[1,", -32700),
        (b"\xff\xfe", -32700),
        (&deep.as_bytes()[..100_000], -32700),
        (b"[]", -32600),
        (b"42", -32600),
        (br#"{"jsonrpc":"1.0","id":1,"method":"daemon"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":1,"method":7}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"daemon"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":1,"method":"daemon","params":3}"#, -32600),
        (deep_method.as_bytes(), -32600),
        (long_batch.as_bytes(), -32600),
        (br#"{"jsonrpc":"2.0","id":1,"method":"nope"}"#, -32601),
        (br#"{"jsonrpc":"2.0","id":1,"method":"blame"}"#, -32602),
        (br#"{"jsonrpc":"2.0","id":1,"method":"blame","params":{"path":"relative"}}"#, -32602),
        (deep_params.as_bytes(), -32602),
        (&oversized, -32007),
        (not_enrolled.as_bytes(), 1001),
    ];
    for (line, code) in cases {
        rpc.send(line);
        assert_eq!(rpc.receive()["error"]["code"], *code, "{:.80}", String::from_utf8_lossy(line));
        assert_eq!(rpc.call("daemon", json!([]))["version"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn a_subscriber_is_told_of_each_step_until_it_unsubscribes() {
    let sandbox = Sandbox::with(&[]);
    let (mut rpc, mut agent) = (sandbox.connect(), Agent::start(&sandbox));
    let subscription = rpc.call("subscribe", json!([]));
    agent.prompt("Write").write("a.txt", "a\n");
    let step = json!({"type": "step", "root": sandbox.work, "step": sandbox.steps()[0]["step"]});
    assert_eq!(rpc.receive(), notification("notice", json!({"subscription": subscription, "result": step})));

    rpc.send(request(2, "unsubscribe", json!([subscription])).to_string());
    let answer = std::iter::repeat_with(|| rpc.receive()).find(|message| message["id"] == 2).unwrap();
    assert_eq!(answer["result"], true);
    agent.write("b.txt", "b\n");
    assert_eq!(rpc.call("status", json!({"cwd": sandbox.work}))["steps"], 2);
}

#[test]
fn an_unsaved_buffer_keeps_the_origins_of_its_recorded_lines() {
    let sandbox = Sandbox::with(&[("a.txt", "older line\n")]);
    Agent::start(&sandbox).prompt("Add").write("a.txt", "older line\nthe agent's line\n");
    let (mut rpc, path, text) =
        (sandbox.connect(), sandbox.work.join("a.txt"), "typed\r\nolder line\r\nthe agent's line");
    let blame = rpc.call("blame", json!({"path": path, "text": text}));
    let runs = blame["runs"].as_array().unwrap().iter().map(|run| {
        json!([run["text"][0], blame["causes"][run["cause"].as_u64().unwrap() as usize]["origin"], run["commit"]])
    });
    let expected =
        json!([["typed", "unsaved", null], ["older line", "baseline", 0], ["the agent's line", "agent", null]]);
    assert_eq!(Value::from_iter(runs), expected);
    let [new, kept] = [1, 3].map(|line| rpc.call("why", json!({"path": path, "text": text, "line": line})));
    assert_eq!(json!([new["origin"], new["step"], new["text"]]), json!(["unsaved", null, "typed"]));
    assert_eq!(json!([kept["prompt"], kept["line"], kept["diff_line"]]), json!(["Add", 3, 2]));
}

#[test]
fn a_subscriber_to_one_workspace_hears_which_of_its_files_changed() {
    let sandbox = Sandbox::with(&[("a.txt", "one\n")]);
    let (mut rpc, other) = (sandbox.connect(), sandbox.work.with_file_name("other"));
    std::fs::create_dir(&other).unwrap();
    rpc.send(request(1, "subscribe", json!({"cwd": other})).to_string());
    assert_eq!(rpc.receive()["error"]["code"], 1001);
    rpc.call("subscribe", json!({"cwd": sandbox.work.join("a.txt")}));
    std::fs::write(other.join("b.txt"), "elsewhere\n").unwrap();
    sandbox.connect().call("enrol", json!({"cwd": other}));
    sandbox.write("a.txt", "two\n");
    assert_eq!(rpc.receive()["params"]["result"]["type"], "step");
    assert_eq!(rpc.receive()["params"]["result"], json!({"type": "blame", "root": sandbox.work, "paths": ["a.txt"]}));
}

#[test]
fn pages_of_messages_follow_a_conversation_as_it_grows_and_is_erased() {
    let sandbox = Sandbox::with(&[]);
    let (mut agent, mut rpc) = (Agent::start(&sandbox), sandbox.connect());
    let whole = json!({"cwd": sandbox.work, "id": agent.session});
    let mut check = || {
        let all = rpc.call("transcript", whole.clone())["messages"].as_array().unwrap().clone();
        for from in 0..=all.len() {
            let page = rpc.call("messages", json!({"cwd": whole["cwd"], "id": whole["id"], "from": from, "limit": 2}));
            assert_eq!(
                (&page["messages"], &page["total"]),
                (&json!(all[from..all.len().min(from + 2)]), &json!(all.len()))
            );
        }
        all.len()
    };
    agent.prompt("tell ZYZZOGETONUS").say("At once.").write("a.txt", "one\n");
    assert_eq!(check(), 4);
    agent.prompt("more").bash("echo ZYZZOGETONUS");
    agent.stop();
    assert_eq!(check(), 8);
    sandbox.ok(&["erase", "--yes", "ZYZZOGETONUS"]);
    assert_eq!(check(), 8);
}

#[test]
#[cfg(target_os = "linux")]
fn a_subscriber_hears_of_the_files_whose_commit_was_amended() {
    let sandbox = Sandbox::with(&[("a.txt", "one\n")]);
    sandbox.sh("echo two > b.txt; git add b.txt; git commit -qm second; rgt log");
    let mut rpc = sandbox.connect();
    rpc.call("subscribe", json!({"cwd": sandbox.work}));
    sandbox.sh("git commit -q --amend -m reworded");
    assert_eq!(rpc.receive()["params"]["result"], json!({"type": "blame", "root": sandbox.work, "paths": ["b.txt"]}));
}
