//! The shapes that presets, editions and per-column options give.

use std::collections::BTreeSet;

use gyre::column::Data;
use gyre::layout::LayoutNode;
use gyre::write::{ColumnOptions, Composer, LayoutOptions, WriteOptions};
use gyre::{Column, DType, Editions, IdKind, Kind, LayoutTree, Memory, PType, Projection, Scalar};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::random::{self, pick};
use super::support::*;

/// The flat layouts that hold the rows of a column, in order.
fn chunks(node: &LayoutNode) -> Vec<&LayoutNode> {
    match &*node.id().unwrap() {
        "vortex.flat" => vec![node],
        "vortex.dict" => chunks(children(node)[1]),
        _ => children(node).into_iter().flat_map(chunks).collect(),
    }
}

fn chunk_rows(node: &LayoutNode) -> Vec<usize> {
    chunks(node).into_iter().map(LayoutNode::rows).collect()
}

fn words(
    rng: &mut SmallRng,
    rows: usize,
    distinct: impl Fn(usize) -> std::ops::Range<u64>,
) -> Column {
    let word =
        |row| format!("{:x}", rng.random_range(distinct(row)).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    strings(Kind::Utf8, (0..rows).map(word))
}

#[test]
fn columns_meet_at_each_stripe_and_a_bands_bytes_lie_together_by_column() {
    let rng = &mut SmallRng::seed_from_u64(1);
    let text = words(rng, 10_000, |_| 0..u64::MAX);
    let rows = table([("id", longs(0..10_000)), ("text", text), ("flag", longs([1; 10_000]))]);
    let options = options(|options| {
        (options.layout.stripe_rows, options.layout.chunk_bytes) = (4096, 32 << 10);
        options.layout.band_bytes = 140 << 10;
    });
    let file = write(&rows, &options).open();
    assert_eq!(file.band_ends(), [8192, 10_000]);
    assert_eq!(chunk_rows(data_of(&file, 0)), [2048, 2048, 2048, 2048, 1808]);
    assert_eq!(chunk_rows(data_of(&file, 1)), [[1024; 9].as_slice(), &[784]].concat());

    let mut segments = Vec::new();
    for column in 0..3 {
        let mut start = 0;
        for chunk in chunks(data_of(&file, column)) {
            segments.push((chunk.byte_ranges().unwrap()[0].start, (start / 8192, column, start)));
            start += chunk.rows();
        }
    }
    segments.sort();
    assert!(segments.is_sorted_by_key(|&(_, place)| place));
}

#[test]
fn one_embedding_costs_at_most_64_kib_with_the_random_access_preset() {
    const ROWS: usize = 200;
    let rng = &mut SmallRng::seed_from_u64(2);
    let element = DType::primitive(PType::F32, false);
    for kind in
        [Kind::List(element.clone().into()), Kind::FixedSizeList(element.clone().into(), 768)]
    {
        let mut vectors = Column::new(&DType::required(kind), &Memory::unlimited());
        let floats = numbers(&element, (0..ROWS * 768).map(|_| rng.random::<f32>() - 0.5));
        match vectors.data_mut().unwrap() {
            Data::FixedList(list) => (list.len, *list.elements) = (ROWS, floats),
            Data::List(list) => {
                list.offsets.extend_lengths([768; ROWS].into_iter()).unwrap();
                *list.elements = floats;
            }
            _ => unreachable!(),
        }
        let rows = table([("id", longs(0..ROWS as i64)), ("vector", vectors)]);
        let file =
            write(&rows, &options(|options| options.layout = LayoutOptions::RANDOM_ACCESS)).open();
        for row in [0, 77, 150] {
            let mut scan = file.take(&[row as u64], &Projection::default()).unwrap();
            assert_same(
                scan.next_batch().unwrap().unwrap(),
                &slice(&rows, row..row + 1),
                "one row",
            );
            assert!((3072..=64 << 10).contains(&scan.counters().bytes), "{:?}", scan.counters());
        }
    }
}

#[test]
fn dictionaries_are_shared_only_while_they_pay() {
    const ROWS: usize = 24_000;
    let rng = &mut SmallRng::seed_from_u64(3);
    let prices: Vec<f64> = (0..300).map(|_| rng.random()).collect();
    let rows = table([
        ("few", words(rng, ROWS, |_| 0..50)),
        ("distinct", words(rng, ROWS, |_| 0..u64::MAX)),
        ("turning", words(rng, ROWS, |row| if row < 6000 { 0..50 } else { 0..u64::MAX })),
        (
            "drifting",
            words(rng, ROWS, |row| row as u64 / 4000 * 300..row as u64 / 4000 * 300 + 300),
        ),
        (
            "prices",
            numbers(&DType::primitive(PType::F64, false), (0..ROWS).map(|_| pick(rng, &prices))),
        ),
        ("dense", longs((0..ROWS).map(|_| rng.random_range(0..64)))),
    ]);
    let options = options(|options| {
        (options.layout.stripe_rows, options.layout.dictionary_bytes) = (2000, 13_000)
    });
    let file = write(&rows, &options).open();
    assert_same(&read(&file), &rows, "dictionaries");
    let shared = |column| {
        Vec::from_iter(
            nodes(data_of(&file, column), "vortex.dict").into_iter().map(LayoutNode::rows),
        )
    };
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(shared),
        [&[ROWS][..], &[], &[6000], &[8000; 3], &[ROWS], &[]]
    );
}

