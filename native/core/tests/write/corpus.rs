//! Every expected table of the corpus, written in both modes and read back.

use gyre::arrow::Importer;
use gyre::write::{StreamWriter, Writer};
use gyre::{Editions, Memory};

use super::support::{open, options};
use crate::common::{Table, compare, corpus};

fn round_trip_all(compact: bool) {
    let mut entries = corpus::entries();
    entries.sort_by(|one, other| one.expected.cmp(&other.expected));
    entries.dedup_by(|one, other| one.expected == other.expected);
    corpus::check_each(&entries, |entry| {
        let expected = entry.expected_table();
        let importer = Importer::with_extensions(
            &expected.schema,
            gyre::arrow::ForeignExtensions::Kept,
            &Memory::unlimited(),
        )
        .unwrap();
        let mut options = options(|options| options.compact = compact);
        if Writer::new(importer.dtype(), &options).is_err() {
            options.editions = Editions::NONE;
        }
        let write = || {
            let mut bytes = Vec::new();
            let mut writer = StreamWriter::new(&mut bytes, importer.dtype(), &options)?;
            expected.batches.iter().try_for_each(|batch| writer.write(&importer.import(batch)?))?;
            writer.finish()?;
            open(&bytes.into())
        };
        compare::tables(&Table::read(&write().map_err(|error| error.to_string())?)?, &expected)
    });
}

#[test]
fn expected_tables_round_trip() {
    round_trip_all(false);
}

#[test]
fn expected_tables_round_trip_when_compact() {
    round_trip_all(true);
}
