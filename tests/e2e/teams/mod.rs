//! `rgt push`, `rgt pull` and `rgt bundle`, among clones that each have a home and a daemon of their own.

mod bundles;
mod doubts;
mod notes;
mod privacy;
mod remotes;
mod search;
mod together;
mod untrusted;

use std::path::PathBuf;

use serde_json::Value;

use crate::rig::{Agent, Sandbox, column};

const CART: &str =
    "use crate::Item;\n\nfn count(items: &[Item]) -> usize {\n    check(items);\n    items.len()\n}\n\nfn end() {}\n";

/// A hosted repository, and a working copy in which the host merges.
struct Host {
    server: Sandbox,
    url: String,
}

impl Host {
    fn new() -> Self {
        let server = Sandbox::bare();
        let url = format!("file://{}/code.git", server.root.display());
        server.write("cart.rs", CART);
        server.sh(&format!("git init -q --bare ../code.git && git init -q && git remote add origin {url}"));
        server.sh("git add -A && git commit -qm start && git push -q origin main");
        Self { server, url }
    }

    fn folder(&self) -> PathBuf {
        self.server.root.join("code.git")
    }

    /// A clone that regent has never seen.
    fn fresh(&self, name: &str, options: &str) -> Sandbox {
        let clone = Sandbox::bare();
        clone.sh(&format!("git config --global user.name {name} && git clone -q {options} {} .", self.url));
        clone
    }

    fn member(&self, name: &str) -> Sandbox {
        let clone = self.fresh(name, "");
        clone.ok(&["init", "--agent", "claude"]);
        clone
    }

    /// Every object that a new mirror of it gets, and those that a mirror would not.
    fn objects(&self) -> (String, String) {
        let all = "git cat-file --batch-all-objects --batch";
        let mirror =
            format!("rm -rf ../mirror && git clone -q --mirror {} ../mirror && cd ../mirror && {all}", self.url);
        (self.server.sh(&mirror), self.server.sh(&format!("cd ../code.git && {all}")))
    }

    fn refs(&self) -> Vec<String> {
        self.server
            .sh("git -C ../code.git for-each-ref --format='%(refname)' refs/regent")
            .lines()
            .map(String::from)
            .collect()
    }
}

fn publish(clone: &Sandbox) {
    clone.sh("git add -A && git commit -qm work && git push -q origin HEAD");
}

/// One session that writes one file for one prompt. Returns the session's id.
fn work(clone: &Sandbox, prompt: &str, file: &str) -> String {
    let mut agent = Agent::start(clone);
    agent
        .prompt(prompt)
        .write(file, &format!("fn made_in_{}() {{\n    run(\"{file}\");\n}}\n", file.replace('.', "_")));
    agent.stop();
    agent.session
}

fn sessions(clone: &Sandbox) -> Vec<Value> {
    clone.json(&["sessions"])["sessions"].as_array().unwrap().clone()
}

fn prompts(clone: &Sandbox, path: &str) -> Vec<String> {
    column(&clone.blame(path), "prompt").into_iter().map(String::from).collect()
}

/// Whether any file in regent's home holds this, once packs and git's objects are unpacked.
fn keeps(clone: &Sandbox, text: &str) -> bool {
    let fetched = "for git in ../regent/projects/*/exchange; do \
        [ ! -d $git ] || git --git-dir=$git cat-file --batch-all-objects --batch; done";
    let erased = clone.json(&["erase", "--dry-run", text]);
    clone.sh(fetched).contains(text) || erased["texts"] != 0 || erased["waste"] == true
}
