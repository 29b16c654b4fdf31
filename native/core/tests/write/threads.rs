//! Threads change nothing but the time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gyre::write::Threads;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::random;
use super::support::*;

/// Three threads, and how often they were asked for.
#[derive(Debug, Default)]
struct Counted(AtomicUsize);

impl Threads for Counted {
    fn run(&self, work: &(dyn Fn() + Sync)) {
        self.0.fetch_add(1, Relaxed);
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(work))));
    }
}

#[test]
fn several_threads_write_the_bytes_that_one_does() {
    for seed in 2000..2040 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let (dtype, mut options) = (random::root_dtype(rng), random::any_options(rng));
        let rows = random::column(rng, &dtype, 2500);
        let (alone, threads) = (write(&rows, &options).bytes, Arc::new(Counted::default()));
        options.threads = Some(threads.clone());
        assert!(write_in_batches(&rows, &options, 600) == alone, "seed {seed}: {dtype}");
        assert!(threads.0.load(Relaxed) > 2500 / options.layout.stripe_rows);
    }
}
