//! The same recordings with no hooks: only the transcripts and the last state of the files are left.

use super::{check_each_call_has_its_step, check_what_was_said_is_found, sessions, table};
use crate::rig::{Recording, Sandbox};

/// Lines that no successful call spells out: `sed` made them, or a command that failed or was never seen to end.
const UNSTATED: &[(&str, &str)] = &[
    ("shell-edit", "greet.py"),
    ("failed-call", "build.log"),
    ("interrupted-call", "gen.txt"),
    ("background-shell", "late.txt"),
    ("interactive", "h.txt"),
];

/// Once from the agent's own folder by `rgt init`, and once by name, as if from another machine.
pub fn check(recording: &Recording, agent: &str, scenario: &str) {
    for is_local in [true, false] {
        let sandbox = Sandbox::bare();
        recording.first_files().iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox.sh(
            "git init -q; git add -A; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --allow-empty -m start",
        );
        let folder = recording.leave_behind(&sandbox, is_local);
        let imported = match sandbox.json(&["init"])["imported"].take() {
            imported if is_local => imported,
            _ => sandbox.json(&["import", folder.to_str().unwrap()]),
        };
        assert_eq!(imported["agents"][0]["agent"], agent);
        assert!(imported["skipped"].as_array().unwrap().iter().all(|skipped| skipped["rows"] == 0), "{imported}");
        // Away from the file beside it, a transcript of Gemini CLI does not say in which folder a command ran.
        let has_place = |path: &str| is_local || agent != "gemini" || path != "pkg/deep/x.txt";
        for (path, expected) in table::lines(scenario).iter().filter(|(path, _)| has_place(path)) {
            let is_right = |(author, start): (&String, &&str)| match *start {
                "outside" => author == "baseline",
                start => author.starts_with(start) || author == "baseline" && UNSTATED.contains(&(scenario, path)),
            };
            let authors = sandbox.authors(path);
            assert!(authors.iter().zip(*expected).all(is_right), "{path}: {authors:?}, not {expected:?}; {is_local}");
        }
        check_each_call_has_its_step(&sandbox);
        check_what_was_said_is_found(&sandbox);
        check_nothing_is_added(&sandbox, &["import", folder.to_str().unwrap()]);
    }
}

pub fn check_nothing_is_added(sandbox: &Sandbox, import: &[&str]) {
    let record = || {
        let said = |session: &serde_json::Value| sandbox.json(&["transcript", session["session"].as_str().unwrap()]);
        (sandbox.steps(), Vec::from_iter(sessions(sandbox).iter().map(said)))
    };
    let before = record();
    let imported = sandbox.json(import);
    assert!(imported["agents"][0]["agent"].is_string(), "{imported}");
    let after = record();
    after.0.iter().zip(&before.0).chain(after.1.iter().zip(&before.1)).for_each(|(now, then)| assert_eq!(now, then));
    assert_eq!((after.0.len(), after.1.len()), (before.0.len(), before.1.len()));
}
