//! The exchange in which an opener or a scan names ranges of its file, and Java supplies them.

use std::ops::Range;

use gyre::ErrorKind;
use jni::objects::{JByteArray, JLongArray};

use crate::arrays::{file_bytes, longs};
use crate::guard::{Result, entry_points};
use crate::handles::{self, Exclusive};
use crate::open::OpenerState;
use crate::scan::ScanState;

/// The longest Java array.
const MAX_REQUEST: u64 = i32::MAX as u64 - 16;

fn triples<'a>(wanted: impl Iterator<Item = (&'a Range<u64>, bool)>) -> Result<Vec<u64>> {
    let mut triples = Vec::new();
    for (range, urgent) in wanted {
        let len = range.end - range.start;
        if len > MAX_REQUEST {
            let message = format!(
                "a read of {len} bytes is above the limit of {MAX_REQUEST} for a range reader"
            );
            return Err(gyre::Error::new(ErrorKind::Unsupported, message).into());
        }
        triples.extend([range.start, len, urgent.into()]);
    }
    Ok(triples)
}

entry_points!(
    fn wantedRanges(env: Env, handle: i64) -> JLongArray<'local> {
        let wanted = match handles::find::<Exclusive<OpenerState>>(handle)? {
            Some(opener) => {
                opener.with(|state| triples(state.wanted.iter().map(|range| (range, true))))
            }
            None => ScanState::with(handle, |state| {
                triples(state.wanted.iter().map(|each| (&each.range, each.urgent)))
            }),
        };
        longs(env, &wanted?)
    }

    fn supplyRange(
        env: Env,
        handle: i64,
        offset: i64,
        content: JByteArray<'local>,
        len: i32,
    ) -> () {
        match handles::find::<Exclusive<OpenerState>>(handle)? {
            Some(opener) => opener.with(|OpenerState { opener, .. }| {
                opener.supply(
                    offset as u64,
                    file_bytes(env, &content, len as usize, opener.memory())?,
                );
                Ok(())
            }),
            None => ScanState::with(handle, |ScanState { scan, .. }| {
                scan.supply(offset as u64, file_bytes(env, &content, len as usize, scan.memory())?);
                Ok(())
            }),
        }
    }
);
