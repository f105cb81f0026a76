//! `restore` and `checkout`: the files of one step.

use serde_json::json;

use super::{left, picture};
use crate::rig::{Agent, Sandbox};

#[test]
fn single_files_and_folders_are_restored_with_their_origins() {
    let sandbox = Sandbox::with(&[("src/a.txt", "a\n")]);
    let mut agent = Agent::start(&sandbox);
    let written = agent.prompt("Write").write("src/b.txt", "b\n");
    let removal = agent.prompt("Remove").bash("rm src/b.txt; echo changed > src/a.txt; echo new > src/newer.txt");
    let after = picture(&sandbox.work);
    assert!(sandbox.fails(&["restore", "src/b.txt", "--at", &removal.id]).contains("--before"));
    sandbox.sh(&format!("cd src && rgt restore b.txt --at {}", written.id));
    assert_eq!(
        (sandbox.sh("cat src/*"), sandbox.authors("src/b.txt")),
        ("changed\nb\nnew\n".into(), vec!["Write".into()])
    );
    sandbox.ok(&["restore", "src", "--at", &removal.id, "--before"]);
    assert_eq!(sandbox.sh("cat src/*"), "a\nb\nnew\n");
    sandbox.sh("rgt undo && rgt undo");
    assert_eq!(picture(&sandbox.work), after);
}

#[test]
fn a_whole_state_is_checked_out_and_undone() {
    let sandbox = Sandbox::with(&[("src/a.txt", "a\n")]);
    let (mut agent, start) = (Agent::start(&sandbox), picture(&sandbox.work));
    let step =
        agent.prompt("Change").bash("mv src/a.txt b.txt; rmdir src; ln -s b.txt link; echo run > tool; chmod +x tool");
    let after = picture(&sandbox.work);
    agent.write("later.txt", "later\n");
    assert!(sandbox.ok(&["checkout", &step.id, "--into", "../new/one", "-n"]).contains("+run"));
    assert!(!sandbox.root.join("new").exists());
    sandbox.sh("mkdir ../empty");
    for (folder, flags, expected) in
        [("../new/one", &[][..], &after), ("../empty", &["--before"], &start), ("old", &[], &after)]
    {
        sandbox.ok(&[&["checkout", &step.id, "--into", folder], flags].concat());
        assert_eq!(picture(&sandbox.work.join(folder)), *expected);
        assert!(sandbox.fails(&["checkout", "@", "--into", folder]).contains("not an empty folder"));
    }
    assert_eq!(sandbox.authors("old/tool"), ["Change"]);
    sandbox.sh("rgt undo && rgt undo && echo mine >> ../new/one/tool && rgt fsck");
    assert!(sandbox.fails(&["undo"]).contains("changed tool"));
    assert_eq!(left(&sandbox.json(&["undo", "--force"])), ["tool unrecorded"]);
    assert_eq!(sandbox.sh("ls ../new/one; cat ../new/one/tool"), "tool\nrun\nmine\n");
    sandbox.sh("rgt checkout @ --into ../newer/one && rgt undo");
    assert_eq!(sandbox.sh("ls . ../empty; [ ! -e ../newer ]"), ".:\nb.txt\nlater.txt\nlink\ntool\n\n../empty:\n");
}

#[test]
fn a_scratch_folder_moves_from_state_to_state_and_keeps_what_else_it_holds() {
    let sandbox = Sandbox::with(&[("same.txt", "same\n"), ("a.txt", "a\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("One").write("one/file", "1\n");
    let second = agent.bash("rm -r one; echo 2 > one; echo changed > a.txt");
    let (mut rpc, folder) = (sandbox.connect(), sandbox.root.join("scratch"));
    let mut go = |step: &str, from: &serde_json::Value| {
        let request = json!({"cwd": sandbox.work, "step": step, "into": folder, "from": from, "scratch": true, "later_work": "overwrite"});
        rpc.call("checkout", request)
    };
    let state = go(&first.id, &json!(null))["state"].take();
    sandbox.sh("echo built > ../scratch/built; echo soiled > ../scratch/a.txt");
    let moved = go(&second.id, &state);
    assert_eq!(moved["files"], json!(["a.txt", "one", "one/file"]));
    assert_eq!(sandbox.sh("cd ../scratch; cat *"), "changed\nbuilt\n2\nsame\n");
    go(&first.id, &moved["state"]);
    assert_eq!(sandbox.sh("cd ../scratch; cat a.txt one/file"), "a\n1\n");
    assert_eq!(sandbox.steps().len(), 2);
}
