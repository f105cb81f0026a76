//! Every agent line has its prompt in every clone, whatever git did to it on the way.

use super::*;
use crate::rig::eventually;

const TOTAL: &str = "fn total(items: &[Item]) -> u64 {\n    check(items);\n\n    sum_of_prices(items)\n}\n\nfn end";
const SECRET: &str = "plantedsecret9f8e7d6c5b4a";

#[test]
fn three_clones_agree_after_concurrent_pushes_a_rebase_and_a_squash() {
    let host = Host::new();
    let [ann, bo, cy] = ["Ann", "Bo", "Cy"].map(|name| host.member(name));
    ann.sh(&format!("echo .env > .git/info/exclude && echo DEPLOY_TOKEN={SECRET} > .env && git switch -qc totals"));
    let mut agent = Agent::start(&ann);
    agent.prompt(&format!("add a total, and deploy with {SECRET}")).edit("cart.rs", "fn end", TOTAL);
    agent.prompt("say what it does").edit(
        "cart.rs",
        "    check(items);\n\n",
        "    check(items);\n    // Adds them up.\n\n",
    );
    agent.stop();
    publish(&ann);
    let unrelated = work(&ann, "draft my resignation", "letter.txt");
    ann.sh("rm letter.txt");

    let mut agent = Agent::start(&bo);
    agent.prompt("import the money type").edit(
        "cart.rs",
        "use crate::Item;\n",
        "use crate::Item;\nuse crate::Money;\n",
    );
    agent.stop();
    publish(&bo);
    let mut agent = Agent::start(&cy);
    agent
        .prompt("add a checkout")
        .write("checkout.rs", "fn pay() {\n    if ready() {\n        go();\n    }\n\n}\n\n}\n");
    agent.prompt("allow dead code").edit("cart.rs", "fn count", "#[allow(dead_code)]\nfn count");
    agent.stop();
    cy.sh("git add -A && git commit -qm work && git pull -q --rebase && git push -q");

    std::thread::scope(|scope| {
        for clone in [&ann, &bo, &cy] {
            scope.spawn(|| clone.ok(&["push", "--yes"]));
        }
    });
    assert_eq!(host.refs().len(), 3);
    host.server.sh(
        "git pull -q origin main && git fetch -q && git merge -q --squash origin/totals && git commit -qm squashed",
    );
    host.server.sh("git mv checkout.rs pay.rs && git commit -qm renamed && git push -q origin main :totals");

    // Records first in one clone, and code first in the others.
    bo.ok(&["pull"]);
    bo.sh("git pull -q");
    ann.sh("git switch -q main && git pull -q --prune && git branch -qD totals");
    cy.sh("git pull -q");
    let [runner, shallow] = ["", "--depth 1"].map(|options| host.fresh("Runner", options));
    for clone in [&ann, &cy, &runner, &shallow] {
        clone.ok(&["pull"]);
    }
    let total = "add a total, and deploy with [masked:value]";
    let mut expected = vec!["", "import the money type", "", "allow dead code", "", "", "", "", ""];
    expected.extend([total, total, "say what it does", total, total, total, total, ""]);
    for clone in [&ann, &bo, &cy, &runner, &shallow] {
        assert_eq!(prompts(clone, "cart.rs"), expected);
        assert_eq!(prompts(clone, "pay.rs"), ["add a checkout"; 8]);
        assert_eq!(clone.json(&["fsck"])["sound"], true);
    }
    let why = shallow.json(&["why", "cart.rs:10"]);
    assert_eq!([&why["shared_by"], &why["evidence"], &why["tool"]], ["Ann", "matched", "Edit"]);
    assert!(shallow.ok(&["why", "cart.rs:10"]).contains("shared by Ann"));
    assert!(shallow.ok(&["blame", "cart.rs"]).contains("[Bo]") && shallow.ok(&["sessions"]).contains("[Cy]"));
    assert_eq!(ann.json(&["why", "cart.rs:10"])["evidence"], "declared");
    assert!(!shallow.home.join(".claude").exists());

    // Those who relay a teammate's lines have nothing of their own to add.
    for clone in [&bo, &runner] {
        assert_eq!(clone.json(&["push", "--yes"])["sessions"], serde_json::json!([]));
    }
    let (_, everything) = host.objects();
    assert!(everything.contains("say what it does"));
    for private in [SECRET, &unrelated, "resignation", "letter.txt", ann.root.to_str().unwrap()] {
        assert!(!everything.contains(private), "{private}");
    }

    // An unreachable remote costs nothing.
    work(&bo, "add a refund", "refund.rs");
    publish(&bo);
    std::fs::rename(host.folder(), host.server.root.join("away")).unwrap();
    assert!(
        bo.fails(&["push"]).contains("cannot fetch from origin") && cy.fails(&["pull"]).contains("nothing is lost")
    );
    assert_eq!(prompts(&cy, "cart.rs"), expected);
    std::fs::rename(host.server.root.join("away"), host.folder()).unwrap();
    bo.ok(&["push"]);
    cy.sh("git pull -q");
    assert_eq!(cy.json(&["pull"])["sessions"], 1);
    assert_eq!(prompts(&cy, "refund.rs"), ["add a refund"; 3]);
    assert_eq!(cy.json(&["pull"])["sessions"], 0);
}

