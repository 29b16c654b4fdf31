//! Files that earlier versions of Gyre wrote still read as the tables that they were given.

use gyre::Comparison::{Equal, Greater};
use gyre::{Filter, Literal, Scalar, ScanOptions};

use crate::common::{Table, compare, corpus};
use crate::scan::read_all;

#[test]
fn every_golden_file_equals_its_table_and_passes_its_checksums() {
    corpus::check_each(&corpus::golden(), |entry| {
        let file = entry.open()?;
        let version = file.gyre_version().expect("the file has checksums");
        assert!(entry.name.starts_with(&format!("{version}/")), "it was written by {version}");
        compare::tables(&Table::read(&file)?, &entry.expected_table())
    });
}

#[test]
fn golden_zone_maps_of_both_kinds_prune_and_lose_no_row() {
    let mut entries = corpus::golden();
    entries.retain(|entry| entry.name.contains("float_zones"));
    assert_eq!(entries.len(), 2);
    corpus::check_each(&entries, |entry| {
        // The column holds the numbers up to 57,420, in eight zones.
        let mut options = ScanOptions::default();
        options.filter = Some(Filter::compare("row", Greater, 50_000));
        let (mut scan, mut rows) = (entry.open()?.scan(&options).unwrap(), 0);
        while let Some(batch) = scan.next_batch().unwrap() {
            rows += batch.len();
        }
        assert_eq!((rows, scan.counters().zones_pruned), (7420, 6));
        Ok(())
    });
}

#[test]
fn golden_bloom_filters_hold_every_value_and_rule_others_out() {
    let mut entries = corpus::golden();
    entries.retain(|entry| entry.name.contains(".bloom."));
    assert_eq!(entries.len(), 2);
    corpus::check_each(&entries, |entry| {
        let file = entry.open()?;
        let table = read_all(&file, &ScanOptions::default()).unwrap();
        let matching = |column: &str, value: Literal| {
            let mut options = ScanOptions::default();
            options.filter = Some(Filter::compare(column, Equal, value));
            let mut scan = file.scan(&options).unwrap();
            (scan.next_batch().unwrap().is_some(), scan.counters().rows_decoded)
        };
        let filtered = file.bloom_filters().unwrap();
        let columns = table.dtype().fields().unwrap().iter().zip(&table.structure().fields);
        for (field, values) in columns.filter(|(field, _)| filtered.contains_key(&*field.name)) {
            for row in (0..values.len()).step_by(values.len() / 50) {
                let value = match values.scalar(row).unwrap() {
                    Scalar::Int(value) => Literal::Int(value),
                    Scalar::F64(value) => value.into(),
                    Scalar::Utf8(text) => Literal::Bytes(text.into()),
                    _ => continue,
                };
                assert!(matching(&field.name, value).0, "{} lost row {row}", field.name);
            }
        }
        if entry.name.contains("penguins") {
            assert_eq!(matching("Body Mass (g)", 4001.into()), (false, 0));
        }
        Ok(())
    });
}
