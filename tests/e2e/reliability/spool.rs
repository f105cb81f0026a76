//! Events that found no daemon wait in the spool, and are applied once and in order.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{add_line, calls, hooks_only, spooled};
use crate::rig::{Sandbox, column, eventually};

#[test]
fn edits_are_rebuilt_in_order_from_their_payloads() {
    Sandbox::with_each_barrier(&[("a.txt", "end\n")], |sandbox| {
        let (mut agent, mut ids) = (hooks_only(sandbox), Vec::new());
        sandbox.without_daemon(|| {
            ids.extend(["First", "Second"].map(|text| add_line(&mut agent, "a.txt", text)));
            ids.push(agent.prompt("Third").edit("a.txt", "First", "Replaced").id);
            ids.push(agent.write("gone.txt", "for a moment\n").id);
            ids.push(agent.prompt("Shell").bash("echo made > b.txt; rm gone.txt").id);
            sandbox.sh("echo mine >> a.txt");
        });
        assert_eq!(spooled(sandbox).len(), 14);
        assert_eq!(sandbox.authors("a.txt"), ["Third", "Second", "baseline", "outside"]);
        assert_eq!(sandbox.authors("b.txt"), ["Shell"]);
        assert_eq!(calls(sandbox), [ids.clone(), vec!["outside".into()]].concat());
        assert!(sandbox.json(&["show", &ids[0]])["diff"].as_str().unwrap().ends_with("+First\n end\n"));
        assert!(sandbox.json(&["show", &ids[3]])["diff"].as_str().unwrap().ends_with("+for a moment\n"));
        assert!(spooled(sandbox).is_empty());
    });
}

#[test]
fn a_persons_edit_between_two_spooled_ones_stays_theirs() {
    Sandbox::with_each_barrier(&[("a.txt", "end\n")], |sandbox| {
        let mut agent = hooks_only(sandbox);
        sandbox.without_daemon(|| {
            add_line(&mut agent, "a.txt", "First");
            sandbox.sh("echo mine >> a.txt");
            add_line(&mut agent, "a.txt", "Second");
        });
        assert_eq!(sandbox.authors("a.txt"), ["First", "Second", "baseline", "outside"]);
    });
}

#[test]
fn a_barrier_for_one_file_proves_nothing_about_a_command_whose_post_hook_is_late() {
    let sandbox = Sandbox::configured("barrier = \"sweep\"", &[("a.txt", "end\n")]);
    let (mut agent, mut other) = (hooks_only(&sandbox), hooks_only(&sandbox));
    let edit = other.prompt("Other").begin_edit("a.txt", "end", "new\nend");
    let call = agent.prompt("Shell").begin_bash("echo made > b.txt");
    sandbox.write("b.txt", "made\n");
    let ended = jiff::Timestamp::now();
    other.finish_edit(&edit);
    sandbox.without_daemon(|| agent.end(&call, json!({"tool_response": {"stdout": ""}})));
    let file = spooled(&sandbox).pop().unwrap();
    let mut event: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    event["time"] = json!(ended);
    sandbox.write(file, event.to_string());
    assert_eq!(sandbox.authors("b.txt"), ["Shell"]);
}

#[test]
fn a_barrier_makes_way_for_a_call_that_is_spooled_while_it_runs() {
    Sandbox::with_each_barrier(&[("a.txt", "end\n")], |sandbox| {
        // A barrier asks git for the tracked files once the index has changed. This git then plays the other agent.
        let (git, root) = (sandbox.sh("command -v git"), sandbox.root.display());
        let act = format!("mv {root}/late/* {root}/regent/spool && printf 'Late\\nend\\n' > a.txt");
        let wrapper = format!("#!/bin/sh\ncase \"$*\" in *ls-files*) {act};; esac\nexec {} \"$@\"\n", git.trim());
        sandbox.write("../bin/git", wrapper);
        sandbox.sh("chmod +x ../bin/git");
        let (mut agent, mut call) = (hooks_only(sandbox), None);
        sandbox.without_daemon(|| call = Some(agent.prompt("Late").begin_edit("a.txt", "end\n", "Late\nend\n")));
        sandbox.sh("mv $REGENT_HOME/spool ../aside && rgt status && mv ../aside ../late && git rm -q --cached a.txt");
        sandbox.ok(&["status"]);
        assert_eq!(sandbox.read("a.txt"), "Late\nend\n");
        let call = call.unwrap();
        agent.end(&call, json!({"tool_response": {"originalFile": "end\n"}}));
        assert_eq!(sandbox.authors("a.txt"), ["Late", "baseline"]);
        assert_eq!(calls(sandbox), [call.id]);
    });
}

