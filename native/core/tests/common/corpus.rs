//! The reference's files and their expected tables: see `fixtures/README.md`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gyre::{File, OpenOptions};

use super::Table;

/// One line of a manifest.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The file's path within the corpus.
    pub name: String,
    pub file: PathBuf,
    pub expected: PathBuf,
    pub rows: usize,
    pub encodings: Vec<String>,
    pub layouts: Vec<String>,
}

impl Entry {
    /// Opens the file, with unknown extension types allowed.
    pub fn open(&self) -> Result<File, String> {
        let mut options = OpenOptions::default();
        options.allow_unknown = true;
        File::open_path(&self.file, &options).map_err(|error| error.to_string())
    }

    pub fn expected_table(&self) -> Table {
        Table::load(&self.expected)
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The files that are checked in.
pub fn fixtures() -> Vec<Entry> {
    read_manifest(&repository().join("fixtures/corpus"))
}

/// The files that earlier versions of Gyre wrote.
pub fn golden() -> Vec<Entry> {
    read_manifest(&repository().join("fixtures/golden"))
}

/// The files in `GYRE_CORPUS`, which may be relative to the repository, or else the fixtures.
/// `GYRE_ONLY=a,b` keeps those whose name contains `a` or `b`.
pub fn entries() -> Vec<Entry> {
    let folder = std::env::var_os("GYRE_CORPUS").filter(|folder| !folder.is_empty());
    let mut entries = folder.map_or_else(fixtures, |path| read_manifest(&repository().join(path)));
    let only = std::env::var("GYRE_ONLY").unwrap_or_default();
    entries.retain(|entry| only.split(',').any(|part| entry.name.contains(part)));
    assert!(!entries.is_empty(), "no corpus file matches GYRE_ONLY={only}");
    entries
}

/// Runs `check` on every entry, then fails with all the errors and panics that it met.
pub fn check_each(entries: &[Entry], mut check: impl FnMut(&Entry) -> Result<(), String>) {
    let failure = |entry: &Entry| {
        let outcome = catch_unwind(AssertUnwindSafe(|| check(entry)));
        let error = outcome.unwrap_or_else(|_| Err("panicked, as shown above".into())).err()?;
        Some(format!("{}: {error}", entry.name))
    };
    let failures: Vec<_> = entries.iter().filter_map(failure).collect();
    let (failed, all) = (failures.len(), entries.len());
    assert!(failures.is_empty(), "{failed} of {all} files failed:\n{}", failures.join("\n"));
}

fn read_manifest(folder: &Path) -> Vec<Entry> {
    let path = folder.join("MANIFEST.tsv");
    let text = std::fs::read_to_string(&path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
    let ids = |list: &str| list.split_terminator(',').map(String::from).collect();
    let entry = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        [file, expected, _writer, rows, encodings, layouts, _source] => Entry {
            name: file.to_owned(),
            file: folder.join(file),
            expected: folder.join(expected),
            rows: rows.parse().unwrap(),
            encodings: ids(encodings),
            layouts: ids(layouts),
        },
        _ => panic!("{}: bad line {line:?}", path.display()),
    };
    text.lines().skip(1).map(entry).collect()
}
