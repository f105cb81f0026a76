//! `rgt init`: what it enrols, what it adds to the agent's settings, and what it leaves alone.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox};

const INIT: &[&str] = &["init", "--agent", "claude"];

fn settings(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".claude/settings.json")
}

#[test]
fn hooks_join_the_users_own_and_a_second_run_changes_nothing() {
    let sandbox = Sandbox::bare();
    let own = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]});
    sandbox.write(settings(&sandbox), json!({"model": "mine", "hooks": {"PreToolUse": [own]}}).to_string());
    sandbox.write("a.txt", "a\n");
    let said = sandbox.ok(&["init"]);
    assert!(said.contains("now recording 1 file") && said.contains("12 added") && said.contains("rgt why"), "{said}");
    let text = sandbox.read(settings(&sandbox));
    let merged: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&merged["model"], &merged["hooks"]["PreToolUse"][0]), (&json!("mine"), &own));

    let said = sandbox.ok(&["init"]);
    assert!(said.contains("already recording") && said.contains("12 unchanged"), "{said}");
    assert_eq!(sandbox.read(settings(&sandbox)), text);
}

#[test]
fn the_installed_hook_needs_no_environment() {
    let sandbox = Sandbox::with(&[]);
    let merged: Value = serde_json::from_str(&sandbox.read(settings(&sandbox))).unwrap();
    let hook = &merged["hooks"]["SessionStart"][0]["hooks"][0];
    let mut command = sandbox.command(hook["command"].as_str().unwrap());
    command.env_clear().args(hook["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let payload = json!({"hook_event_name": "SessionStart", "session_id": "bare", "cwd": sandbox.work});
    child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.json(&["sessions"])["sessions"][0]["session"], "bare");
}

#[test]
fn settings_that_cannot_be_parsed_stop_it_before_any_change() {
    let sandbox = Sandbox::bare();
    let broken = "{\n  \"model\": \"mine\",\n  \"hooks\": oops\n}\n";
    sandbox.write(settings(&sandbox), broken);
    assert!(sandbox.fails(INIT).contains("settings.json: line 3"));
    assert_eq!(sandbox.read(settings(&sandbox)), broken);
    assert!(!sandbox.work.join(".regent").exists());
}

#[test]
fn of_several_agents_found_one_with_bad_settings_stops_nothing_else() {
    let sandbox = Sandbox::bare();
    let gemini = sandbox.home.join(".gemini/settings.json");
    sandbox.write(settings(&sandbox), "{oops");
    sandbox.write(&gemini, "{}");
    sandbox.fails(&["init", "--agent", "claude,gemini"]);
    assert!(sandbox.read(&gemini) == "{}" && !sandbox.work.join(".regent").exists());

    let output = sandbox.rgt(&["init"]);
    let [said, complaint] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert_eq!(output.status.code(), Some(1));
    assert!(said.contains("now recording") && said.contains("Claude Code: not installed"), "{said}");
    assert!(complaint.contains("settings.json: line 1") && complaint.contains("run `rgt init` again"), "{complaint}");
    assert!(sandbox.read(&gemini).contains("rgt-send") && sandbox.read(settings(&sandbox)) == "{oops");
}

#[test]
fn the_home_folder_and_those_above_it_are_refused() {
    let sandbox = Sandbox::bare();
    for folder in [&sandbox.home, &sandbox.root] {
        let output = sandbox.command("rgt").args(INIT).current_dir(folder).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("run `rgt init` inside"));
        assert!(!folder.join(".regent").exists() && !settings(&sandbox).exists());
    }
}

#[test]
fn from_a_subfolder_it_enrols_the_repository_and_git_sees_nothing() {
    let sandbox = Sandbox::bare();
    sandbox.write("pkg/a.txt", "a\n");
    sandbox.sh("git init -q && git add -A && git commit -qm start");
    let git = || sandbox.sh("find .git -type f | sort | xargs cksum");
    let before = git();
    sandbox.sh("cd pkg && rgt init --agent claude && rgt blame a.txt");
    assert_eq!(git(), before);
    assert_eq!(sandbox.sh("ls -A .regent; git status --porcelain"), ".gitignore\nid\n");
}

#[test]
fn another_tools_files_in_the_marker_folder_are_left_alone() {
    let sandbox = Sandbox::bare();
    sandbox.write(".regent/config.toml", "theirs");
    sandbox.write(".regent/id", "their id");
    sandbox.ok(INIT);
    Agent::start(&sandbox).prompt("Write").write("a.txt", "a\n");
    sandbox.ok(&["daemon", "stop"]);
    assert_eq!(sandbox.authors("a.txt"), ["Write"]);
    assert_eq!([sandbox.read(".regent/config.toml"), sandbox.read(".regent/id")], ["theirs", "their id"]);
}

#[test]
fn it_succeeds_with_no_agent_and_no_git() {
    let sandbox = Sandbox::bare();
    sandbox.write("a.txt", "a\n");
    let output = sandbox.command(env!("CARGO_BIN_EXE_rgt")).arg("init").env("PATH", &sandbox.home).output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("no agent was found"));
    assert!(!settings(&sandbox).exists());
    assert_eq!(sandbox.authors("a.txt"), ["baseline"]);
    assert_eq!(sandbox.rgt(&["init", "--agent", "nobody"]).status.code(), Some(2));
}
