//! Working out which segments a stage of a scan needs, and for how many rows.

use super::filter::Conjunct;
use super::queue::RowQueue;
use crate::column::Column;
use crate::error::Result;
use crate::file::File;
use crate::io::Segments;

/// The part of a scan's work that segments are wanted for.
#[derive(Clone, Copy)]
pub(super) enum Work {
    Conjunct(usize),
    Filter,
    Projection,
    Everything,
}

pub(super) struct Plan {
    /// The rows planned for.
    pub(super) count: usize,
    pub(super) needed: Vec<u32>,
    /// Whether all the needed segments are here.
    pub(super) ready: bool,
}

pub(super) struct Planner {
    pub(super) file: File,
    pub(super) segments: Segments,
    pub(super) conjuncts: Vec<Conjunct>,
    /// False if the conjuncts only prune.
    pub(super) tests_rows: bool,
    /// An empty column with the scan's projection.
    pub(super) shape: Column,
    /// The most rows, and about the most stored bytes, to work on at once.
    pub(super) max_rows: usize,
    pub(super) max_bytes: u64,
}

impl Planner {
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
            Work::Filter | Work::Everything if self.tests_rows => &self.conjuncts,
            _ => &[],
        };
        let (root, mut ready) = (self.file.layout(), true);
        for rows in queue.between(skip, count) {
            for conjunct in conjuncts {
                ready &= conjunct.plan(root, rows, &mut self.segments)?;
            }
            if matches!(work, Work::Projection | Work::Everything) {
                ready &= root.plan(rows, &self.shape, &mut self.segments)?;
            }
        }
        Ok(Plan { count, needed: self.segments.take_needed(), ready })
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
        if self.segments.size_of(&plan.needed) > self.max_bytes {
            // One row may need more than the limit. Its segments should then serve many rows.
            let one_row = self.plan(queue, skip, 1, work)?;
            let max_bytes = self.max_bytes.max(self.segments.size_of(&one_row.needed) * 3 / 2);
            while self.segments.size_of(&plan.needed) > max_bytes {
                plan = self.plan(queue, skip, plan.count / 2, work)?;
            }
        }
        Ok(plan)
    }

    /// Marks the segments of the last row of `queue` as in use, without fetching any.
    pub(super) fn touch(&mut self, queue: &RowQueue) {
        if self.plan(queue, queue.count() - 1, 1, Work::Everything).is_err() {
            self.segments.take_needed();
        }
    }

    /// The segments to prefetch for `work` on the rows of `queue` after its first `skip`.
    pub(super) fn likely(&mut self, queue: &RowQueue, skip: usize, work: Work) -> Vec<u32> {
        if !self.segments.prefetches() {
            return Vec::new();
        }
        // A fault in rows that the scan may never need is not its error yet.
        let plan = self.fit(queue, skip, queue.count() - skip, work);
        plan.map_or_else(|_| self.segments.take_needed(), |plan| plan.needed)
    }
}
