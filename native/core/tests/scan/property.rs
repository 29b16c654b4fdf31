//! Random scans of the corpus, held against decoding everything and filtering plainly.

use gyre::write::WriteOptions;
use gyre::{
    Bytes, Column, Editions, File, Filter, FloatRules, Memory, OpenOptions, Projection, ReadPolicy,
    ScanOptions, Step,
};
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};

use super::oracle::{Leaf, evaluate, paths};
use super::{drive, open_supplied, random, read_all, setting};
use crate::common;
use crate::tables::is_same;

/// Bounds the plain evaluation of one scan. It still spans several zones.
const MOST_ROWS: usize = 30_000;
/// A round filters on every column of a short file, and on a few of a long one.
const ROWS_PER_ROUND: usize = 50_000;

/// Whether two columns hold the same values, NaNs and signs of zero included.
pub fn same_rows(left: &Column, right: &Column) -> bool {
    left.len() == right.len()
        && (0..left.len())
            .all(|row| is_same(&left.scalar(row).unwrap(), &right.scalar(row).unwrap()))
}

fn gathered(table: &Column, projection: &Projection, rows: &[usize]) -> Column {
    let mut column = Column::projected(table.dtype(), projection, &Memory::unlimited()).unwrap();
    column.gather(table, rows).unwrap();
    column
}

fn check_scan(rng: &mut SmallRng, file: &File, bytes: &Bytes, table: &Column, leaves: &[Leaf]) {
    let mut options = ScanOptions::default();
    let selected;
    (options.selection, selected) = random::selection(rng, table.len());
    options.rows = random::range(rng, table.len(), MOST_ROWS);
    options.filter = rng.random_ratio(9, 10).then(|| random::filter(rng, leaves, 2));
    options.float_rules = *[FloatRules::Sql, FloatRules::TotalOrder].choose(rng).unwrap();
    options.projection = random::projection(rng, table.dtype());
    options.prune_only = rng.random_ratio(1, 6);
    options.limit =
        (!options.prune_only && rng.random_ratio(1, 6)).then(|| rng.random_range(0..3000));
    options.optional_filter =
        (options.limit.is_none() && rng.random_ratio(1, 6)).then(|| random::filter(rng, leaves, 1));
    options.keep_dictionaries = rng.random();
    options.batch_rows = *[333, 4096, 20_000].choose(rng).unwrap();
    options.batch_bytes = *[20_000, 1 << 24].choose(rng).unwrap();
    let case = format!(
        "{}: {:?} and optionally {:?} under {:?} in rows {:?}",
        file.name(),
        options.filter,
        options.optional_filter,
        options.float_rules,
        options.rows
    );

    let candidates =
        (options.rows.start as usize..options.rows.end as usize).filter(|&row| selected[row]);
    let holds = |filter: &Option<Filter>, row| {
        filter
            .as_ref()
            .is_none_or(|filter| evaluate(filter, leaves, row, options.float_rules) == Some(true))
    };
    let passes = |&row: &usize| holds(&options.filter, row) && holds(&options.optional_filter, row);
    let expected: Vec<_> =
        candidates.filter(passes).take(options.limit.unwrap_or(u64::MAX) as usize).collect();

    let (mut scan, mut found) = (file.scan(&options).expect(&case), Vec::new());
    while drive(&mut scan, bytes).expect(&case) == Step::Batch {
        let (batch, rows): (_, Vec<_>) = (scan.batch(), scan.positions().iter().collect());
        assert!((1..=options.batch_rows).contains(&batch.len()), "{case}");
        assert!(batch.len() == 1 || batch.byte_size() <= options.batch_bytes, "{case}");
        assert!(!options.prune_only || scan.positions().extent().len() == rows.len(), "{case}");
        if found.is_empty() || rng.random_ratio(1, 4) {
            assert!(
                same_rows(batch, &gathered(table, &options.projection, &rows)),
                "{case}: {:?}",
                options.projection
            );
        }
        found.extend(rows);
    }
    assert!(
        found.iter().all(|&row| selected[row] && options.rows.contains(&(row as u64))),
        "{case}"
    );
    // Leaves out the rows that the scan was free to give or not.
    found.retain(|&row| {
        holds(&options.optional_filter, row) && (!options.prune_only || holds(&options.filter, row))
    });
    let first_difference = found.iter().zip(&expected).find(|(found, expected)| found != expected);
    assert!(
        found == expected,
        "{case}: {} rows instead of {}, first {first_difference:?}",
        found.len(),
        expected.len()
    );
}

