//! `rgt erase`.

use serde_json::{Value, json};

use super::{answers, assert_sound, folder, holds, noise, piped, quit};
use crate::rig::{Agent, Sandbox};

/// No masker would know it, and JSON must escape it.
const SECRET: &str = "plum\"tree\\Wombat";

fn erase(sandbox: &Sandbox, arguments: &[&str], status: i32) -> Value {
    let output = sandbox.rgt(&[&["erase", "--yes", "--json"], arguments].concat());
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The secret passes through a prompt, a file, a command's output and a reply.
fn leak(sandbox: &Sandbox) -> Agent<'_> {
    let mut agent = Agent::start(sandbox);
    agent.prompt(&format!("connect with {SECRET}"));
    agent.write("db.py", &format!("host = 'db.internal'\nphrase = {SECRET}\nport = 5432\n"));
    agent.bash("cat db.py");
    agent.say(&format!("I used {SECRET}.")).prompt("add a timeout").edit("db.py", "5432\n", "5432\ntimeout = 30\n");
    agent
}

#[test]
fn a_text_is_gone_from_everywhere_and_blame_still_works() {
    let sandbox = Sandbox::with(&[("a.py", "one\n")]);
    let mut agent = leak(&sandbox);
    agent.prompt("use the environment").edit("db.py", SECRET, "environ()");
    agent.stop();
    sandbox.send(format!("{{\"broken\": {}", json!(SECRET)).as_bytes());
    let ids = |steps: Vec<Value>| Vec::from_iter(steps.iter().map(|step| step["step"].clone()));
    let (steps, authors) = (ids(sandbox.steps()), sandbox.authors("db.py"));
    assert!(authors[0].contains("Wombat") && holds(&sandbox, "Wombat"));

    let output = piped(&sandbox, &["erase", "--yes", "--json"], &format!("{SECRET}\n"));
    assert!(output.status.success(), "{output:?}");
    let erased: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(erased["files"], json!([{"path": "db.py", "versions": 2}]));
    assert_eq!((&erased["sessions"], &erased["rejected_payloads"]), (&json!([agent.session]), &json!(1)));
    assert_eq!((&erased["kept"], &erased["transcripts"]), (&json!([]), &json!([agent.transcript])));

    assert!(!holds(&sandbox, "Wombat"));
    let first = "connect with [erased]";
    assert_eq!(sandbox.authors("db.py"), [first, "use the environment", first, "add a timeout"]);
    assert_eq!(ids(sandbox.steps()), steps);
    let then = sandbox.json(&["blame", "db.py", "--at", steps[2].as_str().unwrap()]);
    assert_eq!(
        (&then["lines"][1]["text"], &then["lines"][3]["prompt"]),
        (&json!("phrase = [erased]"), &json!("add a timeout"))
    );
    assert!(sandbox.ok(&["transcript", &agent.session]).contains("I used [erased]."));
    assert_sound(&sandbox, &["db.py"]);

    agent.prompt("go on").edit("db.py", "30", "60");
    assert_eq!(sandbox.authors("db.py"), [first, "use the environment", first, "go on"]);
    assert!(!holds(&sandbox, "Wombat"));
    assert_eq!(erase(&sandbox, &[SECRET], 0)["texts"], 0);
}

#[test]
fn a_file_that_still_has_the_text_is_named_and_keeps_its_authors() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = leak(&sandbox);
    let erased = erase(&sandbox, &[SECRET], 1);
    assert_eq!((&erased["kept"], &erased["files"]), (&json!([{"because": "on_disk", "name": "db.py"}]), &json!([])));
    assert!(sandbox.fails(&["erase", "--yes", SECRET]).contains("take it out of the file"));

    let steps = sandbox.steps().len();
    agent.prompt("another port").edit("db.py", "5432", "6543");
    let first = "connect with [erased]";
    assert_eq!(sandbox.authors("db.py"), [first, first, "another port", "add a timeout"]);
    assert_eq!(
        (sandbox.steps().len(), &sandbox.blame("db.py")[1]["text"]),
        (steps + 1, &json!(format!("phrase = {SECRET}")))
    );

    sandbox.write(".regentignore", "db.py\n");
    assert_eq!(erase(&sandbox, &[SECRET], 0)["files"], json!([{"path": "db.py", "versions": 3}]));
    assert!(!holds(&sandbox, "Wombat"));
    assert_sound(&sandbox, &[]);
}

