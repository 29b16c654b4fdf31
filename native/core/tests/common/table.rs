//! A whole table in memory, in Arrow.

use std::path::Path;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::FileReader;
use arrow_schema::{ArrowError, SchemaRef};
use gyre::arrow::{BatchReader, StringLayout};
use gyre::{File, ScanOptions};

#[derive(Clone, Debug)]
pub struct Table {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

impl Table {
    pub fn collect(reader: impl RecordBatchReader) -> Result<Self, ArrowError> {
        Ok(Self { schema: reader.schema(), batches: reader.collect::<Result<_, _>>()? })
    }

    /// The contents of an Arrow IPC file.
    pub fn load(path: &Path) -> Self {
        let file = std::fs::File::open(path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
        Self::collect(FileReader::try_new_buffered(file, None).unwrap()).unwrap()
    }

    /// All of a Vortex file.
    pub fn read(file: &File) -> Result<Self, String> {
        Self::scan(file, &ScanOptions::default(), StringLayout::Offsets)
    }

    /// The result of a scan, after Arrow has validated it in full.
    pub fn scan(file: &File, options: &ScanOptions, strings: StringLayout) -> Result<Self, String> {
        let reader = file.scan(options).and_then(|scan| BatchReader::new(scan, strings));
        let table = Self::collect(reader.map_err(|e| e.to_string())?).map_err(|e| e.to_string())?;
        for array in table.batches.iter().flat_map(RecordBatch::columns) {
            array.to_data().validate_full().map_err(|e| format!("invalid Arrow data: {e}"))?;
        }
        Ok(table)
    }

    pub fn rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }
}
