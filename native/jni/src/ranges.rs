//! The exchange in which an opener or a scan names ranges of its file, and Java supplies them.

use std::ops::Range;

use gyre::{ErrorKind, File};
use jni::objects::{JByteArray, JLongArray};

use crate::arrays::{file_bytes, longs};
use crate::guard::{Result, entry_points};
use crate::handles::{self, Exclusive};
use crate::open::OpenerState;
use crate::scan::ScanState;

/// The longest Java array.
const MAX_REQUEST: u64 = i32::MAX as u64 - 16;

/// How a range is wanted, as `Fetcher` numbers it.
#[derive(Clone, Copy)]
enum Want {
    Later,
    Now,
    Kept,
}

fn triples<'a>(wanted: impl Iterator<Item = (&'a Range<u64>, Want)>) -> Result<Vec<u64>> {
    let mut triples = Vec::new();
    for (range, want) in wanted {
        let len = range.end - range.start;
        if len > MAX_REQUEST {
            let message = format!(
                "a read of {len} bytes is above the limit of {MAX_REQUEST} for a range reader"
            );
            return Err(gyre::Error::new(ErrorKind::Unsupported, message).into());
        }
        triples.extend([range.start, len, want as u64]);
    }
    Ok(triples)
}

entry_points!(
    fn wantedRanges(env: Env, handle: i64) -> JLongArray<'local> {
        let wanted = match handles::find::<Exclusive<OpenerState>>(handle)? {
            Some(opener) => {
                opener.with(|state| triples(state.wanted.iter().map(|range| (range, Want::Now))))
            }
            None => ScanState::with(handle, |state| {
                let when = |urgent| if urgent { Want::Now } else { Want::Later };
                let requests = state.wanted.iter().map(|each| (&each.range, when(each.urgent)));
                let kept =
                    state.batches.scan()?.kept_ranges().iter().map(|range| (range, Want::Kept));
                triples(requests.chain(kept))
            }),
        };
        longs(env, &wanted?)
    }

    fn setReadAhead(_env: Env, scan: i64, bytes: i64) -> () {
        ScanState::with(scan, |state| {
            state.batches.scan()?.set_read_ahead(bytes as u64);
            Ok(())
        })
    }

    fn bandEnds(env: Env, file: i64) -> JLongArray<'local> {
        let file = handles::get::<File>(file)?;
        longs(env, &file.band_ends().iter().map(|&end| end as u64).collect::<Vec<_>>())
    }

    fn supplyRange(
        env: Env,
        handle: i64,
        offset: i64,
        content: JByteArray<'local>,
        start: i32,
        len: i32,
    ) -> () {
        let part = start as u32 as usize..start as u32 as usize + len as u32 as usize;
        match handles::find::<Exclusive<OpenerState>>(handle)? {
            Some(opener) => opener.with(|OpenerState { opener, .. }| {
                opener.supply(offset as u64, file_bytes(env, &content, part, opener.memory())?);
                Ok(())
            }),
            None => ScanState::with(handle, |state| {
                let scan = state.batches.scan()?;
                scan.supply(offset as u64, file_bytes(env, &content, part, scan.memory())?);
                Ok(())
            }),
        }
    }
);
