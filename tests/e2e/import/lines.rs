//! Which lines an imported call is given.

use serde_json::json;

use super::{Past, commit, hours_ago, import, import_into};
use crate::rig::{Agent, Sandbox};

const TOTAL: &str = "def total(prices):\n    return sum(prices)\n";
const CHECKED: &str = "def total(prices):\n    validate(prices)\n    return sum(prices)\n";

#[test]
fn a_line_has_the_prompt_the_thinking_and_the_change_behind_it() {
    let mut past = Past::new("one");
    past.prompt("Add a total").write("src/cart.py", TOTAL).prompt("Validate first");
    past.row("assistant", json!([{"type": "thinking", "thinking": "Prices may be missing."}]), json!({}));
    past.edit("src/cart.py", "    return sum(prices)", "    validate(prices)\n    return sum(prices)");
    let sandbox = import(&[("src/cart.py", &format!("# by hand\n{CHECKED}"))], &[&past]);

    assert_eq!(sandbox.authors("src/cart.py"), ["baseline", "Add a total", "Validate first", "Add a total"]);
    let why = sandbox.json(&["why", "src/cart.py:3"]);
    assert_eq!([&why["evidence"], &why["thinking"], &why["model"]], ["matched", "Prices may be missing.", "model-1"]);
    assert!(why["diff"].as_str().unwrap().ends_with("@@ -3 +3,2 @@\n+    validate(prices)\n     return sum(prices)\n"));
    let steps = sandbox.json(&["log", "src"])["steps"].clone();
    assert_eq!((&steps[0]["files"], &steps[0]["parent"]), (&json!(["src/cart.py"]), &steps[1]["step"]));
    assert!(sandbox.fails(&["blame", "src/cart.py", "--at", "@"]).contains("imported"));
    assert_eq!(sandbox.json(&["transcript", "one"])["tokens"][0]["output"], 21);
    sandbox.ok(&["fsck"]);
    sandbox.ok(&["reindex"]);
    assert_eq!(sandbox.steps().len(), 2);
}

#[test]
fn only_successful_calls_count_and_here_documents_do() {
    let mut past = Past::new("one");
    past.prompt("Write them");
    past.call("Write", json!({"file_path": "/far/away/app/failed.py", "content": TOTAL}), "denied", true);
    past.call(
        "Bash",
        json!({"command": format!("mkdir -p lib && cd lib && cat > here.py <<'EOF'\n{CHECKED}EOF")}),
        "",
        false,
    );
    let sandbox = import(&[("failed.py", TOTAL), ("lib/here.py", CHECKED)], &[&past]);
    assert_eq!(sandbox.authors("failed.py"), ["baseline"; 2]);
    assert_eq!(sandbox.authors("lib/here.py"), ["Write them"; 3]);
}

#[test]
fn a_command_gets_the_lines_that_it_is_proven_to_have_spelled_out() {
    let added: String = TOTAL.lines().map(|line| format!("+{line}\n")).collect();
    let mut past = Past::new("one");
    past.prompt("Write");
    for command in [
        format!("cat > expanded.py <<EOF\n{TOTAL}home = '$HOME'\nEOF"),
        format!("[ -f guarded.py ] || cat > guarded.py <<'EOF'\n{TOTAL}EOF"),
        format!("git apply <<'EOF'\n--- /dev/null\n+++ b/patched.py\n@@ -0,0 +1,2 @@\n{added}EOF"),
    ] {
        past.call("Bash", json!({"command": command}), "", false);
    }
    let expanded = format!("{TOTAL}home = '/home/me'\n");
    let sandbox = import(&[("expanded.py", &expanded), ("guarded.py", TOTAL), ("patched.py", TOTAL)], &[&past]);
    assert_eq!(sandbox.authors("expanded.py"), ["Write", "Write", "baseline"]);
    assert_eq!(sandbox.authors("guarded.py"), ["baseline"; 2]);
    assert_eq!(sandbox.authors("patched.py"), ["Write"; 2]);
    assert!(sandbox.json(&["why", "expanded.py:1"])["diff"].as_str().unwrap().contains("+def total(prices):"));
}

