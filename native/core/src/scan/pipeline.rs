//! The scan loop, as a machine of states. Any state can stop to ask for segments, and is then run
//! again from its start.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::options::{ScanOptions, Selection};
use super::path_filter::PathFilter;
use super::plan::{Planner, Work};
use super::prune::Pruning;
use super::queue::RowQueue;
use super::read_ahead::ReadAhead;
use super::sink::{Reader, Sink};
use super::summary::Summary;
use super::window::{Next, Window};
use super::{Counters, Step};
use crate::error::{Result, ensure};
use crate::file::File;
use crate::memory::{Memory, Reservation};
use crate::range_set::RangeSet;
use crate::rows::{RowSet, Rows};

/// If more than one row in this many survives, the next window is likely to need all its segments.
const LIKELY_SURVIVAL: usize = 4096;

/// Finds the rows that pass and offers them to a [`Sink`].
pub(super) struct Pipeline {
    pub(super) planner: Planner,
    pub(super) cancel: Option<Arc<AtomicBool>>,
    pub(super) read_ahead: ReadAhead,
    pub(super) summary: Option<Summary>,
    pub(super) on_paths: Option<PathFilter>,
    /// Whether the scan is expected to go through all rows that pruning leaves, in long runs.
    reads_through: bool,
    state: State,
    backlog: Backlog,
    /// What is left of the limit.
    rows_left: usize,
    /// Whether many rows of the last window passed.
    many_survive: bool,
    /// All but the counts of reads, which the store keeps.
    counters: Counters,
}

/// The rows that no window has reached.
struct Backlog {
    /// The rows of the scan's range, or those of them that it includes.
    candidates: RangeSet<usize>,
    /// The first row that has not been through pruning.
    next_span: usize,
    /// The rows that pruning has left.
    unfiltered: RowQueue,
    /// Rows to leave out of each window as it opens.
    excluded: Option<(RowSet, Reservation)>,
    /// Whether each batch must be a run of rows.
    keeps_runs: bool,
}

enum State {
    /// Between windows.
    Idle,
    /// Ruling out rows of the next span.
    Pruning(Pruning),
    /// Testing a window, one conjunct at a time.
    Filtering(Filtering),
    /// Getting the projection's segments for the first of the rows that passed.
    Fetching(Survivors),
    /// Offering the rows whose segments are here to the sink.
    Delivering(Delivering),
    /// No rows are left.
    Ended,
}

struct Filtering {
    window: Window,
    /// The rows that the window started with.
    opened_with: usize,
    /// The conjuncts in the order to apply them, and how many have been.
    order: Vec<usize>,
    applied: usize,
}

#[derive(Default)]
struct Survivors {
    rows: RowQueue,
    /// Whether they came through a test, and so count as decoded already.
    were_tested: bool,
}

struct Delivering {
    survivors: Survivors,
    /// How many of the first survivors have their segments here.
    fetched: usize,
    /// How many of those the sink has just taken. They stay as the positions of its batch.
    accepted: usize,
}

/// What running a state comes to.
enum Outcome {
    /// Run it again.
    Stay,
    Enter(State),
    /// Return to the caller, and then run it again.
    Pause(Step),
}

impl Pipeline {
    pub(super) fn new(file: &File, options: &ScanOptions, memory: Memory) -> Result<Self> {
        let excluded = match &options.selection {
            Selection::Exclude(rows) => Some((rows.clone(), memory.reserve(rows.byte_size())?)),
            _ => None,
        };
        let planner = Planner::new(file, options, memory)?;
        Ok(Self {
            cancel: options.cancel.clone(),
            read_ahead: ReadAhead::new(),
            summary: None,
            on_paths: None,
            reads_through: planner.segments.store.prefetches()
                && options.limit.is_none_or(|limit| limit >= file.row_count())
                && !matches!(options.selection, Selection::Include(_)),
            counters: Counters::default(),
            state: State::Idle,
            backlog: Backlog {
                candidates: options.candidates(file.row_count())?,
                next_span: 0,
                unfiltered: RowQueue::default(),
                excluded,
                keeps_runs: options.prune_only,
            },
            rows_left: options.limit.map_or(usize::MAX, |limit| limit as usize),
            many_survive: !planner.tests_rows(),
            planner,
        })
    }

    /// Goes on from where an earlier scan of the file has ended, as far as its caller can tell.
    pub(super) fn follow(&mut self, earlier: &Self) {
        (self.cancel, self.counters) = (earlier.cancel.clone(), earlier.counters());
        let store = &mut self.planner.segments.store;
        (store.reads, store.bytes_read) = (self.counters.requests, self.counters.bytes);
    }

