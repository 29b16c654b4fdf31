//! Point reads that are finer than a segment.

use std::ops::Range;

use gyre::layout::LayoutNode;
use gyre::write::WriteOptions;
use gyre::{Bytes, Column, DType, ErrorKind, File, Kind, PType, Projection, Result, Scalar};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::common::corpus;
use crate::tables::{column, longs, map, noise, open, strings, table, texts, write};

/// The rows, and the bytes that were read for them.
fn take(file: &File, rows: &[u64]) -> Result<(Vec<Scalar>, u64)> {
    let mut scan = file.take(rows, &Projection::All)?;
    let batch = scan.next_batch()?.expect("a take has a batch");
    let rows = (0..rows.len()).map(|row| batch.scalar(row)).collect::<Result<_>>()?;
    Ok((rows, scan.counters().bytes))
}

fn scalars(column: &Column, rows: &[u64]) -> Vec<Scalar> {
    rows.iter().map(|&row| column.scalar(row as usize).unwrap()).collect()
}

fn first_segment(layout: &LayoutNode) -> Range<u64> {
    let own = layout.byte_ranges().unwrap().first().cloned();
    own.unwrap_or_else(|| first_segment(layout.children().unwrap()[0].1))
}

/// Columns whose large buffers are plain, packed, split or coded, each with its encoding.
fn large_columns(rng: &mut SmallRng) -> Vec<(&'static str, Column)> {
    let floats = DType::optional(Kind::List(DType::primitive(PType::F32, false).into()));
    let mut vector = |row| match row % 50 {
        0 => Scalar::Null,
        _ => Scalar::List((0..90 + row % 20).map(|_| Scalar::F32(rng.random())).collect()),
    };
    let vectors = column(&floats, (0..1000).map(&mut vector));
    let mut blob = |row| Vec::from_iter((0..row % 9 * 200).map(|_| rng.random::<u8>()));
    let blobs = strings(Kind::Binary, (0..600).map(&mut blob));
    let words = texts((0..20_000).map(|_| format!("{0} and {0:x}", rng.random::<u32>())));
    vec![
        ("vortex.primitive", noise(1, 50_000)),
        ("fastlanes.bitpacked", longs((0..100_000).map(|_| rng.random_range(0..1 << 29)))),
        ("vortex.list", vectors),
        ("vortex.varbin", blobs),
        ("vortex.fsst", words),
    ]
}

#[test]
fn a_take_reads_a_few_pages_of_a_large_segment() {
    let rng = &mut SmallRng::seed_from_u64(1);
    for (encoding, values) in large_columns(rng) {
        let mut options = WriteOptions::default();
        options.light = true;
        options.columns.entry(String::new()).or_default().encodings =
            Vec::from_iter((encoding == "vortex.fsst").then(|| encoding.to_owned()));
        let bytes = write(&values, &options);
        for file in [open(&bytes), map(&bytes)] {
            let last = values.len() as u64 - 1;
            let (first, read) = take(&file, &[last / 2]).unwrap();
            assert_eq!(first, scalars(&values, &[last / 2]));
            assert!(0 < read && read < bytes.len() as u64 / 8, "{encoding}: {read} bytes");
            for count in [1, 2, 10, 300] {
                let mut rows: Vec<_> = (0..count).map(|_| rng.random_range(0..last)).collect();
                rows.extend([rows[0] + 1, 0, last]);
                assert_eq!(take(&file, &rows).unwrap().0, scalars(&values, &rows), "{encoding}");
            }
        }
    }
}

