//! Finding an agent's folders and the transcripts in them.

use std::path::{Path, PathBuf};

use regent_protocol::{OsPath, TranscriptFile};

/// The path in a variable, unless that is unset or empty.
pub fn named_by(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

/// Sorted. A folder that cannot be read has none.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    paths
}

/// The files with one of these extensions, down to `depth` folders below.
pub fn files(folder: &Path, depth: usize, extensions: &[&str]) -> Vec<PathBuf> {
    let below = |path: PathBuf| match path.extension().and_then(|end| end.to_str()) {
        Some(end) if extensions.contains(&end) && path.is_file() => vec![path],
        _ => depth.checked_sub(1).map(|depth| files(&path, depth, extensions)).unwrap_or_default(),
    };
    entries(folder).into_iter().flat_map(below).collect()
}

/// Whether `path` is `folder` or below it, as written or behind links.
pub fn is_within(path: impl AsRef<Path>, folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.as_ref().starts_with(folder) || real(path.as_ref()).starts_with(real(folder))
}

pub fn transcript(agent: &str, session: &str, path: &Path) -> Option<TranscriptFile> {
    Some(TranscriptFile { agent: agent.into(), session: session.into(), path: OsPath(std::path::absolute(path).ok()?) })
}

/// A file's first JSON value: all of a document, or a log's first row.
pub fn first_value(path: &Path) -> Option<serde_json::Value> {
    let file = std::fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    serde_json::Deserializer::from_reader(std::io::BufReader::new(file)).into_iter().next()?.ok()
}
