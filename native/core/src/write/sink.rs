//! Writers that do their own I/O.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::options::WriteOptions;
use super::writer::{WriteSummary, Writer};
use crate::column::Column;
use crate::dtype::DType;
use crate::error::{Error, Result};

/// A [`Writer`] that drains into a stream. What it wrote opens as a file only after
/// [`Self::finish`].
#[derive(Debug)]
pub struct StreamWriter<W> {
    writer: Writer,
    sink: W,
}

impl<W: Write> StreamWriter<W> {
    /// Starts a file on `sink`, which is best buffered.
    pub fn new(sink: W, dtype: &DType, options: &WriteOptions) -> Result<Self> {
        Ok(Self { writer: Writer::new(dtype, options)?, sink })
    }

    /// See [`Writer::write`].
    pub fn write(&mut self, batch: &Column) -> Result<()> {
        self.writer.write_draining(batch, Some(&mut self.sink))
    }

    /// See [`Writer::estimated_size`].
    pub fn estimated_size(&mut self) -> Result<u64> {
        self.writer.estimated_size()
    }

    /// Ends the file and flushes the stream.
    pub fn finish(mut self) -> Result<WriteSummary> {
        self.end()
    }

    fn end(&mut self) -> Result<WriteSummary> {
        let summary = self.writer.finish()?;
        self.writer.drain_to(&mut self.sink)?;
        self.sink.flush()?;
        Ok(summary)
    }
}

/// A [`Writer`] of a local file, which appears or is replaced in one step when it is finished.
/// Dropping the writer before that leaves nothing behind.
#[derive(Debug)]
pub struct FileWriter {
    stream: StreamWriter<BufWriter<NamedTempFile>>,
    path: PathBuf,
}

impl FileWriter {
    /// Starts a file under a hidden name beside `path`.
    pub fn create(path: impl AsRef<Path>, dtype: &DType, options: &WriteOptions) -> Result<Self> {
        let writer = Writer::new(dtype, options)?;
        let path = std::path::absolute(path)?;
        // Unlike a temporary file, one from `create_new` gets the permissions that users expect.
        let file = tempfile::Builder::new()
            .prefix(".gyre-")
            .suffix(".tmp")
            .make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))
            .map_err(|error| Error::from(error).within(path.display()))?;
        Ok(Self { stream: StreamWriter { writer, sink: BufWriter::new(file) }, path })
    }

    /// See [`Writer::write`].
    pub fn write(&mut self, batch: &Column) -> Result<()> {
        self.stream.write(batch)
    }

    /// See [`Writer::estimated_size`].
    pub fn estimated_size(&mut self) -> Result<u64> {
        self.stream.estimated_size()
    }

    /// Ends the file, waits until it is on the disk, and gives it its name.
    pub fn finish(mut self) -> Result<WriteSummary> {
        let summary = self.stream.end()?;
        let (file, _) = self.stream.sink.into_parts();
        file.as_file()
            .sync_all()
            .and_then(|()| file.persist(&self.path).map_err(|failure| failure.error))
            .map_err(|error| Error::from(error).within(self.path.display()))?;
        Ok(summary)
    }
}
