//! Memory and size as files, rows, schemas and batches grow.

use std::io;

use gyre::write::{WriteOptions, Writer};
use gyre::{Column, DType, ErrorKind, Kind, PType, Projection, ScanOptions};
use rand::rngs::SmallRng;
use rand::{Rng, RngCore, SeedableRng};

use super::random::pick;
use super::support::*;

fn orders(rng: &mut SmallRng, first: usize, rows: usize) -> Column {
    const WORDS: [&str; 8] =
        ["quick ", "final ", "deposits ", "sleep ", "ideas ", "bold ", "pinto ", "beans "];
    let comment =
        |_| format!("{}{}{}", pick(rng, &WORDS), pick(rng, &WORDS), rng.random_range(0..100_000));
    let comments = strings(Kind::Utf8, (0..rows).map(comment));
    let prices = (0..rows).map(|_| f64::from(rng.random_range(0..1_000_000)) / 100.0);
    table([
        ("price", numbers(&DType::primitive(PType::F64, false), prices)),
        ("id", longs(first as i64..(first + rows) as i64)),
        ("status", strings(Kind::Utf8, (0..rows).map(|_| pick(rng, &WORDS)))),
        ("comment", comments),
    ])
}

fn blobs(rng: &mut SmallRng, rows: usize, bytes: usize) -> Column {
    let mut pool = vec![0; bytes + rows * 64];
    rng.fill_bytes(&mut pool);
    let blobs = strings(Kind::Binary, (0..rows).map(|row| &pool[row * 64..][..bytes]));
    table([("id", longs(0..rows as i64)), ("blob", blobs)])
}

/// The most memory that a writer holds for `batches` copies of `batch`.
fn peak(batch: &Column, batches: usize, options: &WriteOptions) -> usize {
    let mut writer = Writer::new(batch.dtype(), options).unwrap();
    for _ in 0..batches {
        writer.write(batch).unwrap();
        writer.drain_to(&mut io::sink()).unwrap();
    }
    writer.finish().unwrap();
    writer.memory().peak()
}

#[test]
fn memory_does_not_grow_with_the_file() {
    let batch = orders(&mut SmallRng::seed_from_u64(1), 0, 4096);
    let options = options(|options| {
        (options.layout.stripe_rows, options.layout.band_bytes) = (4096, 128 << 10)
    });
    let (small, large) = (peak(&batch, 4, &options), peak(&batch, 40, &options));
    assert!(large <= small + small / 10, "{small} bytes grew to {large}");
}

#[test]
#[ignore = "writes 5 GB: run it with --release"]
fn memory_for_five_gigabytes_is_that_for_five_hundred_megabytes() {
    let batch = orders(&mut SmallRng::seed_from_u64(1), 0, 200_000);
    let peak = |bytes: usize| peak(&batch, bytes / batch.byte_size(), &WriteOptions::default());
    let (small, large) = (peak(500_000_000), peak(5_000_000_000));
    assert!(large <= small + small / 5, "{small} bytes grew to {large}");
}

#[test]
fn a_small_budget_gives_smaller_chunks_and_the_same_rows() {
    let rows = orders(&mut SmallRng::seed_from_u64(2), 0, 60_000);
    let budget = 2 << 20;
    assert!(rows.byte_size() > budget);
    let options = options(|options| {
        options.memory_budget = Some(budget);
        options.columns.entry("price".to_owned()).or_default().chunk_rows = Some(1_000_000);
    });
    assert_same(&read(&write(&rows, &options).open()), &rows, "small budget");
}

#[test]
fn a_value_beyond_the_budget_is_an_error_that_names_its_column() {
    let rows = blobs(&mut SmallRng::seed_from_u64(3), 1, 2 << 20);
    let mut writer =
        Writer::new(rows.dtype(), &options(|options| options.memory_budget = Some(1 << 20)))
            .unwrap();
    let error = writer.write(&rows).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OverBudget);
    assert!(error.to_string().contains("\"blob\""), "{error}");
    assert_eq!(writer.memory().used(), 0);
}

#[test]
fn wide_rows_are_cut_by_bytes() {
    let rows = blobs(&mut SmallRng::seed_from_u64(4), 40, 2_000_000);
    let file = write(&rows, &options(|options| options.memory_budget = Some(32 << 20))).open();
    let mut scan = file.scan(&ScanOptions::default()).unwrap();
    let mut start = 0;
    while let Some(batch) = scan.next_batch().unwrap() {
        assert_same(batch, &slice(&rows, start..start + batch.len()), "wide rows");
        start += batch.len();
    }
    assert_eq!(start, 40);
    assert!(peak(&rows, 1, &WriteOptions::default()) < rows.byte_size());
}

/// The bytes that a scan of one column reads after opening.
fn bytes_read(file: &gyre::File, name: &str) -> u64 {
    let mut options = ScanOptions::default();
    options.projection = Projection::Fields(vec![(name.into(), Projection::default())]);
    let mut scan = file.scan(&options).unwrap();
    while scan.next_batch().unwrap().is_some() {}
    scan.counters().bytes
}

#[test]
fn blobs_cost_their_own_size_and_are_not_read_with_the_id() {
    let rng = &mut SmallRng::seed_from_u64(5);
    let mut pool = vec![0; 60 * 90_000];
    rng.fill_bytes(&mut pool);
    let rows = table([("id", longs(0..60)), ("blob", strings(Kind::Binary, pool.chunks(90_000)))]);
    let written = write(&rows, &WriteOptions::default());
    assert!(written.bytes.len() < pool.len() + pool.len() / 100);
    assert!(bytes_read(&written.open(), "id") < 1000);
}

#[test]
fn fifteen_thousand_columns_round_trip_and_one_is_cheap_to_read() {
    let names: Vec<_> = (0..15_000).map(|index| format!("c{index}")).collect();
    let values = |index: usize| longs((0..100).map(|row| (row * index % 97) as i64));
    let rows = table(names.iter().enumerate().map(|(index, name)| (&**name, values(index))));
    let file = write(&rows, &WriteOptions::default()).open();
    assert!(bytes_read(&file, "c7777") < 1000);
    assert_same(&read(&file), &rows, "wide schema");
}

#[test]
fn rows_one_at_a_time_give_the_same_file_as_all_at_once() {
    let rows = orders(&mut SmallRng::seed_from_u64(6), 0, 20_000);
    let options = options(|options| options.layout.stripe_rows = 16_384);
    let whole = write(&rows, &options).bytes;
    for batch_rows in [1, 2048] {
        assert!(write_in_batches(&rows, &options, batch_rows) == whole, "batches of {batch_rows}");
    }
}

#[test]
fn the_estimate_is_within_a_fifth_of_the_final_size() {
    for batches in [1, 3, 30, 140] {
        let rng = &mut SmallRng::seed_from_u64(7);
        let mut writer = Writer::new(orders(rng, 0, 0).dtype(), &WriteOptions::default()).unwrap();
        let mut estimate = 0;
        for batch in 0..batches {
            writer.write(&orders(rng, batch * 1000, 1000)).unwrap();
            estimate = writer.estimated_size().unwrap();
        }
        let size = writer.finish().unwrap().bytes;
        assert!(estimate.abs_diff(size) <= size / 5, "{estimate} for {size} bytes");
    }
}