#[test]
fn floats_with_more_values_than_16_bits_can_number_share_a_dictionary() {
    const ROWS: usize = 400_000;
    let rng = &mut SmallRng::seed_from_u64(5);
    let readings: Vec<f64> = (0..100_000).map(|_| rng.random()).collect();
    let values = (0..ROWS).map(|_| pick(rng, &readings));
    let rows = table([("reading", numbers(&DType::primitive(PType::F64, false), values))]);
    let written = write(&rows, &options(|_| {}));
    assert_same(&read(&written.open()), &rows, "readings");
    assert!(written.bytes.len() < ROWS * 17 / 8 + 8 * readings.len(), "{}", written.bytes.len());
}

#[test]
fn only_light_files_and_those_for_point_reads_go_without_pco() {
    let rng = &mut SmallRng::seed_from_u64(6);
    let rows = table([("c", longs((0..3000).map(|_| 1000 * rng.random_range(0..1 << 20))))]);
    let has_pco = |change: fn(&mut gyre::write::WriteOptions)| {
        let file = write(&rows, &options(change)).open();
        encodings(&file, file.layout()).contains("vortex.pco")
    };
    assert!(has_pco(|_| {}));
    assert!(!has_pco(|options| options.light = true));
    assert!(!has_pco(|options| options.layout = LayoutOptions::RANDOM_ACCESS));
    assert!(has_pco(|options| (options.light, options.compact) = (true, true)));
}

#[test]
fn per_column_options_apply_to_their_column_alone() {
    let rng = &mut SmallRng::seed_from_u64(4);
    let skewed = longs((0..2500).map(|_| (rng.random::<f64>().powi(9) * 1e6) as i64));
    let rows = table(
        ["plain", "chunked", "compact", "chosen"].map(|name| (name, slice(&skewed, 0..2500))),
    );
    let options = options(|options| {
        (options.layout.stripe_rows, options.light) = (2048, true);
        let mut set = |name: &str, change: fn(&mut ColumnOptions)| {
            change(options.columns.entry(name.to_owned()).or_default())
        };
        set("chunked", |column| column.chunk_rows = Some(1000));
        set("compact", |column| column.compact = Some(true));
        set("chosen", |column| column.encodings = vec!["vortex.zstd".to_owned()]);
    });
    let file = write(&rows, &options).open();
    assert_same(&read(&file), &rows, "options");
    assert_eq!(chunk_rows(data_of(&file, 0)), [2048, 452]);
    assert_eq!(chunk_rows(data_of(&file, 1)), [1000, 1000, 500]);
    let uses =
        |id| [0, 1, 2, 3].map(|column| encodings(&file, data_of(&file, column)).contains(id));
    assert_eq!(uses("vortex.pco"), [false, false, true, false]);
    assert_eq!(uses("vortex.zstd"), [false, false, false, true]);
}

