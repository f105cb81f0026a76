//! The daemon killed at random moments under load, and its pack cut at any byte.
//!
//! `FAULT_KILLS`, `FAULT_CUT_STRIDE` and `FAULT_SEED` make these runs longer, or different.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{add_line, calls, hooks_only, project_file};
use crate::rig::{Agent, Sandbox, eventually, setting};

/// Checking takes longer as a history grows, so a long run starts afresh this often.
const KILLS_IN_ONE_STORE: u64 = 20;

/// An agent that edits one file, appends to another through the shell, and remembers what it did.
struct Worker<'a> {
    agent: Agent<'a>,
    name: &'static str,
    calls: Vec<String>,
    prompts: Vec<String>,
}

impl Worker<'_> {
    fn turn(&mut self) {
        let (name, prompt) = (self.name, format!("{} turn {}.", self.name, self.prompts.len()));
        self.calls.push(add_line(&mut self.agent, &format!("{name}.txt"), &prompt));
        self.calls.push(self.agent.bash(&format!("echo '{prompt}' >> {name}.log")).id);
        self.agent.stop();
        self.prompts.push(prompt);
    }

    fn check(&self, sandbox: &Sandbox, steps: &[Value]) {
        let own = Vec::from_iter(steps.iter().filter(|step| step["session"] == self.agent.session));
        assert_eq!(crate::rig::column(own.iter().copied(), "tool_call_id"), self.calls);
        for (at, step) in own.iter().enumerate() {
            assert!(step["outcome"] == "succeeded" && step["prompt"] == self.prompts[at / 2], "{step}");
        }
        assert_eq!(sandbox.authors(&format!("{}.txt", self.name)).split_last().unwrap().1, self.prompts);
        // Commands whose hooks all came late left one change between them, which may stay in doubt.
        for line in sandbox.blame(&format!("{}.log", self.name)) {
            assert!(line["origin"] == "uncertain" || line["prompt"] == line["text"], "{line}");
        }
    }
}

/// Asks without starting one, and is answered while the daemon is still recovering.
fn running_daemon(sandbox: &Sandbox) -> Option<Pid> {
    let mut stream = UnixStream::connect(sandbox.regent_home.join("regentd.sock")).ok()?;
    stream.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"daemon\"}\n").ok()?;
    let answer: Value = serde_json::from_str(&BufReader::new(stream).lines().next()?.ok()?).ok()?;
    Pid::from_raw(answer["result"]["pid"].as_i64()? as i32)
}

/// Kills one daemon after another, each so long after it first answers.
fn kill(sandbox: &Sandbox, delays: &[Duration]) {
    let mut last = None;
    for delay in delays {
        let killed = last;
        eventually(|| {
            last = running_daemon(sandbox);
            last.is_some() && last != killed
        });
        std::thread::sleep(*delay);
        kill_process(last.unwrap(), Signal::KILL).unwrap();
    }
}

#[test]
fn kills_at_random_moments_lose_no_event_and_double_none() {
    let (total, seed) = (setting("FAULT_KILLS", 12), setting("FAULT_SEED", 1));
    let (mut random, mut kills, mut turns) = (StdRng::seed_from_u64(seed), 0, 0);
    while kills < total {
        let barrier = ["auto", "sweep"][(kills / KILLS_IN_ONE_STORE % 2) as usize];
        let files = [("a.txt", "end\n"), ("b.txt", "end\n"), ("a.log", ""), ("b.log", "")];
        let sandbox = Sandbox::configured(&format!("barrier = \"{barrier}\""), &files);
        let mut workers = [("a", hooks_only(&sandbox)), ("b", Agent::start(&sandbox))].map(|(name, agent)| Worker {
            agent,
            name,
            calls: Vec::new(),
            prompts: Vec::new(),
        });
        let last = total.min(kills + KILLS_IN_ONE_STORE);
        while kills < last {
            // A second or third kill falls into the recovery from the one before.
            let count = [1, 1, 2, 3][random.random_range(0..4)].min(last - kills);
            let delays = Vec::from_iter((0..count).map(|_| Duration::from_micros(random.random_range(0..80_000))));
            std::thread::scope(|scope| {
                let killer = std::sync::Arc::new(scope.spawn(|| kill(&sandbox, &delays)));
                for worker in &mut workers {
                    let killer = killer.clone();
                    scope.spawn(move || {
                        while !killer.is_finished() {
                            worker.turn();
                        }
                    });
                }
            });
            kills += count;
            let steps = sandbox.steps();
            workers.iter().for_each(|worker| worker.check(&sandbox, &steps));
            assert_eq!(sandbox.json(&["fsck"])["sound"], true);
        }
        turns += workers.iter().map(|worker| worker.prompts.len()).sum::<usize>();
        println!("seed {seed}: {kills} kills among {} events", turns * 6);
    }
}

/// As a power cut leaves it: the journal is empty, the index is ahead, and the pack ends early or in zeros.
#[test]
fn a_pack_cut_at_any_byte_costs_only_what_follows_the_cut() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (mut agent, pack) = (Agent::start(&sandbox), project_file(&sandbox, "objects/000000.pack"));
    let first = add_line(&mut agent, "a.txt", "Saved");
    sandbox.ok(&["daemon", "stop"]);
    let saved = pack.metadata().unwrap().len();
    let second = add_line(&mut agent, "a.txt", "Cut");
    sandbox.sh("rgt status && rgt daemon stop && cp -R $REGENT_HOME/projects ../whole");
    let (whole, stride) = (std::fs::read(&pack).unwrap(), setting("FAULT_CUT_STRIDE", 199));

    let cuts = (saved + setting("FAULT_SEED", 1) % stride..whole.len() as u64).step_by(stride as usize);
    for cut in cuts.clone() {
        sandbox.sh("rgt daemon stop && rm -r $REGENT_HOME/projects && cp -R ../whole $REGENT_HOME/projects");
        let mut torn = whole[..cut as usize].to_vec();
        torn.resize(if cut % 2 == 0 { whole.len() } else { torn.len() }, 0);
        sandbox.write(&pack, torn);
        // The agent's transcript still has the call.
        assert_eq!(sandbox.authors("a.txt"), ["Saved", "Cut", "baseline"], "cut at {cut}");
        assert_eq!(calls(&sandbox), [first.as_str(), &second], "cut at {cut}");
        assert_eq!(sandbox.json(&["fsck"])["sound"], true, "cut at {cut}");
    }
    println!("{} cuts", cuts.count());
}
