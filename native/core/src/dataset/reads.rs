//! The scans of single files behind one step of a cursor, and what they have found.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Dataset, OpenFile, Opener};
use crate::column::Column;
use crate::error::{Result, ensure, error};
use crate::expr::{Filter, FloatRules};
use crate::rows::Rows;
use crate::scan::{Best, Candidate, Consumer, Nearest, Ranking, Scan, ScanOptions, Selection};

/// About the stored bytes that one task searches, so that threads can share a large file.
const SEARCHED_BYTES: u64 = 256 << 20;

/// Tasks that each scan one file. Any threads may run them, in any order. Clones are cheap.
#[derive(Clone)]
pub struct Reads(Arc<Plan>);

struct Plan {
    dataset: Dataset,
    filter: Option<Filter>,
    float_rules: FloatRules,
    nearest: Option<Nearest>,
    /// They hold different rows, in ascending order.
    tasks: Vec<Task>,
    is_abandoned: Arc<AtomicBool>,
}

struct Task {
    file: usize,
    wanted: Indices,
    /// Locked by the thread that runs the task. It tells whether any has tried.
    is_tried: Mutex<bool>,
    found: OnceLock<Found>,
}

/// Some of the dataset's rows, ascending and at least one.
enum Indices {
    Listed(Vec<u64>),
    Run(Range<u64>),
}

#[derive(Default)]
struct Found {
    /// Each batch, with the number of rows before it.
    batches: Vec<(usize, Column)>,
    /// The indices of their rows, if a filter has chosen them.
    passed: Vec<u64>,
    /// The best rows of a search.
    best: Vec<Candidate>,
}

/// Where a row that has been read is: its task, its batch there, and its row in that.
pub(super) type Place = (usize, usize, usize);

impl Indices {
    fn first(&self) -> u64 {
        match self {
            Self::Listed(indices) => indices[0],
            Self::Run(run) => run.start,
        }
    }
}

impl Reads {
    fn new(
        dataset: &Dataset,
        wanted: impl Iterator<Item = Indices>,
        filter: Option<Filter>,
        float_rules: FloatRules,
        nearest: Option<Nearest>,
    ) -> Self {
        let task = |wanted: Indices| Task {
            file: dataset.file_of(wanted.first()),
            wanted,
            is_tried: Mutex::default(),
            found: OnceLock::new(),
        };
        let (dataset, tasks) = (dataset.clone(), wanted.map(task).collect());
        Self(Arc::new(Plan {
            dataset,
            filter,
            float_rules,
            nearest,
            tasks,
            is_abandoned: Arc::default(),
        }))
    }

    pub(super) fn of_rows(
        dataset: &Dataset,
        indices: &[u64],
        filter: Option<Filter>,
        float_rules: FloatRules,
    ) -> Self {
        let mut distinct = indices.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let by_file = distinct.chunk_by(|&a, &b| dataset.file_of(a) == dataset.file_of(b));
        Self::new(
            dataset,
            by_file.map(|some| Indices::Listed(some.to_vec())),
            filter,
            float_rules,
            None,
        )
    }

    /// No block is empty, or reaches beyond a file.
    pub(super) fn of_blocks(
        dataset: &Dataset,
        mut blocks: Vec<Range<u64>>,
        filter: Option<Filter>,
        float_rules: FloatRules,
    ) -> Self {
        blocks.sort_by_key(|block| block.start);
        Self::new(dataset, blocks.into_iter().map(Indices::Run), filter, float_rules, None)
    }

    pub(super) fn of_search(dataset: &Dataset, nearest: &Nearest, filter: Option<Filter>) -> Self {
        let blocks = dataset.0.files.iter().enumerate().flat_map(|(number, file)| {
            let rows = file.rows_within(SEARCHED_BYTES);
            (0..file.rows.div_ceil(rows)).map(move |block| dataset.block(number, block, rows))
        });
        let blocks = blocks.filter(|block| !block.is_empty()).map(Indices::Run);
        Self::new(dataset, blocks, filter, FloatRules::default(), Some(nearest.clone()))
    }

