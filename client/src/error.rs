//! The one error that a person sees: a cause and a cure.

use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    pub cause: String,
    pub cure: String,
    status: u8,
}

impl Error {
    pub fn new(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { cause: cause.into(), cure: cure.into(), status: 1 }
    }

    /// A mistake in the command line itself.
    pub fn usage(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { status: 2, ..Self::new(cause, cure) }
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status)
    }
}
