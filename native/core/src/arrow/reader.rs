//! A scan as a stream of record batches.

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::{Exporter, StringLayout};
use crate::error::Result;
use crate::scan::Scan;

/// The batches of a [`Scan`] over a file that has a source, as a [`RecordBatchReader`].
///
/// With [`StringLayout::Views`] it is fastest if the scan keeps dictionaries. A failure is an
/// [`ArrowError::ExternalError`] that holds a [`crate::Error`], and ends the stream.
pub struct BatchReader {
    scan: Option<Scan>,
    exporter: Exporter,
}

impl BatchReader {
    /// A reader of the batches that `scan` has left.
    pub fn new(scan: Scan, strings: StringLayout) -> Result<Self> {
        Ok(Self { exporter: Exporter::new(scan.dtype(), strings)?, scan: Some(scan) })
    }

    fn read(&mut self) -> Result<Option<RecordBatch>> {
        let Some(mut scan) = self.scan.take() else { return Ok(None) };
        if scan.next_batch()?.is_none() {
            return Ok(None);
        }
        let batch = self.exporter.export(scan.take_batch())?;
        self.scan = Some(scan);
        Ok(Some(batch))
    }
}

impl Iterator for BatchReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().map_err(|error| ArrowError::ExternalError(Box::new(error))).transpose()
    }
}

impl RecordBatchReader for BatchReader {
    fn schema(&self) -> SchemaRef {
        self.exporter.schema().clone()
    }
}