#[test]
fn a_result_is_understood_without_its_flags() {
    let write = |name: &str| json!({"file_path": format!("/far/away/app/{name}"), "content": TOTAL});
    let mut past = Past::new("one");
    past.prompt("Write").call(
        "Write",
        write("denied.py"),
        "The user doesn't want to proceed with this tool use.",
        false,
    );
    past.call("Bash", json!({"command": format!("cat > stopped.py <<'EOF'\n{TOTAL}EOF")}), "", false);
    past.rows.last_mut().unwrap()["toolUseResult"] = json!({"interrupted": true});
    past.call("Write", write("new.py"), "File created successfully at: /far/away/app/new.py", false);
    past.rows[5]["message"]["usage"] = json!({"input_tokens": -3, "output_tokens": 10.0});
    let sandbox = Sandbox::with(&[("denied.py", TOTAL), ("stopped.py", TOTAL), ("new.py", TOTAL)]);
    sandbox.write("../spaced.jsonl", past.text().replace("\":", "\" : "));
    sandbox.ok(&["import", "../spaced.jsonl"]);
    assert_eq!([sandbox.authors("denied.py"), sandbox.authors("stopped.py")], [["baseline"; 2]; 2]);
    assert_eq!(sandbox.authors("new.py"), ["Write"; 2]);
    let shown = sandbox.json(&["show", "@"]).to_string();
    assert!(shown.contains(":\"added\""), "{shown}");
}

#[test]
fn a_line_that_was_committed_before_the_call_is_not_its_work() {
    let sandbox = Sandbox::bare();
    sandbox.write("first.py", "started_long_ago()\n");
    commit(&sandbox, 9);
    let mut early = Past::new("early");
    early.time = hours_ago(8);
    early.prompt("Start").write("old.py", "nothing_that_lasted()\n");
    sandbox.write("old.py", TOTAL);
    commit(&sandbox, 7);
    sandbox.write("old.py", CHECKED);
    commit(&sandbox, 3);
    sandbox.sh("git mv old.py new.py");
    commit(&sandbox, 2);
    sandbox.ok(&["init"]);
    import_into(&sandbox, &[&early, Past::new("one").prompt("Rewrite it").write("old.py", CHECKED)]);
    assert_eq!(sandbox.authors("new.py"), ["baseline", "Rewrite it", "baseline"]);
}

#[test]
fn what_the_agent_had_read_is_not_its_work_even_without_git() {
    let sandbox = Sandbox::bare();
    sandbox.write("cart.py", CHECKED);
    sandbox.ok(&["init"]);
    let mut past = Past::new("one");
    let listing = "     1→def total(prices):\n     2→    return sum(prices)\n";
    past.prompt("Validate").call("Read", json!({"file_path": "/far/away/app/cart.py"}), listing, false);
    import_into(&sandbox, &[past.write("cart.py", CHECKED)]);
    assert_eq!(sandbox.authors("cart.py"), ["baseline", "Validate", "baseline"]);
    assert_eq!(sandbox.json(&["why", "cart.py:2"])["files_read"], json!(["cart.py"]));
}

#[test]
fn what_was_recorded_live_is_not_overridden_but_a_call_whose_hooks_did_not_run_is_found() {
    let sandbox = Sandbox::with(&[("typed.py", "")]);
    Agent::start(&sandbox).prompt("Live").write("live.py", TOTAL);
    sandbox.write("copied.py", CHECKED);
    sandbox.write("typed.py", CHECKED);
    sandbox.write("unhooked.py", "written_with_no_hook()\n");
    let mut recent = Past::at("recent", &sandbox.work);
    recent.time = hours_ago(0);
    recent.prompt("Unhooked").write("unhooked.py", "written_with_no_hook()\n");
    import_into(
        &sandbox,
        &[
            Past::new("old")
                .prompt("Old")
                .write("live.py", TOTAL)
                .write("typed.py", CHECKED)
                .write("copied.py", CHECKED),
            &recent,
        ],
    );
    assert_eq!(sandbox.authors("live.py"), ["Live"; 2]);
    assert_eq!(sandbox.authors("typed.py"), ["outside"; 3]);
    assert_eq!(sandbox.authors("copied.py"), ["Old"; 3]);
    assert_eq!(sandbox.authors("unhooked.py"), ["Unhooked"]);
}

