//! Bloom filters save reads, and never lose a row.

use gyre::Comparison::{Equal, NotEqual};
use gyre::write::{LayoutOptions, WriteOptions, Writer};
use gyre::{
    Bytes, Counters, DType, Editions, ErrorKind, File, Filter, KeySet, Kind, Literal, PType,
    Projection, ScanOptions,
};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::random;
use super::support::*;
use crate::scan::property::check_file;
use crate::tables::{noise, texts};

fn with_filters(names: &[&str], layout: LayoutOptions) -> WriteOptions {
    options(|options| {
        options.bloom_filters = names.iter().map(|&name| name.into()).collect();
        (options.layout, options.light, options.editions) = (layout, true, Editions::NONE);
    })
}

/// The number of rows that pass.
fn count(file: &File, filter: Filter) -> (usize, Counters) {
    let mut options = ScanOptions::default();
    (options.projection, options.filter) = (Projection::Fields(Vec::new()), Some(filter));
    let (mut scan, mut rows) = (file.scan(&options).unwrap(), 0);
    while let Some(batch) = scan.next_batch().unwrap() {
        rows += batch.len();
    }
    (rows, scan.counters())
}

#[test]
fn a_look_up_tests_only_the_blocks_that_hold_its_keys() {
    const ROWS: usize = 300_000;
    const BLOCK: u64 = 64 << 10;
    let numbers = noise(1, ROWS);
    let ids = numbers.fixed().values.typed::<i64>().to_vec();
    let names = structure([("name", texts(ids.iter().map(|id| format!("{id:x}"))))], true);
    let rows =
        table([("id", numbers), ("user", names), ("kind", longs(ids.iter().map(|id| id % 9)))]);
    let options = with_filters(&["id", "user.name", "kind"], LayoutOptions::SCAN);
    let file = write(&rows, &options).open();

    let name = || gyre::FieldPath(vec!["user".into(), "name".into()]);
    let (number, text) = (
        |row: usize| Literal::from(ids[row]),
        |row: usize| Literal::Bytes(format!("{:x}", ids[row]).into()),
    );
    let in_first_block = || (0..20).map(|row| row * 3000);
    let keys = KeySet::of_literals(&in_first_block().map(number).collect::<Vec<_>>()).unwrap();
    for (filter, found, blocks) in [
        (Filter::compare("id", Equal, number(70_000)), 1, 1),
        (Filter::compare("id", Equal, 5), 0, 0),
        (Filter::Compare(name(), Equal, text(200_000)), 1, 1),
        (Filter::In("id".into(), vec![number(1), number(140_000), 7.into()]), 2, 2),
        (Filter::In(name(), in_first_block().map(text).collect()), 20, 1),
        (Filter::InSet("id".into(), keys), 20, 1),
        (
            Filter::Or(vec![
                Filter::compare("id", Equal, number(0)),
                Filter::Compare(name(), Equal, text(70_000)),
            ]),
            2,
            2,
        ),
    ] {
        let case = format!("{filter:?}");
        let (rows, counters) = count(&file, filter);
        assert_eq!((rows, counters.rows_decoded), (found, blocks * BLOCK), "{case}");
    }
    let absent = count(&file, Filter::compare("id", Equal, 5)).1;
    assert!(absent.requests <= 1 && absent.bytes <= 64 << 10, "{absent:?}");
    assert_eq!(count(&file, Filter::compare("id", NotEqual, number(ROWS - 1))).0, ROWS - 1);
    let sizes = file.bloom_filters().unwrap();
    assert!(sizes["id"] < 3 * ROWS as u64 && sizes["kind"] <= 5 * 32, "{sizes:?}");
}

#[test]
fn scans_of_every_type_agree_with_decoding_everything() {
    for seed in 0..40 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        // Each block has values that the other may lack.
        let dtype = random::leaf_dtype(rng);
        let mut values = random::column(rng, &dtype, 8192);
        values.append(&random::column(rng, &dtype, 300), 0..300).unwrap();
        if *dtype.kind() != Kind::Null {
            let rows = table([("c", values)]);
            let bytes = write(&rows, &with_filters(&["c"], LayoutOptions::RANDOM_ACCESS)).bytes;
            check_file(rng, &format!("seed {seed}"), &bytes, 2);
        }
    }
}

#[test]
fn filters_that_are_stored_in_several_groups_find_every_key() {
    let rows = table([("id", noise(2, 100_000))]);
    let mut options = with_filters(&["id"], LayoutOptions::RANDOM_ACCESS);
    options.memory_budget = Some(2 << 20);
    let written = write(&rows, &options);
    assert!(written.bytes == write_in_batches(&rows, &options, 777));
    let (file, ids) = (written.open(), rows.structure().fields[0].fixed().values.typed::<i64>());
    for &id in ids.iter().step_by(1111).chain(ids.last()) {
        let (found, counters) = count(&file, Filter::compare("id", Equal, id));
        assert!(found == 1 && counters.rows_decoded <= 2 * 8192, "{id}: {counters:?}");
    }
}

#[test]
fn a_damaged_filter_is_an_error() {
    let rows = table([("id", noise(3, 1000))]);
    let mut bytes = write(&rows, &with_filters(&["id"], LayoutOptions::SCAN)).bytes.to_vec();
    // The filter comes first, before the band that was held.
    bytes[100] ^= 1;
    let file = open(&Bytes::from(bytes)).unwrap();
    let mut options = ScanOptions::default();
    options.filter = Some(Filter::compare("id", Equal, 5));
    let scanned = file.scan(&options).unwrap().next_batch().map(drop);
    for error in [scanned.unwrap_err(), file.check_indexes().unwrap_err()] {
        assert!(
            error.kind() == ErrorKind::Corrupt && error.to_string().contains("Bloom"),
            "{error}"
        );
    }
}

#[test]
fn a_filter_that_cannot_be_stored_is_refused() {
    let list = DType::required(Kind::List(DType::primitive(PType::I8, false).into()));
    let rows = table([("a.b", longs([])), ("list", column(&list, []))]);
    let start = |name, checksums| {
        let mut options = with_filters(&[name], LayoutOptions::SCAN);
        options.checksums = checksums;
        Writer::new(rows.dtype(), &options).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(start("a.b", true), Ok(()));
    assert!(start("a", true).unwrap_err().contains("\"a\", but no such column"));
    assert!(start("list", true).unwrap_err().contains("cannot hold list"));
    assert!(start("a.b", false).unwrap_err().contains("need checksums"));
}
