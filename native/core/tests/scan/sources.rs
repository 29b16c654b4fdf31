//! Where bytes come from: devices, disks and mappings, and the memory that holds them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use gyre::write::WriteOptions;
use gyre::{
    Bytes, Comparison, DeviceMemory, ErrorKind, File, Filter, Memory, OpenOptions, Projection,
    ReadPolicy, Result, ScanOptions, SegmentBuffer, Source,
};

use super::read_all;
use crate::tables::{longs, noise, open, table, texts, write};

/// Holds a file with every bit flipped, so that only a copy through it gives the right bytes.
struct Device {
    flipped: Vec<u8>,
    copied: AtomicUsize,
}

impl DeviceMemory for Device {
    fn copy_to_host(&self, offset: usize, host: &mut [u8]) -> Result<()> {
        self.copied.fetch_add(host.len(), Relaxed);
        host.iter_mut().zip(&self.flipped[offset..]).for_each(|(host, byte)| *host = !byte);
        Ok(())
    }
}

struct OnDevice(Arc<Device>);

impl Source for OnDevice {
    fn size(&self) -> u64 {
        self.0.flipped.len() as u64
    }

    fn read(&self, range: Range<u64>, _: &Memory) -> Result<SegmentBuffer> {
        Ok(SegmentBuffer::Device(self.0.clone(), range.start as usize..range.end as usize))
    }

    fn policy(&self) -> ReadPolicy {
        ReadPolicy { cheap_gap: 1 << 20, ..ReadPolicy::REMOTE }
    }
}

#[test]
fn only_the_segments_that_are_decoded_leave_a_device() {
    let bytes = write(
        &table(
            ["a", "b", "c", "d"]
                .into_iter()
                .zip(0..)
                .map(|(name, seed)| (name, noise(seed, 10_000))),
        ),
        &WriteOptions::default(),
    );
    let device =
        Arc::new(Device { flipped: bytes.iter().map(|byte| !byte).collect(), copied: 0.into() });
    let file =
        File::open(Arc::new(OnDevice(device.clone())), "device", &OpenOptions::default()).unwrap();
    device.copied.store(0, Relaxed);

    let mut options = ScanOptions::default();
    (options.projection, options.batch_rows) = (Projection::columns(["a", "c"]), 10_000);
    let mut scan = file.scan(&options).unwrap();
    let batch = scan.next_batch().unwrap().unwrap();
    assert_eq!(
        batch.structure().fields[1].fixed().values.bytes(),
        noise(2, 10_000).fixed().values.bytes()
    );
    // One read spans the column between the two, which stays where it is.
    assert!(scan.counters().bytes >= 240_000);
    assert!((160_000..161_000).contains(&device.copied.load(Relaxed)));
}

#[test]
fn a_mapped_file_reads_alike_and_its_views_outlive_it() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, write(&noise(5, 20_000), &WriteOptions::default())).unwrap();
    for memory_map in [false, true] {
        let mut options = OpenOptions::default();
        options.memory_map = memory_map;
        let mut scan =
            File::open_path(&path, &options).unwrap().scan(&ScanOptions::default()).unwrap();
        scan.next_batch().unwrap();
        let batch = scan.take_batch();
        drop(scan);
        assert_eq!(batch.fixed().values.bytes(), noise(5, 8192).fixed().values.bytes());
    }
}

#[test]
fn a_mapped_file_keeps_no_decoded_value_between_point_reads() {
    let rows = table([
        ("runs", longs((0..60_000).map(|row| row * row / 900_000))),
        ("text", texts((0..60_000).map(|row| format!("order {} of {}", row * 7919, row % 97)))),
    ]);
    for compact in [false, true] {
        let mut options = WriteOptions::default();
        options.compact = compact;
        let file = super::open_mapped(&write(&rows, &options), &OpenOptions::default());
        // Few rows are searched for, and many make an array decode its run ends or its tokens.
        for step in [29_000, 29_000, 3, 29_000] {
            let picks: Vec<u64> = (5..60_000).step_by(step).collect();
            let mut scan = file.take(&picks, &Projection::All).unwrap();
            let batch = scan.next_batch().unwrap().unwrap();
            assert_eq!(batch.scalar(1).unwrap(), rows.scalar(5 + step).unwrap());
            let memory = scan.memory().clone();
            drop(scan);
            memory.trim();
            assert_eq!(memory.used(), 0);
        }
    }
}

#[test]
fn a_file_that_shrinks_during_a_scan_is_an_error() {
    let disk = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(disk.path(), write(&noise(6, 400_000), &WriteOptions::default())).unwrap();
    let file = File::open_path(disk.path(), &OpenOptions::default()).unwrap();
    disk.as_file().set_len(1_500_000).unwrap();
    let error = read_all(&file, &ScanOptions::default()).unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.to_string().starts_with(file.name()), "{error}");
}

#[test]
fn a_scan_stays_within_its_budget_or_says_so() {
    let pages = texts((0..300).map(|page| format!("{page:05}").repeat(20_000)));
    let mut compact = WriteOptions::default();
    compact.compact = true;
    let file = open(&write(&table([("page", pages)]), &compact));
    let mut options = ScanOptions::default();
    options.filter = Some(Filter::Contains("page".into(), b"0".to_vec()));
    options.memory_budget = 12 << 20;
    let (mut scan, mut rows) = (file.scan(&options).unwrap(), 0);
    while let Some(batch) = scan.next_batch().unwrap() {
        rows += batch.len();
    }
    assert!(rows == 300 && scan.memory().peak() <= 12 << 20);
    assert_eq!(scan.memory().used(), 0);

    options.memory_budget = 50_000;
    assert_eq!(file.scan(&options).unwrap().poll().unwrap_err().kind(), ErrorKind::OverBudget);
}

#[test]
fn a_cancelled_scan_stops() {
    let (cancel, mut options) = (Arc::new(AtomicBool::new(false)), ScanOptions::default());
    options.cancel = Some(cancel.clone());
    let mut scan =
        open(&write(&longs(0..20_000), &WriteOptions::default())).scan(&options).unwrap();
    assert!(scan.next_batch().unwrap().is_some());
    cancel.store(true, Relaxed);
    assert_eq!(scan.next_batch().unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn splits_of_any_size_tile_the_rows_evenly() {
    let bytes: Bytes = write(
        &table([("id", longs(0..100_003)), ("noise", noise(7, 100_003))]),
        &WriteOptions::default(),
    );
    let file = open(&bytes);
    for target in [1, 1000, 100_000, 300_000, u64::MAX] {
        let splits = file.splits(target);
        assert!(splits.iter().cloned().flatten().eq(0..100_003));
        let rows = |split: &Range<u64>| {
            let mut options = ScanOptions::default();
            (options.rows, options.filter) =
                (split.clone(), Some(Filter::compare("id", Comparison::NotEqual, 7)));
            read_all(&file, &options).unwrap().len()
        };
        let counts: Vec<_> = splits.iter().map(rows).collect();
        assert_eq!(counts.iter().sum::<usize>(), 100_002);
        assert!(
            target < 100_000 || counts.iter().all(|&count| count.abs_diff(counts[0]) * 10 < count),
            "{counts:?}"
        );
    }
}
