//! A scan reads no more than its query needs.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use gyre::column::Data;
use gyre::write::{LayoutOptions, WriteOptions};
use gyre::{
    Bytes, Comparison, Counters, File, Filter, Memory, OpenOptions, Projection, ReadPolicy, Result,
    ScanOptions, SegmentBuffer, Selection, Source, Step,
};

use super::open_supplied;
use crate::tables::{longs, noise, table, texts, write};

/// A disk that logs its reads.
struct Logged(Bytes, Mutex<Vec<Range<u64>>>);

impl Source for Logged {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, range: Range<u64>, memory: &Memory) -> Result<SegmentBuffer> {
        self.1.lock().unwrap().push(range.clone());
        self.0.read(range, memory)
    }

    fn policy(&self) -> ReadPolicy {
        ReadPolicy::DISK
    }
}

fn open_logged(bytes: Bytes) -> (File, Arc<Logged>) {
    let source = Arc::new(Logged(bytes, Mutex::default()));
    (File::open(source.clone(), "logged", &OpenOptions::default()).unwrap(), source)
}

/// The rows that a scan gives, and its counters, which must agree with the source's log.
fn run(bytes: &Bytes, columns: &[&str], filter: Option<Filter>) -> (usize, Counters) {
    let (file, source) = open_logged(bytes.clone());
    source.1.lock().unwrap().clear();
    let mut options = ScanOptions::default();
    (options.projection, options.filter) = (Projection::columns(columns.iter().copied()), filter);
    let (mut scan, mut rows) = (file.scan(&options).unwrap(), 0);
    while let Some(batch) = scan.next_batch().unwrap() {
        rows += batch.len();
    }
    let (log, counters) = (source.1.lock().unwrap(), scan.counters());
    assert_eq!(
        (counters.requests, counters.bytes),
        (log.len() as u64, log.iter().map(|read| read.end - read.start).sum())
    );
    (rows, counters)
}

const ROWS: usize = 1 << 19;
const STRIPE_ROWS: u64 = LayoutOptions::SCAN.stripe_rows as u64;

fn long_file() -> Bytes {
    let kinds = ["alpha", "delta", "omega"];
    let kind = texts(
        noise(1, ROWS).fixed().values.typed::<u64>().iter().map(|&bits| kinds[bits as usize % 3]),
    );
    write(
        &table([("id", longs(0..ROWS as i64)), ("kind", kind), ("noise", noise(2, ROWS))]),
        &WriteOptions::default(),
    )
}

#[test]
fn one_column_of_a_wide_file_reads_that_columns_bytes() {
    let bytes = write(
        &table((0..200).map(|index| (format!("c{index}"), noise(index, 2000)))),
        &WriteOptions::default(),
    );
    let (rows, counters) = run(&bytes, &["c77"], None);
    assert_eq!((rows, counters.requests), (2000, 1));
    assert!((16_000..16_300).contains(&counters.bytes), "{counters:?}");
}

#[test]
fn a_selective_filter_on_sorted_data_skips_the_other_zones_and_chunks() {
    let (rows, counters) =
        run(&long_file(), &["noise"], Some(Filter::compare("id", Comparison::Equal, 200_000)));
    assert_eq!((rows, counters.zones_pruned, counters.rows_decoded), (1, 63, 8192));
    assert!((8 * STRIPE_ROWS..8 * STRIPE_ROWS + 4096).contains(&counters.bytes), "{counters:?}");
}

#[test]
fn a_value_missing_from_a_dictionary_reads_no_codes() {
    let bytes = long_file();
    let search = |kind| run(&bytes, &[], Some(Filter::compare("kind", Comparison::Equal, kind)));
    let ((missing_rows, missing), (present_rows, present)) = (search("beta"), search("delta"));
    assert!(missing_rows == 0 && missing.bytes < 1024 && missing.rows_decoded == 0, "{missing:?}");
    assert!(present_rows > ROWS / 4 && present.bytes >= ROWS as u64 / 8, "{present:?}");
}

