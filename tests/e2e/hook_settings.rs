//! Installing, checking and removing the hooks of Codex and Gemini CLI.

use serde_json::{Value, json};

use crate::doctor::finds;
use crate::rig::Sandbox;

const CODEX: &str = "../home/.codex/hooks.json";
const CODEX_CONFIG: &str = "../home/.codex/config.toml";
const GEMINI: &str = "../home/.gemini/settings.json";

#[test]
fn uninstalling_gives_back_the_same_bytes() {
    let lint = r#"{"matcher": "x", "hooks": [{"type": "command", "command": "lint"}]}"#;
    let files = [
        (CODEX, format!(r#"{{"description":"mine","hooks":{{"Stop":[{lint}]}}}}"#)),
        (
            GEMINI,
            format!("// mine\r\n{{\r\n\t\"hooks\": {{ \"AfterTool\": [{lint}] }}, // lint\r\n\t\"ui\": {{}}\r\n}}"),
        ),
    ];
    let sandbox = Sandbox::bare();
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox.ok(&["init", "--agent", "codex,gemini"]);
    assert!(files.iter().all(|(name, _)| sandbox.read(name).contains("rgt-send")));
    sandbox.ok(&["uninstall"]);
    files.iter().for_each(|(name, text)| assert_eq!(sandbox.read(name), *text));
}

#[test]
fn the_agents_own_variables_name_their_folders() {
    let sandbox = Sandbox::bare();
    sandbox.sh("CODEX_HOME=../c GEMINI_CLI_HOME=../g rgt init --agent codex,gemini");
    assert!(
        ["../c/hooks.json", "../g/.gemini/settings.json"].iter().all(|name| sandbox.read(name).contains("rgt-send"))
    );
    assert!(!sandbox.home.join(".codex").exists() && !sandbox.home.join(".gemini").exists());
}

#[test]
fn codex_trust_is_asked_for_and_never_granted() {
    let sandbox = Sandbox::with(&[]);
    let warnings = sandbox.json(&["init", "--agent", "codex"])["agents"][0]["warnings"].to_string();
    assert!(warnings.contains("Codex skips regent's hooks until you trust them"), "{warnings}");
    assert!(!sandbox.work.join(CODEX_CONFIG).exists());
    finds(&sandbox, &["until you trust them"]);

    // Codex 0.177.4 saved these hashes for these entries.
    let hashes = [
        ("pre_tool_use", "sha256:5bf4efbfa6ab52c0e91d4f1cecdd70daffd4ce9cd5d63df3adaa032753377c71"),
        ("session_end", "sha256:3f86ace3e4650b57f7908b7edde9d204cf1a6c8358fbfefc8e768f7210333e42"),
    ];
    let state = hashes.map(|(event, hash)| {
        format!(
            "[hooks.state.\"{}/.codex/hooks.json:{event}:0:0\"]\ntrusted_hash = \"{hash}\"\n",
            sandbox.home.display()
        )
    });
    let install = |command: &str| {
        let groups = json!([{"hooks": [{"type": "command", "command": command, "timeout": 5}]}]);
        sandbox.write(CODEX, json!({"hooks": {"PreToolUse": groups, "SessionEnd": groups}}).to_string());
    };
    let others = "has no hook of regent's for SessionStart";
    sandbox.write(CODEX_CONFIG, state.concat());
    install("rgt-send codex");
    finds(&sandbox, &[others]);
    sandbox.write(CODEX_CONFIG, state.concat() + "enabled = false\n[features]\nhooks = false\n");
    finds(&sandbox, &[others, "`features.hooks` is false", "switched off 1 of regent's hooks"]);
    sandbox.write(CODEX_CONFIG, state.concat());
    install("rgt-send  codex");
    finds(&sandbox, &[others, "until you trust them"]);
}

#[test]
fn doctor_finds_what_stops_gemini_hooks() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["init", "--agent", "gemini"]);
    finds(&sandbox, &[]);
    sandbox.write(".gemini/settings.json", r#"{"hooksConfig": {"enabled": false, /* off */ "disabled": ["regent"]}}"#);
    finds(&sandbox, &["`hooksConfig.enabled` is false", "/hooks enable regent"]);
    sandbox.write(".gemini/settings.json", "{}");

    let [root, work] = [&sandbox.root, &sandbox.work].map(|path| path.to_str().unwrap());
    let trust = |rules: Value| sandbox.write("../home/.gemini/trustedFolders.json", rules.to_string());
    trust(json!({root: "DO_NOT_TRUST"}));
    finds(&sandbox, &["is marked untrusted"]);
    trust(json!({root: "DO_NOT_TRUST", work: "TRUST_FOLDER"}));
    finds(&sandbox, &[]);
}

#[test]
fn a_missing_program_does_not_block_gemini() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["init", "--agent", "gemini"]);
    sandbox.write(GEMINI, sandbox.read(GEMINI).replace("/rgt-send", "/gone/rgt-send"));
    let settings: Value = serde_json::from_str(&sandbox.read(GEMINI)).unwrap();
    sandbox.fire(&settings["hooks"]["BeforeTool"][0]["hooks"][0], b"");
    finds(&sandbox, &["its event did not reach the daemon"]);
}
