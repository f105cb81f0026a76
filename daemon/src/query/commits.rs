//! Git's commit and author for baseline lines. Git is asked only for such lines, and its answer is kept.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use regent_protocol::Commit;

use super::Query;
use crate::attribution::lines::{self, Fate};
use crate::model::{GitState, Label, RepoPath, Touch};
use crate::store::{Bytes, Result};
use crate::workspace::git::{self, CommittedFile, Repository};

/// Git's answer, and the last version of the file that was compared with it.
type Blamed = Arc<(GitState, CommittedFile, Mutex<Option<Compared>>)>;

struct Compared {
    content: Bytes,
    /// A line that has changed since the last whole comparison has none.
    fates: Vec<Option<Fate>>,
}

/// Which committed line each `wanted` line is. A version mostly differs far less from the last one than from the
/// committed one, so the way through that is tried first.
fn fates(blamed: &Blamed, content: &Bytes, wanted: &[usize]) -> Vec<Fate> {
    let mut last = blamed.2.lock();
    let carried = last.as_ref().map(|last| {
        let earlier = |fate: Fate| if let Fate::Same(line) = fate { last.fates[line] } else { None };
        Vec::from_iter(lines::carry(&last.content, content).fates.into_iter().map(earlier))
    });
    let whole = || lines::carry(&blamed.1.content, content).fates.into_iter().map(Some).collect();
    let fates = carried.filter(|fates| wanted.iter().all(|line| fates[*line].is_some())).unwrap_or_else(whole);
    last.insert(Compared { content: content.clone(), fates })
        .fates
        .iter()
        .map(|fate| fate.unwrap_or(Fate::New))
        .collect()
}

#[derive(Clone)]
struct ByLength;

impl quick_cache::Weighter<PathBuf, Blamed> for ByLength {
    fn weight(&self, _: &PathBuf, blamed: &Blamed) -> u64 {
        3 * blamed.1.content.len() as u64 + 1024
    }
}

pub struct Commits(Cache<PathBuf, Blamed, ByLength, foldhash::fast::RandomState>);

impl Default for Commits {
    fn default() -> Self {
        Self(Cache::with(16, 48 << 20, ByLength, Default::default(), Default::default()))
    }
}

impl Commits {
    pub fn clear(&self) {
        self.0.clear();
    }
}

impl Query<'_> {
    /// The commits of the `wanted` lines, and for each such line that has one, its position among them.
    pub(super) fn commits(
        &self,
        file @ super::blame::Blamed { git, content, .. }: &super::blame::Blamed,
        labels: &[&Label],
        wanted: &[usize],
    ) -> Result<(Vec<Commit>, HashMap<usize, usize>)> {
        let (Some(head), Some(first)) = (&git.head, wanted.first()) else { return Ok(Default::default()) };
        let (root, mut key) = (&self.checkout.root, self.path.under(&self.checkout.root));
        // A commit that was asked for by name is no state that HEAD moves on from.
        key.extend(file.file().is_none().then_some(head));
        let with_fates = |blamed: Blamed| (fates(&blamed, content, wanted), blamed);
        // New commits on top say nothing new about lines that an older commit holds unchanged.
        let still_holds = |(fates, blamed): &(Vec<Fate>, Blamed)| {
            let moves = || Repository::open(root)?.logged_moves(&blamed.0, git);
            blamed.0.head == git.head
                || wanted.iter().all(|line| matches!(fates[*line], Fate::Same(_)))
                    && moves().is_some_and(|moves| moves.iter().all(|step| step.extends))
        };
        let (fates, blamed) = match self.caches.commits.0.get(&key).map(with_fates).filter(still_holds) {
            Some(known) => known,
            None => {
                let mut file = git::blame(root, head, &self.path);
                if file.lines.is_empty()
                    && let Some(from) = self.renamed_from(labels[*first])?
                {
                    file = git::blame(root, head, &from);
                }
                let blamed = Arc::new((git.clone(), file, Mutex::default()));
                self.caches.commits.0.insert(key, blamed.clone());
                with_fates(blamed)
            }
        };
        let (mut commits, mut positions) = (Vec::new(), HashMap::default());
        let mut position = |at: usize| {
            *positions.entry(at).or_insert_with(|| {
                commits.push(blamed.1.commits[at].clone());
                commits.len() - 1
            })
        };
        let of_line = |line: &usize| Some((*line, position(*blamed.1.lines.get(fates[*line].source()?)?)));
        let of_line = wanted.iter().filter_map(of_line).collect();
        Ok((commits, of_line))
    }

    /// The file's name before a rename that may not be committed yet.
    fn renamed_from(&self, label: &Label) -> Result<Option<RepoPath>> {
        let Some((step, Touch::Moved)) = label.touched else { return Ok(None) };
        let changes = self.index().step(step)?.into_iter().flat_map(|step| step.changes);
        Ok(changes.into_iter().find(|change| change.path == self.path).and_then(|change| change.from))
    }
}
