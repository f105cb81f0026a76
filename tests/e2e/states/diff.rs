//! `rgt diff`, held against real git.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::step_of;
use crate::restore::{numbered, picture};
use crate::rig::{Agent, Sandbox};

const SECRET: &str = concat!("ghp_", "R7mK2xQ9vL4nB8sT1wY6zC3dF5gH0jPaE2uV");

fn changed_lines(diff: &str) -> Vec<&str> {
    diff.lines()
        .filter(|line| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---"))
        .collect()
}

#[test]
fn git_applies_every_kind_of_change_in_both_directions() {
    for format in ["sha1", "sha256"] {
        let sandbox = Sandbox::bare();
        sandbox.write("moved", numbered(30));
        sandbox.sh(&format!(
            r#"printf 'a\r\nb\r\n' >crlf; printf 'a\nb' >unended; printf 'caf\351\n' >latin; printf '\0\1\2' >binary
            printf '\0gone' >gone.bin; echo x >tool; echo y >becomes-link; echo z >becomes-folder; ln -s crlf link
            ln -s tool becomes-file; : >empty; echo same >renamed; echo a >'two words '; echo 1 >emptied
            git init -q --object-format={format}; git add -A; git commit -qm start; cp -a . ../copy"#
        ));
        sandbox.ok(&["init", "--agent", "claude"]);
        let mut agent = Agent::start(&sandbox);
        let first = agent.prompt("Change everything").bash(
            r#"printf 'a\r\nc\r\n' >crlf; printf 'a\nc' >unended; printf 'th\351\n' >latin; seq 900 | tr '\n' '\0' >binary
            rm gone.bin empty; printf '\0new' >new.bin; chmod +x tool; ln -sf tool becomes-link; ln -sf latin link
            rm becomes-file becomes-folder; echo f >becomes-file; mkdir becomes-folder; echo in >becomes-folder/in
            : >new-empty; : >emptied; mv renamed 'other name'; echo b >'two words '; echo t >"$(printf 'tab\tand\nline"')""#,
        );
        agent.bash("mv moved é; echo more >>é");
        if cfg!(target_os = "linux") {
            let call = agent.begin_bash("make");
            sandbox.write(OsStr::from_bytes(b"bad\xff"), "name\n");
            agent.end(&call, serde_json::json!({"tool_response": {"stdout": ""}, "duration_ms": 1}));
        }
        let (copy, before) = (sandbox.root.join("copy"), picture(&sandbox.root.join("copy")));
        for arguments in ["--turn @", &agent.session, &format!("{} --before --disk", first.id)] {
            sandbox.sh(&format!("rgt diff {arguments} >../patch; cd ../copy; git apply ../patch"));
            assert_eq!(picture(&copy), picture(&sandbox.work), "{arguments}");
            sandbox.sh("grep -aq 'rename to é' ../patch; cd ../copy; git apply -R ../patch");
            // In reverse, git makes a plain file of any that a patch deletes, also with its own patches.
            sandbox.sh("cd ../copy; test -L becomes-file || ln -sf \"$(cat becomes-file)\" becomes-file");
            assert_eq!(picture(&copy), before, "{arguments}");
        }
    }
}

#[test]
fn a_turn_holds_its_own_work_and_a_range_holds_everybodys() {
    let sandbox = Sandbox::with(&[("a", &numbered(9)), ("sub/b", "b\n")]);
    let (mut agent, mut other) = (Agent::start(&sandbox), Agent::start(&sandbox));
    let first = agent.prompt("Mine").edit("a", "line 2.", "mine 2");
    other.prompt("Theirs").edit("a", "line 3.", "theirs");
    sandbox.write("sub/b", "a person's\n");
    let last = agent.edit("a", "line 4.", "mine 4");
    agent.prompt("Next").write("c", "c\n");

    let own = ["-line 2.", "+mine 2", "-line 4.", "+mine 4"];
    assert_eq!(changed_lines(&sandbox.ok(&["diff", "--turn", &first.id])), own);
    assert_eq!(changed_lines(&sandbox.ok(&["diff", "--session", &agent.session])), [&own[..], &["+c"]].concat());
    assert_eq!(changed_lines(&sandbox.ok(&["diff"])), ["+c"]);
    assert_eq!(changed_lines(&sandbox.ok(&["diff", &last.id])), own[2..]);
    sandbox.sh(&format!("git clone -q . ../clone; rgt diff {} | git -C ../clone apply", agent.session));

    let range = sandbox.json(&["diff", &format!("{}..{}", first.id, last.id), "--stat"]);
    assert_eq!((&range["files"], &range["changes"][0]["added"]), (&serde_json::json!(["a", "sub/b"]), &2.into()));
    assert_eq!(
        sandbox.json(&["diff", &other.session, &agent.session])["files"],
        serde_json::json!(["a", "c", "sub/b"])
    );
    let below = sandbox.sh(&format!("cd sub; rgt diff {} --disk -- .", first.id));
    assert_eq!(changed_lines(&below), ["-b", "+a person's"]);
    assert!(sandbox.fails(&["diff", &first.id, "sub"]).contains("-- sub"));

    // What was taken back is no longer the session's work, but can still be looked at.
    sandbox.ok(&["revert", "--turn", &first.id]);
    assert_eq!(changed_lines(&sandbox.ok(&["diff", &agent.session])), ["+c"]);
    assert_eq!(changed_lines(&sandbox.ok(&["diff", "--turn", &first.id])), own);
}

#[test]
fn work_on_somebody_elses_lines_never_shows_theirs_as_its_own() {
    let sandbox = Sandbox::with(&[("a", &numbered(9))]);
    let (mut agent, mut other) = (Agent::start(&sandbox), Agent::start(&sandbox));
    agent.prompt("Mine").edit("a", "line 1.", "first");
    other.prompt("Theirs").edit("a", "line 8.", "theirs");
    agent.edit("a", "theirs", "second");
    assert_eq!(changed_lines(&sandbox.ok(&["diff"])), ["-line 1.", "+first", "-theirs", "+second"]);

    other.edit("a", "first", "again");
    agent.edit("a", "again", "third");
    let found = sandbox.json(&["diff"]);
    assert_eq!(found["flaws"][0]["because"], "entangled");
    let lines = ["-line 1.", "+first", "-theirs", "+second", "-again", "+third"];
    assert_eq!(changed_lines(found["diff"].as_str().unwrap()), lines);
}

#[test]
fn git_refuses_all_of_a_patch_in_which_a_secret_is_masked() {
    let sandbox = Sandbox::with(&[("far", &format!("token = {SECRET}\n{}", numbered(9)))]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Add a key").write("a", "plain\n");
    agent.write("key", &format!("token = {SECRET}\n"));
    agent.edit("far", "line 9.", "last");
    sandbox.sh("git clone -q . ../clone");

    let output = sandbox.rgt(&["diff"]);
    assert!(!String::from_utf8_lossy(&output.stdout).contains(SECRET));
    assert!(String::from_utf8_lossy(&output.stderr).contains("masked (--exact shows them) in key;"));
    let refusal = sandbox.sh("! rgt diff | git -C ../clone apply 2>&1");
    assert!(refusal.contains("--exact") && !sandbox.root.join("clone/a").exists(), "{refusal}");
    // A secret outside the hunks does no harm.
    sandbox.sh("rgt diff -- a far | git -C ../clone apply --check; rgt diff --exact | git -C ../clone apply");
    assert_eq!(picture(&sandbox.root.join("clone")), picture(&sandbox.work));

    agent.bash(&format!("printf '\\0 {SECRET} ' >key.bin"));
    let binary = sandbox.ok(&["diff", &step_of(&sandbox, "key.bin")]);
    assert!(binary.contains("must not be applied") && !binary.contains("GIT binary patch"), "{binary}");
}
