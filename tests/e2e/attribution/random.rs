//! Random interleavings of three sessions, a person and git, against a model that knows each line's author.

use std::cell::Cell;
use std::ops::Range;

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use serde_json::json;

use super::model::{Author, Line, Model, Tally, text_of};
use crate::rig::{Agent, Call, Rpc, Sandbox};

const EPISODE: u64 = 250;
const BRANCHES: [&str; 3] = ["main", "left", "right"];
const COMMIT: &str = "git add -A && git commit -q --allow-empty -m work";
/// Keeps both sides of each conflict, until the operation is over.
const RESOLVE: &str = "while test -n \"$(git ls-files -u)\"; do sed -i '/^[<=>]\\{7\\}/d' *.py; git add -A; \
    if test -d .git/rebase-merge; then git rebase --continue || true; else git commit -q --allow-empty -m resolved; fi; done";

/// `ACTIONS=100000 cargo test --release --test e2e wrong_author -- --nocapture` is the long run. `SEED` is the first episode's.
#[test]
fn no_distinctive_line_goes_to_the_wrong_author() {
    let number = |name, default| std::env::var(name).map_or(default, |value| value.parse::<u64>().unwrap());
    let (first, episodes) = (number("SEED", 0), number("ACTIONS", 2 * EPISODE).div_ceil(EPISODE));
    let mut tallies = [Tally::default(); 2];
    for seed in first..first + episodes {
        let sandbox = Sandbox::configured(if seed % 2 == 0 { "" } else { "barrier = \"sweep\"" }, &[]);
        let mut play = Play::new(&sandbox, seed);
        for _ in 0..EPISODE {
            play.act();
            if play.rng.random_ratio(1, 5) {
                play.check(&mut tallies, seed);
            }
        }
    }
    println!("distinctive lines: {}\ncommon lines: {}", tallies[0], tallies[1]);
    assert!(tallies[0].right > 0 && tallies[0].wrong == 0);
}

/// What a call will do when it is let finish.
enum Deed {
    /// Puts these lines in the place of one line.
    Edit {
        file: String,
        old: String,
        new: Vec<String>,
    },
    Sed {
        file: String,
        old: String,
        new: String,
    },
    Append {
        file: String,
        text: String,
    },
    /// A slow program that regent knows nothing of.
    Opaque {
        file: String,
        text: String,
    },
    Nothing,
}

struct Play<'a> {
    sandbox: &'a Sandbox,
    rng: StdRng,
    model: Model,
    agents: Vec<(Agent<'a>, Option<(Call, Deed)>)>,
    rpc: Rpc,
    trace: Vec<String>,
    has_failed: Cell<bool>,
}

impl<'a> Play<'a> {
    fn new(sandbox: &'a Sandbox, seed: u64) -> Self {
        let agent = |_| {
            let mut agent = Agent::start(sandbox);
            agent.rpc = Some(sandbox.connect());
            agent.prompt("Begin");
            (agent, None)
        };
        let (rng, agents) = (StdRng::seed_from_u64(seed), (0..3).map(agent).collect());
        let mut play = Self {
            sandbox,
            rng,
            model: Model::default(),
            agents,
            rpc: sandbox.connect(),
            trace: Vec::new(),
            has_failed: Cell::new(false),
        };
        for name in ["a.py", "b.py", "c.py"] {
            let texts = (0..8).map(|_| play.model.distinctive(&mut play.rng)).collect();
            play.model.files.insert(name.into(), Vec::new());
            play.splice(name, 0..0, texts, Author::Person);
            play.save(name);
        }
        sandbox.sh(&format!("{COMMIT} && git branch left && git branch right"));
        play
    }

    fn splice(&mut self, file: &str, range: Range<usize>, texts: Vec<String>, author: Author) {
        let lines = texts.into_iter().map(|text| Line { text, author: author.clone() });
        self.model.files.get_mut(file).unwrap().splice(range, lines);
    }

    fn save(&self, file: &str) {
        self.sandbox.write(file, text_of(&self.model.files[file]));
    }

    /// The one line of the file that has this text.
    fn find(&self, file: &str, text: &str) -> Option<usize> {
        let mut found = self.model.files.get(file)?.iter().enumerate().filter(|(_, line)| line.text.trim() == text);
        found.next().filter(|_| found.next().is_none()).map(|(at, _)| at)
    }

    /// A distinctive line. By rule 4, a running `sed` owns its whole file, so others keep out of that.
    fn pick(&mut self) -> Option<(String, usize, String)> {
        let is_taken = |file: &String| {
            self.agents.iter().any(|agent| matches!(&agent.1, Some((_, Deed::Sed { file: own, .. })) if own == file))
        };
        let (file, lines) = self.model.files.iter().filter(|(file, _)| !is_taken(file)).choose(&mut self.rng)?;
        let text = lines.iter().filter(|line| line.is_distinctive()).choose(&mut self.rng)?.text.trim().to_owned();
        Some((file.clone(), self.find(file, &text)?, text))
    }

