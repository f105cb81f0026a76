//! What the next daemon makes of a damaged store, and of what happened while none ran.

use std::os::unix::fs::FileExt;

use serde_json::json;

use super::{add_line, calls, hooks_only, project_file, spooled};
use crate::rig::{Agent, Sandbox, eventually};

#[test]
fn a_missing_or_damaged_index_is_made_again() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = Agent::start(&sandbox);
    drop(["One", "Two"].map(|text| add_line(&mut agent, "a.txt", text)));
    let record = || (sandbox.steps(), sandbox.json(&["why", "a.txt:2"]), sandbox.json(&["transcript", "@"]));
    let before = record();
    let damages: [fn(&mut Vec<u8>); 5] = [
        Vec::clear,
        |bytes| bytes.fill(b'x'),
        |bytes| bytes.truncate(5000),
        |bytes| bytes[4096..].fill(0xff),
        |bytes| bytes[24576..].fill(0),
    ];
    let index = project_file(&sandbox, "index.db");
    for damage in damages {
        sandbox.ok(&["daemon", "stop"]);
        let mut bytes = std::fs::read(&index).unwrap();
        damage(&mut bytes);
        sandbox.write(&index, bytes);
        assert_eq!(record(), before);
    }
    sandbox.sh("rgt daemon stop && rm $REGENT_HOME/projects/*/index.db*");
    assert_eq!(record(), before);
    sandbox.ok(&["fsck"]);
}

#[test]
fn the_files_beside_the_packs_may_all_be_damaged() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = hooks_only(&sandbox);
    add_line(&mut agent, "a.txt", "One");
    sandbox.ok(&["daemon", "stop"]);
    for name in ["roots.json", "journal", "worktrees/0/vouchers", "worktrees/0/env-files"] {
        sandbox.write(project_file(&sandbox, name), "garbage, and more of it");
    }
    add_line(&mut agent, "a.txt", "Two");
    assert_eq!(sandbox.authors("a.txt"), ["One", "Two", "baseline"]);
}

#[test]
fn a_store_of_a_newer_format_is_refused_untouched_and_its_events_wait() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    sandbox.sh("mkdir ../other && cd ../other && rgt init");
    let (mut agent, mut other) = (hooks_only(&sandbox), Agent::start_in(&sandbox, sandbox.root.join("other")));
    sandbox.ok(&["daemon", "stop"]);
    let project = sandbox.regent_home.join("projects").join(sandbox.read(".regent/id").trim());
    let pack = std::fs::File::options().write(true).open(project.join("objects/000000.pack")).unwrap();
    let format = std::fs::read(project.join("objects/000000.pack")).unwrap()[8];
    pack.write_all_at(&[format + 1], 8).unwrap();
    let checksums = || sandbox.sh(&format!("find '{}' -type f | sort | xargs cksum", project.display()));
    let before = checksums();

    add_line(&mut agent, "a.txt", "Waiting");
    assert!(sandbox.fails(&["blame", "a.txt"]).contains("upgrade regent"));
    other.prompt("Elsewhere").write("b.txt", "b\n");
    assert_eq!(sandbox.authors("../other/b.txt"), ["Elsewhere"]);
    sandbox.ok(&["daemon", "stop"]);
    assert_eq!((checksums(), spooled(&sandbox).len()), (before, 3));

    pack.write_all_at(&[format], 8).unwrap();
    assert_eq!(sandbox.authors("a.txt"), ["Waiting", "baseline"]);
}

#[test]
fn changes_made_while_no_daemon_ran_are_recorded() {
    Sandbox::with_each_barrier(&[("a.txt", "one\n"), ("old.txt", "old\n")], |sandbox| {
        hooks_only(sandbox).prompt("Write").write("b.txt", "the agent's\n");
        sandbox.ok(&["daemon", "stop"]);
        // The same size and modification time.
        sandbox.sh("cp -p a.txt ../then; echo two > a.txt; touch -r ../then a.txt; rm old.txt; mkdir d; mv b.txt d");
        assert_eq!(sandbox.steps()[1]["files"], json!(["a.txt", "d/b.txt", "old.txt"]));
        assert_eq!([sandbox.authors("a.txt"), sandbox.authors("d/b.txt")], [["outside"], ["Write"]]);
    });
}

#[test]
fn calls_that_only_the_transcript_knows_are_filled_in() {
    let first_signs: [fn(&Sandbox, &mut Agent); 4] = [
        |sandbox, _| drop(sandbox.blame("a.txt")),
        |sandbox, _| drop(sandbox.steps()),
        |sandbox, _| drop(Agent::start(sandbox)),
        |_, agent| drop(agent.bash("true")),
    ];
    for (case, first_sign) in first_signs.into_iter().enumerate() {
        Sandbox::with_each_barrier(&[("a.txt", "end\n")], |sandbox| {
            let mut agent = Agent::start(sandbox);
            let mut ids = vec![add_line(&mut agent, "a.txt", "Heard")];
            sandbox.without_daemon(|| {
                ids.extend(["Lost", "Lost too"].map(|text| add_line(&mut agent, "a.txt", text)));
                ids.push(agent.bash("echo made > b.txt").id);
            });
            spooled(sandbox).iter().for_each(|file| std::fs::remove_file(file).unwrap());
            first_sign(sandbox, &mut agent);
            assert_eq!(sandbox.authors("a.txt"), ["Heard", "Lost", "Lost too", "baseline"], "case {case}");
            assert_eq!(sandbox.authors("b.txt"), ["Lost too"], "case {case}");
            assert_eq!(calls(sandbox)[..4], ids, "case {case}");
        });
    }
}

#[test]
fn a_journal_that_a_crash_left_is_emptied_unasked() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["daemon", "stop"]);
    let journal = project_file(&sandbox, "journal");
    sandbox.write(&journal, "the start of an unmasked prompt");
    sandbox.ok(&["daemon", "start"]);
    eventually(|| sandbox.read(&journal).is_empty());
}

#[test]
fn growth_follows_the_rows_added_to_a_transcript_not_its_size() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Long").say(&sandbox.sh("head -c 1000000 /dev/urandom | base64")).stop();
    let stored = || sandbox.json(&["status"])["store_bytes"].as_u64().unwrap();
    let before = stored();
    sandbox.ok(&["daemon", "stop"]);
    agent.prompt("Short").stop();
    assert!(before > 1_000_000 && stored() - before < 4000, "{before} to {}", stored());
}

#[test]
fn a_huge_result_keeps_its_head_and_tail() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = hooks_only(&sandbox);
    let call = agent.begin_bash("cat huge.log");
    let output = format!("head{}tail", sandbox.sh("head -c 3000000 /dev/urandom | base64"));
    agent.end(&call, json!({"tool_response": {"stdout": output}}));
    let result = sandbox.json(&["show", &call.id])["result"].take();
    assert!(["head", "bytes left out", "tail"].iter().all(|part| result.as_str().unwrap().contains(part)));
    assert!(sandbox.json(&["status"])["store_bytes"].as_u64().unwrap() < 1_100_000);
}
