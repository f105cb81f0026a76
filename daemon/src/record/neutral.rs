//! Events in the neutral format that come as requests of their own, whose sender is told what is wrong with them.

use jiff::Timestamp;
use regent_protocol::{Failure, FailureKind, Hook, MAX_PAYLOAD_BYTES, NEUTRAL};
use serde_json::Value;
use uuid::Uuid;

use super::Intake;
use crate::agents::{self, BadPayload};

impl Intake {
    pub fn event(&self, event: &Value, received: Timestamp, sender: Option<u32>) -> Result<(), Failure> {
        let refuse = |why: &dyn std::fmt::Display| {
            let cure = "correct the event; docs/any-agent.md describes the format";
            FailureKind::Refused.because(format!("the event is not valid: {why}"), cure)
        };
        let payload = event.to_string();
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(refuse(&BadPayload::Oversized(payload.len() as u64)));
        }
        agents::of(NEUTRAL).event(&payload).map_err(|bad| refuse(&bad))?;
        let (id, time) = match &event["delivery"] {
            Value::Null => (Uuid::now_v7(), received),
            given => (given.as_str().and_then(|id| id.parse().ok()))
                .and_then(|id| Some((id, Hook::time_of(id)?)))
                .ok_or_else(|| refuse(&"`delivery` must be a version 7 UUID"))?,
        };
        if self.hook(Hook { id, time, agent: NEUTRAL.into(), payload, oversized: None }, sender)? {
            return Ok(());
        }
        let cause = format!("{} is not in a folder that regent records", event["cwd"].as_str().unwrap_or_default());
        Err(FailureKind::NotEnrolled.because(cause, "run `rgt init` in the project's folder"))
    }
}
