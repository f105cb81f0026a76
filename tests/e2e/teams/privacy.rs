//! What leaves the machine, when, and how it is taken back.

use super::*;

/// One published turn, between two that are not.
fn mixed_session(clone: &Sandbox) -> String {
    clone.write("notes.private", "salary of everybody\n");
    let mut agent = Agent::start(clone);
    agent.prompt("what is in my diary?").say("Your diary is dull.");
    agent.prompt(&format!("add a refund in {}/refund.rs", clone.work.display())).say("I will look around first.");
    agent.bash("cat notes.private");
    agent.write("scratch.private", "an unpublished idea\n");
    agent.write("refund.rs", "fn refund() {\n    give_back(money);\n}\n");
    agent.say("The refund is in.");
    agent.prompt("now plan the takeover").write("takeover.private", "buy the competitor\n");
    agent.stop();
    clone.sh("git add refund.rs && git commit -qm refund && git push -q && git add -A && git commit -qm unpushed");
    agent.session
}

#[test]
fn nothing_goes_unasked_and_a_dry_run_shows_what_would() {
    let host = Host::new();
    let ann = host.member("Ann");
    assert!(ann.ok(&["push"]).contains("Nothing to share"));
    mixed_session(&ann);
    let refusal = ann.asks(&["push"]);
    assert!(refusal.contains(&format!("anyone who can read {}", host.url)) && refusal.contains("--yes"), "{refusal}");
    assert!(ann.ok(&["push", "--dry-run"]).contains("add a refund in ./refund.rs"));
    let shown = ann.json(&["push", "--dry-run", "--yes"])["sessions"][0]["record"].clone();
    assert!(host.refs().is_empty() && ann.asks(&["push"]).contains("consent"));

    ann.ok(&["push", "--yes"]);
    let (_, everything) = host.objects();
    let sent = everything.lines().find(|line| line.starts_with("{\"by\"")).unwrap();
    assert_eq!(serde_json::from_str::<Value>(sent).unwrap(), shown);
    assert!(ann.ok(&["push"]).contains("Nothing new") && ann.asks(&["push", "--level", "full"]).contains("consent"));

    // Consent is for a URL, whatever it is called.
    ann.sh(&format!("git clone -q --bare {} ../other.git && git remote set-url origin ../other.git", host.url));
    assert!(ann.asks(&["push"]).contains("consent"));
}

#[test]
fn each_level_tells_only_of_published_turns_and_can_be_raised_and_lowered() {
    let host = Host::new();
    let ann = host.member("Ann");
    let session = mixed_session(&ann);
    let bo = host.fresh("Bo", "");
    let at = |level| {
        ann.ok(&["push", "--yes", "--level", level]);
        bo.ok(&["pull"]);
        let (reached, everything) = host.objects();
        for private in ["diary", "salary", ".private", "unpublished idea", "takeover", ann.root.to_str().unwrap()] {
            assert!(!everything.contains(private), "{level}: {private}");
        }
        let why = bo.json(&["why", "refund.rs:2"]);
        assert_eq!((&why["session"], sessions(&bo).len()), (&Value::from(&*session), 1));
        (reached, why)
    };
    let (reached, why) = at("lines");
    assert!(!reached.contains("add a refund") && why["prompt"].is_null());
    let (reached, why) = at("prompts");
    assert!(!reached.contains("look around") && why["prompt"] == "add a refund in ./refund.rs");
    let (_, why) = at("full");
    assert_eq!(why["reply"], "I will look around first.\n\nThe refund is in.");
    assert!(bo.ok(&["transcript", &session]).contains("The refund is in."));
    let (reached, why) = at("lines");
    assert!(!reached.contains("add a refund") && why["prompt"].is_null() && !keeps(&bo, "look around first"));
    assert_eq!(at("prompts").1["prompt"], "add a refund in ./refund.rs");
    assert_eq!(bo.json(&["fsck"])["sound"], true);
}

#[test]
fn a_session_that_goes_on_is_added_to() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    let mut agent = Agent::start(&ann);
    agent.prompt("add a refund").write("refund.rs", "fn refund() {}\n");
    publish(&ann);
    ann.ok(&["push", "--yes", "--level", "full"]);
    bo.sh("git pull -q && rgt pull");
    let step = bo.json(&["why", "refund.rs:1"])["step"].clone();
    agent.say("It is pushed.").prompt("add a receipt").write("receipt.rs", "fn receipt() {}\n");
    publish(&ann);
    ann.ok(&["push"]);
    bo.sh("git pull -q && rgt pull");
    let why = bo.json(&["why", "refund.rs:1"]);
    assert_eq!((&why["step"], &why["reply"]), (&step, &"It is pushed.".into()));
    assert_eq!(prompts(&bo, "receipt.rs"), ["add a receipt"]);
    assert_eq!(host.server.sh(&format!("git -C ../code.git rev-list --count {}", host.refs()[0])), "2\n");
}

