//! A local file that appears only once it is complete.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Buffers bytes into a hidden file beside a path, which takes that path in one step when it is
/// committed. Dropping it before that leaves nothing behind.
#[derive(Debug)]
pub struct StagedFile {
    hidden: BufWriter<NamedTempFile>,
    path: PathBuf,
}

impl StagedFile {
    /// Starts the file that is to become `path`.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        const BUFFER_BYTES: usize = 64 << 10;
        let path = std::path::absolute(path)?;
        // Unlike a temporary file, one from `create_new` gets the permissions that users expect.
        let hidden = tempfile::Builder::new()
            .prefix(".gyre-")
            .suffix(".tmp")
            .make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
        Ok(Self { hidden: BufWriter::with_capacity(BUFFER_BYTES, hidden), path })
    }

    /// Waits until the file is on the disk, and gives it its name, in the place of any other.
    pub fn commit(self) -> io::Result<()> {
        let (hidden, path) = self.sync()?;
        Ok(hidden.persist(path).map(drop)?)
    }

    /// As [`Self::commit`], but fails if the name is taken.
    pub fn commit_new(self) -> io::Result<()> {
        let (hidden, path) = self.sync()?;
        match hidden.persist_noclobber(&path) {
            // Some file systems have neither links nor a rename that refuses to replace.
            Err(refusal) if path.symlink_metadata().is_err() => refusal.file.persist(path),
            outcome => outcome,
        }?;
        Ok(())
    }

    fn sync(self) -> io::Result<(NamedTempFile, PathBuf)> {
        let hidden = self.hidden.into_inner()?;
        hidden.as_file().sync_all().map(|()| (hidden, self.path))
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.hidden.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.hidden.flush()
    }
}
