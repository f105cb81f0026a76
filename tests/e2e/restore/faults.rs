//! All files or none: when the daemon is killed in mid-write, and when a disk is full.

use std::process::Stdio;

use rustix::process::{Signal, kill_process};

use super::picture;
use crate::rig::{Agent, Sandbox};

#[test]
fn a_kill_at_each_stage_leaves_all_files_or_none_and_says_which() {
    let names = Vec::from_iter((100..400).map(|number| format!("src/{number}")));
    let sandbox = Sandbox::with(&Vec::from_iter(names.iter().map(|name| (name.as_str(), "old\n"))));
    let old = picture(&sandbox.work);
    let call = Agent::start(&sandbox).prompt("All").bash("rm src/10*; echo new | tee src/* made > /dev/null");
    let new = picture(&sandbox.work);
    let has_aside = |side: &str| {
        let mut names = sandbox.work.join("src").read_dir().unwrap().flatten().map(|entry| entry.file_name());
        names.any(|name| name.to_string_lossy().ends_with(side))
    };
    let is_old = |name: &str| std::fs::read(sandbox.work.join(name)).is_ok_and(|bytes| bytes == b"old\n");
    let stages: [&dyn Fn() -> bool; 5] = [
        &|| has_aside(".new"),
        &|| !sandbox.work.join("made").exists(),
        &|| is_old("src/200"),
        &|| is_old("src/399"),
        &|| is_old("src/399") && sandbox.work.join("src").read_dir().unwrap().count() < 550,
    ];
    let mut rolled_back = 0;
    for (stage, is_reached) in stages.iter().enumerate() {
        let (daemon, mut rgt) = (sandbox.daemon(), sandbox.command("rgt"));
        rgt.args(["rewind", "--before", &call.id]).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut client = rgt.spawn().unwrap();
        while !is_reached() && client.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        kill_process(daemon, Signal::KILL).unwrap();
        let output = client.wait_with_output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        if error.contains("nothing was changed") {
            rolled_back += 1;
        } else {
            assert!(output.status.success() || error.contains("all files were written"), "{error}");
            assert_eq!(picture(&sandbox.work), old, "stage {stage}");
            sandbox.ok(&["undo"]);
        }
        assert_eq!(picture(&sandbox.work), new, "stage {stage}");
        assert!(sandbox.steps()[1..].iter().all(|step| step["operation"].is_object()), "stage {stage}");
        assert_eq!(sandbox.authors("src/200"), ["All"]);
        sandbox.ok(&["fsck"]);
    }
    assert!(rolled_back > 0);
}

#[test]
fn a_file_that_cannot_be_written_in_full_is_named_and_nothing_changes() {
    let sandbox = Sandbox::with(&[("a", "old\n"), ("large", &"a line\n".repeat(500_000)), ("z", "old\n")]);
    let old = picture(&sandbox.work);
    Agent::start(&sandbox).prompt("All").bash("echo new | tee a large z");
    let new = picture(&sandbox.work);
    sandbox.sh("rgt daemon stop; trap '' XFSZ; ulimit -f 2048; rgt daemon start");
    let error = sandbox.fails(&["revert", "@"]);
    assert!(error.contains("cannot write large") && error.contains("nothing was changed"), "{error}");
    assert_eq!((picture(&sandbox.work), sandbox.steps().len()), (new, 1));
    sandbox.sh("rgt daemon stop; rgt revert @");
    assert!(picture(&sandbox.work) == old);
}

/// The workspace and regent's home share a small disk, which gets one more page of room at each attempt.
#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_fills_at_any_point_leaves_all_files_or_none() {
    const SCRIPT: &str = r#"
        mkdir disk; mount -t tmpfs -o size=4m none disk; cd disk; mkdir work; cd work
        export REGENT_HOME="$PWD/../regent"; trap 'rm -f ../filler; rgt daemon stop > /dev/null' EXIT
        state() { ls -A; cat ./*; }
        for name in a b c; do seq 2000 > $name; done
        rgt init --agent claude > /dev/null; old=$(state)
        echo new | tee a b made > /dev/null; rm c; new=$(state); rgt status > /dev/null
        for pages in $(seq 0 200); do
            cat /dev/zero > ../filler 2> /dev/null || truncate -s -$((pages * 4096)) ../filler
            if rgt revert @ > /dev/null 2>&1; then echo done; break; fi
            [ "$(state)" = "$new" ]; echo refused
        done
        [ "$(state)" = "$old" ]; rm ../filler
        rgt undo > /dev/null; [ "$(state)" = "$new" ]; rgt fsck > /dev/null"#;
    let sandbox = Sandbox::bare();
    let isolated = |script: &str| sandbox.command("unshare").args(["-rm", "sh", "-ec", script]).output();
    if !isolated("mount -t tmpfs none .").is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this system lets no user mount a tmpfs");
    }
    let output = isolated(SCRIPT).unwrap();
    let outcomes = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && outcomes.ends_with("refused\nrefused\ndone\n"), "{output:?}");
}
