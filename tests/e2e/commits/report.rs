//! `rgt report`.

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, column};

const START: &str = "def total(prices):\n    return sum(prices)\n";
const TAX: &str = "RATE = 0.2\n\ndef with_tax(price):\n    return price * (1 + RATE)\n";

/// A branch with two prompts' lines, one of a person's, a binary file and a rename.
pub fn branch() -> Sandbox {
    let sandbox = Sandbox::with(&[("shop.py", START), ("notes.txt", "one\ntwo\nthree\n")]);
    sandbox.sh("git switch -qc tax");
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Add tax, as @alice asks in #12").write("tax.py", TAX);
    agent.say("Shall I use it in the total?");
    sandbox.sh("git add -A; git commit -qm tax");
    agent.prompt("yes").edit("shop.py", "sum(prices)", "sum(map(with_tax, prices))");
    sandbox.sh("echo 'print(total([1, 2, 3]))' >> shop.py; printf '\\0' > logo.png; rgt status
         git mv notes.txt NOTES; git add -A; git commit -qm total");
    sandbox
}

/// Added, and then those of agents, of people, uncertain, and with no record.
fn counts(report: &Value) -> [u64; 5] {
    ["added", "agent", "outside", "uncertain", "baseline"].map(|key| report["lines"][key].as_u64().unwrap())
}

#[test]
fn a_branch_is_told_prompt_by_prompt() {
    let sandbox = branch();
    let filters = vec![(r"\d{4}-\d\d-\d\d \d\d:\d\d", "TIME"), (r"\b[0-9a-f]{8,10}\b", "ID")];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(sandbox.ok(&["report"])) });
    assert_eq!(sandbox.sh("mkdir deep; cd deep; git rgt report"), sandbox.ok(&["report"]));

    let report = sandbox.json(&["report"]);
    assert_eq!(counts(&report), [6, 5, 1, 0, 0]);
    assert_eq!(
        report["files"][0],
        json!({"path": "NOTES", "renamed_from": "notes.txt", "added": 0, "removed": 0, "binary": false})
    );
    sandbox.sh("git switch -q main");
    for range in ["main..tax", "main...tax", "..tax"] {
        assert_eq!(sandbox.json(&["report", range])["prompts"], report["prompts"]);
    }
    assert_eq!(counts(&sandbox.json(&["report", "tax"])), [2, 1, 1, 0, 0]);
    assert_eq!(counts(&sandbox.json(&["report", "main"])), [5, 0, 0, 0, 5]);
}

#[test]
fn what_was_merged_in_from_main_is_not_the_branchs() {
    let sandbox = branch();
    sandbox.sh("git switch -q main");
    Agent::start(&sandbox).prompt("Work on main").write("other.py", "import the_other_module\n");
    sandbox.sh("git add -A; git commit -qm other; git switch -q tax");
    let before = sandbox.json(&["report"]);
    sandbox.sh("git merge -q main");
    let after = sandbox.json(&["report"]);
    assert_eq!((counts(&after), &after["prompts"]), ([6, 5, 1, 0, 0], &before["prompts"]));
    assert_eq!(column(sandbox.json(&["report", "HEAD"])["prompts"].as_array().unwrap(), "prompt"), ["Work on main"]);
}

