//! Each command and flag of `rgt`, its errors, and its manners in a pipe.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, column};

/// Two sessions and a person. Returns the sessions' ids.
fn history() -> (Sandbox, [String; 2]) {
    let sandbox = Sandbox::with(&[("a.txt", "one\ntwo\nthree\n")]);
    let (mut first, mut second) = (Agent::start(&sandbox), Agent::start(&sandbox));
    first.prompt("Change two").say("On it.").edit("a.txt", "two", "TWO!");
    first.stop();
    second.prompt("Add four").edit("a.txt", "three", "three\nfour");
    second.write("src/b.txt", "b\n");
    sandbox.sh("echo five >> a.txt");
    let sessions = [first.session, second.session];
    (sandbox, sessions)
}

#[test]
fn blame_takes_lines_ranges_steps_and_sessions() {
    let (sandbox, [first, _]) = history();
    let lines = |arguments: &[&str]| {
        let blame = sandbox.json(&[&["blame"], arguments].concat());
        column(blame["lines"].as_array().unwrap(), "text").join(" ")
    };
    assert_eq!(sandbox.authors("a.txt"), ["baseline", "Change two", "baseline", "Add four", "outside"]);
    assert_eq!(lines(&["a.txt:2"]), "TWO!");
    assert_eq!(lines(&["a.txt:4-99"]), "four five");
    assert_eq!(lines(&["a.txt", "-L", "1,2", "-L", "4,+1"]), "one TWO! four");
    assert_eq!(lines(&["a.txt", "--session", &first[..8]]), "TWO!");
    assert_eq!(lines(&["a.txt", "--at", &sandbox.steps()[0]["step"].as_str().unwrap()[..8]]), "one TWO! three");
    assert_eq!(sandbox.blame("a.txt")[0]["commit"]["author"], "Test");
    let from_below: Value = serde_json::from_str(&sandbox.sh("cd src && rgt blame ../a.txt --json")).unwrap();
    assert_eq!(from_below["path"], "a.txt");
}

#[test]
fn each_command_reads_the_filters_alike() {
    let (sandbox, [_, second]) = history();
    for (command, list) in
        [(&["log"][..], "steps"), (&["search", "two"], "hits"), (&["stats"], "sessions"), (&["audit"], "sessions")]
    {
        let found = |filter: &[&str]| sandbox.json(&[command, filter].concat())[list].as_array().unwrap().len();
        let all = found(&["--agent", "claude"]);
        assert!(all > 0, "{command:?}");
        assert_eq!([found(&["--agent", "Claude"]), found(&["--model", "SCRIPTED"])], [all; 2], "{command:?}");
        let none = [["--agent", "codex"], ["--model", "opus"], ["--until", "yesterday"]];
        assert_eq!(none.map(|filter| found(&filter)), [0; 3], "{command:?}");
        assert!(found(&["--session", &second]) < all, "{command:?}");
        assert!(sandbox.fails(&[command, &["--agent", "cloud"]].concat()).contains("no agent is called cloud"));
    }
    assert!(sandbox.fails(&["search", "a", "--path", "c.txt"]).contains("there is no file c.txt"));
}

#[test]
fn man_pages_have_their_commands_examples() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["man", "man1"]);
    let page = |name: &str| std::fs::read_to_string(sandbox.work.join("man1").join(name)).unwrap();
    assert!(
        page("rgt-undo.1").contains("Take back the last") && page("rgt-undo.1").contains("EXAMPLES\n.nf\nrgt undo")
    );
    assert!(page("rgt-config-set.1").contains("Change a setting") && page("git-rgt.1").contains("rgt.1"));
}

#[test]
fn log_filters_by_path_session_agent_and_time() {
    let (sandbox, [_, second]) = history();
    let tools = |arguments: &[&str]| {
        let log = sandbox.json(&[&["log"], arguments].concat());
        column(log["steps"].as_array().unwrap(), "tool").join(",")
    };
    assert_eq!(tools(&[]), ",Write,Edit,Edit");
    assert_eq!(tools(&["-n", "2"]), ",Write");
    assert_eq!(tools(&["a.txt"]), ",Edit,Edit");
    assert_eq!(tools(&["src"]), "Write");
    assert_eq!(tools(&["--session", &second]), "Write,Edit");
    assert_eq!(tools(&["--agent", "claude", "a.txt"]), "Edit,Edit");
    assert_eq!(tools(&["--agent", "codex"]), "");
    assert_eq!(tools(&["--since", "2 hours ago"]), ",Write,Edit,Edit");
    assert_eq!(tools(&["--until", "yesterday"]), "");
    assert_eq!(tools(&["--since", sandbox.steps()[2]["time"].as_str().unwrap()]), ",Write");
    assert_eq!(sandbox.ok(&["log", "--oneline"]).lines().count(), 4);
    assert!(sandbox.ok(&["log", "--stat"]).contains("src/b.txt"));
}

