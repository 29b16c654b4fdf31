//! Writers. Java sends batches and drains the finished bytes.

use gyre::column::{Data, Struct};
use gyre::write::{ColumnOptions, LayoutOptions, WriteOptions, Writer};
use gyre::{Column, DType, Editions, Kind, Memory};
use jni::objects::{JByteArray, JIntArray, JObjectArray};

use crate::guard::{Result, entry_points};
use crate::handles::{self, Exclusive};
use crate::reply::Reply;
use crate::request::Request;
use crate::transfer::import;

pub struct WriterState {
    pub writer: Writer,
    /// Reused for each batch that Java sends.
    pub batch: Column,
}

impl WriterState {
    pub fn with<R>(handle: i64, call: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        handles::get::<Exclusive<Self>>(handle)?.with(call)
    }
}

/// Reads what `WriteOptions.encode` says.
fn read_options(request: &mut Request) -> Result<(DType, WriteOptions)> {
    let (dtype, mut options) = (request.dtype()?, WriteOptions::default());
    options.compact = request.flag()?;
    options.light = request.flag()?;
    options.binary_fallback = request.flag()?;
    options.shred_variants = request.flag()?;
    options.layout = request.one_of(&[LayoutOptions::SCAN, LayoutOptions::RANDOM_ACCESS])?;
    options.memory_budget = request.setting()?.or(options.memory_budget);
    let editions = request.list(Request::text)?;
    if !editions.is_empty() {
        options.editions = Editions::named(editions)?;
    }
    options
        .metadata
        .extend(request.list(|request| Ok((request.text()?.into(), request.bytes()?.into())))?);
    options.columns.extend(request.list(|request| {
        let (name, mut column) = (request.text()?.into(), ColumnOptions::default());
        column.encodings = request.list(|request| request.text().map(String::from))?;
        column.chunk_rows = request.setting()?;
        column.compact = request.flag()?.then_some(request.flag()?);
        Ok((name, column))
    })?);
    options.bloom_filters.extend(request.list(|request| request.text().map(String::from))?);
    Ok((dtype, options))
}

/// An empty batch for rows of `dtype`. In `built`, the type of Java's builders, a variant column
/// that comes shredded is the struct of its three parts.
fn empty_batch(dtype: &DType, built: &DType) -> Column {
    let memory = Memory::unlimited();
    let (Some(fields), Some(built)) = (dtype.fields(), built.fields()) else {
        return Column::new(dtype, &memory);
    };
    let columns = fields.iter().zip(built).map(|(field, built)| {
        let column = Column::new(&built.dtype, &memory);
        match field.dtype.kind() {
            Kind::Variant => Column::from_data(field.dtype.clone(), column.into_parts().0, &memory),
            _ => column,
        }
    });
    Column::from_data(dtype.clone(), Data::Struct(Struct::whole(columns.collect())), &memory)
}

entry_points!(
    fn beginWrite(env: Env, options: JByteArray<'local>) -> i64 {
        let message = env.convert_byte_array(options)?;
        let mut request = Request::new(&message);
        let (dtype, options) = read_options(&mut request)?;
        let writer = Writer::new(&dtype, &options)?;
        let batch =
            empty_batch(&dtype, request.optional(Request::dtype)?.as_ref().unwrap_or(&dtype));
        Ok(handles::insert(Exclusive::new(WriterState { writer, batch })))
    }

    fn write(env: Env, writer: i64, arrays: JObjectArray<'local>, header: JIntArray<'local>) -> () {
        WriterState::with(writer, |WriterState { writer, batch }| {
            import(env, batch, &arrays, &header)?;
            writer.write(batch)?;
            // Hundreds of open writers could otherwise spend the process's budget on idle buffers.
            if Memory::process_used() > Memory::process_target() / 2 {
                *batch = batch.empty_like();
                batch.memory().trim();
            }
            Ok(())
        })
    }

    fn flushableBytes(_env: Env, writer: i64) -> i64 {
        WriterState::with(writer, |state| {
            let bytes = state.writer.flushable_bytes();
            Ok(if bytes == 0 { 0 } else { bytes + state.batch.memory().used() } as i64)
        })
    }

    fn flushWriter(_env: Env, writer: i64) -> () {
        WriterState::with(writer, |WriterState { writer, batch }| {
            *batch = batch.empty_like();
            batch.memory().trim();
            let bytes = writer.flushable_bytes();
            writer.flush()?;
            crate::heap::shrink_after_flushing(bytes);
            Ok(())
        })
    }

    fn drain(env: Env, writer: i64, buffer: JByteArray<'local>) -> i32 {
        let mut bytes = vec![0; buffer.len(env)?];
        let len = WriterState::with(writer, |state| Ok(state.writer.drain(&mut bytes)))?;
        buffer.set_region(env, 0, bytemuck::cast_slice(&bytes[..len]))?;
        Ok(len as i32)
    }

    fn estimatedSize(_env: Env, writer: i64) -> i64 {
        WriterState::with(writer, |state| Ok(state.writer.estimated_size()? as i64))
    }

    fn finishWrite(env: Env, writer: i64) -> JByteArray<'local> {
        let summary = WriterState::with(writer, |state| Ok(state.writer.finish()?))?;
        let mut reply = Reply::default();
        reply.number(summary.rows).number(summary.bytes).list(&summary.leaves, |reply, leaf| {
            reply.list(&leaf.path, Reply::bytes).number(leaf.bytes);
            reply.number(leaf.value_count).number(leaf.null_count).number(leaf.nan_count);
            reply.bound(leaf.min.as_ref(), &leaf.dtype).bound(leaf.max.as_ref(), &leaf.dtype)
        });
        reply.dtype(&summary.dtype).send(env)
    }
);
