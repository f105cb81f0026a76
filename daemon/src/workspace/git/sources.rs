//! The commits that took part in whatever git did between two barriers, and their files.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use bstr::ByteSlice;

use super::state::object_id;
use super::stored::fed;
use super::{Repository, command, output_lines};
use crate::attribution::arrival::Rank;
use crate::model::{GitState, RepoPath};

/// Beyond the largest file that can be recorded.
const MAX_FILE: u64 = 256 << 20;
const MAX_MOVES: usize = 24;

pub struct Sources {
    /// Likeliest first.
    pub revisions: Vec<(String, Rank)>,
    /// The plain commits made meanwhile, each after the HEAD that it replaced.
    pub plain: Vec<(String, String)>,
    /// The revisions that may hold what was written just now and never committed: new stashes and merge results.
    pub recent: Vec<String>,
    /// HEAD moved in a way that can bring content in.
    pub has_switched: bool,
    pub reader: Reader,
}

impl Sources {
    /// `named` are words of a git command that may be revisions, and `pinned` what they meant before it ran.
    pub fn between(
        repository: &Repository,
        before: &GitState,
        after: &GitState,
        named: &[String],
        pinned: &[String],
    ) -> Self {
        let root = &repository.root;
        let moves = repository.logged_moves(before, after).unwrap_or_else(|| repository.listed_moves(before));
        let plain: Vec<_> =
            moves.iter().filter(|step| step.plain).map(|step| (step.from.clone(), step.to.clone())).collect();
        let reached: Vec<&String> =
            after.head.iter().chain(moves.iter().rev().take(MAX_MOVES).map(|step| &step.to)).collect();
        // HEAD that moved with no reflog at all may have moved by a commit.
        let unlogged = moves.is_empty() && before.head != after.head;
        let made_now =
            |id: &String| plain.iter().any(|(_, commit)| commit == id) || unlogged && after.head.as_ref() == Some(id);

        let has_switched = moves.iter().any(|step| step.brings);
        let mut sources = Self {
            revisions: Vec::new(),
            plain: plain.clone(),
            recent: Vec::new(),
            has_switched,
            reader: Reader::new(root),
        };
        for id in reached.iter().copied().filter(|id| !made_now(id)).chain(&after.incoming) {
            sources.add(id.clone(), Rank::Reached);
        }
        // What HEAD passed before the first plain commit cannot hold that commit's work.
        let passed = moves.iter().take_while(|step| !step.plain && !plain.is_empty()).take(MAX_MOVES);
        passed.for_each(|step| sources.add(step.to.clone(), Rank::Earlier));
        // A revert brings back what a commit's parent holds.
        for name in pinned.iter().flat_map(|name| [format!("{name}^{{commit}}"), format!("{name}^")]) {
            if let Some(id) = sources.reader.resolve(&name) {
                sources.add(id, Rank::Earlier);
            }
        }
        for id in before.head.iter().chain(&before.stashes).chain(&before.incoming) {
            sources.add(id.clone(), Rank::Earlier);
        }
        // A rebase may have stopped and gone on unseen. The tip that it started from holds what it picked.
        if moves.iter().any(|step| step.resumes)
            && let Some(tip) = sources.reader.resolve("ORIG_HEAD").filter(|id| !made_now(id))
        {
            sources.add(tip, Rank::Earlier);
        }
        // A stash keeps untracked files in its third parent.
        for stash in &before.stashes {
            if let Some(untracked) = sources.reader.resolve(&format!("{stash}^3")) {
                sources.add(untracked, Rank::Earlier);
            }
        }
        // A reflog expression that names nothing would end the reader.
        for name in named.iter().filter(|name| !name.contains("@{") && !name.contains(':')).take(MAX_MOVES) {
            if let Some(id) = sources.reader.resolve(&format!("{name}^{{commit}}")).filter(|id| !made_now(id)) {
                let rank = if reached.contains(&&id) { Rank::Reached } else { Rank::Earlier };
                sources.add(id, rank);
            }
        }
        // A squash leaves no trace in the reflog, and its branch may be gone. Git's own message names its tip.
        for (_, commit) in plain.iter().rev().take(MAX_MOVES) {
            if let Some(tip) = sources.reader.object(commit).and_then(|commit| squashed_tip(&commit)) {
                sources.add(tip, Rank::Earlier);
            }
        }
        let latest = [
            "for-each-ref",
            "--count=8",
            "--sort=-committerdate",
            "--format=%(objectname)",
            "refs/heads",
            "refs/remotes",
        ];
        let mut nearby = output_lines(root, &latest);
        if let Some(tips) = (!plain.is_empty()).then(|| repository.fetched()).filter(|tips| !tips.is_empty()) {
            let git = command(root, &["rev-list", "--ignore-missing", "--no-walk=sorted", "--stdin"]);
            nearby.extend(fed(git, tips.as_bytes()).to_str_lossy().lines().take(8).map(String::from));
        }
        for id in nearby.into_iter().filter(|id| !made_now(id)) {
            sources.add(id, Rank::Nearby);
        }
        sources
    }

