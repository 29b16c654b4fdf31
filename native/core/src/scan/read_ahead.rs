//! Large reads for a caller that keeps them, and supplies each window's part when it is asked.
//!
//! A window is much smaller than a band, so read by itself it takes a request for each column. The
//! same columns of a whole band take no more requests, and all of its columns take one.

use std::ops::Range;

use super::plan::{Planner, Work};
use super::queue::RowQueue;
use crate::io::{ReadPolicy, coalesce};
use crate::range_set::RangeSet;

/// A stretch takes in whole bands until it needs this many bytes.
const STRETCH_BYTES: u64 = 24 << 20;
/// It never needs more than this, which holds a band of the default size.
const MOST_STRETCH_BYTES: u64 = 56 << 20;

/// Plans the stretch of rows that a scan is in, and the next.
pub(super) struct ReadAhead {
    /// The most that the caller will keep for one stretch. With 0, nothing is read ahead.
    pub(super) most_bytes: u64,
    /// The rows that pruning has left of the current span.
    rows: RangeSet<usize>,
    /// The last stretch that was planned for the filter, and for the projection.
    planned: [Range<usize>; 2],
    /// The ranges to keep, each with the row at which its stretch ends.
    kept: Vec<(Range<u64>, usize)>,
}

impl ReadAhead {
    pub(super) fn new() -> Self {
        Self { most_bytes: 0, rows: RangeSet::empty(), planned: [0..0, 0..0], kept: Vec::new() }
    }

    pub(super) fn start_span(&mut self, rows: RangeSet<usize>) {
        self.rows = rows;
    }

    /// Moves on to the first of `rows`. The projection is read ahead only if `many_survive`.
    pub(super) fn advance(&mut self, planner: &mut Planner, rows: &RowQueue, many_survive: bool) {
        let Some(row) = rows.all().next().map(|rows| rows.extent().start) else { return };
        self.kept.retain(|&(_, end)| end > row);
        self.publish(planner);
        if self.most_bytes == 0 {
            return;
        }
        // If both are read from the same row on, one request can hold them both.
        let (filter, projection) = (0, 1);
        while many_survive && let Some(start) = self.next_start(projection, row) {
            let end = self.plan(planner, start, Work::Everything);
            self.planned[projection] = start..end;
            if end >= self.planned[filter].end {
                self.planned[filter] = start..end;
            }
        }
        while planner.tests_rows()
            && let Some(start) = self.next_start(filter, row)
        {
            self.planned[filter] = start..self.plan(planner, start, Work::Filter);
        }
    }

    /// Where the next stretch starts, once the scan has reached the last one planned.
    fn next_start(&self, which: usize, row: usize) -> Option<usize> {
        let last = &self.planned[which];
        let next = self.rows.ranges(last.end.max(row)..usize::MAX).next()?;
        (last.start <= row).then_some(next.start)
    }

    /// Plans a stretch and returns its end. A band that is too large is left to the windows.
    fn plan(&mut self, planner: &mut Planner, start: usize, work: Work) -> usize {
        let most_bytes = self.most_bytes.min(MOST_STRETCH_BYTES);
        let file = planner.file.clone();
        let band_ends = file.band_ends();
        let (mut end, mut bytes, mut ranges) = (start, 0, Vec::new());
        for &band_end in &band_ends[band_ends.partition_point(|&end| end <= start)..] {
            let mut rows = RowQueue::default();
            self.rows.ranges(end..band_end).for_each(|run| rows.push_run(run));
            let needed = planner.forecast(&rows, work);
            let more = planner.segments.store.unrequested(&needed);
            bytes += more.iter().map(|range| range.end - range.start).sum::<u64>();
            if bytes > most_bytes {
                end = if end == start { band_end } else { end };
                break;
            }
            ranges.extend(more);
            end = band_end;
            if bytes >= STRETCH_BYTES {
                break;
            }
        }
        // The rest of the last band belongs to a span that has not been pruned yet.
        end = end.min(self.rows.boundaries().1.last().copied().unwrap_or(end));
        let policy = ReadPolicy { max_request: most_bytes, ..planner.segments.store.policy() };
        self.kept.extend(coalesce(ranges, policy).into_iter().map(|range| (range, end)));
        self.publish(planner);
        end
    }

    fn publish(&self, planner: &mut Planner) {
        planner.segments.store.kept = self.kept.iter().map(|(range, _)| range.clone()).collect();
    }
}
