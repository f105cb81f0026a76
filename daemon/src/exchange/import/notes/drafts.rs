//! Divides the lines of a note among its sessions and their prompts.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::format::{self, Author, Lines, Note};
use super::turns::{Prompt, Turns};
use crate::agents::git_ai;
use crate::attribution::lines;
use crate::attribution::passages::mark;
use crate::exchange::import::Import;
use crate::exchange::import::sources::MAX_ID;
use crate::model::*;
use crate::store::Result;
use crate::workspace::git::{self, FileDiff, Reader};

/// A note that names a line past this one is checked against its file. The others' files need not be read.
const PLAUSIBLE_LINES: u32 = 10_000;

#[derive(Clone)]
pub struct Commit {
    pub id: String,
    pub time: Time,
    /// Masked. None if the repository lacks the commit.
    pub subject: Option<String>,
}

/// What one session wrote in one commit, for one prompt.
pub struct Draft {
    pub commit: Commit,
    pub model: Option<String>,
    pub turn: Option<Turn>,
    pub files: BTreeMap<RepoPath, Lines>,
}

pub struct Drafts<'a> {
    import: &'a Import<'a>,
    /// Who the keys of the older kind are, from all the notes that have been read.
    authors: HashMap<String, Author>,
    sessions: HashMap<SessionId, Vec<Draft>>,
    /// A session's notes repeat its prompts, and masking is costly.
    prompts: HashMap<u64, BlobId>,
}

fn session(Author { tool, id, .. }: &Author) -> Option<SessionId> {
    let is_name = |name: &str| (1..=MAX_ID).contains(&name.len()) && !name.contains(char::is_control);
    (is_name(tool) && is_name(id) && !tool.contains('/')).then(|| SessionId::new(git_ai::name(tool), id))
}

