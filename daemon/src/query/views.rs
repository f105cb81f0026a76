//! Causes and steps as clients see them.

use std::sync::Arc;

use regent_protocol::{self as wire, ChangeKind};
use serde_json::Value;

use super::Query;
use crate::agents;
use crate::model::*;
use crate::store::Result;

const EXCERPT_CHARS: usize = 200;

pub fn excerpt(mut text: String) -> String {
    text.truncate(text.char_indices().nth(EXCERPT_CHARS).map_or(text.len(), |(at, _)| at));
    text.shrink_to_fit();
    text
}

/// A prompt typed during a turn can share that turn's id.
pub fn turn_name(turn: &Turn) -> String {
    format!("{}/{:08x}", turn.id, turn.prompt.hash.short() >> 32)
}

impl Query<'_> {
    pub fn cause(&self, step: Option<StepId>) -> Result<Arc<wire::Cause>> {
        let Some(step) = step else { return Ok(Arc::default()) };
        let key = (step, self.index().has_late_model(step));
        self.caches.causes.get_or_insert_with(&key, || self.describe(step, excerpt).map(Arc::new))
    }

    /// With its prompts whole, and the latest word on its model.
    pub(super) fn full_cause(&self, step: Option<StepId>) -> Result<wire::Cause> {
        let Some(step) = step else { return Ok(wire::Cause::default()) };
        self.index().catch_up()?;
        self.describe(step, std::convert::identity)
    }

    /// The model that made a call. A hook may name none, or the one that the session began with; the transcript knows,
    /// and counts from when the index has taken it in.
    pub fn model(&self, step: StepId, call: &Call) -> Result<Option<String>> {
        Ok(self.index().late_model(step)?.or_else(|| call.model.clone()))
    }

    fn describe(&self, step: StepId, cut: fn(String) -> String) -> Result<wire::Cause> {
        let Cause { time, writer, .. } = self.objects().get(step)?;
        let text = |blob: Option<BlobId>| blob.map(|blob| self.objects().text(blob).map(cut)).transpose();
        let outside = wire::Cause { origin: wire::Origin::Outside, ..wire::Cause::default() };
        let base = wire::Cause { step: Some(step.to_string()), time: Some(time.timestamp()), ..outside.clone() };
        Ok(match writer {
            Writer::Outside { .. } | Writer::Git { .. } => base,
            Writer::Operation(operation) => {
                wire::Cause { operation: Some(super::describe_operation(&operation)), ..base }
            }
            Writer::Uncertain { candidates, .. } => {
                let calls = candidates.into_iter().map(|candidate| self.describe(candidate, cut));
                let candidates = calls.chain([Ok(outside)]).collect::<Result<_>>()?;
                wire::Cause { origin: wire::Origin::Uncertain, candidates, ..base }
            }
            Writer::Call(call) => wire::Cause {
                tool_call_id: Some(self.call_id(step, &call)?),
                model: self.model(step, &call)?,
                origin: wire::Origin::Agent,
                shared_by: call.session.shared_by(),
                agent: Some(call.session.agent),
                session: Some(call.session.id),
                subagent: match call.subagent {
                    Some(Subagent { id, kind, task }) => Some(wire::Subagent { id, kind, task: text(task)? }),
                    None => None,
                },
                tool: Some(call.tool),
                prompt: text(call.turn.map(|turn| turn.prompt))?,
                ..base
            },
        })
    }

    /// The agent's own id for a call, where that is known.
    pub fn call_id(&self, step: StepId, call: &Call) -> Result<String> {
        let step = agents::Located::is_made_up(&call.id).then(|| self.index().step(step)).transpose()?.flatten();
        Ok(step.and_then(|step| step.call_id).unwrap_or_else(|| call.id.clone()))
    }

    pub fn arguments(&self, call: &Call) -> Result<Value> {
        Ok(serde_json::from_slice(&self.objects().blob(call.arguments)?).unwrap_or_default())
    }

    pub(super) fn summary(&self, cause: &Cause) -> Result<Option<String>> {
        Ok(match &cause.writer {
            Writer::Call(call) if call.tool == Noted::TOOL => {
                super::imported::noted_summary(&self.arguments(call)?).map(excerpt)
            }
            Writer::Call(call) => self.call_summary(
                agents::of_session(&call.session),
                &call.tool,
                &self.arguments(call)?,
                Some(&call.cwd),
            ),
            Writer::Git { .. } => Some("git".into()),
            Writer::Operation(operation) => Some(super::describe_operation(operation).command),
            _ => None,
        })
    }

    pub(super) fn call_summary(
        &self,
        agent: &dyn agents::Agent,
        tool: &str,
        arguments: &Value,
        cwd: Option<&str>,
    ) -> Option<String> {
        let summary = agent.summary(tool, arguments)?;
        // A call from another machine had another root.
        let inside = [self.checkout.root.to_str(), cwd]
            .into_iter()
            .find_map(|root| summary.strip_prefix(root?)?.strip_prefix('/'));
        Some(excerpt(inside.unwrap_or(&summary).to_owned()))
    }

    pub fn step(&self, step: &Step) -> Result<wire::Step> {
        let cause = self.objects().get(step.cause)?;
        let mut changes: Vec<wire::FileChange> = Vec::with_capacity(step.changes.len());
        let mut sorted: Vec<&FileChange> = step.changes.iter().collect();
        sorted.sort_by_key(|change| &change.path);
        for group in sorted.chunk_by(|a, b| a.path == b.path) {
            let (first, last) = (group[0], group[group.len() - 1]);
            changes.push(wire::FileChange {
                path: first.path.to_string(),
                kind: match (first.before, last.after, &first.from) {
                    (_, None, _) => ChangeKind::Deleted,
                    (_, _, Some(_)) => ChangeKind::Renamed,
                    (None, ..) => ChangeKind::Added,
                    _ => ChangeKind::Modified,
                },
                renamed_from: first.from.as_ref().map(RepoPath::to_string),
                added: group.iter().map(|change| change.added).sum(),
                removed: group.iter().map(|change| change.removed).sum(),
            });
        }
        changes.extend(super::imported::changes(&step.passages));
        changes.extend(step.noted.iter().flat_map(super::imported::noted_changes));
        Ok(wire::Step {
            imported: step.tree.is_none() && step.outcome.is_some_and(|outcome| outcome != Outcome::Running),
            cause: wire::Cause::clone(&*self.cause(Some(step.cause))?),
            summary: self.summary(&cause)?,
            outcome: cause.call().map(|_| step.outcome.unwrap_or(Outcome::Running)),
            turn: cause.call().and_then(|call| call.turn.as_ref()).map(turn_name),
            parent: step.parent.map(|id| id.to_string()),
            secondary_parent: step.secondary_parent.map(|id| id.to_string()),
            taken_back_by: None,
            files: changes.iter().map(|change| change.path.clone()).collect(),
            changes,
        })
    }
}
