//! `diff`: what lies between two states, or the work of one step, turn or session and nobody else's.

use std::collections::BTreeMap;

use regent_protocol::{self as wire, ChangeKind, DiffForm, FlawBecause, Manner, Scope};

use super::merge::{self, Version};
use super::threads::{self, Event, Thread, content};
use super::{Answer, Engine, states};
use crate::attribution::{lines, renames};
use crate::model::*;
use crate::query::{ObjectFormat, Patch, Query, Side};
use crate::store::{Result, StepFilter};

/// A file before and after.
type Pair = (Option<Side>, Option<Side>);
type Run = (Option<File>, Option<File>);

pub fn diff(query: &Query, request: &wire::DiffQuery) -> Answer<wire::Diff> {
    Engine::run(query, &Manner::default(), |engine| {
        let mut paths = request.paths.iter().map(|path| engine.inside(&path.0)).collect::<Answer<Vec<_>>>()?;
        paths.extend(paths.is_empty().then(RepoPath::default));
        let mut diff = wire::Diff::default();
        let pairs = if request.disk || request.to.is_some() {
            let from = engine.result_of(&request.id, request.before)?;
            let to = request.to.as_ref().map_or(Ok(engine.tree), |to| engine.result_of(to, false))?;
            engine.between(from, to, &paths)?
        } else {
            let steps = engine.work(request, &mut diff)?;
            engine.own_changes(&steps, &paths, &mut diff)?
        };
        let sides = || pairs.iter().flat_map(|(old, new)| old.iter().chain(new));
        let mut unmatched = paths.iter().filter(|path| !sides().any(|side| path.contains(&side.path)));
        unmatched.try_for_each(|path| query.require_known(path))?;
        Ok(engine.write_up(pairs, request.form, diff)?)
    })
}

fn flaw(path: &RepoPath, because: FlawBecause) -> wire::Flaw {
    wire::Flaw { path: path.to_string(), because }
}

