//! What a past call wrote, from its input, its result, and what the agent had seen of the file before.

use std::collections::VecDeque;
use std::path::Path;

use crate::attribution::{Declaration, Intent, passages};
use crate::model::{Passage, RepoPath, Writing};

/// How much of the latest reads is kept.
const SEEN_BYTES: usize = 4 << 20;

/// The output of recent calls that only read, each with the path or command that it is about.
#[derive(Default)]
pub struct Seen {
    reads: VecDeque<(String, String)>,
    bytes: usize,
}

impl Seen {
    pub fn note(&mut self, intent: &Intent, output: String) {
        let subject = match intent {
            Intent::Read(path) => path.to_string_lossy().into_owned(),
            Intent::Shell { command, .. } if !intent.can_write() => command.clone(),
            _ => return,
        };
        self.bytes += subject.len() + output.len();
        self.reads.push_back((subject, output));
        while let Some((subject, output)) = self.reads.pop_front_if(|_| self.bytes > SEEN_BYTES) {
            self.bytes -= subject.len() + output.len();
        }
    }

    /// Every line that may have been in the file, with and without the number that a tool puts before it.
    fn of(&self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_about = |subject: &str| match subject.starts_with('/') && !subject.contains(' ') {
            true => Path::new(subject) == path,
            false => subject.contains(&*name),
        };
        let outputs = self.reads.iter().filter(|(subject, _)| is_about(subject)).flat_map(|(_, output)| output.lines());
        outputs.flat_map(|line| [unnumbered(line), "\n"]).collect()
    }
}

pub fn unnumbered(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['\t', '→', '|', ':']).filter(|_| rest.len() < line.trim_start().len()).unwrap_or(line)
}

/// The passages of one file's change. Their path is filled in once the session's root is known.
pub fn passages(path: &Path, declaration: &Declaration, seen: &Seen) -> Vec<Passage> {
    let make = |writing, before: &str, after: &str| {
        passages::passage(RepoPath::default(), writing, before.as_bytes(), after.as_bytes())
    };
    let piece = |(before, after): (Option<String>, String)| match before {
        Some(before) if before.is_empty() && matches!(declaration, Declaration::Replacements(_)) => {
            make(Writing::Creation, "", &after)
        }
        Some(before) => make(Writing::Edit, &before, &after),
        None => Passage { removed: 0, ..make(Writing::Blind, &seen.of(path), &after) },
    };
    match declaration {
        Declaration::Deletion => vec![make(Writing::Deletion, "", "")],
        _ => match Vec::from_iter(declaration.pieces().into_iter().map(piece)) {
            none if none.is_empty() => vec![make(Writing::Edit, "", "")],
            some => some,
        },
    }
}