#[test]
fn each_report_says_what_it_is_for() {
    let (sandbox, [first, _]) = history();
    let reports: &[(&[&str], &[&str])] = &[
        (&["blame", "a.txt"], &["Change two", "Add four", "five"]),
        (&["why", "a.txt:2"], &["Change two", "On it.", "Done.", "two", "TWO!"]),
        (&["why", "a.txt:1"], &["Test", "start"]),
        (&["why", "a.txt:5", "--full"], &["five"]),
        (&["log", "--graph"], &["Change two", "Add four"]),
        (&["show", "@"], &["five"]),
        (&["transcript", &first], &["Change two", "On it.", "Edit", "Done."]),
        (&["sessions"], &[&first[..8], "active", "Add four"]),
        (&["status"], &["2 files", "4 steps", "2 sessions"]),
        (&["daemon", "status"], &["regentd.sock"]),
    ];
    for (arguments, parts) in reports {
        let said = sandbox.ok(arguments);
        assert!(parts.iter().all(|part| said.contains(part)) && !said.contains('\x1b'), "{arguments:?}: {said}");
        assert!(sandbox.json(arguments).is_object());
    }
}

#[test]
fn any_id_that_is_printed_is_accepted() {
    let (sandbox, [first, _]) = history();
    let line = &sandbox.blame("a.txt")[1];
    let printed = sandbox.ok(&["log", "--oneline", "--session", &first]);
    let ids = ["step", "tool_call_id", "session"].map(|field| line[field].as_str().unwrap());
    for id in ids.into_iter().chain(printed.split_whitespace().next()) {
        assert_eq!(sandbox.json(&["show", id])["step"], line["step"]);
        assert_eq!(sandbox.json(&["transcript", id])["session"], first);
    }
    let step = sandbox.json(&["cat", ids[0]]);
    let tree = sandbox.json(&["cat", &step["content"]["tree"].as_str().unwrap()[..10]]);
    assert_eq!((&step["kind"], &tree["kind"]), (&json!("step"), &json!("tree")));
}

#[test]
fn an_error_gives_its_cause_and_its_cure() {
    let sandbox = Sandbox::with(&[("a.txt", "a\n"), ("d/empty", ""), ("image", "\0\x01"), (".gitignore", "*.log\n")]);
    sandbox.write("x.log", "x\n");
    for session in ["twin-a", "twin-b"] {
        let start = json!({"hook_event_name": "SessionStart", "session_id": session, "cwd": sandbox.work});
        sandbox.send(start.to_string().as_bytes());
    }
    let cases: &[(&[&str], &str, &str)] = &[
        (&["blame", "nope"], "there is no file nope", "/nope` finds a step"),
        (&["blame", "a.txt:9"], "has no line 9", "from 1 to 1"),
        (&["why", "d/empty:1"], "has no line 1", "empty"),
        (&["blame", "d"], "is a folder", "name a file"),
        (&["blame", "image"], "binary", "/image` lists the steps"),
        (&["blame", "x.log"], "is ignored", "check-ignore"),
        (&["blame", "../home/.gitconfig"], "not in a folder that regent records", "rgt init"),
        (&["blame", "a.txt", "--at", "ffff"], "no step is called ffff", "rgt log"),
        (&["log", "nope"], "there is no file nope", "current folder"),
        (&["log", "--session", "nope"], "no session is called nope", "rgt sessions"),
        (&["show"], "no step has changed a file", "rgt log"),
        (&["transcript", "twin"], "twin-a", "more of the id"),
        (&["cat", "nope"], "no object is called nope", "rgt cat @"),
    ];
    for (arguments, cause, cure) in cases {
        let said = sandbox.fails(arguments);
        let (error, hint) = said.split_once("\nhint: ").unwrap();
        assert!(error.starts_with("error: ") && error.contains(cause) && hint.contains(cure), "{said}");
    }
    let misuses: &[&[&str]] =
        &[&[], &["nope"], &["why", "a.txt"], &["blame", "a.txt", "-L", "x"], &["log", "--since", "whenever"]];
    for arguments in misuses {
        let output = sandbox.rgt(arguments);
        assert!(output.status.code() == Some(2) && output.stdout.is_empty(), "{arguments:?}: {output:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (sandbox, _) = history();
    for arguments in [&["blame", "a.txt"][..], &["blame", "a.txt", "--json"], &["log"], &["cat", "@"], &["status"]] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = sandbox.command("rgt").args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments:?}: {output:?}");
    }
}

