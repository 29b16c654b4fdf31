//! Grouped totals of any number of batches.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::accumulator::Accumulator;
use super::expression::{Aggregation, Measure};
use super::fold::count_rows;
use super::groups::{GroupIds, Groups};
use super::program::{Binder, Typed, class_of};
use super::shortcut::questions;
use super::steps::Steps;
use super::values::{Lanes, Values};
use crate::column::Column;
use crate::dtype::{DType, Field};
use crate::error::{Error, Result, ensure, error};
use crate::limits::GROUPS;
use crate::memory::{Memory, Reservation};
use crate::scan::{Counted, Scan, Step};

/// The most rows, and about the most bytes of strings, in a batch of results.
const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 16 << 20;

/// A table of partial totals takes at most its share of the process's target over this, which leaves
/// room for the scan and for the table's results, but need not be smaller than the least.
const TABLES_IN_SHARE: usize = 3;
const LEAST_SHARED_BYTES: usize = 4 << 20;

/// Grouping pays if a full table has at least this many rows for every two groups.
const ROWS_FOR_TWO_GROUPS: usize = 3;

/// After a table that did not pay, this many times its rows pass through before another is tried.
const PASSED_FOR_A_ROW: usize = 16;

/// The aggregators among which the target is shared.
static OPEN: AtomicUsize = AtomicUsize::new(0);

/// Computes an [`Aggregation`] of the batches of one or more scans. Scans that
/// [keep dictionaries](crate::ScanOptions::keep_dictionaries) are grouped by their codes.
pub struct Aggregator {
    aggregation: Aggregation,
    plan: Plan,
    table: Table,
    /// Rows still to pass through without grouping.
    passing_rows: usize,
    ready: VecDeque<Column>,
    memory: Memory,
}

/// An aggregation, bound to the type of a batch.
struct Plan {
    input: DType,
    output: DType,
    steps: Steps,
    keys: Vec<Typed>,
    /// What each measure is of, unless it counts rows.
    measured: Vec<Option<Typed>>,
}

/// The groups since the last flush.
struct Table {
    groups: Groups,
    rows: Vec<i64>,
    accumulators: Vec<Accumulator>,
    rows_added: usize,
    counted: Option<Reservation>,
}

impl Plan {
    fn new(aggregation: &Aggregation, input: &DType, memory: &Memory) -> Result<Self> {
        let mut binder = Binder::new(input, memory);
        let (mut keys, mut measured, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        for (name, expression) in &aggregation.keys {
            let key =
                binder.bind_ordered(expression).and_then(|key| class_of(&key.dtype).map(|_| key));
            let key = key.map_err(|error| about(name, error))?;
            fields.push(Field::new(&**name, key.dtype.clone()));
            keys.push(key);
        }
        for (name, measure) in &aggregation.measures {
            let operand = match measure {
                Measure::Rows => None,
                Measure::Count(of) | Measure::Sum(of) | Measure::WrappingSum(of) => {
                    Some(binder.bind(of))
                }
                Measure::Min(of) | Measure::Max(of) => Some(binder.bind_ordered(of)),
            };
            let operand = operand.transpose().map_err(|error| about(name, error))?;
            let made = Accumulator::new(measure, operand.as_ref().map_or(input, |of| &of.dtype));
            fields.push(Field::new(&**name, made.map_err(|error| about(name, error))?.1));
            measured.push(operand);
        }
        let (input, output) = (input.clone(), DType::structure(fields, false));
        Ok(Self { input, output, steps: binder.finish(), keys, measured })
    }

    fn new_table(&self, aggregation: &Aggregation, memory: &Memory) -> Result<Table> {
        let measures = aggregation.measures.iter().zip(&self.measured);
        let accumulators = measures.map(|((_, measure), operand)| {
            let input = operand.as_ref().map_or(&self.input, |of| &of.dtype);
            Ok(Accumulator::new(measure, input)?.0)
        });
        let groups = Groups::new(self.keys.iter().map(|key| &key.dtype), memory)?;
        Ok(Table {
            rows: vec![0; groups.count()],
            groups,
            accumulators: accumulators.collect::<Result<_>>()?,
            rows_added: 0,
            counted: None,
        })
    }
}

fn about(name: &str, error: Error) -> Error {
    error.within(format_args!("{name:?}"))
}

impl Table {
    fn uncounted_bytes(&self) -> usize {
        let totals: usize = self.accumulators.iter().map(Accumulator::bytes).sum();
        totals + self.groups.uncounted_bytes() + self.rows.capacity() * size_of::<i64>()
    }

