//! What a Transcript keeps beside its rows, so that tokens are counted without reading those.

use serde::{Deserialize, Serialize};

use super::Time;

/// One response of a model. Later rows, forks and resumed sessions may have it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// The same in every copy.
    pub key: u64,
    pub time: Option<Time>,
    pub model: Option<String>,
    /// Input, output, read from a cache, and written to one.
    pub tokens: [u64; 4],
    /// It was logged before it had ended, so its output may be far too low.
    pub is_partial: bool,
}

impl Response {
    /// Takes the counts of a later report of the same response, unless that one is from an earlier moment of it.
    pub fn absorb(&mut self, later: &Self) {
        if (later.tokens[1], self.is_partial) >= (self.tokens[1], later.is_partial) {
            (self.tokens, self.is_partial) = (later.tokens, later.is_partial);
        }
    }
}

/// What holds for later rows too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setting {
    pub model: Option<String>,
    /// Tells a conversation and its copies from others, by the first prompt.
    pub opening: Option<u64>,
}
