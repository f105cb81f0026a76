//! Random histories with two sessions and a person, on which an operation and its undo must be the identity.
//!
//! `RESTORE_SEED` and `RESTORE_HISTORIES` make the run different, or longer.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::{Picture, numbered, picture};
use crate::rig::{Agent, Rpc, Sandbox, setting};

const NAMES: [&str; 6] = ["a.txt", "b.txt", "src/c.txt", "src/deep/d.txt", "src/deep", "e"];

struct World<'a> {
    sandbox: &'a Sandbox,
    rpc: Rpc,
    agents: [Agent<'a>; 2],
    random: StdRng,
    /// Each call, and the files after it.
    calls: Vec<(String, Picture)>,
    count: u32,
}

/// All that an undo must put back: the files, each one's blame, and each session's ref.
type State = (Picture, BTreeMap<String, Value>, Value);

impl World<'_> {
    fn state(&mut self) -> State {
        let files = picture(&self.sandbox.work);
        let texts = files.iter().filter(|(_, (mode, bytes))| mode.starts_with("100") && !bytes.contains("\\x00"));
        let mut blame = |path| self.rpc.call("blame", json!({"path": self.sandbox.work.join(path), "no_git": true}));
        let blames = texts.map(|(path, _)| (path.display().to_string(), blame(path))).collect();
        let sessions = self.rpc.call("sessions", json!({"cwd": self.sandbox.work}))["sessions"].take();
        let heads = sessions.as_array().unwrap().iter().map(|row| json!([row["session"], row["head"]])).collect();
        (files, blames, heads)
    }

    /// A command that changes one or two files in some way.
    fn command(&mut self) -> String {
        let [name, other] = [(); 2].map(|()| *NAMES.choose(&mut self.random).unwrap());
        let (line, n) = (self.random.random_range(1..12), self.count);
        let is_text = |name: &str| {
            let path = self.sandbox.work.join(name);
            !path.is_symlink() && std::fs::read(path).is_ok_and(|bytes| !bytes.contains(&0))
        };
        // Whatever is in the way goes.
        let clear = |name: &str| match name.rsplit_once('/') {
            Some((folder, _)) if !self.sandbox.work.join(folder).is_dir() => {
                format!("rm -f {folder}; mkdir -p {folder}")
            }
            _ => format!("rm -rf {name}"),
        };
        let sed = |script: String| format!("sed -i.bak '{script}' {name}; rm {name}.bak");
        match self.random.random_range(0..16) {
            0..=3 if is_text(name) => sed(format!("{line}s/^[^\r]*/change {n}./")),
            4 if is_text(name) => sed(format!("{line}d")),
            5 | 6 if is_text(name) => format!("echo 'addition {n}.' >> {name}"),
            7 if is_text(name) => format!("printf 'no end {n}.' >> {name}"),
            8 if is_text(name) => format!("chmod {} {name}", ["755", "644", "600", "700"][line % 4]),
            9 | 10 if is_text(name) && !name.starts_with(other) && !other.starts_with(name) => {
                format!("{}; mv {name} {other}", clear(other))
            }
            11 => format!("rm -rf {name} || true"),
            12 => format!("{}; ln -s nowhere-{n} {name}", clear(name)),
            13 => format!(r"{}; printf '\0binary {n}' > {name}", clear(name)),
            _ => {
                let ending = ["\\n", "\\r\\n"][line % 2];
                format!("{}; printf 'file {n}, line %s.{ending}' 1 2 3 4 5 6 7 8 9 10 11 12 > {name}", clear(name))
            }
        }
    }

    fn work(&mut self) {
        self.count += 1;
        let (command, writer) = (self.command(), self.random.random_range(0..5));
        let Some(agent) = self.agents.get_mut(writer / 2) else {
            self.sandbox.sh(&command);
            self.rpc.call("sessions", json!({"cwd": self.sandbox.work}));
            return;
        };
        if self.random.random_bool(0.4) {
            agent.prompt(&format!("Prompt {}", self.count));
        }
        self.calls.push((agent.bash(&command).id, picture(&self.sandbox.work)));
    }

    /// Whether it was done. A refusal must have changed nothing, and a dry run must foretell the outcome.
    fn operate(&mut self, before: &State) -> bool {
        let Some((step, then)) = self.calls.choose(&mut self.random).cloned() else { return false };
        let later_work = [None, Some("merge"), Some("markers"), Some("overwrite")].choose(&mut self.random).unwrap();
        let scope = ["step", "turn", "session"].choose(&mut self.random).unwrap();
        let method = *["rewind", "rewind", "revert", "revert", "revert", "restore"].choose(&mut self.random).unwrap();
        let is_before = method == "rewind" && self.random.random_bool(0.5);
        let mut request = json!({
            "cwd": self.sandbox.work, "step": step, "id": step, "at": step, "scope": scope, "before": is_before,
            "paths": [self.sandbox.work], "later_work": later_work, "uncertain": "take", "dry_run": true,
        });
        let preview = self.rpc.call(method, request.clone());
        request["dry_run"] = false.into();
        let result = self.rpc.call(method, request.clone());
        println!("{method} {request}: {} {}", result["status"], result["files"]);
        assert_eq!(preview["changes"], result["changes"]);
        let now = self.state();
        if result["status"] != "done" {
            assert_eq!((&now, &preview["status"]), (before, &result["status"]));
            return false;
        }
        let changes = result["changes"].as_array().unwrap();
        let is_listed = |path| changes.iter().any(|change| change["path"] == path || change["renamed_from"] == path);
        let files = |picture: &Picture| {
            Vec::from_iter(picture.clone().into_iter().filter(|(_, (mode, _))| !mode.starts_with('4')))
        };
        for (path, file) in [files(&before.0), files(&now.0)].concat() {
            let is_same = [&before.0, &now.0].iter().all(|side| side.get(&path) == Some(&file));
            assert!(is_same || is_listed(path.to_str().unwrap().to_owned()), "{path:?} is not in {result}");
        }
        if method == "restore" {
            assert!(files(&then).iter().all(|(path, (_, bytes))| now.0[path].1 == *bytes));
        }
        true
    }
}

