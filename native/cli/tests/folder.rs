//! A scratch folder to run the command in.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Output};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::writer::FileWriter;
use tempfile::TempDir;

use crate::common::{Table, corpus};

pub struct Folder(TempDir);

/// Splits a command line at its spaces, except those in double quotes.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split('"').zip([false, true].into_iter().cycle());
    let words = parts.flat_map(|(part, is_quoted)| part.split(move |c| c == ' ' && !is_quoted));
    words.filter(|word| !word.is_empty())
}

pub fn table<const N: usize>(columns: [(&str, ArrayRef); N]) -> Table {
    let columns = columns.map(|(name, array)| (name, array, true));
    let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
    Table { schema: batch.schema(), batches: vec![batch] }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with the fixture whose path has `part` in it, as `in.vortex` and `in.arrow`.
    pub fn with_fixture(part: &str) -> Self {
        let entry = corpus::fixtures().into_iter().find(|entry| entry.name.contains(part));
        Self::with_entry(&entry.expect("the fixture exists"))
    }

    pub fn with_entry(entry: &corpus::Entry) -> Self {
        let folder = Self::new();
        std::fs::copy(&entry.file, folder.path("in.vortex")).unwrap();
        std::fs::copy(&entry.expected, folder.path("in.arrow")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write_table(&self, name: &str, table: &Table) {
        let mut writer = FileWriter::try_new(Vec::new(), &table.schema).unwrap();
        table.batches.iter().for_each(|batch| writer.write(batch).unwrap());
        self.write(name, writer.into_inner().unwrap());
    }

    pub fn read_table(&self, name: &str) -> Table {
        Table::load(&self.path(name))
    }

    /// Replaces every `from` in a file by bytes of the same length.
    pub fn patch(&self, name: &str, from: &[u8], to: &[u8]) {
        let mut bytes = self.read(name);
        let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(from)).collect();
        assert!(!places.is_empty(), "{name} does not hold {from:?}");
        places.into_iter().for_each(|at| bytes[at..at + from.len()].copy_from_slice(to));
        self.write(name, bytes);
    }

    pub fn run(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gyre"));
        command.args(words(line)).current_dir(self.0.path()).output().unwrap()
    }

    /// As [`Self::run`], with at most 20 s of processor time and this much address space.
    pub fn run_capped(&self, line: &str, mebibytes: usize) -> Output {
        let script = format!("ulimit -t 20 && ulimit -v {} && exec \"$@\"", mebibytes << 10);
        let mut command = Command::new("sh");
        command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_gyre")]).args(words(line));
        command.current_dir(self.0.path()).output().unwrap()
    }

    /// What a command that must succeed prints, and its notes. A conversion may replace a file.
    #[track_caller]
    pub fn noted(&self, line: &str) -> (String, String) {
        let force = if line.starts_with("convert") { " --force" } else { "" };
        let Output { status, stdout, stderr } = self.run(&format!("{line}{force}"));
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "gyre {line}: {status}: {stderr}");
        (stdout, stderr)
    }

    /// What a command that must succeed with no note prints.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let (stdout, notes) = self.noted(line);
        assert_eq!(notes, "", "gyre {line}");
        stdout
    }

    /// Checks that a command fails with status 1 and one line that has `cause` in it, and that it
    /// leaves no file behind.
    #[track_caller]
    pub fn fails(&self, line: &str, cause: &str) {
        let files = || -> BTreeSet<_> {
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
        };
        let (before, Output { status, stdout, stderr }) = (files(), self.run(line));
        let error = String::from_utf8(stderr).unwrap();
        assert_eq!((status.code(), stdout.len()), (Some(1), 0), "gyre {line}: {error}");
        assert!(error.starts_with("error: ") && error.lines().count() == 1, "gyre {line}: {error}");
        assert!(error.contains(cause), "gyre {line}: {error}");
        assert_eq!(files(), before);
    }
}
