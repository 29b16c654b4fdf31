//! What a layout sees of a scan: the file's segments, and what it has already made from them.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use foldhash::HashMap;

use crate::error::Result;
use crate::expr::{Test, TestId};
use crate::io::SegmentStore;
use crate::memory::Memory;

/// Names something that a layout keeps in a scan's [`Segments`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CacheKey(Owner);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Layout(u64),
    LayoutAndTest(u64, TestId),
    /// All the nodes that hold the same part of a column, which take turns.
    Track(usize),
}

impl CacheKey {
    /// A key unlike any other. A layout makes one when it is parsed.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(Owner::Layout(NEXT.fetch_add(1, Relaxed)))
    }

    /// The key for what the same layout works out from `test`.
    #[must_use]
    pub fn for_test(self, test: &Test) -> Self {
        match self.0 {
            Owner::Layout(id) | Owner::LayoutAndTest(id, _) => {
                Self(Owner::LayoutAndTest(id, test.id()))
            }
            Owner::Track(_) => unreachable!("a track holds only parsed arrays"),
        }
    }

    pub(super) fn of_track(track: usize) -> Self {
        Self(Owner::Track(track))
    }
}

/// A layout's view of a file's segments during one scan. It does no I/O: a layout says what it
/// needs, and the scan comes back when that is here.
pub struct Segments {
    pub(crate) store: SegmentStore,
    /// What layouts have kept, and whether the current step has used it.
    cache: HashMap<CacheKey, (Arc<dyn Any + Send + Sync>, bool)>,
}

impl Segments {
    pub(crate) fn new(store: SegmentStore) -> Self {
        Self { store, cache: HashMap::default() }
    }

    /// The scan's budget.
    pub fn memory(&self) -> &Memory {
        self.store.memory()
    }

    /// Asks for a segment, and tells whether it is here already.
    pub fn need(&mut self, segment: u32) -> Result<bool> {
        self.store.need(segment)
    }

    /// The bytes of a segment for which [`Self::need`] was true, in host memory and checked.
    pub fn bytes(&mut self, segment: u32) -> Result<Bytes> {
        self.store.bytes(segment)
    }

    /// What was kept under `key`, if it is still here.
    pub fn recall<T: Any + Send + Sync>(&mut self, key: CacheKey) -> Option<Arc<T>> {
        let (value, is_used) = self.cache.get_mut(&key)?;
        *is_used = true;
        value.clone().downcast().ok()
    }

    /// Keeps something made from segments, until the scan has moved on from it.
    pub fn keep<T: Any + Send + Sync>(&mut self, key: CacheKey, value: T) -> Arc<T> {
        let value = Arc::new(value);
        self.cache.insert(key, (value.clone(), true));
        value
    }

    /// Ends a step of the scan, and drops what that step did not use.
    pub(crate) fn advance(&mut self) {
        self.store.advance();
        self.cache.retain(|_, (_, is_used)| std::mem::take(is_used));
    }

    /// Drops everything, at the end of a scan.
    pub(crate) fn release(&mut self) {
        self.cache.clear();
        self.store.release();
    }
}
