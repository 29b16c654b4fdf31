//! Scans: prune zones, test the filter's columns, then decode the projection for the rows that pass.

mod adapt;
mod conjunct;
mod options;
mod path_filter;
mod pipeline;
mod plan;
mod prune;
mod queue;
mod read_ahead;
mod sink;
mod summary;
mod window;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use adapt::Adapter;
pub use adapt::{Constant, FieldId, LetterCase, ReadField, ReadSchema};
pub use options::{ScanOptions, Selection};
use pipeline::Pipeline;
pub(crate) use sink::nearest::Ranking;
pub use sink::nearest::{Metric, Nearest};
use sink::{Batches, Sink, Take};
pub(crate) use sink::{Best, Candidate, Consumer};
use summary::Summary;
pub(crate) use summary::{Counted, Question};

use crate::column::Column;
use crate::dtype::{DType, Projection};
use crate::error::{Error, Result, ensure, error};
use crate::file::File;
use crate::io::{Request, SegmentBuffer};
use crate::memory::Memory;
use crate::rows::Rows;

/// One pass over a file, on one thread at a time. It keeps the file open.
pub struct Scan {
    pipeline: Pipeline,
    sink: Box<dyn Sink>,
    consumer: Option<Box<dyn Consumer>>,
    /// That of the batches which the caller gets.
    dtype: DType,
}

/// How far a [`Scan`] has come.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// [`Scan::batch`] holds the next rows.
    Batch,
    /// Supply the urgent ranges, then poll again. The list has all that is still wanted, so a
    /// background read that is not in it can be dropped. A file with a source never asks.
    Need(Vec<Request>),
    /// There are no more rows.
    End,
}

/// What a scan has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Reads of the file, not counting those that opened it.
    pub requests: u64,
    /// The bytes of those reads.
    pub bytes: u64,
    /// Zones that statistics or dictionaries showed to hold no wanted row, or answered for.
    pub zones_pruned: u64,
    /// Rows that were not pruned, and so were tested or handed over.
    pub rows_decoded: u64,
}

impl File {
    /// Starts a scan.
    pub fn scan(&self, options: &ScanOptions) -> Result<Scan> {
        self.scan_within(options, Memory::with_limit(options.memory_budget))
    }

    fn scan_within(&self, options: &ScanOptions, memory: Memory) -> Result<Scan> {
        if let Some(nearest) = &options.nearest {
            return sink::nearest::search(self, nearest, options, memory);
        }
        let Some(schema) = &options.schema else {
            let (pipeline, batches) = self.start(options, memory)?;
            return Ok(Scan::new(pipeline, batches));
        };
        let adapted = Adapter::new(self, schema, options, &memory);
        let (mut adapter, options) = adapted.map_err(|error| self.locate(error))?;
        let (mut pipeline, batches) = self.start(&options, memory)?;
        pipeline.on_paths = adapter.on_paths.take();
        Ok(Scan::new(pipeline, adapter.over(batches)))
    }

    /// Starts a scan that gives one batch: the rows at these positions, in this order and with any
    /// repeats.
    pub fn take(&self, rows: &[u64], projection: &Projection) -> Result<Scan> {
        let (last, count) = (rows.iter().copied().max(), self.row_count());
        ensure!(
            last < Some(count),
            InvalidArgument,
            "{}: no row {} among {count}",
            self.name(),
            last.unwrap_or(0)
        );
        let options = ScanOptions {
            projection: projection.clone(),
            selection: Selection::Include(rows.iter().copied().collect()),
            batch_rows: usize::MAX,
            batch_bytes: usize::MAX,
            ..ScanOptions::default()
        };
        let (pipeline, batches) = self.start(&options, Memory::unlimited())?;
        Ok(Scan::new(pipeline, Take::new(rows, batches)))
    }

    fn start(&self, options: &ScanOptions, memory: Memory) -> Result<(Pipeline, Batches)> {
        let pipeline = Pipeline::new(self, options, memory).map_err(|error| self.locate(error))?;
        let batches =
            Batches::new(&pipeline.planner.shape, options, self.layout().context().allow_unknown);
        Ok((pipeline, batches.map_err(|error| self.locate(error))?))
    }
}

impl Scan {
    fn new(pipeline: Pipeline, sink: impl Sink + 'static) -> Self {
        Self { pipeline, dtype: sink.batch().dtype().clone(), sink: Box::new(sink), consumer: None }
    }

