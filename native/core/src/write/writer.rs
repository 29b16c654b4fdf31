//! The streaming writer.

use std::io::Write;

use super::bloom_filters::BloomFilters;
use super::compressors::CompressorFactory;
use super::cut::{Cutter, rows_within, weight};
use super::options::{ColumnOptions, WriteOptions};
use super::output::Output;
use super::schema::{check_batch, check_dtype};
use super::statistics::column::LeafSummary;
use super::tree::{Context, Node};
use super::{stage, text, threads};
use crate::column::Column;
use crate::compress::vectors::are_vectors;
use crate::dtype::{DType, Kind};
use crate::error::{Error, Result, error};
use crate::limits::ROWS;
use crate::memory::Memory;
use crate::stats::Statistics;
use crate::wire;

/// A stage of this size stays in the cache while it is checked, measured and copied.
const STAGE_BYTES: usize = 512 << 10;
/// Enough rows that a wide table does not pay the cost of a call for each few values.
const STAGE_BYTES_PER_COLUMN: usize = 4 << 10;
const STAGE_ROWS: usize = 8192;
/// Flushing less than this frees next to nothing, and would only litter the file with segments.
const SMALLEST_FLUSH: usize = 64 << 10;

/// What a finished file holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WriteSummary {
    /// The type of the rows: the writer's, but for [`WriteOptions::binary_fallback`].
    pub dtype: DType,
    /// The number of rows.
    pub rows: u64,
    /// The size of the file.
    pub bytes: u64,
    /// The columns that are not structs, lists or maps, depth first in the schema's order.
    pub leaves: Vec<LeafSummary>,
}

/// Turns batches into the bytes of one file, and does no I/O: drain it after each call.
///
/// The bytes open as a file only once those of [`Self::finish`] are drained. After any error the
/// writer refuses further calls and gives no more bytes.
#[derive(Debug)]
pub struct Writer {
    dtype: DType,
    /// The type that the file will state, in which text may have fallen back to binary.
    stored_dtype: DType,
    binary_fallback: bool,
    context: Context,
    /// `None` once the writer has finished or failed.
    root: Option<Node>,
    /// Made for the first batch, which shows how variants are shredded.
    stage: Option<Column>,
    stripe: Cutter,
    bloom_filters: Vec<BloomFilters>,
    rows: usize,
    /// The decoded bytes taken in since memory was last given back.
    unflushed: usize,
    /// About what the dtype, the statistics and the layout spend on the columns themselves.
    schema_bytes: usize,
}

impl Writer {
    /// Starts a file whose rows have the type `dtype`, usually a struct that is not nullable.
    pub fn new(dtype: &DType, options: &WriteOptions) -> Result<Self> {
        options.check()?;
        check_dtype(dtype, &options.editions)?;
        let memory = options.memory();
        let layout = options.layout.within(memory.limit());
        let mut context = Context {
            layout,
            editions: options.editions.clone(),
            compressors: CompressorFactory::new(options, &ColumnOptions::default())?,
            zone_compressors: CompressorFactory::new(
                &WriteOptions { light: true, ..options.clone() },
                &ColumnOptions::default(),
            )?,
            shred_variants: options.shred_variants,
            column_share: 0,
            output: Output::new(options, &memory),
            memory,
            threads: options.threads.clone().filter(|_| options.memory_budget.is_none()),
        };
        let root = Node::root(dtype, options, &mut context)?;
        let columns = context.output.column_bytes().len();
        context.column_share = layout.stripe_bytes / columns.max(1);
        let bloom_filters = options.bloom_filters.iter();
        let bloom_filters =
            bloom_filters.map(|name| BloomFilters::new(dtype, name, layout, &context.memory));
        Ok(Self {
            bloom_filters: bloom_filters.collect::<Result<_>>()?,
            dtype: dtype.clone(),
            stored_dtype: dtype.clone(),
            binary_fallback: options.binary_fallback,
            context,
            root: Some(root),
            stage: None,
            stripe: Cutter::new(layout.stripe_rows, layout.stripe_bytes),
            rows: 0,
            unflushed: 0,
            schema_bytes: wire::dtype::encode(dtype).len() + 80 * columns,
        })
    }

    /// The writer's budget, which tells how much it holds and has held.
    pub fn memory(&self) -> &Memory {
        &self.context.memory
    }

    /// Adds the rows of `batch`, which may have any length. Its type must be the file's, though it
    /// may be nullable where it holds no nulls.
    pub fn write(&mut self, batch: &Column) -> Result<()> {
        self.write_draining(batch, None)
    }

