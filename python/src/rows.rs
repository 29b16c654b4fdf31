//! Scans and batches, as Arrow's consumers take them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, Schema, SchemaRef};
use gyre::arrow::{Exporter, StringLayout};
use gyre::{Column, DType, Error, ErrorKind, ScanOptions};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::capsule::{self, Capsule};
use crate::errors::Result;

/// Python's libraries pay more for each batch than the JVM's.
const BATCH_ROWS: usize = 64 << 10;

/// Makes batches for Python from columns of one type.
pub struct Export {
    exporter: Exporter,
    /// The schema that consumers are told.
    schema: SchemaRef,
}

impl Export {
    pub fn new(dtype: &DType) -> gyre::Result<Self> {
        let exporter = Exporter::new(dtype, StringLayout::Offsets)?;
        // The C form has names that fit C strings.
        let schema = Schema::try_from(&exporter.c_schema()?)
            .map_err(|cause| Error::new(ErrorKind::Unsupported, cause.to_string()))?;
        Ok(Self { exporter, schema: Arc::new(schema) })
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn batch(&mut self, rows: Column) -> gyre::Result<Batch> {
        Ok(Batch { rows: self.exporter.export(rows)?, schema: self.schema.clone() })
    }
}

/// A scan that starts anew for each consumer, since some ask for a stream more than once.
#[pyclass(frozen, module = "gyre")]
pub struct Scan {
    file: gyre::File,
    options: ScanOptions,
    schema: SchemaRef,
}

impl Scan {
    /// A `schema` may differ from the scan's own in names, nullability and metadata alone.
    pub fn new(file: gyre::File, mut options: ScanOptions, schema: Option<Schema>) -> Result<Self> {
        options.batch_rows = BATCH_ROWS;
        let own = Export::new(file.scan(&options)?.dtype())?.schema;
        Ok(Self { file, options, schema: schema.map_or(own, Arc::new) })
    }

    fn start(&self, options: &ScanOptions) -> gyre::Result<Running> {
        let scan = self.file.scan(options)?;
        let export = Export { schema: self.schema.clone(), ..Export::new(scan.dtype())? };
        Ok(Running { scan: Some(scan), export })
    }
}

#[pymethods]
impl Scan {
    #[pyo3(signature = (start = 0, stop = None))]
    fn batches(&self, start: u64, stop: Option<u64>) -> Result<Batches> {
        let mut options = self.options.clone();
        options.rows = start..stop.unwrap_or(u64::MAX);
        Ok(Batches(Mutex::new(self.start(&options)?)))
    }

    pub fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Capsule<'py>> {
        capsule::of_schema(py, &self.schema)
    }

    /// The interface lets a producer pass over the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    pub fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> Result<Capsule<'py>> {
        let (mut running, _) = (self.start(&self.options)?, requested_schema);
        // A panic must not unwind into the consumer's C.
        let next = move || match catch_unwind(AssertUnwindSafe(|| running.next())) {
            Ok(batch) => Some(batch?.map(|batch| batch.rows).map_err(stream_error)),
            Err(_) => Some(Err(ArrowError::ComputeError("this is a bug in Gyre".into()))),
        };
        capsule::of_stream(py, self.schema.clone(), std::iter::from_fn(next))
    }
}

/// A stream has only a number and a C string to tell of a failure.
fn stream_error(error: Error) -> ArrowError {
    let message = error.to_string().replace('\0', "\\0");
    match error.kind() {
        ErrorKind::Io => ArrowError::IoError(message, std::io::Error::other(error)),
        ErrorKind::Unsupported => ArrowError::NotYetImplemented(message),
        ErrorKind::OverBudget => ArrowError::MemoryError(message),
        _ => ArrowError::ExternalError(message.into()),
    }
}

struct Running {
    /// Gone after a failure, so that no rows are skipped in silence.
    scan: Option<gyre::Scan>,
    export: Export,
}

impl Iterator for Running {
    type Item = gyre::Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(mut scan) = self.scan.take() else {
            return Some(Err(Error::new(ErrorKind::InvalidArgument, "the scan has failed before")));
        };
        let batch = match scan.next_batch().map(|batch| batch.is_some()) {
            Ok(more) => more.then(|| self.export.batch(scan.take_batch())),
            Err(error) => Some(Err(error)),
        };
        self.scan = (!matches!(batch, Some(Err(_)))).then_some(scan);
        batch
    }
}

#[pyclass(frozen, module = "gyre._native")]
pub struct Batches(Mutex<Running>);

#[pymethods]
impl Batches {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> Result<Option<Batch>> {
        Ok(py.detach(|| self.0.lock().next()).transpose()?)
    }
}

#[pyclass(frozen, module = "gyre")]
pub struct Batch {
    rows: RecordBatch,
    schema: SchemaRef,
}

#[pymethods]
impl Batch {
    #[getter]
    fn num_rows(&self) -> usize {
        self.rows.num_rows()
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Capsule<'py>> {
        capsule::of_schema(py, &self.schema)
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> Result<(Capsule<'py>, Capsule<'py>)> {
        let _ = requested_schema;
        Ok((self.__arrow_c_schema__(py)?, capsule::of_batch(py, self.rows.clone())?))
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> Result<Capsule<'py>> {
        let _ = requested_schema;
        capsule::of_stream(py, self.schema.clone(), std::iter::once(Ok(self.rows.clone())))
    }
}