#[test]
fn older_lines_and_copies_do_not_go_to_a_teammate() {
    let host = Host::new();
    let (ann, bo) = (host.member("Ann"), host.fresh("Bo", "--depth 1"));
    ann.sh("git switch -qc topic");
    let mut agent = Agent::start(&ann);
    agent.prompt("add a total").edit("cart.rs", "fn end", TOTAL);
    agent.write("copy.rs", CART);
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    assert_eq!(bo.json(&["pull"])["sessions"], 1);
    assert_eq!(bo.authors("cart.rs"), ["baseline"; 8]);
}

#[test]
fn a_branch_that_was_seen_before_its_records_gets_them_and_keeps_them_through_edits() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    ann.sh("git switch -qc topic");
    Agent::start(&ann).prompt("add a total").edit("cart.rs", "fn end", TOTAL);
    publish(&ann);
    bo.sh("git fetch -q && git switch -q topic && rgt blame cart.rs && git switch -q main");
    ann.ok(&["push", "--yes"]);
    bo.ok(&["pull"]);
    bo.sh("git switch -q topic");
    assert_eq!(prompts(&bo, "cart.rs")[7..13], ["add a total"; 6]);
    bo.sh("sed -i.bak s/sum_of_prices/by_hand/ cart.rs && rm cart.rs.bak");
    assert_eq!(bo.authors("cart.rs")[9..12], ["add a total", "outside", "add a total"]);
    publish(&bo);
    let runner = host.fresh("Runner", "--depth 1 --branch topic");
    runner.ok(&["pull"]);
    assert_eq!(prompts(&runner, "cart.rs"), prompts(&bo, "cart.rs"));
}

#[test]
fn the_users_repository_is_left_as_it_was_and_its_settings_reach_the_remote() {
    let host = Host::new();
    let ann = host.member("Ann");
    work(&ann, "add a refund", "refund.rs");
    publish(&ann);
    ann.sh("git config remote.origin.receivepack 'touch ../asked; git-receive-pack' && git config remote.origin.mirror true");
    ann.sh("printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/pre-push && chmod +x .git/hooks/pre-push");
    let state = || ann.sh("find .git -type f | sort | xargs cksum");
    let before = state();
    ann.ok(&["push", "--yes"]);
    ann.ok(&["pull"]);
    assert_eq!((state(), host.refs().len(), sessions(&ann).len()), (before, 1, 1));
    assert!(ann.root.join("asked").exists());
}

