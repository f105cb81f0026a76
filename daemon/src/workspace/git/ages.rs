//! When lines were committed, for many files at once. One `git blame` for each would walk the history each time.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::{Reader, command, cuts, max_age, output, output_lines};
use crate::attribution::lines;
use crate::model::{RepoPath, Time};

/// The time of a line that is older than all that was asked about, or whose age git cannot give.
pub(super) const LONG_AGO: Age = Age { committed: Time(i64::MIN), authored: Time(i64::MIN) };

#[derive(Clone, Copy)]
pub struct Age {
    pub committed: Time,
    /// Earlier after a rebase or an amendment. Long ago where a shallow clone's history ends.
    pub authored: Time,
}

impl Age {
    /// From git's seconds since 1970.
    pub(super) fn parse(committed: &str, authored: &str) -> Self {
        let [committed, authored] = [committed, authored].map(|seconds| {
            seconds.parse().map_or(LONG_AGO.committed, |seconds: i64| Time(seconds.saturating_mul(1_000_000)))
        });
        Self { committed, authored }
    }
}

/// How many names of one file are followed.
const MAX_RENAMES: usize = 8;
/// How far behind a branch may have been, so that its calls wrote in files that its base has renamed.
const BEHIND_MS: i64 = 30 * 24 * 3_600_000;

/// How the recent versions of some files came about.
pub struct Ages {
    head: String,
    /// By git's id for a version: when it was first committed, and the versions that it was made from.
    made: HashMap<String, (Age, Vec<String>)>,
    /// Oldest first.
    renames: Vec<[RepoPath; 2]>,
}

impl Ages {
    /// What a `base` holds counts as committed long ago.
    pub fn read<'a>(
        root: &Path,
        (head, base): (&str, Option<&str>),
        since: Time,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Self {
        let mut paths: HashSet<Vec<u8>> = paths.into_iter().map(|path| path.bytes().to_vec()).collect();
        let revisions = base.map_or_else(|| head.to_owned(), |base| format!("{head}\n^{base}"));
        let (mut log, mut renames) = (Vec::new(), Vec::new());
        for _ in 0..MAX_RENAMES {
            log = changes(root, &revisions, since, &paths);
            renames = renames_in(&log).filter(|names| names.iter().any(|name| paths.contains(name.bytes()))).collect();
            let count = paths.len();
            paths.extend(renames.iter().flatten().map(|path| path.bytes().to_vec()));
            if paths.len() == count {
                break;
            }
        }
        let made = versions(&log, &cuts(root));
        if let Some((base, begun)) = base.zip(made.values().map(|(age, _)| age.authored).min()) {
            renames.splice(..0, renames_behind(root, base, begun.plus_ms(-BEHIND_MS)));
        }
        Self { head: head.to_owned(), made, renames }
    }

    /// The names that a file has been given since, oldest first.
    pub fn later_names<'a>(&'a self, mut path: &'a RepoPath) -> impl Iterator<Item = &'a RepoPath> {
        self.renames.iter().filter_map(move |[from, to]| {
            path = Some(to).filter(|_| from == path)?;
            Some(path)
        })
    }

    /// The names that a file had before, latest first.
    pub fn earlier_names<'a>(&'a self, mut path: &'a RepoPath) -> impl Iterator<Item = &'a RepoPath> {
        self.renames.iter().rev().filter_map(move |[from, to]| {
            path = Some(from).filter(|_| to == path)?;
            Some(path)
        })
    }

    /// When each of the `wanted` lines of `content` was committed. Those that have not been are left out.
    /// Ages before `horizon` are not told apart.
    pub fn of(
        &self,
        git: &mut Reader,
        path: &RepoPath,
        content: &[u8],
        wanted: &[usize],
        horizon: Time,
    ) -> HashMap<usize, Age> {
        let mut ages = HashMap::default();
        let Some((id, committed)) = git.version(&self.head, path) else { return ages };
        let aligned = lines::align(&committed, content);
        // Each line as it is now, with its place in the version at hand.
        let lines: Vec<(usize, usize)> = wanted.iter().filter_map(|line| Some((*line, aligned[*line]?))).collect();
        ages.extend(lines.iter().map(|(line, _)| (*line, LONG_AGO)));
        let mut open = vec![(id, committed, lines, Vec::new())];
        while let Some((id, text, mut lines, mut later)) = open.pop() {
            // A revert makes an old version from its own descendant, and so a circle.
            let made = self.made.get(&id).filter(|(time, _)| time.committed >= horizon && !later.contains(&id));
            let Some((time, sources)) = made else { continue };
            later.push(id);
            for source in sources {
                if lines.is_empty() {
                    break;
                }
                let Some(earlier) = git.object(source) else { return ages };
                let aligned = lines::align_widely(&earlier, &text);
                let older: Vec<_> = lines.iter().filter_map(|(line, at)| Some((*line, aligned[*at]?))).collect();
                lines.retain(|(_, at)| aligned[*at].is_none());
                open.extend((!older.is_empty()).then(|| (source.clone(), earlier, older, later.clone())));
            }
            ages.extend(lines.into_iter().map(|(line, _)| (line, *time)));
        }
        ages
    }
}