    fn act(&mut self) {
        let who = self.rng.random_range(0..self.agents.len());
        let done = match self.rng.random_range(0..100) {
            0..20 => self.type_in(),
            _ if self.agents[who].1.is_some() => self.finish(who),
            20..72 => self.begin(who),
            72..78 => {
                self.agents[who].0.stop();
                self.agents[who].0.prompt("Go on");
                Some(())
            }
            78..82 => self.move_block(who),
            82..86 => self.rearrange(who),
            _ => self.git(who),
        };
        if done.is_none() {
            self.git(who);
        }
    }

    fn type_in(&mut self) -> Option<()> {
        let (file, at, _) = self.pick()?;
        let (texts, removed) = (self.model.texts(&mut self.rng), self.rng.random_range(0..3));
        self.trace.push(format!("person at {file}:{at} removes {removed}, types {texts:?}"));
        let end = (at + 1 + removed).min(self.model.files[&file].len());
        self.splice(&file, at + 1..end, texts, Author::Person);
        self.save(&file);
        Some(())
    }

    fn begin(&mut self, who: usize) -> Option<()> {
        let (file, _, old) = self.pick()?;
        let (text, mut texts) = (self.model.distinctive(&mut self.rng), self.model.texts(&mut self.rng));
        let is_alone = self.agents.iter().all(|agent| agent.1.is_none());
        let agent = &mut self.agents[who].0;
        let (call, deed) = match self.rng.random_range(0..20) {
            kind @ 0..13 => {
                if kind < 7 {
                    texts.insert(0, old.clone());
                }
                (agent.begin_edit(&file, &old, &texts.join("\n")), Deed::Edit { file, old, new: texts })
            }
            13..16 if is_alone => {
                (agent.begin_bash(&format!("sed -i 's/{old}/{text}/' {file}")), Deed::Sed { file, old, new: text })
            }
            13..18 => (agent.begin_bash(&format!("echo '{text}' >> {file}")), Deed::Append { file, text }),
            18 => (agent.begin_bash("make"), Deed::Opaque { file, text }),
            _ => (agent.begin_bash("git diff | grep -c load"), Deed::Nothing),
        };
        self.trace.push(format!("agent {who} begins {} {}", call.id, call.input));
        self.agents[who].1 = Some((call, deed));
        if self.rng.random_bool(0.6) { self.finish(who) } else { Some(()) }
    }

    fn finish(&mut self, who: usize) -> Option<()> {
        let (call, deed) = self.agents[who].1.take()?;
        let author = Author::Call(call.id.clone());
        self.trace.push(format!("agent {who} finishes {}", call.id));
        match deed {
            Deed::Edit { file, old, mut new } if let Some(at) = self.find(&file, &old) => {
                new[0] = self.model.files[&file][at].text.replace(&old, &new[0]);
                let kept = usize::from(new[0].trim() == old);
                self.splice(&file, at + kept..at + 1, new.split_off(kept), author);
                self.agents[who].0.finish_edit(&call);
            }
            Deed::Sed { file, old, new } if let Some(at) = self.find(&file, &old) => {
                self.splice(&file, at..at + 1, vec![self.model.files[&file][at].text.replace(&old, &new)], author);
                self.agents[who].0.finish_bash(&call, 1500);
            }
            Deed::Append { file, text } | Deed::Opaque { file, text }
                if let Some(end) = self.model.files.get(&file).map(Vec::len) =>
            {
                self.splice(&file, end..end, vec![text], author);
                self.save(&file);
                self.agents[who].0.end(&call, json!({"tool_response": {"stdout": ""}, "duration_ms": 5000}));
            }
            _ => self.agents[who].0.end(&call, json!({"error": "it did not work", "duration_ms": 5000})),
        }
        Some(())
    }

    /// Cuts a block and pastes it elsewhere: a person in one go, or an agent with two edits in either order.
    fn move_block(&mut self, who: usize) -> Option<()> {
        let ((from, start, _), (to, at, anchor)) = (self.pick()?, self.pick()?);
        let block = self.model.files[&from].get(start..start + 4)?.to_vec();
        let is_whole = |line: &&Line| {
            line.is_distinctive() && self.model.files[&to].iter().all(|other| other.text.trim() != line.text.trim())
        };
        (from != to && block.iter().filter(is_whole).count() >= 3).then_some(())?;
        let (text, way) = (text_of(&block), self.rng.random_range(0..3));
        self.trace.push(format!("move {way} by {who} of {from}:{start} to {to}:{at}"));
        // A block that is also edited before a barrier sees it may no longer have three lines in a row.
        self.pause();
        self.model.files.get_mut(&from)?.drain(start..start + 4);
        self.model.files.get_mut(&to)?.splice(at + 1..at + 1, block);
        let mut edits =
            [(&from, text.clone(), String::new()), (&to, format!("{anchor}\n"), format!("{anchor}\n{text}"))];
        edits.rotate_left(way % 2);
        for (file, old, new) in edits {
            if way == 2 { self.save(file) } else { drop(self.agents[who].0.edit(file, &old, &new)) }
        }
        self.pause();
        Some(())
    }

