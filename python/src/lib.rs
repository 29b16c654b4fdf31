//! The extension module `gyre._native`. `gyre/_native.pyi` describes it.

mod capsule;
mod dataset;
mod errors;
mod file;
mod iceberg;
mod rows;
mod source;
mod write;

use pyo3::prelude::*;

/// Python's consumers keep whole tables, whose pages the system's allocator would fault in anew for
/// each scan.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::dataset::{Dataset, Sampler};
    #[pymodule_export]
    use crate::errors::{CorruptFileError, UnsupportedError};
    #[pymodule_export]
    use crate::file::{File, open_path, open_reader};
    #[pymodule_export]
    use crate::iceberg::scan_as;
    #[pymodule_export]
    use crate::rows::{Batch, Batches, Scan};
    #[pymodule_export]
    use crate::write::{Writer, write_path};
}