#[test]
fn no_flipped_bit_changes_what_a_take_gives() {
    let rng = &mut SmallRng::seed_from_u64(2);
    let blobs = strings(Kind::Binary, (0..50).map(|_| rng.random::<[u8; 2000]>()));
    // The second column is too small for pages, and the third pushes both out of the file's tail.
    let filler = strings(Kind::Binary, (0..50).map(|_| rng.random::<[u8; 1400]>()));
    let rows = table([("blob", blobs), ("id", noise(3, 50)), ("filler", filler)]);
    let (original, wanted) = (write(&rows, &WriteOptions::default()), [3, 30, 49]);
    let (file, expected) = (open(&original), scalars(&rows, &wanted));
    let columns = file.layout().children().unwrap();
    let [blobs, ids] = [0, 1].map(|at| first_segment(columns[at].1));
    let (sparse, table_and_tree) = (blobs.clone().step_by(997), blobs.end - 500..blobs.end);
    let (mut refused, mut unaffected) = (0, 0);
    for at in sparse.chain(table_and_tree).chain(ids.step_by(50)) {
        let mut bytes = original.to_vec();
        bytes[at as usize] ^= 1 << (at % 8);
        let file = if at % 7 == 0 { map(&bytes) } else { open(&bytes.into()) };
        // The second take may use what the first has left with the file.
        for taken in [take(&file, &wanted), take(&file, &wanted)] {
            match taken {
                Ok((rows, _)) if rows == expected => unaffected += 1,
                Err(error) if error.kind() == ErrorKind::Corrupt => refused += 1,
                _ => panic!("byte {at} was misread"),
            }
        }
    }
    assert!(refused > 1000 && unaffected > 100, "{refused}, {unaffected}");
}

#[test]
fn a_mapped_file_without_checksums_for_pages_is_checked_by_the_segment() {
    let entries = corpus::golden();
    let entry =
        entries.iter().find(|entry| entry.name.contains("0.1.0/float_zones.oldest")).unwrap();
    let original = Bytes::from(std::fs::read(&entry.file).unwrap());
    let (file, mut flipped) = (open(&original), 0);
    assert!(take(&map(&original), &[0]).is_ok());
    for (_, column) in file.layout().children().unwrap() {
        let mut bytes = original.to_vec();
        bytes[first_segment(column).start as usize] ^= 1;
        let error = take(&map(&bytes), &[0]).unwrap_err();
        assert!(error.to_string().ends_with("do not match their checksum"), "{error}");
        flipped += 1;
    }
    assert!(flipped > 1);
}

#[test]
fn the_checksums_of_pages_add_a_thousandth_to_a_file() {
    let added = |rows: usize| {
        let mut unchecked = WriteOptions::default();
        unchecked.checksums = false;
        let size = |options: &WriteOptions| write(&noise(4, rows), options).len();
        size(&WriteOptions::default()) - size(&unchecked)
    };
    assert_eq!(added(3000), added(3));
    let for_pages = added(100_000) - added(3);
    assert!((780..820).contains(&for_pages), "{for_pages} bytes for 800,000");
}

#[test]
fn a_table_of_embeddings_is_written_for_point_reads_unless_it_is_compact() {
    let rng = &mut SmallRng::seed_from_u64(5);
    let encodings = |rng: &mut SmallRng, levels: u32, compact: bool| {
        let floats = DType::required(Kind::List(DType::primitive(PType::F32, false).into()));
        let mut number = |_| Scalar::F32((rng.random_range(0..levels) as f32).sqrt());
        let vectors = (0..300).map(|_| Scalar::List((0..64).map(&mut number).collect()));
        let captions = (0..300).map(|row| format!("a dog and {row} cats on {} mats", row % 7));
        let mut options = WriteOptions::default();
        options.compact = compact;
        let rows = table([("vector", column(&floats, vectors)), ("caption", texts(captions))]);
        let file = open(&write(&rows, &options));
        let columns = file.layout().children().unwrap();
        let [vectors, captions] =
            [0, 1].map(|at| file.stored_array(columns[at].1).unwrap().unwrap());
        (&*vectors.children[0].id == "vortex.primitive", &*captions.id == "vortex.zstd")
    };
    assert_eq!(encodings(rng, 1 << 24, false), (true, false));
    assert_eq!(encodings(rng, 1 << 24, true), (false, true));
    assert_eq!(encodings(rng, 16, false), (false, false));
}
