//! Imports git-ai's notes. Each says which lines of one commit a session wrote.
//!
//! `format` parses a note, `turns` reads its messages, `drafts` divides its lines among sessions and prompts, and
//! `steps` puts those on record. `recall::Notes` then finds the lines in any later version.

mod drafts;
mod format;
mod steps;
mod turns;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use regent_protocol::ImportedNotes;

use self::drafts::{Commit, Drafts};
use super::{Import, left_out};
use crate::agents::git_ai;
use crate::model::{RepoPath, Time, short_hash};
use crate::record::Look;
use crate::store::Result;
use crate::workspace::Stamp;
use crate::workspace::git::{self, Reader, Renaming, StoredFile};

/// git-ai fetches each remote's notes under the second.
const REFS: [&str; 2] = ["refs/notes/ai", "refs/notes/ai-remote"];
/// How long before the first noted commit was authored a rename of its files may be dated.
const SKEW_MS: i64 = 24 * 3_600_000;

/// Each annotated commit's note. The local one wins, as it does for git-ai.
pub struct Listing(BTreeMap<String, StoredFile>);

/// A commit that arrives after its note makes that worth reading again.
fn stamp(commit: &str, blob: &str, is_here: bool) -> Stamp {
    Stamp(short_hash(&[commit.as_bytes(), blob.as_bytes(), &[u8::from(is_here)]]))
}

impl Listing {
    pub fn find(root: &Path) -> Option<Self> {
        let files = git::files_under(root, &REFS).into_iter().rev().map(|file| (file.path.replace('/', ""), file));
        let is_commit = |id: &str| matches!(id.len(), 40 | 64) && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        let notes = BTreeMap::from_iter(files.filter(|(id, _)| is_commit(id)));
        (!notes.is_empty()).then_some(Self(notes))
    }

    pub fn import(&self, import: &Import) -> Result<ImportedNotes> {
        let (root, ledger) = (&import.checkout.root, &import.ledger);
        let mut unread = Vec::from_iter(self.0.iter().filter(|(id, note)| !ledger.lists(stamp(id, &note.blob, true))));
        let mut unnoted = git::authored_by(root, &git_ai::AUTHORS.map(|(address, _)| address));
        unnoted.retain(|(id, _)| !self.0.contains_key(id) && !ledger.lists(stamp(id, "", true)));
        let ids = unread.iter().map(|(id, _)| *id).chain(unnoted.iter().map(|(id, _)| id));
        let headings = git::headings(root, ids.map(String::as_str));
        unread.retain(|(id, note)| headings.contains_key(*id) || !ledger.lists(stamp(id, &note.blob, false)));
        let absent = unread.iter().filter(|(id, _)| !headings.contains_key(*id)).map(|(_, note)| note);
        let refs = Vec::from_iter(HashSet::from_iter(absent.clone().map(|note| &*note.reference)));
        let arrivals = git::arrivals(root, &refs, absent.map(|note| &*note.blob).collect());
        let commit = |id: &str, blob: &str| {
            let heading = headings.get(id);
            let time = heading.map(|(time, _)| *time).or(arrivals.get(blob).copied()).unwrap_or_default();
            let subject = heading.map(|(_, subject)| import.secrets.masker.text(subject).into_owned());
            Commit { id: id.to_owned(), time: time.min(jiff::Timestamp::now().into()), subject }
        };

        let (mut drafts, mut reader) = (Drafts::new(import), Reader::new(root));
        let (mut read, mut waiting) = (Vec::new(), Vec::new());
        let sizes = git::sizes(root, unread.iter().map(|(_, note)| &*note.blob));
        import.expect(sizes.values().sum());
        for (id, file) in &unread {
            let bytes = reader.object(&file.blob).ok_or_else(|| "cannot be read by git".to_owned());
            import.advance(sizes.get(&file.blob).copied().unwrap_or(0));
            match bytes.as_deref().map_err(String::clone).and_then(format::parse) {
                Ok(note) => {
                    drafts.learn(&note);
                    if drafts.lacks_authors(&note) {
                        waiting.push((*id, *file));
                    } else {
                        drafts.add(&commit(id, &file.blob), &note, &mut reader)?;
                    }
                    read.push((id.as_str(), &*file.blob));
                }
                Err(flaw) => {
                    let name = format!("{}:{}", file.reference, file.path);
                    import.skipped.lock().push(left_out(name.as_ref(), format!("the note {flaw}")));
                }
            }
        }
        // A rebase can leave a note with a key that only another note explains, perhaps one imported long ago.
        let just_read: HashSet<&str> = unread.iter().map(|(id, _)| id.as_str()).collect();
        let mut earlier = self.0.iter().filter(|(id, _)| !just_read.contains(id.as_str()));
        for (id, file) in waiting {
            let bytes = reader.object(&file.blob).unwrap_or_default();
            let Ok(note) = format::parse(&bytes) else { continue };
            while drafts.lacks_authors(&note)
                && let Some((_, other)) = earlier.next()
            {
                format::parse(&reader.object(&other.blob).unwrap_or_default()).iter().for_each(|all| drafts.learn(all));
            }
            drafts.add(&commit(id, &file.blob), &note, &mut reader)?;
        }
        let count = read.len() as u64;
        for (id, address) in &unnoted {
            if let Some(agent) = git_ai::author(address) {
                drafts.add_whole(&commit(id, ""), agent);
            }
            read.push((id, ""));
        }

        let ids = Vec::from_iter(read.iter().map(|(id, _)| *id));
        let (sessions, steps, paths) = steps::record(import, drafts.finish(), &ids)?;
        relabel(import, paths, ids.iter().filter_map(|id| Some(headings.get(*id)?.0)).min())?;
        ledger.note(read.iter().map(|(id, blob)| stamp(id, blob, headings.contains_key(*id))));
        Ok(ImportedNotes { notes: count, known: (self.0.len() - unread.len()) as u64, sessions, steps })
    }
}

/// Has each worktree look for the noted lines in these files, whatever they are called now.
fn relabel(import: &Import, paths: HashSet<RepoPath>, since: Option<Time>) -> Result<()> {
    let Some(since) = since.filter(|_| !paths.is_empty()) else { return Ok(()) };
    let since = git::max_age(since.plus_ms(-SKEW_MS));
    for worktree in &import.worktrees {
        let mut paths = paths.clone();
        for Renaming { removed, added } in git::renamings(&worktree.root, &[&since, "HEAD"]) {
            if removed.iter().any(|path| paths.contains(path)) {
                paths.extend(added);
            }
        }
        worktree.look(&Look::Noted(paths.into_iter().collect()))?;
    }
    Ok(())
}
