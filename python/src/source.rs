//! Reading and writing through a caller's Python functions.

use std::io::{self, Write};
use std::ops::Range;

use gyre::{Bytes, Error, ErrorKind, Memory, ReadPolicy, SegmentBuffer, Source};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

/// Takes the interpreter's lock for one call. Another library's thread may come here during exit.
fn attached<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    let outcome = Python::try_attach(call).ok_or_else(|| io::Error::other("Python is exiting"))?;
    outcome.map_err(io::Error::other)
}

/// A file whose bytes come from `read(length, offset)`.
pub struct Reader {
    pub read: Py<PyAny>,
    pub size: u64,
}

impl Source for Reader {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>, _: &Memory) -> gyre::Result<SegmentBuffer> {
        let length = range.end - range.start;
        let bytes = attached(|py| {
            Ok(self.read.bind(py).call1((length, range.start))?.extract::<PyBackedBytes>()?)
        })?;
        if bytes.len() as u64 != length {
            let message = format!("a read of bytes {range:?} gave {}", bytes.len());
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(Bytes::from_owner(bytes).into())
    }

    fn policy(&self) -> ReadPolicy {
        // Every read waits, so there is no gain in asking early.
        ReadPolicy { prefetch: false, ..ReadPolicy::REMOTE }
    }
}

/// A function `write(bytes)` that takes all that it is given.
#[derive(Debug)]
pub struct Output(pub Py<PyAny>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        attached(|py| self.0.call1(py, (PyBytes::new(py, bytes),)).map(|_| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
