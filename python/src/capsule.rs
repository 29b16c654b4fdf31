//! Arrow's PyCapsule interface, both ways.

#![allow(unsafe_code, reason = "a capsule holds an address")]

use std::ffi::CStr;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array, RecordBatch, RecordBatchIterator, StructArray};
use arrow_schema::{ArrowError, Schema, SchemaRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::errors::Result;

const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";
const STREAM: &CStr = c"arrow_array_stream";

pub type Capsule<'py> = Bound<'py, PyCapsule>;

pub fn of_schema<'py>(py: Python<'py>, schema: &Schema) -> Result<Capsule<'py>> {
    Ok(PyCapsule::new_with_value(py, FFI_ArrowSchema::try_from(schema)?, SCHEMA)?)
}

pub fn of_batch(py: Python<'_>, batch: RecordBatch) -> Result<Capsule<'_>> {
    let array = FFI_ArrowArray::new(&StructArray::from(batch).into_data());
    Ok(PyCapsule::new_with_value(py, array, ARRAY)?)
}

/// The consumer pulls the batches, on any thread and with no need of the interpreter's lock.
pub fn of_stream(
    py: Python<'_>,
    schema: SchemaRef,
    batches: impl Iterator<Item = std::result::Result<RecordBatch, ArrowError>> + Send + 'static,
) -> Result<Capsule<'_>> {
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
    Ok(PyCapsule::new_with_value(py, stream, STREAM)?)
}

pub fn schema_of(object: &Bound<'_, PyAny>) -> Result<Schema> {
    let capsule = exported(object, "__arrow_c_schema__")?;
    let address = capsule.pointer_checked(Some(SCHEMA))?;
    // SAFETY: a capsule of this name holds an `ArrowSchema`, and outlives the borrow.
    Ok(Schema::try_from(unsafe { address.cast::<FFI_ArrowSchema>().as_ref() })?)
}

pub fn stream_of(object: &Bound<'_, PyAny>) -> Result<RecordBatchStreamReader> {
    let capsule = exported(object, "__arrow_c_stream__")?;
    let address = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: a capsule of this name holds an `ArrowArrayStream`. Moving it leaves it released.
    Ok(unsafe { RecordBatchStreamReader::from_raw(address.cast().as_ptr()) }?)
}

fn exported<'py>(object: &Bound<'py, PyAny>, method: &str) -> PyResult<Capsule<'py>> {
    if !object.hasattr(method)? {
        let class = object.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "a {class} is not Arrow data: it has no {method}"
        )));
    }
    Ok(object.call_method0(method)?.cast_into()?)
}
