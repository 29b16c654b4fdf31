//! Deleted rows, key sets and optional filters: the right rows, for no more work than they need.

use std::collections::HashSet;

use gyre::write::WriteOptions;
use gyre::{
    Comparison, Counters, DType, File, Filter, KeySet, Literal, PType, Projection, Rows,
    ScanOptions, Selection,
};

use crate::tables::{longs, noise, open, table, texts, write};

const ROWS: usize = 1 << 19;
const ZONE_ROWS: u64 = 8192;

fn noise_values() -> Vec<i64> {
    noise(1, ROWS).fixed().values.typed().to_vec()
}

fn word(row: usize) -> String {
    format!("{:x}", (row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn file() -> File {
    let hundredths = longs(noise_values().into_iter().map(|value| value.rem_euclid(100)));
    let columns =
        [("id", longs(0..ROWS as i64)), ("noise", noise(1, ROWS)), ("hundredths", hundredths)];
    open(&write(&table(columns), &WriteOptions::default()))
}

/// The positions that a scan gives, and its counters. Its first column must hold the positions.
fn run(file: &File, set: impl FnOnce(&mut ScanOptions)) -> (Vec<usize>, Counters) {
    let mut options = ScanOptions::default();
    set(&mut options);
    let (mut scan, mut rows) = (file.scan(&options).unwrap(), Vec::new());
    while scan.next_batch().unwrap().is_some() {
        let ids = scan.batch().structure().fields[0].fixed().values.typed::<usize>();
        assert!(scan.positions().iter().eq(ids.iter().copied()));
        rows.extend(ids);
    }
    (rows, scan.counters())
}

fn among(column: &str, keys: &[i64]) -> Option<Filter> {
    let set = KeySet::of_integers(&DType::primitive(PType::I64, false), keys).unwrap();
    Some(Filter::InSet(column.into(), set))
}

#[test]
fn a_look_up_costs_the_same_with_deleted_rows() {
    let file = file();
    let look_up = |deleted: &[u64]| {
        run(&file, |options| {
            options.filter = Some(Filter::compare("id", Comparison::Equal, 200_000));
            options.selection = Selection::Exclude(deleted.iter().copied().collect());
        })
    };
    look_up(&[]); // The file keeps its zone map from here on.
    let ((rows, plain), (rows_left, counters)) = (look_up(&[]), look_up(&[7, 199_999]));
    assert_eq!((rows, rows_left), (vec![200_000], vec![200_000]));
    assert_eq!((counters.bytes, counters.zones_pruned), (plain.bytes, plain.zones_pruned));
    assert_eq!(counters.rows_decoded, ZONE_ROWS - 1);
    assert!(look_up(&[200_000]).0.is_empty());
}

#[test]
fn a_few_deleted_rows_stay_a_mask_within_the_budget() {
    let (file, mut options) = (file(), ScanOptions::default());
    options.selection =
        Selection::Exclude((0..ROWS as u64).filter(|row| row % 100 == 50).collect());
    options.memory_budget = 4 << 20;
    let (mut scan, mut batches) = (file.scan(&options).unwrap(), 0);
    while scan.next_batch().unwrap().is_some() {
        assert!(matches!(scan.positions(), Rows::Masked(_)));
        batches += 1;
    }
    assert_eq!(batches, ROWS / options.batch_rows);
    let (rows, _) = run(&file, |limited| (*limited, limited.limit) = (options, Some(300_000)));
    assert!(rows.into_iter().eq((0..ROWS).filter(|row| row % 100 != 50).take(300_000)));
}

#[test]
fn large_key_sets_are_exact_and_prune() {
    let (file, values) = (file(), noise_values());
    let scattered: Vec<_> =
        values.iter().step_by(5).flat_map(|&value| [value, value ^ 1]).collect();
    let oracle: HashSet<_> = scattered.iter().collect();
    let (rows, _) = run(&file, |options| options.filter = among("noise", &scattered));
    assert!(rows.into_iter().eq((0..ROWS).filter(|&row| oracle.contains(&values[row]))));

    let clustered: Vec<_> = (0..9000).step_by(3).chain(500_000..500_100).collect();
    let (rows, counters) = run(&file, |options| options.filter = among("id", &clustered));
    assert!(rows.into_iter().eq(clustered.into_iter().map(|id| id as usize)));
    assert_eq!(counters.rows_decoded, 3 * ZONE_ROWS);

    let (rows, counters) = run(&file, |options| options.optional_filter = among("noise", &[]));
    assert_eq!((rows.len(), counters.requests), (0, 0));
}

#[test]
fn large_lists_of_strings_are_exact() {
    let columns = [("id", longs(0..30_000)), ("word", texts((0..30_000).map(word)))];
    let file = open(&write(&table(columns), &WriteOptions::default()));
    let listed = (0..60_000).step_by(3).map(|row| Literal::Bytes(word(row).into()));
    let filter = Filter::In("word".into(), listed.collect());
    let (rows, _) = run(&file, |options| options.filter = Some(Filter::Not(filter.into())));
    assert!(rows.into_iter().eq((0..30_000).filter(|row| row % 3 != 0)));
}

#[test]
fn an_optional_filter_tests_rows_only_while_that_pays() {
    let (file, values) = (file(), noise_values());
    let below = |bound: i64| {
        let filter = Filter::compare("hundredths", Comparison::Less, bound);
        let passing: Vec<_> =
            (0..ROWS).filter(|&row| values[row].rem_euclid(100) < bound).collect();
        let (rows, counters) = run(&file, |options| options.optional_filter = Some(filter));
        assert_eq!(counters.rows_decoded, ROWS as u64);
        (rows, passing)
    };
    let (rows, passing) = below(50);
    assert_eq!(rows, passing);
    let (rows, passing) = below(99);
    assert!(passing.iter().all(|row| rows.binary_search(row).is_ok()));
    assert!(rows.len() < ROWS && rows.ends_with(&Vec::from_iter(ROWS / 2..ROWS)));
}

#[test]
fn no_dictionary_is_fetched_for_rows_that_statistics_rule_out() {
    // Each stripe has words of its own, so that it soon needs another dictionary.
    let words = noise_values().into_iter().enumerate();
    let words = words
        .map(|(row, value)| word(row / 32_768 * 2000 + value.rem_euclid(2000) as usize).repeat(8));
    let mut writing = WriteOptions::default();
    writing.layout.stripe_rows = 32_768;
    let bytes = write(&table([("id", longs(0..ROWS as i64)), ("word", texts(words))]), &writing);
    let read = |filter: Filter, end: u64| {
        let (_, counters) = run(&open(&bytes), |options| {
            options.projection = Projection::columns(["id"]);
            (options.filter, options.rows) = (Some(filter), 0..end);
        });
        counters.bytes
    };
    let (early, pattern) = (
        Filter::compare("id", Comparison::Less, 1000),
        Filter::Contains("word".into(), "abc".into()),
    );
    let needed = read(Filter::And(vec![early.clone(), pattern.clone()]), 1000);
    assert_eq!(read(Filter::And(vec![early.clone(), pattern.clone()]), u64::MAX), needed);
    assert_eq!(read(Filter::And(vec![pattern.clone(), early]), u64::MAX), needed);
    let dictionaries = read(Filter::Contains("word".into(), "none".into()), u64::MAX);
    let first_dictionary = read(Filter::Contains("word".into(), "none".into()), 1000);
    assert!(dictionaries > 2 * first_dictionary, "{dictionaries} and {first_dictionary}");
}

#[test]
fn a_long_or_of_one_column_becomes_one_test() {
    let equal = |id| Filter::compare("id", Comparison::Equal, id);
    let filter = Filter::Or((0..150_000).step_by(3).map(equal).collect());
    let (rows, _) = run(&file(), |options| options.filter = Some(filter));
    assert!(rows.into_iter().eq((0..150_000).step_by(3)));
}
