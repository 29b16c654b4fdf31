//! The reads of a caller that keeps large ranges, and supplies each window from them.

use std::ops::Range;

use gyre::write::WriteOptions;
use gyre::{Bytes, Column, Comparison, Filter, Memory, OpenOptions, Projection, ScanOptions, Step};

use super::{open_supplied, read_all};
use crate::tables::{noise, open, table, write};

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
const BAND_ROWS: usize = 5 * 8192;
const BANDS: usize = 5;
const COLUMN_BYTES: u64 = (8 * BANDS * BAND_ROWS) as u64;
const BAND_BYTES: u64 = 2 << 20;

fn banded() -> Bytes {
    let columns =
        NAMES.into_iter().zip(0..).map(|(name, seed)| (name, noise(seed, BANDS * BAND_ROWS)));
    let mut options = WriteOptions::default();
    (options.layout.stripe_rows, options.layout.band_bytes) = (8192, BAND_BYTES as usize);
    write(&table(columns), &options)
}

/// Checks the rows against those of a local scan, and returns the number and bytes of the reads.
fn reads(bytes: &Bytes, mut options: ScanOptions, read_ahead: u64) -> (usize, u64) {
    let expected = read_all(&open(bytes), &options).unwrap();
    options.memory_budget = 4 << 20; // Makes a window much smaller than a band.
    let file = open_supplied(bytes, "far", &OpenOptions::default()).unwrap();
    let mut scan = file.scan(&options).unwrap();
    scan.set_read_ahead(read_ahead);
    let mut rows =
        Column::projected(file.dtype(), &options.projection, &Memory::unlimited()).unwrap();
    let (mut kept, mut reads) = (Vec::<Range<u64>>::new(), Vec::new());
    let size = |ranges: &[Range<u64>]| ranges.iter().map(|r| r.end - r.start).sum::<u64>();
    loop {
        match scan.poll().unwrap() {
            Step::Need(requests) => {
                reads.extend(scan.kept_ranges().iter().filter(|r| !kept.contains(r)).cloned());
                kept = scan.kept_ranges().to_vec();
                assert!(size(&kept) <= 3 * read_ahead, "{kept:?}");
                for Range { start, end } in
                    requests.into_iter().filter(|r| r.urgent).map(|r| r.range)
                {
                    if !kept.iter().any(|kept| kept.start <= start && end <= kept.end) {
                        reads.push(start..end);
                    }
                    scan.supply(start, bytes.slice(start as usize..end as usize));
                }
            }
            Step::Batch => rows.append(scan.batch(), 0..scan.batch().len()).unwrap(),
            Step::End => break,
        }
    }
    assert_eq!(rows.len(), expected.len());
    for (column, expected) in rows.structure().fields.iter().zip(&expected.structure().fields) {
        assert!(column.fixed().values.bytes() == expected.fixed().values.bytes());
    }
    (reads.len(), size(&reads))
}

fn scan_of(columns: &[&str], filter: Option<Filter>) -> ScanOptions {
    let mut options = ScanOptions::default();
    (options.projection, options.filter) = (Projection::columns(columns.iter().copied()), filter);
    options
}

#[test]
fn a_band_takes_one_read_for_each_run_of_columns() {
    let bytes = banded();
    assert!(open(&bytes).band_ends().iter().copied().eq((1..=BANDS).map(|n| n * BAND_ROWS)));
    for (columns, runs) in [(&NAMES[..], 1), (&["b", "e"], 2), (&["b", "c"], 1)] {
        let (count, size) = reads(&bytes, scan_of(columns, None), BAND_BYTES);
        assert_eq!(count, runs * BANDS, "{columns:?}");
        assert!(size < columns.len() as u64 * COLUMN_BYTES * 21 / 20, "{columns:?}: {size}");
    }
}

#[test]
fn the_projection_is_read_ahead_only_if_many_rows_pass() {
    let bytes = banded();
    let above = |value: i64| Some(Filter::compare("c", Comparison::Greater, value));
    // The filter's column is read first, and leaves a run of columns on each side.
    let (count, size) = reads(&bytes, scan_of(&NAMES, above(0)), BAND_BYTES);
    assert!(count <= 3 * BANDS && size < 6 * COLUMN_BYTES * 6 / 5, "{count} reads, {size} bytes");
    let (_, size) = reads(&bytes, scan_of(&NAMES, above(i64::MAX - i64::MAX / 30_000)), BAND_BYTES);
    assert!(size < 3 * COLUMN_BYTES, "{size}");
}

#[test]
fn a_limit_or_too_little_room_leaves_the_reads_to_the_windows() {
    let bytes = banded();
    let (count, size) = reads(&bytes, scan_of(&NAMES, None), BAND_BYTES / 4);
    assert!(count > 6 * BANDS && size < 6 * COLUMN_BYTES * 6 / 5, "{count} reads, {size} bytes");
    let mut limited = scan_of(&NAMES, None);
    limited.limit = Some(10);
    assert!(reads(&bytes, limited, BAND_BYTES).1 < BAND_BYTES / 4);
}

#[test]
fn a_range_of_rows_reads_only_its_part_of_a_band() {
    let mut options = scan_of(&NAMES, None);
    options.rows = 8192..(BAND_ROWS + 2 * 8192) as u64;
    let (_, size) = reads(&banded(), options, BAND_BYTES);
    assert!(size < 6 * 6 * 8 * 8192 * 6 / 5, "{size}");
}
