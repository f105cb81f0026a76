//! The login service, against a stand-in for `systemctl`; and meeting a daemon that is not ours to use.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::{Child, Output};

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox};

const UNIT: &str = "../home/.config/systemd/user/regent.service";

/// Notes what it is asked, and answers with the file `state`. Without that file there is no manager.
const SYSTEMCTL: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
[ -e state ] || { echo "Failed to connect to bus" >&2; exit 1; }
case $2 in show) cat state ;; *) echo "$*" >> asked ;; esac
"#;

fn with_manager() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("../bin/systemctl", SYSTEMCTL);
    sandbox.sh("chmod +x ../bin/systemctl");
    set_state(&sandbox, "active");
    sandbox
}

fn set_state(sandbox: &Sandbox, state: &str) {
    sandbox.write("../bin/state", format!("ActiveState={state}\nUnitFileState=enabled\n"));
}

fn asked(sandbox: &Sandbox) -> Vec<String> {
    let asked = sandbox.sh("touch ../bin/asked; cat ../bin/asked; rm ../bin/asked");
    asked.lines().filter(|line| !line.contains("reset-failed")).map(String::from).collect()
}

#[test]
fn it_is_installed_watched_and_removed() {
    let sandbox = with_manager();
    assert_eq!(sandbox.json(&["service", "status"])["state"], "not_installed");
    assert_eq!(sandbox.json(&["service", "install"])["state"], "running");
    let program = std::fs::canonicalize(env!("CARGO_BIN_EXE_regentd")).unwrap();
    let start = format!("ExecStart={program:?} --service --home {:?}\n", sandbox.regent_home);
    assert!(sandbox.read(UNIT).contains(&start));
    assert_eq!(
        asked(&sandbox),
        ["--user daemon-reload", "--user enable regent.service", "--user restart regent.service"]
    );

    set_state(&sandbox, "failed");
    assert!(sandbox.fails(&["service", "status"]).contains("journalctl --user -u regent"));
    sandbox.fails(&["doctor"]);
    sandbox.ok(&["daemon", "start"]);
    assert_eq!(asked(&sandbox), ["--user start regent.service"]);

    let said = sandbox.sh("REGENT_HOME=$HOME/other rgt uninstall && REGENT_HOME=$HOME/other rgt service status");
    assert!(said.contains("another REGENT_HOME") && asked(&sandbox).is_empty(), "{said}");
    assert_eq!(sandbox.json(&["uninstall"])["service_removed"], true);
    assert_eq!(asked(&sandbox), ["--user disable --now regent.service", "--user daemon-reload"]);
    assert!(!sandbox.work.join(UNIT).exists());
}

#[test]
fn without_a_manager_nothing_is_installed_and_init_asks_nothing() {
    let sandbox = with_manager();
    assert!(sandbox.sh("mkdir ../other && cd ../other && yes | rgt init").contains("rgt service install"));
    assert!(asked(&sandbox).is_empty());
    sandbox.sh("rm ../bin/state");
    assert!(sandbox.fails(&["service", "install"]).contains("regent works without the service"));
    assert!(!sandbox.work.join(UNIT).exists());
}

/// Starts the daemon as systemd does, and returns once it has said that it is ready.
fn start_as_service(sandbox: &Sandbox) -> (Child, UnixDatagram) {
    let path = sandbox.root.join(format!("notify-{}", uuid::Uuid::new_v4().simple()));
    let (manager, mut message) = (UnixDatagram::bind(&path).unwrap(), [0; 64]);
    manager.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    let child = sandbox.command("regentd").arg("--service").env("NOTIFY_SOCKET", path).spawn().unwrap();
    let length = manager.recv(&mut message).unwrap();
    assert_eq!(&message[..length], b"READY=1\n");
    (child, manager)
}

#[test]
fn it_takes_over_from_a_running_daemon_while_events_come() {
    let sandbox = Sandbox::with(&[]);
    let (mut service, _manager) = std::thread::scope(|scope| {
        let mut agent = Agent::start(&sandbox);
        agent.prompt("write");
        scope.spawn(move || (0..20).for_each(|n| drop(agent.write(&format!("{n}.txt"), &format!("line {n}\n")))));
        start_as_service(&sandbox)
    });
    let daemon = sandbox.json(&["daemon", "status"]);
    assert_eq!(json!([daemon["pid"], daemon["service"]]), json!([service.id(), true]));
    assert_eq!(sandbox.steps().iter().filter(|step| step["tool"] == "Write").count(), 20);
    (0..20).for_each(|n| assert_eq!(sandbox.authors(&format!("{n}.txt")), ["write"]));
    sandbox.ok(&["daemon", "stop"]);
    assert!(service.wait().unwrap().success());
}

#[test]
fn hooks_leave_a_daemon_of_another_version_to_rgt_and_lose_nothing() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["daemon", "stop"]);
    let listener = UnixListener::bind(sandbox.regent_home.join("regentd.sock")).unwrap();
    let mut process = sandbox.command("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let identity = json!({"pid": process.id(), "socket": "", "version": "0.0.0", "started": jiff::Timestamp::now()});
    // It understands no event, which is the worst that another version can do.
    let old = std::thread::spawn(move || {
        let mut methods = Vec::new();
        while methods.last() != Some(&json!("stop")) {
            let (stream, _) = listener.accept().unwrap();
            for line in BufReader::new(&stream).lines() {
                methods.push(serde_json::from_str::<Value>(&line.unwrap()).unwrap()["method"].take());
                let answer = match methods.last() == Some(&json!("hook")) {
                    true => json!({"id": 1, "error": {"code": -32602, "message": "Invalid params"}}),
                    false => json!({"id": 1, "result": identity}),
                };
                writeln!(&stream, "{answer}").unwrap();
            }
        }
        drop(listener);
        process.wait().unwrap();
        methods
    });
    Agent::start(&sandbox).prompt("during the upgrade").write("a.txt", "a\n");
    assert_eq!(sandbox.authors("a.txt"), ["during the upgrade"]);
    assert_eq!(old.join().unwrap(), ["hook", "hook", "hook", "hook", "daemon", "stop"]);
}

/// Runs `rgt status` with the socket closed to it. Root passes any permission, so it turns into another user.
fn status_from_a_sandbox(sandbox: &Sandbox) -> Output {
    sandbox.sh("cp \"$(command -v rgt)\" .. && chmod 755 ..");
    let (socket, mut command) = (sandbox.regent_home.join("regentd.sock"), sandbox.command(sandbox.root.join("rgt")));
    if rustix::process::geteuid().is_root() {
        command.uid(65534);
    }
    std::fs::set_permissions(&socket, PermissionsExt::from_mode(0o000)).unwrap();
    let output = command.arg("status").output().unwrap();
    std::fs::set_permissions(&socket, PermissionsExt::from_mode(0o600)).unwrap();
    output
}

#[test]
fn in_a_sandbox_rgt_says_so_and_starts_no_daemon() {
    let sandbox = Sandbox::with(&[]);
    let (daemon, output) = (sandbox.daemon(), status_from_a_sandbox(&sandbox));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && said.contains("this looks like a sandbox"), "{said}");
    assert_eq!(sandbox.daemon(), daemon);
}