#[test]
fn a_copied_clone_shares_its_ref_and_overwrites_nothing() {
    let host = Host::new();
    let (ann, twin) = (host.member("Ann"), Sandbox::bare());
    twin.sh(&format!("cp -a {}/. . && rgt init --agent claude", ann.work.display()));
    for (clone, name) in [(&ann, "one"), (&twin, "two")] {
        clone.sh(&format!("git switch -qc {name}"));
        work(clone, name, &format!("{name}.rs"));
        publish(clone);
    }
    std::thread::scope(|scope| [&ann, &twin].map(|clone| scope.spawn(|| clone.ok(&["push", "--yes"]))).map(drop));
    let runner = host.fresh("Runner", "");
    assert_eq!((host.refs().len(), &runner.json(&["pull"])["sessions"]), (1, &2.into()));
    assert_eq!(ann.json(&["pull"])["sessions"], 1);
}

#[test]
fn the_background_repeats_only_what_was_done_by_hand() {
    let host = Host::new();
    let [ann, bo, cy] = ["Ann", "Bo", "Cy"].map(|name| host.member(name));
    ann.ok(&["push", "--yes"]);
    for (clone, name) in [(&ann, "agreed"), (&cy, "unasked")] {
        clone.sh(&format!("git switch -qc {name}"));
        work(clone, name, "new.rs");
        publish(clone);
    }
    for clone in [&bo, &cy] {
        clone.ok(&["pull"]);
    }
    for clone in [&cy, &ann, &bo] {
        clone.ok(&["config", "set", "sync_minutes", "0.01"]);
    }
    eventually(|| sessions(&bo).len() == 1 && sessions(&cy).len() == 2);
    assert_eq!((column(&sessions(&bo), "prompt"), host.refs().len()), (vec!["agreed"], 1));
    for clone in [&cy, &ann, &bo] {
        clone.ok(&["config", "unset", "sync_minutes"]);
    }
}

#[test]
fn a_partial_clone_shares_its_own_commits() {
    let host = Host::new();
    host.server.sh("git -C ../code.git config uploadpack.allowFilter true");
    host.server.sh("echo '// more' >> cart.rs && git commit -qam more && git push -q origin main");
    let ann = host.fresh("Ann", "--filter=blob:none");
    ann.ok(&["init", "--agent", "claude"]);
    Agent::start(&ann).prompt("add a total").edit("cart.rs", "fn end", TOTAL);
    publish(&ann);
    assert_eq!(ann.json(&["push", "--yes"])["sessions"][0]["lines"], 6);
}

#[test]
fn an_audit_says_that_it_leaves_a_teammates_session_out() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    let mut agent = Agent::start(&ann);
    agent.prompt("add a total").edit("cart.rs", "fn end", TOTAL);
    agent.stop();
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    bo.sh("git pull -q && rgt pull");
    let audit = bo.json(&["audit"]);
    assert_eq!(audit["sessions"], serde_json::json!([]));
    assert!(audit["blind_spots"][0].as_str().unwrap().contains("(1 left out)"), "{audit}");
    assert!(bo.fails(&["audit", &agent.session[..8]]).contains("is a teammate's"));
}

#[test]
fn the_end_of_a_persons_function_does_not_go_to_a_teammates_agent() {
    let host = Host::new();
    let ann = host.member("Ann");
    let total = "fn total() {\n    sum(all_the_prices)\n}\n\nfn end";
    Agent::start(&ann).prompt("add a total").edit("cart.rs", "fn end", total);
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    let by_hand = "fn total() {\n    tax();\n    round()\n} // total\nfn mine() {\n    go()\n}\n\nfn end";
    host.server.sh("git pull -q origin main");
    host.server.write("cart.rs", CART.replace("fn end", by_hand));
    publish(&host.server);
    let runner = host.fresh("Runner", "--depth 1");
    runner.ok(&["pull"]);
    assert_eq!(prompts(&runner, "cart.rs")[7..15], ["add a total", "", "", "", "", "", "", ""]);
}
