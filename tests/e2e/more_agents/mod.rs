//! Cursor, Cline, GitHub Copilot CLI and Pi.

mod cline;
mod cursor;
mod recorded;
mod settings;

use std::io::Write;
use std::process::Stdio;

use serde_json::Value;

use crate::rig::Sandbox;

/// Runs a hook's command, which must succeed without complaint, and returns its answer.
#[track_caller]
fn answer(sandbox: &Sandbox, command: &str, payload: &str) -> String {
    let mut shell = sandbox.command("sh");
    shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = shell.spawn().unwrap();
    child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// The command that `rgt init` registered for an event, if any.
fn installed(sandbox: &Sandbox, agent: &str, event: &str) -> Option<String> {
    let in_table = |file: &str| {
        let table: Value = serde_json::from_str(&sandbox.read(sandbox.home.join(file))).unwrap();
        table["hooks"][event].as_array()?.last()?["command"].as_str().map(String::from)
    };
    match agent {
        "cursor" => in_table(".cursor/hooks.json"),
        "copilot" => in_table(".copilot/hooks/regent.json"),
        "cline" => {
            let script = sandbox.home.join(format!(".cline/hooks/{event}.sh"));
            script.exists().then(|| script.display().to_string())
        }
        "pi" => Some(format!("node '{}/tests/e2e/rig/pi.mjs'", env!("CARGO_MANIFEST_DIR"))),
        _ => panic!("no agent is called {agent}"),
    }
}

fn enrolled(agent: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.ok(&["init", "--no-import", "--agent", agent]);
    sandbox
}

/// Each step that is a call, as `agent tool outcome`.
fn calls(sandbox: &Sandbox) -> Vec<String> {
    let call = |step: &Value| {
        Some(format!("{} {} {}", step["agent"].as_str()?, step["tool"].as_str()?, step["outcome"].as_str()?))
    };
    sandbox.steps().iter().filter_map(call).collect()
}
