//! `compare`: two sessions' figures, prompts, tools and files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use regent_protocol::{self as wire, CompareQuery, Figures, Lines, Outcome, Role};

use super::ledger::Ledger;
use super::sums::{add, figures_of};
use crate::model::{RepoPath, SessionId, Time};
use crate::query::views::excerpt;
use crate::query::{Answer, Query};
use crate::store::{Activity, Index, Result, StepFilter};

impl Query<'_> {
    pub fn compare_sessions(&self, query: &CompareQuery) -> Answer<wire::Comparison> {
        let tree = self.catch_up()?.tree;
        let (a, b) = (self.find_session(&query.a)?, self.find_session(&query.b)?);
        if a == b {
            let cause = format!("{:.70} and {:.70} are the same session", query.a, query.b);
            return Err(wire::FailureKind::Refused.because(cause, "name two; `rgt sessions` lists them"));
        }
        let activity = self.index().activity(Time(i64::MIN)..=Time(i64::MAX), &[&a, &b].map(Index::key_of))?;
        let first = [self.index().first_place(&a)?, self.index().first_place(&b)?].into_iter().flatten().min();
        let ledger = self.ledger(tree, first.unwrap_or(Time(i64::MAX)))?;
        Ok(wire::Comparison { a: self.side(&a, &ledger, &activity)?, b: self.side(&b, &ledger, &activity)? })
    }

    fn side(&self, id: &SessionId, ledger: &Ledger, activity: &[Activity]) -> Answer<wire::Compared> {
        let (key, mut sum) = (Index::key_of(id), Figures::default());
        let mut files: BTreeMap<_, Lines> = BTreeMap::new();
        ledger.settle(
            |entry| entry.session == key,
            |_, settled| {
                for &(file, lines) in settled {
                    *files.entry(RepoPath::new(&ledger.paths.all[file])).or_default() += lines;
                    sum.lines += lines;
                }
            },
        );
        let mut own = Vec::from_iter(activity.iter().filter(|activity| activity.session == key));
        own.sort_by_key(|activity| activity.time);
        let mut models = Vec::new();
        for activity in own {
            add(&mut sum, &figures_of(activity));
            models.extend(Some(activity.model.clone()).filter(|model| !model.is_empty() && !models.contains(model)));
        }
        let sessions = self.index().sessions_with(&[key])?;
        let gone =
            || wire::FailureKind::NotFound.because("that session has expired", "`rgt sessions` lists the others");
        let typed = self.transcript_of(id.clone())?.messages.into_iter().filter(|message| message.role == Role::User);
        Ok(wire::Compared {
            session: self.describe_sessions(sessions)?.pop().ok_or_else(gone)?,
            models,
            figures: Figures { sessions: 1, ..sum },
            prompts: typed.map(|message| excerpt(message.text)).collect(),
            tools: self.tools(id)?,
            files: files.into_iter().map(|(path, lines)| wire::FileLines { path: path.to_string(), lines }).collect(),
        })
    }

    /// The most used first.
    fn tools(&self, session: &SessionId) -> Result<Vec<wire::ToolCalls>> {
        let mut tools: BTreeMap<String, (u64, u64)> = BTreeMap::new();
        for record in self.index().steps(&StepFilter { session: Some(session.clone()), ..StepFilter::default() })? {
            let step = self.objects().get(record)?;
            if let Some(call) = self.objects().get(step.cause)?.call().filter(|_| step.noted.is_none()) {
                let (calls, failed) = tools.entry(call.tool.clone()).or_default();
                *calls += 1;
                *failed += u64::from(matches!(step.outcome, Some(Outcome::Failed | Outcome::Denied)));
            }
        }
        let mut tools =
            Vec::from_iter(tools.into_iter().map(|(tool, (calls, failed))| wire::ToolCalls { tool, calls, failed }));
        tools.sort_by_key(|tool| Reverse(tool.calls));
        Ok(tools)
    }
}
