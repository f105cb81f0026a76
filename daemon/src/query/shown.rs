//! The large files that were masked last. One `why` shows a version several times, and the next is often of the same file.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::mask::Masker;
use crate::model::{Hash, Kind};
use crate::store::Bytes;

/// A smaller file is masked in less than a millisecond.
const LARGE: usize = 128 << 10;
const KEPT: usize = 4;

struct Version {
    masker: Arc<Masker>,
    content: Hash,
    /// None if it holds no secret.
    masked: Option<Bytes>,
}

#[derive(Default)]
pub struct Masked(Mutex<VecDeque<Version>>);

impl Masked {
    pub fn file<'a>(&self, masker: Arc<Masker>, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if bytes.len() < LARGE {
            return masker.file(bytes);
        }
        let content = Kind::Blob.hash(bytes);
        let is_it = |known: &&Version| known.content == content && Arc::ptr_eq(&known.masker, &masker);
        let known = self.0.lock().iter().find(is_it).map(|known| known.masked.clone());
        if let Some(masked) = known {
            return masked.map_or(Cow::Borrowed(bytes), |masked| Cow::Owned(masked.to_vec()));
        }
        let shown = masker.file(bytes);
        let masked = matches!(shown, Cow::Owned(_)).then(|| Arc::new(shown.to_vec()));
        let mut latest = self.0.lock();
        latest.push_front(Version { masker, content, masked });
        latest.truncate(KEPT);
        shown
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
