//! Origins that outlive reformatting, renames and moves, and the history that shows them.

use serde_json::json;

use super::{APP, written};
use crate::rig::{Agent, Sandbox};

const FILES: &[(&str, &str)] = &[("src/app.py", APP), ("util.py", "import helper_module\n")];
const BLOCK: &str = "def total(prices):\n    amount = sum(prices)\n    return round(amount, 2)\n";

fn history(sandbox: &Sandbox, place: &str) -> Vec<String> {
    let why = sandbox.json(&["why", place]);
    let entry = |version: &serde_json::Value| {
        let by = version["prompt"].as_str().or(version["origin"].as_str());
        format!("{} by {}", version["change"].as_str().unwrap(), by.unwrap())
    };
    why["history"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn a_line_that_a_formatter_splits_keeps_its_prompt_on_every_part() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        Agent::start(sandbox).prompt("Call it").write("new.py", "send('a', 'b')\n");
        sandbox.write("new.py", "send(\r\n    \"a\",\r\n    \"b\",\r\n)\r\n");
        assert_eq!(sandbox.authors("new.py"), ["Call it"; 4]);
        sandbox.sh("sed -i s/b/c/ new.py");
        assert_eq!(sandbox.authors("new.py"), ["Call it", "Call it", "outside", "Call it"]);
    });
}

#[test]
fn renamed_files_and_folders_keep_their_origins_and_their_commits() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Edit").edit("src/app.py", "return 1", "return 'one'");
        agent.prompt("Rename").bash("git mv src/app.py src/main.py");
        assert_eq!(written(sandbox, "src/main.py"), ["return 'one': Edit"]);
        assert_eq!(sandbox.blame("src/main.py")[0]["commit"]["summary"], "start");
        sandbox.sh("mv src lib && echo 'typed = 1' >> lib/main.py");
        assert_eq!(written(sandbox, "lib/main.py"), ["return 'one': Edit", "typed = 1: outside"]);
        sandbox.sh("echo 'typed = 2' >> lib/main.py");
        assert_eq!(written(sandbox, "lib/main.py").len(), 3);
    });
}

#[test]
fn a_file_that_makes_way_for_another_keeps_its_origins() {
    Sandbox::with_each_barrier(&[("app.py", APP), ("short.py", "alone = 1\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Edit").edit("app.py", "return 1", "return 'one'");
        agent.prompt("Write").write("new.py", "newest = 1\n");
        agent.prompt("Rotate").bash("mv app.py old.py && mv short.py app.py && mv new.py short.py");
        let rotated = ["old.py", "app.py", "short.py"].map(|name| written(sandbox, name).join(", "));
        assert_eq!(rotated, ["return 'one': Edit", "", "newest = 1: Write"]);
        agent.prompt("Again").bash("mv old.py older.py && mv app.py old.py && echo 'more = 1' >> older.py");
        assert_eq!(written(sandbox, "older.py"), ["return 'one': Edit", "more = 1: Again"]);
    });
}

#[test]
fn a_folder_that_leaves_a_link_in_its_place_keeps_its_origins() {
    Sandbox::with_each_barrier(&[("lib/app.py", APP)], |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Edit").edit("lib/app.py", "return 1", "return 10");
        agent.prompt("Move").bash("mv lib src && ln -s src lib");
        assert_eq!(written(sandbox, "src/app.py"), ["return 10: Edit"]);
    });
}

#[test]
fn a_rewrite_through_a_temporary_file_takes_only_the_changed_lines() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Filter").bash("sed 's/return 1/return 11/' src/app.py > next.py");
        agent.bash("mv next.py src/app.py");
        assert_eq!(written(sandbox, "src/app.py"), ["return 11: Filter"]);
    });
}

#[test]
fn a_block_moved_within_a_turn_keeps_its_origin_in_either_order() {
    for paste_first in [false, true] {
        let sandbox = Sandbox::with(FILES);
        sandbox.write("util.py", format!("import helper_module\n{BLOCK}"));
        let mut agent = Agent::start(&sandbox);
        agent.prompt("Move it");
        let mut edits = [("util.py", BLOCK, String::new()), ("src/app.py", "return 2\n", format!("return 2\n{BLOCK}"))];
        edits.rotate_left(usize::from(paste_first));
        edits.iter().for_each(|(path, old, new)| drop(agent.edit(path, old, new)));
        assert_eq!(sandbox.authors("src/app.py")[7..], ["outside"; 3]);
        assert_eq!(history(&sandbox, "src/app.py:9"), ["moved by Move it", "written by outside"]);
    }
}

