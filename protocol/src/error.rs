//! Errors as a person reads them: a kind, the cause and the cure.

/// The kinds of failure beyond JSON-RPC's own. The discriminant is the error's `code`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    NotEnrolled = 1001,
    /// No such file, line, step, session or object.
    NotFound = 1002,
    /// An id prefix that fits several things.
    Ambiguous = 1003,
    /// The file exists but has no lines on record: ignored, binary, too large, unreadable.
    NotRecorded = 1004,
    /// The request is understood, and will not be carried out.
    Refused = 1005,
    /// The store or the disk failed.
    Storage = 1006,
}

/// On the wire, `cause` is the error's `message` and `cure` is `data.cure`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Failure {
    pub kind: FailureKind,
    pub cause: String,
    pub cure: String,
}

impl FailureKind {
    pub fn because(self, cause: impl Into<String>, cure: impl Into<String>) -> Failure {
        Failure { kind: self, cause: cause.into(), cure: cure.into() }
    }
}

#[cfg(feature = "server")]
impl From<Failure> for jsonrpsee::types::ErrorObjectOwned {
    fn from(failure: Failure) -> Self {
        let data = serde_json::json!({ "cure": failure.cure });
        Self::owned(failure.kind as i32, failure.cause, Some(data))
    }
}
