//! One project's storage: the journal, the packs (the truth) and the index (derived from them).

mod causes;
mod codec;
mod error;
mod index;
mod journal;
mod objects;
mod pack;
mod scratch;
mod table;
mod tally;
mod trees;

use std::io::Write;
use std::path::Path;

pub use error::{At, Error, Result};
pub use index::search::{Candidate, Row, Searcher, Text, TextFilter, TextIndex, TextKind, mark_label};
pub use index::{Activity, Chunk, Index, Listed, Marked, StepFilter, StoredVersion};
pub use journal::Journal;
pub use objects::{Bytes, Fate, Objects, Position, Verified};
pub use scratch::Scratch;
pub use tally::{Hand, Holdings, Tallied, Tally};

/// A thread's result. Its panic becomes the caller's.
pub fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Replaces a file in one step, so that a crash leaves the old content or the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_atomically(path, |file| file.write_all(bytes))
}

fn replace_atomically(path: &Path, write: impl FnOnce(&mut std::fs::File) -> std::io::Result<()>) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).at(path)?;
    write(file.as_file_mut()).and_then(|()| file.as_file().sync_data()).at(path)?;
    file.persist(path).map(drop).map_err(|error| error.error).at(path)
}
