//! A child that is decoded whole and kept, once that is worth while.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::Result;

/// A value made on first use. Its memory counts against the budget of that first user.
pub(super) struct Whole<T> {
    value: OnceLock<T>,
    small_reads: AtomicUsize,
}

impl<T> Whole<T> {
    pub(super) fn new() -> Self {
        Self { value: OnceLock::new(), small_reads: AtomicUsize::new(0) }
    }

    pub(super) fn get(&self, load: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let value = load()?;
        Ok(self.value.get_or_init(|| value))
    }

    /// Whether a read that needs little of the value should still do without it. The first few do,
    /// as a point read parses an array, uses it once and drops it.
    pub(super) fn spares_small_read(&self) -> bool {
        self.value.get().is_none() && self.small_reads.fetch_add(1, Relaxed) < 4
    }
}
