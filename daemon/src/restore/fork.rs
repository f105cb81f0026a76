//! `fork`: a new worktree that starts from a step's state, and a new session with the conversation up to that step.

use std::path::{Path, PathBuf};

use regent_protocol::FailureKind::{NotRecorded, Refused};
use regent_protocol::{self as wire, Manner, OsPath};
use uuid::Uuid;

use super::{Answer, Engine, states};
use crate::agents::{self, Copied, Cut, Forking, Unresumable};
use crate::model::*;
use crate::query::Query;
use crate::record::{PastSession, Registry, rows};
use crate::store::{Result, StepFilter};
use crate::workspace;

/// A session's rows, and the copy that is made of them.
struct Conversation {
    source: SessionId,
    cwd: PathBuf,
    copied: Copied,
}

pub fn fork(registry: &Registry, query: &Query, request: &wire::ForkRequest) -> Answer<wire::Forked> {
    Engine::run(query, &Manner::default(), |engine| {
        let (session, step) = engine.fork_point(request)?;
        let cause = step.as_ref().map(|step| engine.objects().get(step.cause)).transpose()?;
        let into = request.into.as_ref().map(|into| workspace::resolve(&into.0));
        let mut tree = None;
        if let Some(into) = &into {
            let id = step.as_ref().map_or_else(|| request.id.clone(), |step| step.cause.to_string());
            tree = engine.recorded_step(&id)?.0.tree;
            engine.check_destination(into, request.dry_run)?;
        }
        let here = engine.checkout();
        let old = cause.as_ref().and_then(|cause| registry.root_of(here, cause.worktree));
        let roots = (old.as_deref().unwrap_or(&here.root), into.as_deref().unwrap_or(&here.root));
        let conversation = match session.filter(|_| !request.files_only) {
            Some(session) => engine.copy(session, step.as_ref(), request.whole, roots)?,
            None => None,
        };
        if conversation.is_none() && (request.whole || into.is_none() && !request.dry_run) {
            let cause = "there is no conversation there that an agent could resume from a file";
            return Err(Refused.because(cause, "`rgt transcript` shows what was said, and `rgt fork` gives the files"));
        }
        let call = cause.as_ref().and_then(Cause::call);
        let mut forked = wire::Forked {
            root: OsPath(here.root.clone()),
            source: step.as_ref().map(|step| query.cause(Some(step.cause))).transpose()?.as_deref().cloned(),
            has_snapshot: step.as_ref().is_some_and(|step| step.tree.is_some()),
            head: call.and_then(|call| call.head.clone()),
            is_unborn: call.is_some_and(|call| call.head.is_none()),
            empty: engine.empty_state()?,
            conversation: None,
        };
        if !request.dry_run {
            if let Some((into, tree)) = into.zip(tree) {
                registry.adopt(here, &into, tree)?;
            }
            forked.conversation = conversation.map(|it| engine.begin(it, step.map(|step| step.cause))).transpose()?;
        }
        Ok(forked)
    })
}

