//! Working out which segments a stage of a scan needs, and for how many rows.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::conjunct::Conjunct;
use super::options::{ScanOptions, Selection};
use super::queue::RowQueue;
use crate::column::Column;
use crate::error::Result;
use crate::file::File;
use crate::layout::Segments;
use crate::memory::Memory;

/// The most rows and stored bytes in a window. Where round trips are dear it pays to have fewer.
const NEAR_WINDOW: (usize, u64) = (1 << 17, 8 << 20);
const FAR_WINDOW: (usize, u64) = (1 << 20, 16 << 20);

/// The most stored bytes in a window of picked rows. They share few segments, so a large window
/// saves no reads. A small one is read, checked and decoded in the processor's cache.
const PICKED_WINDOW_BYTES: u64 = 384 << 10;

/// A window's segments take at most the scan's budget over this.
const WINDOWS_IN_BUDGET: u64 = 8;

/// They take at most the scan's share of the process's target over this, but need not be smaller
/// than the least.
const WINDOWS_IN_SHARE: u64 = 4;
const LEAST_SHARED_WINDOW_BYTES: u64 = 1 << 20;

/// The scans among which the target is shared.
static OPEN_SCANS: AtomicU64 = AtomicU64::new(0);

/// The part of a scan's work that segments are wanted for.
#[derive(Clone, Copy)]
pub(super) enum Work {
    Conjunct(usize),
    Filter,
    Projection,
    Everything,
}

/// The segments that some work needs.
pub(super) struct Plan {
    /// The rows planned for.
    pub(super) count: usize,
    pub(super) needed: Vec<u32>,
    /// Whether all the needed segments are here.
    pub(super) ready: bool,
}

/// What a scan reads, and the segments that it holds for that.
pub(super) struct Planner {
    pub(super) file: File,
    pub(super) segments: Segments,
    pub(super) conjuncts: Vec<Conjunct>,

    /// An empty column with the scan's projection.
    pub(super) shape: Column,
    /// The most rows, and about the most stored bytes, to work on at once.
    max_rows: usize,
    max_bytes: u64,
    /// The most rows to plan the projection for. It follows what has fitted, so that few plans are
    /// thrown away.
    projection_rows: usize,
}

impl Drop for Planner {
    fn drop(&mut self) {
        OPEN_SCANS.fetch_sub(1, Relaxed);
    }
}

impl Planner {
    pub(super) fn new(file: &File, options: &ScanOptions, memory: Memory) -> Result<Self> {
        let conjuncts = Conjunct::all_of(options, file.dtype(), &memory)?;
        let shape = Column::projected(file.dtype(), &options.projection, &memory)?;
        let mut segments = file.segments(memory);
        let is_point_read = matches!(options.selection, Selection::Include(_));
        if is_point_read {
            segments.store.expect_points();
        }
        let (max_rows, max_bytes) = match (segments.store.prefetches(), is_point_read) {
            (true, _) => FAR_WINDOW,
            (false, true) => (NEAR_WINDOW.0, PICKED_WINDOW_BYTES),
            (false, false) => NEAR_WINDOW,
        };
        let share = Memory::process_target() as u64 / (OPEN_SCANS.fetch_add(1, Relaxed) + 1);
        let max_bytes = max_bytes.min(LEAST_SHARED_WINDOW_BYTES.max(share / WINDOWS_IN_SHARE));
        let max_bytes = max_bytes.min(options.memory_budget as u64 / WINDOWS_IN_BUDGET);
        let (file, projection_rows) = (file.clone(), usize::MAX);
        Ok(Self { file, segments, conjuncts, shape, max_rows, max_bytes, projection_rows })
    }

    pub(super) fn tests_rows(&self) -> bool {
        self.conjuncts.iter().any(Conjunct::tests_rows)
    }

