//! A damaged file gives rows or a clear error, and with Gyre's checksums never a wrong row.

use std::sync::Arc;

use gyre::layout::LayoutNode;
use gyre::write::WriteOptions;
use gyre::{
    Bytes, Column, Comparison, ErrorKind, File, Filter, OpenOptions, Projection, RowSet,
    ScanOptions, Selection,
};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::property::same_rows;
use super::{read_all, setting};
use crate::common::corpus;
use crate::common::damage::damaged;
use crate::common::exercise::read_every_way;
use crate::tables::{longs, map, noise, open, table, texts, write};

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
fn a_point_read_of_a_mapped_file_leaves_nothing_unchecked_for_later_scans() {
    let words = (0..3000).map(|row| format!("{:x}", 0x9e37_79b9_7f4a_7c15 / (1 + row * 7 % 40u64)));
    let mut options = WriteOptions::default();
    (options.layout.zone_rows, options.layout.stripe_rows) = (100, 1000);
    let original = write(&table([("text", texts(words))]), &options);
    let (mut filtered, mut point_read) = (ScanOptions::default(), ScanOptions::default());
    filtered.filter = Some(Filter::compare("text", Comparison::Greater, "3"));
    point_read.filter = filtered.filter.clone();
    point_read.selection = Selection::Include(RowSet::from_iter([0, 2999]));

    let (file, mut roles) = (open(&original), Vec::new());
    let mut nodes = vec![(String::new(), file.layout())];
    while let Some((role, node)) = nodes.pop() {
        nodes.extend(node.children().unwrap());
        if role != "values" && role != "zones" {
            continue;
        }
        for at in node.byte_ranges().unwrap().into_iter().flatten().step_by(5) {
            let mut bytes = original.to_vec();
            bytes[at as usize] ^= 1;
            let file = map(&bytes);
            drop(file.take(&[0], &Projection::All).unwrap().next_batch());
            drop(read_all(&file, &point_read));
            let error = read_all(&file, &filtered).expect_err(&role);
            assert!(error.to_string().ends_with("do not match their checksum"), "{error}");
        }
        roles.push(role);
    }
    assert_eq!(roles, ["zones", "values"]);
}

#[test]
fn no_damage_to_the_end_of_a_file_switches_its_checksums_off() {
    let mut options = WriteOptions::default();
    let plain = write(&sample(), &options).to_vec();
    options.metadata = ["a", "z"].map(|key| (key.into(), key.repeat(40).into())).into();
    let released = corpus::golden().into_iter().map(|entry| std::fs::read(entry.file).unwrap());
    let released = released.min_by_key(Vec::len).unwrap();
    for original in [plain, write(&sample(), &options).to_vec(), released] {
        let expected = open(&original.clone().into());
        let postscript_len =
            u16::from_le_bytes(*original[original.len() - 6..].first_chunk().unwrap());
        let postscript = original.len() - 8 - usize::from(postscript_len)..original.len();
        for (at, byte) in postscript.flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
            let mut bytes = original.clone();
            bytes[at] = byte;
            if let Ok(file) = File::open(Arc::new(Bytes::from(bytes)), "", &OpenOptions::default())
            {
                assert!(file.gyre_version().is_some(), "byte {at} set to {byte}");
                assert_eq!(file.metadata(), expected.metadata(), "byte {at} set to {byte}");
            }
        }
    }
}

#[test]
fn lost_checksums_are_found_beyond_the_first_read_and_when_they_are_damaged_too() {
    let mut options = WriteOptions::default();
    options.metadata.insert("large".into(), vec![7; 100_000]);
    let original = write(&sample(), &options);
    let find = |part: &[u8]| original.windows(part.len()).rposition(|at| at == part).unwrap();
    let (key, entry) = (find(b"gyre.checksums"), find(env!("CARGO_PKG_VERSION").as_bytes()));
    let mut bytes = original.to_vec();
    [key, entry + 10].into_iter().for_each(|at| bytes[at] ^= 1);
    let error = File::open(Arc::new(Bytes::from(bytes)), "f", &OpenOptions::default()).err();
    assert_eq!(
        error.unwrap().to_string(),
        "f: footer: the entry that locates the checksums is damaged"
    );
    for at in original.len() - 400..original.len() {
        let mut bytes = original.to_vec();
        bytes[at] = 0;
        let file = File::open(Arc::new(Bytes::from(bytes)), "f", &OpenOptions::default());
        assert!(file.is_err() || file.is_ok_and(|file| file.gyre_version().is_some()), "{at}");
    }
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
