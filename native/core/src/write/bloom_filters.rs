//! Building the Bloom filters of one column.

use std::ops::Range;

use super::options::LayoutOptions;
use super::output::Output;
use super::statistics::values::is_ordered;
use crate::bloom::{self, Bucket};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::wire::bloom_filters::FilterGroup;

/// The rows that one filter covers. Each block may give a false match, which costs reading a chunk,
/// so blocks are about as long as chunks.
const BLOCK_ROWS: usize = 64 << 10;
const BLOCK_ROWS_FOR_POINT_READS: usize = 8 << 10;

/// If every value differs, about one look-up in 800 is a false match.
const BITS_PER_ROW: usize = 16;

/// The filters that are held, and then stored together.
const GROUP_BYTES: usize = 8 << 20;
const GROUP_BLOCKS: usize = 512;

/// About the most that one look-up reads of a group.
const SEGMENT_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct BloomFilters {
    /// The blocks that have ended and are in no segment yet.
    group: FilterGroup,
    /// Their filters, followed by that of the current block if it has rows.
    buckets: Buffer,
    /// The rows of the current block.
    rows: usize,
    group_bytes: usize,
}

impl BloomFilters {
    /// The filters for the column `name` of `root`, where dots lead into structs.
    pub(super) fn new(
        root: &DType,
        name: &str,
        layout: LayoutOptions,
        memory: &Memory,
    ) -> Result<Self> {
        let (path, dtype) = find(root, name).ok_or_else(|| {
            error!(InvalidArgument, "there is a Bloom filter for {name:?}, but no such column")
        })?;
        ensure!(
            is_ordered(dtype),
            InvalidArgument,
            "column {name:?}: a Bloom filter cannot hold {dtype}"
        );
        let block_rows = if layout.point_reads { BLOCK_ROWS_FOR_POINT_READS } else { BLOCK_ROWS };
        Ok(Self {
            group: FilterGroup { path, block_rows: block_rows as u32, ..FilterGroup::default() },
            buckets: Buffer::new(memory),
            rows: 0,
            group_bytes: GROUP_BYTES.min(memory.limit() / 32),
        })
    }

    /// The buckets that a block starts with.
    fn full_size(&self) -> usize {
        self.group.block_rows as usize * BITS_PER_ROW / (8 * size_of::<Bucket>())
    }

    /// Takes in some rows of a stage of the root.
    pub(super) fn add(
        &mut self,
        stage: &Column,
        mut rows: Range<usize>,
        output: &mut Output,
    ) -> Result<()> {
        let column =
            self.group.path.iter().fold(stage, |above, &at| &above.data().children()[at as usize]);
        let (size, block_rows) = (self.full_size(), self.group.block_rows as usize);
        while !rows.is_empty() {
            if self.rows == 0 {
                self.buckets.grow::<Bucket>(size)?.fill([0; 8]);
            }
            let count = rows.len().min(block_rows - self.rows);
            let buckets = self.buckets.typed_mut::<Bucket>()?;
            let (start, bits) = (buckets.len() - size, size.ilog2());
            bloom::hash_rows(column, rows.start..rows.start + count, |hash| {
                bloom::insert(&mut buckets[start + bloom::first_bits(hash, bits)], hash)
            });
            rows.start += count;
            self.rows += count;
            if self.rows == block_rows {
                self.end_block()?;
                if self.buckets.len() >= self.group_bytes
                    || self.group.bucket_bits.len() == GROUP_BLOCKS
                {
                    self.flush(output)?;
                }
            }
        }
        Ok(())
    }

    /// Halves the block's filter for as long as at most half of its bits are then set. So its size
    /// follows the number of distinct values.
    fn end_block(&mut self) -> Result<()> {
        let mut size = self.full_size();
        let buckets = self.buckets.typed_mut::<Bucket>()?;
        let start = buckets.len() - size;
        let filter = &mut buckets[start..];
        let merged = |filter: &[Bucket], pair: usize| -> Bucket {
            std::array::from_fn(|word| filter[2 * pair][word] | filter[2 * pair + 1][word])
        };
        while size > 1 {
            let words = (0..size / 2).flat_map(|pair| merged(filter, pair));
            if words.map(u32::count_ones).sum::<u32>() as usize > size / 2 * 4 * size_of::<Bucket>()
            {
                break;
            }
            size /= 2;
            (0..size).for_each(|pair| filter[pair] = merged(filter, pair));
        }
        self.buckets.truncate((start + size) * size_of::<Bucket>());
        self.group.bucket_bits.push(size.ilog2() as u8);
        self.rows = 0;
        Ok(())
    }

    /// Stores the filters of the blocks that have ended, and frees their memory.
    pub(super) fn flush(&mut self, output: &mut Output) -> Result<()> {
        let bucket_bits = std::mem::take(&mut self.group.bucket_bits);
        if bucket_bits.is_empty() {
            return Ok(());
        }
        let (buckets, memory) = (self.buckets.typed::<Bucket>(), output.memory().clone());
        let (ended, current) =
            buckets.split_at(bucket_bits.iter().map(|bits| 1usize << bits).sum());
        let count = size_of_val(ended).div_ceil(SEGMENT_BYTES).next_power_of_two();
        let (mut segments, mut bytes) = (Vec::new(), Buffer::new(&memory));
        for segment in 0..count {
            let mut filters = ended;
            for &bits in &bucket_bits {
                bytes.extend(
                    &filters[bloom::buckets_in_segment(bits.into(), segment, count.ilog2())],
                )?;
                filters = &filters[1 << bits..];
            }
            segments.push(output.add_segment(bytes.bytes(), 1)?);
            bytes.clear();
        }
        let mut rest = Buffer::new(&memory);
        rest.extend(current)?;
        self.buckets = rest;
        let rows = bucket_bits.len() as u64 * u64::from(self.group.block_rows);
        output.list_bloom_filters(FilterGroup { bucket_bits, segments, ..self.group.clone() });
        self.group.first_row += rows;
        Ok(())
    }

    /// Stores all filters, at the end of the file.
    pub(super) fn finish(mut self, output: &mut Output) -> Result<()> {
        if self.rows > 0 {
            self.end_block()?;
        }
        self.flush(output)
    }

    /// About the bytes that [`Self::finish`] would add to the file.
    pub(super) fn estimate_held(&self) -> usize {
        let ended = self.group.bucket_bits.iter().map(|bits| size_of::<Bucket>() << bits);
        ended.sum::<usize>() + self.rows * BITS_PER_ROW / 8
    }
}

/// The positions that lead to the field `name`, and its type. A field's own name may hold dots.
fn find<'a>(dtype: &'a DType, name: &str) -> Option<(Vec<u32>, &'a DType)> {
    let Some(fields) = dtype.fields() else { return name.is_empty().then(|| (Vec::new(), dtype)) };
    let mut fields = (0..).zip(fields);
    let whole = fields.clone().find(|(_, field)| *field.name == *name);
    whole.map(|(position, field)| (vec![position], &field.dtype)).or_else(|| {
        fields.find_map(|(position, field)| {
            let rest = name.strip_prefix(&*field.name)?.strip_prefix('.')?;
            let (path, dtype) = find(&field.dtype, rest).filter(|(path, _)| !path.is_empty())?;
            Some(([vec![position], path].concat(), dtype))
        })
    })
}
