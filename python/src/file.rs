//! An open file.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use gyre::{OpenOptions, Projection, ScanOptions};
use pyo3::prelude::*;

use crate::capsule::Capsule;
use crate::errors::Result;
use crate::rows::{Batch, Export, Scan};
use crate::source::Reader;

#[pyclass(frozen, module = "gyre")]
pub struct File(pub gyre::File);

#[pyfunction]
pub fn open_path(py: Python<'_>, path: PathBuf, memory_map: bool) -> Result<File> {
    let mut options = OpenOptions::default();
    options.memory_map = memory_map;
    Ok(File(py.detach(|| gyre::File::open_path(path, &options))?))
}

#[pyfunction]
pub fn open_reader(py: Python<'_>, name: &str, size: u64, read: Py<PyAny>) -> Result<File> {
    let source = Arc::new(Reader { read, size });
    Ok(File(py.detach(|| gyre::File::open(source, name, &OpenOptions::default()))?))
}

fn projection(columns: Option<Vec<String>>) -> Projection {
    columns.map_or(Projection::All, |names| Projection::columns(names.iter().map(String::as_str)))
}

#[pymethods]
impl File {
    #[getter]
    fn num_rows(&self) -> u64 {
        self.0.row_count()
    }

    #[getter]
    fn metadata(&self) -> BTreeMap<&str, &[u8]> {
        self.0.metadata().iter().map(|(key, value)| (&**key, &**value)).collect()
    }

    #[pyo3(signature = (columns = None, *, r#where = None, limit = None))]
    fn scan(
        &self,
        columns: Option<Vec<String>>,
        r#where: Option<&str>,
        limit: Option<u64>,
    ) -> Result<Scan> {
        let mut options = ScanOptions::default();
        options.projection = projection(columns);
        let filter = r#where.map(|condition| gyre_sql::filter(condition, self.0.dtype()));
        options.filter = filter.transpose().map_err(|error| error.within("where"))?;
        options.float_rules = gyre_sql::FLOAT_RULES;
        options.limit = limit;
        Scan::new(self.0.clone(), options, None)
    }

    #[pyo3(signature = (rows, columns = None))]
    fn take(&self, py: Python<'_>, rows: Vec<u64>, columns: Option<Vec<String>>) -> Result<Batch> {
        Ok(py.detach(|| {
            let mut scan = self.0.take(&rows, &projection(columns))?;
            scan.next_batch()?;
            Export::new(scan.dtype())?.batch(scan.take_batch())
        })?)
    }

    fn splits(&self, target_bytes: u64) -> Vec<(u64, u64)> {
        self.0.splits(target_bytes).into_iter().map(|rows| (rows.start, rows.end)).collect()
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Capsule<'py>> {
        self.scan(None, None, None)?.__arrow_c_schema__(py)
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> Result<Capsule<'py>> {
        self.scan(None, None, None)?.__arrow_c_stream__(py, requested_schema)
    }

    fn __repr__(&self) -> String {
        format!("<gyre.File {:?}: {} rows of {}>", self.0.name(), self.num_rows(), self.0.dtype())
    }
}
