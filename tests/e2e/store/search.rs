//! The search index: what it must not hold, and how it is checked and made again.

use super::{AT_ONCE, configure, folder, holds, piped, quit};
use crate::rig::{Agent, Sandbox, column, eventually};
use crate::search::{found, hits};

/// The index keeps a word without what it shares with the one before, and no more than its start.
fn holds_token(sandbox: &Sandbox, word: &str) -> bool {
    holds(sandbox, &word[3..12])
}

#[test]
fn no_token_outlives_erase_or_gc() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("tell ZYZZOGETONUS of it").say("Told ZYZZOGETONUS and QUETZALCOATL.");
    agent.write("a.py", "name = 'ZYZZOGETONUS'\n");
    agent.write("a.py", "name = None\n");
    quit(agent);
    assert_eq!(found(&sandbox, &["zyzzogetonus"]).len(), 3);
    assert!(holds_token(&sandbox, "zyzzogetonus"));

    assert!(piped(&sandbox, &["erase", "--yes"], "ZYZZOGETONUS").status.success());
    assert!(!holds_token(&sandbox, "zyzzogetonus"));
    assert_eq!(
        (found(&sandbox, &["zyzzogetonus"]), found(&sandbox, &["tell"])),
        (vec![], vec!["prompt: tell [erased] of it".to_owned()])
    );
    assert!(!holds_token(&sandbox, "zyzzogetonus") && holds_token(&sandbox, "quetzalcoatl"));

    sandbox.sh("rm a.py");
    configure(&sandbox, &format!("gc_session_days = {AT_ONCE}"));
    sandbox.ok(&["gc"]);
    assert_eq!(found(&sandbox, &["quetzalcoatl"]), [""; 0]);
    assert!(!holds_token(&sandbox, "quetzalcoatl"));
}

#[test]
fn a_secret_in_a_snapshot_is_neither_indexed_nor_shown() {
    let sandbox = Sandbox::with(&[(".gitignore", ".env\n")]);
    sandbox.write(".env", "API_TOKEN=XYLOPHONIST77QUARTZ\n");
    let code = "connect(host, port, 'XYLOPHONIST77QUARTZ')\n";
    Agent::start(&sandbox).prompt("connect").write("a.py", code);
    for _ in 0..2 {
        assert_eq!(found(&sandbox, &["host"]), ["code: connect(host, port, '[masked:value]')"]);
        assert_eq!(column(&hits(&sandbox, &["find", code]), "text"), ["connect(host, port, '[masked:value]')"]);
        // A right guess gets the same answer as a wrong one.
        assert_eq!(hits(&sandbox, &["find", code]), hits(&sandbox, &["find", &code.replace("QUARTZ", "TOPAZE")]));
        assert!(found(&sandbox, &["xylophonist"]).is_empty() && !holds_token(&sandbox, "xylophonist77quartz"));
        sandbox.ok(&["daemon", "stop"]);
        sandbox.ok(&["reindex"]);
    }
    configure(&sandbox, "mask = ['host']");
    assert_eq!(found(&sandbox, &["host"]), [""; 0]);
}

#[test]
fn what_becomes_a_secret_later_leaves_the_index() {
    let sandbox = Sandbox::with(&[(".gitignore", ".env\n")]);
    let is_indexed = |word: &str| {
        sandbox.ok(&["daemon", "stop"]);
        let files = ["search.db", "search.db-wal"].map(|name| std::fs::read(folder(&sandbox).join(name)));
        files.iter().flatten().any(|bytes| bytes.windows(9).any(|part| part == &word.as_bytes()[3..12]))
    };
    let mut agent = Agent::start(&sandbox);
    agent.prompt("connect with XYLOPHONIST77QUARTZ").say("To ZYZZOGETONUS, by QUETZALCOATL.").stop();
    assert_eq!(found(&sandbox, &["connect"]).len(), 1);
    assert!(is_indexed("xylophonist77quartz") && is_indexed("zyzzogetonus"));

    sandbox.write(".env", "API_TOKEN=XYLOPHONIST77QUARTZ\n");
    assert_eq!(found(&sandbox, &["connect"]), ["prompt: connect with [masked:value]"]);
    assert!(!is_indexed("xylophonist77quartz") && is_indexed("zyzzogetonus"));
    configure(&sandbox, "mask = ['ZYZZ[A-Z]+']");
    assert_eq!(found(&sandbox, &["quetzalcoatl"]).len(), 1);
    assert!(!is_indexed("zyzzogetonus") && is_indexed("quetzalcoatl"));

    // Neither a restart nor a secret that it never had is a reason to make it again.
    let kept = std::fs::File::open(folder(&sandbox).join("search.db")).unwrap();
    sandbox.write(".env", "API_TOKEN=XYLOPHONIST77QUARTZ\nDB_PASSWORD=NEVERSAID99TOPAZE\n");
    assert_eq!(found(&sandbox, &["connect"]).len(), 1);
    assert_eq!(std::os::unix::fs::MetadataExt::nlink(&kept.metadata().unwrap()), 1);
}

#[test]
fn the_index_is_made_unasked_checked_and_made_again() {
    let sandbox = Sandbox::with(&[]);
    let (mut agent, file) = (Agent::start(&sandbox), folder(&sandbox).join("search.db"));
    agent.prompt("first AXOLOTLARIUM").stop();
    eventually(|| holds_token(&sandbox, "axolotlarium"));
    let expected = ["prompt: first AXOLOTLARIUM"];

    sandbox.ok(&["daemon", "stop"]);
    std::fs::write(&file, "no database".repeat(1000)).unwrap();
    assert_eq!(found(&sandbox, &["axolotl"]), expected);

    // Another store's index, which is sound in itself.
    let other = Sandbox::with(&[]);
    Agent::start(&other).prompt("x");
    other.ok(&["search", "x"]);
    [&other, &sandbox].iter().for_each(|sandbox| drop(sandbox.ok(&["daemon", "stop"])));
    std::fs::copy(folder(&other).join("search.db"), &file).unwrap();
    let fsck = sandbox.rgt(&["fsck"]);
    assert!(!fsck.status.success() && String::from_utf8_lossy(&fsck.stdout).contains("the search index"));
    sandbox.ok(&["reindex"]);
    sandbox.ok(&["fsck"]);
    assert_eq!(found(&sandbox, &["axolotl"]), expected);
}

#[test]
fn doctor_shows_that_the_index_cannot_be_written() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["daemon", "stop"]);
    let file = folder(&sandbox).join("search.db");
    sandbox.sh(&format!("rm -f '{0}' && mkdir '{0}'", file.display()));
    sandbox.ok(&["daemon", "start"]);
    Agent::start(&sandbox).prompt("write").write("a.py", "x = 1\n");
    eventually(|| String::from_utf8_lossy(&sandbox.rgt(&["doctor"]).stdout).contains("the search index cannot be"));
    assert_eq!(sandbox.steps().len(), 1);
}
