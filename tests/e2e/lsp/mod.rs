//! `rgt lsp`, over its stdin and stdout, and in Neovim.

mod client;

use serde_json::{Value, json};

use self::client::Editor;
use crate::rig::{Agent, Sandbox};

const OLD: &str = "import time\n";
const NEW: &str = "import time\ndef wait(attempt):\n    time.sleep(2 ** attempt)\n";

/// `app.py`, whose last two lines an agent wrote.
fn recorded() -> Sandbox {
    let sandbox = Sandbox::with(&[("app.py", OLD), ("other.py", OLD)]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Back off").row(
        "assistant",
        json!([{"type": "thinking", "thinking": "Doubling will do."}]),
        json!({}),
    );
    agent.write("app.py", NEW);
    agent.stop();
    sandbox
}

fn text(hover: &Value) -> &str {
    hover["contents"]["value"].as_str().unwrap()
}

#[test]
fn hovers_hints_and_lenses_follow_the_unsaved_text() {
    let sandbox = recorded();
    let mut editor = Editor::start(&sandbox);
    editor.open("app.py");
    assert_eq!(editor.hints("app.py"), json!([[1, 18, "Back off"]]));
    assert_eq!(editor.ask("inlayHint", "app.py", 2), json!([]));
    editor.notify("didChange", "app.py", &format!("# typed\n{}", NEW.replace("    time", "    typed()\n    time")));
    assert_eq!(editor.hints("app.py"), json!([[2, 18, "Back off"], [4, 28, "Back off"]]));
    let lens = editor.ask("codeLens", "app.py", 0)[1].take();
    assert_eq!(json!([lens["range"]["start"]["line"], lens["command"]["command"]]), json!([4, "regent.conversation"]));
    let hover = editor.ask("hover", "app.py", 4);
    for part in ["`claude` · `scripted-model` · ", "\nBack off\n", "\nDoubling will do.\n", "`Write` · declared"] {
        assert!(text(&hover).contains(part), "{part:?} in {hover}");
    }
    assert_eq!(json!([0, 1, 3, 5, 99].map(|line| editor.ask("hover", "app.py", line))), json!(vec![Value::Null; 5]));
    assert_eq!(editor.ask("codeAction", "app.py", 3), json!([]));
    editor.quit();
}

#[test]
fn positions_are_counted_as_the_protocol_says() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("First").write("[é] a.txt", "\u{feff}🙂é\rsame line to git\r\n");
    agent.prompt("Second").write("[é] a.txt", "\u{feff}🙂é\rsame line to git\r\nthe last");
    for (offered, chosen, end) in
        [(json!(null), "utf-16", 4), (json!(["x", "utf-8"]), "utf-8", 9), (json!(["utf-32"]), "utf-32", 3)]
    {
        let mut editor = Editor::with(&sandbox, json!({"general": {"positionEncodings": offered}}));
        assert_eq!(editor.offer["positionEncoding"], chosen);
        editor.open("[é] a.txt");
        assert_eq!(editor.hints("[é] a.txt"), json!([[0, end, "First"], [2, 8, "Second"]]));
        let hover = editor.ask("hover", "[é] a.txt", 1);
        assert!(hover["contents"]["kind"] == "plaintext" && text(&hover).contains("Prompt\n  First"), "{hover}");
        editor.notify("didChange", "[é] a.txt", "🙂é\rsame line to git\nthe last\n");
        assert_eq!(editor.hints("[é] a.txt")[1], json!([2, 8, "Second"]));
        editor.quit();
    }
}

#[test]
fn recorded_text_stays_text() {
    let sandbox = Sandbox::with(&[]);
    let hostile = "<script>alert(1)</script>\n```\n![x](https://example.invalid/x.png) [y](command:quit) ` \u{1b}[2J";
    let mut agent = Agent::start(&sandbox);
    agent.prompt(hostile).say("````\n<b>bold</b>").bash("echo 'one line' > a.txt # `[z](command:quit)`");
    let mut editor = Editor::start(&sandbox);
    editor.open("a.txt");
    let hover = editor.ask("hover", "a.txt", 0);
    let prompt = format!("\n````text\n{}\n````\n", hostile.replace('\u{1b}', "␛"));
    for part in [
        &prompt,
        "\n`````text\n````\n<b>bold</b>\n`````\n",
        "\n`` Bash echo 'one line' > a.txt # `[z](command:quit)` `` · ",
    ] {
        assert!(text(&hover).contains(part), "{part:?} in {hover}");
    }
    assert_eq!(editor.hints("a.txt")[0][2], "<script>alert(1)</script> ``` ![x](http…");
    editor.quit();
}

#[test]
fn the_conversation_opens_at_the_call_and_is_gone_afterwards() {
    let sandbox = recorded();
    let mut editor = Editor::start(&sandbox);
    editor.open("app.py");
    editor.act("regent.conversation", "app.py", 1);
    let (conversation, line) = editor.shown();
    assert!(conversation.contains("Back off") && line.starts_with("Call      Write"), "{line} in {conversation}");
    editor.act("regent.step", "app.py", 1);
    assert!(editor.shown().0.contains("\n+def wait(attempt):\n"));
    assert_eq!(editor.request("workspace/executeCommand", json!({"command": "regent.step"}))["error"]["code"], -32602);
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    editor.quit();
    assert_eq!(sandbox.sh("find .. -name '*conversation-*'"), "");
}