const SETTINGS: [&str; 6] = ["-c", "log.showSignature=false", "-c", "log.follow=false", "-c", "core.quotePath=false"];

/// Those of a raw log, oldest first.
fn renames_in(log: &[u8]) -> impl Iterator<Item = [RepoPath; 2]> {
    log.lines().rev().filter_map(|line| match line.split_str("\t").collect::<Vec<_>>()[..] {
        [_, from, to] => Some([from, to].map(RepoPath::new)),
        _ => None,
    })
}

fn renames_behind(root: &Path, commit: &str, since: Time) -> Vec<[RepoPath; 2]> {
    let log = ["log", "--no-color", "--format=", "--raw", "-M", "--diff-filter=R", &max_age(since), commit, "--"];
    renames_in(&output(command(root, &[&SETTINGS[..], &log].concat())).unwrap_or_default()).collect()
}

/// Each commit since then that changed one of the paths: its time, and all its changes, so that renames show.
fn changes(root: &Path, revisions: &str, since: Time, paths: &HashSet<Vec<u8>>) -> Vec<u8> {
    let mut input = format!("{revisions}\n--\n").into_bytes();
    input.extend(paths.iter().filter(|path| !path.contains(&b'\n')).flat_map(|path| [path, &b"\n"[..]]).flatten());
    let since = max_age(since);
    let log = ["--literal-pathspecs", "log", "--stdin", "--no-color", "--format=%ct %at %H", &since];
    let mut git =
        command(root, &[&SETTINGS[..], &log, &["--raw", "--root", "--full-diff", "-c", "-M", "--no-abbrev"]].concat());
    // Git reads all its input before it writes. What it has written before a failure is true all the same.
    let output = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().and_then(|mut child| {
        let written = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(&input));
        child.wait_with_output().and_then(|output| written.map(|()| output.stdout))
    });
    output.inspect_err(|error| tracing::warn!(%error, "git log cannot be run")).unwrap_or_default()
}

/// Reads lines such as `::100644 100644 100644 FIRST SECOND RESULT MM\tpath`, each under its commit's time.
fn versions(log: &[u8], shallow: &str) -> HashMap<String, (Age, Vec<String>)> {
    let (mut made, mut time) = (HashMap::<String, (Age, Vec<String>)>::default(), LONG_AGO);
    for line in log.lines().map(|line| line.split_str("\t").next().unwrap_or_default().to_str_lossy()) {
        if let [committed, authored, id] = line.split(' ').collect::<Vec<_>>()[..] {
            time = Age::parse(committed, if shallow.contains(id) { "" } else { authored });
        }
        let parents = line.bytes().take_while(|byte| *byte == b':').count();
        let mut ids: Vec<&str> = line.split(' ').skip(parents + 1).take(parents + 1).collect();
        let Some(result) = ids.pop().filter(|result| parents > 0 && !ids.contains(result)) else { continue };
        if made.get(result).is_none_or(|(known, _)| known.committed >= time.committed) {
            let sources = ids.into_iter().filter(|id| id.bytes().any(|digit| digit != b'0')).map(String::from);
            made.insert(result.to_owned(), (time, sources.collect()));
        }
    }
    made
}

/// The last commit behind `head` that was made before `time`.
pub fn commit_before(root: &Path, head: &str, time: Time) -> Option<String> {
    let before = format!("--min-age={}", time.timestamp().as_second().max(0));
    output_lines(root, &["rev-list", "-1", "--first-parent", &before, head, "--"]).pop()
}
