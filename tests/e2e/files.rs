//! Files of every kind, name and encoding are recorded or passed over visibly, with each barrier.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, column};

/// The latest step's changes, as `kind path`, sorted.
fn last_changes(sandbox: &Sandbox) -> Vec<String> {
    let describe =
        |change: &Value| format!("{} {}", change["kind"].as_str().unwrap(), change["path"].as_str().unwrap());
    let mut changes = Vec::from_iter(sandbox.json(&["show"])["changes"].as_array().unwrap().iter().map(describe));
    changes.sort();
    changes
}

#[test]
fn line_endings_do_not_change_who_wrote_a_line() {
    Sandbox::with_each_barrier(&[("crlf.txt", "one\r\ntwo\r\n"), ("open.txt", "one\ntwo")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        // Claude Code states an edit with LF, and writes it with the file's own endings.
        let call = agent.prompt("Edit").begin_edit("crlf.txt", "one\ntwo", "one\nnew\ntwo");
        sandbox.write("crlf.txt", "one\r\nnew\r\ntwo\r\n");
        agent.end(&call, json!({"tool_response": {"originalFile": "one\ntwo\n"}}));
        agent.edit("open.txt", "two", "two\nthree");
        assert_eq!(sandbox.authors("crlf.txt"), ["baseline", "Edit", "baseline"]);
        assert_eq!(column(&sandbox.blame("crlf.txt"), "text"), ["one", "new", "two"]);
        assert_eq!(sandbox.authors("open.txt"), ["baseline", "baseline", "Edit"]);
        assert!(sandbox.json(&["show"])["diff"].as_str().unwrap().ends_with("+three\n\\ No newline at end of file\n"));
    });
}

#[test]
fn content_that_is_not_utf8_is_kept_byte_for_byte() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        for (name, line) in [("latin1.txt", &b"caf\xe9\n"[..]), ("gbk.txt", b"\xd6\xd0\xce\xc4\n")] {
            sandbox.write(name, line);
            Agent::start(sandbox).prompt("Append").bash(&format!("echo more >> {name}"));
            assert_eq!(sandbox.authors(name), ["outside", "Append"]);
            assert!(sandbox.ok(&["why", &format!("{name}:1")]).contains(name));
            let step = sandbox.json(&["cat", "@"]);
            let blob = step["content"]["changes"][0]["after"]["content"].as_object().unwrap().values().next().unwrap();
            assert_eq!(sandbox.rgt(&["cat", blob.as_str().unwrap()]).stdout, [line, b"more\n"].concat());
        }
    });
}

#[test]
fn names_may_hold_anything() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        let mut agent = Agent::start(sandbox);
        for name in ["文档/résumé 1.md", "a:12", "quote\"back\\slash", "new\nline", "-dash", "[x]*.txt"] {
            agent.prompt("Write").write(name, &format!("{name:?}\n"));
            assert_eq!(sandbox.authors(&format!("./{name}")), ["Write"], "{name}");
        }
        assert_eq!(sandbox.json(&["blame", "文档/résumé 1.md"])["path"], "文档/résumé 1.md");
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_utf8() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        Agent::start(sandbox).prompt("Write").bash(r#"echo latin > "$(printf 'caf\351')""#);
        let blame: Value = serde_json::from_str(&sandbox.sh("rgt blame --json caf*")).unwrap();
        assert_eq!((&blame["path"], &blame["lines"][0]["prompt"]), (&json!("caf\\xE9"), &json!("Write")));
        assert!(sandbox.sh("rgt why \"$(echo caf*):1\" && rgt log caf*").contains("Write"));
    });
}

#[test]
fn a_link_is_stored_and_its_target_is_not() {
    Sandbox::with_each_barrier(&[("real.txt", "one\n")], |sandbox| {
        sandbox.write("../outer/private.txt", "private\n");
        sandbox.sh("ln -s ../outer/private.txt file; ln -s ../outer folder; ln -s loop loop; ln -s real.txt alias");
        assert_eq!(column(&sandbox.blame("file"), "text"), ["../outer/private.txt"]);
        assert_eq!(column(&sandbox.blame("loop"), "text"), ["loop"]);
        assert_eq!(sandbox.json(&["status"])["files"], 5);
        Agent::start(sandbox).prompt("Through the link").edit("alias", "one", "two");
        assert_eq!(sandbox.authors("real.txt"), ["Through the link"]);
    });
}

#[test]
fn a_pipe_is_passed_over_and_blocks_nothing() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        Agent::start(sandbox).prompt("Pipe").bash("mkdir d && mkfifo d/.gitignore");
        let passed = json!([{"path": "d/.gitignore", "reason": "a pipe, socket or device"}]);
        assert_eq!(sandbox.json(&["status"])["passed_over"], passed);
        assert!(sandbox.fails(&["blame", "d/.gitignore"]).contains("a pipe"));
    });
}

