//! A child of strictly increasing positions: run ends, or the rows of patches.

use std::borrow::Cow;
use std::ops::Range;

use crate::array::{Array, DecodedOnce, Node};
use crate::buffer::Buffer;
use crate::error::{Result, ensure};
use crate::kernel::BLOCK;
use crate::memory::Memory;
use crate::rows::Rows;

/// A search costs about as much as decoding this many positions.
const SEARCH_COST: usize = 512;

/// The searches that are always allowed, since they cost less than decoding even a short list.
const FEW: usize = 4;

/// The positions that a search loads at each step. Neighbours cost little more than one.
const PROBE: usize = 16;

pub(crate) struct Sorted {
    array: Array,
    /// What every position must lie in.
    allowed: Range<usize>,
    /// The rows that the positions are spread over.
    rows: usize,
    whole: DecodedOnce<Buffer>,
}

impl Sorted {
    /// Positions among the rows of `node`.
    pub(crate) fn new(node: &Node, array: Array, allowed: Range<usize>) -> Self {
        Self { array, allowed, rows: node.len, whole: DecodedOnce::new(node) }
    }

    /// Whether `count` calls of [`Self::search`] are better than decoding all positions.
    pub(crate) fn suits_searches(&self, count: usize) -> bool {
        count <= FEW.max(self.array.len() / SEARCH_COST) && self.whole.spares_small_read()
    }

    /// The index of the first position from `wanted` on, and that position if there is one.
    pub(crate) fn search(&self, wanted: usize, memory: &Memory) -> Result<(usize, Option<usize>)> {
        let (mut low, mut high) = (0, self.array.len());
        let (mut below, mut found) = (self.allowed.start, None);
        // Interpolates first, since positions tend to be spread evenly, and then bisects.
        let mut guesses = 0..4;
        while low < high {
            let above = found.unwrap_or(self.allowed.start + self.rows);
            let share = guesses.next().map_or(0.5, |_| {
                wanted.saturating_sub(below) as f64 / (above.saturating_sub(below) + 1) as f64
            });
            let guess = low + (share.min(1.0) * (high - low) as f64) as usize;
            let start =
                guess.min(high.saturating_sub(PROBE / 2)).saturating_sub(PROBE / 2).max(low);
            let probe = self.load(start..high.min(start + PROBE), memory)?;
            let probe = probe.typed::<usize>();
            let (lower, higher) = probe.split_at(probe.partition_point(|&other| other < wanted));
            if let Some(&last) = lower.last() {
                (low, below) = (start + lower.len(), last);
            }
            if let Some(&first) = higher.first() {
                (high, found) = (start + lower.len(), Some(first));
            }
        }
        Ok((low, found))
    }

    /// The positions in `wanted` and the first one after them, with the index of the first.
    pub(crate) fn window(
        &self,
        wanted: Range<usize>,
        memory: &Memory,
    ) -> Result<(usize, Cow<'_, [usize]>)> {
        let len = self.array.len();
        let find = |positions: &[usize]| {
            let first = positions.partition_point(|&position| position < wanted.start);
            let inside = positions[first..].partition_point(|&position| position < wanted.end);
            first..positions.len().min(first + inside + 1)
        };
        if len > 2 * BLOCK && wanted.len() <= BLOCK && self.suits_searches(1) {
            let (first, _) = self.search(wanted.start, memory)?;
            let near = self.load(first..len.min(first + wanted.len() + 1), memory)?;
            let found = find(near.typed());
            return Ok((first + found.start, near.typed()[found].to_vec().into()));
        }
        let all = self.whole.get(|| self.load(0..len, memory))?.typed();
        let found = find(all);
        Ok((found.start, all[found].into()))
    }

    fn load(&self, indices: Range<usize>, memory: &Memory) -> Result<Buffer> {
        let buffer = self.array.indices(Rows::from(indices), memory)?;
        let positions = buffer.typed::<usize>();
        let mut ends = positions.first().into_iter().chain(positions.last());
        let sound =
            positions.is_sorted_by(|a, b| a < b) && ends.all(|end| self.allowed.contains(end));
        ensure!(sound, Corrupt, "positions do not increase, or lie outside their array");
        Ok(buffer)
    }
}
