//! A workspace in which the author of every line is known, and a tally of how blame agrees.

use std::collections::{BTreeMap, HashMap};

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use serde_json::Value;

use crate::rig::Sandbox;

const WORDS: [&str; 8] = ["load", "parse", "merge", "scale", "index", "flush", "retry", "route"];
/// Lines that say nothing of their author: trivial ones, and ordinary ones that everybody repeats.
const COMMON: [&str; 6] = ["}", "", "return", "else:", "count += 1", "log.debug('done')"];

#[derive(Clone, Debug, PartialEq)]
pub enum Author {
    Person,
    Call(String),
    /// A common line that a merge brought, where even the model cannot tell which it is.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    pub author: Author,
}

impl Line {
    pub fn is_distinctive(&self) -> bool {
        self.text.contains("_m")
    }
}

pub fn text_of(lines: &[Line]) -> String {
    lines.iter().map(|line| format!("{}\n", line.text)).collect()
}

/// A common line is told by the distinctive line above it, its distance from that, and its text.
type Position = (String, usize, String);

fn positions(lines: &[Line]) -> Vec<Position> {
    let (mut above, mut distance) = (String::new(), 0);
    let mut position = |line: &Line| {
        (above, distance) =
            if line.is_distinctive() { (line.text.trim().into(), 0) } else { (above.clone(), distance + 1) };
        (above.clone(), distance, line.text.trim().to_owned())
    };
    lines.iter().map(&mut position).collect()
}

#[derive(Default)]
pub struct Model {
    pub files: BTreeMap<String, Vec<Line>>,
    /// Who has had a line at each position. Where that is more than one, git can bring back any.
    past: HashMap<Position, Author>,
    count: usize,
}

impl Model {
    pub fn distinctive(&mut self, rng: &mut StdRng) -> String {
        self.count += 1;
        let [a, b, c] = [(); 3].map(|()| WORDS.choose(rng).unwrap());
        format!("{a}_m{0}x = {b}({c}_m{0}x)", self.count)
    }

    pub fn texts(&mut self, rng: &mut StdRng) -> Vec<String> {
        let count = rng.random_range(1..=4);
        (0..count)
            .map(|_| if rng.random_bool(0.6) { self.distinctive(rng) } else { (*COMMON.choose(rng).unwrap()).into() })
            .collect()
    }

    /// Call before git runs.
    pub fn remember(&mut self) {
        for lines in self.files.values() {
            for (position, line) in positions(lines).into_iter().zip(lines) {
                let known = self.past.entry(position).or_insert(line.author.clone());
                if *known != line.author {
                    *known = Author::Unknown;
                }
            }
        }
    }

    /// Takes the files as git has left them.
    pub fn reload(&mut self, sandbox: &Sandbox) {
        let names =
            std::fs::read_dir(&sandbox.work).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let before = std::mem::take(&mut self.files);
        for name in names.filter(|name| name.ends_with(".py")) {
            let text = sandbox.read(&name);
            let mut lines: Vec<Line> =
                text.lines().map(|text| Line { text: text.into(), author: Author::Unknown }).collect();
            for (position, line) in positions(&lines).iter().zip(&mut lines) {
                line.author = self.past.get(position).cloned().unwrap_or(Author::Unknown);
            }
            let unchanged = before.get(&name).filter(|old| text_of(old) == text);
            self.files.insert(name, unchanged.cloned().unwrap_or(lines));
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub right: u64,
    pub uncertain: u64,
    /// An agent's line that is shown as baseline.
    pub lost: u64,
    pub wrong: u64,
}

impl Tally {
    /// Counts one line, and says whether blame was right or rightly unsure.
    pub fn count(&mut self, truth: &Author, blamed: &Value) -> bool {
        let is = |cause: &Value| match truth {
            Author::Call(id) => cause["tool_call_id"] == *id,
            _ => cause["origin"] == "outside" || cause["origin"] == "baseline",
        };
        let (counter, good) = match blamed["candidates"].as_array() {
            _ if *truth == Author::Unknown => return true,
            Some(candidates) if candidates.iter().any(is) => (&mut self.uncertain, true),
            None if is(blamed) => (&mut self.right, true),
            None if blamed["origin"] == "baseline" => (&mut self.lost, false),
            _ => (&mut self.wrong, false),
        };
        *counter += 1;
        good
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let total = self.right + self.uncertain + self.lost + self.wrong;
        let [right, uncertain, lost, wrong] =
            [self.right, self.uncertain, self.lost, self.wrong].map(|n| 100.0 * n as f64 / total as f64);
        write!(
            f,
            "{total} checked: {right:.2}% right, {uncertain:.2}% uncertain, {lost:.3}% lost ({}), {wrong:.3}% wrong ({})",
            self.lost, self.wrong
        )
    }
}
