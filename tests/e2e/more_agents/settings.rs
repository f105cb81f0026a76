//! Installing, checking and removing their hooks.

use super::{answer, installed};
use crate::doctor::finds;
use crate::rig::Sandbox;

const ALL: &str = "cursor,cline,copilot,pi";
const CURSOR: &str = "../home/.cursor/hooks.json";

fn files_in_home(sandbox: &Sandbox) -> String {
    sandbox.sh("cd ../home && find . -type f | sort | xargs cksum")
}

#[test]
fn uninstalling_leaves_the_home_as_it_was() {
    let theirs = [
        None,
        Some("{}"),
        Some("{\"hooks\": {}}\n"),
        Some("{\n  \"version\": 1,\n  \"hooks\": {}\n}\n"),
        Some("{\n\t\"hooks\": {\"afterFileEdit\": [{\"command\": \"fmt\"}], \"stop\": []} // mine\n}\n"),
        Some("{\"version\":1,\"hooks\":{\"stop\":[{\"command\":\"say done\"}]}}"),
        Some(
            "\u{feff}// mine\r\n{\r\n\t\"hooks\": {\r\n\t\t\"afterFileEdit\": [{ \"command\": \"fmt\" }] // fmt\r\n\t},\r\n\t\"version\": 1\r\n}",
        ),
    ];
    for cursor in theirs {
        let sandbox = Sandbox::bare();
        cursor.iter().for_each(|text| sandbox.write(CURSOR, text));
        for script in
            [".cline/hooks/PreToolUse.sh", "Documents/Cline/Hooks/PreToolUse", ".pi/agent/extensions/regent.js"]
        {
            sandbox.write(sandbox.home.join(script), "mine");
        }
        let before = files_in_home(&sandbox);
        sandbox.ok(&["init", "--agent", ALL]);
        let after = files_in_home(&sandbox);
        assert!(["PreToolUse.bash", "regent-2.js", "regent.json"].iter().all(|name| after.contains(name)), "{after}");
        sandbox.ok(&["init", "--agent", ALL]);
        assert_eq!(files_in_home(&sandbox), after);
        sandbox.ok(&["uninstall"]);
        assert_eq!(files_in_home(&sandbox), before);
    }
}

#[test]
fn an_empty_cursor_file_stays_and_so_does_a_version_that_later_hooks_need() {
    let sandbox = Sandbox::bare();
    sandbox.write(CURSOR, "");
    sandbox.sh("rgt init --agent cursor && rgt uninstall");
    assert_eq!(sandbox.read(CURSOR), "{}\n");

    sandbox.ok(&["init", "--agent", "cursor"]);
    sandbox.write(CURSOR, sandbox.read(CURSOR).replace("\"stop\": [", "\"stop\": [{\"command\": \"mine\"},"));
    sandbox.ok(&["uninstall"]);
    let left: serde_json::Value = serde_json::from_str(&sandbox.read(CURSOR)).unwrap();
    assert_eq!(left, serde_json::json!({"version": 1, "hooks": {"stop": [{"command": "mine"}]}}));
}

#[test]
fn doctor_tries_the_hooks_and_knows_what_stops_them() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["init", "--agent", ALL]);
    let report = sandbox.ok(&["doctor"]);
    for title in ["Cursor", "Cline", "GitHub Copilot CLI", "Pi"] {
        assert!(report.contains(&format!("{title}: an event arrived")), "{report}");
    }
    sandbox.write("../home/.copilot/settings.json", "// mine\n{\"disableAllHooks\": true}");
    finds(&sandbox, &["`disableAllHooks` is true"]);
}

#[test]
fn hooks_still_answer_once_regent_is_deleted() {
    let sandbox = Sandbox::bare();
    sandbox.ok(&["init", "--agent", ALL]);
    sandbox.sh("cd ../home && sed -i.bak s/rgt-send/deleted/ .cursor/hooks.json .copilot/hooks/* .cline/hooks/*");
    let hooks = [("cursor", "preToolUse", r#"{"continue":true}"#), ("cline", "PreToolUse", r#"{"cancel":false}"#)];
    for (agent, event, expected) in hooks {
        // More than a pipe holds, so that a hook which does not read it breaks the pipe.
        assert_eq!(answer(&sandbox, &installed(&sandbox, agent, event).unwrap(), &" ".repeat(1 << 20)), expected);
    }
    assert_eq!(answer(&sandbox, &installed(&sandbox, "copilot", "PreToolUse").unwrap(), ""), "");
}