#[test]
fn an_event_that_arrives_twice_counts_once() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = hooks_only(&sandbox);
    sandbox.without_daemon(|| drop(["First", "Second"].map(|text| add_line(&mut agent, "a.txt", text))));
    let events = Vec::from_iter(spooled(&sandbox).into_iter().map(|file| (sandbox.read(&file), file)));
    let record = || (sandbox.steps(), sandbox.blame("a.txt"), sandbox.json(&["sessions"]));
    let once = record();

    let mut rpc = sandbox.connect();
    events.iter().for_each(|(event, _)| drop(rpc.call("hook", serde_json::from_str(event).unwrap())));
    assert_eq!(record(), once);
    sandbox.without_daemon(|| events.iter().for_each(|(event, file)| sandbox.write(file, event)));
    assert_eq!(record(), once);
}

#[test]
fn the_spool_is_private_and_is_applied_unasked() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = hooks_only(&sandbox);
    sandbox.without_daemon(|| drop(agent.prompt("Write").write("a.txt", "a\n")));
    let modes = spooled(&sandbox).into_iter().map(|file| file.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes), [0o600; 3]);
    sandbox.ok(&["daemon", "start"]);
    eventually(|| spooled(&sandbox).is_empty());
}

#[test]
fn a_full_spool_drops_events_and_says_so() {
    let sandbox = Sandbox::with(&[]);
    let (mut agent, filler) = (hooks_only(&sandbox), sandbox.regent_home.join("spool/filler"));
    std::fs::File::create(&filler).unwrap().set_len(256 << 20).unwrap();
    sandbox.without_daemon(|| drop(agent.prompt("Write").write("a.txt", "a\n")));
    assert_eq!(spooled(&sandbox), [filler]);
    assert_eq!(sandbox.json(&["status"])["bad_payloads"]["dropped"], 3);
    assert!(sandbox.ok(&["status"]).contains("3 dropped"));
    assert_eq!(sandbox.authors("a.txt"), ["outside"]);
}

