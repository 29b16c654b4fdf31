//! The one error type, with kinds split by whose fault the failure is.

use std::fmt;

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in the terms that a caller acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are not a valid Vortex file.
    Corrupt,
    /// The input may be valid, but uses something that Gyre does not handle.
    Unsupported,
    /// Reading or writing bytes failed.
    Io,
    /// The caller asked for something that makes no sense.
    InvalidArgument,
    /// A budget, or the system, has no more memory for the work.
    OverBudget,
    /// One column or buffer cannot hold the values, whatever the budget.
    TooLarge,
    /// A computed value does not fit its type, or a divisor is zero.
    Arithmetic,
    /// The caller asked for the work to stop.
    Cancelled,
}

/// A failure with its kind, a message that names the cause, and the I/O error behind it, if any.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    cause: Option<std::io::Error>,
}

impl Error {
    /// An error of `kind`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), cause: None }))
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether the work ran out of room, so that it may succeed on fewer rows at a time.
    pub fn may_fit_in_parts(&self) -> bool {
        matches!(self.kind(), ErrorKind::OverBudget | ErrorKind::TooLarge)
    }

    /// Puts the place where the error happened, such as a column or a file, before its message.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Changes who is blamed: a value that is corrupt in a file is a bad argument from a caller.
    #[must_use]
    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_ref().map(|cause| cause as _)
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        let message = cause.to_string();
        Self(Box::new(Details { kind: ErrorKind::Io, message, cause: Some(cause) }))
    }
}

impl From<prost::DecodeError> for Error {
    fn from(cause: prost::DecodeError) -> Self {
        Self::new(ErrorKind::Corrupt, cause.to_string())
    }
}

/// Builds an error from a kind and a format string: `error!(Corrupt, "bad width {width}")`.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an error unless a condition holds: `ensure!(width <= 64, Corrupt, "bad width {width}")`.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {ensure, error};
