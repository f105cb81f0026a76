//! `revert`: later work in the same file, collisions, renames, and how the step is shown.

use serde_json::json;

use super::{left, numbered, picture, refused};
use crate::rig::{Agent, Sandbox, column};

#[test]
fn a_collision_shows_the_lines_or_writes_markers() {
    let sandbox = Sandbox::with(&[("a.txt", &numbered(3)), ("b.txt", "b\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("First").edit("a.txt", "line 2.", "first try");
    agent.write("b.txt", "new\n");
    agent.prompt("Second").edit("a.txt", "first try", "second try");
    let (result, error) = refused(&sandbox, &["revert", "--turn", &first.id]);
    let lines = json!([{"line": 2, "now": ["second try"], "written": ["first try"], "earlier": ["line 2."]}]);
    assert!(result["obstacles"][0]["collisions"] == lines && error.contains("a.txt"), "{result} {error}");
    assert!(String::from_utf8_lossy(&sandbox.rgt(&["revert", &first.id]).stdout).contains("second try"));

    let before = picture(&sandbox.work);
    assert_eq!(sandbox.json(&["revert", "--turn", &first.id, "--markers"])["conflicts"], json!(["a.txt"]));
    let marked = "line 1.\n<<<<<<< now\nsecond try\n=======\nline 2.\n>>>>>>> taken back\nline 3.\nb\n";
    assert_eq!(sandbox.sh("cat a.txt b.txt"), marked);
    assert_eq!(sandbox.authors("a.txt")[1..5], ["outside", "Second", "outside", "baseline"]);
    sandbox.sh("rgt fsck && rgt undo");
    assert_eq!(picture(&sandbox.work), before);
}

#[test]
fn a_file_is_followed_through_renames_on_either_side() {
    let sandbox = Sandbox::with(&[("a.txt", &numbered(9))]);
    let mut agent = Agent::start(&sandbox);
    let edit = agent.prompt("Edit").edit("a.txt", "line 2.", "edited");
    let rename = agent.prompt("Rename").bash("mkdir src && mv a.txt src/b.txt");
    agent.prompt("Later").edit("src/b.txt", "line 8.", "later");
    sandbox.sh("chmod 600 src/b.txt");
    sandbox.ok(&["revert", &edit.id]);
    assert_eq!(sandbox.read("src/b.txt"), numbered(9).replace("line 8.", "later"));
    assert_eq!(sandbox.json(&["revert", &rename.id])["changes"][0]["renamed_from"], "src/b.txt");
    assert_eq!(sandbox.sh("ls; ls -l a.txt | cut -c1-10"), "a.txt\n-rw-------\n");
    assert_eq!(sandbox.authors("a.txt")[7], "Later");
}

#[test]
fn a_new_file_under_the_old_name_is_in_the_way_of_a_rename() {
    let sandbox = Sandbox::with(&[("a.txt", &numbered(9))]);
    let rename = Agent::start(&sandbox).prompt("Rename").bash("mv a.txt b.txt");
    sandbox.write("a.txt", "new\n");
    assert_eq!(refused(&sandbox, &["revert", &rename.id]).0["obstacles"][0]["because"], "in_the_way");
    let before = picture(&sandbox.work);
    sandbox.ok(&["revert", &rename.id, "--force"]);
    assert_eq!(sandbox.sh("ls; cat a.txt"), format!("a.txt\n{}", numbered(9)));
    sandbox.ok(&["undo"]);
    assert_eq!(picture(&sandbox.work), before);
}

#[test]
fn binary_files_and_links_collide_as_a_whole_and_a_deleted_file_stays_deleted() {
    let sandbox = Sandbox::with(&[("bin", "\0zero"), ("gone", "old\n"), ("text", "old\n")]);
    let mut agent = Agent::start(&sandbox);
    let binary = agent.prompt("Binary").bash(r"printf '\0one' > bin; ln -s one link");
    let others = agent.bash("echo new > gone; echo new > text");
    sandbox.sh(r"printf '\0two' > bin; ln -sf two link; rm gone");
    let (result, _) = refused(&sandbox, &["revert", &binary.id, "--markers"]);
    assert_eq!(column(result["obstacles"].as_array().unwrap(), "path"), ["bin", "link"]);
    assert_eq!(left(&sandbox.json(&["revert", &others.id])), ["gone deleted"]);
    assert_eq!(sandbox.sh("ls; cat text"), "bin\nlink\ntext\nold\n");
}

#[test]
fn the_operation_is_a_step_that_log_show_and_why_present() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Add").edit("a.txt", "end\n", "precious\nend\n");
    let removal = agent.prompt("Remove").edit("a.txt", "precious\n", "");
    let result = sandbox.json(&["revert", "@"]);
    let command = format!("rgt revert {:.8}", sandbox.json(&["show", &removal.id])["step"].as_str().unwrap());
    assert!(sandbox.ok(&["log"]).contains(&command) && sandbox.ok(&["show"]).contains(&command));
    let show = sandbox.json(&["show", "@"]);
    assert!(show["step"] == result["step"] && show["diff"].as_str().unwrap().contains("+precious"), "{show}");
    let why = sandbox.json(&["why", "a.txt:1"]);
    assert!(why["prompt"] == "Add" && why["history"][0]["step"] == result["step"], "{why}");
    assert_eq!(column(why["history"].as_array().unwrap(), "change"), ["restored", "written"]);

    assert_eq!(sandbox.json(&["revert", "--turn", "@"])["status"], "unchanged");
    sandbox.ok(&["revert", "@"]);
    assert_eq!(sandbox.read("a.txt"), "end\n");
}

#[test]
fn an_editor_previews_over_rpc() {
    let sandbox = Sandbox::with(&[("a.txt", "old\n")]);
    Agent::start(&sandbox).prompt("Edit").edit("a.txt", "old", "new");
    let request = json!({"cwd": sandbox.work.join("a.txt"), "id": "@", "scope": "turn", "dry_run": true});
    let preview = sandbox.connect().call("revert", request);
    assert!(preview["status"] == "planned" && preview["diff"].as_str().unwrap().ends_with("-new\n+old\n"), "{preview}");
    assert_eq!(sandbox.read("a.txt"), "new\n");
}

#[test]
fn lines_that_come_back_take_the_way_that_the_file_is_saved_now() {
    let sandbox = Sandbox::with(&[("a.txt", "one\ntwo\nthree\n")]);
    let edit = Agent::start(&sandbox).prompt("Edit").edit("a.txt", "one\ntwo", "ONE");
    sandbox.write("a.txt", "\u{feff}ONE\r\nthree\r\nfour");
    sandbox.ok(&["revert", &edit.id]);
    assert_eq!(sandbox.read("a.txt"), "\u{feff}one\r\ntwo\r\nthree\r\nfour");
}

#[test]
fn secrets_are_masked_in_previews_and_collisions() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    let sandbox = Sandbox::with(&[("a.py", &format!("token = '{token}'\n"))]);
    Agent::start(&sandbox).prompt("Hide it").write("a.py", "token = from_env()\n");
    let preview = sandbox.ok(&["revert", "@", "-n"]);
    sandbox.write("a.py", "token = None\n");
    let collision = refused(&sandbox, &["revert", "--turn", "@"]).0.to_string();
    assert!([preview, collision].iter().all(|text| text.contains("[masked:") && !text.contains(&token)));
}