    /// Marks these stashes and the trees among `incoming` as recent, and puts them after the commits that took part.
    pub fn note_recent<'a>(&mut self, stashes: impl Iterator<Item = &'a String>, incoming: &[String]) {
        let Self { revisions, recent, reader, .. } = self;
        for stash in stashes {
            recent.extend(reader.resolve(&format!("{stash}^3")).into_iter().chain([stash.clone()]));
        }
        recent.extend(
            incoming.iter().filter(|id| reader.resolve(&format!("{id}^{{tree}}")).as_ref() == Some(*id)).cloned(),
        );
        revisions.sort_by_key(|(id, rank)| (*rank == Rank::Nearby, recent.contains(id)));
    }

    fn add(&mut self, id: String, rank: Rank) {
        match self.revisions.iter_mut().find(|(known, _)| *known == id) {
            Some(known) if rank == Rank::Earlier => known.1 = rank,
            Some(_) => {}
            None => self.revisions.push((id, rank)),
        }
    }
}

fn squashed_tip(commit: &[u8]) -> Option<String> {
    let (_, list) = commit.split_once_str("\nSquashed commit of the following:\n\ncommit ")?;
    object_id(list.to_str_lossy().lines().next()?)
}

/// `git cat-file --batch`, started when first needed.
pub struct Reader {
    root: PathBuf,
    is_bare: bool,
    process: Option<(Child, BufReader<ChildStdout>)>,
}

impl Reader {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), is_bare: false, process: None }
    }

    /// Git can be set to use a bare repository only when it is named.
    pub fn bare(repository: &Path) -> Self {
        Self { root: repository.to_owned(), is_bare: true, process: None }
    }

    pub fn resolve(&mut self, name: &str) -> Option<String> {
        self.ask(name.as_bytes()).map(|(id, ..)| id)
    }

    pub fn file(&mut self, revision: &str, path: &RepoPath) -> Option<Vec<u8>> {
        self.version(revision, path).map(|(_, content)| content)
    }

    /// A file with git's id for its content.
    pub fn version(&mut self, revision: &str, path: &RepoPath) -> Option<(String, Vec<u8>)> {
        let (id, kind, content) = self.ask(&[revision.as_bytes(), b":", path.bytes()].concat())?;
        (kind == "blob").then_some((id, content))
    }

    /// Whether git has stored exactly these bytes, under any name.
    pub fn has_blob(&mut self, content: &[u8]) -> bool {
        let id = fed(command(&self.root, &["hash-object", "--stdin"]), content);
        object_id(id.to_str_lossy().trim()).is_some_and(|id| self.resolve(&id).is_some())
    }

    pub fn object(&mut self, id: &str) -> Option<Vec<u8>> {
        self.ask(id.as_bytes()).map(|(.., content)| content)
    }

    fn ask(&mut self, name: &[u8]) -> Option<(String, String, Vec<u8>)> {
        (!name.contains(&b'\n')).then_some(())?;
        self.exchange(name).unwrap_or_else(|error| {
            tracing::debug!(%error, "git cat-file gave no answer");
            self.stop();
            None
        })
    }

    fn exchange(&mut self, name: &[u8]) -> std::io::Result<Option<(String, String, Vec<u8>)>> {
        let closed = || std::io::Error::from(std::io::ErrorKind::BrokenPipe);
        let (child, answers) = match &mut self.process {
            Some(process) => process,
            process => {
                let mut git = command(&self.root, &["cat-file", "--batch"]);
                git.envs(self.is_bare.then_some(("GIT_DIR", ".")));
                let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                let answers = BufReader::new(child.stdout.take().ok_or_else(closed)?);
                process.insert((child, answers))
            }
        };
        child.stdin.as_mut().ok_or_else(closed)?.write_all(&[name, b"\n"].concat())?;
        let mut header = Vec::new();
        if answers.read_until(b'\n', &mut header)? == 0 {
            return Err(closed());
        }
        // Anything but `<id> <kind> <size>` says that there is no such object.
        let header = String::from_utf8_lossy(&header);
        let [id, kind, size] = header.split_ascii_whitespace().collect::<Vec<_>>()[..] else { return Ok(None) };
        let Ok(size) = size.parse::<u64>() else { return Ok(None) };
        if size > MAX_FILE {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        let mut content = vec![0; size as usize + 1];
        answers.read_exact(&mut content)?;
        content.pop();
        Ok(Some((id.to_owned(), kind.to_owned(), content)))
    }

    fn stop(&mut self) {
        if let Some((mut child, answers)) = self.process.take() {
            drop(answers);
            if let Err(error) = child.wait() {
                tracing::warn!(%error, "git cat-file was lost");
            }
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.stop();
    }
}
