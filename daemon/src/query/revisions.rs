//! Git's revisions as people type them, and the files in them.

use regent_protocol::FailureKind::{NotFound, NotRecorded, Refused};

use super::blame::{Blamed, Labels};
use super::{Answer, Query};
use crate::attribution::lines;
use crate::model::GitState;
use crate::record::recall::Recall;
use crate::workspace::git::{self, Commit, Reader, Repository};

const DEEPEN: &str = "run `git fetch --unshallow`; with actions/checkout, set `fetch-depth: 0`";

/// The commits of a pull request.
pub(super) struct Span {
    pub name: String,
    /// What `head` is compared with. A root commit has none.
    pub base: Option<String>,
    pub head: Commit,
    /// Parents first.
    pub commits: Vec<String>,
}

impl Query<'_> {
    /// `A..B` and `A...B` both start at the merge base. One commit starts at its first parent.
    pub(super) fn find_span(&self, range: Option<&str>) -> Answer<Span> {
        let root = &self.checkout.root;
        let name = range.map_or_else(|| self.default_range(), |range| Ok(range.to_owned()))?;
        let too_shallow = || Refused.because(format!("this clone is too shallow to tell where {name} starts"), DEEPEN);
        let (cuts, end) = (git::cuts(root), |end: &str| self.find_commit(if end.is_empty() { "HEAD" } else { end }));
        let (start, base, head) = match name.split_once("...").or(name.split_once("..")) {
            Some((from, to)) => {
                let (start, head) = (end(from)?.id, end(to)?);
                let base = git::merge_base(root, &start, &head.id).ok_or_else(|| match cuts.is_empty() {
                    true => Refused.because(
                        format!("the two ends of {name} have no commit in common"),
                        "start from the branch that this one came from",
                    ),
                    false => too_shallow(),
                })?;
                (Some(start), Some(base), head)
            }
            None => {
                let head = self.find_commit(name.strip_suffix("^!").unwrap_or(&name))?;
                (head.parents.first().cloned(), head.parents.first().cloned(), head)
            }
        };
        let behind = start.map(|start| format!("^{start}"));
        let commits = self.list_commits(&Vec::from_iter(behind.as_deref().into_iter().chain([&*head.id])))?;
        if commits.iter().any(|id| cuts.contains(id)) {
            return Err(too_shallow());
        }
        Ok(Span { name, base, head, commits })
    }

    fn default_range(&self) -> Answer<String> {
        self.find_commit("HEAD")?;
        let branch = git::default_branch(&self.checkout.root).ok_or_else(|| {
            let cure = "name the range, as in `rgt report develop..HEAD`";
            let cure =
                if git::cuts(&self.checkout.root).is_empty() { cure.into() } else { format!("{DEEPEN}; {cure}") };
            NotFound.because("there is no default branch here to compare HEAD with", cure)
        })?;
        Ok(format!("{branch}..HEAD"))
    }

    pub(super) fn list_commits(&self, arguments: &[&str]) -> Answer<Vec<String>> {
        let unlisted = || Refused.because("git cannot list these commits", "see what `git fsck` says");
        git::commits(&self.checkout.root, arguments).ok_or_else(unlisted)
    }

    pub(super) fn find_commit(&self, revision: &str) -> Answer<Commit> {
        let root = &self.checkout.root;
        if Repository::open(root).is_none() {
            let cause = format!("{} is not a git repository, so it has no commits", root.display());
            return Err(Refused.because(cause, "`rgt log` and `rgt blame` work without git"));
        }
        git::commit(root, revision).ok_or_else(|| {
            let cure = match git::cuts(root).is_empty() {
                true => "name a commit, branch or tag; `git fetch` brings those of the remote".into(),
                false => {
                    format!("this clone is shallow: {DEEPEN}; a branch that it lacks needs a `git fetch` of its own")
                }
            };
            NotFound.because(format!("git knows no commit called `{revision:.200}`"), cure)
        })
    }

    /// The file that was asked about, in a commit.
    pub(super) fn blamed_in(&self, revision: &str, at: Option<&str>) -> Answer<Blamed> {
        if at.is_some() {
            return Err(Refused.because("both a step and a commit were named", "give `at` or `rev`"));
        }
        let (commit, path) = (self.find_commit(revision)?, &self.path);
        let Some((content, blame)) = Recall::of(&self.checkout, &self.catch_up()?)?.file(&commit, path)? else {
            let is_folder = Reader::new(&self.checkout.root).resolve(&format!("{}:{path}", commit.id)).is_some();
            return Err(match is_folder {
                true => NotRecorded.because(format!("that is a folder in {revision}"), "name a file in it"),
                false => NotFound.because(
                    format!("there is no file {path} in {revision}"),
                    format!("`git ls-tree -r --name-only {:.12}` lists its files", commit.id),
                ),
            });
        };
        if lines::is_binary(&content) {
            let cause = format!("{path} is a binary file in {revision}, so it has no lines");
            return Err(
                NotRecorded.because(cause, format!("{} lists the steps that changed it", self.log_command(path)))
            );
        }
        let git = GitState { head: Some(commit.id), ..GitState::default() };
        Ok(Blamed { labels: Labels::Recalled(blame), content: content.into(), git })
    }
}
