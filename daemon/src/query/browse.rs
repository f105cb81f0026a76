//! `files`.

use regent_protocol as wire;

use super::{Answer, Query};
use crate::model::{File, Origin, RepoPath, TreeId};
use crate::store::Result;

impl Query<'_> {
    /// In order of path.
    pub(super) fn files_of(&self, tree: TreeId) -> Result<Vec<(RepoPath, File)>> {
        let mut found = Vec::new();
        self.objects().walk(tree, &RepoPath::default(), &mut |folder, name, file| {
            found.push((folder.join(name.bytes()), file));
        })?;
        found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(found)
    }

    pub fn files(&self) -> Answer<wire::Files> {
        let found = self.files_of(self.catch_up()?.tree)?;
        let list = |(path, file): (RepoPath, File)| {
            let count = || -> Result<u64> {
                let blame = self.objects().blame(file)?;
                let written = blame.runs().filter(|(_, label)| matches!(label.origin, Origin::Agent(..)));
                Ok(written.map(|(lines, _)| lines.len() as u64).sum())
            };
            let agent_lines = file.blame.map_or(Ok(0), |id| self.caches.agent_lines.get_or_insert_with(&id, count))?;
            Ok(wire::ListedFile { path: path.to_string(), agent_lines })
        };
        Ok(wire::Files { files: found.into_iter().map(list).collect::<Result<_>>()? })
    }
}
