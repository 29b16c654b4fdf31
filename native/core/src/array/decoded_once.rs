//! A child that is decoded whole and kept, once that is worth while.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::Node;
use crate::error::Result;

/// Given to an array that is meant to serve one point read after another. It tells whether the
/// array has come to hold decoded values, which belong to the scan that paid for them.
#[derive(Clone, Default)]
pub(crate) struct Reuse(Arc<AtomicBool>);

impl Reuse {
    pub(crate) fn is_spoiled(&self) -> bool {
        self.0.load(Relaxed)
    }

    pub(crate) fn spoil(&self) {
        self.0.store(true, Relaxed);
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

    /// Whether a read that needs little of the value should still do without it. Point reads do,
    /// and the first few of any other scan.
    pub(crate) fn spares_small_read(&self) -> bool {
        self.value.get().is_none()
            && (self.reuse.is_some() || self.small_reads.fetch_add(1, Relaxed) < 4)
    }
}
