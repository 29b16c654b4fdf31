//! Files that the reference wrote read as the tables that it was given.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, Float64Array, Int32Array, ListArray, RecordBatch, StringArray};
use gyre::arrow::{Exporter, Importer, StringLayout};
use gyre::encoding::Encodings;
use gyre::{Memory, ScanOptions};

use crate::common::{Table, compare, corpus};

#[test]
fn every_file_equals_its_expected_table() {
    // The second way cuts batches off the encodings' blocks, and takes the other paths for strings.
    let mut coded = ScanOptions::default();
    (coded.keep_dictionaries, coded.batch_rows) = (true, 1500);
    corpus::check_each(&corpus::entries(), |entry| {
        let (file, expected) = (entry.open()?, entry.expected_table());
        assert_eq!((file.row_count() as usize, expected.rows()), (entry.rows, entry.rows));
        compare::tables(&Table::read(&file)?, &expected)?;
        let views = Table::scan(&file, &coded, StringLayout::Views);
        views
            .and_then(|views| compare::tables(&views, &expected))
            .map_err(|e| format!("views: {e}"))?;

        let stored = file.metadata().iter().map(|(key, value)| (&**key, hex::encode(value)));
        let listed = expected.schema.metadata.iter().filter_map(|(key, value)| {
            Some((key.strip_prefix("corpus.metadata.")?, value.clone()))
        });
        stored.eq(listed).then_some(()).ok_or_else(|| "the user metadata differs".into())
    });
}

#[test]
fn every_fixture_table_comes_back_from_columns_unchanged() {
    corpus::check_each(&corpus::fixtures(), |entry| {
        let expected = entry.expected_table();
        let importer = Importer::with_extensions(
            &expected.schema,
            gyre::arrow::ForeignExtensions::Kept,
            &Memory::unlimited(),
        )
        .unwrap();
        assert_eq!(importer.dtype(), entry.open()?.dtype());
        let mut exporter = Exporter::new(importer.dtype(), StringLayout::Views).unwrap();
        let halves = expected.batches.iter().flat_map(|batch| {
            let (rows, cut) = (batch.num_rows(), batch.num_rows() / 3);
            [batch.slice(0, cut), batch.slice(cut, rows - cut)]
        });
        let batches = halves.map(|half| exporter.export(importer.import(&half).unwrap()).unwrap());
        let batches = batches.collect();
        compare::tables(&Table { schema: exporter.schema().clone(), batches }, &expected)
    });
}

#[test]
fn the_fixtures_cover_every_encoding_and_layout() {
    let fixtures = corpus::fixtures();
    let encodings: BTreeSet<_> = fixtures.iter().flat_map(|entry| &entry.encodings).collect();
    let built_in = Encodings::default();
    let unused = built_in.ids().filter(|&id| !encodings.contains(&id.to_owned()));
    // No release of the reference writes it.
    assert_eq!(unused.collect::<Vec<_>>(), ["fastlanes.bitpacked.v2"]);

    let layouts: BTreeSet<_> = fixtures.iter().flat_map(|entry| &entry.layouts).collect();
    let all = ["chunked", "dict", "flat", "indexed", "list", "stats", "struct", "zoned"];
    assert_eq!(Vec::from_iter(layouts), all.map(|name| format!("vortex.{name}")).each_ref());
}

#[test]
fn the_comparison_sees_small_differences() {
    let table = |name: &str, array: ArrayRef, nullable| {
        let batch = RecordBatch::try_from_iter_with_nullable([(name, array, nullable)]).unwrap();
        Table { schema: batch.schema(), batches: vec![batch] }
    };
    let float = |value: f64| Arc::new(Float64Array::from(vec![value])) as ArrayRef;
    let list = |row| Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([row])) as ArrayRef;
    let tables = [
        table("a", float(0.0), true),
        table("b", float(0.0), true),
        table("a", float(0.0), false),
        table("a", float(-0.0), true),
        table("a", float(f64::NAN), true),
        table("a", float(f64::from_bits(f64::NAN.to_bits() + 1)), true),
        table("a", Arc::new(Int32Array::from(vec![0])), true),
        table("a", Arc::new(Int32Array::from(vec![0, 0])), true),
        table("a", Arc::new(StringArray::from(vec![""])), true),
        table("a", Arc::new(StringArray::new_null(1)), true),
        table("a", list(None), true),
        table("a", list(Some(vec![])), true),
        table("a", list(Some(vec![None])), true),
        table("a", list(Some(vec![Some(0)])), true),
    ];
    for (i, left) in tables.iter().enumerate() {
        for (j, right) in tables.iter().enumerate() {
            assert_eq!(compare::tables(left, right).is_ok(), i == j, "tables {i} and {j}");
        }
    }
}
