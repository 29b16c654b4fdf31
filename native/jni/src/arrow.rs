//! Batches through the Arrow C Data Interface. Only `ArrowBridge` calls these, with the addresses of
//! structs that Arrow Java has allocated and keeps alive for the call.

#![allow(unsafe_code, reason = "the interface passes addresses")]

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{RecordBatch, StructArray};
use arrow_schema::{ArrowError, Schema};
use gyre::arrow::{Exporter, Importer, StringLayout};
use gyre::{Memory, Scan};
use jni::objects::JByteArray;

use crate::guard::{Failure, Result, entry_points};
use crate::reply::Reply;
use crate::scan::ScanState;
use crate::write::WriterState;

fn exporter(scan: &Scan) -> Result<Exporter> {
    Ok(Exporter::new(scan.dtype(), StringLayout::Offsets)?)
}

fn refused(cause: ArrowError) -> Failure {
    Failure::argument(cause.to_string())
}

fn importer(schema: &FFI_ArrowSchema, memory: &Memory) -> Result<Importer> {
    Ok(Importer::new(&Schema::try_from(schema).map_err(refused)?, memory)?)
}

entry_points!(
    fn exportArrowSchema(_env: Env, scan: i64, to: i64) -> () {
        let schema = ScanState::with(scan, |state| Ok(exporter(&state.scan)?.c_schema()?))?;
        // SAFETY: `to` is an empty `ArrowSchema`, so nothing is overwritten.
        unsafe { (to as *mut FFI_ArrowSchema).write(schema) };
        Ok(())
    }

    fn nextArrow(_env: Env, scan: i64, to: i64) -> i32 {
        ScanState::with(scan, |state| {
            state.poll(|ScanState { scan, arrow, .. }| {
                let exporter = match arrow {
                    Some(exporter) => exporter,
                    None => arrow.insert(exporter(scan)?),
                };
                let array = exporter.export_c(scan.take_batch())?;
                // SAFETY: `to` is an empty `ArrowArray`, so nothing is overwritten.
                unsafe { (to as *mut FFI_ArrowArray).write(array) };
                Ok(())
            })
        })
    }

    fn renewBudget(_env: Env, scan: i64, bytes: i64) -> () {
        ScanState::with(scan, |state| {
            state.scan.memory().renew(bytes as usize);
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
        data.validate_full().map_err(refused)?;
        let rows = RecordBatch::from(StructArray::from(data));
        WriterState::with(writer, |WriterState { writer, batch }| {
            Ok(writer.write(&importer(schema, batch.memory())?.import(&rows)?)?)
        })
    }
);
