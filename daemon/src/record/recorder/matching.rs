//! Looks for passages in a worktree's files, after an import and when git has brought some.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Recorder, Round};
use crate::attribution::labels;
use crate::attribution::passages::Page;
use crate::model::*;
use crate::record::recall::passages::{self, Judge, Passages, Written};
use crate::record::recall::{Patches, SLACK_MS, side_by_side};
use crate::store::Result;
use crate::workspace::git::{self, Ages};

/// The most files that are searched for the lines of files that have vanished.
const MAX_HEIRS: usize = 5_000;

/// A file, with the passages that may be in it.
struct Case<'a> {
    path: RepoPath,
    file: File,
    written: Vec<&'a Written>,
}

impl Recorder {
    /// After an import it looks at every file that a passage names, and otherwise at those that git has brought.
    pub(super) fn match_passages(&self, round: &mut Round) -> Result<()> {
        let arrived = std::mem::take(&mut round.arrived);
        if !round.entry.imported && arrived.is_empty() {
            return Ok(());
        }
        let passages = passages::load(&self.project, Some(&arrived).filter(|_| !round.entry.imported))?;
        let Some(earliest) = passages.values().flatten().map(|written| written.time).min() else { return Ok(()) };
        let mut cases = BTreeMap::new();
        passages.iter().try_for_each(|(path, written)| self.bequeath(round, written, path, &mut cases))?;
        let vanished = Vec::from_iter(passages.keys().filter(|path| !cases.contains_key(*path)));
        if round.entry.imported && !vanished.is_empty() {
            self.add_heirs(round, &passages, &vanished, earliest, &mut cases)?;
        }
        let names = cases.keys().chain(vanished.iter().copied());
        let head = round.worktree.git.head.as_deref();
        let ages = head.map(|head| Ages::read(round.root, (head, None), earliest.plus_ms(-SLACK_MS), names));
        for source in vanished {
            for path in ages.iter().flat_map(|ages| ages.later_names(source)) {
                self.bequeath(round, &passages[source], path, &mut cases)?;
            }
        }
        for (Case { path, file, .. }, patches) in self.judge_all(round, ages.as_ref(), cases.into_values().collect())? {
            let blame = self.put_blame(&self.objects.blame(file)?.patched(&patches), Some(file))?;
            let lines: HashSet<usize> = patches.iter().map(|(line, _)| *line).collect();
            let end = lines.iter().max().map_or(0, |last| last + 1);
            round.offer(&path, File { blame, ..file }, labels::stretches((0..end).map(|line| lines.contains(&line))));
            round.files.insert(path, Some(File { blame, ..file }));
        }
        Ok(())
    }

    /// Gives the passages of a file that was split, or renamed without git, to the newer files that now hold its lines.
    fn add_heirs<'a>(
        &self,
        round: &Round,
        passages: &'a Passages,
        vanished: &[&'a RepoPath],
        earliest: Time,
        cases: &mut BTreeMap<RepoPath, Case<'a>>,
    ) -> Result<()> {
        let mut homes: HashMap<Mark, Vec<&RepoPath>> = HashMap::default();
        for (path, Written { passage, .. }) in
            vanished.iter().flat_map(|path| passages[*path].iter().map(move |one| (*path, one)))
        {
            for known in passage.added_lines().map(|line| passage.marks[line]) {
                let paths = homes.entry(known).or_default();
                paths.extend((paths.last() != Some(&path)).then_some(path));
            }
        }
        let base = round.worktree.git.head.as_ref().and_then(|head| git::commit_before(round.root, head, earliest));
        let old = base.and_then(|base| git::files_in(round.root, &base)).into_iter().flatten();
        let old: HashSet<RepoPath> = old.map(|(path, _)| path).collect();
        let names: HashSet<&[u8]> = vanished.iter().map(|path| path.name()).collect();
        let mut newer = Vec::new();
        self.objects.walk(round.worktree.tree, &RepoPath::default(), &mut |folder, name, _| {
            newer.extend(Some(folder.join(name.bytes())).filter(|path| !old.contains(path)));
        })?;
        newer.sort_by_key(|path| !names.contains(path.name()));
        for path in newer.into_iter().take(MAX_HEIRS) {
            for source in Page::new(&self.text_of(self.file(round, &path)?)?).inherits(&homes) {
                self.bequeath(round, &passages[source], &path, cases)?;
            }
        }
        Ok(())
    }

    /// Has one file's passages looked for in the file at `path`, if there is one.
    fn bequeath<'a>(
        &self,
        round: &Round,
        written: &'a [Written],
        path: &RepoPath,
        cases: &mut BTreeMap<RepoPath, Case<'a>>,
    ) -> Result<()> {
        let Some(file) = self.file(round, path)? else { return Ok(()) };
        let case = cases.entry(path.clone()).or_insert_with(|| Case { path: path.clone(), file, written: Vec::new() });
        if !case.written.iter().any(|known| written.first().is_some_and(|first| std::ptr::eq(*known, first))) {
            case.written.extend(written);
        }
        Ok(())
    }

    /// The cases that have lines to relabel.
    fn judge_all<'a>(
        &self,
        round: &Round,
        ages: Option<&Ages>,
        cases: Vec<Case<'a>>,
    ) -> Result<Vec<(Case<'a>, Patches)>> {
        let judge = Judge::new(&self.project, &self.secrets.masker);
        let judged = side_by_side(round.root, cases, |case, git| {
            let (content, blame) = (self.text_of(Some(case.file))?, self.objects.blame(case.file)?);
            let whole = passages::Case { path: &case.path, content: &content, blame: &blame, written: &case.written };
            let ages = |lines: &[usize], horizon| {
                ages.map(|ages| ages.of(git, &case.path, &content, lines, horizon)).unwrap_or_default()
            };
            let patches = judge.judge(&whole, |_| true, ages)?;
            Ok((!patches.is_empty()).then_some((case, patches)))
        })?;
        Ok(judged.into_iter().flatten().collect())
    }
}