#[test]
fn the_oldest_edition_gets_only_its_own_ids_and_shapes() {
    let rng = &mut SmallRng::seed_from_u64(5);
    let editions = Editions::named(["core2025.05.0"]).unwrap();
    let x = numbers(&DType::primitive(PType::I64, true), 0..9000i64);
    let mut point = structure([("x", x)], true);
    point.set_valid(5, false);
    let words = column(
        &DType::optional(Kind::Utf8),
        (0..9000).map(|_| {
            pick(rng, &[Scalar::Null, Scalar::Utf8("north".into()), Scalar::Utf8("south".into())])
        }),
    );
    let list = DType::optional(Kind::List(DType::optional(Kind::Utf8).into()));
    let rows = table([
        ("id", longs(0..9000)),
        ("point", point),
        ("word", words),
        ("list", random::column(rng, &list, 9000)),
    ]);
    let file = write(
        &rows,
        &options(|options| (options.editions, options.compact) = (editions.clone(), true)),
    )
    .open();
    assert_same(&read(&file), &rows, "oldest");

    let ids: Vec<_> =
        children(file.layout()).iter().map(|node| node.id().unwrap().to_string()).collect();
    assert_eq!(ids, ["vortex.stats", "vortex.flat", "vortex.stats", "vortex.flat"]);
    let used: BTreeSet<_> = encodings(&file, file.layout());
    assert_eq!(Editions::oldest_holding(used.iter().map(|id| (IdKind::Encoding, &**id))), editions);
}

#[test]
fn a_composed_layout_may_have_a_segment_of_its_own() {
    let (rows, mut bytes, mut options) = (longs([1, 2, 3]), Vec::new(), WriteOptions::default());
    options.editions = Editions::NONE;
    let mut composer = Composer::new(&mut bytes, rows.dtype(), &options).unwrap();
    let mut root = LayoutTree::new("test.noted", 3, vec![composer.write_column(&rows).unwrap()]);
    root.segments.push(composer.write_segment(b"a note", 256).unwrap());
    composer.finish(root).unwrap();

    let ranges = open(&bytes.clone().into()).unwrap().layout().byte_ranges().unwrap();
    assert_eq!(&bytes[ranges[0].start as usize..ranges[0].end as usize], b"a note");
    assert_eq!(ranges[0].start % 256, 0);
}

#[test]
fn small_chunks_of_text_follow_a_change_in_the_text() {
    let rng = &mut SmallRng::seed_from_u64(4);
    let mut lines = |alphabet: &[u8]| -> Vec<Vec<u8>> {
        let words: Vec<Vec<u8>> =
            (0..40).map(|_| (0..7).map(|_| pick(rng, alphabet)).collect()).collect();
        (0..12_000).map(|_| (0..6).flat_map(|_| pick(rng, &words)).collect()).collect()
    };
    let parts = [lines(b"abcdefghijklm"), lines(b"0123456789")];
    let size = |lines: &[Vec<u8>]| {
        let rows = table([("text", strings(Kind::Binary, lines))]);
        let written =
            write(&rows, &options(|options| options.layout = LayoutOptions::RANDOM_ACCESS));
        assert_same(&read(&written.open()), &rows, "text");
        written.bytes.len()
    };
    let (apart, together) = (size(&parts[0]) + size(&parts[1]), size(&parts.concat()));
    assert!(apart < 2 * 12_000 * 42 / 2, "{apart}");
    assert!(together < apart / 20 * 21, "{together} and {apart}");
}