#[test]
fn counting_rows_reads_the_footer_alone() {
    let bytes = long_file();
    assert_eq!(open_logged(bytes.clone()).1.1.lock().unwrap().len(), 1);
    let (rows, counters) = run(&bytes, &[], None);
    assert_eq!((rows, counters.requests), (ROWS, 0));
    // Statistics settle these filters too.
    for (comparison, expected) in [(Comparison::GreaterOrEqual, ROWS), (Comparison::Less, 0)] {
        let (rows, counters) = run(&bytes, &[], Some(Filter::compare("id", comparison, 0)));
        assert_eq!((rows, counters.requests), (expected, 0));
    }
}

#[test]
fn a_large_footer_takes_a_second_read_and_a_small_file_no_more_than_one() {
    let wide = write(
        &table((0..3000).map(|index| (format!("c{index}"), longs([index])))),
        &WriteOptions::default(),
    );
    assert_eq!(open_logged(wide).1.1.lock().unwrap().len(), 2);
    let small = write(&table([("noise", noise(3, 1000))]), &WriteOptions::default());
    assert_eq!(run(&small, &["noise"], None).1.requests, 0);
}

#[test]
fn a_whole_scan_reads_no_byte_twice() {
    let bytes = long_file();
    for filter in [None, Some(Filter::compare("noise", Comparison::Greater, i64::MAX / 10 * 9))] {
        let (_, counters) = run(&bytes, &["id", "kind", "noise"], filter);
        assert!(counters.bytes <= bytes.len() as u64, "{counters:?}");
    }
}

#[test]
fn a_distant_scan_asks_ahead_and_a_distant_take_asks_once() {
    let bytes = write(&table([("noise", noise(4, 3 << 20))]), &WriteOptions::default());
    let file = open_supplied(&bytes, "distant", &OpenOptions::default()).unwrap();
    let rounds = |mut scan: gyre::Scan| {
        let mut rounds = Vec::new();
        loop {
            match scan.poll().unwrap() {
                Step::Need(requests) => {
                    for range in requests
                        .iter()
                        .filter(|request| request.urgent)
                        .map(|request| &request.range)
                    {
                        scan.supply(
                            range.start,
                            bytes.slice(range.start as usize..range.end as usize),
                        );
                    }
                    rounds.push(requests);
                }
                Step::Batch => {}
                Step::End => return rounds,
            }
        }
    };
    let mut with_deletes = ScanOptions::default();
    with_deletes.selection = Selection::Exclude((0..3 << 20).step_by(100).collect());
    for options in [ScanOptions::default(), with_deletes] {
        let scanned = rounds(file.scan(&options).unwrap());
        assert!(scanned.len() > 1);
        for pair in scanned.windows(2) {
            let mut urgent = pair[1].iter().filter(|request| request.urgent);
            assert!(
                urgent.all(|request| pair[0].iter().any(|earlier| earlier.range == request.range)),
                "{pair:?}"
            );
        }
    }
    assert_eq!(rounds(file.take(&[2_000_000, 5, 1_000_000], &Projection::All).unwrap()).len(), 1);
}

#[test]
fn a_local_take_reads_each_segment_once_in_small_windows() {
    let (values, mut options) = (noise(5, 2 * ROWS), WriteOptions::default());
    let expected = values.fixed().values.typed::<i64>().to_vec();
    options.layout = LayoutOptions::RANDOM_ACCESS;
    let (file, source) = open_logged(write(&table([("noise", values)]), &options));
    // Sparse, then dense, then sparse again, so that the rows in a window must grow and shrink.
    let rows: Vec<u64> = (0..300_000)
        .step_by(3001)
        .chain((300_000..600_000).step_by(3))
        .chain((600_000..2 * ROWS as u64).step_by(3001))
        .collect();
    source.1.lock().unwrap().clear();
    let (mut scan, mut taken) = (file.take(&rows, &Projection::All).unwrap(), Vec::new());
    while let Some(batch) = scan.next_batch().unwrap() {
        let Data::Struct(row) = batch.data() else { unreachable!() };
        taken.extend_from_slice(row.fields[0].fixed().values.typed::<i64>());
    }
    assert!(taken.into_iter().eq(rows.iter().map(|&row| expected[row as usize])));
    let log = source.1.lock().unwrap();
    // A read starts at a multiple of 16.
    assert!(log.windows(2).all(|pair| pair[0].end < pair[1].start + 16), "{log:?}");
    assert!(log.iter().all(|read| read.end - read.start <= 400 << 10), "{log:?}");
}