#[test]
fn colour_follows_the_flag_and_the_environment() {
    let (sandbox, _) = history();
    let is_coloured = |script| sandbox.sh(script).contains("\x1b[");
    assert!(is_coloured("rgt log --color always"));
    assert!(is_coloured("NO_COLOR=1 rgt log --color always"));
    assert!(!is_coloured("rgt log"));
    if cfg!(target_os = "linux") && sandbox.sh("command -v script || true").contains("script") {
        assert!(is_coloured("TERM=xterm script -qc 'rgt log --no-pager' /dev/null"));
        assert!(!is_coloured("NO_COLOR=1 TERM=xterm script -qc 'rgt log --no-pager' /dev/null"));
    }
}

#[test]
fn recorded_escape_codes_never_reach_the_terminal() {
    let (sandbox, codes) = (Sandbox::with(&[]), "x\x1b]0;title\x07\x1b[2J\u{9b}1m\r\u{202e}y");
    let (mut agent, name) = (Agent::start(&sandbox), format!("{codes}.txt"));
    agent.prompt(codes).say(codes).write(&name, codes);
    let line = format!("{name}:1");
    let reports: &[&[&str]] = &[
        &["blame", &name],
        &["why", &line],
        &["log", "--stat"],
        &["show"],
        &["transcript", "@"],
        &["sessions"],
        &["status"],
    ];
    let error = sandbox.fails(&["blame", codes]);
    for said in reports.iter().map(|arguments| sandbox.ok(arguments)).chain([error]) {
        assert!(!said.contains(['\x1b', '\x07', '\u{9b}', '\r', '\u{202e}']), "{said:?}");
    }
    assert_eq!(sandbox.json(&["why", &line])["prompt"], codes);
}

#[test]
fn the_latest_session_is_the_last_that_changed_a_file_and_is_never_erased_unnamed() {
    let (sandbox, [_, second]) = history();
    assert_eq!(column(sandbox.json(&["log", "--session", "@"])["steps"].as_array().unwrap(), "session"), [&second; 2]);
    assert!(sandbox.fails(&["erase", "--session", "@", "--yes"]).contains(&second));
    assert!(sandbox.ok(&["transcript", "@"]).contains("Add four"));
    sandbox.sh("rgt audit @; rgt pin @; rgt stats --session @; rgt diff --session @");
}

#[test]
fn the_command_in_a_hint_works_from_a_subfolder() {
    let sandbox = Sandbox::with(&[("src/a b.txt", "a\n"), ("src/bin", "\0"), ("src/in/c.txt", "c\n")]);
    Agent::start(&sandbox).prompt("Remove").bash("rm 'src/a b.txt'");
    let gone = ["blame 'a b.txt'", "blame 'a b.txt' --at @", "restore 'a b.txt' --at @"];
    for command in gone.into_iter().chain(["blame bin", "blame bin --rev HEAD", "blame in"]) {
        let error = sandbox.sh(&format!("cd src; ! rgt {command} 2>&1"));
        let hinted = error.split('`').nth(1).filter(|hinted| hinted.starts_with("rgt log "));
        sandbox.sh(&format!("cd src; {}", hinted.expect(&error)));
    }
}

#[test]
fn diff_tells_an_unknown_path_from_an_unchanged_one() {
    let (sandbox, _) = history();
    assert!(sandbox.fails(&["diff", "@", "--", "a.txt", "nope"]).contains("there is no file nope"));
    assert_eq!(sandbox.ok(&["diff", "@", "--", "src"]), "");
}

#[test]
fn json_before_the_command_gives_json_or_an_error() {
    let sandbox = Sandbox::with(&[]);
    assert_eq!(sandbox.rgt(&["--json", "stats", "--csv"]).status.code(), Some(2));
    let written: Value = serde_json::from_str(&sandbox.ok(&["--json", "man", "man1"])).unwrap();
    assert_eq!(written["pages"].as_array().unwrap().len(), sandbox.work.join("man1").read_dir().unwrap().count());
}
