//! The things that regent records. Their postcard encoding is the store format: see `docs/store.md`.

mod blame;
mod id;
mod object;
mod operation;
mod passage;
mod path;
mod refs;
mod response;

pub use blame::{BlameMap, Label, Origin, Touch};
pub use id::{Hash, Id, Kind, Object, Prefix, short_hash};
pub use object::*;
pub use operation::{Action, Destination, HeadMove, Operation};
pub use passage::{Mark, Noted, Passage, Published, Writing};
pub use path::{Name, RepoPath};
pub use refs::*;
pub use regent_protocol::{Evidence, Outcome, SessionStatus};
pub use response::{Response, Setting};
