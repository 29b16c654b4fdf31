//! A child that is decoded whole and kept, once that is worth while.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::Node;
use crate::error::Result;
use crate::limits::SMALL_READS_OF_A_POINT_READ;

/// Given to an array that is meant to serve one point read after another. It tells whether the
/// array has come to hold decoded values, which belong to the scan that paid for them.
#[derive(Clone, Default)]
pub(crate) struct Reuse(Arc<ReuseState>);

#[derive(Default)]
struct ReuseState {
    is_spoiled: AtomicBool,
    /// Those of all the array's nodes, in the current point read.
    small_reads: AtomicUsize,
}

impl Reuse {
    pub(crate) fn is_spoiled(&self) -> bool {
        self.0.is_spoiled.load(Relaxed)
    }

    pub(crate) fn spoil(&self) {
        self.0.is_spoiled.store(true, Relaxed);
    }

    pub(crate) fn start_point_read(&self) {
        self.0.small_reads.store(0, Relaxed);
    }
}

/// A value made on first use. Its memory counts against the budget of that first user.
pub(crate) struct DecodedOnce<T> {
    value: OnceLock<T>,
    small_reads: AtomicUsize,
    reuse: Option<Reuse>,
}

impl<T> DecodedOnce<T> {
    pub(crate) fn new(node: &Node) -> Self {
        Self {
            value: OnceLock::new(),
            small_reads: AtomicUsize::new(0),
            reuse: node.reuse.cloned(),
        }
    }

    pub(crate) fn get(&self, load: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        self.reuse.iter().for_each(Reuse::spoil);
        let value = load()?;
        Ok(self.value.get_or_init(|| value))
    }

    /// Whether a read that needs little of the value should still do without it. The first few of a
    /// scan do, and many more of a point read.
    pub(crate) fn spares_small_read(&self) -> bool {
        const IN_A_SCAN: usize = 4;
        let (count, most) = match &self.reuse {
            Some(reuse) => (&reuse.0.small_reads, SMALL_READS_OF_A_POINT_READ),
            None => (&self.small_reads, IN_A_SCAN),
        };
        self.value.get().is_none() && count.fetch_add(1, Relaxed) < most
    }
}
