//! The scan loop. Rows move through three queues: those that pruning left, those in the window
//! that is being filtered, and those that passed. Each step can stop to ask for segments, and is
//! then run again from its start.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Step;
use super::batch::Batcher;
use super::filter::{Conjunct, Window};
use super::options::{RowSet, ScanOptions, Selection};
use super::plan::{Planner, Work};
use super::queue::RowQueue;
use crate::column::Column;
use crate::error::{Result, ensure};
use crate::expr::{Predicate, bind};
use crate::file::File;
use crate::layout::Rows;
use crate::memory::Memory;
use crate::range_set::RangeSet;

/// The rows pruned at once, which bounds the dictionaries and zone maps that are needed together.
const SPAN_ROWS: usize = 1 << 23;

/// The most rows and stored bytes in a window. Where round trips are dear it pays to have fewer.
const NEAR_WINDOW: (usize, u64) = (1 << 17, 8 << 20);
const FAR_WINDOW: (usize, u64) = (1 << 20, 16 << 20);

/// Picked rows share few segments, so a large window saves no reads. A small one is read, checked
/// and decoded in the processor's cache, and leaves its buffers to the next.
const PICKED_WINDOW_BYTES: u64 = 384 << 10;

/// If more than one row in this many survives, the next window is likely to need all its segments.
const LIKELY_SURVIVAL: usize = 4096;

pub(super) struct Pipeline {
    pub(super) planner: Planner,
    pub(super) batcher: Batcher,
    prune_only: bool,
    rows_left: usize,
    pub(super) cancel: Option<Arc<AtomicBool>>,

    candidates: RangeSet<usize>,
    /// The first row that has not been through pruning.
    next_span: usize,
    unfiltered: RowQueue,

    window: Window,
    /// The rows that the window started with.
    window_rows: usize,
    /// How many conjuncts the window has been through.
    applied: usize,
    /// The conjuncts in the order to apply them.
    order: Vec<usize>,
    many_survive: bool,

    survivors: RowQueue,
    /// How many of the first survivors have their segments here.
    fetched: usize,
    /// The most survivors to plan for. It follows what has fitted, so that few plans are thrown away.
    fetch_limit: usize,
    /// How many of the first survivors are the current batch.
    emitted: usize,
}

impl Pipeline {
    pub(super) fn new(file: &File, options: &ScanOptions, memory: Memory) -> Result<Self> {
        let predicate = options
            .filter
            .as_ref()
            .map(|filter| bind(filter, file.dtype(), options.float_rules, &memory));
        let conjuncts = predicate.transpose()?.map_or_else(Vec::new, Predicate::into_conjuncts);
        let mut segments = file.segments(memory.clone());
        let is_point_read = matches!(options.selection, Selection::Include(RowSet::Positions(_)));
        segments.is_mapped_point_read = is_point_read && file.is_mapped();
        let tests_rows = !options.prune_only && !conjuncts.is_empty();
        let (max_rows, max_bytes) = match (segments.prefetches(), is_point_read) {
            (true, _) => FAR_WINDOW,
            (false, true) => (NEAR_WINDOW.0, PICKED_WINDOW_BYTES),
            (false, false) => NEAR_WINDOW,
        };
        let max_bytes = if segments.is_mapped_point_read {
            u64::MAX
        } else {
            max_bytes.min(options.memory_budget as u64 / 8)
        };
        let shape = Column::projected(file.dtype(), &options.projection, &memory)?;
        Ok(Self {
            batcher: Batcher::new(&shape, options, file.layout().context().allow_unknown)?,
            order: (0..conjuncts.len()).collect(),
            planner: Planner {
                file: file.clone(),
                segments,
                conjuncts: conjuncts.into_iter().map(Conjunct::new).collect(),
                tests_rows,
                shape,
                max_rows,
                max_bytes,
            },
            prune_only: options.prune_only,
            rows_left: options.limit.map_or(usize::MAX, |limit| limit as usize),
            cancel: options.cancel.clone(),
            candidates: options.candidates(file.row_count())?,
            next_span: 0,
            unfiltered: RowQueue::default(),
            window: Window::default(),
            window_rows: 0,
            applied: 0,
            many_survive: !tests_rows,
            survivors: RowQueue::default(),
            fetched: 0,
            fetch_limit: usize::MAX,
            emitted: 0,
        })
    }

