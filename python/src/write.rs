//! Writing files from Arrow streams.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufWriter;
use std::path::PathBuf;

use arrow_array::RecordBatchReader;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use gyre::arrow::Importer;
use gyre::write::{FileWriter, LayoutOptions, StreamWriter, WriteOptions};
use gyre::{Column, Editions, Memory, Scalar};
use parking_lot::Mutex;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::capsule;
use crate::errors::Result;
use crate::source::Output;

/// The rows that are imported at once, since one batch can hold a whole table.
const SLICE_ROWS: usize = 8192;
/// The bytes that go to Python in one call.
const OUTPUT_BYTES: usize = 1 << 20;

/// `gyre.WriteOptions`.
#[derive(FromPyObject)]
pub struct Options {
    compact: bool,
    light: bool,
    layout: String,
    editions: Vec<String>,
    bloom_filters: Vec<String>,
    columns: BTreeMap<String, ColumnOptions>,
    metadata: BTreeMap<String, Vec<u8>>,
    memory_budget: Option<usize>,
}

/// `gyre.ColumnOptions`.
#[derive(FromPyObject)]
struct ColumnOptions {
    compact: Option<bool>,
    encodings: Vec<String>,
    chunk_rows: Option<usize>,
}

impl Options {
    fn into_core(self) -> Result<WriteOptions> {
        let mut options = WriteOptions::default();
        options.compact = self.compact;
        options.light = self.light;
        options.layout = match &*self.layout {
            "scan" => LayoutOptions::SCAN,
            "random-access" => LayoutOptions::RANDOM_ACCESS,
            other => {
                let message = format!("the layout must be scan or random-access, not {other:?}");
                return Err(PyValueError::new_err(message).into());
            }
        };
        options.editions = Editions::named(&self.editions)?;
        options.bloom_filters = BTreeSet::from_iter(self.bloom_filters);
        options.metadata = self.metadata;
        options.memory_budget = self.memory_budget;
        for (name, given) in self.columns {
            let column = options.columns.entry(name).or_default();
            (column.compact, column.chunk_rows) = (given.compact, given.chunk_rows);
            column.encodings = given.encodings;
        }
        Ok(options)
    }
}

fn copy(
    stream: RecordBatchStreamReader,
    importer: &Importer,
    mut write: impl FnMut(&Column) -> gyre::Result<()>,
) -> Result<()> {
    for batch in stream {
        let (batch, mut start, mut rows) = (batch?, 0, SLICE_ROWS);
        while start < batch.num_rows() {
            rows = rows.min(batch.num_rows() - start);
            match importer.import(&batch.slice(start, rows)) {
                Err(error) if error.may_fit_in_parts() && rows > 1 => rows /= 2,
                slice => {
                    write(&slice?)?;
                    start += rows;
                }
            }
        }
        Python::attach(|py| py.check_signals())?;
    }
    Ok(())
}

#[pyfunction]
pub fn write_path(data: &Bound<'_, PyAny>, path: PathBuf, options: Options) -> Result<()> {
    let (stream, options) = (capsule::stream_of(data)?, options.into_core()?);
    data.py().detach(|| {
        let importer = Importer::new(&stream.schema(), &Memory::unlimited())?;
        let mut writer = FileWriter::create(path, importer.dtype(), &options)?;
        copy(stream, &importer, |slice| writer.write(slice))?;
        Ok(writer.finish().map(drop)?)
    })
}

/// A file that goes to a function `write(bytes)`.
#[pyclass(frozen, module = "gyre._native")]
pub struct Writer {
    importer: Importer,
    /// Gone once it has finished or failed.
    open: Mutex<Option<StreamWriter<BufWriter<Output>>>>,
}

/// A column's bytes, nulls, NaNs, minimum and maximum.
type Leaf = (u64, u64, u64, Py<PyAny>, Py<PyAny>);

#[pymethods]
impl Writer {
    #[new]
    fn new(schema: &Bound<'_, PyAny>, write: Py<PyAny>, options: Options) -> Result<Self> {
        let importer = Importer::new(&capsule::schema_of(schema)?, &Memory::unlimited())?;
        let output = BufWriter::with_capacity(OUTPUT_BYTES, Output(write));
        let writer = StreamWriter::new(output, importer.dtype(), &options.into_core()?)?;
        Ok(Self { importer, open: Mutex::new(Some(writer)) })
    }

    fn write(&self, data: &Bound<'_, PyAny>) -> Result<()> {
        let (stream, mut writer) = (capsule::stream_of(data)?, self.take()?);
        data.py().detach(|| copy(stream, &self.importer, |slice| writer.write(slice)))?;
        *self.open.lock() = Some(writer);
        Ok(())
    }

    /// The rows and bytes of the file, and its columns that are not nested, depth first.
    fn finish(&self, py: Python<'_>) -> Result<(u64, u64, Vec<Leaf>)> {
        let writer = self.take()?;
        let summary = py.detach(|| writer.finish())?;
        let leaves = summary.leaves.into_iter().map(|leaf| {
            let (min, max) = (bound(py, leaf.min)?, bound(py, leaf.max)?);
            Ok((leaf.bytes, leaf.null_count, leaf.nan_count, min, max))
        });
        Ok((summary.rows, summary.bytes, leaves.collect::<PyResult<_>>()?))
    }
}

impl Writer {
    fn take(&self) -> PyResult<StreamWriter<BufWriter<Output>>> {
        self.open.lock().take().ok_or_else(|| PyValueError::new_err("the writer has ended"))
    }
}

/// A decimal is its unscaled value.
fn bound(py: Python<'_>, value: Option<Scalar>) -> PyResult<Py<PyAny>> {
    match value {
        Some(Scalar::Bool(flag)) => flag.into_py_any(py),
        Some(Scalar::Int(int)) => int.into_py_any(py),
        Some(Scalar::F32(float)) => float.into_py_any(py),
        Some(Scalar::F64(float)) => float.into_py_any(py),
        Some(Scalar::Decimal(unscaled)) => unscaled.to_i128().into_py_any(py),
        Some(Scalar::Utf8(text)) => text.into_py_any(py),
        Some(Scalar::Binary(bytes)) => bytes.into_py_any(py),
        _ => Ok(py.None()),
    }
}