#[test]
fn what_cannot_be_read_is_passed_over_and_not_taken_for_deleted() {
    Sandbox::with_each_barrier(&[("a.txt", "a\n"), ("d/b.txt", "b\n")], |sandbox| {
        let set = |mode| {
            for name in ["a.txt", "d"] {
                std::fs::set_permissions(sandbox.work.join(name), std::fs::Permissions::from_mode(mode)).unwrap();
            }
        };
        set(0o000);
        let passed = sandbox.json(&["status"])["passed_over"].take();
        // Root reads anything.
        if std::fs::read(sandbox.work.join("a.txt")).is_ok() {
            assert_eq!(passed, json!([]));
        } else {
            assert_eq!(column(passed.as_array().unwrap(), "path"), ["a.txt", "d/"]);
            assert!(sandbox.fails(&["blame", "a.txt"]).contains("not readable"));
        }
        assert_eq!(sandbox.steps(), [] as [Value; 0]);
        set(0o700);
        assert_eq!([sandbox.authors("a.txt"), sandbox.authors("d/b.txt")], [["baseline"]; 2]);
        sandbox.write("d/c.txt", "c\n");
        assert_eq!(sandbox.json(&["status"])["files"], 3);
    });
}

#[test]
fn chmod_owns_nothing_that_a_person_saves_while_it_runs() {
    Sandbox::with_each_barrier(&[("run.sh", "true\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Chmod").begin_bash("chmod +x run.sh && sleep 0");
        sandbox.write("run.sh", "true\necho typed by hand\n");
        agent.finish_bash(&call, 0);
        assert_eq!(sandbox.authors("run.sh"), ["baseline", "outside"]);
    });
}

#[test]
fn the_executable_bit_is_a_change_that_owns_no_line() {
    Sandbox::with_each_barrier(&[("run.sh", "true\n")], |sandbox| {
        Agent::start(sandbox).prompt("Chmod").bash("chmod +x run.sh");
        let show = sandbox.json(&["show"]);
        assert_eq!(show["diff"], "diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n");
        assert_eq!(show["prompt"], "Chmod");
        assert_eq!(sandbox.authors("run.sh"), ["baseline"]);
    });
}

#[test]
fn a_file_over_ten_megabytes_is_noted_and_not_stored() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        sandbox.write("limit.bin", vec![0; 10 << 20]);
        for _ in 0..3 {
            sandbox.sh("head -c 10485761 /dev/urandom > ../big.db && mv ../big.db .");
            assert_eq!(sandbox.json(&["status"])["passed_over"], json!([{"path": "big.db", "reason": "over 10 MB"}]));
        }
        assert!(sandbox.json(&["status"])["store_bytes"].as_u64().unwrap() < 100_000);
        assert!(sandbox.fails(&["blame", "big.db"]).contains("max_file_mb"));
        assert!(sandbox.fails(&["blame", "limit.bin"]).contains("binary"));
        sandbox.write("big.db", "small\n");
        assert_eq!(sandbox.authors("big.db"), ["baseline"]);
    });
}

#[test]
fn a_file_and_a_folder_may_take_each_others_place() {
    Sandbox::with_each_barrier(&[("x", "file\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("To folder").bash("rm x && mkdir x && echo inner > x/y");
        assert_eq!(last_changes(sandbox), ["added x/y", "deleted x"]);
        assert_eq!(sandbox.authors("x/y"), ["To folder"]);
        agent.prompt("To file").bash("rm -r x && echo again > x");
        assert_eq!(last_changes(sandbox), ["added x", "deleted x/y"]);
        assert_eq!(sandbox.authors("x"), ["To file"]);
    });
}

#[test]
fn new_renamed_and_replaced_folders_are_followed() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("New").bash("mkdir -p a/b/c && echo one > a/b/c/f");
        agent.prompt("Rename").bash("mv a z");
        assert_eq!(last_changes(sandbox), ["renamed z/b/c/f"]);
        agent.prompt("Append").bash("echo two >> z/b/c/f");
        assert_eq!(last_changes(sandbox), ["modified z/b/c/f"]);
        assert_eq!(sandbox.authors("z/b/c/f"), ["New", "Append"]);
        agent.prompt("Replace").bash("mv z ../away && mkdir -p z/b/c && echo other > z/b/c/g");
        assert_eq!(last_changes(sandbox), ["added z/b/c/g", "deleted z/b/c/f"]);
        agent.prompt("Again").bash("echo more >> z/b/c/g; echo unseen >> ../away/b/c/f");
        assert_eq!(last_changes(sandbox), ["modified z/b/c/g"]);
        agent.prompt("Anew").bash("rm -r z && mkdir -p z/b/c");
        agent.bash("echo last > z/b/c/h");
        assert_eq!(last_changes(sandbox), ["added z/b/c/h"]);
    });
}

#[test]
fn folders_may_be_nested_as_deep_as_a_path_allows() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        let path = format!("{}f", "d/".repeat(if cfg!(target_os = "linux") { 900 } else { 400 }));
        Agent::start(sandbox).prompt("Deep").write(&path, "deep\n");
        sandbox.ok(&["daemon", "stop"]);
        assert_eq!(sandbox.authors(&path), ["Deep"]);
        sandbox.sh("rm -r d");
        assert_eq!(sandbox.json(&["status"])["files"], 0);
    });
}
