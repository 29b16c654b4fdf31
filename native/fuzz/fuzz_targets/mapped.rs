//! Any tree of layouts and arrays, as a mapped file whose rows are taken one read after another.
//! If the file also scans, each row must be the scan's.

#![no_main]

use std::io::Write;
use std::sync::Arc;

use gyre::{
    Column, File, LocalFile, Memory, OpenOptions, Projection, Result, RowSet, ScanOptions,
    Selection,
};
use gyre_fuzz::exercise::{self, assert_typed};
use gyre_fuzz::limit_memory;
use gyre_fuzz::tree::{self, Tree};

const MOST_SCANNED_ROWS: u64 = 5000;

fn map(bytes: &[u8]) -> Result<File> {
    let (mut file, mut options) = (tempfile::tempfile().unwrap(), OpenOptions::default());
    file.write_all(bytes).unwrap();
    options.allow_unknown = true;
    File::open(Arc::new(LocalFile::mapped(&file)?), "mapped", &options)
}

fn scan(file: &File, options: &ScanOptions) -> Result<Column> {
    let (mut scan, mut rows) =
        (file.scan(options)?, Column::new(file.dtype(), &Memory::unlimited()));
    while let Some(batch) = scan.next_batch()? {
        if !is_opaque(batch) {
            rows.append(batch, 0..batch.len())?;
        }
    }
    Ok(rows)
}

fn is_opaque(column: &Column) -> bool {
    matches!(column.data(), gyre::column::Data::Opaque(_))
        || column.data().children().iter().any(is_opaque)
}

/// Compares leaves and the fields of structs. A list could take any amount of memory as a scalar.
fn assert_same(taken: &Column, at: usize, scanned: &Column, row: usize) {
    assert_eq!(taken.is_valid(at), scanned.is_valid(row), "row {row}");
    let fields = taken.data().children().iter().zip(scanned.data().children());
    if taken.dtype().fields().is_some() && taken.is_valid(at) {
        fields.for_each(|(taken, scanned)| assert_same(taken, at, scanned, row));
    } else if taken.data().children().is_empty() {
        let [one, other] = [taken.scalar(at).unwrap(), scanned.scalar(row).unwrap()];
        assert!(one == other || format!("{one:?}") == format!("{other:?}"), "row {row}");
    }
}

fn take(file: &File, rows: &[u64], scanned: Option<&Column>) -> Result<()> {
    let mut take = file.take(rows, &Projection::All)?;
    let batch = take.next_batch()?.expect("a take gives one batch");
    if let Some(scanned) = scanned.filter(|_| !is_opaque(batch)) {
        (0..rows.len()).for_each(|at| assert_same(batch, at, scanned, rows[at] as usize));
    }
    Ok(())
}

fn read(bytes: Vec<u8>, compares: bool) -> Result<()> {
    let file = map(&bytes)?;
    let Some(last) = file.row_count().checked_sub(1) else { return Ok(()) };
    let mut options = ScanOptions::default();
    options.rows = 0..MOST_SCANNED_ROWS;
    let scanned = exercise::open(bytes.into()).and_then(|unmapped| scan(&unmapped, &options));
    let scanned = scanned.ok().filter(|rows| compares && rows.len() as u64 == last + 1);

    // Each read finds what the ones before it left with the file, also when they failed.
    let spread: Vec<_> = (0..=40).map(|step| last / 40 * step).collect();
    for rows in [&[0][..], &[last], &[last / 2, 0, last / 2], &spread, &[last.min(1024), last / 3]]
    {
        drop(take(&file, rows, scanned.as_ref()).inspect_err(assert_typed));
    }
    drop(scan(&file, &options).inspect_err(assert_typed));

    options.selection = Selection::Include(RowSet::from_iter(spread));
    options.filter = Some(gyre::Filter::Not(gyre::Filter::IsNull(Default::default()).into()));
    scan(&file, &options).map(drop)
}

libfuzzer_sys::fuzz_target!(init: limit_memory(), |input: &[u8]| {
    let Some((tree, dtype)) = Tree::from_input(input) else { return };
    if let Ok(bytes) = tree.to_file(dtype) {
        drop(read(bytes, tree.checks_each_length()).inspect_err(assert_typed));
    }
});

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], len: usize, room: usize, seed: u32| {
    tree::mutate(input, len, room, seed)
});

libfuzzer_sys::fuzz_crossover!(|stock: &[u8], scion: &[u8], out: &mut [u8], seed: u32| {
    tree::graft(stock, scion, out, seed)
});