    /// The rows of the current batch.
    pub(super) fn batch_rows(&self) -> Rows<'_> {
        self.survivors.first(self.emitted).next().unwrap_or(Rows::Span(0, 0))
    }

    /// The current batch, to borrow buffers from until the next poll, and its rows.
    pub(super) fn batch_and_rows(&mut self) -> (&mut Column, Rows<'_>) {
        let rows = self.survivors.first(self.emitted).next().unwrap_or(Rows::Span(0, 0));
        (&mut self.batcher.batch, rows)
    }

    pub(super) fn poll(&mut self) -> Result<Step> {
        self.survivors.pop(std::mem::take(&mut self.emitted));
        loop {
            let cancelled = self.cancel.as_ref().is_some_and(|flag| flag.load(Relaxed));
            ensure!(!cancelled, Cancelled, "the scan was cancelled");
            let step = if self.rows_left == 0 {
                Some(self.end())
            } else if self.fetched > 0 {
                Some(self.emit()?)
            } else if !self.survivors.is_empty() {
                self.fetch_survivors()?
            } else if !self.window.rows.is_empty() {
                self.filter_window()?
            } else if !self.unfiltered.is_empty() {
                self.open_window().map(|()| None)?
            } else {
                self.prune_span()?
            };
            if let Some(step) = step {
                return Ok(step);
            }
        }
    }

    fn end(&mut self) -> Step {
        self.batcher.take();
        self.planner.segments.release();
        Step::End
    }

    fn prune_span(&mut self) -> Result<Option<Step>> {
        let Planner { file, segments, conjuncts, .. } = &mut self.planner;
        let row_count = file.layout().rows();
        let Some(first) = self.candidates.ranges(self.next_span..row_count).next() else {
            return Ok(Some(self.end()));
        };
        // With nothing to prune by, one span lets a window gather scattered rows from the whole file.
        let end =
            if conjuncts.is_empty() { row_count } else { row_count.min(first.start + SPAN_ROWS) };
        let wanted: RangeSet<_> = self.candidates.ranges(first.start..end).collect();
        let span = first.start..wanted.boundaries().1.last().copied().unwrap_or(end);

        let (mut possible, mut ready) = (wanted.clone(), true);
        for conjunct in conjuncts {
            match conjunct.prune(file, span.clone(), segments)? {
                Some(rows) => possible = possible.intersection(&rows),
                None => ready = false,
            }
        }
        let needed = segments.take_needed();
        if !ready && !possible.is_empty() {
            return self.fetch(&needed, &[]);
        }
        let zones = |rows| count_zones(rows, span.clone(), segments.zone_len);
        segments.counters.zones_pruned += zones(&wanted) - zones(&possible);
        for run in possible.ranges(span.clone()) {
            if self.prune_only {
                self.unfiltered.push_run(run)
            } else {
                self.unfiltered.push(run.into())
            }
        }
        self.next_span = span.end;
        if self.unfiltered.is_empty() {
            segments.advance();
        }
        Ok(None)
    }

    fn open_window(&mut self) -> Result<()> {
        if !self.planner.tests_rows {
            self.survivors = std::mem::take(&mut self.unfiltered);
            return Ok(());
        }
        self.window_rows =
            self.planner.fit(&self.unfiltered, 0, self.unfiltered.count(), Work::Filter)?.count;
        self.window = Window::new(self.unfiltered.take(self.window_rows));
        self.planner.segments.counters.rows_decoded += self.window_rows as u64;
        self.applied = 0;
        let cost = |index: &usize| self.planner.conjuncts[*index].cost_per_dropped_row();
        self.order.sort_by(|left, right| cost(left).total_cmp(&cost(right)));
        Ok(())
    }

    fn filter_window(&mut self) -> Result<Option<Step>> {
        let (conjunct, count) = (self.order[self.applied], self.window.rows.count());
        // Far away, one round trip for all conjuncts beats the bytes that the first might save.
        let all_at_once = self.planner.segments.prefetches() && self.applied == 0;
        let plan = self.planner.plan(
            &self.window.rows,
            0,
            count,
            if all_at_once { Work::Filter } else { Work::Conjunct(conjunct) },
        )?;
        if !plan.ready {
            let likely = if self.many_survive {
                self.planner.likely(&self.window.rows, 0, Work::Projection)
            } else {
                self.planner.likely(&self.unfiltered, 0, Work::Filter)
            };
            return self.fetch(&plan.needed, &likely);
        }
        let Planner { file, segments, conjuncts, .. } = &mut self.planner;
        let is_final = self.applied + 1 == self.order.len();
        let passed = conjuncts[conjunct].apply(file.layout(), &self.window, is_final, segments)?;
        if passed.rows.is_empty() {
            // Keeps the segments that reach into the next window, though this one has no use for them.
            self.planner.touch(&self.window.rows);
            self.planner.segments.advance();
        }
        self.window = passed;
        self.applied += 1;
        if is_final || self.window.rows.is_empty() {
            self.many_survive = self.window.rows.count() * LIKELY_SURVIVAL > self.window_rows;
            self.survivors = std::mem::take(&mut self.window).rows;
        }
        Ok(None)
    }

    fn fetch_survivors(&mut self) -> Result<Option<Step>> {
        let count = self.survivors.count().min(self.rows_left);
        let most = count.min(self.fetch_limit);
        let plan = self.planner.fit(&self.survivors, 0, most, Work::Projection)?;
        // A window that was prefetched must be planned as it was then, without the limit.
        if plan.count < most && !self.planner.segments.prefetches() {
            self.fetch_limit = plan.count;
        }
        if plan.ready {
            if plan.count == self.fetch_limit {
                self.fetch_limit *= 2;
            }
            self.fetched = plan.count;
            return Ok(None);
        }
        let likely = if plan.count == self.rows_left {
            Vec::new()
        } else if plan.count < count {
            self.planner.likely(&self.survivors, plan.count, Work::Projection)
        } else {
            self.planner.likely(
                &self.unfiltered,
                0,
                if self.many_survive { Work::Everything } else { Work::Filter },
            )
        };
        self.fetch(&plan.needed, &likely)
    }

    fn emit(&mut self) -> Result<Step> {
        let Planner { file, segments, tests_rows, .. } = &mut self.planner;
        let rows = self
            .survivors
            .first(self.fetched)
            .next()
            .expect("fetched rows are among the survivors");
        self.emitted = self.batcher.fill(file.layout(), rows, segments)?.count();
        self.fetched -= self.emitted;
        self.rows_left -= self.emitted;
        if !*tests_rows {
            segments.counters.rows_decoded += self.emitted as u64;
        }
        if self.fetched == 0 {
            segments.advance();
        }
        Ok(Step::Batch)
    }

    fn fetch(&mut self, needed: &[u32], likely: &[u32]) -> Result<Option<Step>> {
        let requests = self.planner.segments.fetch(needed, likely)?;
        Ok((!requests.is_empty()).then_some(Step::Need(requests)))
    }
}

/// The zones that hold any of `rows`.
fn count_zones(rows: &RangeSet<usize>, span: Range<usize>, zone_len: usize) -> u64 {
    let zones: RangeSet<_> =
        rows.ranges(span).map(|run| run.start / zone_len..run.end.div_ceil(zone_len)).collect();
    zones.ranges(0..usize::MAX).map(|zones| zones.len() as u64).sum()
}