    pub(super) fn counters(&self) -> Counters {
        let store = &self.planner.segments.store;
        Counters { requests: store.reads, bytes: store.bytes_read, ..self.counters }
    }

    /// Whether the scan has not begun, and has no limit that counts rows.
    pub(super) fn may_summarise(&self) -> bool {
        let is_new = matches!(self.state, State::Idle) && self.backlog.next_span == 0;
        is_new && self.rows_left >= self.planner.file.layout().rows()
    }

    /// The rows that the sink took last.
    pub(super) fn accepted_rows(&self) -> Rows<'_> {
        let State::Delivering(state) = &self.state else { return Rows::NONE };
        state.survivors.rows.first(state.accepted).next().unwrap_or(Rows::NONE)
    }

    /// Runs until `sink` has a batch, bytes are needed, or the scan ends.
    pub(super) fn poll(&mut self, sink: &mut dyn Sink) -> Result<Step> {
        loop {
            let cancelled = self.cancel.as_ref().is_some_and(|flag| flag.load(Relaxed));
            ensure!(!cancelled, Cancelled, "the scan was cancelled");
            let mut state = std::mem::replace(&mut self.state, State::Ended);
            let outcome = match &mut state {
                State::Ended => self.end(sink),
                _ if self.rows_left == 0 || !sink.wants_more() => Ok(Outcome::Enter(State::Ended)),
                State::Idle => self.open_window(),
                State::Pruning(pruning) => self.prune(pruning),
                State::Filtering(filtering) => self.filter(filtering),
                State::Fetching(survivors) => self.fetch_survivors(survivors),
                State::Delivering(delivering) => self.deliver(delivering, sink),
            };
            self.state = state;
            match outcome? {
                Outcome::Stay => {}
                Outcome::Enter(state) => self.state = state,
                Outcome::Pause(step) => return Ok(step),
            }
        }
    }

    fn open_window(&mut self) -> Result<Outcome> {
        let Self { planner, backlog, .. } = self;
        let Backlog { candidates, next_span, unfiltered, excluded, keeps_runs } = backlog;
        if unfiltered.is_empty() {
            let pruning = Pruning::next(candidates, *next_span, !planner.conjuncts.is_empty());
            return Ok(Outcome::Enter(pruning.map_or(State::Ended, State::Pruning)));
        }
        let (order, excluded) = (planner.test_order(), excluded.as_ref().map(|(rows, _)| rows));
        if order.is_empty() {
            let rows = if excluded.is_some() {
                let count = planner.fit(unfiltered, 0, unfiltered.count(), Work::Projection)?.count;
                let next = if *keeps_runs { Next::SinkInRuns } else { Next::Sink };
                Window::new(unfiltered.take(count), excluded, next).rows
            } else {
                std::mem::take(unfiltered)
            };
            self.many_survive = true;
            return Ok(Outcome::Enter(State::Fetching(Survivors { rows, were_tested: false })));
        }
        let count = planner.fit(unfiltered, 0, unfiltered.count(), Work::Filter)?.count;
        let window = Window::new(unfiltered.take(count), excluded, Next::Test);
        let opened_with = window.count();
        if opened_with == 0 {
            return Ok(Outcome::Stay);
        }
        self.counters.rows_decoded += opened_with as u64;
        Ok(Outcome::Enter(State::Filtering(Filtering { window, opened_with, order, applied: 0 })))
    }

    fn prune(&mut self, pruning: &mut Pruning) -> Result<Outcome> {
        let Planner { file, segments, conjuncts, .. } = &mut self.planner;
        let left =
            pruning.advance(file, conjuncts, self.on_paths.as_ref(), segments).and_then(|left| {
                let (Some(left), Some(summary)) = (&left, &mut self.summary) else {
                    return Ok(left);
                };
                let mut passing =
                    conjuncts.iter().fold(left.clone(), |rows, each| each.spares(rows));
                if let Some((excluded, _)) = &self.backlog.excluded {
                    passing = passing.difference(&excluded.to_ranges(pruning.span.clone()));
                }
                let left_out = summary.leave_out(file.layout(), &passing, segments)?;
                Ok(left_out.map(|rows| left.difference(&rows)))
            });
        let needed = segments.store.take_needed();
        let Some(left) = left? else { return self.fetch(&needed, &[]) };
        self.counters.zones_pruned += pruning.zones_pruned(&left);
        let Backlog { next_span, unfiltered, keeps_runs, .. } = &mut self.backlog;
        for run in left.ranges(pruning.span.clone()) {
            if *keeps_runs { unfiltered.push_run(run) } else { unfiltered.push(run.into()) }
        }
        *next_span = pruning.span.end;
        if unfiltered.is_empty() {
            segments.advance();
        }
        if self.reads_through {
            self.read_ahead.start_span(left.ranges(pruning.span.clone()).collect());
        }
        Ok(Outcome::Enter(State::Idle))
    }

    fn filter(&mut self, state: &mut Filtering) -> Result<Outcome> {
        let (conjunct, rows) = (state.order[state.applied], &state.window.rows);
        // Far away, one round trip for all conjuncts beats the bytes that the first might save.
        let all_at_once = self.planner.segments.store.prefetches() && state.applied == 0;
        let work = if all_at_once { Work::Filter } else { Work::Conjunct(conjunct) };
        let plan = self.planner.plan(rows, 0, rows.count(), work)?;
        if !plan.ready {
            self.read_ahead.advance(&mut self.planner, rows, self.many_survive);
            let likely = if self.many_survive {
                self.planner.likely(rows, 0, Work::Projection)
            } else {
                self.planner.likely(&self.backlog.unfiltered, 0, Work::Filter)
            };
            return self.fetch(&plan.needed, &likely);
        }
        let Planner { file, segments, conjuncts, .. } = &mut self.planner;
        let is_last = state.applied + 1 == state.order.len();
        let next = if is_last { Next::Sink } else { Next::Test };
        let passed = conjuncts[conjunct].apply(file.layout(), &state.window, next, segments)?;
        if passed.rows.is_empty() {
            // Keeps the segments that reach into the next window, though this one has no use for them.
            self.planner.touch(rows);
            self.planner.segments.advance();
        } else if !is_last {
            (state.window, state.applied) = (passed, state.applied + 1);
            return Ok(Outcome::Stay);
        }
        self.many_survive = passed.rows.count() * LIKELY_SURVIVAL > state.opened_with;
        Ok(Outcome::Enter(State::Fetching(Survivors { rows: passed.rows, were_tested: true })))
    }

    fn fetch_survivors(&mut self, survivors: &mut Survivors) -> Result<Outcome> {
        if survivors.rows.is_empty() {
            return Ok(Outcome::Enter(State::Idle));
        }
        let count = survivors.rows.count().min(self.rows_left);
        let plan = self.planner.fit_projection(&survivors.rows, count)?;
        if plan.ready {
            let survivors = std::mem::take(survivors);
            let delivering = Delivering { survivors, fetched: plan.count, accepted: 0 };
            return Ok(Outcome::Enter(State::Delivering(delivering)));
        }
        self.read_ahead.advance(&mut self.planner, &survivors.rows, self.many_survive);
        let likely = if plan.count == self.rows_left {
            Vec::new()
        } else if plan.count < count {
            self.planner.likely(&survivors.rows, plan.count, Work::Projection)
        } else {
            let work = if self.many_survive { Work::Everything } else { Work::Filter };
            self.planner.likely(&self.backlog.unfiltered, 0, work)
        };
        self.fetch(&plan.needed, &likely)
    }

    fn deliver(&mut self, state: &mut Delivering, sink: &mut dyn Sink) -> Result<Outcome> {
        state.survivors.rows.pop(std::mem::take(&mut state.accepted));
        let Some(rows) = state.survivors.rows.first(state.fetched).next() else {
            return Ok(Outcome::Enter(State::Fetching(std::mem::take(&mut state.survivors))));
        };
        let Planner { file, segments, .. } = &mut self.planner;
        let accepted = sink.accept(rows, &mut Reader { root: file.layout(), segments })?;
        state.accepted = accepted.count;
        state.fetched -= accepted.count;
        self.rows_left -= accepted.count;
        if !state.survivors.were_tested {
            self.counters.rows_decoded += accepted.count as u64;
        }
        if state.fetched == 0 {
            segments.advance();
        }
        Ok(if accepted.has_batch { Outcome::Pause(Step::Batch) } else { Outcome::Stay })
    }

    fn end(&mut self, sink: &mut dyn Sink) -> Result<Outcome> {
        self.backlog.excluded = None;
        self.planner.segments.release();
        if sink.finish()? {
            return Ok(Outcome::Pause(Step::Batch));
        }
        self.planner.segments.memory().trim();
        Ok(Outcome::Pause(Step::End))
    }

    fn fetch(&mut self, needed: &[u32], likely: &[u32]) -> Result<Outcome> {
        let requests = self.planner.segments.store.fetch(needed, likely)?;
        Ok(if requests.is_empty() { Outcome::Stay } else { Outcome::Pause(Step::Need(requests)) })
    }
}
