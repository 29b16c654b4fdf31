//! Writing a file with a layout tree of one's own.

use std::io::Write;

use super::compressors::CompressorFactory;
use super::options::{ColumnOptions, WriteOptions};
use super::output::{Output, SegmentRole};
use super::schema::check_dtype;
use super::{stage, text};
use crate::column::Column;
use crate::dtype::DType;
use crate::edition::Editions;
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::wire::array::ArrayNode;
use crate::wire::layout::LayoutTree;

/// Writes segments one by one, and then the layout tree that the caller built over them.
///
/// The caller answers for the tree fitting the file's type. An encoding or a layout of the
/// program's own needs [`Editions::NONE`]. The file has no statistics, and the options for layouts
/// and columns do not apply.
#[derive(Debug)]
pub struct Composer<W> {
    dtype: DType,
    editions: Editions,
    compressors: CompressorFactory,
    memory: Memory,
    output: Output,
    role: SegmentRole,
    sink: W,
    failed: bool,
}

impl<W: Write> Composer<W> {
    /// Starts a file of `dtype` on `sink`.
    pub fn new(sink: W, dtype: &DType, options: &WriteOptions) -> Result<Self> {
        options.check()?;
        check_dtype(dtype, &options.editions)?;
        let memory = options.memory();
        let mut output = Output::new(options, &memory);
        Ok(Self {
            dtype: dtype.clone(),
            editions: options.editions.clone(),
            compressors: CompressorFactory::new(options, &ColumnOptions::default())?,
            memory,
            role: SegmentRole::Data(output.add_column()),
            output,
            sink,
            failed: false,
        })
    }

    /// Checks and compresses `values` into one segment, and returns its flat layout.
    pub fn write_column(&mut self, values: &Column) -> Result<LayoutTree> {
        let mut stage = stage::shaped_for(values.dtype(), values, &self.editions, &self.memory)?;
        stage::copy(&mut stage, values, 0..values.len(), None)?;
        text::check(&stage, stage.dtype(), false)?;
        stage::settle(&mut stage)?;
        self.write_array(&self.compressors.compressor().compress(&stage)?, stage.len())
    }

    /// Writes an array of `rows` rows as it is into one segment, and returns its flat layout.
    pub fn write_array(&mut self, array: &ArrayNode, rows: usize) -> Result<LayoutTree> {
        self.write(|output, role| output.add_array(array, rows, role))
    }

    /// Writes any bytes as one segment, and returns its number for [`LayoutTree::segments`].
    pub fn write_segment(&mut self, bytes: &[u8], alignment: usize) -> Result<u32> {
        self.write(|output, _| output.add_segment(bytes, alignment))
    }

    /// Ends the file with `root` as its layout, flushes the stream, and returns the file's size.
    pub fn finish(mut self, root: LayoutTree) -> Result<u64> {
        let dtype = self.dtype.clone();
        let size = self.write(|output, _| output.finish(&dtype, root, None))?;
        self.sink.flush()?;
        Ok(size)
    }

    fn write<T>(&mut self, add: impl FnOnce(&mut Output, SegmentRole) -> Result<T>) -> Result<T> {
        ensure!(!self.failed, InvalidArgument, "the writer has failed");
        self.failed = true;
        let added = add(&mut self.output, self.role)?;
        self.output.release()?;
        self.output.ready.drain_to(&mut self.sink)?;
        self.failed = false;
        Ok(added)
    }
}
