//! `audit`: the sensitive files, the places outside the workspace, the commands and the network in each session.
//!
//! `deeds` reads one call, `sites` says where its paths lie, `rules` which of them matter, and `masks` finds secrets.

mod deeds;
mod masks;
mod rules;
mod sites;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::HashMap;
use regent_protocol::{self as wire, Access, AuditQuery, AuditedCall, AuditedSession, Role};

use self::deeds::{Deeds, distinct};
use self::masks::Masks;
use self::rules::Rules;
use self::sites::{Site, Sites};
use super::{Answer, Query, views};
use crate::agents::{self, Place};
use crate::mask::MASK_START;
use crate::model::*;
use crate::record::Registry;
use crate::store::{Index, Result, StepFilter};
use crate::workspace::roots::plain;

const LONGEST_SUMMARY: usize = 2000;

/// One call, before its paths are placed.
struct Deed {
    call: AuditedCall,
    deeds: Deeds,
    /// The workspace's files that were seen to change while it ran.
    changed: Vec<RepoPath>,
}

fn is_within(query: &AuditQuery, first: Time, last: Time) -> bool {
    query.only.since.is_none_or(|since| last >= since.into())
        && query.only.until.is_none_or(|until| first <= until.into())
}

impl Query<'_> {
    pub fn audit(&self, registry: &Registry, query: &AuditQuery) -> Answer<wire::Audit> {
        let rules = Rules::new(&registry.services.config.get(), query, &self.checkout.root)?;
        self.catch_up()?;
        let only = self.resolve(&query.only)?;
        let mut named = query.sessions.iter().map(|id| self.find_session(id)).collect::<Answer<Vec<_>>>()?;
        named.extend(only.session.clone());
        if let Some(pulled) = named.iter().find(|session| session.shared.is_some()) {
            let cause = format!("session {} is a teammate's, and its record here lacks what an audit needs", pulled.id);
            return Err(wire::FailureKind::NotRecorded.because(cause, "audit it on the machine where it ran"));
        }
        let others = registry.worktrees(&self.checkout).into_iter().map(|worktree| worktree.root);
        let own = distinct([self.checkout.root.clone()].into_iter().chain(others));
        let (mut sessions, mut pulled) = (Vec::new(), 0);
        let used_the_model = |session: &Session| -> Result<bool> {
            let (session, model) = (Some(session.id.clone()), only.model.clone());
            let filter = StepFilter { session, model, limit: Some(1), ..StepFilter::default() };
            Ok(filter.model.is_none() || !self.index().steps(&filter)?.is_empty())
        };
        let keys = Vec::from_iter(named.iter().map(Index::key_of));
        for (session, _) in
            if named.is_empty() { self.index().sessions(false)? } else { self.index().sessions_with(&keys)? }
        {
            let is_wanted = only.has_agent(&session.id.agent);
            if is_wanted && is_within(query, session.started, session.updated) && used_the_model(&session)? {
                match session.id.shared {
                    Some(_) => pulled += 1,
                    None => sessions.push(self.audit_session(session, &own, &rules, query)?),
                }
            }
        }
        sessions.retain(|session| !named.is_empty() || session.calls > 0 || !session.masked.is_empty());
        Ok(wire::Audit { blind_spots: blind_spots(&sessions, pulled), sessions })
    }

    fn audit_session(
        &self,
        session: Session,
        own: &[PathBuf],
        rules: &Rules,
        query: &AuditQuery,
    ) -> Result<AuditedSession> {
        let (masker, agent) = (self.masker()?, agents::of(&session.id.agent));
        let prompt = session.first_prompt.map(|blob| self.objects().text(blob)).transpose()?;
        let mut audited = AuditedSession {
            session: session.id.id.clone(),
            agent: session.id.agent.clone(),
            prompt: prompt.map(|prompt| views::excerpt(masker.text(&prompt).into_owned())),
            started: session.started.timestamp(),
            ..AuditedSession::default()
        };
        let (mut all, mut masks, mut turn) = (Vec::new(), Masks::default(), None);
        let (mut folders, mut files, mut home) = (Vec::new(), BTreeSet::new(), None);
        let filter = StepFilter { session: Some(session.id.clone()), ..StepFilter::default() };
        for record in self.index().steps(&filter)?.into_iter().rev() {
            let step = self.objects().get(record)?;
            let Cause { time, writer: Writer::Call(call), .. } = self.objects().get(step.cause)? else { continue };
            // A note of git-ai's is no call.
            if step.noted.is_some() {
                continue;
            }
            let (cwd, outcome) = (Path::new(&call.cwd), step.outcome.unwrap_or(Outcome::Running));
            let is_imported = step.tree.is_none() && outcome != Outcome::Running;
            home = home.or_else(|| sites::home(cwd, is_imported));
            let arguments = self.arguments(&call)?;
            let deeds = Deeds::of(agent, &call.tool, &arguments, Place { cwd, home: home.as_deref() }, &rules.network);
            // Calls from before `since` help to tell where the workspace was.
            if is_imported {
                folders.push(call.cwd.clone());
                files.extend(deeds.files.iter().filter(|_| deeds.programs.is_none()).map(|(path, _)| path.clone()));
            }
            if !is_within(query, time, time) {
                continue;
            }
            audited.calls += 1;
            audited.imported += u32::from(is_imported);
            let attempt = outcome == Outcome::Denied
                || outcome == Outcome::Failed && deeds.programs.is_none() && deeds.contacts.is_empty();
            audited.opaque += u32::from(deeds.is_opaque && !attempt);
            let summary = masker.text(&deeds.summary).chars().take(LONGEST_SUMMARY).collect();
            let (id, tool) = (step.call_id.as_ref().unwrap_or(&call.id), call.tool.clone());
            let about =
                AuditedCall { step: step.cause.to_string(), time: time.timestamp(), tool, outcome, attempt, summary };

            // A session may have no transcript, and its hooks' texts are then all that there is.
            masks.know(id, &about);
            if let Some(prompt) =
                call.turn.as_ref().map(|turn| turn.prompt).filter(|prompt| turn.replace(*prompt) != Some(*prompt))
            {
                masks.note(Role::User, &self.objects().text(prompt)?, None, Some(time));
            }
            masks.note(Role::Call, &arguments.to_string(), Some(id), Some(time));
            let result = step.result.map(|result| self.objects().blob(result)).transpose()?;
            if let Some(result) = result.filter(|result| result.contains_str(MASK_START)) {
                let result = serde_json::from_slice(&result).unwrap_or_default();
                masks.note(Role::Result, &agent.output(&result), Some(id), Some(time));
            }
            let changed = step.changes.into_iter().flat_map(|change| change.from.into_iter().chain([change.path]));
            all.push(Deed { call: about, deeds, changed: changed.chain(step.lost).collect() });
        }

        let folders = Vec::from_iter(distinct(folders).iter().map(|folder| plain(folder.as_ref())));
        let sites = Sites::new(own, &folders, &files.iter().map(|file| plain(file)).collect(), home);
        let mut known = HashMap::default();
        for deed in all {
            let mut of = |path: &PathBuf| known.entry(path.clone()).or_insert_with(|| sites.of(path)).clone();
            let named = Vec::from_iter(deed.deeds.files.iter().map(|(path, access)| (of(path), *access)));
            file(&mut audited, deed, named, rules);
        }
        let mask = |text: &mut String| *text = masker.text(text).into_owned();
        audited.sensitive.iter_mut().chain(&mut audited.outside).for_each(|touch| mask(&mut touch.path));
        audited.network.iter_mut().flat_map(|contact| &mut contact.hosts).for_each(mask);
        audited.commands.iter_mut().flat_map(|command| &mut command.programs).for_each(mask);
        Ok(AuditedSession { masked: self.all_masks(masks, &session.id, query)?, ..audited })
    }
}