/// Only such a key means the same in every note.
fn is_hash(key: &str) -> bool {
    key.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn extend(lines: &mut Lines, range: Range<u32>) {
    match lines.last_mut() {
        Some(last) if last.end == range.start => last.end = range.end,
        _ => lines.push(range),
    }
}

impl<'a> Drafts<'a> {
    pub fn new(import: &'a Import) -> Self {
        let (authors, sessions, prompts) = Default::default();
        Self { import, authors, sessions, prompts }
    }

    pub fn learn(&mut self, note: &Note) {
        let hashes = note.records.iter().filter(|(key, _)| is_hash(key));
        self.authors.extend(hashes.map(|(key, record)| (key.clone(), record.agent_id.clone())));
    }

    /// Whether it uses a key that another note may yet explain.
    pub fn lacks_authors(&self, note: &Note) -> bool {
        note.files.values().flatten().any(|(key, _)| is_hash(key) && !self.authors.contains_key(*key))
    }

    pub fn add(&mut self, commit: &Commit, note: &Note, git: &mut Reader) -> Result<()> {
        let author = |key: &str| note.records.get(key).map(|record| &record.agent_id).or(self.authors.get(key));
        let is_known = |key: &str| author(key).is_some() || note.humans.iter().any(|human| human == key);
        let mut turns: HashMap<&str, Turns> = HashMap::default();
        let mut shares: BTreeMap<(&str, Option<usize>), BTreeMap<RepoPath, Lines>> = BTreeMap::new();
        for (path, entries) in &note.files {
            let mut owned: BTreeMap<&str, Lines> = BTreeMap::new();
            let entries = entries.iter().filter(|(key, _)| is_known(key)).map(|(key, lines)| (*key, lines));
            let owners = format::owners(entries);
            let is_doubtful = owners.last().is_some_and(|(range, _)| range.end > PLAUSIBLE_LINES);
            let content = is_doubtful.then(|| git.file(&commit.id, path)).flatten();
            let end = content.map_or(PLAUSIBLE_LINES, |content| lines::count(&content) as u32);
            for (range, key) in owners.into_iter().filter(|(range, _)| range.start < end) {
                extend(owned.entry(key).or_default(), range.start..range.end.min(end));
            }
            for (key, ranges) in owned {
                let Some(agent) = author(key).map(|author| git_ai::name(&author.tool)) else { continue };
                let messages = note.records.get(key).and_then(|record| record.messages);
                let read = || messages.map(|messages| Turns::read(agent, messages)).unwrap_or_default();
                let choice = turns.entry(key).or_insert_with(read).of_file(path);
                let stated = if commit.subject.is_some() { choice.stated() } else { Default::default() };
                let content = (!stated.is_empty()).then(|| git.file(&commit.id, path)).flatten().unwrap_or_default();
                let text = lines::split(&content);
                let turn_of = |line: u32| stated.get(&mark(text[line as usize])).copied();
                let mut give = |turn, range| {
                    extend(shares.entry((key, turn)).or_default().entry(path.clone()).or_default(), range)
                };
                for range in ranges {
                    let known = range.start..range.end.min(text.len() as u32).max(range.start);
                    // Braces and blank lines go with the line before them.
                    let mut turn = known.clone().find_map(turn_of).unwrap_or(choice.likeliest);
                    for line in known.clone() {
                        turn = turn_of(line).unwrap_or(turn);
                        give(turn, line..line + 1);
                    }
                    if known.end < range.end {
                        give(turn, known.end..range.end);
                    }
                }
            }
        }
        let shares =
            Vec::from_iter(shares.into_iter().filter_map(|(of, files)| Some((author(of.0)?.clone(), of, files))));
        for (author, (key, turn), files) in shares {
            let Some(id) = session(&author) else { continue };
            let turn = turn.map(|at| self.turn(at, &turns[key].prompts[at])).transpose()?.flatten();
            let model = author.model.filter(|model| (1..=MAX_ID).contains(&model.len()) && model != "unknown");
            self.push(id, Draft { commit: commit.clone(), model, turn, files });
        }
        Ok(())
    }

    /// For a commit that an agent made under its own name. It is a session by itself.
    pub fn add_whole(&mut self, commit: &Commit, agent: &str) {
        let diffs = git::diffs(&self.import.checkout.root, std::slice::from_ref(&commit.id));
        // A partial clone may lack its files, and where a shallow one ends, all lines seem to be added.
        let diffs = diffs.into_iter().flatten().filter(|(commit, _)| !commit.is_cut).flat_map(|(_, files)| files);
        let mut files: BTreeMap<RepoPath, Lines> = BTreeMap::new();
        for FileDiff { path, added, .. } in diffs.filter(|diff| !diff.added.is_empty()) {
            let lines = files.entry(path).or_default();
            added.into_iter().for_each(|line| extend(lines, line as u32..line as u32 + 1));
        }
        if !files.is_empty() {
            let draft = Draft { commit: commit.clone(), model: None, turn: None, files };
            self.push(SessionId::new(agent, &commit.id), draft);
        }
    }

    /// One session can be in a note under a key of each kind.
    fn push(&mut self, session: SessionId, draft: Draft) {
        let drafts = self.sessions.entry(session).or_default();
        let mut of_commit = drafts.iter_mut().rev().take_while(|other| other.commit.id == draft.commit.id);
        match of_commit.find(|other| other.turn == draft.turn) {
            Some(same) => {
                draft.files.into_iter().for_each(|(path, all)| same.files.entry(path).or_default().extend(all))
            }
            None => drafts.push(draft),
        }
    }

    /// None for what may have been said during a pause.
    fn turn(&mut self, at: usize, Prompt { text, time }: &Prompt) -> Result<Option<Turn>> {
        let project = &self.import.checkout.project;
        if !project.pauses.admit(*time) {
            return Ok(None);
        }
        let key = short_hash(&[text.as_bytes()]);
        let prompt = match self.prompts.get(&key) {
            Some(blob) => *blob,
            None => self.import.text_again(&self.import.secrets.masker.text(text))?,
        };
        self.prompts.insert(key, prompt);
        Ok(Some(Turn { id: (at + 1).to_string(), prompt }))
    }

    pub fn finish(self) -> HashMap<SessionId, Vec<Draft>> {
        self.sessions
    }
}
