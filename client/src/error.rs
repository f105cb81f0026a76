//! The one error that a person sees: a cause and a cure.

use std::process::ExitCode;

use regent_protocol::FailureKind;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    pub cause: String,
    pub cure: String,
    status: u8,
    /// The daemon's code for it, if it is the daemon's.
    code: Option<i32>,
}

impl Error {
    pub fn new(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { cause: cause.into(), cure: cure.into(), status: 1, code: None }
    }

    /// A mistake in the command line itself.
    pub fn usage(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { status: 2, ..Self::new(cause, cure) }
    }

    /// Something that no input should bring about.
    pub fn bug(error: impl std::fmt::Display) -> Self {
        Self::new(error.to_string(), "this is a bug: please report it")
    }

    pub fn with_code(self, code: i32) -> Self {
        Self { code: Some(code), ..self }
    }

    pub fn is(&self, kind: FailureKind) -> bool {
        self.code == Some(kind as i32)
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status)
    }
}
