//! Commits by name, and lists of them.

use std::path::Path;

use foldhash::HashSet;

use super::ages::{Age, LONG_AGO};
use super::{Repository, command, output, output_lines};
use crate::workspace::read_small;

/// What [`Commit::parse`] reads.
pub(super) const FORMAT: &str = "%H%x02%ct %at%x02%P";

#[derive(Clone)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub age: Age,
    /// A shallow clone's history ends here, so it seems to have added all that it holds.
    pub is_cut: bool,
}

impl Commit {
    pub(super) fn parse(header: &str, cuts: &str) -> Option<Self> {
        let [id, times, parents] = header.split('\x02').collect::<Vec<_>>()[..] else { return None };
        let ((committed, authored), is_cut) = (times.split_once(' ')?, cuts.contains(id));
        let age = Age::parse(committed, authored);
        Some(Self {
            id: id.into(),
            parents: parents.split_ascii_whitespace().map(String::from).collect(),
            age: if is_cut { Age { authored: LONG_AGO.authored, ..age } } else { age },
            is_cut,
        })
    }
}

/// The commits at which a shallow clone's history ends, one a line. Empty for a whole clone.
pub fn cuts(root: &Path) -> String {
    Repository::open(root).and_then(|repository| read_small(&repository.common.join("shallow"))).unwrap_or_default()
}

/// The one commit that a revision names, as a person types it.
pub fn commit(root: &Path, revision: &str) -> Option<Commit> {
    // In two steps, since `:/text` takes all that follows for its text.
    let id = output_lines(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).pop()?;
    let (id, format) = (format!("{id}^{{commit}}"), format!("--format={FORMAT}"));
    let header = output_lines(root, &["rev-list", "--no-walk", &format, &id, "--"]).pop()?;
    Commit::parse(&header, &cuts(root))
}

/// What `git rev-list` lists for these arguments, parents first. None if git fails.
pub fn commits(root: &Path, arguments: &[&str]) -> Option<Vec<String>> {
    let listed = output(command(root, &[&["rev-list", "--date-order", "--reverse"], arguments, &["--"]].concat()))?;
    Some(String::from_utf8_lossy(&listed).lines().map(String::from).collect())
}

/// A commit and all that were built on it, as far as a branch still leads to them.
pub fn descendants(root: &Path, commit: &str) -> HashSet<String> {
    let behind = format!("^{commit}");
    let arguments = ["rev-list", "--ancestry-path", &behind, "--branches", "--remotes", "HEAD", "--"];
    output_lines(root, &arguments).into_iter().chain([commit.to_owned()]).collect()
}

pub fn merge_base(root: &Path, a: &str, b: &str) -> Option<String> {
    output_lines(root, &["merge-base", a, b]).pop()
}

/// The branch that pull requests go to: a remote's own choice, or one with a usual name. `origin` goes before other
/// remotes, and those before local branches.
pub fn default_branch(root: &Path) -> Option<String> {
    let configured = output_lines(root, &["config", "--get", "init.defaultBranch"]);
    let names =
        Vec::from_iter(["HEAD", "main", "master", "trunk"].into_iter().chain(configured.iter().map(|name| &**name)));
    let patterns = names.iter().flat_map(|name| [format!("refs/remotes/*/{name}"), format!("refs/heads/{name}")]);
    let patterns = Vec::from_iter(patterns);
    let arguments = ["for-each-ref", "--format=%(refname) %(refname:short) %(symref:short)"];
    let refs = output_lines(root, &Vec::from_iter(arguments.into_iter().chain(patterns.iter().map(|name| &**name))));
    let ranked = refs.iter().filter_map(|line| {
        let (full, short) = line.split_once(' ')?;
        let name = names.iter().position(|name| full.rsplit('/').next() == Some(name))?;
        let rank = (full.starts_with("refs/heads/"), !full.starts_with("refs/remotes/origin/"), name);
        Some((rank, short.split_ascii_whitespace().next_back()?))
    });
    ranked.min().map(|(_, branch)| branch.to_owned())
}
