//! `rgt annotate`, and the operations that come after it.

use serde_json::{Value, json};

use crate::rig::{Agent, Call, Sandbox, column, eventually};

const BY_HAND: &str = "import sys\n\n\ndef main():\n\tgreet(sys.argv)\n";
const GREET: &str = "def greet(names):\n\tprint(*names)\n\n\n";

fn id(sandbox: &Sandbox, call: &Call) -> String {
    sandbox.json(&["show", &call.id])["step"].as_str().unwrap()[..12].into()
}

fn marker(sandbox: &Sandbox, call: &Call) -> String {
    format!("# rgt:{} [claude scripted-model]\n", id(sandbox, call))
}

fn add_greet(agent: &mut Agent) -> Call {
    agent.prompt("greet").edit("a.py", "def main", &format!("{GREET}def main"))
}

/// The origin and the step of each line but the markers.
fn origins(sandbox: &Sandbox, path: &str) -> Vec<(Value, Value)> {
    let lines = sandbox.blame(path).into_iter().filter(|line| !line["text"].as_str().unwrap().contains("rgt:"));
    lines.map(|line| (line["origin"].clone(), line["step"].clone())).collect()
}

#[test]
fn markers_come_and_go_and_change_nothing_else() {
    let sandbox = Sandbox::with(&[("a.py", BY_HAND)]);
    let mut agent = Agent::start(&sandbox);
    let first = add_greet(&mut agent);
    let second = agent.prompt("flush").edit("a.py", "argv)\n", "argv)\n\tsys.stdout.flush()\n");
    agent.write("data.json", "{\"name\": \"value\"}\n");
    let (plain, before, stats) = (sandbox.read("a.py"), origins(&sandbox, "a.py"), sandbox.json(&["stats"]));

    assert!(sandbox.ok(&["annotate", ".", "--dry-run"]).contains(&format!("+{}", marker(&sandbox, &first))));
    assert_eq!(sandbox.read("a.py"), plain);
    let done = sandbox.json(&["annotate", "."]);
    assert_eq!(done["skipped"], json!([{"path": "data.json", "line": null, "because": "language"}]));
    let marked = plain
        .replace("def greet", &format!("{}def greet", marker(&sandbox, &first)))
        .replace("\tsys.stdout", &format!("\t{}\tsys.stdout", marker(&sandbox, &second)));
    assert_eq!((sandbox.read("a.py"), &done["markers"]), (marked.clone(), &json!(2)));
    assert_eq!((origins(&sandbox, "a.py"), sandbox.json(&["stats"])), (before.clone(), stats));
    assert_eq!(sandbox.blame("a.py")[3]["step"], done["step"]);
    assert_eq!(sandbox.json(&["annotate", "a.py"])["status"], "unchanged");

    let step = id(&sandbox, &first);
    for target in ["a.py:4", &step, &format!("rgt:{step}")] {
        let why = sandbox.json(&["why", target]);
        assert_eq!((&why["prompt"], &why["line"]), (&json!("greet"), &json!(5)), "{target}");
    }
    assert_eq!(sandbox.json(&["annotate", "--strip", "a.py"])["markers"], 2);
    assert_eq!((sandbox.read("a.py"), origins(&sandbox, "a.py")), (plain.clone(), before.clone()));
    for expected in [marked, plain] {
        sandbox.ok(&["undo"]);
        assert_eq!((sandbox.read("a.py"), origins(&sandbox, "a.py")), (expected, before.clone()));
    }
    assert!(sandbox.fails(&["annotate", "b.py"]).contains("there is no file b.py"));
    sandbox.ok(&["fsck"]);
}

