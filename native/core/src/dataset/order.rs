//! The order of an epoch's rows, worked out a window at a time.

use std::ops::Range;

use super::Dataset;
use super::permutation::Permutation;
use super::reads::Reads;
use crate::error::{Result, ensure};
use crate::expr::{Filter, FloatRules};

/// About the stored bytes of a block, unless its rows are given.
const BLOCK_BYTES: u64 = 16 << 20;

/// Such a block has no more rows than a stripe, since narrow rows are far larger once decoded.
const MOST_BLOCK_ROWS: u64 = 128 << 10;

/// Under a filter, a full shuffle tests up to this many rows at once, since few may pass.
const FILTERED_WINDOW_ROWS: u64 = 4096;

/// How the rows of an epoch are mixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shuffle {
    /// Any row may come anywhere. Each is a point read.
    #[default]
    Rows,
    /// Blocks of consecutive rows are shuffled, and then the rows of a few blocks together. Reads
    /// are large, as object stores need.
    Blocks,
    /// The dataset's own order.
    None,
}

/// One shard of one epoch. Start from the default and set fields. The order depends on the dataset,
/// the seed, the epoch, the shard and the shuffle with its blocks, and on nothing else.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampleOptions {
    /// Chooses the orders of all epochs.
    pub seed: u64,
    /// Each epoch has an order of its own.
    pub epoch: u64,
    /// Which share of the epoch to give, from zero.
    pub shard: u64,
    /// How many shares there are. They differ by one row at most, before the filter.
    pub shards: u64,
    /// How rows are mixed.
    pub shuffle: Shuffle,
    /// The rows of a block, deleted ones included. The default is about 16 MiB of a file.
    pub block_rows: Option<u64>,
    /// The blocks whose rows are shuffled together. Twice as many are held in memory.
    pub window_blocks: usize,
    /// The rows in each batch but the last.
    pub batch_rows: usize,
    /// Keeps the rows where it is true.
    pub filter: Option<Filter>,
    /// How the filter compares floats.
    pub float_rules: FloatRules,
    /// Where to go on from: an earlier [`Cursor::position`](super::Cursor::position).
    pub position: u64,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            epoch: 0,
            shard: 0,
            shards: 1,
            shuffle: Shuffle::default(),
            block_rows: None,
            window_blocks: 8,
            batch_rows: 256,
            filter: None,
            float_rules: FloatRules::default(),
            position: 0,
        }
    }
}

/// Some rows in the order in which they are handed over, and the reads that get them.
pub(super) struct Window {
    pub(super) indices: Vec<u64>,
    pub(super) reads: Reads,
}

/// The windows of a shard, from its position on.
pub(super) struct Order {
    dataset: Dataset,
    options: SampleOptions,
    /// The places in the whole epoch that are left. With blocks they start at a window's first.
    places: Range<u64>,
    /// The place of the first row to hand over.
    resumed_at: u64,
    /// That of the rows, or of the blocks.
    permutation: Permutation,
    blocks: Blocks,
}

/// A walk through the blocks in their shuffled order.
#[derive(Default)]
struct Blocks {
    /// The number of each file's first block, and then the count of all.
    starts: Vec<u64>,
    walked: u64,
    /// The rows that are left of the current block.
    rest: Range<u64>,
}

impl Order {
    pub(super) fn new(dataset: &Dataset, options: &SampleOptions) -> Result<Self> {
        let &SampleOptions { seed, epoch, shard, shards, shuffle, position, .. } = options;
        ensure!(shard < shards, InvalidArgument, "there is no shard {shard} among {shards}");
        ensure!(options.batch_rows > 0, InvalidArgument, "a batch must have at least one row");
        let has_room = options.window_blocks > 0 && options.block_rows != Some(0);
        ensure!(has_room, InvalidArgument, "a block needs a row, and a window needs a block");
        let rows = dataset.row_count();
        let start = |shard: u64| (u128::from(rows) * u128::from(shard) / u128::from(shards)) as u64;
        let (first, end) = (start(shard), start(shard + 1));
        ensure!(
            position <= end - first,
            InvalidArgument,
            "the position {position} is beyond the shard's {} rows",
            end - first
        );
        let mut starts = vec![0];
        for (number, file) in dataset.0.files.iter().enumerate() {
            starts.push(starts[number] + file.rows.div_ceil(block_rows(dataset, options, number)));
        }
        let shuffled = if shuffle == Shuffle::Rows { rows } else { starts[starts.len() - 1] };
        let mut order = Self {
            dataset: dataset.clone(),
            options: options.clone(),
            places: first..end,
            resumed_at: first + position,
            permutation: Permutation::new(shuffled, &[seed, epoch]),
            blocks: Blocks { starts, ..Blocks::default() },
        };
        if shuffle == Shuffle::Rows {
            order.places.start = order.resumed_at;
        } else {
            let mut earlier = first;
            while earlier > 0 {
                earlier -= len(&order.next_block(earlier));
            }
        }
        Ok(order)
    }

