//! Writers that do their own I/O.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::options::WriteOptions;
use super::staged_file::StagedFile;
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
    stream: StreamWriter<StagedFile>,
    path: PathBuf,
}

impl FileWriter {
    /// Starts a file under a hidden name beside `path`.
    pub fn create(path: impl AsRef<Path>, dtype: &DType, options: &WriteOptions) -> Result<Self> {
        let writer = Writer::new(dtype, options)?;
        let path = path.as_ref().to_owned();
        let sink = StagedFile::create(&path).map_err(|e| Error::from(e).within(path.display()))?;
        Ok(Self { stream: StreamWriter { writer, sink }, path })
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
        self.stream.sink.commit().map_err(|e| Error::from(e).within(self.path.display()))?;
        Ok(summary)
    }
}