    /// Re-indents or renames a file.
    fn rearrange(&mut self, who: usize) -> Option<()> {
        let ((file, ..), name) = (self.pick()?, format!("f{}.py", self.trace.len()));
        let mut lines = self.model.files.remove(&file)?;
        let (name, command) = if self.rng.random_ratio(1, 4) {
            (name.clone(), format!("mv {file} {name}"))
        } else {
            lines.iter_mut().filter(|line| !line.text.is_empty()).for_each(|line| line.text.insert(0, ' '));
            (file.clone(), format!("sed -i 's/^./ &/' {file}"))
        };
        self.model.files.insert(name, lines);
        self.run(who, &command);
        Some(())
    }

    fn run(&mut self, who: usize, command: &str) {
        let by_agent = self.rng.random() && self.agents[who].1.is_none();
        self.trace.push(format!("{} runs {command:.80}", if by_agent { "an agent" } else { "the person" }));
        if by_agent {
            self.agents[who].0.bash(command);
        } else {
            self.sandbox.command("sh").args(["-c", command]).output().unwrap();
        }
    }

    fn git(&mut self, who: usize) -> Option<()> {
        self.agents.iter().all(|agent| !matches!(agent.1, Some((_, Deed::Sed { .. })))).then_some(())?;
        let other = *BRANCHES.choose(&mut self.rng)?;
        let commands: Vec<String> = match self.rng.random_range(0..12) {
            0 => vec![COMMIT.into()],
            1 => vec!["git add -A && git commit -q --amend --allow-empty -m amended".into()],
            2 => vec!["git stash -qu".into(), "git stash pop -q".into()],
            3 => vec!["git checkout -q -- .".into()],
            4 => vec![COMMIT.into(), "git revert --no-edit HEAD".into()],
            5 => vec![COMMIT.into(), format!("git merge --no-edit {other}"), RESOLVE.into()],
            6 => vec![COMMIT.into(), format!("git rebase {other}"), RESOLVE.into()],
            7 => vec![COMMIT.into(), format!("git cherry-pick {other}"), format!("{RESOLVE}; git cherry-pick --quit")],
            8 => vec![COMMIT.into(), format!("git merge --squash {other}"), RESOLVE.into()],
            9 => vec![COMMIT.into(), format!("git reset -q --hard {other}")],
            _ => vec![COMMIT.into(), format!("git switch -q {other}")],
        };
        // A line that no barrier has seen before git takes it away was never recorded.
        self.pause();
        self.model.remember();
        commands.iter().for_each(|command| self.run(who, command));
        self.model.reload(self.sandbox);
        Some(())
    }

    /// Stands for the moment after which the watcher runs a barrier by itself.
    fn pause(&mut self) {
        self.rpc.call("sessions", json!({"cwd": self.sandbox.work}));
    }

    fn explain(&self, line: &Line, step: &str) {
        let last_check = self.trace.iter().rposition(|action| action == "check").unwrap_or(0);
        let matters = |at: &usize| *at > last_check || self.trace[*at].contains(line.text.trim());
        (0..self.trace.len()).filter(matters).for_each(|at| println!("  {at}: {}", self.trace[at]));
        println!("{}{}", self.sandbox.ok(&["show", step]), self.sandbox.ok(&["log", "--oneline"]));
    }

    fn check(&mut self, tallies: &mut [Tally; 2], seed: u64) {
        for (file, lines) in &self.model.files {
            let blame = self.rpc.call("blame", json!({"path": self.sandbox.work.join(file), "no_git": true}));
            let runs = blame["runs"].as_array().unwrap().iter();
            let blamed: Vec<_> =
                runs.flat_map(|run| run["text"].as_array().unwrap().iter().map(move |text| (text, run))).collect();
            assert_eq!(
                blamed.iter().map(|(text, _)| text.as_str().unwrap()).collect::<Vec<_>>(),
                Vec::from_iter(lines.iter().map(|line| &line.text))
            );
            for (line, (_, run)) in lines.iter().zip(blamed) {
                let cause = &blame["causes"][run["cause"].as_u64().unwrap() as usize];
                let is_good = tallies[usize::from(!line.is_distinctive())].count(&line.author, cause);
                if !is_good && line.is_distinctive() && cause["origin"] != "baseline" && !self.has_failed.replace(true)
                {
                    println!(
                        "seed {seed}: {file}: {line:?} is blamed on {} {}",
                        cause["origin"], cause["tool_call_id"]
                    );
                    self.explain(line, cause["step"].as_str().unwrap());
                }
            }
        }
        self.trace.push("check".into());
    }
}
