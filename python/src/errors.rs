//! Gyre's errors as Python's exceptions.

use std::error::Error as _;

use gyre::ErrorKind;
use pyo3::create_exception;
use pyo3::exceptions::{PyMemoryError, PyNotImplementedError, PyOSError, PyValueError};
use pyo3::prelude::*;

create_exception!(gyre, CorruptFileError, PyValueError, "The bytes are not a valid Vortex file.");
create_exception!(
    gyre,
    UnsupportedError,
    PyNotImplementedError,
    "The input may be valid, but uses something that Gyre does not handle."
);

/// Lets `?` turn an error of the core into an exception.
pub struct Failure(PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<arrow_schema::ArrowError> for Failure {
    fn from(error: arrow_schema::ArrowError) -> Self {
        Self(PyValueError::new_err(error.to_string()))
    }
}

impl From<gyre::Error> for Failure {
    fn from(error: gyre::Error) -> Self {
        let message = error.to_string();
        let cause = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
        // What a caller's own stream raised comes back as itself.
        if let Some(raised) = cause.and_then(|cause| cause.get_ref()?.downcast_ref::<PyErr>()) {
            return Self(Python::attach(|py| raised.clone_ref(py)));
        }
        Self(match (error.kind(), cause.and_then(std::io::Error::raw_os_error)) {
            // From the number, Python picks a class such as `FileNotFoundError`.
            (ErrorKind::Io, Some(number)) => PyOSError::new_err((number, message)),
            (ErrorKind::Io, None) => PyOSError::new_err(message),
            (ErrorKind::Corrupt, _) => CorruptFileError::new_err(message),
            (ErrorKind::Unsupported, _) => UnsupportedError::new_err(message),
            (ErrorKind::OverBudget, _) => PyMemoryError::new_err(message),
            _ => PyValueError::new_err(message),
        })
    }
}
