//! `rgt config`, and a daemon that follows the file.

use serde_json::json;

use crate::rig::{Agent, Sandbox};

fn file(sandbox: &Sandbox) -> String {
    sandbox.read(sandbox.ok(&["config", "path"]).trim())
}

#[test]
fn changes_keep_comments_and_start_no_daemon() {
    let sandbox = Sandbox::bare();
    assert_eq!(sandbox.ok(&["config", "get", "barrier"]), "auto\n");
    sandbox.write("../regent/config.toml", "# mine\nmax_file_mb   = 5  # small disk\n\n# more\nbarrier = 'sweep'\n");
    sandbox.ok(&["config", "set", "max_file_mb", "20"]);
    sandbox.ok(&["config", "set", "mask", "[0-9]{9}", r"acme_\w+"]);
    sandbox.ok(&["config", "unset", "barrier"]);
    assert_eq!(
        file(&sandbox),
        "# mine\nmax_file_mb   = 20  # small disk\n\n# more\nmask = [\"[0-9]{9}\", 'acme_\\w+']\n"
    );
    let setting = json!({"key": "max_file_mb", "value": 20, "default": 10, "set": true});
    assert_eq!(sandbox.json(&["config", "get", "max_file_mb"]), setting);
    assert!(sandbox.json(&["config"])["settings"].as_array().unwrap().contains(&setting));
    sandbox.fails(&["daemon", "status"]);
}

#[test]
fn what_the_daemon_would_refuse_is_not_written() {
    let sandbox = Sandbox::bare();
    sandbox.ok(&["config", "set", "barrier", "sweep"]);
    for (key, value, why) in [
        ("barrier", "fast", "expected `auto` or `sweep`"),
        ("max_file_mb", "999", "a whole number from 0 to 255"),
        ("idle_minutes", "-1", "must be from 0"),
        ("idle_minutes", "nan", "must be from 0"),
        ("mask", "(", "unclosed group"),
        ("colour", "red", "the settings are: annotate, audit_ignore, "),
    ] {
        let said = sandbox.fails(&["config", "set", key, value]);
        assert!(said.contains(why), "{said}");
    }
    assert_eq!(file(&sandbox), "barrier = \"sweep\"\n");

    sandbox.write("../regent/config.toml", "colour = 1\n");
    assert!(sandbox.fails(&["config", "list"]).contains("colour"));
    sandbox.ok(&["config", "unset", "colour"]);
    assert_eq!(file(&sandbox), "");
}

#[test]
fn a_running_daemon_takes_up_each_change() {
    let sandbox = Sandbox::with(&[]);
    let (daemon, mut agent) = (sandbox.daemon(), Agent::start(&sandbox));
    sandbox.ok(&["config", "set", "mask", "acme-[0-9]+"]);
    agent.prompt("use acme-123").write("a.txt", "a\n");
    assert_eq!(sandbox.authors("a.txt"), ["use [masked:pattern]"]);

    sandbox.ok(&["config", "set", "max_file_mb", "1"]);
    sandbox.write("large.txt", "x".repeat(2 << 20));
    assert!(sandbox.fails(&["blame", "large.txt"]).contains("over 1 MB"));
    sandbox.ok(&["config", "unset", "max_file_mb"]);
    assert_eq!(sandbox.blame("large.txt").len(), 1);

    for by_hand in ["barrier = 'sweep'", "a mistake"] {
        sandbox.write("../regent/config.toml", by_hand);
        assert_eq!(sandbox.json(&["status"])["sweep"], "config.toml asks for it");
    }
    assert_eq!(sandbox.daemon(), daemon);
}
