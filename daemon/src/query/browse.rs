//! `files` and `messages`.

use regent_protocol::{self as wire, MessagesQuery, Role};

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

    pub fn part_of_transcript(&self, query: &MessagesQuery) -> Answer<wire::Messages> {
        let whole = self.transcript(&query.id)?;
        let total = whole.messages.len() as u64;
        let limit = if query.limit == 0 { usize::MAX } else { query.limit as usize };
        let shorten = |message: wire::Message| match message.role {
            Role::Call | Role::Result if query.brief => wire::Message { text: String::new(), ..message },
            _ => message,
        };
        let messages = whole.messages.into_iter().skip(query.from as usize).take(limit).map(shorten).collect();
        Ok(wire::Messages { agent: whole.agent, session: whole.session, messages, total, tokens: whole.tokens })
    }
}