#[test]
fn doubt_and_no_record_are_not_put_down_to_people() {
    let sandbox = Sandbox::with(&[("shop.py", START)]);
    sandbox.sh("git clone -q . ../theirs; cd ../theirs; echo 'import their_own_module' > theirs.py; git add -A
         git commit -qm theirs; git push -q origin HEAD:work; cd ../work; git switch -q work");
    let mut agent = Agent::start(&sandbox);
    let call = agent.prompt("Build").begin_bash("./build || true");
    sandbox.write("made.py", "made_by_somebody = True\n");
    agent.finish_bash(&call, 60_000);
    sandbox.sh("git add -A; git commit -qm made");
    assert_eq!(counts(&sandbox.json(&["report"])), [2, 0, 0, 1, 1]);
    let markdown = sandbox.ok(&["report"]);
    assert!(markdown.contains("| Uncertain | 1 | 50% |\n| No record | 1 | 50% |") && !markdown.contains("People"));
}

#[test]
fn lines_are_counted_as_git_counts_them() {
    let sandbox =
        Sandbox::with(&[("a", "x\n\ny\n"), ("link", "text\nmore\n"), ("gone", "1\n2\n"), ("twin", "x\n\ny\n")]);
    sandbox.sh(r#"git config diff.suppressBlankEmpty true; git config diff.noprefix true; git switch -qc odd
         printf 'x\n\n++ y\ndiff --git a b\n@@ -1 +1 @@\n:z' > a; cp a twin; rm link gone; ln -s a link
         printf 'one\r\ntwo\r\n' > "$(printf 'new\nline "é"')"; : > empty; git add -A
         git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),module"; git commit -qm odd"#);
    let report = sandbox.json(&["report"]);
    let own = report["files"].as_array().unwrap().iter().filter(|file| file["path"] != "module");
    let own = own.map(|file| format!("{}\t{}\t{}\0", file["added"], file["removed"], file["path"].as_str().unwrap()));
    assert_eq!(String::from_iter(own), sandbox.sh("git diff --numstat -z main HEAD -- . :^module"));
    assert_eq!(report["others"][0]["files"][0]["ranges"], json!([[3, 6]]));
}

#[test]
fn a_secret_that_a_later_pattern_names_is_masked() {
    let sandbox = branch();
    std::fs::write(sandbox.regent_home.join("config.toml"), "mask = ['al[i]ce|Shall I']\n").unwrap();
    for command in ["report", "report --json", "export", "export --format agent-trace"] {
        let output = sandbox.sh(&format!("rgt {command}"));
        assert!(output.contains("Add tax") && !output.contains("alice") && !output.contains("Shall I"), "{output}");
    }
}

#[test]
fn an_empty_range_is_no_error_and_a_bad_one_names_its_cure() {
    let sandbox = branch();
    assert!(sandbox.ok(&["report", "tax..main"]).contains("There are no commits in `tax..main`."));
    assert!(sandbox.fails(&["report", "mian..tax"]).contains("no commit called `mian`"));
    sandbox.sh("git branch lone $(git commit-tree -m lone HEAD^{tree}); git branch -m main stable");
    assert!(sandbox.fails(&["report", "lone..tax"]).contains("no commit in common"));
    assert!(sandbox.fails(&["report"]).contains("no default branch"));

    sandbox
        .sh("git clone -q --depth 1 --no-single-branch file://$PWD ../shallow; cd ../shallow; rgt init --agent claude");
    for range in ["origin/stable..HEAD", "HEAD", "HEAD~1..HEAD"] {
        let error = sandbox.sh(&format!("cd ../shallow; ! rgt report {range} 2>&1"));
        assert!(error.contains("git fetch --unshallow"), "{error}");
    }
    let cured = sandbox.sh("cd ../shallow; git fetch -q --unshallow; rgt report origin/stable..HEAD");
    assert!(cured.contains("2 commits add 6 lines"), "{cured}");
}

#[test]
fn what_is_meant_for_others_names_no_folder_of_this_machine() {
    let sandbox = branch();
    let (work, home) = (sandbox.work.display(), sandbox.home.display());
    let mut agent = Agent::start(&sandbox);
    agent.prompt(&format!("Change {work}/tax.py as {home}/rates.txt says")).edit("tax.py", "0.2", "0.25");
    agent.say(&format!("Shall I round in {work}/shop.py?"));
    agent.prompt("yes").edit("shop.py", "print(", "round(");
    sandbox.sh("git commit -qam rates");
    for command in ["report", "report --json", "export --format agent-trace"] {
        let output = sandbox.sh(&format!("rgt {command}"));
        assert!(output.contains("Change ./tax.py as ~/rates.txt says"), "{output}");
        assert!(!output.contains(sandbox.root.to_str().unwrap()), "{output}");
    }
    assert!(sandbox.ok(&["report"]).contains("Shall I round in ./shop.py?"));
}

#[test]
fn what_an_agent_wrote_in_a_pause_is_not_put_down_to_people() {
    let sandbox = branch();
    sandbox.ok(&["pause"]);
    Agent::start(&sandbox).prompt("Off the record").write("quiet.py", "written_in_a_pause = True\n");
    sandbox.sh("rgt resume; git add -A; git commit -qm quiet");
    assert_eq!(counts(&sandbox.json(&["report", "HEAD"])), [1, 0, 0, 0, 1]);
    assert_eq!(sandbox.ok(&["export", "--format", "agent-trace", "HEAD"]), "");
}
