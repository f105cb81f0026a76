//! `regentd`: the only reader and writer of regent's store. `docs/architecture.md` is the map.

mod agents;
mod annotation;
mod attribution;
mod exchange;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod maintain;
mod mask;
mod model;
mod pool;
mod query;
mod record;
mod restore;
mod rpc;
mod settings;
mod store;
mod traces;
mod words;
mod workspace;

pub use rpc::main;
