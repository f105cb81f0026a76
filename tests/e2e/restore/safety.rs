//! What an operation must never write, and what it must bring back exactly.

use serde_json::json;

use super::{left, picture, refused};
use crate::rig::{Agent, Sandbox, column};

#[test]
fn everything_comes_back_after_rm_rf() {
    Sandbox::with_each_barrier(&[("src/deep/a.rs", "fn a() {}\n"), (".gitignore", "*.log\n")], |sandbox| {
        sandbox.sh(r#"printf '\0\1\2' > bin; : > empty; ln -s src/deep link; ln -s /nowhere dangling
            echo run > tool; chmod +x tool; printf 'a\r\nb' > "$(printf 'odd \377\nname')""#);
        let mut agent = Agent::start(sandbox);
        agent.prompt("Write").write("src/b.rs", "fn b() {}\n");
        let before = picture(&sandbox.work);
        agent.prompt("Oops").bash("rm -rf ./* ./.[!.]*");
        assert_eq!(sandbox.work.read_dir().unwrap().count(), 0);
        sandbox.ok(&["rewind", "@", "--before"]);
        assert_eq!(picture(&sandbox.work), before);
        assert_eq!(sandbox.authors("src/b.rs"), ["Write"]);
        assert_eq!(sandbox.steps().last().unwrap()["operation"]["action"], "rewind");
    });
}

#[test]
fn files_folders_and_links_trade_places() {
    Sandbox::with_each_barrier(&[("file", "f\n"), ("folder/deep/x", "x\n"), ("other/y", "y\n")], |sandbox| {
        let before = picture(&sandbox.work);
        let script =
            "rm -r file folder other; mkdir -p file/deep; echo in > file/deep/z; echo now > folder; ln -s file other";
        Agent::start(sandbox).prompt("Swap").bash(script);
        let after = picture(&sandbox.work);
        sandbox.ok(&["revert", "@"]);
        assert_eq!(picture(&sandbox.work), before);
        sandbox.ok(&["undo"]);
        assert_eq!(picture(&sandbox.work), after);
        assert_eq!(sandbox.steps().len(), 3);
    });
}

#[test]
fn nothing_is_written_through_a_link() {
    let sandbox = Sandbox::with(&[("folder/a.txt", "inside\n"), ("b.txt", "inside\n")]);
    let mut agent = Agent::start(&sandbox);
    let removal = agent.prompt("Remove").bash("rm -r folder");
    let edit = agent.edit("b.txt", "inside", "edited");
    sandbox.sh("mkdir ../out; echo outside > ../out/b.txt; ln -s ../out folder; ln -sf ../out/b.txt b.txt");
    let outside = picture(&sandbox.root.join("out"));
    let (result, _) = refused(&sandbox, &["revert", &removal.id, "--force"]);
    assert_eq!(column(result["obstacles"].as_array().unwrap(), "path"), ["folder"]);
    refused(&sandbox, &["restore", "folder/a.txt", "--at", &removal.id, "--before"]);
    assert!(sandbox.fails(&["restore", "../out/b.txt", "--at", "@"]).contains("is not in"));
    sandbox.ok(&["revert", &edit.id, "--force"]);
    assert!(sandbox.read("b.txt") == "inside\n" && !sandbox.work.join("b.txt").is_symlink());
    assert_eq!(picture(&sandbox.root.join("out")), outside);
}

#[test]
fn ignored_files_survive_a_rewind_of_the_rules_in_either_direction() {
    let sandbox = Sandbox::with(&[(".gitignore", "*.env\ndata/\n")]);
    sandbox.sh("echo secret > a.env; mkdir data; echo rows > data/db");
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Rules").bash("echo '*.out' > .gitignore; echo more >> a.env");
    agent.write("made.tmp", "made\n");
    agent.bash("echo '*.tmp' >> .gitignore; echo built > a.out");
    sandbox.sh("echo typed >> made.tmp");
    let after = picture(&sandbox.work);
    let result = sandbox.json(&["rewind", "--before", &first.id, "--force"]);
    assert_eq!(left(&result), ["a.env ignored", "a.out ignored", "made.tmp ignored"]);
    assert_eq!(
        sandbox.sh("cat .gitignore a.env data/db made.tmp a.out"),
        "*.env\ndata/\nsecret\nmore\nrows\nmade\ntyped\nbuilt\n"
    );
    sandbox.ok(&["undo"]);
    assert_eq!(picture(&sandbox.work), after);
}

#[test]
fn a_folder_that_holds_an_ignored_file_does_not_make_way() {
    let sandbox = Sandbox::with(&[(".gitignore", "*.log\n"), ("thing", "file\n")]);
    let swap =
        Agent::start(&sandbox).prompt("Swap").bash("rm thing; mkdir thing; echo a > thing/a; echo b > thing/b.log");
    assert!(refused(&sandbox, &["revert", &swap.id, "--force"]).1.contains("in the way at thing"));
}

#[test]
fn oversized_files_are_named_and_never_written() {
    let big = "x".repeat(2 << 20);
    let sandbox = Sandbox::configured(
        "max_file_mb = 1",
        &[("lost", &big), ("shrunk", &big), ("grown", "small\n"), ("a", "old\n")],
    );
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Sizes").bash("cat lost >> grown; cp lost made; echo made >> made");
    let only_large = agent.bash("rm lost; echo small > shrunk");
    agent.write("a", "new\n");
    assert!(refused(&sandbox, &["revert", &only_large.id]).1.contains("lost, shrunk"));
    let mut expected = picture(&sandbox.work);
    let output = sandbox.rgt(&["rewind", "--before", &first.id, "--force", "--json"]);
    let named = ["grown too_large", "lost never_stored", "made too_large", "shrunk never_stored"];
    assert_eq!(left(&serde_json::from_slice(&output.stdout).unwrap()), named);
    assert!(String::from_utf8_lossy(&output.stderr).contains("not put back: grown, lost, made, shrunk"));
    expected.get_mut(std::path::Path::new("a")).unwrap().1 = r"old\n".into();
    assert!(picture(&sandbox.work) == expected);
}

#[test]
fn erased_content_is_named_and_a_secret_that_was_not_erased_comes_back_whole() {
    let key = format!("AWS_SECRET_ACCESS_KEY={}\n", "wJalrXUtnFEMIK7MDENGbPxRfiCYz9Q2LmN4vB8x");
    let sandbox = Sandbox::with(&[("a.txt", "keep\nhunter2-wombat\n"), ("key.txt", &key)]);
    let removal = Agent::start(&sandbox).prompt("Clean").bash("echo keep > a.txt; rm key.txt");
    sandbox.ok(&["erase", "--yes", "hunter2-wombat"]);
    refused(&sandbox, &["restore", "a.txt", "--at", &removal.id, "--before"]);
    let copy = sandbox.json(&["checkout", &removal.id, "--before", "--into", "../copy"]);
    assert!(left(&copy) == ["a.txt erased"] && !sandbox.root.join("copy/a.txt").exists(), "{copy}");
    sandbox.sh("echo typed >> a.txt");
    assert_eq!(left(&sandbox.json(&["revert", &removal.id])), ["a.txt erased"]);
    assert_eq!(sandbox.sh("cat a.txt key.txt"), format!("keep\ntyped\n{key}"));
}

#[test]
fn the_sessions_own_running_call_stops_it_and_anothers_gets_no_credit() {
    Sandbox::with_each_barrier(&[("a.txt", "old\n"), ("b.txt", "gone\n")], |sandbox| {
        let (mut agent, mut other) = (Agent::start(sandbox), Agent::start(sandbox));
        let first = agent.prompt("Edit").bash("echo new > a.txt; rm b.txt");
        let running = agent.begin_bash("true");
        let (result, error) = refused(sandbox, &["rewind", "--before", &first.id]);
        assert!(result["running"][0]["tool_call_id"] == running.id && error.contains("running"), "{error}");
        agent.finish_bash(&running, 0);

        let bystander = other.prompt("Other").begin_bash("touch a.txt b.txt; sh -c 'make 2> /dev/null' || true");
        sandbox.ok(&["rewind", "--before", &first.id]);
        other.finish_bash(&bystander, 0);
        assert_eq!([sandbox.authors("a.txt"), sandbox.authors("b.txt")], [["baseline"]; 2]);
        assert_eq!(sandbox.json(&["show", &bystander.id])["files"], json!([]));
    });
}

#[test]
fn a_change_right_back_after_an_operation_is_recorded() {
    Sandbox::with_each_barrier(&[("a.txt", "old\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("First").edit("a.txt", "old", "new");
        sandbox.ok(&["revert", "@"]);
        agent.prompt("Again").edit("a.txt", "old", "new");
        assert_eq!(sandbox.authors("a.txt"), ["Again"]);
    });
}

#[test]
fn permission_bits_are_kept_and_undo_brings_back_those_of_what_was_removed() {
    let sandbox = Sandbox::with(&[("private", "old\n"), ("gone", "old\n")]);
    sandbox.sh("chmod 640 gone");
    Agent::start(&sandbox).prompt("Edit").bash("echo new > private; rm gone; mkdir made; echo key > made/key");
    sandbox.sh("chmod 600 private made/key; chmod 700 made");
    let after = picture(&sandbox.work);
    sandbox.sh("rgt revert @");
    assert_eq!(sandbox.sh("ls -l gone private | cut -c1-10; ls"), "-rw-r-----\n-rw-------\ngone\nprivate\n");
    sandbox.ok(&["undo"]);
    assert_eq!(picture(&sandbox.work), after);
}

#[test]
fn a_private_file_comes_back_private_by_every_way() {
    Sandbox::with_each_barrier(&[("gone", "key\n"), ("replaced", "old\n"), ("closed", "old\n")], |sandbox| {
        sandbox.sh("chmod 600 gone replaced; chmod 644 closed");
        let mut agent = Agent::start(sandbox);
        let first = agent.prompt("Edit").bash("rm gone replaced; umask 022; echo new > replaced; echo new > closed");
        sandbox.sh("chmod 600 closed");
        agent.bash("echo newer > closed");
        sandbox.ok(&["daemon", "stop"]);
        assert_eq!(sandbox.steps().len(), 2);
        let modes = |files: &str| sandbox.sh(&format!("ls -l {files} | cut -c1-10 | sort -u"));
        sandbox.ok(&["checkout", &first.id, "--before", "--into", "../copy"]);
        assert_eq!(modes("../copy/gone ../copy/replaced"), "-rw-------\n");
        sandbox.ok(&["restore", ".", "--at", &first.id, "--before"]);
        assert_eq!(modes("gone replaced closed"), "-rw-------\n");
        sandbox.ok(&["undo"]);
        assert_eq!(modes("replaced"), "-rw-r--r--\n");
        sandbox.ok(&["rewind", &first.id, "--before"]);
        assert_eq!(modes("gone replaced closed"), "-rw-------\n");
    });
}

#[test]
fn ignored_files_that_went_with_a_wildcard_are_named() {
    let files = [(".gitignore", "*.db\nbuild/\n"), ("src/a", "a\n"), ("src/b.db", "b\n"), ("build/deep/out", "o\n")];
    Sandbox::with_each_barrier(&files, |sandbox| {
        sandbox.sh("echo later > c.db; echo mine > d.db; rgt log; rm d.db");
        Agent::start(sandbox).prompt("Oops").bash("rm -rf *");
        let named = ["build ignored", "c.db ignored", "src/b.db ignored"];
        assert_eq!(left(&sandbox.json(&["rewind", "@", "--before"])), named);
        assert_eq!(sandbox.read("src/a"), "a\n");
    });
}

#[test]
fn an_ignored_file_that_was_moved_to_a_recorded_path_is_not_removed() {
    let sandbox = Sandbox::with(&[(".gitignore", "*.db\ndata/\n"), ("a.db", "only\n"), ("data/rows", "copy\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Move").bash("mv a.db a.bak; mv data/rows rows");
    agent.write("made", "made\n");
    let result = sandbox.json(&["rewind", &first.id, "--before"]);
    assert!(result["files"] == json!(["made"]) && left(&result).contains(&"a.bak ignored".into()), "{result}");
    assert_eq!(sandbox.sh("cat a.bak rows"), "only\ncopy\n");
}

#[test]
fn undo_takes_back_what_was_written_to_an_ignored_path() {
    let sandbox = Sandbox::with(&[(".gitignore", "data/\n"), ("data/rows", "rows\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Move").bash("rm .gitignore");
    agent.bash("mv data stuff");
    let after = picture(&sandbox.work);
    sandbox.ok(&["rewind", &first.id, "--before"]);
    assert_eq!(sandbox.read("data/rows"), "rows\n");
    sandbox.ok(&["undo"]);
    assert_eq!(picture(&sandbox.work), after);
}

#[test]
fn ignored_files_that_a_call_changed_or_removed_are_named() {
    let sandbox = Sandbox::with(&[(".gitignore", ".env\nbuild/\n"), ("a.txt", "old\n")]);
    sandbox.sh("echo old > .env; mkdir build; echo built > build/out");
    let mut agent = Agent::start(&sandbox);
    let only_ignored = agent.prompt("Both").edit(".env", "old", "new");
    agent.bash("rm -rf build missing .gitignore; echo new > a.txt");
    sandbox.ok(&["revert", "@"]);
    assert!(refused(&sandbox, &["revert", &only_ignored.id]).1.contains("cannot put back .env"));
    sandbox.ok(&["undo"]);
    assert_eq!(left(&sandbox.json(&["revert", "--turn", "@"])), [".env ignored", "build ignored"]);
    assert_eq!(sandbox.sh("cat .env a.txt"), "new\nold\n");
}

#[test]
fn a_file_that_came_and_went_is_no_reason_to_touch_its_successor() {
    let sandbox = Sandbox::with(&[("a.txt", "old\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Try").write("notes.txt", "scratch\n");
    agent.bash("rm notes.txt; echo new > a.txt");
    sandbox.write("notes.txt", "mine\n");
    assert_eq!(sandbox.json(&["rewind", "--before", &first.id, "--force"])["files"], json!(["a.txt"]));
}
