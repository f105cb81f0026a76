//! `rgt ui` as HTTP sees it: its guards, its queries and its notices. The page's own tests are in `client/web`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, column, eventually};

struct Ui {
    process: Child,
    host: String,
    token: String,
    link: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Ui {
    fn start(sandbox: &Sandbox) -> Self {
        Self::run(sandbox, &["ui", "--port", "0"])
    }

    fn run(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut process = sandbox.command("rgt").args(arguments).arg("--json").stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let said: Value = serde_json::from_str(&said).unwrap();
        let field = |name: &str| said[name].as_str().unwrap().to_owned();
        Self { process, host: field("origin").replace("http://", ""), token: field("token"), link: field("link") }
    }

    /// HTTP/1.0, so that a body is not in chunks.
    fn open(&self, request: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let text = format!("{request} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    fn send(&self, request: &str, headers: &str, body: &str) -> Reply {
        let mut text = String::new();
        self.open(request, headers, body).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn stranger(&self) -> String {
        format!("Host: {}\r\n", self.host)
    }

    fn owner(&self) -> String {
        format!("{}Authorization: Bearer {}\r\n", self.stranger(), self.token)
    }

    fn get(&self, query: &str) -> Reply {
        self.send(&format!("GET /api/{query}"), &self.owner(), "")
    }

    #[track_caller]
    fn json(&self, query: &str) -> Value {
        let reply = self.get(query);
        assert_eq!(reply.status, 200, "{}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn the_record_needs_the_token_of_this_run() {
    let sandbox = Sandbox::with(&[]);
    let first = Ui::start(&sandbox);
    let (old_token, old_link) = (first.token.clone(), first.link.clone());
    drop(first);
    let ui = Ui::run(&sandbox, &["ui"]);
    assert_eq!(ui.link, old_link);
    assert!(ui.host.starts_with("127.0.0.1:"));
    for path in ["/api/projects", "/api/notices"] {
        for token in ["", &old_token, &ui.token[1..]] {
            let bearer = format!("{}Authorization: Bearer {token}\r\n", ui.stranger());
            assert_eq!(ui.send(&format!("GET {path}"), &bearer, "").status, 401);
            assert_eq!(ui.send(&format!("GET {path}?token={token}"), &ui.stranger(), "").status, 401);
        }
        assert_eq!(ui.send(&format!("GET {path}"), &ui.stranger(), "").status, 401);
    }
    assert_eq!(ui.send("POST /api/projects", &ui.stranger(), "{}").status, 401);
    assert_eq!(ui.get("projects").status, 200);
    assert_eq!(ui.send(&format!("GET /api/projects?token={}", ui.token), &ui.stranger(), "").status, 200);
    let note = sandbox.regent_home.join("ui/address.json").metadata().unwrap();
    assert_eq!(note.permissions().mode() & 0o077, 0);
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_token() {
    let sandbox = Sandbox::with(&[]);
    let ui = Ui::start(&sandbox);
    let (own, port) = (&ui.host, ui.host.split_once(':').unwrap().1);
    for path in ["/", "/api/projects"] {
        let status = |headers: String| {
            ui.send(&format!("GET {path}"), &format!("{headers}Authorization: Bearer {}\r\n", ui.token), "").status
        };
        for host in [&format!("other.invalid:{port}"), &format!("localhost.invalid:{port}"), "127.0.0.1", "localhost:1"]
        {
            assert_eq!(status(format!("Host: {host}\r\n")), 403, "{host}");
        }
        for origin in ["null", "http://other.invalid", "http://127.0.0.1:1", &format!("http://{own}.invalid")] {
            assert_eq!(status(format!("Host: {own}\r\nOrigin: {origin}\r\n")), 403, "{origin}");
        }
        assert_eq!(status(String::new()), 403);
        assert_eq!(status(format!("Host: {own}\r\nOrigin: http://{own}\r\n")), 200);
        assert_eq!(status(format!("Host: localhost:{port}\r\n")), 200);
    }
}

#[test]
fn every_reply_has_the_strict_policy() {
    let sandbox = Sandbox::with(&[]);
    let ui = Ui::start(&sandbox);
    for (path, status) in [("/", 200), ("/app.js", 200), ("/api/projects", 401), ("/../ui/address.json", 404)] {
        let Reply { status: got, head, .. } = ui.send(&format!("GET {path}"), &ui.stranger(), "");
        assert_eq!(got, status, "{path}");
        assert!(head.contains("content-security-policy: default-src 'none'; script-src 'self';"), "{head}");
        assert!(head.contains("nosniff") && !head.contains("unsafe-") && !head.contains("access-control"), "{head}");
    }
}

#[test]
fn only_reading_is_passed_on_and_secrets_stay_masked() {
    let secret = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let sandbox = Sandbox::with(&[]);
    Agent::start(&sandbox).prompt("Add the key").bash(&format!("printf 'key = %s%s\\n' ghp_ {} > a.txt", &secret[4..]));
    let (ui, work) = (Ui::start(&sandbox), sandbox.work.display());
    for method in ["stop", "revert", "rewind", "undo", "erase", "gc", "forget", "pause", "enrol", "event", "saved"] {
        let body = json!({"cwd": sandbox.work, "id": "@"}).to_string();
        assert_eq!(ui.send(&format!("POST /api/{method}"), &ui.owner(), &body).status, 404, "{method}");
    }
    assert!(sandbox.read("a.txt").contains(&secret));
    let body = json!({"path": sandbox.work.join("a.txt"), "exact": true}).to_string();
    for reply in [
        ui.send("POST /api/blame", &ui.owner(), &body),
        ui.get(&format!("blame?path={work}/a.txt")),
        ui.get(&format!("why?path={work}/a.txt&line=1")),
        ui.get(&format!("show?cwd={work}&id=@&exact=true")),
    ] {
        assert!(
            reply.status == 200 && reply.body.contains("key = ") && !reply.body.contains(&secret),
            "{}",
            reply.body
        );
    }
}

#[test]
fn queries_list_files_page_messages_and_explain_mistakes() {
    let sandbox = Sandbox::with(&[("old.txt", "old\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Write it").write("src/new.txt", "one\ntwo\n");
    agent.stop();
    let (ui, work) = (Ui::start(&sandbox), sandbox.work.display());
    let files = json!([{"path": "old.txt", "agent_lines": 0}, {"path": "src/new.txt", "agent_lines": 2}]);
    assert_eq!(ui.json(&format!("files?cwd={work}"))["files"], files);
    let part = ui.json(&format!("messages?cwd={work}&id=@&from=1&limit=2&brief=true"));
    assert_eq!(part["total"], 4);
    assert_eq!(column(part["messages"].as_array().unwrap(), "role"), ["call", "result"]);
    assert_eq!(column(part["messages"].as_array().unwrap(), "text"), ["", ""]);
    assert_eq!(ui.json(&format!("sessions?cwd={work}")), sandbox.json(&["sessions"]));
    for (query, status, cause) in [
        (format!("why?path={work}/old.txt"), 400, "line"),
        ("files?cwd=relative".into(), 400, "not absolute"),
        (format!("show?cwd={work}&id=nothing"), 404, "no step is called"),
    ] {
        let reply = ui.get(&query);
        assert!(reply.status == status && reply.body.contains(cause) && reply.body.contains("cure"), "{}", reply.body);
    }
}

#[test]
fn notices_flow_until_the_daemon_goes_and_queries_recover() {
    let sandbox = Sandbox::with(&[]);
    let ui = Ui::start(&sandbox);
    let mut lines = BufReader::new(ui.open("GET /api/notices", &ui.owner(), "")).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == ": subscribed"));
    Agent::start(&sandbox).prompt("Write it").write("a.txt", "one\n");
    assert!(lines.any(|line| line.starts_with(r#"data: {"type":"step""#)));
    sandbox.ok(&["daemon", "stop"]);
    lines.for_each(drop);
    assert_eq!((ui.get("projects").status, ui.get("notices").status), (503, 503));
    sandbox.fails(&["daemon", "status"]);
    sandbox.ok(&["daemon", "start"]);
    assert_eq!(ui.get("projects").status, 200);
}

#[test]
fn why_opens_the_running_server_with_a_ticket_that_works_once() {
    let sandbox = Sandbox::with(&[("a b#.txt", "one\ntwo\n")]);
    let ui = Ui::start(&sandbox);
    sandbox.write("../browser", "#!/bin/sh\necho \"$1\" > ../opening && mv ../opening ../opened\n");
    let said = sandbox.sh("chmod +x ../browser; BROWSER=$PWD/../browser rgt why --web 'a b#.txt:2'");
    assert!(said.contains(&ui.token) && said.contains("/files/a%20b%23.txt?line=2"), "{said}");
    eventually(|| sandbox.root.join("opened").exists());
    let opened = sandbox.read("../opened");
    assert!(!opened.contains(&ui.token));
    let redeem = format!("POST /tickets/{}", opened.split(['=', '#']).nth(1).unwrap());
    assert!(ui.send(&redeem, &ui.stranger(), "").body.contains(&ui.token));
    assert_eq!(ui.send(&redeem, &ui.stranger(), "").status, 401);
    assert_eq!(ui.send("POST /tickets/..%2Faddress.json", &ui.stranger(), "").status, 401);
    assert!(sandbox.fails(&["ui", "--port", "1"]).contains("already running"));
}

#[test]
fn the_hook_links_no_async_runtime() {
    // The places that a runtime's code can panic in are named in a program that has that code.
    let has_tokio =
        |program| String::from_utf8_lossy(&std::fs::read(program).unwrap()).contains("src/runtime/scheduler");
    assert!(has_tokio(env!("CARGO_BIN_EXE_rgt")));
    assert!(!has_tokio(env!("CARGO_BIN_EXE_rgt-send")));
}