#[test]
fn an_operation_and_its_undo_are_the_identity() {
    let (first, mut done) = (setting("RESTORE_SEED", 1), 0);
    for seed in first..first + setting("RESTORE_HISTORIES", 4) {
        println!("seed {seed}");
        let (barrier, text) = (["auto", "sweep"][seed as usize % 2], numbered(12));
        let sandbox =
            Sandbox::configured(&format!("barrier = \"{barrier}\""), &[("a.txt", &text), ("src/c.txt", &text)]);
        let agents = [(); 2].map(|()| {
            let mut agent = Agent::start(&sandbox);
            agent.rpc = Some(sandbox.connect());
            agent.prompt("Start");
            agent
        });
        let (rpc, random) = (sandbox.connect(), StdRng::seed_from_u64(seed));
        let mut world = World { sandbox: &sandbox, rpc, agents, random, calls: Vec::new(), count: 0 };
        for _ in 0..5 {
            (0..6).for_each(|_| world.work());
            let mut states = vec![world.state()];
            for _ in 0..4 {
                if world.operate(states.last().unwrap()) {
                    states.push(world.state());
                    done += 1;
                }
            }
            // Now and then the first stays, and becomes part of the history.
            let kept = usize::from(world.random.random_bool(0.3));
            for expected in states.iter().skip(kept).rev().skip(1) {
                let undone = world.rpc.call("undo", json!({"cwd": sandbox.work}));
                assert_eq!(undone["status"], "done", "{undone}");
                assert_eq!(world.state(), *expected);
            }
        }
        sandbox.ok(&["fsck"]);
    }
    println!("{done} operations");
    assert!(done >= 20);
}

#[test]
fn a_lone_session_can_be_rewound_to_each_of_its_steps_in_any_order() {
    let first = setting("RESTORE_SEED", 1);
    for seed in first..first + setting("RESTORE_HISTORIES", 4) / 2 {
        println!("seed {seed}");
        let sandbox = Sandbox::with(&[("a.txt", &numbered(12))]);
        let (rpc, random) = (sandbox.connect(), StdRng::seed_from_u64(seed));
        let agents = [(); 2].map(|()| Agent::start(&sandbox));
        let mut world = World { sandbox: &sandbox, rpc, agents, random, calls: Vec::new(), count: 0 };
        // Only the executable bit of a mode is on record, and no empty folder.
        let recorded = |(files, blames, heads): State| {
            let files = files.into_iter().filter(|(_, (mode, _))| !mode.starts_with('4'));
            (Vec::from_iter(files.map(|(path, (mode, bytes))| (path, mode[..4].to_owned(), bytes))), blames, heads)
        };
        let mut states = Vec::new();
        for round in 0..30 {
            world.count += 1;
            let command = world.command();
            states.push((world.agents[0].prompt(&command).bash(&command).id, recorded(world.state())));
            if round % 3 == 2 {
                let (step, expected) = states.choose(&mut world.random).unwrap();
                let result = world.rpc.call("rewind", json!({"cwd": sandbox.work, "step": step}));
                let log = || sandbox.ok(&["log", "--oneline", "--stat", "-n", "0"]);
                assert!(recorded(world.state()) == *expected, "{}{}", log(), result["obstacles"]);
            }
        }
    }
}
