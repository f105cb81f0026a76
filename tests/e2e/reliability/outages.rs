//! With the daemon frozen, dead or out of disk, the agent and git go on, and the record catches up.

use rustix::process::{Pid, Signal, kill_process};

use super::{add_line, calls, hooks_only, spooled};
use crate::rig::Sandbox;

/// Thaws the daemon even if the test fails.
struct Frozen(Pid);

impl Frozen {
    fn new(daemon: Pid) -> Self {
        kill_process(daemon, Signal::STOP).unwrap();
        Self(daemon)
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        kill_process(self.0, Signal::CONT).unwrap();
    }
}

#[test]
fn a_frozen_daemon_holds_up_neither_hooks_nor_git() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = hooks_only(&sandbox);
    let frozen = Frozen::new(sandbox.daemon());
    let id = add_line(&mut agent, "a.txt", "Meanwhile");
    sandbox.sh("git commit -qam meanwhile");
    assert_eq!(spooled(&sandbox).len(), 3);
    // Each event now arrives twice: from the spool, and from the socket's backlog.
    drop(frozen);
    assert_eq!(sandbox.authors("a.txt"), ["Meanwhile", "baseline"]);
    assert_eq!(calls(&sandbox), [id]);
}

#[test]
fn hooks_after_a_kill_start_a_new_daemon_and_count_once() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = hooks_only(&sandbox);
    let call = agent.prompt("Across").begin_edit("a.txt", "end\n", "Across\nend\n");
    sandbox.kill_daemon();
    agent.finish_edit(&call);
    let later = add_line(&mut agent, "a.txt", "Later");
    assert_eq!(sandbox.authors("a.txt"), ["Across", "Later", "baseline"]);
    assert_eq!(calls(&sandbox), [call.id, later]);
}

#[test]
fn a_hook_with_no_daemon_to_start_or_no_home_is_silent() {
    let sandbox = Sandbox::bare();
    sandbox.sh("cp \"$(command -v rgt-send)\" ../alone; touch ../file");
    assert_eq!(sandbox.sh("echo '{}' | ../alone claude 2>&1"), "");
    assert_eq!(spooled(&sandbox).len(), 1);
    assert_eq!(sandbox.sh("echo '{}' | ../alone claude --home ../file/home 2>&1"), "");
    assert_eq!(sandbox.sh("ulimit -f 0; echo '{}' | ../alone claude 2>&1"), "");
}

/// A limit on the size of files fails writes as a full disk does, and needs no privilege.
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_and_nothing_is_lost_once_there_is_room() {
    use rustix::process::{Resource, Rlimit, getrlimit, prlimit};

    // With no room, even the journal fails. With some, the journal takes events that the pack cannot.
    for room in [None, Some(0), Some(300), Some(1500)] {
        println!("room = {room:?}");
        let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
        sandbox.sh("head -c 20000 /dev/urandom > padding");
        let (mut agent, daemon) = (hooks_only(&sandbox), sandbox.daemon());
        let texts = ["Before", "One", "Two", "Three", "After"];
        let mut ids = vec![add_line(&mut agent, "a.txt", texts[0])];
        let stored = sandbox.json(&["status"])["store_bytes"].as_u64().unwrap();
        let usual = getrlimit(Resource::Fsize);
        let limit = Rlimit { current: Some(room.map_or(0, |room| stored + room)), ..usual };
        prlimit(Some(daemon), Resource::Fsize, limit).unwrap();

        ids.extend(texts[1..4].iter().map(|text| add_line(&mut agent, "a.txt", text)));
        assert!(sandbox.fails(&["status"]).contains("free space"));
        prlimit(Some(daemon), Resource::Fsize, usual).unwrap();
        ids.push(add_line(&mut agent, "a.txt", texts[4]));
        assert_eq!(sandbox.authors("a.txt")[..5], texts);
        assert_eq!(calls(&sandbox)[1..], ids);
        sandbox.ok(&["status"]);
        sandbox.ok(&["fsck"]);
        assert_eq!(sandbox.daemon(), daemon);
    }
}
