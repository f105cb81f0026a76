//! A repository's state, cheaply enough to ask at every barrier.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::{command, output, output_lines};
use crate::model::GitState;
use crate::workspace::disk::{Stamp, open_regular, read_small};

/// What git leaves while it brings something in. `AUTO_MERGE` is a tree: a merge's result, conflicts and all.
const INCOMING: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD", "AUTO_MERGE"];
const STASHES: usize = 8;

pub struct Repository {
    pub root: PathBuf,
    /// This worktree's own folder, with its HEAD and index.
    private: PathBuf,
    /// The folder that all worktrees share.
    pub common: PathBuf,
    /// The state last read, and the stamps of the files that it came from.
    last: (GitState, Vec<Stamp>),
    branch: Option<PathBuf>,
}

/// One move of HEAD.
pub struct HeadMove {
    pub from: String,
    pub to: String,
    /// It committed what was staged, so what it introduces is somebody's new work, unless an earlier commit holds it.
    pub plain: bool,
    /// It is the commit with which a stopped rebase goes on.
    pub resumes: bool,
    /// It only added a commit on top.
    pub extends: bool,
    /// It could bring content in: anything but a commit that concludes no merge or pick.
    pub brings: bool,
}

impl HeadMove {
    fn new(from: &str, to: &str, message: &str) -> Option<Self> {
        let (plain, extends) = (message.starts_with("commit"), message.starts_with("commit:"));
        let brings = !plain || message.starts_with("commit (merge)") || message.starts_with("commit (cherry-pick)");
        let resumes = message.split(':').next().is_some_and(|action| action.ends_with("(continue)"));
        Some(Self { from: object_id(from)?, to: object_id(to)?, plain: plain || resumes, resumes, extends, brings })
    }
}

pub(super) fn object_id(text: &str) -> Option<String> {
    let is_id = matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| text.to_owned())
}

impl Repository {
    /// The repository whose worktree is exactly `root`.
    pub fn open(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let private = match read_small(&dot_git) {
            Some(link) => root.join(link.strip_prefix("gitdir:")?.trim()),
            None => dot_git,
        };
        private.join("HEAD").exists().then_some(())?;
        let common = read_small(&private.join("commondir")).map_or(private.clone(), |path| private.join(path.trim()));
        let common = common.canonicalize().ok()?;
        Some(Self { root: root.to_owned(), private, common, last: Default::default(), branch: None })
    }

    /// The paths in the index, each ended by NUL.
    pub fn tracked_files(&self) -> Option<Vec<u8>> {
        output(command(&self.root, &["ls-files", "-z"]))
    }

    /// What changes on disk when the state does.
    pub fn state_files(&self) -> impl Iterator<Item = PathBuf> {
        // Git locks and replaces files, so the folder's stamp shows HEAD, the index and the merge heads changing.
        let own = ["", "index", "ORIG_HEAD", "HEAD", "logs/HEAD", "reftable"].map(|name| self.private.join(name));
        let shared = ["logs/refs/stash", "reftable"].map(|name| self.common.join(name));
        own.into_iter().chain(shared).chain(self.branch.clone())
    }

    /// The folders in which something is written whenever HEAD moves.
    pub fn head_logs(&self) -> impl Iterator<Item = PathBuf> {
        ["logs", "reftable"].map(|name| self.private.join(name)).into_iter()
    }

    pub fn state(&mut self) -> GitState {
        let stamps: Vec<Stamp> = self.state_files().map(|path| Stamp::at(&path)).collect();
        if stamps != self.last.1 || self.last.0.busy {
            let (head, stashes, incoming) =
                if self.common.join("reftable").exists() { self.refs_by_plumbing() } else { self.refs_from_files() };
            let reflog = self.private.join("logs/HEAD").metadata().map_or(0, |metadata| metadata.len());
            let busy = ["index.lock", "HEAD.lock"].iter().any(|lock| self.is_held(lock));
            self.last =
                (GitState { head, stashes, incoming, reflog, index: stamps[1].0, merged: stamps[2].0, busy }, stamps);
        }
        self.last.0.clone()
    }

    /// A lock that a crashed git left behind is not work in progress.
    fn is_held(&self, lock: &str) -> bool {
        let age =
            self.private.join(lock).metadata().and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
        age.is_ok_and(|age| age.unwrap_or_default().as_secs() < 300)
    }

