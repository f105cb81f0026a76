//! Which files are recorded: those that git lists, less `.regentignore` and dependency folders.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, eventually};

/// Asks for the count first, which names no file: the barrier has to find each change by itself.
#[track_caller]
fn agrees_with_git(sandbox: &Sandbox) {
    let names = |script| BTreeSet::from_iter(sandbox.sh(script).split_terminator('\0').map(String::from));
    let listed = names("git ls-files -zco --exclude-standard");
    let count = sandbox.json(&["status"])["files"].take();
    let mut recorded = names("git ls-files -zco");
    let mut rpc = sandbox.connect();
    recorded.retain(|name| {
        let params = json!({"path": sandbox.work.join(name), "no_git": true});
        rpc.send(json!({"jsonrpc": "2.0", "id": 1, "method": "blame", "params": params}).to_string());
        rpc.receive().get("result").is_some()
    });
    assert_eq!(recorded, listed);
    assert_eq!(count, listed.len());
}

/// A file that appears along with a change of rules is taken for new, unless a barrier ran a clock tick after it.
fn let_age(sandbox: &Sandbox, name: &str) {
    let written = sandbox.work.join(name).metadata().unwrap().modified().unwrap();
    eventually(|| written.elapsed().is_ok_and(|age| age.as_millis() > 20));
}

fn touch(sandbox: &Sandbox, names: &str) {
    names.split('|').for_each(|name| sandbox.write(name, format!("{name}\n")));
}

#[test]
fn patterns_mean_what_they_mean_to_git() {
    let rules = "# comment\n*.log\n!keep.log\n/top\nbuild/\n!build/back\ndocs/**/draft\n\\#hash\n\\!bang\ntrail  \n\
        space\\ \n{a,b}\nx[0-9]\ny[!0-9]\nq?\nonly/*\n!only/this\n[unclosed\nfile-only/\n lead\ntab\t\nup[[:upper:]]\n\
        z[]]\nend\\\n";
    Sandbox::with_each_barrier(
        &[(".gitignore", rules), ("sub/.gitignore", "\u{feff}!*.log\r\n/local\r\n")],
        |sandbox| {
            touch(
                sandbox,
                "a.log|keep.log|sub/a.log|top|sub/top|build/back|sub/build/x|docs/draft|docs/a/b/draft|#hash",
            );
            touch(sandbox, "!bang|trail|space |space|{a,b}|a|x1|xa|y1|ya|q1|q|only/this|only/that|[unclosed|file-only");
            touch(sandbox, "sub/local|sub/deep/local|local|.hidden| lead|lead|A.LOG|tab|tab\t|upA|upa|z]|end|end\\");
            agrees_with_git(sandbox);
        },
    );
}

#[test]
fn a_tracked_file_is_recorded_though_ignored() {
    Sandbox::with_each_barrier(&[(".gitignore", "*.log\nout/\n")], |sandbox| {
        touch(sandbox, "a.log|b.log|out/deep/kept|out/deep/other");
        let_age(sandbox, "out/deep/other");
        agrees_with_git(sandbox);
        sandbox.sh("git add -f a.log out/deep/kept");
        agrees_with_git(sandbox);
        Agent::start(sandbox).prompt("Append").bash("echo more >> out/deep/kept");
        assert_eq!(sandbox.authors("out/deep/kept"), ["baseline", "Append"]);
        sandbox.sh("git rm -qf --cached a.log out/deep/kept");
        agrees_with_git(sandbox);
    });
}

#[test]
fn rules_outside_the_tree_count_and_may_change() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        touch(sandbox, "a.one|a.two|a.three|d/a.one");
        for script in [
            "mkdir -p .git/info && echo '*.one' >> .git/info/exclude",
            "mkdir -p ~/.config/git && echo '*.two' > ~/.config/git/ignore",
            "echo '*.three' > ~/mine && git config --global core.excludesFile '~/mine'",
            "echo '!a.three' >> .git/info/exclude",
            ": > .git/info/exclude && git config core.excludesFile nowhere",
        ] {
            sandbox.sh(script);
            agrees_with_git(sandbox);
        }
    });
}

#[test]
fn a_file_that_the_rules_shut_out_and_let_in_again_keeps_its_authors() {
    Sandbox::with_each_barrier(&[], |sandbox| {
        Agent::start(sandbox).prompt("Write").write("d/e/a.txt", "a\n");
        let_age(sandbox, "d/e/a.txt");
        for script in ["echo d > .gitignore", ": > .gitignore", "echo '*.txt' > d/.gitignore", "rm d/.gitignore"] {
            sandbox.sh(script);
            agrees_with_git(sandbox);
        }
        assert_eq!(sandbox.authors("d/e/a.txt"), ["Write"]);
        assert_eq!(sandbox.json(&["log", "d/e/a.txt"])["steps"].as_array().unwrap().len(), 1);
    });
}

#[test]
fn regentignore_is_read_with_any_line_ending() {
    for rules in ["# mine\ra\rb\r", "\u{feff}a\r\nb\r\n", "a\nb"] {
        let sandbox = Sandbox::with(&[(".regentignore", rules), ("a", "a\n"), ("b", "b\n"), ("c", "c\n")]);
        assert_eq!(sandbox.json(&["status"])["files"], 2, "{rules:?}");
    }
}

#[test]
fn regentignore_shuts_out_even_tracked_files() {
    let files =
        [(".regentignore", "data/\n*.csv\n!keep.csv\n"), ("data/a", "a\n"), ("b.csv", "b\n"), ("keep.csv", "k\n")];
    Sandbox::with_each_barrier(&files, |sandbox| {
        let_age(sandbox, "data/a");
        Agent::start(sandbox).prompt("Write").write("b.csv", "new\n");
        assert_eq!(sandbox.steps()[0]["files"], json!([]));
        assert_eq!(sandbox.json(&["status"])["files"], 2);
        assert!(sandbox.fails(&["blame", "data/a"]).contains(".regentignore"));
        sandbox.sh("rm .regentignore");
        assert_eq!(sandbox.authors("data/a"), ["baseline"]);
    });
}

#[test]
fn dependency_folders_are_left_out_unless_tracked() {
    Sandbox::with_each_barrier(&[("vendored/node_modules/a.js", "a\n")], |sandbox| {
        touch(sandbox, "node_modules/b.js|pkg/__pycache__/c.pyc");
        sandbox.sh("mkdir -p ../env/lib && touch ../env/pyvenv.cfg ../env/lib/d.py && mv ../env .");
        assert_eq!(sandbox.json(&["status"])["files"], 1);
        assert_eq!(sandbox.steps(), [] as [Value; 0]);
        assert_eq!(sandbox.authors("vendored/node_modules/a.js"), ["baseline"]);
    });
}
