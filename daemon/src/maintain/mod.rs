//! Looking after a project's store: checking it, and taking out of it what the user wants gone.

mod fsck;
mod links;

pub use fsck::{fsck, reindex};