#[test]
fn erased_content_that_git_brings_back_is_recorded_as_it_is() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = leak(&sandbox);
    sandbox.sh("git add -A && git commit -qm leak");
    agent.prompt("remove it").edit("db.py", SECRET, "environ()");
    erase(&sandbox, &[SECRET], 0);

    sandbox.sh("git checkout -q db.py");
    assert_eq!(sandbox.blame("db.py")[1]["text"], format!("phrase = {SECRET}"));
    let earlier = sandbox.steps()[2]["step"].as_str().unwrap().to_owned();
    assert_eq!(sandbox.json(&["blame", "db.py", "--at", &earlier])["lines"][1]["text"], "phrase = [erased]");
    agent.prompt("another port").edit("db.py", "5432", "6543");
    let first = "connect with [erased]";
    assert_eq!(sandbox.authors("db.py"), [first, first, "another port", "add a timeout"]);
    assert_sound(&sandbox, &["db.py"]);

    agent.prompt("remove it again").edit("db.py", SECRET, "environ()");
    erase(&sandbox, &[SECRET], 0);
    assert!(!holds(&sandbox, "Wombat"));
    assert_sound(&sandbox, &["db.py"]);
}

#[test]
fn a_text_that_is_typed_again_stays_erased_in_the_earlier_steps() {
    let sandbox = Sandbox::with(&[]);
    let (mut agent, prompt) = (Agent::start(&sandbox), format!("connect with {SECRET}"));
    let mut expected = Vec::new();
    for line in ["one", "two", "three"] {
        agent.prompt(&prompt).bash(&format!("echo {line} >> a.txt"));
        assert_eq!(sandbox.authors("a.txt"), [&expected[..], &[prompt.as_str()]].concat());
        assert_sound(&sandbox, &["a.txt"]);
        erase(&sandbox, &[SECRET], 0);
        expected.push("connect with [erased]");
        assert!(sandbox.authors("a.txt") == expected && !holds(&sandbox, "Wombat"));
    }
}

#[test]
fn a_text_goes_in_base64_and_utf16_too() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("encode it").bash(&format!("printf %s 'me:{SECRET}' | base64"));
    let encoded = sandbox.json(&["show", sandbox.steps()[0]["step"].as_str().unwrap()])["result"].take();
    sandbox.write("wide.txt", Vec::from_iter(SECRET.encode_utf16().flat_map(u16::to_le_bytes)));
    agent.bash("rm wide.txt");
    let encoded = &encoded.as_str().unwrap()[4..20];
    assert!(holds(&sandbox, encoded));
    assert_eq!(erase(&sandbox, &[SECRET], 0)["files"], json!([{"path": "wide.txt", "versions": 1}]));
    assert!(!holds(&sandbox, encoded));
    assert_sound(&sandbox, &[]);
}

