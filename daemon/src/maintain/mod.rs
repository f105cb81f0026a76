//! Looking after a project's store: checking it, and taking out of it what the user wants gone.

mod erase;
mod fsck;
mod gc;
mod inventory;
mod links;
mod pin;
mod rewrite;

pub use erase::{Target, erase};
pub use fsck::{check_packs, fsck, reindex};
pub use gc::{EXPIRED, collect_due, gc, withdraw};
pub use pin::{pin, pins, unpin};
