//! The rows that are being filtered together, and which of them are left.

use super::queue::RowQueue;
use crate::bitmap::Bitmap;
use crate::error::Result;
use crate::rows::{Mask, RowSet, Rows, TESTED_WHOLE};

/// Rows are tested in blocks that fit the cache and end where zones usually do.
pub(super) const BLOCK_ROWS: usize = 8192;

/// What comes next for a window's rows, which decides the form that they are kept in.
#[derive(Clone, Copy)]
pub(super) enum Next {
    /// Another test. A block stays whole, under its mask, until few of its rows are left.
    Test,
    /// The sink. Only rows that passed are kept.
    Sink,
    /// The sink, whose batches must each be a run of rows.
    SinkInRuns,
}

#[derive(Default)]
pub(super) struct Window {
    pub(super) rows: RowQueue,
    /// For each of `rows`, whether it is still wanted.
    passing: Bitmap,
}

impl Window {
    /// A window of `rows`, with those that are `excluded` already ruled out.
    pub(super) fn new(rows: RowQueue, excluded: Option<&RowSet>, next: Next) -> Self {
        let Some(excluded) = excluded else {
            return Self { passing: Bitmap::filled(rows.count(), true), rows };
        };
        let (mut window, mut passing) = (Self::default(), Bitmap::new());
        for block in rows.all().flat_map(|rows| rows.blocks(BLOCK_ROWS)) {
            passing.clear();
            block.runs().for_each(|run| excluded.append_absent(run, &mut passing));
            window.push(block, &passing, next);
        }
        window
    }

    /// How many rows are still wanted.
    pub(super) fn count(&self) -> usize {
        self.passing.count_ones()
    }

    /// The window that is left when `test` has cleared the bits of each block's failing rows.
    pub(super) fn retain(
        &self,
        next: Next,
        mut test: impl FnMut(Rows, &mut Bitmap) -> Result<()>,
    ) -> Result<Self> {
        let (mut left, mut passing, mut done) = (Self::default(), Bitmap::new(), 0);
        for block in self.rows.all().flat_map(|rows| rows.blocks(BLOCK_ROWS)) {
            passing.clear();
            passing.extend_from_bytes(self.passing.bytes(), done..done + block.count());
            done += block.count();
            test(block, &mut passing)?;
            left.push(block, &passing, next);
        }
        Ok(left)
    }

    fn push(&mut self, block: Rows, passing: &Bitmap, next: Next) {
        let count = passing.count_ones();
        match next {
            Next::Test if count * TESTED_WHOLE >= block.count() => {
                self.rows.push(block);
                return self.passing.extend(passing);
            }
            Next::Test => self.rows.list_passing(block, passing, count),
            Next::Sink => self.rows.push_passing(block, passing, count),
            Next::SinkInRuns => {
                let runs = Mask::rows(block.extent().start, passing).runs();
                runs.for_each(|run| self.rows.push_run(run));
            }
        }
        self.passing.extend_constant(count, true);
    }
}
