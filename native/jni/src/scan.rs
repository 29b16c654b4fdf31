//! Scans and takes, one crossing for each batch.

use gyre::dataset::{Cursor, CursorStep, Reads};
use gyre::{Column, DType, File, FloatRules, RowSet, Scan, ScanOptions, Selection, Step};
use jni::Env;
use jni::objects::{JByteArray, JIntArray, JLongArray, JObjectArray};

use crate::arrays::longs;
use crate::guard::{Failure, Result, entry_points};
use crate::handles::{self, Exclusive};
use crate::reply::Reply;
use crate::request::Request;
use crate::transfer::Exporter;

pub const BATCH: i32 = 0;
pub const END: i32 = 1;
const NEEDS_BYTES: i32 = 2;
const STARTS_READS: i32 = 3;
const NEEDS_READS: i32 = 4;

/// Where the batches of Java's `Scan` come from.
pub enum Batches {
    File(Box<Scan>),
    Dataset(Box<Cursor>),
}

impl Batches {
    pub fn dtype(&self) -> &DType {
        match self {
            Self::File(scan) => scan.dtype(),
            Self::Dataset(cursor) => cursor.dtype(),
        }
    }

    pub fn batch(&self) -> &Column {
        match self {
            Self::File(scan) => scan.batch(),
            Self::Dataset(cursor) => cursor.batch(),
        }
    }

    pub fn take_batch(&mut self) -> Column {
        match self {
            Self::File(scan) => scan.take_batch(),
            Self::Dataset(cursor) => cursor.take_batch(),
        }
    }

    pub fn scan(&mut self) -> Result<&mut Scan> {
        match self {
            Self::File(scan) => Ok(scan),
            Self::Dataset(_) => Err(Failure::argument("the scan is not of one file")),
        }
    }
}

pub struct ScanState {
    pub batches: Batches,
    pub wanted: Vec<gyre::Request>,
    /// The reads that a cursor has just planned.
    pub started: Option<Reads>,
    pub arrow: Option<gyre::arrow::Exporter>,
    exporter: Exporter,
    /// `None` unless Java asked for them.
    positions: Option<Vec<u64>>,
}

impl ScanState {
    fn new(batches: Batches, positions: bool) -> Exclusive<Self> {
        let (exporter, positions) = (Exporter::default(), positions.then(Vec::new));
        let (wanted, started, arrow) = Default::default();
        Exclusive::new(Self { batches, wanted, started, arrow, exporter, positions })
    }

    fn of_scan(mut scan: Scan, positions: bool) -> i64 {
        let cancel = Some(scan.cancel_flag());
        handles::insert_cancellable(Self::new(Batches::File(scan.into()), positions), cancel)
    }

    /// For a cursor or one of its tasks. Dropping the cursor cancels them all.
    pub fn of_dataset(batches: Batches) -> i64 {
        handles::insert(Self::new(batches, false))
    }

    pub fn with<R>(handle: i64, call: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        handles::get::<Exclusive<Self>>(handle)?.with(call)
    }

    /// Copies the current batch into the arrays of the scan's Java batch.
    pub fn export<'local>(
        &mut self,
        env: &mut Env<'local>,
        arrays: &JObjectArray<'local>,
        header: &JIntArray,
    ) -> Result<()> {
        let Self { batches, exporter, positions, .. } = self;
        if let Some(positions) = positions {
            positions.clear();
            positions.extend(batches.scan()?.positions().iter().map(|row| row as u64));
        }
        exporter.export(env, batches.batch(), positions.as_deref(), arrays, header)
    }

    /// Moves the scan on, calls `deliver` if that gives a batch, and returns the step's number.
    pub fn poll(&mut self, deliver: impl FnOnce(&mut Self) -> Result<()>) -> Result<i32> {
        let step = match &mut self.batches {
            Batches::File(scan) => scan.poll()?,
            Batches::Dataset(cursor) => match cursor.poll()? {
                CursorStep::Batch => Step::Batch,
                CursorStep::End => Step::End,
                CursorStep::Finish(_) => return Ok(NEEDS_READS),
                CursorStep::Start(reads) => {
                    self.started = Some(reads);
                    return Ok(STARTS_READS);
                }
            },
        };
        self.follow(step, deliver)
    }

    /// As [`Self::poll`], after the scan has moved.
    pub fn follow(
        &mut self,
        step: Step,
        deliver: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<i32> {
        match step {
            Step::Batch => deliver(self).map(|()| BATCH),
            Step::End => Ok(END),
            Step::Need(requests) => {
                self.wanted = requests;
                Ok(NEEDS_BYTES)
            }
        }
    }
}

