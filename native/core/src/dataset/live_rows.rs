//! Counting the rows of a file that are not deleted.

use super::DatasetFile;
use crate::rows::RowSet;

/// Turns a row's rank among the live rows of a file into its position, and back.
pub(super) struct LiveRows {
    pub(super) rows: u64,
    pub(super) bytes: u64,
    pub(super) deleted: RowSet,
    /// The live rows before each word of `deleted`.
    before: Vec<u64>,
}

impl LiveRows {
    pub(super) fn new(DatasetFile { rows, bytes, deleted }: DatasetFile) -> Self {
        let mut dead = 0;
        let live_before = |&[word, bits]: &[u64; 2]| {
            let live = 64 * word - dead;
            dead += u64::from(bits.count_ones());
            live
        };
        Self { rows, bytes, before: deleted.words().iter().map(live_before).collect(), deleted }
    }

    pub(super) fn count(&self) -> u64 {
        self.count_below(self.rows)
    }

    /// The live rows before a position.
    pub(super) fn count_below(&self, position: u64) -> u64 {
        let (words, position) = (self.deleted.words(), position.min(self.rows));
        let Some(last) = words.partition_point(|&[word, _]| 64 * word < position).checked_sub(1)
        else {
            return position;
        };
        let [word, bits] = words[last];
        let beyond_start = position - 64 * word;
        let dead = bits << (64 - beyond_start.min(64));
        self.before[last] + beyond_start - u64::from(dead.count_ones())
    }

    /// The position of the live row that has `rank` others before it.
    pub(super) fn position(&self, rank: u64) -> u64 {
        let Some(last) = self.before.partition_point(|&live| live <= rank).checked_sub(1) else {
            return rank;
        };
        let ([word, bits], rank) = (self.deleted.words()[last], rank - self.before[last]);
        if rank >= bits.count_zeros().into() {
            return 64 * word + rank + u64::from(bits.count_ones());
        }
        let live = (0..rank).fold(!bits, |live, _| live & (live - 1));
        64 * word + u64::from(live.trailing_zeros())
    }

    /// The most rows that take about `bytes` of the file at most. It is a power of two, since a
    /// writer ends its chunks at such rows.
    pub(super) fn rows_within(&self, bytes: u64) -> u64 {
        let rows = u128::from(self.rows) * u128::from(bytes) / u128::from(self.bytes.max(1));
        1 << rows.clamp(1, 1 << 62).ilog2()
    }
}
