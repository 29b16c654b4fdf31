use std::sync::atomic::Ordering::Relaxed;

use gyre::Scalar;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Sample, of_tables, rows_of};
use crate::scan::setting;
use crate::tables::{longs, table, texts};

#[test]
fn takes_equal_a_scan_on_many_threads_over_a_small_cache() {
    for seed in 0..setting("GYRE_ROUNDS", 8) {
        let sample = Sample::random(&mut SmallRng::seed_from_u64(seed), 2);
        let count = sample.rows.len() as u64;
        assert_eq!(sample.dataset.row_count(), count);
        let take = |thread: u64| {
            let mut rng = SmallRng::seed_from_u64(thread);
            for len in [0, 1, 40, 2 * count].map(|len| len * count.min(1)) {
                let indices: Vec<_> = (0..len).map(|_| rng.random_range(0..count)).collect();
                let mut cursor = sample.dataset.take(&indices).unwrap();
                assert_eq!(
                    (sample.next(&mut cursor), sample.next(&mut cursor)),
                    (Some(indices), None)
                );
            }
        };
        std::thread::scope(|scope| {
            (0..3).for_each(|thread| drop(scope.spawn(move || take(thread))))
        });
    }
}

#[test]
fn the_cache_keeps_as_many_files_as_it_may_and_no_more() {
    let openings = |open_files| {
        let sample = (0..)
            .map(|seed| Sample::random(&mut SmallRng::seed_from_u64(seed), open_files))
            .filter(|sample| !sample.rows.is_empty())
            .find(|sample| sample.id(0) < 1000 && sample.id(sample.rows.len() as u64 - 1) >= 1000)
            .unwrap();
        for index in [0, sample.rows.len() as u64 - 1].repeat(3) {
            sample.next(&mut sample.dataset.take(&[index]).unwrap());
        }
        sample.opened.load(Relaxed)
    };
    assert_eq!((openings(2), openings(1)), (2, 6));
}

#[test]
fn files_are_read_by_the_names_of_the_first_and_bad_requests_say_why() {
    let first = table([("id", longs(0..2)), ("text", texts(["a", "b"]))]);
    let second = table([("text", texts(["c"])), ("id", longs(2..3))]);
    let tables = [first, second, table([("id", longs(3..4))])];
    let (dataset, open) = of_tables(&tables, Some(&["text"])).unwrap();
    let take = |indices: &[u64]| {
        let rows = dataset
            .take(indices)
            .and_then(|mut take| Ok(take.next_batch(&open, drop)?.map(rows_of)));
        rows.map_err(|error| error.to_string())
    };
    let text = |text: &str| vec![Scalar::Utf8(text.into())];
    assert_eq!(take(&[2, 0]), Ok(Some(vec![text("c"), text("a")])));
    assert_eq!(take(&[4]).unwrap_err(), "the dataset has no row 4 among 4");
    let lacking = take(&[3]).unwrap_err();
    assert!(lacking.starts_with("file 2: ") && lacking.contains("\"text\""), "{lacking}");
    let unknown = of_tables(&tables, Some(&["name"])).err().unwrap();
    assert_eq!(unknown.to_string(), "file 0: there is no column \"name\"");
    let changed = dataset.admit(0, open(1).unwrap()).unwrap_err();
    assert_eq!(changed.to_string(), "file 1: it has 1 rows, but had 2 when the dataset was made");
}