/// Reads what `ScanOptions.encode` says, and whether it asks for positions.
fn read_options(request: &mut Request) -> Result<(ScanOptions, bool)> {
    let mut options = ScanOptions::default();
    options.projection = request.projection()?;
    options.schema = request.optional(Request::read_schema)?.map(Into::into);

    for filter in [&mut options.filter, &mut options.optional_filter] {
        *filter = request.filter_unless_true()?;
    }
    options.float_rules = request.one_of(&[FloatRules::Sql, FloatRules::TotalOrder])?;
    options.rows = request.count()? as u64..request.count()? as u64;
    options.selection = match (request.flag()?, request.row_set()?) {
        (true, rows) => Selection::Include(rows),
        (false, rows) if rows == RowSet::default() => Selection::All,
        (false, rows) => Selection::Exclude(rows),
    };
    options.nearest = request.optional(Request::nearest)?;
    options.limit = Some(request.count()? as u64).filter(|&limit| limit < i64::MAX as u64);
    let positions = request.flag()?;
    options.prune_only = request.flag()?;
    options.keep_dictionaries = request.flag()?;
    for bound in [&mut options.batch_rows, &mut options.batch_bytes, &mut options.memory_budget] {
        *bound = request.setting()?.unwrap_or(*bound);
    }
    Ok((options, positions))
}

entry_points!(
    fn beginScan(env: Env, file: i64, options: JByteArray<'local>) -> i64 {
        let file = handles::get::<File>(file)?;
        let (options, positions) =
            read_options(&mut Request::new(&env.convert_byte_array(options)?))?;
        Ok(ScanState::of_scan(file.scan(&options)?, positions))
    }

    fn beginTake(
        env: Env,
        file: i64,
        projection: JByteArray<'local>,
        rows: JLongArray<'local>,
    ) -> i64 {
        let file = handles::get::<File>(file)?;
        let projection = Request::new(&env.convert_byte_array(projection)?).projection()?;
        let mut positions = vec![0; rows.len(env)?];
        rows.get_region(env, 0, &mut positions)?;
        if let Some(row) = positions.iter().find(|row| row.is_negative()) {
            return Err(Failure::argument(format!("{}: no row {row}", file.name())));
        }
        Ok(ScanState::of_scan(file.take(bytemuck::cast_slice(&positions), &projection)?, false))
    }

    fn scanSchema(env: Env, scan: i64) -> JByteArray<'local> {
        ScanState::with(scan, |state| Reply::default().dtype(state.batches.dtype()).send(env))
    }

    fn next(env: Env, scan: i64, arrays: JObjectArray<'local>, header: JIntArray<'local>) -> i32 {
        ScanState::with(scan, |state| state.poll(|state| state.export(env, &arrays, &header)))
    }

    fn counters(env: Env, scan: i64) -> JLongArray<'local> {
        let (counters, peak) = ScanState::with(scan, |state| {
            state.batches.scan().map(|scan| (scan.counters(), scan.memory().peak()))
        })?;
        longs(
            env,
            &[
                counters.requests,
                counters.bytes,
                counters.zones_pruned,
                counters.rows_decoded,
                peak as u64,
            ],
        )
    }
);
