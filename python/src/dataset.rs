//! The core's dataset and its epochs. They start no thread, so a process may fork at any time.

use std::path::PathBuf;

use gyre::dataset::{Cursor, OPEN_FILES, Opener, SampleOptions, Shuffle};
use gyre::{DType, File, OpenOptions};
use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::capsule::{self, Capsule};
use crate::errors::Result;
use crate::rows::{Batch, Export};

#[pyclass(frozen, module = "gyre._native")]
pub struct Dataset {
    dataset: gyre::dataset::Dataset,
    open: Opener,
    /// The columns that a condition may test.
    stored: DType,
}

/// `gyre.SampleOptions`.
#[derive(FromPyObject)]
struct Options {
    seed: u64,
    epoch: u64,
    shard: u64,
    shards: u64,
    shuffle: String,
    block_rows: Option<u64>,
    window_blocks: usize,
    batch_rows: usize,
    #[pyo3(attribute("where"))]
    condition: Option<String>,
    position: u64,
}

#[pymethods]
impl Dataset {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>, columns: Option<Vec<String>>) -> Result<Self> {
        py.detach(|| {
            let count = paths.len();
            let open = move |at: usize| File::open_path(&paths[at], &OpenOptions::default());
            let columns: Option<Vec<_>> =
                columns.as_ref().map(|names| names.iter().map(String::as_str).collect());
            let (dataset, open) =
                gyre::dataset::Dataset::of_files(count, open, columns.as_deref(), OPEN_FILES)?;
            Ok(Self { stored: open(0)?.file.dtype().clone(), dataset, open })
        })
    }

    #[getter]
    fn num_rows(&self) -> u64 {
        self.dataset.row_count()
    }

    fn take(&self, py: Python<'_>, indices: Vec<u64>) -> Result<Batch> {
        Ok(py.detach(|| {
            let mut cursor = self.dataset.take(&indices)?;
            cursor.next_batch(&self.open, drop)?;
            Export::new(cursor.dtype())?.batch(cursor.take_batch())
        })?)
    }

    fn sample(&self, given: Options) -> Result<Sampler> {
        let mut options = SampleOptions::default();
        options.shuffle = match &*given.shuffle {
            "rows" => Shuffle::Rows,
            "blocks" => Shuffle::Blocks,
            "none" => Shuffle::None,
            other => {
                let message = format!("the shuffle must be rows, blocks or none, not {other:?}");
                return Err(PyValueError::new_err(message).into());
            }
        };
        (options.seed, options.epoch) = (given.seed, given.epoch);
        (options.shard, options.shards) = (given.shard, given.shards);
        (options.block_rows, options.window_blocks) = (given.block_rows, given.window_blocks);
        (options.batch_rows, options.position) = (given.batch_rows, given.position);
        let filter = given.condition.map(|condition| gyre_sql::filter(&condition, &self.stored));
        options.filter = filter.transpose().map_err(|error| error.within("where"))?;
        options.float_rules = gyre_sql::FLOAT_RULES;
        let state = (self.dataset.sample(&options)?, Export::new(self.dataset.dtype())?);
        Ok(Sampler { state: Mutex::new(state), open: self.open.clone() })
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Capsule<'py>> {
        capsule::of_schema(py, Export::new(self.dataset.dtype())?.schema())
    }
}

#[pyclass(frozen, module = "gyre")]
pub struct Sampler {
    state: Mutex<(Cursor, Export)>,
    open: Opener,
}

#[pymethods]
impl Sampler {
    #[getter]
    fn indices(&self, py: Python<'_>) -> Vec<u64> {
        py.detach(|| self.state.lock().0.indices().to_vec())
    }

    #[getter]
    fn position(&self, py: Python<'_>) -> u64 {
        py.detach(|| self.state.lock().0.position())
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> Result<Option<Batch>> {
        Ok(py.detach(|| {
            let (cursor, export) = &mut *self.state.lock();
            let more = cursor.next_batch(&self.open, drop)?.is_some();
            more.then(|| export.batch(cursor.take_batch())).transpose()
        })?)
    }
}
