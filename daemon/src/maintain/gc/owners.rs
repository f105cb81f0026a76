//! Whose lines are still in use: in a worktree, or at the tip of a branch or a stash.

use foldhash::{HashMap, HashSet};
use regent_protocol::Failure;
use regent_protocol::FailureKind::Refused;

use crate::attribution::lines;
use crate::attribution::passages::Page;
use crate::maintain::inventory::Inventory;
use crate::model::*;
use crate::record::recall::versions;
use crate::record::{Checkout, Project};
use crate::store::Result;
use crate::workspace::git::{self, Reader, Repository};

#[derive(Default)]
pub struct Owners {
    /// For each step that owns a line: one file that has such a line, and its branch unless it is in a worktree.
    pub steps: HashMap<StepId, (RepoPath, Option<String>)>,
    /// The versions from which Recall would give a branch's lines their origins.
    pub sources: HashSet<BlobId>,
}

impl Owners {
    pub fn find(project: &Project, inventory: &Inventory, present: &[Checkout]) -> Result<Self, Failure> {
        let (mut owners, mut files) = (Self::default(), Vec::new());
        // A worktree whose folder is gone counts too: it may only be unmounted.
        for worktree in inventory.worktrees() {
            project.objects.walk(worktree.tree, &RepoPath::default(), &mut |folder, name, file| {
                files.push((folder.join(name.bytes()), file));
            })?;
        }
        for (path, file) in &files {
            owners.add(project.objects.blame(*file)?.steps(), path, None);
        }
        let known: HashSet<_> =
            files.into_iter().filter_map(|(path, file)| Some((path, file.content.blob()?))).collect();
        let (mut commits, mut seen) = (HashSet::default(), HashSet::default());
        for root in present.iter().map(|checkout| &checkout.root).filter(|root| Repository::open(root).is_some()) {
            let unlisted = || {
                let cause = format!("git cannot list the branches of {}, so nothing was removed", root.display());
                Refused.because(cause, "see that git is on the daemon's PATH, and what `git fsck` says there")
            };
            owners.add_noted(project, root)?;
            let mut reader = Reader::new(root);
            for tip in
                git::tips(root).ok_or_else(unlisted)?.into_iter().filter(|tip| commits.insert(tip.commit.clone()))
            {
                for (path, id) in git::files_in(root, &tip.commit).ok_or_else(unlisted)? {
                    if !seen.insert(short_hash(&[path.bytes(), id.as_bytes()])) {
                        continue;
                    }
                    let content = reader.file(&tip.commit, &path);
                    let blob = content.as_ref().map(|content| Id::new(Kind::Blob.hash(content)));
                    if blob.is_none_or(|blob| !known.contains(&(path.clone(), blob))) {
                        owners.recall(project, &path, content.as_deref().zip(blob), &tip.name)?;
                    }
                }
            }
        }
        Ok(owners)
    }

    /// Asks what Recall would, if this file were checked out. Of a file that git cannot give, any line may be there.
    fn recall(
        &mut self,
        project: &Project,
        path: &RepoPath,
        file: Option<(&[u8], BlobId)>,
        branch: &str,
    ) -> Result<()> {
        let Project { objects, index, .. } = project;
        let mut page = None;
        let exact = file.map(|(_, blob)| index.version(path, blob)).transpose()?.flatten();
        let content = file.map(|(content, _)| content).filter(|_| exact.is_none());
        let candidates = match content {
            Some(content) if lines::is_binary(content) => return Ok(()),
            Some(content) => versions::candidates(project, path, content, |_| true)?
                .into_iter()
                .map(|(version, _)| version)
                .collect(),
            None => exact.map_or_else(|| index.recent_versions(path), |exact| Ok(vec![exact]))?,
        };
        for record in index.steps_with_passages(Some(&[path]))?.into_iter().chain(index.pulled_steps(path)?) {
            let Step { cause, passages, .. } = objects.get(record)?;
            let own = passages.iter().filter(|passage| passage.path == *path);
            let page = file.map(|(content, _)| &*page.get_or_insert_with(|| Page::new(content)));
            let is_there = page.is_none_or(|page| !page.claims(own).is_empty());
            self.add(is_there.then_some(cause).into_iter(), path, Some(branch));
        }
        for version in candidates {
            let steps: Vec<StepId> = match content {
                None => version.blame.map(|id| objects.get(id)).transpose()?.unwrap_or_default().steps().collect(),
                Some(content) => {
                    let lines = versions::recognised(objects, &version, content)?;
                    lines.into_iter().filter_map(|(.., label)| label.origin.step()).collect()
                }
            };
            self.sources.extend((content.is_none() || !steps.is_empty()).then_some(version.blob));
            self.add(steps.into_iter(), path, Some(branch));
        }
        Ok(())
    }

    /// What notes say of the commits that only other branches have.
    fn add_noted(&mut self, project: &Project, root: &std::path::Path) -> Result<()> {
        let commits = project.index.has_notes()?.then(|| git::commits(root, &["--branches", "--remotes", "^HEAD"]));
        let commits = commits.flatten().unwrap_or_default();
        for record in project.index.steps_noted_in(&Vec::from_iter(commits.iter().map(String::as_str)))? {
            let Step { cause, noted: Some(noted), .. } = project.objects.get(record)? else { continue };
            noted.written().for_each(|(path, _)| self.add([cause].into_iter(), path, noted.commit.get(..8)));
        }
        Ok(())
    }

    fn add(&mut self, steps: impl Iterator<Item = StepId>, path: &RepoPath, branch: Option<&str>) {
        for step in steps {
            self.steps.entry(step).or_insert_with(|| (path.clone(), branch.map(String::from)));
        }
    }
}
