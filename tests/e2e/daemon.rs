//! The daemon as a process: one for each home, started on demand, stopped cleanly.

use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::rig::{Agent, Sandbox, eventually};

#[test]
fn clients_that_race_to_start_it_meet_the_same_daemon() {
    let sandbox = Sandbox::bare();
    let pids = std::thread::scope(|scope| {
        let starts = [(); 6].map(|()| scope.spawn(|| sandbox.json(&["daemon", "start"])["pid"].as_i64().unwrap()));
        starts.map(|start| start.join().unwrap() as i32)
    });
    assert_eq!(pids, [sandbox.daemon().as_raw_pid(); 6]);
    assert!(sandbox.sh("regentd 2>&1").contains("already running"));
    assert_eq!(sandbox.daemon().as_raw_pid(), pids[0]);
}

#[test]
fn a_hook_starts_it_and_status_and_stop_do_not() {
    let sandbox = Sandbox::with(&[]);
    assert!(sandbox.ok(&["daemon", "stop"]).starts_with("Stopped the daemon"));
    assert_eq!(sandbox.ok(&["daemon", "stop"]), "The daemon is not running.\n");
    assert!(sandbox.fails(&["daemon", "status"]).contains("not running"));
    Agent::start(&sandbox);
    eventually(|| sandbox.rgt(&["daemon", "status"]).status.success());
}

#[test]
fn sigterm_saves_everything_and_removes_the_socket() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["daemon", "stop"]);
    let socket = sandbox.regent_home.join("regentd.sock");
    let mut daemon = sandbox.command("regentd").spawn().unwrap();
    eventually(|| socket.exists());
    Agent::start(&sandbox).prompt("Write").write("a.txt", "a\n");
    let _idle_client = sandbox.connect();
    kill_process(Pid::from_child(&daemon), Signal::TERM).unwrap();
    assert!(daemon.wait().unwrap().success());
    assert!(!socket.exists());
    assert_eq!(sandbox.sh("cat $REGENT_HOME/projects/*/journal"), "");
    assert_eq!(sandbox.authors("a.txt"), ["Write"]);
}

#[test]
fn a_dead_daemons_socket_is_replaced() {
    let sandbox = Sandbox::with(&[("a.txt", "a\n")]);
    let dead = sandbox.daemon();
    sandbox.kill_daemon();
    assert!(sandbox.regent_home.join("regentd.sock").exists());
    assert_eq!(sandbox.authors("a.txt"), ["baseline"]);
    assert_ne!(sandbox.daemon(), dead);
}

#[test]
#[cfg(target_os = "linux")]
fn the_home_may_be_deeper_than_a_socket_address_holds() {
    let mut sandbox = Sandbox::bare();
    sandbox.regent_home = sandbox.root.join("deep".repeat(50));
    sandbox.ok(&["init", "--agent", "claude"]);
    Agent::start(&sandbox).prompt("Write").write("a.txt", "a\n");
    assert_eq!(sandbox.authors("a.txt"), ["Write"]);
}

#[test]
fn the_home_and_the_socket_are_their_owners_alone() {
    let sandbox = Sandbox::with(&[]);
    let mode = |name| sandbox.regent_home.join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(""), mode("spool"), mode("regentd.sock")], [0o700, 0o700, 0o600]);
}

#[test]
fn bad_settings_are_named() {
    let sandbox = Sandbox::bare();
    for (settings, named) in
        [("\nbarier = 1", "line 2"), ("barrier = \"x\"", "`sweep`"), ("mask = [\"(\"]", "unclosed")]
    {
        sandbox.write(sandbox.regent_home.join("config.toml"), settings);
        let said = sandbox.fails(&["daemon", "start"]);
        assert!(said.contains("config.toml") && said.contains(named) && said.contains("hint:"), "{said}");
    }
}