    /// Adds `len` rows to all totals, or returns the position of a measure that they would overflow.
    fn add(
        &mut self,
        ids: &GroupIds,
        (groups, len): (usize, usize),
        measured: &[Option<&Values>],
    ) -> Result<(), usize> {
        self.rows.resize(groups, 0);
        for (index, (accumulator, values)) in self.accumulators.iter_mut().zip(measured).enumerate()
        {
            accumulator.grow(groups);
            if values.is_some_and(|values| !accumulator.can_add(ids, values)) {
                return Err(index);
            }
        }
        for (accumulator, values) in self.accumulators.iter_mut().zip(measured) {
            values.inspect(|values| accumulator.add(ids, values, groups));
        }
        match ids {
            &GroupIds::Same(id) => self.rows[id as usize] += len as i64,
            GroupIds::Each(ids) => count_rows(&mut self.rows, ids),
        }
        self.rows_added += len;
        Ok(())
    }

    /// Adds rows that were not read to the one group.
    fn add_counted(&mut self, measured: &[Option<Typed>], counted: Counted) {
        if counted.rows > 0 {
            self.rows[0] += counted.rows as i64;
            let asked = self.accumulators.iter_mut().zip(measured).filter(|(_, of)| of.is_some());
            asked.zip(counted.without_value).for_each(|((each, _), nulls)| each.add_nulls(nulls));
        }
    }
}

impl Aggregator {
    /// Prepares for batches of type `input`, within a budget of bytes.
    pub fn new(aggregation: Aggregation, input: &DType, memory_budget: usize) -> Result<Self> {
        let is_empty = aggregation.keys.is_empty() && aggregation.measures.is_empty();
        ensure!(!is_empty, InvalidArgument, "an aggregation needs a key or a measure");
        let memory = Memory::with_limit(memory_budget);
        let plan = Plan::new(&aggregation, input, &memory)?;
        let table = plan.new_table(&aggregation, &memory)?;
        OPEN.fetch_add(1, Relaxed);
        Ok(Self { aggregation, plan, table, passing_rows: 0, ready: VecDeque::new(), memory })
    }

    /// The type of the results.
    pub fn dtype(&self) -> &DType {
        &self.plan.output
    }

    /// Polls `scan`, whose batches the caller is to [add](Self::add). Where statistics say enough of
    /// some rows, they are added here and never read.
    pub fn poll(&mut self, scan: &mut Scan) -> Result<Step> {
        scan.ask_only(|input| questions(&self.aggregation, input));
        let step = scan.poll()?;
        self.table.add_counted(&self.plan.measured, scan.take_counted());
        Ok(step)
    }

    /// Adds the rows of `batch`, whose type may differ from the first one's if the results' do not.
    /// After an arithmetic error none of them has been added, and the aggregator can go on.
    pub fn add(&mut self, batch: &Column) -> Result<()> {
        let len = batch.len();
        if len == 0 {
            return Ok(());
        }
        if *batch.dtype() != self.plan.input {
            self.rebind(batch.dtype())?;
        }
        // Vectors grow outside any budget, so room for the batch's worst case is counted first.
        let lanes =
            self.plan.steps.steps.len() + 2 * self.plan.output.fields().map_or(0, <[_]>::len);
        let _scratch = self.memory.reserve(lanes * len * size_of::<i128>())?;
        let slots = self.plan.steps.run(batch, &self.memory)?;
        let keys: Vec<&Values> = self.plan.keys.iter().map(|key| &*slots[key.slot]).collect();
        let measured = self.plan.measured.iter().map(|of| of.as_ref().map(|of| &*slots[of.slot]));
        let measured: Vec<Option<&Values>> = measured.collect();
        let mut all = keys.iter().copied().map(Some).chain(measured.iter().copied());
        if let Some(index) = all.position(|values| values.is_some_and(|v| v.failed.is_some())) {
            return Err(self.overflow(index));
        }

        let passes = self.passing_rows > 0;
        let (ids, groups) = if passes {
            (GroupIds::Each((0..len as u32).collect()), len)
        } else {
            GROUPS.check(self.table.groups.count() + len)?;
            (self.table.groups.assign(&keys, len)?, self.table.groups.count())
        };
        let added = self.table.add(&ids, (groups, len), &measured);
        if passes {
            self.passing_rows = self.passing_rows.saturating_sub(len);
            self.empty_table(Some(&keys))?;
        } else {
            self.keep_within_bounds()?;
        }
        added.map_err(|index| self.overflow(keys.len() + index))
    }