    /// As [`Self::write`], but bytes go to `sink` as soon as they are ready.
    pub(super) fn write_draining(
        &mut self,
        batch: &Column,
        sink: Option<&mut dyn Write>,
    ) -> Result<()> {
        let mut root = self.root.take().ok_or_else(closed)?;
        self.add(&mut root, batch, sink).inspect_err(|_| self.abandon())?;
        self.root = Some(root);
        Ok(())
    }

    fn add(
        &mut self,
        root: &mut Node,
        batch: &Column,
        mut sink: Option<&mut dyn Write>,
    ) -> Result<()> {
        let Context { layout, editions, memory, output, .. } = &self.context;
        ROWS.check(self.rows.saturating_add(batch.len()))?;
        let mut stage = match self.stage.take() {
            Some(stage) => check_batch(batch, &stage).map(|()| stage),
            None => stage::shaped_for(&self.dtype, batch, editions, memory),
        }?;
        let stage_bytes = STAGE_BYTES.max(STAGE_BYTES_PER_COLUMN * output.column_bytes().len());
        let stage_bits = 8 * stage_bytes.min(layout.stripe_bytes / 4);
        let zone_rows = if layout.zone_rows == 0 { STAGE_ROWS } else { layout.zone_rows as usize };
        let mut start = 0;
        while start < batch.len() {
            let in_zone = STAGE_ROWS.min(zone_rows - self.rows % zone_rows);
            let count =
                rows_within(batch, start..batch.len().min(start + in_zone), stage_bits).max(1);
            stage::copy(&mut stage, batch, start..start + count, None)?;
            if let Some(dtype) = text::check(&stage, &self.stored_dtype, self.binary_fallback)? {
                root.retype(&dtype);
                self.stored_dtype = dtype;
            }
            stage::check_shredding(&stage)?;
            self.add_staged(root, &stage)?;
            start += count;
            self.unflushed += stage.byte_size();
            stage.clear();
            if self.unflushed >= SMALLEST_FLUSH && is_short(&self.context.memory) {
                stage = stage.empty_like();
                self.give_back_memory(root)?;
            }
            if let Some(sink) = &mut sink {
                self.context.output.ready.drain_to(sink)?;
            }
        }
        // Hundreds of open writers could otherwise spend the process's memory on empty stages.
        let is_crowded = Memory::process_used() > Memory::process_target() / 2;
        self.stage = Some(if is_crowded { stage.empty_like() } else { stage });
        Ok(())
    }

    fn add_staged(&mut self, root: &mut Node, stage: &Column) -> Result<()> {
        let context = &mut self.context;
        if self.rows == 0 && starts_with_embedding(stage) {
            root.for_each_column(&mut |chunks, _| {
                chunks.lighten();
                Ok(())
            })?;
        }
        root.measure(stage, context)?;
        let mut start = 0;
        while start < stage.len() {
            let (count, is_full) = self.stripe.take(stage, start..stage.len());
            root.add(stage, start..start + count, context)?;
            for filters in &mut self.bloom_filters {
                filters.add(stage, start..start + count, &mut context.output)?;
            }
            start += count;
            if is_full {
                root.for_each_column(&mut |chunks, _| {
                    chunks.end_stripe();
                    Ok(())
                })?;
                threads::encode_waiting(root, context)?;
                context.output.end_stripe(context.layout.band_bytes)?;
                self.stripe.restart();
            }
        }
        self.rows += stage.len();
        Ok(())
    }

    /// About the memory that [`Self::flush`] would free, or 0 if that is not worth a flush.
    pub fn flushable_bytes(&self) -> usize {
        if self.root.is_some() && self.unflushed >= SMALLEST_FLUSH {
            self.context.memory.in_use()
        } else {
            0
        }
    }

    /// Frees memory by making rows ready to drain early, at some cost in the size of the file.
    pub fn flush(&mut self) -> Result<()> {
        let mut root = self.root.take().ok_or_else(closed)?;
        self.stage = self.stage.as_ref().map(Column::empty_like);
        self.give_back_memory(&mut root).inspect_err(|_| self.abandon())?;
        self.root = Some(root);
        Ok(())
    }

    fn give_back_memory(&mut self, root: &mut Node) -> Result<()> {
        // Ending a band early costs only reads, so chunks are cut short only if that frees too little.
        if self.context.output.held_memory() < self.context.memory.in_use() / 4 {
            self.end_chunks(root)?;
            let output = &mut self.context.output;
            self.bloom_filters.iter_mut().try_for_each(|filters| filters.flush(output))?;
        }
        self.context.output.release()?;
        self.context.memory.trim();
        Ok(())
    }