#[test]
fn a_file_keeps_its_bom_line_endings_and_permissions() {
    let sandbox = Sandbox::with(&[]);
    let (mut agent, text) = (Agent::start(&sandbox), "\u{feff}first_call()\r\nsecond_call()");
    let call = agent.prompt("write").write("a.py", text);
    agent.write("locked.py", "locked_call()\n");
    sandbox.sh("chmod 750 a.py; chmod 444 locked.py");
    assert_eq!(sandbox.json(&["annotate", "."])["skipped"][0]["because"], "protected");
    assert_eq!(
        sandbox.read("a.py"),
        text.replace("first", &format!("{}\r\nfirst", marker(&sandbox, &call).trim_end()))
    );
    assert_eq!(sandbox.json(&["why", "a.py:1"])["prompt"], "write");
    sandbox.ok(&["annotate", "--strip", "."]);
    assert_eq!((sandbox.read("a.py"), sandbox.sh("find a.py -perm 750")), (text.into(), "a.py\n".into()));
}

#[test]
fn a_marker_in_a_string_stays_and_a_teammates_stays_until_stripped() {
    let (theirs, quoted) = ("# rgt:0123456789ab [codex]\n", "HELP = '''\n# rgt:0123456789ab [codex]\n'''\n");
    let sandbox = Sandbox::with(&[("a.py", &format!("{quoted}{theirs}their_call()\n"))]);
    assert_eq!(sandbox.json(&["annotate", "a.py"])["status"], "unchanged");
    let why = sandbox.json(&["why", "a.py:4"]);
    assert_eq!((&why["origin"], &why["marker"]["step"]), (&json!("baseline"), &json!("0123456789ab")));
    sandbox.ok(&["annotate", "--strip", "a.py"]);
    assert_eq!(sandbox.read("a.py"), format!("{quoted}their_call()\n"));
    sandbox.ok(&["undo"]);
    sandbox.ok(&["fsck"]);
}

#[test]
fn markers_stand_in_the_way_of_no_revert_or_rewind() {
    let sandbox = Sandbox::with(&[("a.py", BY_HAND)]);
    let mut agent = Agent::start(&sandbox);
    let first = add_greet(&mut agent);
    sandbox.ok(&["annotate", "."]);
    let after_first = sandbox.read("a.py");
    let second = agent.prompt("more").edit("a.py", "print(*names)", "print('Hello', *names)");
    let created = agent.write("b.py", "print('a new file')\n");
    sandbox.ok(&["annotate", "."]);
    let after_all = sandbox.read("a.py");
    assert!(after_all.contains(&marker(&sandbox, &second)));

    sandbox.ok(&["rewind", &first.id]);
    assert_eq!((sandbox.read("a.py"), sandbox.work.join("b.py").exists()), (after_first, false));
    sandbox.ok(&["undo"]);
    assert_eq!(sandbox.read("a.py"), after_all);
    sandbox.ok(&["revert", &created.id]);
    assert!(!sandbox.work.join("b.py").exists());
    assert!(sandbox.fails(&["why", &id(&sandbox, &created)]).contains("rgt show"));

    sandbox.write("a.py", after_all.replace("import sys", "import os, sys"));
    let refused: Value =
        serde_json::from_slice(&sandbox.rgt(&["rewind", &first.id, "--before", "--json"]).stdout).unwrap();
    assert!(refused["obstacles"][0]["by"].as_array().unwrap().iter().all(|by| by["operation"].is_null()), "{refused}");
    sandbox.ok(&["revert", "--session", &agent.session]);
    assert_eq!(sandbox.read("a.py"), BY_HAND.replace("import sys", "import os, sys"));
}

#[test]
fn with_the_setting_a_turns_files_are_marked_once_no_call_is_running() {
    let sandbox = Sandbox::with(&[("a.py", BY_HAND)]);
    let (mut agent, mut busy) = (Agent::start(&sandbox), Agent::start(&sandbox));
    agent.prompt("before").write("earlier.py", "earlier_call()\n");
    agent.stop();
    sandbox.steps();
    sandbox.ok(&["config", "set", "annotate", "true"]);
    let running = busy.prompt("look").begin_bash("cat a.py");
    let call = add_greet(&mut agent);
    agent.stop();
    assert!(!column(&sandbox.steps(), "origin").contains(&"outside"));
    busy.finish_bash(&running, 0);
    busy.stop();
    let marker = marker(&sandbox, &call);
    eventually(|| sandbox.steps().iter().any(|step| !step["operation"].is_null()));
    assert!(sandbox.read("a.py").contains(&marker));
    assert_eq!(sandbox.read("earlier.py"), "earlier_call()\n");
    assert_eq!(sandbox.json(&["stats"])["total"]["lines"]["alive"], 5);
}

