//! Converting on several cores.

use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::mpsc;
use std::thread::{self, Builder};

use anyhow::Result;
use gyre::Column;
use gyre::write::Threads;

/// As much as a main thread has, for the deepest types.
const STACK_BYTES: usize = 8 << 20;

/// About the most bytes that are read before the writer wants them. The reader needs a stripe's
/// worth of work to keep a core busy while the last columns of another are encoded.
const READ_AHEAD_BYTES: usize = 32 << 20;

/// This many threads, the caller's included, for the time of each call.
#[derive(Debug)]
pub struct Scoped(pub NonZeroUsize);

impl Threads for Scoped {
    fn run(&self, work: &(dyn Fn() + Sync)) {
        thread::scope(|scope| {
            // If the system has no more threads, those that there are do all the work.
            let spawn = |_| Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            (1..self.0.get()).map_while(spawn).for_each(drop);
            work();
        });
    }
}

/// Passes `batches` to `write` on another thread, and goes on reading meanwhile. The error is the
/// one that doing both in turn would give.
pub fn read_ahead(
    mut batches: impl Iterator<Item = Result<Column>>,
    mut write: impl FnMut(Column) -> Result<()> + Send,
) -> Result<()> {
    let ((to_writer, from_reader), (to_reader, written)) =
        (mpsc::channel::<Column>(), mpsc::channel());
    thread::scope(|scope| {
        let writer = Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
            from_reader.into_iter().try_for_each(|batch| {
                let bytes = batch.byte_size();
                write(batch)?;
                anyhow::Ok(to_reader.send(bytes)?)
            })
        })?;
        let mut ahead = 0;
        let read = batches.try_for_each(|batch| {
            let batch = batch?;
            ahead += batch.byte_size();
            // These fail only after the writer has, whose error then comes first.
            to_writer.send(batch)?;
            while ahead > READ_AHEAD_BYTES {
                ahead -= written.recv()?;
            }
            Ok(())
        });
        drop(to_writer);
        writer.join().unwrap_or_else(|panic| resume_unwind(panic)).and(read)
    })
}
