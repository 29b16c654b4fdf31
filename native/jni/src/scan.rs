//! Scans and takes, one crossing for each batch.

use gyre::{File, Filter, FloatRules, RowSet, Scan, ScanOptions, Selection, Step};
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

pub struct ScanState {
    pub scan: Scan,
    pub wanted: Vec<gyre::Request>,
    pub arrow: Option<gyre::arrow::Exporter>,
    exporter: Exporter,
    /// `None` unless Java asked for them.
    positions: Option<Vec<u64>>,
}

impl ScanState {
    fn insert(mut scan: Scan, positions: bool) -> i64 {
        let cancel = Some(scan.cancel_flag());
        let (exporter, positions) = (Exporter::default(), positions.then(Vec::new));
        let state = Self { scan, wanted: Vec::new(), arrow: None, exporter, positions };
        handles::insert_cancellable(Exclusive::new(state), cancel)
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
        let Self { scan, exporter, positions, .. } = self;
        if let Some(positions) = positions {
            positions.clear();
            positions.extend(scan.positions().iter().map(|row| row as u64));
        }
        exporter.export(env, scan.batch(), positions.as_deref(), arrays, header)
    }

    /// Moves the scan on, calls `deliver` if that gives a batch, and returns the step's number.
    pub fn poll(&mut self, deliver: impl FnOnce(&mut Self) -> Result<()>) -> Result<i32> {
        let step = self.scan.poll()?;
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
        *filter = Some(request.filter()?).filter(|filter| *filter != Filter::And(Vec::new()));
    }
    options.float_rules = request.one_of(&[FloatRules::Sql, FloatRules::TotalOrder])?;
    options.rows = request.count()? as u64..request.count()? as u64;
    options.selection = match (request.flag()?, request.row_set()?) {
        (true, rows) => Selection::Include(rows),
        (false, rows) if rows == RowSet::default() => Selection::All,
        (false, rows) => Selection::Exclude(rows),
    };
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
        Ok(ScanState::insert(file.scan(&options)?, positions))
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
        Ok(ScanState::insert(file.take(bytemuck::cast_slice(&positions), &projection)?, false))
    }

    fn scanSchema(env: Env, scan: i64) -> JByteArray<'local> {
        ScanState::with(scan, |state| Reply::default().dtype(state.scan.dtype()).send(env))
    }

    fn next(env: Env, scan: i64, arrays: JObjectArray<'local>, header: JIntArray<'local>) -> i32 {
        ScanState::with(scan, |state| state.poll(|state| state.export(env, &arrays, &header)))
    }

    fn counters(env: Env, scan: i64) -> JLongArray<'local> {
        let (counters, peak) =
            ScanState::with(scan, |state| Ok((state.scan.counters(), state.scan.memory().peak())))?;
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
