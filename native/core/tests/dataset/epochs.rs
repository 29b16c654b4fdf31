use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gyre::Comparison::GreaterOrEqual;
use gyre::dataset::{CursorStep, Dataset, DatasetFile, SampleOptions, Shuffle};
use gyre::write::WriteOptions;
use gyre::{Bytes, File, Filter, Memory, OpenOptions, ReadPolicy, SegmentBuffer, Source};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Sample, of_tables};
use crate::scan::setting;
use crate::tables::{longs, noise, table, write};

/// The batches that are left, each with the position after it.
fn batches(sample: &Sample, options: &SampleOptions) -> Vec<(Vec<u64>, u64)> {
    let mut cursor = sample.dataset.sample(options).unwrap();
    std::iter::from_fn(|| Some((sample.next(&mut cursor)?, cursor.position()))).collect()
}

fn indices(batches: &[(Vec<u64>, u64)]) -> Vec<u64> {
    batches.iter().flat_map(|(indices, _)| indices).copied().collect()
}

#[test]
fn shards_give_each_passing_row_once_and_resume_anywhere() {
    for seed in 0..setting("GYRE_ROUNDS", 24) {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let (sample, mut options) = (Sample::random(rng, 3), SampleOptions::default());
        options.shuffle = [Shuffle::Rows, Shuffle::Blocks, Shuffle::None][seed as usize % 3];
        (options.seed, options.shards) = (seed, rng.random_range(1..4));
        options.block_rows = [None, Some(50), Some(64)][rng.random_range(0..3)];
        (options.window_blocks, options.batch_rows) = (3, rng.random_range(20..200));
        let least_id = if rng.random() { rng.random_range(0..2000) } else { 0 };
        options.filter = (least_id > 0).then(|| Filter::compare("id", GreaterOrEqual, least_id));
        let (mut seen, count) = (Vec::new(), sample.rows.len() as u64);
        for shard in 0..options.shards {
            (options.shard, options.position) = (shard, 0);
            let all = batches(&sample, &options);
            assert!(all.iter().rev().skip(1).all(|(rows, _)| rows.len() == options.batch_rows));
            if least_id == 0 {
                assert!((indices(&all).len() as u64).abs_diff(count / options.shards) <= 1);
            }
            if !all.is_empty() {
                let done = rng.random_range(0..all.len());
                options.position = all[done].1;
                let mut resumed = options.clone();
                resumed.batch_rows = 77;
                assert_eq!(
                    indices(&batches(&sample, &resumed)),
                    indices(&all[done + 1..]),
                    "{seed}"
                );
            }
            seen.extend(indices(&all));
        }
        if options.shuffle != Shuffle::None {
            seen.sort_unstable();
        }
        let passing = (0..count).filter(|&index| sample.id(index) >= least_id.into());
        assert_eq!(seen, passing.collect::<Vec<_>>(), "seed {seed}");
    }
}

/// Saved positions refer to these orders.
#[test]
fn an_order_is_fixed_by_its_seed_and_epoch() {
    let (dataset, open) = of_tables(&[table([("id", longs(0..1000))])], None).unwrap();
    let first = |shuffle, seed, epoch| {
        let mut options = SampleOptions::default();
        (options.shuffle, options.seed, options.epoch) = (shuffle, seed, epoch);
        (options.batch_rows, options.block_rows, options.window_blocks) = (5, Some(100), 2);
        let mut cursor = dataset.sample(&options).unwrap();
        // A helper on another thread may run any of the reads.
        std::thread::scope(|scope| {
            let open = &open;
            let start = |reads: gyre::dataset::Reads| drop(scope.spawn(move || reads.help(open)));
            cursor.next_batch(open, start).unwrap();
        });
        cursor.indices().to_vec()
    };
    assert_eq!(
        [first(Shuffle::Rows, 7, 0), first(Shuffle::Blocks, 7, 0)],
        [[509, 9, 699, 501, 875], [646, 607, 662, 627, 134]]
    );
    for shuffle in [Shuffle::Rows, Shuffle::Blocks] {
        assert_ne!(first(shuffle, 7, 0), first(shuffle, 7, 1));
        assert_ne!(first(shuffle, 7, 1), first(shuffle, 8, 0));
    }
}

#[test]
fn an_epoch_of_a_trillion_rows_starts_at_once_and_reads_ahead() {
    let file = DatasetFile { rows: 1 << 40, bytes: 1 << 50, ..DatasetFile::default() };
    let dataset = Dataset::new(table([("id", longs([]))]).dtype().clone(), vec![file], 1).unwrap();
    let mut options = SampleOptions::default();
    options.position = 1 << 39;
    let mut cursor = dataset.sample(&options).unwrap();
    let steps = std::iter::from_fn(|| cursor.poll().ok());
    assert_eq!(steps.take_while(|step| matches!(step, CursorStep::Start(_))).count(), 3);
}

struct Counted(Bytes, Arc<AtomicU64>);

impl Source for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, range: std::ops::Range<u64>, memory: &Memory) -> gyre::Result<SegmentBuffer> {
        self.1.fetch_add(range.end - range.start, Relaxed);
        self.0.read(range, memory)
    }

    fn policy(&self) -> ReadPolicy {
        ReadPolicy::REMOTE
    }
}

#[test]
fn a_shuffle_of_blocks_reads_a_file_about_once() {
    let rows = table([("a", noise(1, 300_000)), ("b", noise(2, 300_000))]);
    let (bytes, read) = (write(&rows, &WriteOptions::default()), Arc::new(AtomicU64::new(0)));
    let source = Arc::new(Counted(bytes.clone(), read.clone()));
    let open = move |_| File::open(source.clone(), "counted", &OpenOptions::default());
    let (dataset, open) = Dataset::of_files(1, open, None, 1).unwrap();
    let mut options = SampleOptions::default();
    (options.shuffle, options.batch_rows) = (Shuffle::Blocks, 10_000);
    let (mut cursor, mut count) = (dataset.sample(&options).unwrap(), 0);
    while let Some(batch) = cursor.next_batch(&open, drop).unwrap() {
        count += batch.len();
    }
    let ratio = read.load(Relaxed) as f64 / bytes.len() as f64;
    assert!(count == rows.len() && ratio < 1.05, "{count} rows, {ratio}");
}