    pub(crate) fn consumed_by(self, consumer: impl Consumer + 'static) -> Self {
        Self { consumer: Some(Box::new(consumer)), ..self }
    }

    /// The type of the batches, after projection.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The flag that makes the scan fail promptly, as cancelled, when any thread sets it.
    pub fn cancel_flag(&mut self) -> Arc<AtomicBool> {
        self.pipeline.cancel.get_or_insert_default().clone()
    }

    /// Moves on to the next batch, or says which bytes that needs.
    pub fn poll(&mut self) -> Result<Step> {
        loop {
            let step = self.pipeline.poll(&mut *self.sink).map_err(|error| self.locate(error))?;
            let Some(mut consumer) = self.consumer.take() else { return Ok(step) };
            let consumed = match step {
                Step::Batch => consumer.consume(self.batch(), self.positions()),
                Step::Need(_) => Ok(()),
                Step::End => {
                    if let Some(mut next) = consumer.finish()? {
                        next.pipeline.follow(&self.pipeline);
                        *self = next;
                    }
                    continue;
                }
            };
            self.consumer = Some(consumer);
            if let Err(error) = consumed {
                // Going on would skip the batch.
                self.pipeline.cancel = Some(Arc::new(true.into()));
                return Err(self.locate(error));
            } else if step != Step::Batch {
                return Ok(step);
            }
        }
    }

    fn locate(&self, error: Error) -> Error {
        self.pipeline.planner.file.locate(error)
    }

    /// Lets a scan that has not begun leave out rows whose statistics answer these questions about
    /// the columns of its batches.
    pub(crate) fn ask_only(
        &mut self,
        questions: impl FnOnce(&DType) -> Option<Vec<(usize, Question)>>,
    ) {
        if self.consumer.is_some() || !self.pipeline.may_summarise() {
            return;
        }
        let shape = &self.pipeline.planner.shape;
        let stored = |(column, question)| Some((self.sink.stored_column(column, shape)?, question));
        let questions =
            questions(self.dtype()).and_then(|all| all.into_iter().map(stored).collect());
        self.pipeline.summary = questions.filter(|_| self.sink.passes_all()).map(Summary::new);
    }

    /// The rows that [`Self::ask_only`] has left out since the last call.
    pub(crate) fn take_counted(&mut self) -> Counted {
        self.pipeline.summary.as_mut().map(Summary::take_counted).unwrap_or_default()
    }

    /// The next batch of a file that has a source, or `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<&Column>> {
        match self.poll()? {
            Step::Batch => Ok(Some(self.batch())),
            Step::End => Ok(None),
            Step::Need(_) => {
                Err(error!(InvalidArgument, "a file opened without a source must be polled"))
            }
        }
    }

    /// Hands over the bytes of the file from `offset` on, in answer to a [`Request`].
    pub fn supply(&mut self, offset: u64, buffer: impl Into<SegmentBuffer>) {
        self.pipeline.planner.segments.store.supply(offset, buffer.into());
    }

    /// Says that the caller can keep about twice this many bytes of the file, which lets it make far
    /// fewer reads: see [`Self::kept_ranges`].
    pub fn set_read_ahead(&mut self, bytes: u64) {
        self.pipeline.read_ahead.most_bytes = bytes;
    }

    /// The large ranges that the caller should fetch and keep, after a [`Step::Need`]. A request
    /// that lies in one is to be supplied from it.
    pub fn kept_ranges(&self) -> &[Range<u64>] {
        &self.pipeline.planner.segments.store.kept
    }

    /// The current batch. Its buffers are reused for the next.
    pub fn batch(&self) -> &Column {
        self.sink.batch()
    }

    /// Moves the current batch out. Its buffers return to the scan for reuse when they are dropped.
    pub fn take_batch(&mut self) -> Column {
        self.sink.take_batch()
    }

    /// The position in the file of each row of the current batch. After [`File::take`] they are in
    /// the order that was asked for.
    pub fn positions(&self) -> Rows<'_> {
        self.sink.positions().unwrap_or_else(|| self.pipeline.accepted_rows())
    }

    /// What the scan has done so far.
    pub fn counters(&self) -> Counters {
        self.pipeline.counters()
    }

    /// The scan's budget, for the buffers that are supplied and for its peak.
    pub fn memory(&self) -> &Memory {
        self.pipeline.planner.segments.memory()
    }
}
