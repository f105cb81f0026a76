//! Which paths are recorded: what `git ls-files -co --exclude-standard` lists, less `.regentignore` and, unless
//! they are tracked, dependency folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::read_small;
use crate::model::{RepoPath, short_hash};

pub const IGNORE_FILES: [&str; 2] = [".gitignore", ".regentignore"];

/// Other tools' own state, at any depth.
const NEVER: [&str; 5] = [".git", ".regent", ".jj", ".hg", ".svn"];

const DEPENDENCY_FOLDERS: [&str; 8] =
    ["node_modules", "bower_components", "__pycache__", ".venv", ".tox", ".gradle", ".pnpm-store", ".terraform"];

/// A folder that holds one of these is a cache or a virtual environment, whatever its name.
pub const DEPENDENCY_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub fn is_ignore_file(path: &RepoPath) -> bool {
    IGNORE_FILES.iter().any(|name| name.as_bytes() == path.name())
}

/// Whether the path is, or lies in, a tool's own folder, on a file system that ignores case too.
pub fn is_reserved(path: &RepoPath) -> bool {
    path.components().any(|name| NEVER.iter().any(|never| never.as_bytes().eq_ignore_ascii_case(name)))
}

/// The ignore files of one folder, and through `outer` those above it.
pub struct Rules {
    outer: Option<Arc<Rules>>,
    folder: RepoPath,
    git: Gitignore,
    regent: Gitignore,
    ignore_case: bool,
    /// Of the text that they were made from.
    hash: u64,
}

impl Rules {
    /// The rules from outside the tree. Later files take precedence.
    pub fn outermost(files: &[PathBuf], ignore_case: bool) -> Arc<Self> {
        let text = files.iter().filter_map(|file| read_small(file)).collect::<Vec<_>>().join("\n");
        let (git, regent) = (compile(&text, ignore_case), Gitignore::empty());
        Arc::new(Self { outer: None, folder: RepoPath::default(), git, regent, ignore_case, hash: 0 })
    }

    /// These rules, with the folder's own on top.
    pub fn enter(self: &Arc<Self>, root: &Path, folder: &RepoPath) -> Arc<Self> {
        let (texts, hash) = own_texts(root, folder);
        if hash == 0 { self.clone() } else { self.with(folder, texts, hash) }
    }

    /// The same, if some ignore files held these bytes.
    pub fn foresee(
        self: &Arc<Self>,
        root: &Path,
        folder: &RepoPath,
        planned: &HashMap<RepoPath, Vec<u8>>,
    ) -> Arc<Self> {
        let (mut texts, _) = own_texts(root, folder);
        for (text, name) in texts.iter_mut().zip(IGNORE_FILES) {
            if let Some(bytes) = planned.get(&folder.join(name.as_bytes())) {
                *text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
            }
        }
        self.with(folder, texts, 0)
    }

    fn with(self: &Arc<Self>, folder: &RepoPath, texts: [String; 2], hash: u64) -> Arc<Self> {
        let [git, regent] = texts;
        // Git ends no line at a lone CR, and must be agreed with. In regent's own file, that would let secrets in.
        let [git, regent] = [git, regent.replace('\r', "\n")].map(|text| compile(&text, self.ignore_case));
        Arc::new(Self { outer: Some(self.clone()), folder: folder.clone(), git, regent, hash, ..**self })
    }

    pub fn has_own(&self, folder: &RepoPath) -> bool {
        self.outer.is_some() && self.folder == *folder
    }

    /// Whether the folder's ignore files are no longer those that its rules were made from.
    pub fn are_stale(&self, root: &Path, folder: &RepoPath) -> bool {
        own_texts(root, folder).1 != if self.has_own(folder) { self.hash } else { 0 }
    }

    pub fn admit(&self, path: &RepoPath, is_folder: bool, inside_ignored: bool, tracked: &Tracked) -> Admission {
        let named = |names: &[&str]| names.iter().any(|name| name.as_bytes() == path.name());
        if named(&NEVER) || self.ignores(path, is_folder, |rules| &rules.regent) {
            return Admission::Out;
        }
        let is_tracked = tracked.has(path, is_folder);
        if is_tracked && !is_folder {
            return Admission::In;
        }
        let ignored = inside_ignored
            || (is_folder && named(&DEPENDENCY_FOLDERS))
            || self.ignores(path, is_folder, |rules| &rules.git);
        match (ignored, is_tracked) {
            (false, _) => Admission::In,
            (true, true) => Admission::OnlyTracked,
            (true, false) => Admission::Out,
        }
    }

    fn ignores(&self, path: &RepoPath, is_folder: bool, of: impl Fn(&Self) -> &Gitignore) -> bool {
        let layers = std::iter::successors(Some(self), |rules| rules.outer.as_deref());
        let mut verdicts = layers.filter(|rules| !of(rules).is_empty()).map(|rules| {
            let relative = path.as_path().strip_prefix(rules.folder.as_path()).unwrap_or(path.as_path());
            of(rules).matched(relative, is_folder).map(drop)
        });
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    In,
    Out,
    /// An ignored folder that holds tracked files.
    OnlyTracked,
}

/// The hash is 0 if the folder has no rules of its own.
fn own_texts(root: &Path, folder: &RepoPath) -> ([String; 2], u64) {
    let texts = IGNORE_FILES.map(|name| read_small(&folder.under(root).join(name)).unwrap_or_default());
    let hash = if texts.iter().all(String::is_empty) { 0 } else { short_hash(&texts.each_ref().map(String::as_bytes)) };
    (texts, hash)
}

/// Git's settings files, any of which may name an ignore file.
pub fn git_settings(repository: Option<&Path>) -> Vec<PathBuf> {
    let user = std::env::home_dir()
        .into_iter()
        .flat_map(|home| [".gitconfig", ".config/git/config"].map(|name| home.join(name)));
    user.chain(repository.map(|folder| folder.join("config"))).collect()
}

fn compile(text: &str, ignore_case: bool) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    let mut add = |line: &str| {
        // Git has no `{a,b}`: braces are themselves.
        let line = line.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}");
        builder.case_insensitive(ignore_case)?.add_line(None, &line).map(drop)
    };
    // Like git, go on past a pattern that can match nothing.
    for error in text.lines().filter_map(|line| add(line).err()) {
        tracing::debug!(%error, "passed over an ignore pattern");
    }
    builder.build().unwrap_or_else(|error| {
        tracing::error!(%error, "an ignore file is too large to use; ignoring all that it might cover");
        compile("*", false)
    })
}

/// The files in git's index and the folders above them, as hashes.
#[derive(Default)]
pub struct Tracked(HashSet<u64>);

impl Tracked {
    pub fn new<'a>(paths: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut keys = HashSet::default();
        for path in paths {
            keys.insert(key(path, false));
            for end in (0..path.len()).rev().filter(|at| path[*at] == b'/') {
                if !keys.insert(key(&path[..end], true)) {
                    break;
                }
            }
        }
        Self(keys)
    }

    pub fn has(&self, path: &RepoPath, is_folder: bool) -> bool {
        self.0.contains(&key(path.bytes(), is_folder))
    }
}

fn key(path: &[u8], is_folder: bool) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), (path, is_folder))
}