impl Engine<'_> {
    /// The session that `id` names, unless it names a step.
    fn session_named(&self, id: &str) -> Answer<Option<SessionId>> {
        if id.is_empty() || self.index().sessions_starting(id)?.is_empty() {
            return Ok(None);
        }
        let is_step = self.query.find_step(id).is_ok_and(|step| step.cause.to_string().starts_with(id));
        (!is_step).then(|| self.query.find_session(id)).transpose()
    }

    /// A session's latest step that has not been taken back, or else its latest.
    pub(super) fn last_standing(&self, session: &SessionId) -> Result<Option<Step>> {
        let mut steps = self.steps(&StepFilter { session: Some(session.clone()), ..StepFilter::default() })?;
        let taken = crate::query::taken_back(&self.query.operations(steps.first().map(|step| step.place))?);
        let standing = steps.iter().rposition(|step| !taken.contains_key(&step.cause));
        steps.truncate(standing.map_or(steps.len(), |at| at + 1));
        Ok(steps.pop())
    }

    /// The state that a step or a session left, or with `before` the one that it found.
    fn result_of(&self, id: &str, before: bool) -> Answer<TreeId> {
        let step = match self.session_named(id)? {
            Some(session) if before => {
                self.steps(&StepFilter { session: Some(session), ..StepFilter::default() })?.into_iter().next()
            }
            Some(session) => self.last_standing(&session)?,
            None => None,
        };
        let (step, _) = self.recorded_step(&step.map_or_else(|| id.into(), |step| step.cause.to_string()))?;
        Ok(states::state(self.objects(), &step, before)?.expect("a recorded step has a tree"))
    }

    fn between(&self, from: TreeId, to: TreeId, paths: &[RepoPath]) -> Result<Vec<Pair>> {
        let mut found = BTreeMap::new();
        for path in paths {
            let (old, new) = (self.objects().node(from, path)?, self.objects().node(to, path)?);
            self.objects().differences(old, new, path, &mut |path, old, new| {
                let pair = (Side::of(&path, old), Side::of(&path, new));
                found.insert(path, pair);
            })?;
        }
        let mut pairs: Vec<Pair> = found.into_values().collect();
        let (mut gone, mut arrived) = (Vec::new(), Vec::new());
        for (at, pair) in pairs.iter().enumerate() {
            let (list, side) = match pair {
                (Some(old), None) => (&mut gone, old),
                (None, Some(new)) => (&mut arrived, new),
                _ => continue,
            };
            list.extend(side.content.blob().map(|blob| renames::Side {
                at,
                name: side.path.name(),
                blob,
                is_new: true,
            }));
        }
        for (from, to) in renames::pair(&gone, &arrived, |blob| self.objects().blob(blob))? {
            pairs[to].0 = pairs[from].0.take();
        }
        Ok(pairs)
    }

    /// The steps that a revert would take back or, if they have all been taken back, those.
    fn work(&self, request: &wire::DiffQuery, diff: &mut wire::Diff) -> Answer<Vec<Step>> {
        let scope = match request.scope {
            Some(scope) => scope,
            None => self.session_named(&request.id)?.map_or(Scope::Step, |_| Scope::Session),
        };
        if scope == Scope::Step {
            return Ok(self.with_delegated(self.recorded_step(&request.id)?.0)?);
        }
        let revert =
            wire::Revert { cwd: request.cwd.clone(), id: request.id.clone(), scope, manner: Manner::default() };
        let (plan, selection) = self.select_revert(&revert)?;
        let mut steps = selection.own;
        if steps.iter().all(|step| step.changes.is_empty()) {
            for id in selection.harmless {
                if self.objects().get(id)?.call().is_some() {
                    steps.extend(self.index().step(id)?);
                }
            }
            steps.sort_by_key(|step| step.place);
        }
        diff.flaws.extend(plan.left.iter().map(|(path, because)| match because {
            wire::LeftBecause::Imported => flaw(path, FlawBecause::Imported),
            _ => flaw(path, FlawBecause::Elsewhere),
        }));
        for step in plan.uncertain {
            diff.uncertain.push(wire::Cause::clone(&*self.query.cause(Some(step.cause))?));
        }
        Ok(steps)
    }

    fn own_changes(&self, steps: &[Step], paths: &[RepoPath], diff: &mut wire::Diff) -> Result<Vec<Pair>> {
        let events = steps.iter().flat_map(|step| {
            step.changes.iter().map(|change| Event { step: step.cause, change, is_own: true, starts_run: false })
        });
        let is_wanted = |own: &RepoPath| paths.iter().any(|path| path.contains(own));
        diff.flaws.retain(|flaw| is_wanted(&RepoPath::new(&flaw.path)));
        let mut pairs = Vec::new();
        for thread in threads::follow(events).iter().filter(|thread| thread.paths.iter().any(is_wanted)) {
            match self.joined(thread)? {
                Some(pair) => pairs.push(pair),
                None => {
                    diff.flaws.push(flaw(&thread.end, FlawBecause::Entangled));
                    let from = |at| if at == 0 { &thread.start } else { &thread.end };
                    let runs = thread.runs.iter().enumerate();
                    pairs.extend(runs.map(|(at, (old, new))| (Side::of(from(at), *old), Side::of(&thread.end, *new))));
                }
            }
        }
        Ok(pairs)
    }

    /// All of a thread's runs as one change: made to the file that the first found, or failing that, taken out of
    /// the file that the last left.
    fn joined(&self, Thread { start, end, runs, .. }: &Thread) -> Result<Option<Pair>> {
        let (first, last) = (runs[0].0, runs[runs.len() - 1].1);
        if let Some(new) = self.replay(end, runs)? {
            return Ok(Some((Side::of(start, first), new)));
        }
        let backwards = Vec::from_iter(runs.iter().rev().map(|(old, new)| (*new, *old)));
        Ok(self.replay(start, &backwards)?.map(|old| (old, Side::of(end, last))))
    }

    /// What the first run leaves, with the changes of the others. None if one of them does not fit.
    fn replay(&self, path: &RepoPath, runs: &[Run]) -> Result<Option<Option<Side>>> {
        let mut now = Side::of(path, runs[0].1);
        for (old, new) in runs[1..].iter().filter(|(old, new)| content(*old) != content(*new)) {
            let (old, new) = (Side::of(path, *old), Side::of(path, *new));
            let [Some(base), Some(ours), Some(theirs)] =
                [self.mergeable(&old)?, self.mergeable(&now)?, self.mergeable(&new)?]
            else {
                return Ok(None);
            };
            let merged = merge::reverse(&base, &ours, &theirs, Label::default());
            let Some((version, _)) = merged.filter(|(_, collisions)| collisions.is_empty()) else { return Ok(None) };
            let blob = Id::new(Kind::Blob.hash(&version.bytes));
            let content = if version.is_executable { Content::Executable(blob) } else { Content::Regular(blob) };
            now = Some(Side { path: path.clone(), content, made: Some(version.bytes.into()) });
        }
        Ok(Some(now))
    }

    fn mergeable(&self, side: &Option<Side>) -> Result<Option<Version>> {
        let is_executable = match side.as_ref().map(|side| side.content) {
            Some(Content::Regular(_)) => false,
            Some(Content::Executable(_)) => true,
            _ => return Ok(None),
        };
        let (bytes, is_true) = self.query.bytes_of(side.as_ref())?;
        Ok(is_true.then(|| Version { is_executable, bytes: bytes.to_vec(), labels: Vec::new() }))
    }

    fn write_up(&self, mut pairs: Vec<Pair>, form: DiffForm, mut diff: wire::Diff) -> Result<wire::Diff> {
        pairs.retain(|pair| match pair {
            (Some(old), Some(new)) => old.path != new.path || !Content::same(Some(old.content), Some(new.content)),
            (old, new) => old.is_some() || new.is_some(),
        });
        // A file must have left its path before git puts a new one there.
        pairs.sort_by_cached_key(|(old, new)| {
            (old.as_ref().or(new.as_ref()).map(|side| side.path.clone()), old.is_none())
        });
        let commit = self.checkout().look(&crate::record::Look::Heard)?.git.head;
        let mut patch =
            Patch { form, format: ObjectFormat::of(commit.as_deref()), limit: usize::MAX, text: Vec::new() };
        for (old, new) in pairs.iter().map(|(old, new)| (old.as_ref(), new.as_ref())) {
            let change = self.tally(old, new)?;
            if form != DiffForm::Stat {
                let because = self.query.add_to(&mut patch, old, new)?;
                diff.flaws.extend(because.map(|because| wire::Flaw { path: change.path.clone(), because }));
            }
            diff.files.push(change.path.clone());
            diff.changes.push(change);
        }
        diff.files.dedup();
        if form == DiffForm::Patch {
            patch.text.splice(..0, guard(&diff).into_bytes());
        }
        Ok(wire::Diff { diff: (form != DiffForm::Stat).then(|| patch.text.into()), ..diff })
    }

    fn tally(&self, old: Option<&Side>, new: Option<&Side>) -> Result<wire::FileChange> {
        let (before, after) = (self.query.bytes_of(old)?.0, self.query.bytes_of(new)?.0);
        let has_lines = !lines::is_binary(&before) && !lines::is_binary(&after);
        let hunks = if has_lines { lines::hunks(&before, &after) } else { Vec::new() };
        let renamed_from = old.zip(new).filter(|(old, new)| old.path != new.path).map(|(old, _)| old.path.to_string());
        Ok(wire::FileChange {
            path: new.or(old).map(|side| side.path.to_string()).unwrap_or_default(),
            kind: match (old, new, &renamed_from) {
                (None, ..) => ChangeKind::Added,
                (_, None, _) => ChangeKind::Deleted,
                (.., Some(_)) => ChangeKind::Renamed,
                _ => ChangeKind::Modified,
            },
            renamed_from,
            added: hunks.iter().map(|hunk| hunk.new.len() as u32).sum(),
            removed: hunks.iter().map(|hunk| hunk.old.len() as u32).sum(),
        })
    }
}

/// For a patch that would write something other than what the files held. Git refuses all of it for the hunk that
/// belongs to no file, and quotes that line. `patch` passes over it, and stops at the broken hunk after it.
fn guard(diff: &wire::Diff) -> String {
    let why = diff.flaws.iter().find_map(|flaw| match flaw.because {
        FlawBecause::Masked => Some("secrets are masked in it; make it again with --exact"),
        FlawBecause::TooLarge | FlawBecause::Erased => Some("a file's content is not on record; name the other paths"),
        FlawBecause::Entangled | FlawBecause::Elsewhere | FlawBecause::Imported => None,
    });
    let broken = "--- /dev/null\n+++ b/incomplete\n@@ -0,0 +1 @@\nThis patch is incomplete.\n";
    why.map(|why| format!("@@ -1 +1 @@ This patch must not be applied: {why}\n{broken}")).unwrap_or_default()
}