#[test]
fn later_versions_survive_the_erasure_of_those_that_they_were_stored_against() {
    let (body, key) = (noise(50), "Wombat first line of it\nWombat second line of it");
    let sandbox = Sandbox::with(&[("big.txt", &format!("version 0\n{key}\n{body}"))]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("count").bash("cat -n big.txt");
    agent.edit("big.txt", key, "gone\ngone too");
    (0..70).for_each(|n| drop(agent.edit("big.txt", &format!("version {n}\n"), &format!("version {}\n", n + 1))));
    let size = || std::fs::metadata(folder(&sandbox).join("objects/000000.pack")).unwrap().len();
    let (steps, before) = (sandbox.steps(), size());

    erase(&sandbox, &[key], 0);
    assert!(!holds(&sandbox, "Wombat") && size() < before + 5000);
    for (n, step) in steps.iter().skip(1).enumerate().step_by(7) {
        let lines = sandbox.json(&["blame", "big.txt", "--at", step["step"].as_str().unwrap()])["lines"].take();
        let text: String =
            lines.as_array().unwrap().iter().map(|line| format!("{}\n", line["text"].as_str().unwrap())).collect();
        assert_eq!(text, format!("version {n}\ngone\ngone too\n{body}"));
    }
    assert_sound(&sandbox, &["big.txt"]);
}

#[test]
fn a_file_goes_with_its_former_names_and_its_copies_in_conversations() {
    let sandbox = Sandbox::with(&[("a.py", "import something_common\n")]);
    let mut agent = Agent::start(&sandbox);
    agent
        .prompt("list the customers")
        .write("draft.csv", "import something_common\nAda,Wombat Road 1\nBob,Wombat Road 2\n");
    agent.bash("mv draft.csv people.csv");
    agent.edit("people.csv", "Wombat Road 2", "Wombat Lane 3");
    agent.bash("cat -n people.csv a.py");
    assert_eq!(erase(&sandbox, &["--file", "people.csv", "--dry-run"], 0)["kept"][0]["name"], "people.csv");
    agent.bash("rm people.csv");

    let erased = erase(&sandbox, &["--file", "people.csv"], 0);
    assert_eq!(erased["files"], json!([{"path": "draft.csv", "versions": 1}, {"path": "people.csv", "versions": 2}]));
    assert!(!holds(&sandbox, "Wombat") && !holds(&sandbox, "Ada,"));
    assert!(sandbox.ok(&["transcript", &agent.session, "--json"]).contains("something_common"));
    let then = sandbox.json(&["blame", "draft.csv", "--at", sandbox.steps()[0]["step"].as_str().unwrap()]);
    assert_eq!(
        (&then["lines"][2]["text"], &then["lines"][2]["prompt"]),
        (&json!("[erased]"), &json!("list the customers"))
    );
    assert_sound(&sandbox, &["a.py"]);
    assert!(sandbox.fails(&["erase", "--yes", "--file", "never.txt"]).contains("no version of never.txt is on record"));
}

#[test]
fn a_session_loses_its_text_and_keeps_its_lines() {
    let sandbox = Sandbox::with(&[("a.py", "one\ntwo\nthree\n")]);
    let (mut private, mut other) = (Agent::start(&sandbox), Agent::start(&sandbox));
    private.prompt("about Wombat").say("Wombat it is.").edit("a.py", "one", "uno");
    private.bash("echo Wombat");
    private.prompt("continue").edit("a.py", "two", "dos");
    other.prompt("continue").edit("a.py", "three", "tres");
    let (private, transcript) = (quit(private), sandbox.json(&["transcript", &other.session]));

    let erased = erase(&sandbox, &["--session", &private[..8]], 0);
    assert_eq!(erased["kept"], json!([{"because": "shared", "name": format!("session {}", other.session)}]));
    assert!(!holds(&sandbox, "Wombat"));
    assert_eq!(sandbox.authors("a.py"), ["[erased]", "continue", "continue"]);
    assert_eq!(sandbox.blame("a.py")[0]["session"], private);
    assert_eq!(sandbox.json(&["transcript", &private])["messages"], json!([]));
    assert_eq!(sandbox.json(&["transcript", &other.session]), transcript);
    sandbox.steps().iter().for_each(|step| drop(sandbox.ok(&["show", step["step"].as_str().unwrap()])));
    assert_sound(&sandbox, &["a.py"]);

    other.prompt("about Wombat").edit("a.py", "tres", "drei");
    assert_eq!(sandbox.authors("a.py")[2], "about Wombat");
}

#[test]
fn nothing_is_erased_without_consent() {
    let sandbox = Sandbox::with(&[]);
    leak(&sandbox).stop();
    let before = answers(&sandbox, &["db.py"]);
    let refused = sandbox.rgt(&["erase", SECRET]);
    assert!(refused.status.code() == Some(2) && String::from_utf8_lossy(&refused.stderr).contains("--yes"));
    let preview = sandbox.ok(&["erase", "--dry-run", SECRET]);
    assert!(preview.starts_with("To erase") && !preview.contains("Wombat"), "{preview}");
    assert!(sandbox.fails(&["erase", "--yes", " ab "]).contains("4 characters or more"));
    assert_eq!(answers(&sandbox, &["db.py"]), before);
}

#[test]
fn a_text_in_a_name_is_reported() {
    let sandbox = Sandbox::with(&[("Wombat.txt", "x\n")]);
    assert_eq!(erase(&sandbox, &["Wombat"], 1)["kept"][0]["because"], "name");
}

#[test]
fn a_store_of_several_packs_is_rewritten_whole() {
    let sandbox = Sandbox::with(&[("a.py", "first\n")]);
    let mut agent = leak(&sandbox);
    sandbox.sh("for n in 1 2 3 4; do head -c 9000000 /dev/urandom > $n.bin; done");
    agent.prompt("use the environment").edit("db.py", SECRET, "environ()");
    erase(&sandbox, &[SECRET], 0);
    agent.prompt("go on").edit("a.py", "first", "second");
    let fsck = sandbox.json(&["fsck"]);
    assert!(fsck["packs"] == 2 && fsck["bytes"].as_u64() > Some(36_000_000), "{fsck}");
    assert!(folder(&sandbox).join("objects/000000.table").exists());
    assert_eq!(sandbox.authors("db.py")[..2], ["connect with [erased]", "use the environment"]);
    assert_sound(&sandbox, &["a.py", "db.py"]);
}
