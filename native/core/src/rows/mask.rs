//! Rows as a bit for each row of a span.

use std::ops::Range;

use super::Rows;
use crate::bitmap::Bitmap;

/// The rows of a span whose bits are set. Its first and last rows are among them, and some row
/// between is not.
#[derive(Clone, Copy, Debug)]
pub struct Mask<'a> {
    bits: &'a Bitmap,
    /// The bit of the row `start`.
    first_bit: usize,
    start: usize,
    end: usize,
    count: usize,
}

impl<'a> Mask<'a> {
    /// The rows whose bits are set, where the first bit is that of the row `start`. They are a span
    /// if they are consecutive.
    pub fn rows(start: usize, bits: &'a Bitmap) -> Rows<'a> {
        Self::counted(start, bits, 0, bits.count_ones())
    }

    /// As [`Self::rows`] for the bits from `first_bit` on, of which `count` are set.
    pub(crate) fn counted(
        start: usize,
        bits: &'a Bitmap,
        first_bit: usize,
        count: usize,
    ) -> Rows<'a> {
        let whole = Self { bits, first_bit: 0, start, end: start + bits.len(), count };
        whole.part(start + first_bit..whole.end, count)
    }

    /// From the first row to the last.
    #[inline]
    pub fn extent(self) -> Range<usize> {
        self.start..self.end
    }

    /// The bit of each row of the extent.
    pub fn to_bitmap(self) -> Bitmap {
        let mut bits = Bitmap::new();
        bits.extend_from_bytes(self.bits.bytes(), self.bits_of(self.extent()));
        bits
    }

    /// Whether the gaps are so few that values of any size are best decoded with them, and then
    /// copied run by run.
    pub(crate) fn has_long_runs(self) -> bool {
        /// The fewest rows for each one that is left out.
        const LONG: usize = 32;
        (self.extent().len() - self.count) * LONG <= self.count
    }

    /// Whether a row of the extent is among the rows.
    pub(crate) fn contains(self, row: usize) -> bool {
        self.bits.get(self.bit_of(row))
    }

    /// How many of the rows lie in a part of the extent.
    pub(crate) fn count_in(self, rows: Range<usize>) -> usize {
        if rows.is_empty() { 0 } else { self.bits.count_ones_in(self.bits_of(rows)) }
    }

    #[inline]
    pub(super) fn count(self) -> usize {
        self.count
    }

    pub(super) fn nth(self, index: usize) -> usize {
        self.row_of(self.bits.nth_one(self.first_bit, index))
    }

    /// The first run of rows from `row` on. There must be one.
    #[inline]
    pub(super) fn run_from(self, row: usize) -> Range<usize> {
        let end = self.bit_of(self.end);
        let first = self.bits.find(true, self.bit_of(row)..end);
        self.row_of(first)..self.row_of(self.bits.find(false, first..end))
    }

    pub(super) fn edges(self) -> Vec<usize> {
        let (bits, mut changes, mut edges) = (self.to_bitmap(), Bitmap::new(), Vec::new());
        let mut previous = 0;
        changes.extend_words(bits.len(), |at| {
            let word = bits.words()[at / 64];
            word ^ (word << 1 | std::mem::replace(&mut previous, word >> 63))
        });
        changes.list_ones(&mut edges, |bit| self.start + bit);
        edges.push(self.end);
        edges
    }

    /// The first `count` rows, and the others, of which there are some.
    #[inline(never)] // Inlined, it slows the splitting of lists and spans.
    pub(super) fn split_at(self, count: usize) -> (Rows<'a>, Rows<'a>) {
        let row = self.nth(count);
        (self.part(self.start..row, count), self.part(row..self.end, self.count - count))
    }

    pub(super) fn relative_to(self, origin: usize) -> Self {
        Self { start: self.start - origin, end: self.end - origin, ..self }
    }

    /// The `count` rows that lie in a part of the extent.
    fn part(self, rows: Range<usize>, count: usize) -> Rows<'a> {
        if count == 0 {
            return Rows::Span(rows.start, rows.start);
        }
        let first_bit = self.bits.find(true, self.bits_of(rows.clone()));
        let last_bit = self.bits.last_one_before(self.bit_of(rows.end));
        let (start, end) = (self.row_of(first_bit), self.row_of(last_bit) + 1);
        if count == end - start {
            return Rows::Span(start, end);
        }
        Rows::Masked(Self { bits: self.bits, first_bit, start, end, count })
    }

    #[inline]
    fn bit_of(self, row: usize) -> usize {
        row - self.start + self.first_bit
    }

    fn bits_of(self, rows: Range<usize>) -> Range<usize> {
        self.bit_of(rows.start)..self.bit_of(rows.end)
    }

    #[inline]
    fn row_of(self, bit: usize) -> usize {
        bit - self.first_bit + self.start
    }
}
