//! A child of strictly increasing positions: run ends, or the rows of patches.

use std::borrow::Cow;
use std::ops::Range;

use super::whole::Whole;
use super::{Array, Rows};
use crate::buffer::Buffer;
use crate::error::{Result, ensure};
use crate::kernel::BLOCK;
use crate::memory::Memory;

pub(super) struct Sorted {
    array: Array,
    /// What every position must lie in.
    allowed: Range<usize>,
    whole: Whole<Buffer>,
}

impl Sorted {
    pub(super) fn new(array: Array, allowed: Range<usize>) -> Self {
        Self { array, allowed, whole: Whole::new() }
    }

    /// The positions in `wanted` and the first one after them, with the index of the first.
    pub(super) fn window(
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
        if len > 2 * BLOCK && wanted.len() <= BLOCK && self.whole.spares_small_read() {
            let (mut low, mut high) = (0, len);
            while high - low > 8 {
                let middle = low.midpoint(high);
                if self.load(middle..middle + 1, memory)?.typed::<usize>()[0] < wanted.start {
                    low = middle;
                } else {
                    high = middle;
                }
            }
            let near = self.load(low..len.min(high + wanted.len() + 1), memory)?;
            let found = find(near.typed());
            return Ok((low + found.start, near.typed()[found].to_vec().into()));
        }
        let all = self.whole.get(|| self.load(0..len, memory))?.typed();
        let found = find(all);
        Ok((found.start, all[found].into()))
    }

    fn load(&self, indices: Range<usize>, memory: &Memory) -> Result<Buffer> {
        let buffer = self.array.indices(&Rows::Run(indices), memory)?;
        let positions = buffer.typed::<usize>();
        let mut ends = positions.first().into_iter().chain(positions.last());
        let sound =
            positions.is_sorted_by(|a, b| a < b) && ends.all(|end| self.allowed.contains(end));
        ensure!(sound, Corrupt, "positions do not increase, or lie outside their array");
        Ok(buffer)
    }
}