    fn refs_from_files(&mut self) -> (Option<String>, Vec<String>, Vec<String>) {
        let text = |path: PathBuf| read_small(&path).unwrap_or_default();
        let head = text(self.private.join("HEAD"));
        let branch = head.strip_prefix("ref:").map(str::trim);
        self.branch = branch.map(|name| self.common.join(name));
        let head = match branch {
            None => object_id(head.trim()),
            Some(name) => self.read_ref(name),
        };
        let stashes = text(self.common.join("logs/refs/stash"));
        let stashes = stashes.lines().rev().take(STASHES).filter_map(|line| object_id(line.split(' ').nth(1)?));
        let incoming = INCOMING.map(|name| text(self.private.join(name))).join("\n");
        (head, stashes.collect(), incoming.lines().filter_map(object_id).collect())
    }

    fn read_ref(&self, name: &str) -> Option<String> {
        read_small(&self.common.join(name)).and_then(|text| object_id(text.trim())).or_else(|| {
            let packed = read_small(&self.common.join("packed-refs"))?;
            packed.lines().find_map(|line| object_id(line.strip_suffix(name)?.strip_suffix(' ')?))
        })
    }

    /// The tips that the last `git fetch` brought, one a line. Their branches may be gone by now.
    pub fn fetched(&self) -> String {
        let listed = read_small(&self.private.join("FETCH_HEAD")).unwrap_or_default();
        listed.lines().filter_map(|line| Some(object_id(line.split('\t').next()?)? + "\n")).collect()
    }

    /// A revision such as `HEAD~1` or `feature` in a form that keeps its meaning when refs move or go.
    pub fn pin(&self, revision: &str) -> Option<String> {
        let (name, suffix) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        suffix.chars().all(|c| c.is_ascii_digit() || "~^".contains(c)).then_some(())?;
        let id = match name {
            "HEAD" | "@" => self.last.0.head.clone(),
            _ if name.contains("..") => None,
            _ if name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) => Some(name.to_owned()),
            _ => ["heads", "remotes"].iter().find_map(|kind| self.read_ref(&format!("refs/{kind}/{name}"))),
        };
        Some(id? + suffix)
    }

    fn refs_by_plumbing(&self) -> (Option<String>, Vec<String>, Vec<String>) {
        let mut reader = super::Reader::new(&self.root);
        let stashes =
            (0..STASHES).map_while(|n| super::Reader::new(&self.root).resolve(&format!("refs/stash@{{{n}}}")));
        (reader.resolve("HEAD"), stashes.collect(), INCOMING.iter().filter_map(|name| reader.resolve(name)).collect())
    }

    /// How HEAD moved between two states, oldest first, if the reflog says.
    pub fn logged_moves(&self, before: &GitState, after: &GitState) -> Option<Vec<HeadMove>> {
        let mut log = open_regular(&self.private.join("logs/HEAD"))?;
        let mut bytes = Vec::new();
        log.seek(SeekFrom::Start(before.reflog)).ok()?;
        log.take(after.reflog.checked_sub(before.reflog)?).read_to_end(&mut bytes).ok()?;
        let parse = |line: &str| {
            let (mut ids, message) = (line.split(' '), line.split_once('\t').map_or("", |(_, message)| message));
            HeadMove::new(ids.next()?, ids.next()?, message)
        };
        let moves: Vec<HeadMove> = String::from_utf8_lossy(&bytes).lines().map(parse).collect::<Option<_>>()?;
        (!moves.is_empty() || before.head == after.head).then_some(moves)
    }

    /// The same where git keeps no reflog file, as with reftable: entries back to the one that reached `before`.
    pub fn listed_moves(&self, before: &GitState) -> Vec<HeadMove> {
        let entries = output_lines(
            &self.root,
            &["log", "--walk-reflogs", "--no-show-signature", "-n64", "--format=%H %gs", "HEAD", "--"],
        );
        let entries: Vec<_> = entries.iter().filter_map(|line| line.split_once(' ')).collect();
        let new = entries.windows(2).take_while(|pair| Some(pair[0].0) != before.head.as_deref());
        let mut moves: Vec<HeadMove> = new.filter_map(|pair| HeadMove::new(pair[1].0, pair[0].0, pair[0].1)).collect();
        moves.reverse();
        moves
    }
}