#[test]
fn a_copy_or_a_block_written_again_in_a_later_turn_is_new_work() {
    let sandbox = Sandbox::with(&[("util.py", BLOCK)]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Copy").write("copy.py", BLOCK);
    agent.prompt("Remove").bash("rm util.py");
    agent.prompt("Again").write("again.py", BLOCK);
    assert_eq!([sandbox.authors("copy.py"), sandbox.authors("again.py")], [["Copy"; 3], ["Again"; 3]]);
}

#[test]
fn why_lists_every_step_that_touched_a_line() {
    let sandbox = Sandbox::with(FILES);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("First").edit("src/app.py", "return 1", "return compute(1)");
    agent.prompt("Elsewhere").edit("src/app.py", "import first_module", "import a\nimport b");
    agent.prompt("Second").edit("src/app.py", "compute(1)", "compute(1, fast=True)");
    agent.prompt("Indent").bash("sed -i 's/^    /\\t/' src/app.py");
    sandbox.sh("mv src/app.py moved.py");
    let expected =
        ["moved by outside", "reformatted by Indent", "replaced by Second", "replaced by First", "written by baseline"];
    assert_eq!(history(&sandbox, "moved.py:5"), expected);
    let why = sandbox.json(&["why", "moved.py:5"]);
    assert_eq!(json!([why["prompt"], why["history"][4]["text"]]), json!(["Second", "    return 1"]));
    assert!(why["diff"].as_str().unwrap().contains("+    return compute(1, fast=True)"));
}

#[test]
fn a_backup_that_is_put_back_has_its_origins() {
    Sandbox::with_each_barrier(FILES, |sandbox| {
        sandbox.sh("echo 'typed_by_hand = 1' >> util.py");
        let mut agent = Agent::start(sandbox);
        for back in ["mv ../backup util.py", "cat ../backup > util.py", "tar -xmf ../backup.tar util.py"] {
            agent
                .prompt("Try")
                .bash("cp util.py ../backup && tar -cf ../backup.tar util.py && sed -i /typed/d util.py");
            agent.bash(back);
            assert_eq!(written(sandbox, "util.py"), ["typed_by_hand = 1: outside"], "{back}");
        }
    });
}

#[test]
fn a_backup_that_is_edited_as_it_is_put_back_has_its_origins() {
    let old = String::from_iter((1..7).map(|number| format!("committed_{number} = compute({number})\n")));
    Sandbox::with_each_barrier(&[("a.py", &old)], |sandbox| {
        let mut agent = Agent::start(sandbox);
        agent.prompt("Try").bash("cp a.py ../backup && sed -i 2,6d a.py");
        agent.prompt("Back").bash("cp ../backup a.py && sed -i s/committed_3/renamed/ a.py");
        assert_eq!(written(sandbox, "a.py"), ["renamed = compute(3): Back"]);
        sandbox.ok(&["revert", "--turn", "@"]);
        assert_eq!(sandbox.read("a.py"), "committed_1 = compute(1)\n");
    });
}

#[test]
fn a_long_generated_file_is_indexed() {
    let sandbox = Sandbox::with(FILES);
    Agent::start(&sandbox).prompt("Generate").bash("seq -f 'row_%g = compute(x)' 40000 > long.py");
    assert_eq!(sandbox.json(&["why", "long.py:40000"])["prompt"], "Generate");
}

#[test]
fn touch_owns_the_empty_file_that_it_makes_and_no_line() {
    Sandbox::with_each_barrier(&[("app.py", "first_value = 1\n")], |sandbox| {
        let mut agent = Agent::start(sandbox);
        let call = agent.prompt("Touch").begin_bash("touch app.py new.py");
        sandbox.sh("echo 'person_value = 2' >> app.py");
        agent.finish_bash(&call, 0);
        assert_eq!(sandbox.authors("app.py"), ["baseline", "outside"]);
        let step = sandbox.steps().into_iter().find(|step| step["tool"] == "Bash").unwrap();
        assert_eq!(step["files"].to_string(), "[\"new.py\"]");
    });
}
