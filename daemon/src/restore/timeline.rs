//! `timeline`: the states that a bisection searches, and what the workspace has besides them.

use std::os::unix::ffi::OsStrExt;

use foldhash::HashMap;
use regent_protocol::FailureKind::{NotFound, Refused};
use regent_protocol::{self as wire, Manner, OsPath};

use super::{Answer, Engine};
use crate::model::*;
use crate::query::Query;
use crate::store::{Result, StepFilter};
use crate::workspace;

pub fn timeline(query: &Query, request: &wire::TimelineQuery) -> Answer<wire::Timeline> {
    Engine::run(query, &Manner::default(), |engine| {
        let [after, until] = [&request.after, &request.until].map(|id| id.as_ref().map(|id| engine.step_here(id)));
        let (after, until) = (after.transpose()?, until.transpose()?);
        let mut steps = engine.steps(&StepFilter {
            after: after.as_ref().map(|step| step.place),
            before: until.as_ref().map(|step| Time(step.place.0 + 1)),
            changed_in: Some(engine.checkout().id),
            ..StepFilter::default()
        })?;
        steps.retain(|step| step.tree.is_some());
        // A job in the background has an early place, however late it wrote.
        steps.sort_by_key(|step| until.is_none() && step.tree == Some(engine.tree));
        if steps.is_empty() {
            let cure = "the good step must come before the bad one; `rgt log` lists the steps that have snapshots";
            return Err(NotFound.because("no recorded step changed a file in that range", cure));
        }
        let mut unrecorded = Vec::new();
        engine.find_unrecorded(engine.tree, &RepoPath::default(), &mut unrecorded)?;
        Ok(wire::Timeline {
            root: OsPath(engine.checkout().root.clone()),
            steps: steps.iter().map(|step| step.cause.to_string()).collect(),
            after: after.map(|step| step.cause.to_string()),
            unrecorded,
            empty: engine.empty_state()?,
        })
    })
}

impl Engine<'_> {
    pub(super) fn empty_state(&self) -> Result<String> {
        Ok(self.objects().put(&Tree::default(), None)?.to_string())
    }

    fn step_here(&self, id: &str) -> Answer<Step> {
        let (step, cause) = self.recorded_step(id)?;
        if cause.worktree != self.checkout().id {
            let cause = format!("step {:.8} was made in another worktree", step.cause.to_string());
            return Err(Refused.because(cause, "run the command there"));
        }
        Ok(step)
    }

    fn find_unrecorded(&self, tree: TreeId, folder: &RepoPath, found: &mut Vec<OsPath>) -> Result<()> {
        let recorded: HashMap<Name, Node> = self.objects().get(tree)?.entries.into_iter().collect();
        for entry in folder.under(&self.checkout().root).read_dir().into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name().as_bytes());
            match recorded.get(path.name()) {
                Some(Node::Folder(inner)) => self.find_unrecorded(*inner, &path, found)?,
                Some(Node::File(file)) if file.content != Content::TooLarge => {}
                _ if workspace::is_reserved(&path) => {}
                _ => found.push(OsPath(entry.path())),
            }
        }
        Ok(())
    }
}