#[test]
fn a_revert_is_previewed_and_never_goes_over_unsaved_edits() {
    let sandbox = recorded();
    let mut editor = Editor::start(&sandbox);
    editor.notify("didOpen", "app.py", &format!("{NEW}typed()\n"));
    editor.act("regent.previewRevert", "app.py", 1);
    assert!(editor.shown().0.contains("\n-def wait(attempt):\n"));
    editor.act("regent.revert", "app.py", 1);
    assert!(editor.message().contains("app.py has unsaved edits"));
    assert_eq!(sandbox.read("app.py"), NEW);
    editor.notify("didChange", "app.py", &NEW.replace('\n', "\r\n"));
    editor.act("regent.revert", "app.py", 1);
    assert!(editor.message().contains("reverted step"));
    assert_eq!(sandbox.read("app.py"), OLD);
    editor.quit();
}

#[test]
fn a_revert_of_several_files_asks_first_and_looks_again() {
    let sandbox = recorded();
    Agent::start(&sandbox).prompt("Both").bash("echo 'both = 1' | tee -a app.py other.py");
    let (mut editor, both) = (Editor::start(&sandbox), sandbox.read("other.py"));
    ["app.py", "other.py"].iter().for_each(|name| editor.open(name));
    for (choice, typed, told) in
        [("Cancel", "", None), ("Revert", "typed\n", Some("other.py has unsaved")), ("Revert", "", Some("reverted"))]
    {
        assert_eq!(sandbox.read("other.py"), both);
        editor.notify("didChange", "other.py", &both);
        editor.act("regent.revert", "app.py", 3);
        let question = editor.expect("window/showMessageRequest");
        editor.notify("didChange", "other.py", &format!("{both}{typed}"));
        editor.send(json!({"id": question["id"], "result": {"title": choice}}));
        told.into_iter().for_each(|told| assert!(editor.message().contains(told)));
    }
    assert_eq!([sandbox.read("app.py"), sandbox.read("other.py")], [NEW, OLD]);
    editor.quit();
}

#[test]
fn a_save_is_no_running_commands_and_a_change_brings_a_refresh() {
    let sandbox = recorded();
    let (mut editor, mut agent) = (Editor::start(&sandbox), Agent::start(&sandbox));
    editor.open("app.py");
    editor.hints("app.py");
    let call = agent.prompt("Tidy").begin_bash("sed -i 's/time.sleep/pause/' app.py");
    let saved = format!("{NEW}typed = 1\n");
    sandbox.write("app.py", &saved);
    editor.notify("didChange", "app.py", &saved);
    editor.notify("didSave", "app.py", &saved);
    editor.expect("workspace/inlayHint/refresh");
    editor.expect("workspace/codeLens/refresh");
    agent.finish_bash(&call, 0);
    assert_eq!(sandbox.authors("app.py"), ["baseline", "Back off", "Tidy", "outside"]);
    editor.quit();
}

#[test]
fn a_folder_that_is_not_enrolled_gets_no_word_and_no_daemon() {
    let sandbox = Sandbox::bare();
    sandbox.write("app.py", NEW);
    let mut editor = Editor::start(&sandbox);
    editor.open("app.py");
    for is_running in [false, true] {
        assert_eq!(sandbox.regent_home.join("regentd.sock").exists(), is_running);
        editor.notify("didSave", "app.py", NEW);
        for what in ["hover", "inlayHint", "codeLens", "codeAction"] {
            assert_eq!(editor.ask(what, "app.py", 1), Value::Null);
        }
        assert_eq!(sandbox.regent_home.join("regentd.sock").exists(), is_running);
        sandbox.ok(&["daemon", "start"]);
    }
    sandbox.ok(&["init", "--agent", "claude"]);
    Agent::start(&sandbox).prompt("Later").write("app.py", "written later\n");
    editor.notify("didChange", "app.py", "written later\n");
    assert_eq!(editor.hints("app.py"), json!([[0, 13, "Later"]]));
    editor.quit();
}

#[test]
fn a_daemon_that_is_away_gets_one_message_and_is_found_again() {
    let sandbox = recorded();
    sandbox.ok(&["daemon", "stop"]);
    let mut editor = Editor::start(&sandbox);
    editor.open("app.py");
    for _ in 0..2 {
        assert_eq!(editor.hints("app.py"), json!([[1, 18, "Back off"]]));
        sandbox.kill_daemon();
        assert!(editor.message().contains("the daemon is not running"));
        assert_eq!([editor.ask("hover", "app.py", 1), editor.ask("codeLens", "app.py", 0)], [Value::Null, Value::Null]);
        editor.settle();
        sandbox.ok(&["daemon", "start"]);
        editor.expect("workspace/inlayHint/refresh");
    }
    editor.settle();
    sandbox.write("app.py", OLD);
    editor.expect("workspace/inlayHint/refresh");
    editor.quit();
}

/// Runs the set-up that docs/editors.md gives, and then `neovim.lua`.
#[test]
#[ignore = "it needs Neovim 0.12 on the PATH"]
fn in_neovim() {
    let (sandbox, folder) = (recorded(), env!("CARGO_MANIFEST_DIR"));
    let manual = std::fs::read_to_string(format!("{folder}/docs/editors.md")).unwrap();
    sandbox.write("../init.lua", manual.split_once("```lua\n").unwrap().1.split_once("```").unwrap().0);
    let mut neovim = sandbox.command("nvim");
    neovim.args(["--headless", "-u", "../init.lua", "-l", &format!("{folder}/tests/e2e/lsp/neovim.lua")]);
    let output = neovim.env("TMPDIR", &sandbox.root).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(sandbox.read("app.py"), format!("# typed 🙂\n{OLD}"));
    assert_eq!(sandbox.authors("app.py"), ["outside", "baseline"]);
}