/// Enters a call in the session's lists. Each of its files comes with its names, the real one first.
fn file(
    session: &mut AuditedSession,
    Deed { call, deeds, changed }: Deed,
    named: Vec<(Vec<Site>, Access)>,
    rules: &Rules,
) {
    let changed = changed.iter().map(|path| (vec![Site { shown: path.to_string(), ..Site::default() }], Access::Write));
    let (mut sensitive, mut outside) = (BTreeSet::new(), BTreeSet::new());
    for (names, access) in named.into_iter().chain(changed) {
        if names.iter().any(|site| rules.ignores(&site.shown)) {
            continue;
        }
        // What is only named may be a regex.
        let matched = |site| rules.sensitive_match(site, &deeds.summary).filter(|_| access != Access::Named);
        let fit = names
            .iter()
            .find_map(|site| Some((site.shown.clone(), rules.sensitive(&site.shown).or_else(|| matched(site))?)));
        let pattern = fit.as_ref().map(|(_, pattern)| *pattern);
        sensitive.extend(fit.map(|(path, _)| (path, access, pattern)));
        let is_tools = deeds.programs.as_deref() == Some(std::slice::from_ref(&call.tool));
        if names[0].is_outside && (access != Access::Named || is_tools || names[0].is_a_file_in(&deeds.summary)) {
            outside.insert((names[0].shown.clone(), access, pattern));
        }
    }
    for (list, found) in [(&mut session.sensitive, sensitive), (&mut session.outside, outside)] {
        let is_vague =
            |path: &String, access| access == Access::Named && found.iter().any(|it| it.0 == *path && it.1 != access);
        list.extend(found.iter().filter(|(path, access, _)| !is_vague(path, *access)).map(
            |(path, access, pattern)| wire::Touch {
                path: path.clone(),
                access: *access,
                pattern: pattern.map(String::from),
                call: call.clone(),
            },
        ));
    }
    session.network.extend(deeds.contacts.into_iter().map(|(through, hosts)| wire::Contact {
        through,
        hosts,
        call: call.clone(),
    }));
    session.commands.extend(deeds.programs.map(|programs| wire::Execution { programs, call }));
}

fn blind_spots(sessions: &[AuditedSession], pulled: u32) -> Vec<String> {
    let total =
        |count: fn(&AuditedSession) -> u32| Some(sessions.iter().map(count).sum::<u32>()).filter(|sum| *sum > 0);
    let opaque = total(|session| session.opaque).map(|calls| {
        format!("What scripts, builds and unknown tools read, sent, or wrote outside the recorded files ({calls} of the calls).")
    });
    let imported = total(|session| session.imported).map(|calls| {
        format!("What imported calls changed without naming it, since they have no snapshots ({calls} of the calls).")
    });
    let pulled = (pulled > 0).then(|| format!("Teammates' sessions, which are not audited here ({pulled} left out)."));
    let always = [
        "Which files a search of a whole folder opened, and paths that are only known when a command runs.",
        "Files that an agent loads by itself, and all that was not recorded, or has been erased or collected.",
    ];
    pulled.into_iter().chain(opaque).chain(imported).chain(always.map(String::from)).collect()
}
