//! Rows that a caller names by their positions in a file, such as deleted ones.

use std::ops::Range;
use std::sync::Arc;

use crate::bitmap::Bitmap;
use crate::error::{Result, ensure};
use crate::range_set::RangeSet;

/// A set of row positions. It is a bitmap without its empty words, so it takes at most 16 bytes for
/// each member and two bits for each row. Collect it from positions in any order. Clones are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowSet {
    /// Each word's first position over 64, and its bits. They ascend.
    words: Arc<[[u64; 2]]>,
}

impl RowSet {
    /// The set of `64 * index + i` for each `[index, bits]` and each set bit `i`. Indices must ascend.
    pub fn from_words(words: Vec<[u64; 2]>) -> Result<Self> {
        let sound = words.is_sorted_by(|[left, _], [right, _]| left < right)
            && words.last().is_none_or(|&[index, _]| index <= u64::MAX / 64);
        ensure!(sound, InvalidArgument, "the words of a row set must ascend");
        Ok(Self { words: words.into() })
    }

    pub(crate) fn words(&self) -> &[[u64; 2]] {
        &self.words
    }

    pub(crate) fn byte_size(&self) -> usize {
        size_of_val(&*self.words)
    }

    /// The members among `rows`.
    pub(crate) fn to_ranges(&self, rows: Range<usize>) -> RangeSet<usize> {
        let mut ranges = RangeSet::empty();
        for &[index, mut bits] in self.words_of(&rows) {
            while bits != 0 {
                let row = 64 * index as usize + bits.trailing_zeros() as usize;
                if rows.contains(&row) {
                    ranges.push(row..row + 1);
                }
                bits &= bits - 1;
            }
        }
        ranges
    }

    /// Appends whether each of `rows` is outside the set.
    pub(crate) fn append_absent(&self, rows: Range<usize>, out: &mut Bitmap) {
        let (mut words, mut row) = (self.words_of(&rows).iter().peekable(), rows.start);
        while row < rows.end {
            let word = words.next_if(|&&[index, _]| index as usize == row / 64);
            let count = (64 - row % 64).min(rows.end - row);
            out.push_word(!word.map_or(0, |&[_, bits]| bits >> (row % 64)), count);
            row += count;
        }
    }

    /// The words that stand for any of `rows`.
    fn words_of(&self, rows: &Range<usize>) -> &[[u64; 2]] {
        let before = |end: usize| self.words.partition_point(|&[index, _]| (index as usize) < end);
        let first = before(rows.start / 64);
        &self.words[first..before(rows.end.div_ceil(64)).max(first)]
    }
}

impl FromIterator<u64> for RowSet {
    fn from_iter<I: IntoIterator<Item = u64>>(positions: I) -> Self {
        let mut positions = Vec::from_iter(positions);
        positions.sort_unstable();
        let word = |positions: &[u64]| {
            [positions[0] / 64, positions.iter().fold(0, |bits, row| bits | 1 << (row % 64))]
        };
        Self { words: positions.chunk_by(|a, b| a / 64 == b / 64).map(word).collect() }
    }
}
