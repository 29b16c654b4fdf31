//! What a caller can choose about a file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::threads::Threads;
use crate::compress::Tradeoff;
use crate::edition::Editions;
use crate::encoding::Encodings;
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::wire::checksums;
use crate::wire::postscript::{LONGEST_METADATA_KEY, MOST_METADATA_ENTRIES};

/// No chunk is larger, so that its buffers stay well within their 32-bit offsets.
pub(super) const LARGEST_CHUNK: usize = 1 << 30;

/// How to write a file. The same rows and options give the same bytes, however they are batched.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WriteOptions {
    /// Uses Pco and zstd wherever they save space, and not only where they save much. Files are
    /// smaller, and slower to write and read.
    pub compact: bool,
    /// Keeps to the encodings that are quickest to write and read, in columns that are not compact.
    pub light: bool,
    /// How rows are cut into segments.
    pub layout: LayoutOptions,
    /// The ids that the file may use.
    pub editions: Editions,
    /// Choices for top-level columns, by name. A root that is not a struct has the empty name.
    pub columns: BTreeMap<String, ColumnOptions>,
    /// The columns that get Bloom filters, by name, with dots that lead into structs. They need
    /// [`Self::checksums`].
    pub bloom_filters: BTreeSet<String>,
    /// User metadata: at most 15 entries, or 16 without checksums, with keys of 1 to 64 bytes.
    pub metadata: BTreeMap<String, Vec<u8>>,
    /// The most bytes that the writer may hold, apart from those that wait to be drained. It cuts
    /// smaller chunks to stay within them.
    pub memory_budget: Option<usize>,
    /// Whether to store a CRC of each part of the file. On by default.
    pub checksums: bool,
    /// Stores a text column, at any depth, as binary if one of its values is not UTF-8, instead of
    /// failing. [`WriteSummary::dtype`](super::WriteSummary::dtype) tells the outcome.
    pub binary_fallback: bool,
    /// Stores the common fields of whole variants, outside lists and maps, as typed columns.
    pub shred_variants: bool,
    /// The encodings to choose from. A program's own need [`Editions::NONE`].
    pub encodings: Encodings,
    /// Threads on which to encode the columns of each stripe side by side. A writer with a
    /// [`Self::memory_budget`] does not use them, since each needs scratch space of its own.
    pub threads: Option<Arc<dyn Threads>>,
}

/// How rows are cut into segments. Sizes in bytes are those of the decoded values, but for a band's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayoutOptions {
    /// All columns end a chunk at each multiple of this many rows.
    pub stripe_rows: usize,
    /// All columns also end a chunk before a stripe grows beyond this.
    pub stripe_bytes: usize,
    /// Stripes are held until they have about this many encoded bytes, and then stored as a band,
    /// column by column. A column takes one read for each band. Zero makes each stripe a band.
    pub band_bytes: usize,
    /// The largest chunk of one column, unless a single row is larger.
    pub chunk_bytes: usize,
    /// The largest dictionary that chunks share. Zero turns shared dictionaries off.
    pub dictionary_bytes: usize,
    /// The rows that each entry of a zone map describes. Zero turns zone maps off.
    pub zone_rows: u32,
    /// Whether single rows must be cheap to decode, which implies [`WriteOptions::light`].
    pub point_reads: bool,
}

/// Choices for one top-level column and all that is nested in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnOptions {
    /// The encodings to use, such as `vortex.fsst`. With none, the writer chooses.
    pub encodings: Vec<String>,
    /// Overrides [`WriteOptions::compact`].
    pub compact: Option<bool>,
    /// The rows in each chunk, whatever the stripes and [`LayoutOptions::chunk_bytes`] say.
    pub chunk_rows: Option<usize>,
}

impl LayoutOptions {
    /// Large segments, for reading many rows. This is the default.
    pub const SCAN: Self = Self {
        stripe_rows: 128 << 10,
        stripe_bytes: 64 << 20,
        band_bytes: 48 << 20,
        chunk_bytes: 4 << 20,
        dictionary_bytes: 1 << 20,
        zone_rows: 8192,
        point_reads: false,
    };

    /// Small segments, so that one row costs few bytes to read.
    pub const RANDOM_ACCESS: Self = Self {
        band_bytes: 0,
        chunk_bytes: 32 << 10,
        dictionary_bytes: 32 << 10,
        point_reads: true,
        ..Self::SCAN
    };

    /// Shrinks the sizes to leave room in `budget` for buffers that are rounded up, the encoded
    /// chunks, the dictionaries and the encoders' scratch space.
    pub(super) fn within(self, budget: usize) -> Self {
        let stripe_bytes = self.stripe_bytes.min(budget / 5);
        let chunk_bytes = self.chunk_bytes.min(budget / 48).min(LARGEST_CHUNK);
        let band_bytes = self.band_bytes.min(budget.min(Memory::process_limit()) / 8);
        Self { stripe_bytes, band_bytes, chunk_bytes, ..self }
    }
}

impl Default for LayoutOptions {
    fn default() -> Self {
        Self::SCAN
    }
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            compact: false,
            light: false,
            layout: LayoutOptions::SCAN,
            editions: Editions::default(),
            columns: BTreeMap::new(),
            bloom_filters: BTreeSet::new(),
            metadata: BTreeMap::new(),
            memory_budget: None,
            checksums: true,
            binary_fallback: false,
            shred_variants: false,
            encodings: Encodings::default(),
            threads: None,
        }
    }
}

impl WriteOptions {
    /// Checks what does not depend on the schema.
    pub(super) fn check(&self) -> Result<()> {
        let LayoutOptions { stripe_rows, stripe_bytes, chunk_bytes, .. } = self.layout;
        ensure!(
            ![stripe_rows, stripe_bytes, chunk_bytes].contains(&0),
            InvalidArgument,
            "the sizes of stripes and chunks must be above zero"
        );
        ensure!(
            self.checksums || self.bloom_filters.is_empty(),
            InvalidArgument,
            "Bloom filters need checksums"
        );
        let (entries, most) =
            (self.metadata.len(), MOST_METADATA_ENTRIES - usize::from(self.checksums));
        ensure!(
            entries <= most,
            InvalidArgument,
            "{entries} metadata entries are above the limit of {most}"
        );
        for key in self.metadata.keys() {
            ensure!(
                (1..=LONGEST_METADATA_KEY).contains(&key.len()),
                InvalidArgument,
                "the metadata key {key:?} must have 1 to {LONGEST_METADATA_KEY} bytes"
            );
            let is_reserved = checksums::resembles_key(key);
            ensure!(!is_reserved, InvalidArgument, "the metadata key {key:?} is reserved");
        }
        Ok(())
    }

    pub(super) fn tradeoff(&self, column: &ColumnOptions) -> Tradeoff {
        if column.compact.unwrap_or(self.compact) {
            Tradeoff::Compact
        } else if self.light || self.layout.point_reads {
            Tradeoff::Light
        } else {
            Tradeoff::Balanced
        }
    }

    pub(super) fn memory(&self) -> Memory {
        self.memory_budget.map_or_else(Memory::unlimited, Memory::with_limit)
    }
}