#[test]
fn a_damaged_or_unfinished_file_holds_up_nothing_and_is_removed() {
    let sandbox = Sandbox::with(&[]);
    let (mut agent, spool) = (hooks_only(&sandbox), sandbox.regent_home.join("spool"));
    sandbox.without_daemon(|| {
        sandbox.write(spool.join("0.json"), "{\"id\":");
        std::fs::File::create(spool.join("1.partial")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        agent.prompt("Write").write("a.txt", "a\n");
    });
    assert_eq!(sandbox.authors("a.txt"), ["Write"]);
    assert_eq!(sandbox.json(&["status"])["bad_payloads"]["broken"], 1);
    eventually(|| spooled(&sandbox).is_empty());
}

#[test]
fn a_clock_that_jumped_loses_no_event_and_swaps_none() {
    for hours in [-24, 24] {
        let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
        let mut agent = hooks_only(&sandbox);
        let mut ids = vec![add_line(&mut agent, "a.txt", "Before")];
        sandbox.without_daemon(|| ids.extend(["One", "Two"].map(|text| add_line(&mut agent, "a.txt", text))));
        for file in spooled(&sandbox) {
            let mut event: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
            let time: jiff::Timestamp = event["time"].as_str().unwrap().parse().unwrap();
            event["time"] = json!(time + jiff::SignedDuration::from_hours(hours));
            sandbox.write(file, event.to_string());
        }
        ids.push(add_line(&mut agent, "a.txt", "After"));
        sandbox.sh("echo mine >> a.txt");
        let authors = sandbox.authors("a.txt");
        assert_eq!(authors, ["Before", "One", "Two", "After", "baseline", "outside"], "{hours} hours");
        let steps = sandbox.json(&["log", "--session", &agent.session, "--until", &jiff::Timestamp::now().to_string()]);
        assert_eq!(column(steps["steps"].as_array().unwrap().iter().rev(), "tool_call_id"), ids, "{hours} hours");
    }
}

fn slow_to_sweep() -> Sandbox {
    let sandbox = Sandbox::configured("barrier = \"sweep\"", &[("a.txt", "end\n")]);
    sandbox.sh("mkdir many && cd many && seq 12000 | xargs touch && rgt status");
    sandbox
}

#[test]
fn the_next_call_does_not_overtake_a_post_hook_that_makes_way_for_the_spool() {
    let sandbox = slow_to_sweep();
    let (mut agent, mut other, mut held) = (hooks_only(&sandbox), hooks_only(&sandbox), Vec::new());
    sandbox.without_daemon(|| {
        for _ in 0..12 {
            other.prompt("Wait");
        }
        held = spooled(&sandbox);
        held.iter().for_each(|event| std::fs::rename(event, event.with_extension("held")).unwrap());
    });
    sandbox.write("tidy.sh", "echo $1 >> a.txt; rm many/$1\n");
    let mut expected = calls(&sandbox);
    agent.prompt("Remove");
    for (n, event) in (1..).zip(held) {
        expected.push(agent.bash(&format!("sh tidy.sh {n}")).id);
        std::fs::rename(event.with_extension("held"), event).unwrap();
    }
    assert_eq!(calls(&sandbox), expected);
}

#[test]
fn a_post_hook_that_is_answered_ahead_of_a_long_sweep_loses_nothing() {
    let sandbox = slow_to_sweep();
    let mut agent = hooks_only(&sandbox);
    let first = agent.prompt("First").bash("sh -c 'echo one >> a.txt; echo two > b.txt'");
    let second = agent.bash("rm b.txt");
    let third = agent.prompt("Third").bash("echo three >> a.txt");
    sandbox.kill_daemon();
    assert_eq!(sandbox.authors("a.txt"), ["baseline", "First", "Third"]);
    assert_eq!(calls(&sandbox), ["outside".into(), first.id, second.id.clone(), third.id]);
    assert!(sandbox.json(&["show", &second.id])["diff"].as_str().unwrap().ends_with("-two\n"));
    eventually(|| sandbox.sh("ls $REGENT_HOME/spool").is_empty());
}

#[test]
fn an_event_that_a_dead_daemon_had_answered_is_taken_as_late() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = hooks_only(&sandbox);
    let call = agent.prompt("Shell").begin_bash("echo made > b.txt");
    sandbox.without_daemon(|| {
        agent.finish_bash(&call, 5);
        sandbox.sh("cd $REGENT_HOME/spool && for file in *.json; do mv $file ${file%json}pledge; done");
    });
    assert_eq!(sandbox.json(&["show", &call.id])["outcome"], "succeeded");
    assert_eq!(sandbox.authors("b.txt"), ["Shell"]);
}

#[test]
fn a_post_hook_that_cannot_be_answered_ahead_waits_for_its_sweep() {
    let sandbox = slow_to_sweep();
    let mut agent = hooks_only(&sandbox);
    let call = agent.prompt("Shell").begin_bash("echo made > b.txt");
    sandbox.sh("rgt status && rmdir $REGENT_HOME/spool");
    agent.finish_bash(&call, 5);
    assert!(!sandbox.regent_home.join("spool").exists(), "the hook was refused, and spooled its event");
    assert_eq!(sandbox.authors("b.txt"), ["Shell"]);
}
