//! A damaged file gives rows or a clear error, and with Gyre's checksums never a wrong row.

use std::sync::Arc;

use gyre::write::WriteOptions;
use gyre::{
    Bytes, Column, ErrorKind, FieldPath, File, Filter, OpenOptions, Projection, Result, ScanOptions,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::property::same_rows;
use super::tables::{longs, noise, open, table, texts, write};
use super::{read_all, setting};
use crate::common;

/// Reads a bounded part of the file in each way that there is.
fn exercise(bytes: Vec<u8>) -> Result<()> {
    let mut opening = OpenOptions::default();
    opening.allow_unknown = true;
    let file = File::open(Arc::new(Bytes::from(bytes)), "damaged", &opening)?;
    let mut options = ScanOptions::default();
    (options.rows, options.memory_budget) = (0..3000, 1 << 28);
    for filtered in [false, true] {
        let columns = 0..file.dtype().fields().map_or(0, <[_]>::len).min(40);
        options.filter = filtered.then(|| {
            Filter::Or(
                columns.map(|position| Filter::IsNull(FieldPath::from([position]))).collect(),
            )
        });
        let mut scan = file.scan(&options)?;
        while scan.next_batch()?.is_some() {}
    }
    let last = file.row_count().saturating_sub(1);
    file.take(&[last, last / 2][..last.min(2) as usize], &Projection::All)?.next_batch().map(drop)
}

fn damaged(rng: &mut SmallRng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.random_range(1..4) {
        // Half of the changes land near the end, where the structure is.
        let reach = if rng.random() { bytes.len() } else { bytes.len().min(3000) };
        let at = bytes.len() - 1 - rng.random_range(0..reach);
        bytes[at] = *[bytes[at] ^ 1 << rng.random_range(0..8), 0, 0xff, 0x7f, rng.random()]
            .choose(rng)
            .unwrap();
    }
    bytes
}

#[test]
fn altered_files_give_rows_or_an_error_that_names_them() {
    let mut failures = 0;
    for (index, entry) in common::corpus::entries().iter().enumerate() {
        let (original, mut rng) = (
            std::fs::read(&entry.file).unwrap(),
            SmallRng::seed_from_u64(setting("GYRE_SEED", 0) * 1000 + index as u64),
        );
        for round in 0..setting("GYRE_ROUNDS", 3) {
            let bytes = damaged(&mut rng, &original);
            let outcome = std::panic::catch_unwind(|| {
                exercise(bytes).err().map(|error| (error.kind(), error.to_string()))
            });
            let Ok(outcome) = outcome else { panic!("{} panicked in round {round}", entry.name) };
            if let Some((kind, message)) = outcome {
                let is_typed = matches!(
                    kind,
                    ErrorKind::Corrupt | ErrorKind::Unsupported | ErrorKind::OverBudget
                ) || message.contains("no dtype");
                assert!(
                    is_typed && message.starts_with("damaged: "),
                    "{} in round {round}: {kind:?} {message}",
                    entry.name
                );
                failures += 1;
            }
        }
    }
    assert!(failures > 0);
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
            exercise(original[..len].to_vec()).unwrap_err().kind(),
            ErrorKind::Corrupt,
            "{len} bytes"
        );
    }
}