#[test]
fn a_retracted_record_is_gone_for_good() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    let regretted = work(&ann, "fix it, you useless machine", "fix.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    work(&ann, "add a refund", "refund.rs");
    publish(&ann);
    ann.ok(&["push"]);
    bo.sh("git pull -q && rgt pull && git switch -q --detach HEAD~2");
    assert!(keeps(&bo, "useless machine") && bo.fails(&["push", "--retract", &regretted]).contains("only they"));

    assert_eq!(bo.json(&["search", "useless"])["hits"][0]["shared_by"], "Ann");

    assert!(ann.ok(&["push", "--retract", &regretted[..8]]).contains("cannot take back"));
    ann.ok(&["push", "--level", "full", "--yes"]);
    let (reached, _) = host.objects();
    assert!(reached.contains("add a refund") && !reached.contains("useless") && !reached.contains(&regretted));
    assert_eq!(bo.json(&["pull"])["retracted"], 1);
    assert_eq!(bo.json(&["search", "useless"])["hits"], serde_json::json!([]));
    assert_eq!(bo.sh("grep -rl useless ../regent/projects || true"), "");
    bo.sh("git switch -q main");
    assert_eq!(bo.authors("fix.rs"), ["baseline"; 3]);
    assert_eq!((prompts(&bo, "refund.rs"), sessions(&bo).len()), (vec!["add a refund".to_owned(); 3], 1));
    assert!(!keeps(&bo, "useless machine") && bo.json(&["fsck"])["sound"] == true);

    // A mirror push deletes the ref. The next push makes it again, without what was retracted.
    host.server.sh(&format!("git -C ../code.git update-ref -d {}", host.refs()[0]));
    assert_eq!((&bo.json(&["pull"])["clones"], sessions(&bo).len()), (&0.into(), 1));
    assert_eq!(ann.json(&["push"])["sessions"].as_array().unwrap().len(), 1);
    assert_eq!(prompts(&ann, "fix.rs"), ["fix it, you useless machine"; 3]);
}

#[test]
fn what_is_erased_or_becomes_a_secret_leaves_the_remote_and_stays_away() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    work(&ann, "bill Initech under ticket ZX-4471 with horse-battery-staple-42", "bill.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    bo.sh("git pull -q && rgt config set mask 'ZX-[0-9]+' && rgt pull");
    assert!(prompts(&bo, "bill.rs")[0].contains("ticket [masked:pattern]"));
    bo.ok(&["config", "unset", "mask"]);
    assert!(ann.ok(&["erase", "--yes", "Initech"]).contains("until your next `rgt push`"));
    ann.ok(&["config", "set", "mask", "ZX-[0-9]+"]);
    ann.write(".env", "PASSWORD=horse-battery-staple-42\n");
    ann.ok(&["push"]);
    ann.sh("rm .env && rgt daemon stop && rgt push");
    let (reached, _) = host.objects();
    assert!(["Initech", "ZX-4471", "horse-battery"].iter().all(|text| !reached.contains(text)));
    bo.ok(&["pull"]);
    assert_eq!(prompts(&bo, "bill.rs")[0], "bill [erased] under ticket [masked:pattern] with [masked:value]");
    assert!(!keeps(&bo, "Initech"));

    // The same for one who has pulled it.
    bo.ok(&["erase", "--yes", "under ticket"]);
    assert!(!keeps(&bo, "under ticket"));
    bo.ok(&["pull"]);
    assert!(!prompts(&bo, "bill.rs")[0].contains("ticket"));
}

#[test]
fn a_private_remote_holds_the_records_of_public_code() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    let private = host.server.root.join("private.git");
    host.server.sh("git init -q --bare ../private.git");
    for clone in [&ann, &bo] {
        clone.sh(&format!("git remote add records {}", private.display()));
    }
    mixed_session(&ann);
    assert_eq!(ann.json(&["push", "records", "--yes"])["code"], "origin");
    bo.sh("git pull -q && rgt pull records");
    assert_eq!((&*prompts(&bo, "refund.rs")[0], host.refs().len()), ("add a refund in ./refund.rs", 0));
    assert!(!host.server.sh("git -C ../private.git cat-file --batch-all-objects --batch").contains("give_back"));
    assert!(bo.fails(&["pull", "recrods"]).contains("origin, records"));
}

#[test]
fn a_teammates_equal_lines_do_not_publish_a_private_session() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    let common = "// Copyright the authors of this project.\n// Licensed under the usual terms.\n// See the file that has them.\n";
    Agent::start(&ann).prompt("start my secret plan").write("plan.rs", common);
    bo.write("shop.rs", common);
    publish(&bo);
    ann.sh("git pull -q");
    assert!(ann.ok(&["push", "--yes"]).contains("Nothing to share"));
}

#[test]
fn a_value_that_has_left_its_env_file_stays_masked_through_new_patterns_and_erasures() {
    let host = Host::new();
    let ann = host.member("Ann");
    work(&ann, "bill Initech under ticket ZX-4471 with horse-battery-staple-42 today", "bill.rs");
    publish(&ann);
    ann.write(".env", "PASSWORD=horse-battery-staple-42\n");
    ann.sh("rgt push --yes && rm .env && rgt daemon stop");
    ann.sh("rgt config set mask 'ZX-[0-9]+' && rgt push && rgt erase --yes Initech && rgt push");
    assert!(!host.objects().1.contains("horse-battery"));
    assert!(host.objects().0.contains("bill [erased] under ticket [masked:pattern] with [masked:value] today"));
}
