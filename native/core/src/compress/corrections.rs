//! The estimates of a column's earlier chunks, and how far they were off.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

/// For how many chunks a try is remembered.
const REMEMBERED_CHUNKS: usize = 32;

/// A try that fails counts as this many times its estimate, so that it ranks low from then on.
const RATIO_OF_A_FAILURE: f64 = 2.0;

/// A position in a cascade, which is the same from chunk to chunk.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CascadePosition(u64);

impl CascadePosition {
    /// The position of the next child.
    pub(super) fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    /// The position of the encoding `id`, when it is tried here.
    pub(super) fn within(self, id: &str) -> Self {
        Self(FixedState::default().hash_one((self.0, id)))
    }
}

#[derive(Default)]
pub(super) struct Corrections {
    /// The actual size over the estimate, and the chunk that it was measured on.
    ratios: BTreeMap<CascadePosition, (f64, usize)>,
    /// Estimates that take long to make, for one row, and the chunk that they were made for.
    row_bytes: BTreeMap<CascadePosition, (f64, usize)>,
    chunks: usize,
}

impl Corrections {
    /// The size to expect, if the encoding has been tried at `position`.
    pub(super) fn apply(&self, position: CascadePosition, estimate: usize) -> Option<usize> {
        self.ratios.get(&position).map(|&(ratio, _)| (estimate as f64 * ratio) as usize)
    }

    /// Notes the size that a try came to, or that it failed.
    pub(super) fn record(
        &mut self,
        position: CascadePosition,
        estimate: usize,
        size: Option<usize>,
    ) {
        let ratio = size.map_or(RATIO_OF_A_FAILURE, |size| size as f64 / estimate.max(1) as f64);
        self.ratios.insert(position, (ratio, self.chunks));
    }

    pub(super) fn row_bytes(&self, position: CascadePosition) -> Option<f64> {
        self.row_bytes.get(&position).map(|&(bytes, _)| bytes)
    }

    pub(super) fn note_row_bytes(&mut self, position: CascadePosition, bytes: f64) {
        self.row_bytes.insert(position, (bytes, self.chunks));
    }

    /// Forgets old tries, so that a loser gets another chance on data that may have changed.
    pub(super) fn end_chunk(&mut self) {
        self.chunks += 1;
        for known in [&mut self.ratios, &mut self.row_bytes] {
            known.retain(|_, &mut (_, chunk)| self.chunks - chunk < REMEMBERED_CHUNKS);
        }
    }
}