fn check_take(rng: &mut SmallRng, file: &File, bytes: &Bytes, table: &Column) {
    let most = *[4, 40].choose(rng).unwrap();
    let count = if table.is_empty() { 0 } else { rng.random_range(0..most) };
    let rows: Vec<usize> = (0..count).map(|_| rng.random_range(0..table.len())).collect();
    let projection =
        if rng.random() { Projection::All } else { random::projection(rng, table.dtype()) };
    let mut scan =
        file.take(&rows.iter().map(|&row| row as u64).collect::<Vec<_>>(), &projection).unwrap();
    assert_eq!(drive(&mut scan, bytes).unwrap(), Step::Batch);
    assert!(
        same_rows(scan.batch(), &gathered(table, &projection, &rows)),
        "{}: rows {rows:?}",
        file.name()
    );
    assert_eq!(drive(&mut scan, bytes).unwrap(), Step::End);
}

/// Holds `rounds` of random scans and takes of one file against its whole table.
pub fn check_file(rng: &mut SmallRng, name: &str, bytes: &Bytes, rounds: usize) {
    let mut options = OpenOptions::default();
    options.allow_unknown = true;
    options.read_policy =
        [ReadPolicy::MEMORY, ReadPolicy::DISK, ReadPolicy::REMOTE].choose(rng).copied();
    let file = open_supplied(bytes, name, &options).unwrap();
    let table = read_all(
        &File::open(std::sync::Arc::new(bytes.clone()), name, &options).unwrap(),
        &ScanOptions::default(),
    )
    .unwrap();
    // It keeps the arrays that its point reads have parsed.
    let mapped = super::open_mapped(bytes, &options);
    let mut paths = paths(table.dtype());
    for _ in 0..rounds {
        paths.shuffle(rng);
        for pair in paths.chunks(2).take(ROWS_PER_ROUND.div_ceil(table.len().max(1000))) {
            let leaves: Vec<_> = pair.iter().map(|path| Leaf::new(&table, path)).collect();
            for file in [&file, &file, &file, &file, &mapped] {
                check_scan(rng, file, bytes, &table, &leaves);
            }
        }
        for file in [&file, &mapped, &mapped, &mapped] {
            check_take(rng, file, bytes, &table);
        }
    }
}

#[test]
fn scans_and_takes_agree_with_decoding_everything() {
    for (index, entry) in common::corpus::entries().iter().enumerate() {
        let mut rng = SmallRng::seed_from_u64(setting("GYRE_SEED", 0) * 1000 + index as u64);
        let bytes = Bytes::from(std::fs::read(&entry.file).unwrap());
        check_file(&mut rng, &entry.name, &bytes, setting("GYRE_ROUNDS", 1) as usize);
    }
}

#[test]
fn the_same_holds_for_gyres_own_files_cut_small() {
    let mut writing = WriteOptions::default();
    writing.editions = Editions::NONE;
    (writing.layout.zone_rows, writing.layout.stripe_rows) = (100, 1500);
    for (index, entry) in common::corpus::fixtures().iter().enumerate() {
        let mut rng = SmallRng::seed_from_u64(setting("GYRE_SEED", 0) * 1000 + index as u64);
        let mut head = ScanOptions::default();
        head.rows = 0..4000;
        let table = read_all(&entry.open().unwrap(), &head).unwrap();
        writing.compact = rng.random();
        let rounds = setting("GYRE_ROUNDS", 1) as usize;
        check_file(&mut rng, &entry.name, &crate::tables::write(&table, &writing), rounds);
    }
}
