//! How far estimates were off on a column's earlier chunks.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

/// A position in a cascade, which is the same from chunk to chunk.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(u64);

impl Place {
    /// The place of the next child.
    pub(super) fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    /// The place of the encoding `id`, when it is tried here.
    pub(super) fn within(self, id: &str) -> Self {
        Self(FixedState::default().hash_one((self.0, id)))
    }
}

#[derive(Default)]
pub(super) struct Corrections {
    /// The actual size over the estimate, and the chunk that it was measured on.
    ratios: BTreeMap<Place, (f64, usize)>,
    chunks: usize,
}

impl Corrections {
    /// The size to expect, if the encoding has been tried at `place`.
    pub(super) fn apply(&self, place: Place, estimate: usize) -> Option<usize> {
        self.ratios.get(&place).map(|&(ratio, _)| (estimate as f64 * ratio) as usize)
    }

    /// Notes the size that a try came to, or that it failed.
    pub(super) fn record(&mut self, place: Place, estimate: usize, size: Option<usize>) {
        let ratio = size.map_or(2.0, |size| size as f64 / estimate.max(1) as f64);
        self.ratios.insert(place, (ratio, self.chunks));
    }

    /// Forgets old tries, so that a loser gets another chance on data that may have changed.
    pub(super) fn end_chunk(&mut self) {
        const MEMORY: usize = 32;
        self.chunks += 1;
        self.ratios.retain(|_, &mut (_, chunk)| self.chunks - chunk < MEMORY);
    }
}
