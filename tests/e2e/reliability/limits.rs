//! Past a limit the refusal is quick and clear, and a slow or stuck client stalls no one.

use serde_json::json;

use super::add_line;
use crate::rig::{Agent, Rpc, Sandbox, eventually};

const BUSY: i32 = -32009;

#[test]
fn clients_that_stall_hold_up_neither_recording_nor_stopping() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n"), ("long.txt", &"a line of some length\n".repeat(20_000))]);
    let [mut halfway, mut deaf, mut subscriber] = [(); 3].map(|()| sandbox.connect());
    halfway.send_part("{\"jsonrpc\":");
    let params = json!({"path": sandbox.work.join("long.txt"), "no_git": true});
    (0..50)
        .for_each(|id| deaf.send(json!({"jsonrpc": "2.0", "id": id, "method": "blame", "params": params}).to_string()));
    subscriber.call("subscribe", json!([]));

    add_line(&mut Agent::start(&sandbox), "a.txt", "Meanwhile");
    assert_eq!(sandbox.authors("a.txt"), ["Meanwhile", "baseline"]);
    halfway.send("\"2.0\",\"id\":1,\"method\":\"daemon\"}");
    assert_eq!(halfway.receive()["id"], 1);
    sandbox.ok(&["daemon", "stop"]);
}

#[test]
fn a_connection_too_many_is_told_why_and_hooks_spool() {
    let files = rustix::process::Resource::Nofile;
    let most = rustix::process::getrlimit(files);
    rustix::process::setrlimit(
        files,
        rustix::process::Rlimit { current: Some(most.maximum.unwrap_or(8192).min(8192)), ..most },
    )
    .unwrap();
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = Agent::start(&sandbox);
    // A low limit on open files, as on macOS, must not come first.
    sandbox.sh("rgt daemon stop && ulimit -Sn 256 && rgt daemon start");
    let socket = sandbox.regent_home.join("regentd.sock");
    let mut held = Vec::new();
    // The slot of a client that has just left may not be free yet.
    eventually(|| {
        held.extend(std::iter::repeat_with(|| Rpc::connect(socket.to_str().unwrap())).take(512 - held.len()));
        held.retain_mut(Rpc::is_served);
        held.len() == 512
    });
    assert_eq!(Rpc::connect(socket.to_str().unwrap()).receive()["error"]["code"], BUSY);
    assert!(sandbox.fails(&["status"]).contains("512 connections"));
    add_line(&mut agent, "a.txt", "Meanwhile");
    drop(held);
    eventually(|| sandbox.rgt(&["status"]).status.success());
    assert_eq!(sandbox.authors("a.txt"), ["Meanwhile", "baseline"]);
}

#[test]
fn unfinished_large_requests_share_a_bounded_memory() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let padding = vec![b' '; 60 << 20];
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "daemon"}).to_string();
    let mut clients = [(); 3].map(|()| sandbox.connect());
    clients.iter_mut().for_each(|client| client.send_part(&padding));
    add_line(&mut Agent::start(&sandbox), "a.txt", "Small");
    assert_eq!(sandbox.authors("a.txt"), ["Small", "baseline"]);

    let mut finish = |at: usize| {
        clients[at].send(&request);
        clients[at].receive()["error"]["code"].take()
    };
    assert_eq!([finish(2), finish(1), finish(0)], [json!(BUSY), json!(null), json!(null)]);
    clients[2].send_part(&padding);
    clients[2].call("daemon", json!([]));
}

#[test]
fn a_connection_has_a_limited_number_of_subscriptions() {
    let sandbox = Sandbox::bare();
    let mut rpc = sandbox.connect();
    (0..16).for_each(|_| drop(rpc.call("subscribe", json!([]))));
    rpc.send(json!({"jsonrpc": "2.0", "id": 1, "method": "subscribe"}).to_string());
    assert_eq!(rpc.receive()["error"]["code"], -32006);
}