    /// How many windows to read beyond the current one.
    pub(super) fn windows_ahead(&self) -> usize {
        if self.options.shuffle == Shuffle::Blocks { 1 } else { 2 }
    }

    pub(super) fn next_window(&mut self) -> Option<Window> {
        if self.places.start.max(self.resumed_at) == self.places.end {
            None
        } else if self.options.shuffle == Shuffle::Rows {
            Some(self.next_rows())
        } else {
            Some(self.next_blocks())
        }
    }

    fn next_rows(&mut self) -> Window {
        let Self { dataset, options, places, permutation, .. } = self;
        let mut count = options.batch_rows as u64;
        if options.filter.is_some() {
            let file = &dataset.0.files[dataset.file_of(permutation.get(places.start))];
            count = count.max(FILTERED_WINDOW_ROWS.min(file.rows_within(BLOCK_BYTES)));
        }
        let indices: Vec<_> = places.take(count as usize).map(|at| permutation.get(at)).collect();
        Window {
            reads: Reads::of_rows(dataset, &indices, options.filter.clone(), options.float_rules),
            indices,
        }
    }

    fn next_blocks(&mut self) -> Window {
        let is_shuffled = self.options.shuffle == Shuffle::Blocks;
        let count = if is_shuffled { self.options.window_blocks } else { 1 };
        let (mut first, mut blocks) = (0, Vec::new());
        while blocks.is_empty() || self.places.start <= self.resumed_at {
            (first, blocks) = (self.places.start, Vec::new());
            while blocks.len() < count && !self.places.is_empty() {
                let block = self.next_block(len(&self.places));
                self.places.start += len(&block);
                blocks.push(block);
            }
        }
        let rows: Vec<u64> = blocks.iter().cloned().flatten().collect();
        let &SampleOptions { seed, epoch, .. } = &self.options;
        let mixed = Permutation::new(rows.len() as u64, &[seed, epoch, first]);
        let row_at = |place| rows[if is_shuffled { mixed.get(place) } else { place } as usize];
        let indices = (self.resumed_at.saturating_sub(first)..rows.len() as u64).map(row_at);
        let reads = Reads::of_blocks(
            &self.dataset,
            blocks,
            self.options.filter.clone(),
            self.options.float_rules,
        );
        Window { indices: indices.collect(), reads }
    }

    /// Up to `most` of the next live rows, all of one block. Some must be left.
    fn next_block(&mut self, most: u64) -> Range<u64> {
        let Self { dataset, options, permutation, blocks, .. } = self;
        while blocks.rest.is_empty() {
            let is_shuffled = options.shuffle == Shuffle::Blocks;
            let block = if is_shuffled { permutation.get(blocks.walked) } else { blocks.walked };
            let file = blocks.starts.partition_point(|&start| start <= block) - 1;
            let rows = block_rows(dataset, options, file);
            blocks.rest = dataset.block(file, block - blocks.starts[file], rows);
            blocks.walked += 1;
        }
        let start = blocks.rest.start;
        blocks.rest.start += most.min(len(&blocks.rest));
        start..blocks.rest.start
    }
}

fn block_rows(dataset: &Dataset, options: &SampleOptions, file: usize) -> u64 {
    let by_size = || dataset.0.files[file].rows_within(BLOCK_BYTES).min(MOST_BLOCK_ROWS);
    options.block_rows.unwrap_or_else(by_size)
}

fn len(range: &Range<u64>) -> u64 {
    range.end - range.start
}