    /// The conjuncts that test rows, starting with the one that has dropped them most cheaply.
    pub(super) fn test_order(&self) -> Vec<usize> {
        let all = 0..self.conjuncts.len();
        let mut order: Vec<_> = all.filter(|&index| self.conjuncts[index].tests_rows()).collect();
        let cost = |index: &usize| self.conjuncts[*index].cost_per_dropped_row();
        order.sort_by(|left, right| cost(left).total_cmp(&cost(right)));
        order
    }

    /// Plans `work` on `count` rows of `queue`, after its first `skip`.
    pub(super) fn plan(
        &mut self,
        queue: &RowQueue,
        skip: usize,
        count: usize,
        work: Work,
    ) -> Result<Plan> {
        let conjuncts = match work {
            Work::Conjunct(index) => &self.conjuncts[index..=index],
            Work::Filter | Work::Everything => &self.conjuncts,
            Work::Projection => &[],
        };
        let (root, mut ready) = (self.file.layout(), true);
        for rows in queue.between(skip, count) {
            for conjunct in conjuncts.iter().filter(|conjunct| conjunct.tests_rows()) {
                ready &= conjunct.plan(root, rows, &mut self.segments)?;
            }
            if matches!(work, Work::Projection | Work::Everything) {
                ready &= root.plan(rows, &self.shape, &mut self.segments)?;
            }
        }
        Ok(Plan { count, needed: self.segments.store.take_needed(), ready })
    }

    /// As [`Self::plan`], for as many of the rows as stay within the limits. Segments that are here
    /// count too, so planning again after a fetch never takes on more rows.
    pub(super) fn fit(
        &mut self,
        queue: &RowQueue,
        skip: usize,
        count: usize,
        work: Work,
    ) -> Result<Plan> {
        let mut plan = self.plan(queue, skip, count.min(self.max_rows), work)?;
        if self.segments.store.size_of(&plan.needed) > self.max_bytes {
            // One row may need more than the limit. Its segments should then serve many rows.
            let one_row = self.plan(queue, skip, 1, work)?;
            let max_bytes =
                self.max_bytes.max(self.segments.store.size_of(&one_row.needed) * 3 / 2);
            while self.segments.store.size_of(&plan.needed) > max_bytes {
                plan = self.plan(queue, skip, plan.count / 2, work)?;
            }
        }
        Ok(plan)
    }

    /// As [`Self::fit`], for the projection of the first `count` rows that passed.
    pub(super) fn fit_projection(&mut self, survivors: &RowQueue, count: usize) -> Result<Plan> {
        let most = count.min(self.projection_rows);
        let plan = self.fit(survivors, 0, most, Work::Projection)?;
        // A window that was prefetched must be planned as it was then, without the limit.
        if plan.count < most && !self.segments.store.prefetches() {
            self.projection_rows = plan.count;
        }
        if plan.ready && plan.count == self.projection_rows {
            self.projection_rows *= 2;
        }
        Ok(plan)
    }

    /// Marks the segments of the last row of `queue` as in use, without fetching any.
    pub(super) fn touch(&mut self, queue: &RowQueue) {
        if self.plan(queue, queue.count() - 1, 1, Work::Everything).is_err() {
            self.segments.store.take_needed();
        }
    }

    /// The segments for `work` on all rows of `queue`. A fault in them is not the scan's error yet.
    pub(super) fn forecast(&mut self, queue: &RowQueue, work: Work) -> Vec<u32> {
        let plan = self.plan(queue, 0, queue.count(), work);
        plan.map_or_else(|_| self.segments.store.take_needed(), |plan| plan.needed)
    }

    /// The segments to prefetch for `work` on the rows of `queue` after its first `skip`.
    pub(super) fn likely(&mut self, queue: &RowQueue, skip: usize, work: Work) -> Vec<u32> {
        if !self.segments.store.prefetches() {
            return Vec::new();
        }
        // A fault in rows that the scan may never need is not its error yet.
        let plan = self.fit(queue, skip, queue.count() - skip, work);
        plan.map_or_else(|_| self.segments.store.take_needed(), |plan| plan.needed)
    }
}
