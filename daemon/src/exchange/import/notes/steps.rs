//! Puts what notes say on record, as steps of their sessions.

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::drafts::{Commit, Draft};
use crate::exchange::import::Import;
use crate::model::*;
use crate::record::recall::SLACK_MS;
use crate::record::{PastSession, Project};
use crate::store::{Result, StepFilter};

/// A call of a session that was recorded here, or imported from its transcript.
struct LocalCall {
    time: Time,
    turn: Option<Turn>,
    paths: Vec<RepoPath>,
}

/// `commits` are those whose notes were read. What earlier notes said of them no longer counts.
/// Returns the number of sessions that have grown, that of new steps, and the files whose lines may have other authors.
pub fn record(
    import: &Import,
    mut drafts: HashMap<SessionId, Vec<Draft>>,
    commits: &[&str],
) -> Result<(u64, u64, HashSet<RepoPath>)> {
    let project = &import.checkout.project;
    let mut earlier: HashMap<SessionId, HashMap<String, Step>> = HashMap::default();
    for record in project.index.steps_noted_in(commits)? {
        let step = project.objects.get(record)?;
        if let Writer::Call(call) = project.objects.get(step.cause)?.writer {
            drafts.entry(call.session.clone()).or_default();
            earlier.entry(call.session).or_default().insert(call.id, step);
        }
    }
    let (mut sessions, mut steps, mut paths) = (0, 0, HashSet::default());
    for (id, mut drafts) in drafts {
        drafts.sort_by_key(|draft| draft.commit.time);
        let (mut earlier, local) = (earlier.remove(&id).unwrap_or_default(), local_calls(project, &id)?);
        paths.extend(earlier.values().flat_map(|step| &step.noted).flat_map(Noted::paths).cloned());
        let mut past = PastSession::new(id, None);
        for mut draft in drafts {
            let Commit { id: commit, time, subject } = draft.commit.clone();
            let call = draft.turn.as_ref().map_or(commit.clone(), |turn| format!("{commit}:{}", turn.id));
            let turn = draft.turn.take().or_else(|| only_turn(local.as_deref()?, &draft));
            // The files that it no longer names stay listed, so that their versions on other branches are matched again.
            for (path, _) in earlier.get(&call).into_iter().flat_map(|step| &step.noted).flat_map(|noted| &noted.files)
            {
                draft.files.entry(path.clone()).or_default();
            }
            let noted = Noted { commit, is_here: subject.is_some(), files: draft.files.into_iter().collect() };
            paths.extend(noted.paths().cloned());
            // A session's own record knows its times better, and they tell which of a transcript's rows are new.
            if local.is_none() {
                (past.started, past.updated) = (past.started.min(time), past.updated.max(time));
            }
            past.first_prompt = past.first_prompt.or(turn.as_ref().map(|turn| turn.prompt));
            past.model = draft.model.clone().or(past.model);
            if let Some(step) = earlier.remove(&call) {
                past.completed
                    .extend((step.noted.as_ref() != Some(&noted)).then_some(Step { noted: Some(noted), ..step }));
                continue;
            }
            let arguments = json!({"commit": noted.commit, "subject": subject}).to_string();
            let call = Call {
                session: past.id.clone(),
                subagent: None,
                model: draft.model,
                turn,
                tool: Noted::TOOL.into(),
                id: call,
                arguments: import.text_again(&arguments)?,
                cwd: import.checkout.root.to_string_lossy().into_owned(),
                head: None,
            };
            let cause = Cause { time, worktree: import.checkout.id, writer: Writer::Call(Box::new(call)) };
            let (blank, parent) =
                (Step::blank(project.objects.put(&cause, None)?), past.steps.last().map(|last| last.cause));
            past.steps.push(Step {
                place: time,
                outcome: Some(Outcome::Succeeded),
                noted: Some(noted),
                parent,
                ..blank
            });
        }
        for mut step in earlier.into_values() {
            step.noted.iter_mut().flat_map(|noted| &mut noted.files).for_each(|(_, lines)| lines.clear());
            past.completed.push(step);
        }
        if !past.steps.is_empty() || !past.completed.is_empty() {
            let added = project.with_recorder(move |recorder| recorder.take_past(past))? as u64;
            (sessions, steps) = (sessions + u64::from(added > 0), steps + added);
        }
    }
    Ok((sessions, steps, paths))
}

/// None for a session that only notes tell of.
fn local_calls(project: &Project, session: &SessionId) -> Result<Option<Vec<LocalCall>>> {
    let Project { index, objects, .. } = project;
    if index.get_ref(&Ref::session(session))?.is_none() {
        return Ok(None);
    }
    let mut calls = Vec::new();
    for record in index.steps(&StepFilter { session: Some(session.clone()), ..Default::default() })? {
        let Step { cause, changes, passages, noted: None, .. } = objects.get(record)? else { continue };
        let cause = objects.get(cause)?;
        let paths = changes.into_iter().map(|change| change.path).chain(passages.into_iter().map(|one| one.path));
        let turn = cause.call().and_then(|call| call.turn.clone());
        calls.push(LocalCall { time: cause.time, turn, paths: paths.collect() });
    }
    let own = Ref::transcript(&Actor { session: session.clone(), subagent: None });
    Ok((!calls.is_empty() || index.get_ref(&own)?.is_some()).then_some(calls))
}

/// The prompt for which the session wrote these files before the commit, or else did anything, if there was only one.
fn only_turn(calls: &[LocalCall], draft: &Draft) -> Option<Turn> {
    let before = calls.iter().filter(|call| call.time <= draft.commit.time.plus_ms(SLACK_MS));
    let wrote = |path: &RepoPath| before.clone().any(|call| call.paths.contains(path));
    let explains_all = draft.files.keys().all(wrote);
    let mut suspects =
        before.clone().filter(|call| !explains_all || call.paths.iter().any(|path| draft.files.contains_key(path)));
    let first = suspects.next()?;
    first.turn.clone().filter(|_| suspects.all(|call| call.turn == first.turn))
}
