//! Recall from passages: gives lines that have no author to the imported calls that wrote them.
//!
//! An imported call has no HEAD, so clocks decide whether a line is older than the call.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::{Recorder, Round};
use crate::attribution::labels;
use crate::attribution::passages::{self, Claim, Page};
use crate::model::*;
use crate::store::Result;
use crate::workspace::git::{self, Ages, Reader};

/// How far two clocks may differ.
const SLACK_MS: i64 = 60_000;
/// How long after a commit was first made an agent's lines may still be amended into it.
const AMENDING_MS: i64 = 24 * 3_600_000;
/// The most files that are searched for the lines of files that have vanished.
const MAX_HEIRS: usize = 5_000;
const MAX_THREADS: usize = 4;

struct Written {
    step: StepId,
    time: Time,
    passage: Passage,
}

type Patches = Vec<(usize, Label)>;
type Passages = BTreeMap<RepoPath, Vec<Written>>;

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
        let passages = self.passages(Some(&arrived).filter(|_| !round.entry.imported))?;
        let Some(earliest) = passages.values().flatten().map(|written| written.time).min() else { return Ok(()) };
        let mut cases = BTreeMap::new();
        passages.iter().try_for_each(|(path, written)| self.bequeath(round, written, path, &mut cases))?;
        let vanished = Vec::from_iter(passages.keys().filter(|path| !cases.contains_key(*path)));
        if round.entry.imported && !vanished.is_empty() {
            self.add_heirs(round, &passages, &vanished, earliest, &mut cases)?;
        }
        let names = cases.keys().chain(vanished.iter().copied());
        let head = round.worktree.git.head.as_deref();
        let ages = head.map(|head| Ages::read(round.root, head, earliest.plus_ms(-SLACK_MS), names));
        for source in vanished {
            for path in ages.iter().flat_map(|ages| ages.later_names(source)) {
                self.bequeath(round, &passages[source], path, &mut cases)?;
            }
        }
        for (Case { path, file, .. }, patches) in self.judge_all(round, ages.as_ref(), cases.into_values())? {
            let blame = self.put_blame(&self.objects.blame(file)?.patched(&patches), Some(file))?;
            let lines: HashSet<usize> = patches.iter().map(|(line, _)| *line).collect();
            let end = lines.iter().max().map_or(0, |last| last + 1);
            round.offer(&path, File { blame, ..file }, labels::stretches((0..end).map(|line| lines.contains(&line))));
            round.files.insert(path, Some(File { blame, ..file }));
        }
        Ok(())
    }

    fn passages(&self, only: Option<&HashSet<RepoPath>>) -> Result<Passages> {
        let mut all = Passages::new();
        for record in self.project.index.steps_with_passages(only.map(Vec::from_iter).as_deref())? {
            let Step { cause: step, passages, .. } = self.objects.get(record)?;
            let time = self.objects.get(step)?.time;
            for passage in passages.into_iter().filter(|passage| only.is_none_or(|only| only.contains(&passage.path))) {
                all.entry(passage.path.clone()).or_default().push(Written { step, time, passage });
            }
        }
        Ok(all)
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

    /// The cases that have lines to relabel. Most of the time goes to reading old versions, so files go side by side.
    fn judge_all<'a>(
        &self,
        round: &Round,
        ages: Option<&Ages>,
        cases: impl ExactSizeIterator<Item = Case<'a>> + Send,
    ) -> Result<Vec<(Case<'a>, Patches)>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (threads, cases, judged) =
            (cores.min(MAX_THREADS).min(cases.len()), Mutex::new(cases), Mutex::new(Vec::new()));
        let (root, enrolled) = (round.root, self.project.enrolled());
        let work = || {
            let mut git = Reader::new(root);
            while let Some(case) = { cases.lock().next() } {
                let patches = self.judge(&case, ages.zip(Some(&mut git)), enrolled);
                if !patches.as_ref().is_ok_and(Vec::is_empty) {
                    judged.lock().push(patches.map(|patches| (case, patches)));
                }
            }
        };
        std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        judged.into_inner().into_iter().collect()
    }

    fn judge(&self, case: &Case, git: Option<(&Ages, &mut Reader)>, enrolled: Time) -> Result<Patches> {
        let (content, blame) = (self.text_of(Some(case.file))?, self.objects.blame(case.file)?);
        // Passages are made from masked text.
        let mut claims =
            Page::new(&self.secrets.masker.file(&content)).claims(case.written.iter().map(|written| &written.passage));
        let labels = blame.table(claims.iter().map(|claim| claim.line + 1).max().unwrap_or(0));
        let is_open = |origin| matches!(origin, Origin::Baseline | Origin::Agent(_, Evidence::Matched));
        claims.retain(|claim| {
            matches!(labels[claim.line].origin, Origin::Outside(_)) || is_open(labels[claim.line].origin)
        });
        let call = |claim: &Claim| case.written[claim.passage];
        let is_held = |claim: &Claim| labels[claim.line].origin.step() == Some(call(claim).step);

        let contested = || claims.iter().filter(|claim| !is_held(claim));
        let Some(horizon) = contested().map(|claim| call(claim).time.plus_ms(-SLACK_MS)).min() else {
            return Ok(Vec::new());
        };
        let wanted = Vec::from_iter(contested().map(|claim| claim.line).collect::<HashSet<_>>());
        let committed = git.map(|(ages, git)| ages.of(git, &case.path, &content, &wanted, horizon)).unwrap_or_default();
        // For each outside change: when it was found, and whether it brought the whole file.
        let mut found: HashMap<StepId, (Time, bool)> = HashMap::default();
        let outside = blame.run_labels().filter(|label| matches!(label.origin, Origin::Outside(_)));
        for step in outside.filter_map(|label| label.origin.step()).collect::<HashSet<_>>() {
            let changes = self.project.index.step(step)?.map(|step| step.changes).unwrap_or_default();
            let is_arrival = changes.iter().any(|change| change.path == case.path && change.before.is_none());
            found.insert(step, (self.objects.get(step)?.time, is_arrival));
        }
        claims.retain(|claim| {
            let (time, committed) = (call(claim).time, committed.get(&claim.line).copied());
            let is_before = |latest: Time| time <= latest.plus_ms(SLACK_MS);
            match labels[claim.line].origin {
                _ if is_held(claim) => true,
                // Regent saw it appear: a call whose hooks did not run wrote it, or its file was copied in.
                Origin::Outside(step) if !is_before(found[&step].0) || time <= enrolled && !found[&step].1 => false,
                Origin::Outside(_) if committed.is_none() => true,
                _ => committed.map_or(is_before(enrolled), |age| {
                    // Only the age says that such a call added the line, so the commit must not be an old one, rebased.
                    let is_blind = call(claim).passage.writing == Writing::Blind;
                    is_before(age.committed) && (!is_blind || is_before(age.authored.plus_ms(AMENDING_MS)))
                }),
            }
        });
        let settled = passages::settle(claims, |at| (case.written[at].passage.writing, case.written[at].time));
        let relabel = |(line, at): (usize, usize)| {
            let origin = Origin::Agent(case.written[at].step, Evidence::Matched);
            (labels[line].origin != origin).then_some((line, Label { origin, ..*labels[line] }))
        };
        Ok(settled.into_iter().filter_map(relabel).collect())
    }
}
