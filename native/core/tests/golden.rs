//! Files that earlier versions of Gyre wrote still read as the tables that they were given.

use gyre::Comparison::Greater;
use gyre::{Filter, ScanOptions};

use crate::common::{Table, compare, corpus};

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
