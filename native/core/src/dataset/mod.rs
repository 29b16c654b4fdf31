//! Many files as one table of numbered rows, for training and retrieval.
//!
//! [`Dataset::take`], [`Dataset::sample`] and [`Dataset::nearest`] each give a [`Cursor`]. It plans
//! [`Reads`], which are scans of single files that its caller runs on any threads, and makes batches
//! from what they find. For local files, [`Dataset::of_files`] and [`Cursor::next_batch`] do it all.

mod cursor;
mod live_rows;
mod open_files;
mod order;
mod permutation;
mod reads;

use std::ops::Range;
use std::sync::Arc;

pub use cursor::{Cursor, CursorStep};
use live_rows::LiveRows;
use open_files::OpenFiles;
pub use open_files::{OpenFile, Opener};
pub use order::{SampleOptions, Shuffle};
pub use reads::Reads;

use crate::dtype::{DType, Field};
use crate::error::{Result, ensure, error};
use crate::expr::Filter;
use crate::file::File;
use crate::limits::ROWS;
use crate::memory::Memory;
use crate::rows::RowSet;
use crate::scan::{Nearest, ReadField, ReadSchema};

/// How many files a dataset keeps open, unless it is told otherwise.
pub const OPEN_FILES: usize = 128;

/// What a dataset knows of a file without opening it.
#[derive(Clone, Debug, Default)]
pub struct DatasetFile {
    /// Its rows, deleted ones included.
    pub rows: u64,
    /// Its length, by which blocks are sized.
    pub bytes: u64,
    /// The positions of the rows that are not part of the dataset.
    pub deleted: RowSet,
}

/// The live rows of some files, indexed from zero in the files' order. Clones share one cache of
/// open files, across threads too.
#[derive(Clone)]
pub struct Dataset(Arc<Table>);

struct Table {
    dtype: DType,
    files: Vec<LiveRows>,
    /// The index of each file's first live row, and then the count of all.
    starts: Vec<u64>,
    open_files: OpenFiles,
    memory: Memory,
}

impl Dataset {
    /// A dataset whose batches are structs of `dtype`, which each [`OpenFile::schema`] must give.
    /// It keeps up to `open_files` open, beside those that are being read.
    pub fn new(dtype: DType, files: Vec<DatasetFile>, open_files: usize) -> Result<Self> {
        ensure!(open_files > 0, InvalidArgument, "a dataset must be allowed one open file");
        let files: Vec<_> = files.into_iter().map(LiveRows::new).collect();
        let mut starts = vec![0u64];
        for file in &files {
            ROWS.check(file.rows as usize)?;
            starts.push(starts[starts.len() - 1] + file.count());
            ROWS.check(starts[starts.len() - 1] as usize)?;
        }
        let (open_files, memory) = (OpenFiles::new(open_files), Memory::unlimited());
        Ok(Self(Arc::new(Table { dtype, files, starts, open_files, memory })))
    }

    /// A dataset of `count` whole files, each of which it opens once to count its rows, and what
    /// opens them again. They are read as the first one's `columns`, or all of them, found by name.
    pub fn of_files(
        count: usize,
        open: impl Fn(usize) -> Result<File> + Send + Sync + 'static,
        columns: Option<&[&str]>,
        open_files: usize,
    ) -> Result<(Self, Opener)> {
        ensure!(count > 0, InvalidArgument, "a dataset needs a file to take its columns from");
        let (mut files, mut first_files) = (Vec::new(), Vec::new());
        for number in 0..count {
            let file = open(number)?;
            files.push(DatasetFile {
                rows: file.row_count(),
                bytes: file.size(),
                ..Default::default()
            });
            first_files.extend((number < open_files.max(1)).then_some(file));
        }
        let schema = Arc::new(schema_of(&first_files[0], columns)?);
        let dtype = DType::structure(schema.fields.iter().map(ReadField::field), false);
        let dataset = Self::new(dtype, files, open_files)?;
        for (number, file) in first_files.into_iter().enumerate() {
            dataset.admit(number, OpenFile { file, schema: schema.clone() })?;
        }
        let opener = move |number| Ok(OpenFile { file: open(number)?, schema: schema.clone() });
        Ok((dataset, Arc::new(opener)))
    }

    /// The type of the batches.
    pub fn dtype(&self) -> &DType {
        &self.0.dtype
    }

    /// The number of live rows.
    pub fn row_count(&self) -> u64 {
        self.0.starts[self.0.files.len()]
    }

    /// One batch of the rows at these indices, in this order and with any repeats.
    pub fn take(&self, indices: &[u64]) -> Result<Cursor> {
        let count = self.row_count();
        if let Some(index) = indices.iter().find(|&&index| index >= count) {
            return Err(error!(InvalidArgument, "the dataset has no row {index} among {count}"));
        }
        Ok(Cursor::of_take(self, indices.to_vec()))
    }

    /// The batches of one shard of one epoch.
    pub fn sample(&self, options: &SampleOptions) -> Result<Cursor> {
        Cursor::of_epoch(self, options)
    }

    /// One batch of the nearest rows that pass `filter`, the best first, with [`Cursor::scores`].
    pub fn nearest(&self, nearest: &Nearest, filter: Option<Filter>) -> Result<Cursor> {
        nearest.check()?;
        ensure!(!nearest.keeps_contenders, InvalidArgument, "a dataset ranks its rows itself");
        Ok(Cursor::of_search(self, nearest, filter))
    }

    /// Puts the file with this number in the cache, and returns the one that has made room, if any.
    pub fn admit(&self, number: usize, open: OpenFile) -> Result<Option<usize>> {
        let known = self.0.files.get(number);
        let known = known.ok_or_else(|| error!(InvalidArgument, "there is no file {number}"))?;
        let (name, rows, expected) = (open.file.name(), open.file.row_count(), known.rows);
        ensure!(
            rows == expected,
            InvalidArgument,
            "{name}: it has {rows} rows, but had {expected} when the dataset was made"
        );
        Ok(self.0.open_files.insert(number, open))
    }

    /// The number of the file that holds a live row.
    fn file_of(&self, index: u64) -> usize {
        self.0.starts.partition_point(|&start| start <= index) - 1
    }

    /// The position of a live row in its file.
    fn position(&self, file: usize, index: u64) -> u64 {
        self.0.files[file].position(index - self.0.starts[file])
    }

    /// The index of the first live row at or after a position in a file.
    fn index(&self, file: usize, position: u64) -> u64 {
        self.0.starts[file] + self.0.files[file].count_below(position)
    }

    /// The indices of a file's live rows in its `block`th run of `rows` positions.
    fn block(&self, file: usize, block: u64, rows: u64) -> Range<u64> {
        self.index(file, block * rows)..self.index(file, (block + 1).saturating_mul(rows))
    }
}

/// Reads `columns` of `file`, and lets filters and searches use the others.
fn schema_of(file: &File, columns: Option<&[&str]>) -> Result<ReadSchema> {
    let stored = file.columns();
    let read = |field: &Field| ReadField::stored(field.name.clone(), field.dtype.clone());
    let named = |&name: &&str| {
        let field = stored.iter().find(|field| &*field.name == name).map(read);
        field.ok_or_else(|| file.locate(error!(InvalidArgument, "there is no column {name:?}")))
    };
    let all = stored.iter().map(read).collect();
    let (fields, tested) = match columns {
        None => (all, Vec::new()),
        Some(names) => (names.iter().map(named).collect::<Result<_>>()?, all),
    };
    Ok(ReadSchema { fields, tested, ..ReadSchema::default() })
}
