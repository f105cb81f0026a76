//! Work that an agent's transcript shows and that no event reported: the sign of hooks that do not run.

use regent_protocol::{self as wire, TranscriptFile};

use super::{Answer, Query};
use crate::agents::{self, Body, Message};
use crate::model::{Outcome, Ref, SessionId, Time};
use crate::workspace::{self, read_end};

/// How much of a transcript's end is read.
const TAIL_BYTES: u64 = 2 << 20;
/// A row is written after its hook has started, and after any slower hooks of the user's have finished.
const SLACK_MS: i64 = 60_000;

impl Query<'_> {
    /// The gaps, and the time of the project's last event.
    pub fn gaps(&self, transcripts: &[TranscriptFile]) -> Answer<(Vec<wire::Gap>, Option<jiff::Timestamp>)> {
        self.catch_up()?;
        let enrolled = self.checkout.project.enrolled();
        let mut gaps = Vec::new();
        for file in transcripts {
            let session = SessionId::new(file.agent.clone(), file.session.clone());
            let heard = match self.index().get_ref(&Ref::session(&session))? {
                Some(Ref::Session(session)) => Some(session.updated),
                _ => None,
            };
            let after = heard.map_or(enrolled, |heard| heard.plus_ms(SLACK_MS));
            gaps.extend(self.last_work(file, after).map(|worked| wire::Gap {
                agent: session.agent,
                session: session.id,
                heard: heard.map(Time::timestamp),
                worked: worked.timestamp(),
            }));
        }
        gaps.sort_by_key(|gap| std::cmp::Reverse(gap.worked));
        Ok((gaps, self.index().latest_sessions(1)?.first().map(|(session, _)| session.updated.timestamp())))
    }

    /// The latest row that must have had a hook: the result of a call that succeeded, or a prompt that was
    /// answered. A command such as `/model` looks like a prompt, and has neither a hook nor an answer.
    fn last_work(&self, transcript: &TranscriptFile, after: Time) -> Option<Time> {
        let (agent, metadata) = (agents::named(&transcript.agent).ok()?, transcript.path.0.metadata().ok()?);
        let written = Time::from(jiff::Timestamp::try_from(metadata.modified().ok()?).ok()?);
        if written.plus_ms(SLACK_MS) < after {
            return None;
        }
        let rows = read_end(&transcript.path.0, TAIL_BYTES)?;
        let (mut prompt, mut last, mut folder) = (None, None, None);
        for Message { time, cwd, body, .. } in agents::messages(agent, &rows) {
            // A transcript whose last rows name no folder was listed for this one.
            folder = cwd.or(folder);
            let is_here = || folder.as_ref().is_none_or(|cwd| workspace::resolve(cwd).starts_with(&self.checkout.root));
            let time =
                time.filter(|time| *time > after && !self.checkout.project.pauses.cover(time.plus_ms(1)) && is_here());
            match body {
                Body::Prompt { .. } => prompt = time,
                Body::Result { outcome: Outcome::Succeeded, .. } => last = last.max(time),
                Body::Reply(_) | Body::Thinking(_) | Body::Call(_) => last = last.max(prompt),
                _ => {}
            }
        }
        last
    }
}