#[test]
fn lines_on_another_branch_are_found_when_it_is_checked_out_and_gc_keeps_their_session() {
    let sandbox = Sandbox::bare();
    sandbox.write("cart.py", TOTAL);
    commit(&sandbox, 9);
    sandbox.sh("git switch -qc topic");
    sandbox.write("cart.py", CHECKED);
    commit(&sandbox, 2);
    sandbox.sh("git switch -q main");
    sandbox.ok(&["init"]);
    import_into(&sandbox, &[Past::new("one").prompt("Validate").edit("cart.py", TOTAL, CHECKED)]);
    sandbox.ok(&["config", "set", "gc_session_days", "0.001"]);
    assert_eq!(sandbox.json(&["gc"])["spared"][0]["branch"], "topic");
    sandbox.sh("git switch -q topic");
    assert_eq!(sandbox.authors("cart.py"), ["baseline", "Validate", "baseline"]);
    Agent::start(&sandbox).prompt("Live").edit("cart.py", "sum(", "fsum(");
    assert_eq!(sandbox.authors("cart.py"), ["baseline", "Validate", "Live"]);
}

#[test]
fn a_subagent_in_its_parents_transcript_works_for_the_prompt_that_started_it() {
    let mut inner = Past::new("inner");
    inner.prompt("Write the total").write("cart.py", TOTAL);
    for is_oldest_form in [true, false] {
        let mut past = Past::new("one");
        past.prompt("Delegate it")
            .call("Task", json!({"prompt": "Write the total"}), "started", false)
            .prompt("Meanwhile");
        let launch = past.rows[1]["message"]["content"][0]["id"].clone();
        past.rows.extend(inner.rows.iter().cloned().map(|mut row| {
            (row["sessionId"], row["isSidechain"], row["timestamp"]) = (json!("one"), json!(true), json!(past.time));
            if is_oldest_form {
                row
            } else {
                json!({"type": "progress", "parentToolUseID": launch, "data": {"agentId": "a1", "message": row}})
            }
        }));
        let sandbox = import(&[("cart.py", TOTAL)], &[&past]);
        let why = sandbox.json(&["why", "cart.py:1"]);
        assert_eq!([&why["prompt"], &why["subagent"]["task"]], ["Delegate it", "Write the total"]);
        assert_eq!(sandbox.steps()[0]["secondary_parent"], why["step"]);
    }
}

#[test]
fn an_overwrite_gets_no_line_whose_age_is_hidden_by_a_rebase_or_a_shallow_clone() {
    let rebased = "git add -A; git commit -qm old --date 2020-01-01T00:00:00Z";
    let shallow = "git add -A; git commit -qm new; mv .git ../all; git clone -qn --depth 1 file://$PWD/../all ../cut; mv ../cut/.git .; git reset -q";
    for history in [rebased, shallow] {
        let sandbox = Sandbox::bare();
        sandbox.write("first.py", "started_long_ago()\n");
        commit(&sandbox, 9);
        sandbox.write("cart.py", CHECKED);
        sandbox.write("known.py", CHECKED);
        sandbox.sh(&format!("{history}; rgt init"));
        import_into(
            &sandbox,
            &[Past::new("one").prompt("Go").write("cart.py", CHECKED).edit("known.py", TOTAL, CHECKED)],
        );
        assert_eq!(
            [sandbox.authors("cart.py"), sandbox.authors("known.py")],
            [["baseline"; 3], ["baseline", "Go", "baseline"]]
        );
    }
}
