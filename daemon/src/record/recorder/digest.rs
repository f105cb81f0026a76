//! Gathers from a chunk's messages what its Transcript says of them: the calls, and each response's tokens.

use crate::agents::{Agent, Body, Message, Usage};
use crate::model::{Response, Setting, Time, short_hash};

pub const MAX_MODEL_BYTES: usize = 256;
/// Far more than any model takes. With this bound no sum overflows.
const MAX_TOKENS: u64 = u32::MAX as u64;

#[derive(Default)]
pub struct Digest {
    calls: Vec<String>,
    usages: Vec<(Usage, Option<Time>, Option<String>)>,
    time: Option<Time>,
    /// As far as these messages tell.
    setting: Setting,
}

impl Digest {
    pub fn of(messages: &[Message]) -> Self {
        let mut digest = Self::default();
        messages.iter().for_each(|message| digest.note(message));
        digest
    }

    pub fn note(&mut self, message: &Message) {
        self.calls.extend(message.body.call().map(|call| call.id.clone()));
        self.time = message.time.or(self.time);
        let named = message.model.clone().filter(|model| model.len() <= MAX_MODEL_BYTES);
        let model = named.or_else(|| self.setting.model.clone());
        let body = match &message.body {
            Body::Aside { body, .. } => body,
            body => {
                self.setting.model.clone_from(&model);
                body
            }
        };
        match body {
            Body::Usage(usage) => {
                self.setting.opening.get_or_insert(0);
                self.usages.push((usage.clone(), self.time, model));
            }
            Body::Prompt { text, turn } if self.setting.opening.is_none() => {
                // Too few bits of the text to give it away once it is erased.
                let by_text = || short_hash(&[text.as_bytes()]) & 0xffff;
                self.setting.opening = Some(turn.as_ref().map_or_else(by_text, |id| short_hash(&[id.as_bytes()])));
            }
            _ => {}
        }
    }

    /// The ids of the calls, the responses, and the setting for the next chunk.
    pub(super) fn finish(self, agent: &dyn Agent, earlier: Setting) -> (Vec<String>, Vec<Response>, Setting) {
        let opening = earlier.opening.or(self.setting.opening);
        let scope = opening.filter(|_| agent.hides_response_ids()).unwrap_or_default();
        let mut responses: Vec<Response> = Vec::new();
        for (Usage { response, input, output, cache_read, cache_write, is_partial }, time, model) in self.usages {
            let id = if response.is_empty() { format!("{time:?}") } else { response };
            let response = Response {
                key: short_hash(&[id.as_bytes(), &scope.to_le_bytes()]),
                time,
                model: model.or_else(|| earlier.model.clone()),
                tokens: [input, output, cache_read, cache_write].map(|count| count.min(MAX_TOKENS)),
                is_partial,
            };
            match responses.last_mut().filter(|last| last.key == response.key) {
                Some(last) => last.absorb(&response),
                None => responses.push(response),
            }
        }
        (self.calls, responses, Setting { model: self.setting.model.or(earlier.model), opening })
    }
}
