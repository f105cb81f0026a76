//! `blame --rev` and `why --rev`.

use super::authors_in;
use crate::rig::{Agent, Sandbox};

const START: &str = "def total(prices):\n    return sum(prices)\n";
const CHECK: &str = "    assert all(price >= 0 for price in prices)\n";

fn add_check(agent: &mut Agent, prompt: &str) {
    agent.prompt(prompt).edit("shop.py", "    return sum", &format!("{CHECK}    return sum"));
}

#[test]
fn a_branch_that_is_not_checked_out_has_its_authors() {
    let sandbox = Sandbox::with(&[("shop.py", START)]);
    sandbox.sh("git switch -qc checks");
    add_check(&mut Agent::start(&sandbox), "Refuse negative prices");
    sandbox.sh("echo 'print(total([1, 2, 3]))' >> shop.py; rgt status; git commit -qam checks; git switch -q main");
    let steps = sandbox.steps().len();
    assert_eq!(
        authors_in(&sandbox, "checks", "shop.py"),
        ["baseline", "Refuse negative prices", "baseline", "outside"]
    );
    assert_eq!(authors_in(&sandbox, "main", "shop.py"), ["baseline", "baseline"]);
    assert_eq!(sandbox.json(&["blame", "--rev", "checks", "shop.py:1"])["lines"][0]["commit"]["summary"], "start");

    let why = sandbox.json(&["why", "--rev", "checks", "shop.py:2"]);
    assert_eq!((&why["prompt"], &why["evidence"]), (&"Refuse negative prices".into(), &"declared".into()));
    assert!(why["diff"].as_str().unwrap().contains(&format!("+{CHECK}")));
    assert_eq!((sandbox.steps().len(), sandbox.read("shop.py")), (steps, START.into()));
}

#[test]
fn a_version_that_was_never_on_disk_here_is_recognised() {
    let sandbox = Sandbox::with(&[("shop.py", START)]);
    add_check(&mut Agent::start(&sandbox), "Refuse negative prices");
    sandbox.sh("git commit -qam checks; git clone -q . ../server; git reset -q --hard HEAD^
         cd ../server; git mv shop.py till.py; git commit -qm moved; git mv till.py shop.py
         echo 'import somebody_elses_module' >> shop.py; sed -i 's/$/\r/' shop.py; git commit -qam theirs
         git push -q origin HEAD:theirs");
    assert_eq!(
        authors_in(&sandbox, "theirs", "shop.py"),
        ["baseline", "Refuse negative prices", "baseline", "baseline"]
    );
}

#[test]
fn a_call_does_not_own_the_lines_of_a_commit_that_it_came_after() {
    let sandbox = Sandbox::with(&[("shop.py", START)]);
    let mut agent = Agent::start(&sandbox);
    add_check(&mut agent, "First time");
    sandbox.sh("git commit -qam first; git tag first");
    agent.prompt("Take it out").edit("shop.py", CHECK, "");
    sandbox.sh("git commit -qam gone");
    add_check(&mut agent, "Second time");
    sandbox.sh("git commit -qam second");
    assert_eq!(authors_in(&sandbox, "first", "shop.py")[1], "First time");
    assert_eq!(authors_in(&sandbox, "HEAD", "shop.py")[1], "Second time");
}

#[test]
fn secrets_in_a_commit_are_masked_unless_asked_for() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let sandbox = Sandbox::with(&[("keys.py", &format!("TOKEN = '{token}'\n"))]);
    assert!(!sandbox.ok(&["blame", "--rev", "HEAD", "keys.py"]).contains(&token));
    assert!(sandbox.ok(&["blame", "--rev", "HEAD", "--exact", "keys.py"]).contains(&token));
}

#[test]
fn what_a_commit_cannot_give_is_named() {
    let sandbox = Sandbox::with(&[("src/shop.py", START), ("logo.png", "\0PNG")]);
    for (revision, path, cause) in [
        ("nowhere", "src/shop.py", "no commit called `nowhere`"),
        ("--all", "src/shop.py", "no commit called `--all`"),
        ("HEAD:src", "src/shop.py", "no commit called"),
        ("HEAD", "src/till.py", "there is no file src/till.py in HEAD"),
        ("HEAD", "src", "a folder"),
        ("HEAD", "logo.png", "binary"),
    ] {
        let error = sandbox.fails(&["blame", &format!("--rev={revision}"), path]);
        assert!(error.contains(cause), "{error}");
    }
}
