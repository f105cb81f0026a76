//! `rgt init --mcp`, and what `uninstall` and `doctor` make of its entries.

use serde_json::{Value, json};

use crate::rig::{Sandbox, eventually};

const RGT: &str = env!("CARGO_BIN_EXE_rgt");

/// Each agent's file, as a person may have left it.
const SETTINGS: [(&str, &str, &str); 7] = [
    (
        "claude",
        ".claude.json",
        "{\n  \"numStartups\": 1e3,\n  \"mcpServers\": {\n    \"mine\": {\"command\": \"x\"}\n  }\n}",
    ),
    (
        "codex",
        ".codex/config.toml",
        "# mine\r\nmodel = 'x'  # why\r\n\r\n[mcp_servers.mine]\r\ncommand = \"x\"\r\n\r\n[tui]\r\na = 1",
    ),
    ("gemini", ".gemini/settings.json", "\u{feff}{\r\n\t// mine\r\n\t\"theme\": \"x\"\r\n}\r\n"),
    (
        "opencode",
        ".config/opencode/opencode.jsonc",
        "{\n  \"mcp\": {\n    \"mine\": {\"type\": \"remote\"}, // why\n  },\n}\n",
    ),
    ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {}}"),
    ("copilot", ".copilot/mcp-config.json", "{}\n"),
    ("pi", ".pi/agent/mcp.json", "{ \"other\": true }"),
];

fn read(sandbox: &Sandbox, file: &str) -> String {
    sandbox.read(sandbox.home.join(file))
}

fn checks(sandbox: &Sandbox) -> Vec<Value> {
    let report: Value = serde_json::from_slice(&sandbox.rgt(&["doctor", "--json"]).stdout).unwrap();
    report["checks"].as_array().unwrap().iter().filter(|check| check["check"] == "mcp").cloned().collect()
}

#[test]
fn registering_is_noticed_when_stale_and_undone_to_the_byte() {
    let sandbox = Sandbox::bare();
    SETTINGS.iter().for_each(|(_, file, text)| sandbox.write(sandbox.home.join(file), text));
    let agents = SETTINGS.map(|(agent, ..)| agent).join(",");
    let init = |fate: &str| {
        let report = sandbox.json(&["init", "--mcp", "--agent", &agents]);
        assert!(report["agents"].as_array().unwrap().iter().all(|agent| agent["mcp"][fate] == 1), "{report}");
        SETTINGS.map(|(_, file, _)| read(&sandbox, file))
    };
    let written = init("added");
    assert_eq!(init("unchanged"), written);
    let entry = &serde_json::from_str::<Value>(&written[0]).unwrap()["mcpServers"]["regent"];
    assert_eq!(*entry, json!({"type": "stdio", "command": RGT, "args": ["mcp", "--home", sandbox.regent_home]}));
    assert_eq!(checks(&sandbox).iter().filter(|check| check["level"] == "ok").count(), SETTINGS.len());

    for ((_, file, _), text) in SETTINGS.iter().zip(&written) {
        sandbox.write(sandbox.home.join(file), text.replace(&format!("{RGT}\""), "/gone/rgt\""));
    }
    assert_eq!(checks(&sandbox).iter().filter(|check| check["level"] == "problem").count(), SETTINGS.len());
    assert_eq!(init("updated"), written);

    assert_eq!(sandbox.json(&["uninstall"])["mcp"].as_array().unwrap().len(), SETTINGS.len());
    for (_, file, text) in SETTINGS {
        assert_eq!(read(&sandbox, file), text);
    }
}

#[test]
fn it_is_registered_only_when_asked_and_never_over_anothers_entry() {
    let sandbox = Sandbox::with(&[]);
    assert!(!sandbox.home.join(".claude.json").exists() && checks(&sandbox).is_empty());
    sandbox.ok(&["init", "--mcp", "--agent", "cline"]);
    assert!(checks(&sandbox).is_empty());
    let refused = [
        (r#"{"mcpServers": {"regent": {"command": "other"}}}"#, "has a server called regent"),
        (r#"{"mcpServers": {"regent": {"command": "rgt", "args": ["mcp", "--home", "/other"]}}}"#, "not this home's"),
        ("{\"mcpServers\": []}", "must be an object"),
        ("{\n\"cut", "line 2"),
    ];
    for (text, cause) in refused {
        sandbox.write(sandbox.home.join(".claude.json"), text);
        assert!(sandbox.fails(&["init", "--mcp", "--agent", "claude"]).contains(cause), "{text}");
        sandbox.ok(&["uninstall"]);
        assert_eq!(read(&sandbox, ".claude.json"), text);
    }
}

#[test]
fn what_claude_code_saves_under_its_lock_is_kept() {
    let sandbox = Sandbox::bare();
    let (file, lock) = (sandbox.home.join(".claude.json"), sandbox.home.join(".claude.json.lock"));
    sandbox.write(&file, "{\"saved\": 1}");
    std::fs::create_dir(&lock).unwrap();
    let mut init = sandbox
        .command(RGT)
        .args(["init", "--mcp", "--agent", "claude"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    // The hooks are installed just before the server is.
    eventually(|| sandbox.regent_home.join("hooked/claude").exists());
    assert_eq!(sandbox.read(&file), "{\"saved\": 1}");
    sandbox.write(&file, "{\"saved\": 2}");
    std::fs::remove_dir(&lock).unwrap();
    assert!(init.wait().unwrap().success() && !lock.exists());
    let saved: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    assert_eq!((&saved["saved"], &saved["mcpServers"]["regent"]["command"]), (&json!(2), &json!(RGT)));
}

#[test]
fn mixed_line_ends_are_kept() {
    let sandbox = Sandbox::bare();
    let text = "model = \"x\"\r\n\n[mcp_servers.y]\r\ncommand = \"y\"\n\r\n[other]\n";
    sandbox.write(sandbox.home.join(".codex/config.toml"), text);
    sandbox.ok(&["init", "--mcp", "--agent", "codex"]);
    assert!(read(&sandbox, ".codex/config.toml").contains(RGT));
    sandbox.ok(&["uninstall"]);
    assert_eq!(read(&sandbox, ".codex/config.toml"), text);
}

#[test]
fn a_string_that_claude_code_cut_inside_an_emoji_is_kept() {
    let sandbox = Sandbox::bare();
    let text = r#"{"history": ["cut \ud83d", "\ude00 whole \ud83d\ude00"]}"#;
    sandbox.write(sandbox.home.join(".claude.json"), text);
    sandbox.ok(&["init", "--mcp", "--agent", "claude"]);
    let saved = read(&sandbox, ".claude.json");
    assert!(saved.starts_with(text.trim_end_matches('}')) && saved.contains(RGT), "{saved}");
    sandbox.ok(&["uninstall"]);
    assert_eq!(read(&sandbox, ".claude.json"), text);
}
