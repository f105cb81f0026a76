//! `rgt fsck` and `rgt reindex`.

use serde_json::Value;

use super::{answers, folder};
use crate::rig::{Agent, Sandbox};

fn recorded() -> Sandbox {
    let sandbox = Sandbox::with(&[("a.py", "first = 1\nsecond = 2\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Qz7 rename").edit("a.py", "first", "primary");
    sandbox.write("notes.txt", "by hand\n");
    agent.bash("echo 'third = 3' >> a.py");
    agent.stop();
    sandbox
}

fn problems(sandbox: &Sandbox) -> Vec<String> {
    let output = sandbox.rgt(&["fsck", "--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["sound"]), (Some(1), &false.into()));
    let text =
        |problem: &Value| format!("{}: {}", problem["part"].as_str().unwrap(), problem["detail"].as_str().unwrap());
    report["problems"].as_array().unwrap().iter().map(text).collect()
}

#[test]
fn a_sound_store_passes_and_reindexing_changes_no_answer() {
    let sandbox = recorded();
    assert!(sandbox.ok(&["fsck"]).contains("sound"));
    let before = answers(&sandbox, &["a.py", "notes.txt"]);
    let index = sandbox.json(&["reindex"]);
    assert_eq!((&index["steps"], &index["sessions"]), (&3.into(), &1.into()));
    assert_eq!(answers(&sandbox, &["a.py", "notes.txt"]), before);
    assert_eq!(sandbox.json(&["fsck"])["problems"], serde_json::json!([]));
    assert!(!folder(&sandbox).join("scratch").exists());
}

#[test]
fn a_flipped_bit_is_named_with_what_it_cost_even_while_the_daemon_remembers() {
    let sandbox = recorded();
    assert_eq!(sandbox.authors("a.py")[0], "Qz7 rename");
    let pack = folder(&sandbox).join("objects/000000.pack");
    let mut bytes = std::fs::read(&pack).unwrap();
    let at = bytes.windows(10).position(|window| window == b"Qz7 rename").unwrap();
    bytes[at] ^= 1;
    std::os::unix::fs::FileExt::write_all_at(
        &std::fs::File::options().write(true).open(pack).unwrap(),
        &bytes[at..=at],
        at as u64,
    )
    .unwrap();

    for _ in ["running", "restarted"] {
        let problems = problems(&sandbox);
        assert_eq!(problems[0], format!("packs: 000000.pack: bytes {} to {} are damaged", at - 46, at + 9));
        assert!(
            problems[1].starts_with("links: text ") && problems[1].contains("refs/sessions/claude/"),
            "{problems:?}"
        );
        assert_eq!(problems.len(), 2);
        assert!(sandbox.fails(&["fsck"]).contains("from a backup"));
        sandbox.ok(&["daemon", "stop"]);
    }
}

#[test]
fn an_index_that_disagrees_is_found_and_cured() {
    let sandbox = recorded();
    sandbox.ok(&["daemon", "stop"]);
    let index = folder(&sandbox).join("index.db");
    let mut bytes = std::fs::read(&index).unwrap();
    let places: Vec<usize> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"a.py")).collect();
    places.into_iter().for_each(|at| bytes[at] = b'b');
    std::fs::write(&index, bytes).unwrap();

    let expected = [("session_files", 1), ("tallies", 2)].map(|(table, rows)| {
        format!("index: table {table} differs from the packs: {rows} rows missing, {rows} unaccounted for")
    });
    assert_eq!(problems(&sandbox), expected);
    assert!(sandbox.fails(&["fsck"]).contains("rgt reindex"));
    sandbox.ok(&["reindex"]);
    sandbox.ok(&["fsck"]);
}
