//! Where the paths of one session lie: in the workspace, or outside it. An imported session may be another machine's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::workspace::roots::{Roots, plain};

pub const WILDCARDS: [char; 3] = ['*', '?', '['];
const MOST_NEIGHBOURS: usize = 10_000;

/// One path as an audit shows and matches it.
#[derive(Clone, Default)]
pub struct Site {
    pub shown: String,
    pub is_outside: bool,
    /// If its name has wildcards: the names in its folder today.
    pub neighbours: Vec<String>,
}

impl Site {
    /// Whether the command spells it as a path, and it lies where files do. A subcommand or an API's route does not.
    pub fn is_a_file_in(&self, command: &str) -> bool {
        const TOPS: &str = "Library Users Volumes etc home media mnt opt proc root run srv tmp usr var";
        let is_below = |top| Path::new(&self.shown).parent().is_some_and(|above| above.starts_with(format!("/{top}")));
        let is_spelt = self.shown.rfind('/').is_none_or(|at| command.contains(&self.shown[at..]));
        is_spelt && (self.shown.starts_with('~') || TOPS.split(' ').any(is_below))
    }
}

pub struct Sites {
    roots: Roots,
    home: Option<PathBuf>,
}

/// The home that `~` stood for in a call. A transcript does not say, but its folder mostly lies in it.
pub fn home(cwd: &Path, is_imported: bool) -> Option<PathBuf> {
    let own = std::env::home_dir();
    if !is_imported || own.as_ref().is_some_and(|own| cwd.starts_with(own)) {
        return own;
    }
    let is_home = |folder: &&Path| {
        *folder == Path::new("/root")
            || folder.parent().is_some_and(|above| above == Path::new("/home") || above.ends_with("Users"))
    };
    plain(cwd).ancestors().filter(is_home).last().map(PathBuf::from).or(own)
}

impl Sites {
    /// `own` are the project's folders, the first of them the one asked about. `folders` and `files` are where the
    /// session's imported calls worked.
    pub fn new(own: &[PathBuf], folders: &[PathBuf], files: &BTreeSet<PathBuf>, home: Option<PathBuf>) -> Self {
        Self { roots: Roots::infer(own, &own[0], folders, files), home: home.map(|home| plain(&home)) }
    }

    /// The file behind any links, and then the name by which it was asked for, if that is another.
    pub fn of(&self, path: &Path) -> Vec<Site> {
        if !path.is_absolute() {
            return vec![Site { shown: path.to_string_lossy().into_owned(), ..Site::default() }];
        }
        // These links lead to the daemon's own process.
        let real = if path.starts_with("/proc") || path.starts_with("/dev") { path.into() } else { plain(path) };
        let link = path.parent().zip(path.file_name()).filter(|_| path.is_symlink());
        let link = link.map(|(folder, name)| plain(folder).join(name));
        let site = |path: PathBuf| Site { neighbours: neighbours(&path), ..self.site(&path) };
        [real].into_iter().chain(link).map(site).collect()
    }

    fn site(&self, path: &Path) -> Site {
        if let Some(inner) = self.roots.within(path) {
            return Site { shown: if inner.is_root() { ".".into() } else { inner.to_string() }, ..Site::default() };
        }
        let shown = match self.home.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
            Some(inner) => Path::new("~").join(inner).to_string_lossy().trim_end_matches('/').to_owned(),
            // macOS keeps `/etc` and `/tmp` there.
            None => Path::new("/").join(path.strip_prefix("/private").unwrap_or(path)).to_string_lossy().into_owned(),
        };
        Site { shown, is_outside: !path.starts_with("/dev") || path.starts_with("/dev/shm"), ..Site::default() }
    }
}

fn neighbours(path: &Path) -> Vec<String> {
    let is_pattern = path.file_name().is_some_and(|name| name.to_string_lossy().contains(WILDCARDS));
    let listing = path.parent().filter(|_| is_pattern).and_then(|folder| folder.read_dir().ok());
    let names = listing.into_iter().flatten().flatten().take(MOST_NEIGHBOURS);
    names.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