    /// The number of each task's file.
    pub fn files(&self) -> impl ExactSizeIterator<Item = usize> {
        self.0.tasks.iter().map(|task| task.file)
    }

    /// Starts a task, or gives `None` if its file must first be [admitted](Dataset::admit). The scan
    /// has no batches, and the task is done when it has been polled to its end.
    pub fn scan(&self, task: usize) -> Result<Option<Scan>> {
        let known = self.0.tasks.get(task);
        let file = known.ok_or_else(|| error!(InvalidArgument, "there is no task {task}"))?.file;
        self.0.dataset.0.open_files.get(file).map(|open| self.scan_of(task, open)).transpose()
    }

    /// Runs each task that no other thread has begun. One that fails is left to [`Self::finish`].
    pub fn help(&self, open: &Opener) {
        for (number, task) in self.0.tasks.iter().enumerate() {
            if let Some(mut is_tried) = task.is_tried.try_lock()
                && !std::mem::replace(&mut *is_tried, true)
                && self.run(number, open).is_err()
            {
                return;
            }
        }
    }

    /// Runs the tasks that are left, and waits for those that other threads have begun.
    pub fn finish(&self, open: &Opener) -> Result<()> {
        let tasks = || self.0.tasks.iter().enumerate();
        let run = |number, is_tried: &mut bool| {
            *is_tried = true;
            self.run(number, open)
        };
        for (number, task) in tasks() {
            task.is_tried.try_lock().map_or(Ok(()), |mut is_tried| run(number, &mut is_tried))?;
        }
        tasks().try_for_each(|(number, task)| run(number, &mut task.is_tried.lock()))
    }

    fn run(&self, number: usize, open: &Opener) -> Result<()> {
        let (dataset, task) = (&self.0.dataset, &self.0.tasks[number]);
        if task.found.get().is_some() {
            return Ok(());
        }
        ensure!(!self.0.is_abandoned.load(Relaxed), Cancelled, "the cursor is gone");
        let file = match dataset.0.open_files.get(task.file) {
            Some(file) => file,
            None => open(task.file)
                .and_then(|file| dataset.admit(task.file, file.clone()).map(|_| file))?,
        };
        self.scan_of(number, file)?.next_batch().map(drop)
    }

    fn scan_of(&self, number: usize, OpenFile { file, schema }: OpenFile) -> Result<Scan> {
        let Plan { dataset, filter, float_rules, nearest, tasks, is_abandoned } = &*self.0;
        let position = |index: u64| dataset.position(tasks[number].file, index);
        let mut options = ScanOptions {
            schema: Some(schema),
            filter: filter.clone(),
            float_rules: *float_rules,
            cancel: Some(is_abandoned.clone()),
            ..ScanOptions::default()
        };
        match &tasks[number].wanted {
            Indices::Listed(indices) => {
                options.selection =
                    Selection::Include(indices.iter().copied().map(position).collect());
            }
            Indices::Run(run) => {
                let live = &dataset.0.files[tasks[number].file];
                options.rows = position(run.start)..position(run.end - 1) + 1;
                if options.rows.end - options.rows.start > run.end - run.start {
                    options.selection = Selection::Exclude(live.deleted.clone());
                }
            }
        }
        let (scan, ranking) = if let Some(nearest) = nearest {
            let scan = file.scan(&nearest.vectors_of(&options)?)?;
            let ranking = Ranking::new(nearest, scan.dtype())?;
            (scan, Some(ranking))
        } else {
            let scan = file.scan(&options)?;
            let (name, found, wanted) = (file.name(), scan.dtype(), dataset.dtype());
            ensure!(
                found == wanted,
                InvalidArgument,
                "{name}: it is read as {found}, not {wanted}"
            );
            (scan, None)
        };
        let (reads, found) = (self.clone(), Found::default());
        Ok(scan.consumed_by(Collector { reads, task: number, found, ranking }))
    }

