//! `sessions`, `status`, `pause` and `resume`, and the answer to `enrol`.

use regent_protocol as wire;

use super::views::excerpt;
use super::{Answer, Query};
use crate::model::{Fork, Session, Time};
use crate::record::{Checkout, Look, Registry};
use crate::store::{Result, StepFilter};

pub fn enrolled(checkout: &Checkout, new: bool) -> Answer<wire::Enrolled> {
    checkout.look(&Look::Everything)?;
    checkout.project.sizes.sample(jiff::Timestamp::now().into(), checkout.project.objects.size());
    let (files, passed_over) = checkout.with_scanner(|scanner| scanner.survey())?;
    let (root, project) = (checkout.root.to_string_lossy().into_owned(), checkout.project.id.simple().to_string());
    Ok(wire::Enrolled { root, project, new, files, passed_over })
}

impl Query<'_> {
    /// With a `limit` of 0, all.
    pub fn sessions(&self, limit: u32) -> Answer<wire::Sessions> {
        self.catch_up()?;
        let sessions = if limit == 0 { self.index().sessions(false)? } else { self.index().latest_sessions(limit)? };
        let total = if limit == 0 { sessions.len() as u64 } else { self.index().counts()?.1 };
        Ok(wire::Sessions { sessions: self.describe_sessions(sessions)?, total })
    }

    pub fn status(&self, daemon: wire::Daemon, bad_payloads: wire::BadPayloads) -> Answer<wire::Status> {
        let wire::Enrolled { root, project, files, passed_over, .. } = enrolled(&self.checkout, false)?;
        let ((steps, sessions), active) = (self.index().counts()?, self.index().sessions(true)?);
        if self.checkout.project.fault.lock().is_some() {
            // Its cause may have been removed a moment ago.
            self.checkout.project.sync();
        }
        let last = self.index().steps(&StepFilter { limit: Some(1), ..StepFilter::default() })?.pop();
        Ok(wire::Status {
            root,
            project,
            files,
            steps,
            sessions,
            overlaps: self.overlaps(&active)?,
            active_sessions: self.describe_sessions(active)?,
            last_step: last.map(|record| self.step(&self.objects().get(record)?)).transpose()?,
            sweep: self.checkout.with_scanner(|scanner| scanner.sweep_reason())?.map(String::from),
            store_bytes: self.objects().size(),
            store_growth: self.checkout.project.sizes.growth(jiff::Timestamp::now().into(), self.objects().size()),
            index_bytes: self.checkout.project.index_size(),
            refs: self.index().ref_count()?,
            hook_latency: self.checkout.project.hook_latencies.summary(),
            step_latency: self.checkout.project.step_latencies.summary(),
            paused: self.checkout.project.pauses.current().map(Time::timestamp),
            passed_over,
            bad_payloads,
            fault: self.checkout.project.fault.lock().clone(),
            daemon,
        })
    }

    pub fn set_paused(&self, registry: &Registry, paused: bool) -> Answer<wire::Recording> {
        let (changed, project) = (registry.set_paused(&self.checkout, paused)?, &self.checkout.project);
        Ok(wire::Recording {
            root: self.checkout.root.to_string_lossy().into_owned(),
            project: project.id.simple().to_string(),
            paused: project.pauses.current().map(Time::timestamp),
            changed,
        })
    }

    pub(super) fn overlaps(&self, active: &[(Session, u64)]) -> Result<Vec<wire::Overlap>> {
        let shared = self.index().shared_files(&Vec::from_iter(active.iter().map(|(session, _)| &session.id)))?;
        Ok(shared.into_iter().map(|(path, sessions)| wire::Overlap { path, sessions }).collect())
    }

    pub(super) fn describe_sessions(&self, sessions: Vec<(Session, u64)>) -> Result<Vec<wire::Session>> {
        let text = |blob: Option<_>| blob.map(|blob| self.objects().text(blob).map(excerpt)).transpose();
        let describe = |(session, steps): (Session, u64)| {
            Ok(wire::Session {
                shared_by: session.id.shared_by(),
                session: session.id.id,
                agent: session.id.agent,
                status: session.status,
                steps,
                model: session.model,
                prompt: text(session.first_prompt)?,
                started: session.started.timestamp(),
                updated: session.updated.timestamp(),
                head: session.head.map(|step| step.to_string()),
                forked_from: match session.fork {
                    Fork::Of(source, _) => Some(source.id),
                    Fork::None | Fork::Unresolved => None,
                },
                error: text(session.error)?,
            })
        };
        sessions.into_iter().map(describe).collect()
    }
}