#[test]
fn a_persons_remark_stays_and_so_does_a_marker_that_a_string_has_enclosed() {
    let sandbox = Sandbox::with(&[("a.py", BY_HAND)]);
    let call = add_greet(&mut Agent::start(&sandbox));
    sandbox.ok(&["annotate", "a.py"]);
    let remark = format!("# rgt:{} broke this\n", id(&sandbox, &call));
    let text = format!("{remark}SAMPLE = '''\n{}'''\n", sandbox.read("a.py"));
    sandbox.write("a.py", &text);
    let stripped = sandbox.json(&["annotate", "--strip", "a.py"]);
    assert_eq!(stripped["skipped"], json!([{"path": "a.py", "line": 6, "because": "enclosed"}]));
    assert_eq!(sandbox.read("a.py"), text);
    sandbox.ok(&["annotate", "a.py"]);
    assert_eq!(sandbox.read("a.py").replacen(&marker(&sandbox, &call).replace("]", "] (further down)"), "", 1), text);
}

#[test]
fn a_generated_file_is_left_and_another_keeps_its_extended_attributes() {
    let sandbox = Sandbox::with(&[]);
    let (mut agent, made) = (Agent::start(&sandbox), "// Code generated by a tool. DO NOT EDIT.\n\npackage made\n");
    agent.prompt("write").write("made.go", made);
    agent.write("A.java", "class A {\n  String warning = \"DO NOT EDIT\";\n}\n");
    let (path, mut value) = (sandbox.work.join("A.java"), [0; 4]);
    let has_attributes = rustix::fs::setxattr(&path, "user.tag", b"blue", rustix::fs::XattrFlags::empty()).is_ok();
    let done = sandbox.json(&["annotate", "."]);
    assert_eq!(done["skipped"], json!([{"path": "made.go", "line": null, "because": "generated"}]));
    assert!(sandbox.read("A.java").starts_with("// rgt:") && sandbox.read("made.go") == made);
    if has_attributes {
        rustix::fs::getxattr(&path, "user.tag", &mut value[..]).unwrap();
        assert_eq!(&value, b"blue");
    }
}

#[test]
fn with_the_setting_a_file_waits_while_another_turn_goes_by_its_line_numbers() {
    let sandbox = Sandbox::configured("annotate = true\n", &[("a.py", BY_HAND)]);
    let (mut agent, mut reader) = (Agent::start(&sandbox), Agent::start(&sandbox));
    let call = add_greet(&mut agent);
    agent.write("b.py", "print('a new file')\n");
    assert_eq!(sandbox.sh("grep -n 'def main' a.py"), "8:def main():\n");
    reader.prompt("rename").bash("grep -n 'def main' a.py");
    agent.stop();
    eventually(|| sandbox.steps().iter().any(|step| !step["operation"].is_null()));
    assert!(sandbox.read("b.py").contains("rgt:"));
    let rename = reader.bash("sed '8s/main/start/' a.py > new && mv new a.py");
    reader.stop();
    let marker = marker(&sandbox, &call);
    eventually(|| sandbox.steps().iter().filter(|step| !step["operation"].is_null()).count() == 2);
    assert!(sandbox.read("a.py").contains(&marker) && sandbox.read("a.py").contains("def start():"));

    assert_eq!(sandbox.json(&["show", "@"])["step"], sandbox.json(&["show", &rename.id])["step"]);
    sandbox.ok(&["rewind", "@", "--before"]);
    assert!(sandbox.read("a.py").contains("def main():"));
}
