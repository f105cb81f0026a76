//! `erase` and `gc` while agents work, and when the daemon dies in the middle of them.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Signal, kill_process};

use super::{AT_ONCE, answers, assert_sound, configure, folder, holds, noise, quit};
use crate::rig::{Agent, Sandbox};

fn leave_waste(sandbox: &Sandbox, text: &str) {
    let mut agent = Agent::start(sandbox);
    agent.prompt(text).write("waste.txt", text);
    agent.bash("rm waste.txt");
    quit(agent);
}

fn recorded() -> Sandbox {
    let sandbox = Sandbox::with(&[("base.txt", &noise(5000)), ("a.py", "end\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("keep this").edit("a.py", "end", "kept = True\nend");
    quit(agent);
    configure(&sandbox, &format!("gc_session_days = {AT_ONCE}"));
    sandbox
}

#[test]
fn no_call_is_lost_or_misattributed_during_rewrites() {
    let (sandbox, done) = (recorded(), AtomicBool::new(false));
    let mut agent = Agent::start(&sandbox);
    let mut expected = vec!["keep this".to_owned()];
    std::thread::scope(|scope| {
        let rewrites = scope.spawn(|| {
            for round in 0..6 {
                let mut other = Agent::start(&sandbox);
                other.prompt(&format!("Wombat {round}"));
                quit(other);
                let rewrite = if round % 2 == 0 { &["gc"][..] } else { &["erase", "--yes", "Wombat"] };
                let output = sandbox.rgt(rewrite);
                done.store(round == 5 || !output.status.success(), Ordering::Relaxed);
                assert!(output.status.success(), "{output:?}");
            }
        });
        while !done.load(Ordering::Relaxed) && !rewrites.is_finished() {
            let n = expected.len();
            agent.prompt(&format!("line {n}")).edit("a.py", "end", &format!("value_{n} = {n}\nend"));
            expected.push(format!("line {n}"));
        }
    });
    assert_eq!(sandbox.authors("a.py"), [&expected[..], &["baseline".to_owned()]].concat());
    assert_eq!(sandbox.steps().len(), expected.len());
    assert!(!holds(&sandbox, "Wombat"));
    assert_sound(&sandbox, &["a.py"]);
}

#[test]
fn a_kill_at_each_stage_leaves_the_old_store_or_the_new() {
    let sandbox = recorded();
    let (store, blame) = (folder(&sandbox), sandbox.blame("a.py"));
    let stages = ["scratch", "scratch/objects/000000.pack", "scratch/index.db", "!index.db", "objects.old"];
    for (stage, rewrite) in
        stages.iter().flat_map(|stage| [(stage, &["gc"][..]), (stage, &["erase", "--yes", "Wombat"])])
    {
        leave_waste(&sandbox, "Wombat");
        let daemon = sandbox.daemon();
        let mut client =
            sandbox.command("rgt").args(rewrite).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let is_there = || store.join(stage.trim_start_matches('!')).exists() != stage.starts_with('!');
        while !is_there() && client.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        kill_process(daemon, Signal::KILL).unwrap();
        client.wait().unwrap();
        std::fs::File::open(sandbox.regent_home.join("regentd.lock")).unwrap().lock().unwrap();

        assert_eq!(sandbox.blame("a.py"), blame, "{stage}");
        assert!(!store.join("scratch").exists() && !store.join("objects.old").exists());
        sandbox.ok(&["fsck"]);
        sandbox.ok(rewrite);
        assert!(!holds(&sandbox, "Wombat"), "{stage}");
    }
}

#[test]
fn a_crash_between_the_two_renames_is_undone() {
    let sandbox = recorded();
    let (store, before) = (folder(&sandbox), answers(&sandbox, &["a.py"]));
    sandbox.ok(&["daemon", "stop"]);
    std::fs::remove_file(store.join("index.db")).unwrap();
    std::fs::rename(store.join("objects"), store.join("objects.old")).unwrap();
    assert_eq!(answers(&sandbox, &["a.py"]), before);
    sandbox.ok(&["fsck"]);
}
