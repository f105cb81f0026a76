//! Transcripts as they are really found: damaged, saved by other programs, or holding secrets.

use serde_json::json;

use super::{Past, import};
use crate::rig::Sandbox;

const CODE: &str = "first_function()\n";

#[test]
fn bad_rows_are_counted_and_named_and_stop_nothing() {
    let mut past = Past::new("one");
    past.prompt("Look").call("Bash", json!({"command": "cat log"}), &"x ".repeat(1_500_000), false);
    past.prompt("Write caf@").write("a.py", CODE);
    let text = past.text().replacen('\n', "\n\nnot json\n{\"type\": \"from-the-future\"}\n", 1).replace('\n', "\r\n");
    let mut bytes = format!("\u{feff}{text}{{\"type\": \"us").into_bytes();
    bytes.iter_mut().filter(|byte| **byte == b'@').for_each(|byte| *byte = 0xe9);
    let sandbox = Sandbox::with(&[("a.py", CODE)]);
    sandbox.write("../in/any name.txt", bytes);
    sandbox.write("../in/photo.png", b"\x89PNG\0\0");

    let imported = sandbox.json(&["import", "../in"]);
    let skipped = imported["skipped"].as_array().unwrap().iter();
    let skipped = Vec::from_iter(skipped.map(|one| (one["line"].as_u64(), one["reason"].as_str().unwrap())));
    assert_eq!(
        skipped,
        [
            (Some(3), "not JSON"),
            (Some(4), "of a kind that regent does not know"),
            (Some(10), "cut off"),
            (None, "it is no transcript of an agent that regent knows")
        ]
    );
    assert_eq!(sandbox.authors("a.py"), ["Write caf\u{fffd}"]);
    assert_eq!(sandbox.json(&["import", "../in"])["bytes"], 0);
    sandbox.sh("touch ../in/*");
    assert!(sandbox.ok(&["import", "../in"]).contains("any name.txt:3: 1 row not JSON"));
}

#[test]
fn a_transcript_saved_as_utf_16_is_read() {
    let sandbox = Sandbox::with(&[("a.py", CODE)]);
    let text = format!("\u{feff}{}", Past::new("one").prompt("Écris").write("a.py", CODE).text());
    sandbox.write("../wide", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.ok(&["import", "../wide"]);
    assert_eq!(sandbox.authors("a.py"), ["Écris"]);
}

#[test]
fn what_is_no_transcript_is_an_error() {
    let sandbox = Sandbox::with(&[("a.py", CODE)]);
    assert!(sandbox.fails(&["import", "missing.jsonl"]).contains("missing.jsonl: No such file"));
    assert!(sandbox.fails(&["import", "a.py"]).contains("no transcript"));
    sandbox.sh("mkfifo ../pipe");
    assert!(sandbox.fails(&["import", "../pipe"]).contains("not a regular file"));
}

#[test]
fn secrets_are_masked() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let mut past = Past::new("one");
    past.prompt(&format!("Use {token}")).call("Bash", json!({"command": format!("echo {token}")}), &token, false);
    let sandbox = import(&[], &[&past]);
    let step = sandbox.steps()[0]["step"].as_str().unwrap().to_owned();
    for said in [sandbox.ok(&["show", &step, "--exact", "--json"]), sandbox.ok(&["transcript", "one", "--json"])] {
        assert!(said.contains("[masked:") && !said.contains(&token), "{said}");
    }
}

#[test]
fn the_values_of_an_env_file_that_is_gone_are_masked_wherever_they_turn_up() {
    let mut past = Past::new("one");
    past.prompt("Go").call(
        "Read",
        json!({"file_path": "/far/away/app/.env"}),
        "  1→DB_PASSWORD=plum-orchard-9931\n",
        false,
    );
    past.write("deploy/prod.env", "QUEUE_TOKEN=fig-meadow-4417\n");
    past.call("Bash", json!({"command": "login plum-orchard-9931 fig-meadow-4417"}), "", false);
    let said = import(&[], &[&past]).ok(&["transcript", "one", "--json"]);
    assert!(said.contains("login [masked:value] [masked:value]") && !said.contains("orchard"), "{said}");
}

#[test]
fn a_file_that_only_imported_calls_wrote_can_be_erased() {
    let sandbox = import(&[], &[Past::new("one").prompt("Go").write("gone.txt", "a private sentence\n")]);
    sandbox.ok(&["erase", "--file", "gone.txt", "--yes"]);
    assert!(!(sandbox.ok(&["show", "--full"]) + &sandbox.ok(&["transcript", "one", "--full"])).contains("private"));
}

#[test]
fn a_call_after_a_damaged_prompt_has_none() {
    let mut past = Past::new("one");
    past.prompt("First").row("assistant", json!("Done."), json!({})).prompt("Second").write("a.py", CODE);
    let sandbox = Sandbox::with(&[("a.py", CODE)]);
    sandbox.write("../in", past.text().replace("Second", "\"Second"));
    sandbox.ok(&["import", "../in"]);
    assert_eq!(sandbox.authors("a.py"), ["no prompt"]);
}
