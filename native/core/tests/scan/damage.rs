//! A damaged file gives rows or a clear error, and with Gyre's checksums never a wrong row.

use std::sync::Arc;

use gyre::layout::LayoutNode;
use gyre::write::WriteOptions;
use gyre::{Bytes, Column, ErrorKind, File, OpenOptions, ScanOptions};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::property::same_rows;
use super::{read_all, setting};
use crate::common::corpus;
use crate::common::damage::damaged;
use crate::common::exercise::read_every_way;
use crate::tables::{longs, noise, open, table, texts, write};

#[test]
fn altered_files_give_rows_or_an_error_that_names_them() {
    let (mut read, mut refused) = (0, 0);
    let mut rng = SmallRng::seed_from_u64(setting("GYRE_SEED", 0));
    corpus::check_each(&[corpus::entries(), corpus::golden()].concat(), |entry| {
        let original = std::fs::read(&entry.file).unwrap();
        for _ in 0..setting("GYRE_ROUNDS", 3) {
            match read_every_way(damaged(&mut rng, &original).into(), 2100) {
                Ok(()) => read += 1,
                Err(_) => refused += 1,
            }
        }
        Ok(())
    });
    assert!(read > 0 && refused > 0, "{read} were read and {refused} refused");
}

fn sample() -> Column {
    table([
        ("id", longs(0..50)),
        ("noise", noise(1, 50)),
        ("text", texts((0..50).map(|row| format!("row {row}")))),
    ])
}

#[test]
fn checksums_let_no_changed_byte_change_a_row() {
    let (expected, original) = (sample(), write(&sample(), &WriteOptions::default()));
    for at in 0..original.len() {
        let mut bytes = original.to_vec();
        bytes[at] ^= 1 << (at % 8);
        let file = File::open(Arc::new(Bytes::from(bytes)), "damaged", &OpenOptions::default());
        if let Ok(table) = file.and_then(|file| read_all(&file, &ScanOptions::default())) {
            assert!(table.dtype() == expected.dtype() && same_rows(&table, &expected), "byte {at}");
        }
    }
}

#[test]
fn checksums_refuse_a_change_to_any_byte_of_any_segment() {
    let mut options = WriteOptions::default();
    (options.compact, options.layout.zone_rows, options.layout.stripe_rows) = (true, 10, 20);
    let original = write(&sample(), &options);
    let file = open(&original);
    let (mut nodes, mut changed) = (vec![(Vec::new(), file.layout())], 0);
    while let Some((path, node)) = nodes.pop() {
        for at in node.byte_ranges().unwrap().into_iter().flatten() {
            let mut bytes = original.to_vec();
            bytes[at as usize] ^= 1 << (at % 8);
            let file = open(&bytes.into());
            let child = |node, &index: &usize| LayoutNode::children(node).unwrap()[index].1;
            let node = path.iter().fold(file.layout(), child);
            let error = file.read_node(node, 0..1).unwrap_err();
            assert!(error.to_string().ends_with("do not match their checksum"), "{at}: {error}");
            changed += 1;
        }
        let children = node.children().unwrap().into_iter().enumerate();
        nodes.extend(children.map(|(index, (_, child))| ([&path[..], &[index]].concat(), child)));
    }
    assert!(changed > 1000, "{changed}");
}

#[test]
fn damage_is_reported_with_its_file_column_and_segment() {
    let mut bytes = write(&sample(), &WriteOptions::default()).to_vec();
    let value = noise(1, 1).fixed().values.bytes().to_vec();
    let at = bytes.windows(8).position(|window| window == value).unwrap();
    bytes[at] ^= 1;
    let error = read_all(&open(&bytes.into()), &ScanOptions::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
    assert_eq!(
        error.to_string(),
        "test.vortex: column \"noise\": segment 1: the bytes do not match their checksum"
    );
}

#[test]
fn no_truncation_opens() {
    let original = write(&sample(), &WriteOptions::default());
    for len in 0..original.len() {
        assert_eq!(
            read_every_way(original.slice(..len), 50).unwrap_err().kind(),
            ErrorKind::Corrupt,
            "{len} bytes"
        );
    }
}
