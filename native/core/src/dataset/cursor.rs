//! Making a dataset's batches from windows of rows, while later windows are read.

use std::collections::VecDeque;

use super::order::{Order, SampleOptions, Window};
use super::{Dataset, Opener, Reads};
use crate::column::Column;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::Filter;
use crate::scan::Nearest;

/// The batches of a take, an epoch or a search, on one thread at a time.
pub struct Cursor {
    dataset: Dataset,
    source: Source,
    /// The current window, and those that are read ahead.
    windows: VecDeque<Window>,
    /// Whether the caller has been told to finish the current window's reads.
    is_awaited: bool,
    /// The rows of the current window that have been dealt with.
    used: usize,
    batch_rows: usize,
    batch: Column,
    indices: Vec<u64>,
    scores: Vec<f32>,
    /// Whether the batch has been handed over, and so is to be emptied.
    is_delivered: bool,
    /// Whether to give a batch even if it has no rows.
    owes_batch: bool,
    has_failed: bool,
    /// The rows of the shard that have been dealt with, and those up to the last batch.
    reached: u64,
    position: u64,
}

/// Where windows come from.
enum Source {
    Take(Vec<u64>),
    Epoch(Box<Order>),
    Search(Reads),
    /// The current window has no rows, but reads that choose those of the next.
    Searching,
    Spent,
}

/// How far a [`Cursor`] has come.
pub enum CursorStep {
    /// These reads will be needed. Start them in the background if you can, then poll again.
    Start(Reads),
    /// Finish these reads, then poll again. They are the earliest of [`Self::Start`] that have not
    /// been named here yet, or the same as last time if those are not done.
    Finish(Reads),
    /// [`Cursor::batch`] holds the next rows.
    Batch,
    /// There are no more rows.
    End,
}

impl Cursor {
    fn new(dataset: &Dataset, source: Source) -> Self {
        Self {
            dataset: dataset.clone(),
            owes_batch: !matches!(source, Source::Epoch(_)),
            source,
            windows: VecDeque::new(),
            is_awaited: false,
            used: 0,
            batch_rows: usize::MAX,
            batch: Column::new(dataset.dtype(), &dataset.0.memory),
            indices: Vec::new(),
            scores: Vec::new(),
            is_delivered: false,
            has_failed: false,
            reached: 0,
            position: 0,
        }
    }

    pub(super) fn of_take(dataset: &Dataset, indices: Vec<u64>) -> Self {
        Self::new(dataset, Source::Take(indices))
    }

    pub(super) fn of_epoch(dataset: &Dataset, options: &SampleOptions) -> Result<Self> {
        let mut cursor = Self::new(dataset, Source::Epoch(Order::new(dataset, options)?.into()));
        cursor.batch_rows = options.batch_rows;
        (cursor.reached, cursor.position) = (options.position, options.position);
        Ok(cursor)
    }

    pub(super) fn of_search(dataset: &Dataset, nearest: &Nearest, filter: Option<Filter>) -> Self {
        Self::new(dataset, Source::Search(Reads::of_search(dataset, nearest, filter)))
    }

    /// The type of the batches.
    pub fn dtype(&self) -> &DType {
        self.dataset.dtype()
    }

    /// Moves on to the next batch, or says which reads that needs.
    pub fn poll(&mut self) -> Result<CursorStep> {
        ensure!(!self.has_failed, InvalidArgument, "the cursor has failed before");
        if std::mem::take(&mut self.is_delivered) {
            self.batch.clear();
            self.indices.clear();
        }
        while self.indices.len() < self.batch_rows {
            if let Some(window) = self.plan() {
                let reads = window.reads.clone();
                self.windows.push_back(window);
                return Ok(CursorStep::Start(reads));
            }
            let Some(window) = self.windows.front() else { break };
            if !std::mem::replace(&mut self.is_awaited, true) || !window.reads.is_done() {
                return Ok(CursorStep::Finish(window.reads.clone()));
            }
            self.fill()?;
        }
        self.position = self.reached;
        self.is_delivered = std::mem::take(&mut self.owes_batch) || !self.indices.is_empty();
        Ok(if self.is_delivered { CursorStep::Batch } else { CursorStep::End })
    }

    /// The next batch, or `None` at the end, of files that have a source. `start` may have other
    /// threads [help](Reads::help) with the reads that it is given.
    pub fn next_batch(
        &mut self,
        open: &Opener,
        mut start: impl FnMut(Reads),
    ) -> Result<Option<&Column>> {
        loop {
            match self.poll()? {
                CursorStep::Start(reads) => start(reads),
                CursorStep::Finish(reads) => reads.finish(open)?,
                CursorStep::Batch => return Ok(Some(&self.batch)),
                CursorStep::End => return Ok(None),
            }
        }
    }

    /// The next window, if it is time to read it.
    fn plan(&mut self) -> Option<Window> {
        match &mut self.source {
            Source::Epoch(order) if self.windows.len() <= order.windows_ahead() => {
                order.next_window()
            }
            Source::Take(indices) => {
                let indices = std::mem::take(indices);
                self.source = Source::Spent;
                Some(Window {
                    reads: Reads::of_rows(&self.dataset, &indices, None, Default::default()),
                    indices,
                })
            }
            Source::Search(reads) => {
                let reads = reads.clone();
                self.source = Source::Searching;
                Some(Window { indices: Vec::new(), reads })
            }
            Source::Epoch(_) | Source::Searching | Source::Spent => None,
        }
    }

    /// Moves rows of the current window to the batch, until either runs out.
    fn fill(&mut self) -> Result<()> {
        let Window { indices, reads } = &self.windows[0];
        let (mut taken, mut places, mut used) = (Vec::new(), Vec::new(), self.used);
        while used < indices.len() && self.indices.len() + taken.len() < self.batch_rows {
            if let Some(place) = reads.place(indices[used]) {
                taken.push(indices[used]);
                places.push(place);
            }
            used += 1;
        }
        // A failure may leave some columns longer than others, so no later poll may go on from it.
        self.has_failed = true;
        reads.append(&places, &mut self.batch)?;
        self.has_failed = false;
        self.indices.extend(taken);
        self.reached += (used - self.used) as u64;
        self.used = used;
        if used == indices.len() {
            if matches!(self.source, Source::Searching) {
                let winners;
                (winners, self.scores) = reads.neighbours();
                self.source = Source::Take(winners);
            }
            self.windows.pop_front();
            (self.used, self.is_awaited) = (0, false);
        }
        Ok(())
    }

    /// The current batch. Its buffers are reused for the next.
    pub fn batch(&self) -> &Column {
        &self.batch
    }

    /// Moves the current batch out.
    pub fn take_batch(&mut self) -> Column {
        let fresh = self.batch.empty_like();
        std::mem::replace(&mut self.batch, fresh)
    }

    /// The index in the dataset of each row of the current batch.
    pub fn indices(&self) -> &[u64] {
        &self.indices
    }

    /// The distance, similarity or inner product of each row of a search's batch.
    pub fn scores(&self) -> &[f32] {
        &self.scores
    }

    /// How far an epoch has come with the current batch. A cursor that starts at this
    /// [`SampleOptions::position`] gives the rows that this one has yet to give.
    pub fn position(&self) -> u64 {
        self.position
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        self.windows.iter().for_each(|window| window.reads.abandon());
    }
}