    /// Stops the scans that are under way, and those to come.
    pub(super) fn abandon(&self) {
        self.0.is_abandoned.store(true, Relaxed);
    }

    pub(super) fn is_done(&self) -> bool {
        self.0.tasks.iter().all(|task| task.found.get().is_some())
    }

    fn found(&self, task: usize) -> &Found {
        self.0.tasks[task].found.get().expect("the reads are done")
    }

    /// Where one of the wanted rows is, unless the filter has dropped it.
    pub(super) fn place(&self, index: u64) -> Option<Place> {
        let task = self.0.tasks.partition_point(|task| task.wanted.first() <= index) - 1;
        let Found { batches, passed, .. } = self.found(task);
        let row = match &self.0.tasks[task].wanted {
            _ if self.0.filter.is_some() => passed.binary_search(&index).ok()?,
            Indices::Listed(indices) => indices.partition_point(|&other| other < index),
            Indices::Run(run) => (index - run.start) as usize,
        };
        let batch = batches.partition_point(|&(before, _)| before <= row) - 1;
        Some((task, batch, row - batches[batch].0))
    }

    /// Appends rows to `out`. They are gathered batch by batch and then put in order, since a call
    /// for each row and column would cost more than the second copy.
    pub(super) fn append(&self, places: &[Place], out: &mut Column) -> Result<()> {
        let mut sorted: Vec<_> = places.iter().copied().zip(0usize..).collect();
        sorted.sort_unstable();
        let (mut gathered, mut order) = (out.empty_like(), vec![0; places.len()]);
        for group in sorted.chunk_by(|(a, _), (b, _)| (a.0, a.1) == (b.0, b.1)) {
            let ((task, batch, _), _) = group[0];
            let rows: Vec<_> = group.iter().map(|&((_, _, row), _)| row).collect();
            gathered.gather(&self.found(task).batches[batch].1, &rows)?;
        }
        sorted.iter().enumerate().for_each(|(row, &(_, place))| order[place] = row);
        if out.is_empty() && order.is_sorted() {
            *out = gathered;
            return Ok(());
        }
        out.gather(&gathered, &order)
    }

    /// The indices and scores of a search's best rows.
    pub(super) fn neighbours(&self) -> (Vec<u64>, Vec<f32>) {
        let nearest = self.0.nearest.as_ref().expect("the reads are those of a search");
        let mut best = Best::new(nearest.k, false);
        for (number, task) in self.0.tasks.iter().enumerate() {
            for &Candidate { row, least, .. } in &self.found(number).best {
                best.offer(self.0.dataset.index(task.file, row), least, 0.0);
            }
        }
        best.finish().iter().map(|best| (best.row, nearest.score(best.least))).unzip()
    }
}

/// Keeps the batches of one task, or ranks them.
struct Collector {
    reads: Reads,
    task: usize,
    found: Found,
    ranking: Option<Ranking>,
}

impl Consumer for Collector {
    fn consume(&mut self, batch: &Column, positions: Rows) -> Result<()> {
        if let Some(ranking) = &mut self.ranking {
            return ranking.offer(batch, positions);
        }
        let (Plan { dataset, filter, tasks, .. }, found) = (&*self.reads.0, &mut self.found);
        if filter.is_some() {
            let index = |position| dataset.index(tasks[self.task].file, position as u64);
            found.passed.extend(positions.iter().map(index));
        }
        // A copy, because a few rows may be a view that pins a whole segment.
        let mut copy = Column::new(dataset.dtype(), &dataset.0.memory);
        copy.append(batch, 0..batch.len())?;
        let before = found.batches.last().map_or(0, |(before, last)| before + last.len());
        found.batches.push((before, copy));
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Option<Scan>> {
        let Self { reads, task, mut found, ranking } = *self;
        found.best = ranking.map(Ranking::finish).unwrap_or_default();
        reads.0.tasks[task].found.get_or_init(|| found);
        Ok(None)
    }
}
