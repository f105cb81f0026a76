//! Recording. An event is routed to its worktree, whose `capture` runs a barrier and journals it; the agent then
//! goes on, and the project's `recorder` attributes the changes and writes the packs.

mod capture;
mod checkout;
mod deferral;
mod echoes;
mod entry;
mod glance;
mod hold;
mod idle;
mod indexer;
mod intake;
mod lineage;
mod living;
mod meters;
mod neutral;
mod operate;
mod pairing;
mod pauses;
mod probes;
mod project;
pub mod published;
pub mod recall;
mod recorder;
mod registry;
mod rejects;
mod run;
mod services;
mod spool;
mod tails;

pub use capture::Look;
pub use checkout::Checkout;
pub use entry::intent;
pub use hold::Hold;
pub use intake::Intake;
pub use operate::{Ending, Operated};
pub use project::Project;
pub use recorder::{PastSession, PulledSession, Secrets, rows};
pub use registry::Registry;
pub use run::STACK_BYTES;
pub use services::{Services, TurnEnd};
