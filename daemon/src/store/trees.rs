//! Reading and rewriting a tree of folders. Work follows the paths named, not the size of the tree.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::{Objects, Result};
use crate::model::{BlameMap, File, Name, Node, RepoPath, Tree, TreeId};

/// A path from the folder that is being edited, and its new file.
type Edit<'a> = (&'a [u8], &'a Option<File>);

impl Objects {
    pub fn node(&self, root: TreeId, path: &RepoPath) -> Result<Option<Node>> {
        let mut node = Node::Folder(root);
        for name in path.components() {
            let Node::Folder(id) = node else { return Ok(None) };
            let Some(child) = self.get(id)?.child(name) else { return Ok(None) };
            node = child;
        }
        Ok(Some(node))
    }

    pub fn file(&self, root: TreeId, path: &RepoPath) -> Result<Option<File>> {
        Ok(self.files(root, [path])?.pop().flatten())
    }

    /// Looks up many files, reading a folder once for each stretch of paths in it.
    pub fn files<'a>(&self, root: TreeId, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<Vec<Option<File>>> {
        let mut open: Option<(RepoPath, Tree)> = None;
        let mut found = Vec::new();
        for path in paths {
            let parent = path.parent();
            let folder = match open.take() {
                Some((known, folder)) if known == parent => folder,
                _ => match self.node(root, &parent)? {
                    Some(Node::Folder(id)) => self.get(id)?,
                    _ => Tree::default(),
                },
            };
            found.push(match folder.child(path.name()) {
                Some(Node::File(file)) => Some(file),
                _ => None,
            });
            open = Some((parent, folder));
        }
        Ok(found)
    }

    pub fn blame(&self, file: File) -> Result<BlameMap> {
        file.blame.map_or_else(|| Ok(BlameMap::default()), |id| self.get(id))
    }

    /// Visits every file below `tree`, which lies at `folder`.
    pub fn walk(&self, tree: TreeId, folder: &RepoPath, visit: &mut impl FnMut(&RepoPath, Name, File)) -> Result<()> {
        for (name, node) in self.get(tree)?.entries {
            match node {
                Node::Folder(id) => self.walk(id, &folder.join(name.bytes()), visit)?,
                Node::File(file) => visit(folder, name, file),
            }
        }
        Ok(())
    }

    /// Visits each file at or below `path` whose content differs between two nodes. Equal folders are not read.
    pub fn differences(
        &self,
        old: Option<Node>,
        new: Option<Node>,
        path: &RepoPath,
        visit: &mut impl FnMut(RepoPath, Option<File>, Option<File>),
    ) -> Result<()> {
        let (mut files, mut children) = ([None; 2], BTreeMap::<Name, [Option<Node>; 2]>::new());
        for (side, node) in [old, new].into_iter().enumerate().filter(|_| old != new) {
            match node {
                Some(Node::File(file)) => files[side] = Some(file),
                Some(Node::Folder(id)) => {
                    for (name, child) in self.get(id)?.entries {
                        children.entry(name).or_default()[side] = Some(child);
                    }
                }
                None => {}
            }
        }
        if files[0].map(|file| file.content) != files[1].map(|file| file.content) {
            visit(path.clone(), files[0], files[1]);
        }
        let mut differing = children.into_iter().filter(|(_, [old, new])| old != new);
        differing.try_for_each(|(name, [old, new])| self.differences(old, new, &path.join(name.bytes()), visit))
    }

    /// The tree with these files set, or removed. Folders come and go with their files.
    pub fn edit_tree(&self, root: Option<TreeId>, files: &BTreeMap<RepoPath, Option<File>>) -> Result<TreeId> {
        let mut edits: Vec<Edit> = files.iter().map(|(path, file)| (path.bytes(), file)).collect();
        edits.sort_by(|a, b| a.0.split(|byte| *byte == b'/').cmp(b.0.split(|byte| *byte == b'/')));
        self.edit_folder(root, &mut edits)?.map_or_else(|| self.put(&Tree::default(), None), Ok)
    }

    fn edit_folder(&self, old: Option<TreeId>, edits: &mut [Edit]) -> Result<Option<TreeId>> {
        let entries = old.map(|id| self.get(id)).transpose()?.unwrap_or_default().entries;
        let mut entries: BTreeMap<Name, Node> = entries.into_iter().collect();
        for group in edits.chunk_by_mut(|a, b| first_name(a.0) == first_name(b.0)) {
            let name = first_name(group[0].0);
            // One name can be a file on one side of a change and a folder on the other.
            let (own, below) = group.split_at_mut(usize::from(group[0].0 == name));
            below.iter_mut().for_each(|edit| edit.0 = &edit.0[name.len() + 1..]);
            let (mut file, mut folder) = match entries.remove(name) {
                Some(Node::File(file)) => (Some(file), None),
                Some(Node::Folder(id)) => (None, Some(id)),
                None => (None, None),
            };
            if !below.is_empty() {
                folder = self.edit_folder(folder, below)?;
                file = file.filter(|_| folder.is_none());
            }
            let file = own.first().map_or(file, |edit| *edit.1);
            entries.extend(file.map(Node::File).or(folder.map(Node::Folder)).map(|node| (Name::new(name), node)));
        }
        (!entries.is_empty()).then(|| self.put(&Tree { entries: entries.into_iter().collect() }, old)).transpose()
    }
}

fn first_name(path: &[u8]) -> &[u8] {
    path.split_once_str("/").map_or(path, |(name, _)| name)
}

impl Tree {
    fn child(&self, name: &[u8]) -> Option<Node> {
        let at = self.entries.binary_search_by(|entry| entry.0.bytes().cmp(name)).ok()?;
        Some(self.entries[at].1)
    }
}
