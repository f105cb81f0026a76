//! `rgt bundle --backup`, and `rgt import` of such a file in another home.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::rig::{Agent, Sandbox, column};

const FIRST: &str = "the first line of the agent\n";
const BOTH: &str = "the first line of the agent\nand its second line\n";

/// A project in which an agent is still at work, and that agent's session.
fn recorded() -> (Sandbox, String) {
    let sandbox = Sandbox::with(&[("old.txt", "there before\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("write one").write("a.txt", FIRST);
    agent.prompt("write two").edit("a.txt", FIRST, BOTH);
    agent.say("Both are written.").stop();
    sandbox.sh("git add -A; git commit -qm work");
    agent.prompt("build it").begin_bash("make");
    let session = agent.session.clone();
    drop(agent);
    (sandbox, session)
}

fn back_up(sandbox: &Sandbox) -> String {
    let file = sandbox.root.join("app.rgt").display().to_string();
    sandbox.ok(&["bundle", "--backup", &file]);
    file
}

fn clone_of(sandbox: &Sandbox) -> Sandbox {
    let other = Sandbox::bare();
    other.sh(&format!("git clone -q {} .", sandbox.work.display()));
    other
}

fn stores(sandbox: &Sandbox) -> usize {
    std::fs::read_dir(sandbox.regent_home.join("projects")).unwrap().count()
}

#[test]
fn a_backup_answers_and_rewinds_in_another_home_and_folder() {
    let (sandbox, session) = recorded();
    let output = sandbox.rgt(&["bundle", "--backup", "../app.rgt"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("not masked"), "{output:?}");
    let file = back_up(&sandbox);
    assert_eq!(std::fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let (blame, other) = (sandbox.blame("a.txt"), clone_of(&sandbox));
    other.sh(&format!("mv {file} ../app.rgt"));
    drop(sandbox);

    let restored = other.json(&["import", "../app.rgt"]);
    assert_eq!([&restored["sessions"], &restored["differing"]], [1, 0]);
    assert_eq!(other.blame("a.txt"), blame);
    assert_eq!(other.json(&["why", "a.txt:2"])["prompt"], "write two");
    assert_eq!(column(&other.steps(), "tool"), ["Write", "Edit", "Bash"]);
    assert!(other.ok(&["transcript", &session]).contains("Both are written."));
    assert_eq!(other.json(&["search", "both are written"])["hits"][0]["session"], session);
    assert_eq!(other.json(&["sessions"])["sessions"][0]["status"], "completed");
    other.ok(&["daemon", "stop"]);
    other.ok(&["rewind", blame[0]["step"].as_str().unwrap()]);
    assert_eq!(other.read("a.txt"), FIRST);
    Agent::start(&other).prompt("go on").write("b.txt", "in the new home\n");
    assert_eq!(other.authors("b.txt"), ["go on"]);
    other.ok(&["fsck"]);
}

#[test]
fn files_that_differ_are_left_alone_and_are_not_the_work_of_a_call_that_was_running() {
    let (sandbox, _) = recorded();
    let (file, other) = (back_up(&sandbox), clone_of(&sandbox));
    other.sh("echo 'committed later' >> a.txt; git commit -qam later; echo 'not committed' >> a.txt");
    assert_eq!(other.json(&["import", &file])["differing"], 1);
    assert_eq!(other.authors("a.txt"), ["write one", "write two", "baseline", "outside"]);
}

#[test]
fn an_empty_folder_gets_its_files_when_asked() {
    let (sandbox, _) = recorded();
    let (file, other) = (back_up(&sandbox), Sandbox::bare());
    let restored = other.json(&["import", &file]);
    assert_eq!(other.sh("ls"), "");
    other.ok(&["restore", ".", "--at", restored["last_step"].as_str().unwrap()]);
    assert_eq!(other.authors("a.txt"), ["write one", "write two"]);
    assert_eq!(other.read("old.txt"), "there before\n");
}

#[test]
fn no_history_and_no_file_is_replaced() {
    let (sandbox, _) = recorded();
    assert!(sandbox.fails(&["bundle", "--backup", "old.txt"]).contains("is no backup"));
    assert!(sandbox.fails(&["bundle", "--backup", "app.rgt"]).contains("lies in a workspace"));
    assert!(!sandbox.work.join("app.rgt").exists());
    sandbox.write("../app.rgt", "");
    let file = back_up(&sandbox);
    assert!(sandbox.fails(&["import", &file]).contains("has a history of its own"));
    assert_eq!((sandbox.read("old.txt"), stores(&sandbox)), ("there before\n".into(), 1));
    let (stranger, whole) =
        (Sandbox::with(&[("old.txt", "only the name is the same\n")]), std::fs::read(&file).unwrap());
    assert!(stranger.fails(&["import", &file]).contains("has none of its commits"));
    assert!(stranger.fails(&["bundle", "--backup", &file]).contains("is the backup of another project"));
    assert_eq!(std::fs::read(&file).unwrap(), whole);

    // Just after `rgt init` there is nothing to lose. A person's change is kept.
    for (edit, projects) in [("true", 1), ("echo mine > mine.txt", 2)] {
        let other = clone_of(&sandbox);
        other.sh(&format!("rgt init --agent claude; {edit}"));
        assert_eq!(other.json(&["import", &file])["set_aside"].is_string(), projects == 2);
        assert_eq!((other.authors("a.txt"), stores(&other)), (vec!["write one".into(), "write two".into()], projects));
    }
}

#[test]
fn a_copied_folder_keeps_the_projects_id_and_a_second_folder_gets_another() {
    let (sandbox, _) = recorded();
    let (file, other, id) = (back_up(&sandbox), Sandbox::bare(), sandbox.read(".regent/id"));
    other.sh(&format!("cp -a {}/. .; rgt init --agent claude; rgt import {file}", sandbox.work.display()));
    assert_eq!((other.read(".regent/id"), stores(&other)), (id.clone(), 1));
    assert_eq!(other.authors("a.txt"), ["write one", "write two"]);
    other.sh(&format!("git clone -q . ../second; cd ../second; rgt import {file}"));
    assert_ne!(other.read("../second/.regent/id"), id);
}

#[test]
fn a_clone_on_an_older_commit_gets_the_authors_when_it_catches_up() {
    let (sandbox, _) = recorded();
    let (file, other) = (back_up(&sandbox), clone_of(&sandbox));
    other.sh(&format!("git checkout -q HEAD^; rgt import {file}; git checkout -q main"));
    assert_eq!(other.authors("a.txt"), ["write one", "write two"]);
}

#[test]
fn a_restore_that_was_killed_leaves_nothing_and_can_be_repeated() {
    let (sandbox, _) = recorded();
    let (file, other, id) = (back_up(&sandbox), clone_of(&sandbox), sandbox.read(".regent/id"));
    // As it is left while its index is made.
    let store = format!("$REGENT_HOME/projects/{}", id.trim());
    other.sh(&format!("mkdir -p {store}; tar xf {file} -C {store} objects; touch {store}/restoring"));
    other.ok(&["import", &file]);
    other.ok(&["daemon", "stop"]);
    assert_eq!(other.authors("a.txt"), ["write one", "write two"]);
    assert_eq!((other.read(".regent/id"), stores(&other)), (id, 1));
}

#[test]
fn a_pause_goes_along() {
    let (sandbox, _) = recorded();
    sandbox.ok(&["pause"]);
    assert_eq!(clone_of(&sandbox).json(&["import", &back_up(&sandbox)])["paused"], json!(true));
}

#[test]
fn a_cut_damaged_newer_or_padded_file_installs_nothing() {
    let (sandbox, _) = recorded();
    let (file, other) = (back_up(&sandbox), clone_of(&sandbox));
    let whole = std::fs::read(&file).unwrap();
    let changed = |marker: &[u8], offset: usize| {
        let mut bytes = whole.clone();
        bytes[whole.windows(marker.len()).position(|window| window == marker).unwrap() + offset] += 1;
        bytes
    };
    let with = |extra: &str| {
        other.sh(&format!(
            "rm -rf ../x; mkdir ../x; cd ../x; tar xf {file}; echo x > journal; ln -s /etc/hostname pauses.json
             tar cf ../padded regent-backup.json objects/*.pack {extra}"
        ));
        std::fs::read(other.root.join("padded")).unwrap()
    };
    let mut cases = vec![
        (changed(b"RGTPACK\n", 200), "checksum does not hold"),
        (changed(b"\"root\":\"/", 9), "checksum does not hold"),
        (changed(b"objects/0", 2), "is damaged at byte"),
        (changed(b"\"format\":", 9), "newer regent"),
        (with("journal checksum"), "does not belong in a backup: journal"),
        (with("pauses.json checksum"), "does not belong in a backup: pauses.json"),
        (with("checksum journal"), "does not belong in a backup: journal"),
        (with(""), "is cut off"),
    ];
    let end = whole.len() - 1024;
    cases
        .extend([30, 520, 1024, end / 2, end - 1024, end - 500].map(|length| (whole[..length].to_vec(), "is cut off")));
    for (bytes, cause) in cases {
        other.write(other.root.join("bad.rgt"), bytes);
        let error = other.fails(&["import", "../bad.rgt"]);
        assert!(error.contains(cause), "{cause}: {error}");
        assert_eq!((stores(&other), other.work.join(".regent").exists()), (0, false));
    }
}

#[test]
fn backups_made_while_an_agent_works_are_sound() {
    let sandbox = Sandbox::with(&[]);
    let files = std::thread::scope(|scope| {
        let work = scope.spawn(|| {
            let mut agent = Agent::start(&sandbox);
            (0..20).for_each(|n| drop(agent.prompt("more").write(&format!("{n}.txt"), &format!("line number {n}\n"))));
        });
        let mut files = Vec::new();
        while files.is_empty() || files.len() < 4 && !work.is_finished() {
            files.push(std::fs::read(back_up(&sandbox)).unwrap());
        }
        files
    });
    for bytes in files {
        let other = Sandbox::bare();
        other.write(other.root.join("app.rgt"), bytes);
        other.sh("rgt import ../app.rgt; rgt fsck");
    }
    assert_eq!(sandbox.steps().len(), 20);
}