    /// Makes the totals so far ready, and starts again from none. With no keys they are one row,
    /// even if no row was added.
    pub fn flush(&mut self) -> Result<()> {
        self.empty_table(None)
    }

    /// The next batch of totals that is ready.
    pub fn next_batch(&mut self) -> Option<Column> {
        self.ready.pop_front()
    }

    fn rebind(&mut self, input: &DType) -> Result<()> {
        let plan = Plan::new(&self.aggregation, input, &self.memory)?;
        let (wanted, found) = (&self.plan.output, &plan.output);
        ensure!(wanted == found, InvalidArgument, "these rows give {found} instead of {wanted}");
        self.plan = plan;
        Ok(())
    }

    fn overflow(&self, column: usize) -> Error {
        let name = &self.plan.output.fields().expect("results are a struct")[column].name;
        about(name, error!(Arithmetic, "a value does not fit its type, or a divisor is zero"))
    }

    fn keep_within_bounds(&mut self) -> Result<()> {
        let table = &mut self.table;
        table.counted = None;
        table.counted = Some(self.memory.reserve(table.uncounted_bytes())?);
        let Some(allowed) = self.aggregation.partial_bytes else { return Ok(()) };
        let share = Memory::process_target() / OPEN.load(Relaxed).max(1) / TABLES_IN_SHARE;
        let allowed = allowed.min(share.max(LEAST_SHARED_BYTES));
        let strings = table.groups.string_bytes();
        if table.uncounted_bytes() + strings <= allowed || self.plan.keys.is_empty() {
            return Ok(());
        }
        if 2 * table.rows_added < ROWS_FOR_TWO_GROUPS * table.groups.count() {
            self.passing_rows = PASSED_FOR_A_ROW * table.rows_added;
        }
        self.flush()
    }

    /// Moves the table's groups to the batches that are ready. `passed` has their keys if they are
    /// rows that were not grouped.
    fn empty_table(&mut self, passed: Option<&[&Values]>) -> Result<()> {
        let fresh = self.plan.new_table(&self.aggregation, &self.memory)?;
        let Table { groups, rows, accumulators, counted: _counted, .. } =
            std::mem::replace(&mut self.table, fresh);
        // A batch that was refused may have left groups with no rows.
        let is_kept = |&id: &u32| rows[id as usize] > 0 || self.plan.keys.is_empty();
        let ids: Vec<u32> = (0..rows.len() as u32).filter(is_kept).collect();
        let keys = if passed.is_none() { groups.into_keys(&ids) } else { Vec::new() };
        let totals = accumulators.into_iter().map(|each| each.into_values(&rows, &self.memory));
        let totals = totals.collect::<Result<Vec<_>>>()?;

        let grouped = keys.iter().map(|(values, positions)| (values, &positions[..]));
        let by_id = passed.into_iter().flatten().copied().chain(&totals);
        let columns: Vec<_> = grouped.chain(by_id.map(|values| (values, &ids[..]))).collect();
        let mut start = 0;
        while start < ids.len() {
            let end = batch_end(&columns, start, ids.len().min(start + BATCH_ROWS));
            let mut batch = Column::new(&self.plan.output, &self.memory);
            let fields = batch.structure_mut()?;
            fields.len = end - start;
            for ((values, positions), out) in columns.iter().zip(&mut fields.fields) {
                values.gather(&positions[start..end], out)?;
            }
            self.ready.push_back(batch);
            start = end;
        }
        Ok(())
    }
}

/// Where a batch of results must end to keep its strings within bounds.
fn batch_end(columns: &[(&Values, &[u32])], start: usize, most: usize) -> usize {
    let texts = columns.iter().filter(|(values, _)| matches!(values.lanes, Lanes::Text(_)));
    let texts: Vec<_> = texts.map(|(values, positions)| (values.lanes.text(), positions)).collect();
    let mut bytes = 0;
    let fills = |&row: &usize| {
        bytes += texts.iter().map(|(text, at)| text.get(at[row] as usize).len()).sum::<usize>();
        bytes >= BATCH_BYTES
    };
    (start..most).find(fills).map_or(most, |last| last + 1)
}

impl Drop for Aggregator {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Relaxed);
    }
}