impl Engine<'_> {
    fn fork_point(&self, request: &wire::ForkRequest) -> Answer<(Option<SessionId>, Option<Step>)> {
        if request.whole {
            let session = self.query.find_session(&request.id)?;
            super::select::refuse_pulled(&session)?;
            return Ok((Some(session.clone()), self.last_standing(&session)?));
        }
        let step = self.query.find_step(&request.id)?;
        if step.tree.is_none() && step.outcome.is_none() {
            // This says that it is still running.
            self.recorded_step(&request.id)?;
        }
        let session = self.objects().get(step.cause)?.call().map(|call| call.session.clone());
        session.iter().try_for_each(super::select::refuse_pulled)?;
        Ok((session, Some(step)))
    }

    fn check_destination(&self, folder: &Path, must_be_vacant: bool) -> Answer<()> {
        let here = self.checkout();
        let is_unfit = match RepoPath::within(&here.root, folder) {
            Some(inside) if inside.is_root() || workspace::is_reserved(&inside) => true,
            Some(inside) => here.with_scanner(|scanner| scanner.admits(&inside.join(b"file")))?,
            None => {
                here.root.starts_with(folder)
                    || workspace::is_too_wide(folder)
                    || folder.starts_with(workspace::resolve(here.project.services.home.path()))
            }
        };
        let problem = match () {
            () if must_be_vacant && !states::is_vacant(folder) => "is not an empty folder",
            () if is_unfit => "is part of this workspace, or of another folder that is in use",
            () if !must_be_vacant && !folder.is_dir() => "does not hold the step's files",
            () if folder.to_str().is_none() => "has a name that is not UTF-8",
            () => return Ok(()),
        };
        let cure = "name a new or empty folder, outside the workspace or ignored by it";
        Err(Refused.because(format!("{} {problem}", folder.display()), cure))
    }

    /// All rows of a session's own transcript.
    fn rows_of(&self, session: &SessionId) -> Result<Vec<u8>> {
        let mut rows = Vec::new();
        for chunk in self.index().chunks(session)?.iter().filter(|chunk| chunk.subagent.is_none()) {
            rows.extend_from_slice(&self.objects().blob(self.objects().get(chunk.id)?.rows)?);
            rows.push(b'\n');
        }
        Ok(rows)
    }

    /// Where the session's own calls stood when `step` ended. A subagent's step ends within one of them, or after it.
    fn cut(&self, session: &SessionId, step: &Step) -> Result<Cut> {
        let (mut cut, own) = (Cut::default(), self.objects().get(step.cause)?);
        let is_delegated = own.call().is_some_and(|call| call.subagent.is_some());
        let mut steps = self.steps(&StepFilter { session: Some(session.clone()), ..StepFilter::default() })?;
        steps.extend(self.checkout().running(std::slice::from_ref(session))?.into_iter().map(Step::blank));
        for other in steps {
            let cause = self.objects().get(other.cause)?;
            let Some(call) = cause.call().filter(|call| call.subagent.is_none()) else { continue };
            let id = other.call_id.clone().unwrap_or_else(|| call.id.clone());
            if other.cause == step.cause || is_delegated && (cut.started..=own.time).contains(&cause.time) {
                (cut.call, cut.started) = (id.clone(), cause.time);
            }
            if other.cause != step.cause && (other.place > step.place || other.outcome.is_none()) {
                if cause.time > step.place { &mut cut.later } else { &mut cut.running }.insert(id);
            }
        }
        Ok(cut)
    }

    /// None if the agent cannot resume from a file, or the record does not reach the step.
    fn copy(
        &self,
        source: SessionId,
        step: Option<&Step>,
        whole: bool,
        (old, new): (&Path, &Path),
    ) -> Answer<Option<Conversation>> {
        let (agent, masker) = (agents::of(&source.agent), self.query.masker()?);
        let read = |id: &str| {
            let rows = self.rows_of(&SessionId::new(&source.agent, id))?;
            Ok(masker.json(&rows).into_owned())
        };
        let rows: Result<Vec<u8>> = read(&source.id);
        let rows = rows?;
        let cut = step.filter(|_| !whole).map(|step| self.cut(&source, step)).transpose()?;
        let called_in = step.map(|step| self.objects().get(step.cause)).transpose()?;
        let started_in = rows.split(|byte| *byte == b'\n').filter_map(|row| agent.messages(row)).flatten();
        let started_in = { started_in }.find_map(|message| message.cwd);
        let started_in = started_in.or_else(|| Some(called_in?.call()?.cwd.clone().into()));
        let inside = started_in.and_then(|cwd| RepoPath::within(old, &workspace::resolve(&cwd)));
        let cwd = inside.map(|inside| inside.under(new)).filter(|cwd| cwd.is_dir()).unwrap_or_else(|| new.into());
        let forking = Forking {
            rows: &rows,
            rows_of: &|id| read(id).ok(),
            cut: cut.as_ref(),
            roots: (&old.to_string_lossy(), &new.to_string_lossy()),
            cwd: &cwd.to_string_lossy(),
            now: jiff::Timestamp::now(),
            random: Uuid::new_v4(),
        };
        match agent.fork(&forking) {
            Ok(copied) => Ok(Some(Conversation { source, cwd: cwd.clone(), copied })),
            Err(Unresumable::Never) => Ok(None),
            // A fork is still worth its files.
            Err(Unresumable::NotOnRecord) if !whole => Ok(None),
            Err(Unresumable::NotOnRecord) => Err(NotRecorded.because(
                format!("the record lacks session {:.8}'s conversation", source.id),
                "`rgt import` reads it if the agent still has it; `rgt fork STEP` gives the files alone",
            )),
        }
    }

    /// Records the new session with its copied rows, as read up to their end, so that its hooks add only what is new.
    fn begin(&self, conversation: Conversation, step: Option<StepId>) -> Result<wire::Resumable> {
        let Conversation { source, cwd, copied: Copied { session, file, rows } } = conversation;
        let (agent, id) = (agents::of(&source.agent), SessionId::new(source.agent.clone(), session));
        let (offset, tail) = if rows.is_some() { (0, 0) } else { (file.len() as u64, rows::hash_of_end(&file)) };
        let rows = rows.as_deref().unwrap_or(&file);
        let digest = rows::Digest::of(&agents::messages(agent, rows));
        let transcript = rows::transcript(self.objects(), agent, rows.into(), digest, None)?;
        let (actor, head) = (Actor { session: id.clone(), subagent: None }, self.objects().put(&transcript, None)?);
        let now = jiff::Timestamp::now().into();
        let past = PastSession {
            started: now,
            updated: now,
            transcripts: vec![TranscriptHead { actor, path: String::new(), head, offset, tail, prompt: None }],
            ..PastSession::new(id.clone(), Some((source, step)))
        };
        self.checkout().project.with_recorder(move |recorder| recorder.take_past(past))?;
        let file = String::from_utf8_lossy(&file).into_owned();
        Ok(wire::Resumable { agent: id.agent, session: id.id, cwd: OsPath(cwd), file })
    }
}