    fn end_chunks(&mut self, root: &mut Node) -> Result<()> {
        self.stripe.restart();
        self.unflushed = 0;
        root.for_each_column(&mut |chunks, _| {
            chunks.cut(true);
            Ok(())
        })?;
        threads::encode_waiting(root, &mut self.context)?;
        let target = self.context.target();
        root.for_each_column(&mut |chunks, _| chunks.flush(&target))
    }

    /// About how large the file would be if it were finished now.
    pub fn estimated_size(&mut self) -> Result<u64> {
        let filters = self.bloom_filters.iter().map(BloomFilters::estimate_held);
        let mut held = self.schema_bytes + filters.sum::<usize>();
        self.root.as_mut().ok_or_else(closed)?.for_each_column(&mut |chunks, zones| {
            held += chunks.estimate_held()? + zones.map_or(0, |zones| zones.estimate_held());
            Ok(())
        })?;
        Ok(self.context.output.estimated_size() + held as u64)
    }

    /// Ends the file. Its last bytes then wait to be drained.
    pub fn finish(&mut self) -> Result<WriteSummary> {
        let root = self.root.take().ok_or_else(closed)?;
        self.stage = None;
        let summary = self.end(root).inspect_err(|_| self.abandon());
        self.context.memory.trim();
        summary
    }

    fn end(&mut self, mut root: Node) -> Result<WriteSummary> {
        self.end_chunks(&mut root)?;
        self.bloom_filters
            .drain(..)
            .try_for_each(|filters| filters.finish(&mut self.context.output))?;
        root.finish_path_zones(&mut self.context.output)?;
        let statistics = self.statistics(&root)?;
        let (rows, mut all_statistics, mut leaves) = (self.rows as u64, Vec::new(), Vec::new());
        let layout = root.finish(rows, &mut Vec::new(), &mut all_statistics, &mut self.context)?;
        let bytes = self.context.output.finish(&self.stored_dtype, layout, statistics)?;
        for (mut path, column, statistics) in all_statistics {
            statistics.summarise(
                &mut path,
                self.context.output.column_bytes()[column],
                &mut leaves,
            );
        }
        Ok(WriteSummary { dtype: self.stored_dtype.clone(), rows, bytes, leaves })
    }

    /// The statistics buffer. The reference has none for the fields of a nullable root.
    fn statistics(&self, root: &Node) -> Result<Option<Vec<u8>>> {
        let dtype = &self.stored_dtype;
        let (statistics, dtypes): (Vec<Statistics>, Vec<&DType>) = match (dtype.kind(), root) {
            (Kind::Struct(fields), _) if dtype.is_nullable() || fields.is_empty() => {
                return Ok(None);
            }
            (Kind::Struct(fields), Node::Struct { fields: nodes, .. }) => nodes
                .iter()
                .map(Node::statistics)
                .zip(fields.iter().map(|field| &field.dtype))
                .unzip(),
            _ => (vec![root.statistics()], vec![dtype]),
        };
        wire::stats::encode_columns(&statistics.iter().zip(dtypes).collect::<Vec<_>>()).map(Some)
    }

    /// Moves waiting bytes to the start of `target`, and returns how many. Zero means none wait.
    pub fn drain(&mut self, target: &mut [u8]) -> usize {
        self.context.output.ready.drain(target)
    }

    /// Moves all waiting bytes to `sink`.
    pub fn drain_to(&mut self, sink: &mut impl Write) -> Result<()> {
        self.context.output.ready.drain_to(sink).inspect_err(|_| self.abandon())
    }

    fn abandon(&mut self) {
        (self.root, self.stage) = (None, None);
        self.bloom_filters.clear();
        self.context.output.abandon();
        self.context.memory.trim();
    }
}

/// Whether an embedding is a good part of the first row. Such a table is read a few rows at a time,
/// and a page of zstd in any other column would take most of that time to save little of the file.
fn starts_with_embedding(rows: &Column) -> bool {
    const LEAST_SHARE: usize = 8;
    rows.data().children().iter().filter(|_| rows.dtype().fields().is_some()).any(|column| {
        let bits = weight(column, 0..1);
        let width = column.dtype().storage().element().and_then(|element| element.width());
        are_vectors(column, bits / 8 / width.unwrap_or(usize::MAX), 1)
            && bits * LEAST_SHARE >= weight(rows, 0..1)
    })
}

fn closed() -> Error {
    error!(InvalidArgument, "the writer has finished or failed")
}

/// Whether the writer's budget or that of the process is nearly spent, even without spare blocks.
fn is_short(memory: &Memory) -> bool {
    let is_short = || {
        memory.used() > memory.limit() / 4 * 3
            || Memory::process_used() > Memory::process_limit() / 4 * 3
    };
    is_short() && {
        memory.trim();
        is_short()
    }
}
