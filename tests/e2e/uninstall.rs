//! `rgt uninstall`.

use crate::rig::{Agent, Sandbox};

const SETTINGS: &str = "../home/.claude/settings.json";
const THEIRS: &str = "{\n\t\"model\" : \"caf\\u00e9\",\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t\
    {\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n\t\t]\n\t},\n\n\t\"n\": 1.50\n}";

#[test]
fn only_the_hooks_go_and_the_history_stays() {
    let sandbox = Sandbox::bare();
    sandbox.write(SETTINGS, THEIRS);
    sandbox.ok(&["init"]);
    Agent::start(&sandbox).prompt("write").write("a.txt", "a\n");
    assert_eq!(sandbox.json(&["uninstall"])["agents"][0]["hooks"], 12);
    assert_eq!(sandbox.read(SETTINGS), THEIRS);
    sandbox.fails(&["daemon", "status"]);
    assert!(sandbox.ok(&["uninstall"]).contains("none were installed"));
    assert_eq!(sandbox.authors("a.txt"), ["write"]);
}

#[test]
fn purging_with_no_terminal_needs_a_yes() {
    let sandbox = Sandbox::with(&[]);
    Agent::start(&sandbox).prompt("write").write("a.txt", "a\n");
    let settings = sandbox.read(SETTINGS);
    assert!(sandbox.asks(&["uninstall", "--purge"]).contains("cannot be undone"));
    assert_eq!((sandbox.authors("a.txt"), sandbox.read(SETTINGS)), (vec!["write".into()], settings));
}

#[test]
fn purging_deletes_what_is_regents_and_nothing_beside_it() {
    let sandbox = Sandbox::with(&[("a.txt", "a\n")]);
    sandbox.sh("mkdir -p ../other/.regent && cd ../other && touch .regent/theirs ../regent/notes && rgt init");
    assert_eq!(sandbox.json(&["uninstall", "--purge", "--yes"])["purged"], true);
    assert_eq!(
        sandbox.sh("ls -A . ../other/.regent ../regent | xargs"),
        ".: .git a.txt ../other/.regent: theirs ../regent: notes\n"
    );
    assert_eq!(sandbox.read(SETTINGS), "{}\n");
    sandbox.sh("rm ../regent/notes && rgt init && rgt uninstall --purge -y && rgt uninstall --purge -y");
    assert!(!sandbox.regent_home.exists());
}

#[test]
fn purging_a_shared_home_spares_files_in_folders_of_the_same_names() {
    let sandbox = Sandbox::with(&[]);
    sandbox.sh("cd ../regent && mkdir projects/thesis && touch projects/thesis/one.tex logs/app.log");
    sandbox.ok(&["uninstall", "--purge", "--yes"]);
    assert_eq!(
        sandbox.sh("cd ../regent && find . -type f | sort | xargs"),
        "./logs/app.log ./projects/thesis/one.tex\n"
    );
}

#[test]
fn settings_that_cannot_be_read_stop_it_before_anything_goes() {
    let sandbox = Sandbox::with(&[]);
    let broken = format!("// mine\n{}", sandbox.read(SETTINGS));
    sandbox.write(SETTINGS, &broken);
    assert!(sandbox.fails(&["uninstall", "--purge", "--yes"]).contains("line 1, column 1"));
    assert_eq!(sandbox.read(SETTINGS), broken);
    sandbox.ok(&["daemon", "status"]);
}

#[test]
fn one_agents_bad_settings_leave_only_its_own_hooks_and_the_history() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ok(&["init", "--agent", "gemini"]);
    let sound = sandbox.read(SETTINGS);
    sandbox.write(SETTINGS, format!("// mine\n{sound}"));
    assert!(sandbox.fails(&["uninstall", "--purge", "--yes"]).contains("run `rgt uninstall` again"));
    assert_eq!(sandbox.read("../home/.gemini/settings.json"), "{}\n");
    assert!(sandbox.work.join(".regent/id").exists());

    sandbox.write(SETTINGS, sound);
    assert_eq!(sandbox.json(&["uninstall", "--purge", "--yes"])["purged"], true);
}
