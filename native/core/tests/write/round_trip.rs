//! Whatever is written reads back, and the bytes depend on the rows and options alone.

use std::collections::BTreeSet;

use gyre::encoding::Encodings;
use gyre::write::{ColumnOptions, StreamWriter};
use gyre::{DType, Editions, Extension, Kind, PType, ScanOptions, TimeUnit};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::random::{self, pick};
use super::support::*;

#[test]
fn random_schemas_and_layouts_round_trip() {
    for seed in 0..150 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let (dtype, len) = (random::root_dtype(rng), pick(rng, &[0, 1, 65, 1024, 1025, 2500]));
        let rows = random::column(rng, &dtype, len);
        let written = write(&rows, &random::any_options(rng));
        assert_same(&read(&written.open()), &rows, &format!("seed {seed}"));
    }
}

#[test]
fn neither_batch_sizes_nor_what_nulls_hide_change_the_bytes() {
    for seed in 1000..1050 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let (dtype, options) = (random::root_dtype(rng), random::any_options(rng));
        let with_junk = random::column(rng, &dtype, 1300);
        let clean = column(&dtype, scalars(&with_junk));
        let batched = write_in_batches(&clean, &options, pick(rng, &[1, 13, 1000]));
        assert!(write(&with_junk, &options).bytes == batched, "seed {seed}: {dtype}");
    }
}

#[test]
fn every_encoder_round_trips_when_it_is_chosen() {
    let number = |ptype| DType::primitive(ptype, true);
    let nested =
        |kind: fn(std::sync::Arc<DType>) -> Kind| DType::optional(kind(number(PType::I32).into()));
    let mut dtypes = Vec::from(PType::ALL.map(number));
    dtypes.extend(
        [Kind::Null, Kind::Bool, Kind::Utf8, Kind::Binary, Kind::Variant].map(DType::optional),
    );
    dtypes.extend(
        [9, 38, 76].map(|precision| DType::optional(Kind::Decimal { precision, scale: 0 })),
    );
    dtypes.extend([
        Extension::timestamp(TimeUnit::Microseconds, None, true).into(),
        nested(Kind::List),
        nested(|element| Kind::FixedSizeList(element, 2)),
        nested(|value| Kind::Map {
            key: DType::required(Kind::Utf8).into(),
            value,
            keys_sorted: false,
        }),
        nested(|value| Kind::Union {
            variants: [gyre::Field::new("a", (*value).clone())].into(),
            type_ids: [4].into(),
        }),
    ]);
    let encoders: BTreeSet<_> =
        Encodings::default().ids().filter(|id| !id.ends_with(".v2")).collect();
    let rng = &mut SmallRng::seed_from_u64(2);
    let mut never_used = Vec::new();
    for &id in &encoders {
        let mut used = false;
        let options = options(|options| {
            options.editions = Editions::NONE;
            let mut column = ColumnOptions::default();
            column.encodings = vec![id.to_owned()];
            options.columns.insert("c".to_owned(), column);
        });
        let mut check = |values| {
            let rows = table([("c", values)]);
            let file = write(&rows, &options).open();
            assert_same(&read(&file), &rows, id);
            used |= encodings(&file, file.layout()).contains(id);
        };
        for dtype in &dtypes {
            let (dtype, len) =
                (dtype.with_nullable(pick(rng, &[false, true])), pick(rng, &[1, 70, 1100]));
            check(random::column(rng, &dtype, len));
        }
        // Some encodings hold only values like these.
        check(longs([7; 100]));
        check(longs(0..100));
        check(numbers(&DType::required(Kind::Decimal { precision: 9, scale: 2 }), 0..100i64));
        check(column(
            &number(PType::I64),
            (0..100)
                .map(|row| if row % 2 == 0 { gyre::Scalar::Int(7) } else { gyre::Scalar::Null }),
        ));
        never_used.extend((!used).then_some(id));
    }
    assert_eq!(never_used, [""; 0]);
}

#[test]
fn batches_with_dictionaries_give_the_same_file() {
    let rng = &mut SmallRng::seed_from_u64(3);
    let words =
        strings(Kind::Utf8, (0..20_000).map(|_| pick(rng, &["north", "south-south-west", ""])));
    let rows = table([("word", words)]);
    let first = write(&rows, &options(|_| {}));

    let mut scan_options = ScanOptions::default();
    scan_options.keep_dictionaries = true;
    let mut scan = first.open().scan(&scan_options).unwrap();
    let mut second = Vec::new();
    let mut writer = StreamWriter::new(&mut second, rows.dtype(), &options(|_| {})).unwrap();
    while let Some(batch) = scan.next_batch().unwrap() {
        assert!(matches!(batch.structure().fields[0].data(), gyre::column::Data::Dictionary(_)));
        writer.write(batch).unwrap();
    }
    writer.finish().unwrap();
    assert!(first.bytes == second);
}

#[test]
fn metadata_and_the_version_are_stored() {
    let options = options(|options| {
        options.metadata =
            (0..15).map(|index| (format!("{index:é<30}"), vec![7; index * 9000])).collect();
    });
    let file = write(&table([("a", longs(0..3))]), &options).open();
    let stored = file.metadata().iter().map(|(key, value)| (key.clone(), value.to_vec()));
    assert!(options.metadata == stored.collect());
    assert_eq!(file.gyre_version(), Some(env!("CARGO_PKG_VERSION")));
}

#[test]
fn no_altered_byte_changes_a_value() {
    let rows =
        table([("a", longs((0..40).map(|row| row * row))), ("b", strings(Kind::Utf8, ["x"; 40]))]);
    let bytes = write(&rows, &options(|options| options.layout.zone_rows = 16)).bytes;
    let mut refused = 0;
    for at in 0..bytes.len() {
        let mut altered = bytes.to_vec();
        altered[at] ^= 4;
        let scanned = open(&altered.into()).and_then(|file| {
            let mut scan = file.scan(&ScanOptions::default())?;
            scan.next_batch()?.inspect(|batch| assert_same(batch, &rows, &format!("byte {at}")));
            Ok(())
        });
        refused += usize::from(scanned.is_err());
    }
    assert!(refused > bytes.len() / 2);
}
