//! `push`, `pull` and `bundle`: sessions as records that others can take in. The client does all that needs the network.
//!
//! On the way out, `lines` finds the steps that own published lines, `texts` adds what was said, and `push` commits the
//! records in the `repository`. On the way in, `record` checks them and `intake` makes sessions of them.

mod bundle;
mod intake;
mod lines;
mod pull;
mod push;
mod record;
mod repository;
mod session;
mod terms;
mod texts;

pub use bundle::{bundle, is_bundle, unbundle};
pub use pull::pull;
pub use push::draft;
pub use terms::{errands, has_pushed, sharing};

type Answer<T> = Result<T, regent_protocol::Failure>;

fn skipped(name: impl Into<String>, reason: impl Into<String>) -> regent_protocol::Skipped {
    regent_protocol::Skipped { path: name.into(), reason: reason.into(), rows: 0, line: None }
}
