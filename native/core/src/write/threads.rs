//! Encoding several columns at once, on threads of the caller's.

use std::cmp::Reverse;
use std::fmt;

use parking_lot::Mutex;

use super::chunks::Chunks;
use super::tree::{Context, Node};
use crate::error::Result;

/// Threads that a writer may borrow. The file has the same bytes with any number of them.
///
/// ```
/// #[derive(Debug)]
/// struct Scoped(usize);
///
/// impl gyre::write::Threads for Scoped {
///     fn run(&self, work: &(dyn Fn() + Sync)) {
///         std::thread::scope(|scope| (0..self.0).for_each(|_| drop(scope.spawn(work))));
///     }
/// }
/// ```
pub trait Threads: fmt::Debug + Send + Sync {
    /// Calls `work` on any number of threads, and returns once all those calls have. Each call takes
    /// columns off a common list until none is left.
    fn run(&self, work: &(dyn Fn() + Sync));
}

/// Encodes the chunks that wait in each column.
pub(super) fn encode_waiting(root: &mut Node, context: &mut Context) -> Result<()> {
    let threads = context.threads.clone();
    let target = context.target();
    if let Some(threads) = threads {
        let mut columns: Vec<&mut Chunks> = Vec::new();
        root.for_each_column(&mut |chunks, _| {
            columns.push(chunks);
            Ok(())
        })?;
        // The longest work starts first, so that the threads end together.
        columns.sort_by_cached_key(|chunks| Reverse(chunks.waiting_bytes()));
        let (columns, failures) = (Mutex::new(columns.into_iter()), Mutex::new(Vec::new()));
        let next = || columns.lock().next();
        threads.run(&|| {
            while let Some(chunks) = next() {
                if let Err(error) = chunks.encode_waiting(&target) {
                    failures.lock().push((chunks.column, error));
                }
            }
        });
        if let Some((column, error)) =
            failures.into_inner().into_iter().min_by_key(|failure| failure.0)
        {
            // Passing it up the tree gives the error its column's name.
            let mut error = Some(error);
            return root.for_each_column(&mut |chunks, _| {
                error.take_if(|_| chunks.column == column).map_or(Ok(()), Err)
            });
        }
    }
    root.for_each_column(&mut |chunks, _| chunks.encode_waiting(&target))
}
