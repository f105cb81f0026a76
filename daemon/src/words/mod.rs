//! Text as `search` and `find` see it. Strings in, values out.
//!
//! `fold` takes case and accents away, and `tokens` says what the index holds of a text. The index only proposes: a
//! `pattern` or a `snippet` then reads each candidate and decides, and `excerpt` shows the place.

mod excerpt;
mod fold;
mod pattern;
mod snippet;
#[cfg(test)]
mod tests;
mod tokens;

pub use excerpt::Excerpt;
pub use pattern::Pattern;
pub use snippet::Snippet;
pub use tokens::{Probe, tokens};
