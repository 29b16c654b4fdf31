//! Batches through the Arrow C Data Interface. Only `ArrowBridge` calls these, with the addresses of
//! structs that Arrow Java has allocated and keeps alive for the call.

#![allow(unsafe_code, reason = "the interface passes addresses")]

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{RecordBatch, StructArray};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use arrow_schema::{ArrowError, Schema};
use gyre::Memory;
use gyre::arrow::{Exporter, Importer, StringLayout};
use jni::objects::JByteArray;

use crate::guard::{Failure, Result, entry_points};
use crate::reply::Reply;
use crate::scan::{Batches, ScanState};
use crate::write::WriterState;

fn exporter(batches: &Batches) -> Result<Exporter> {
    Ok(Exporter::new(batches.dtype(), StringLayout::Offsets)?)
}

fn refused(cause: ArrowError) -> Failure {
    Failure::argument(cause.to_string())
}

fn importer(schema: &FFI_ArrowSchema, memory: &Memory) -> Result<Importer> {
    Ok(Importer::new(&Schema::try_from(schema).map_err(refused)?, memory)?)
}

/// A copy in which each null string view is empty, if there is any. Arrow Java leaves those as it
/// found the memory, and validation would refuse them. The sizes of the buffers must be valid.
fn with_empty_null_views(data: &ArrayData) -> Option<ArrayData> {
    let (mut buffers, mut children) = (data.buffers().to_vec(), Vec::new());
    if matches!(data.data_type(), DataType::Utf8View | DataType::BinaryView) {
        let nulls = data.nulls()?;
        let mut views = MutableBuffer::new(buffers[0].len());
        views.extend_from_slice(buffers[0].as_slice());
        let rows = views.as_slice_mut().chunks_mut(size_of::<u128>()).skip(data.offset());
        rows.zip(nulls).filter(|(_, is_valid)| !is_valid).for_each(|(view, _)| view.fill(0));
        buffers[0] = views.into();
    } else {
        let mut changed = false;
        for child in data.child_data() {
            let copy = with_empty_null_views(child);
            changed |= copy.is_some();
            children.push(copy.unwrap_or_else(|| child.clone()));
        }
        changed.then_some(())?;
    }
    Some(with_parts(data, buffers, children))
}

/// Apart from the recursion, to keep its large frame off the stack.
#[inline(never)]
fn with_parts(data: &ArrayData, buffers: Vec<Buffer>, children: Vec<ArrayData>) -> ArrayData {
    let builder = data.clone().into_builder().buffers(buffers).child_data(children);
    // SAFETY: the parts have the sizes of those that they replace, and are validated before any use.
    unsafe { builder.build_unchecked() }
}

entry_points!(
    fn exportArrowSchema(_env: Env, scan: i64, to: i64) -> () {
        let schema = ScanState::with(scan, |state| Ok(exporter(&state.batches)?.c_schema()?))?;
        // SAFETY: `to` is an empty `ArrowSchema`, so nothing is overwritten.
        unsafe { (to as *mut FFI_ArrowSchema).write(schema) };
        Ok(())
    }

    fn nextArrow(_env: Env, scan: i64, to: i64) -> i32 {
        ScanState::with(scan, |state| {
            state.poll(|ScanState { batches, arrow, .. }| {
                let exporter = match arrow {
                    Some(exporter) => exporter,
                    None => arrow.insert(exporter(batches)?),
                };
                let array = exporter.export_c(batches.take_batch())?;
                // SAFETY: `to` is an empty `ArrowArray`, so nothing is overwritten.
                unsafe { (to as *mut FFI_ArrowArray).write(array) };
                Ok(())
            })
        })
    }

    fn renewBudget(_env: Env, scan: i64, bytes: i64) -> () {
        ScanState::with(scan, |state| {
            state.batches.scan()?.memory().renew(bytes as usize);
            Ok(())
        })
    }

    fn importArrowSchema(env: Env, schema: i64) -> JByteArray<'local> {
        // SAFETY: `schema` is a filled `ArrowSchema`, which Java releases after the call.
        let schema = unsafe { &*(schema as *const FFI_ArrowSchema) };
        Reply::default().dtype(importer(schema, &Memory::unlimited())?.dtype()).send(env)
    }

    fn writeArrow(_env: Env, writer: i64, schema: i64, array: i64) -> () {
        // SAFETY: as in `importArrowSchema`.
        let schema = unsafe { &*(schema as *const FFI_ArrowSchema) };
        // SAFETY: `array` is a filled `ArrowArray` of that schema. Moving it leaves it released.
        let data = unsafe { from_ffi(FFI_ArrowArray::from_raw(array as *mut _), schema) }
            .map_err(refused)?;
        // Java's vectors let a program set any offsets and dictionary codes.
        data.validate().map_err(refused)?;
        let data = with_empty_null_views(&data).unwrap_or(data);
        data.validate_full().map_err(refused)?;
        let rows = RecordBatch::from(StructArray::from(data));
        WriterState::with(writer, |WriterState { writer, batch }| {
            Ok(writer.write(&importer(schema, batch.memory())?.import(&rows)?)?)
        })
    }
);
