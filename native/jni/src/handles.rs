//! The table that stands between Java's numbers and native objects.
//!
//! A handle is an index and a generation, so a stale one never reaches a newer object. A call
//! clones its entry and lets go of the table; closing removes the entry and never waits, and the
//! object is dropped by whichever of the two ends last.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::{Mutex, RwLock};
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

use crate::guard::{Failure, Result};

struct Entry {
    object: Arc<dyn Any + Send + Sync>,
    /// Set on closing, to end a long call in flight.
    cancel: Option<Arc<AtomicBool>>,
}

static TABLE: LazyLock<RwLock<SlotMap<DefaultKey, Entry>>> = LazyLock::new(RwLock::default);

pub fn insert(object: impl Any + Send + Sync) -> i64 {
    insert_cancellable(object, None)
}

pub fn insert_cancellable(object: impl Any + Send + Sync, cancel: Option<Arc<AtomicBool>>) -> i64 {
    let entry = Entry { object: Arc::new(object), cancel };
    TABLE.write().insert(entry).data().as_ffi() as i64
}

/// `None` for a number that the table never hands out.
fn key(handle: i64) -> Option<DefaultKey> {
    let key = KeyData::from_ffi(handle as u64);
    (key.as_ffi() == handle as u64).then(|| key.into())
}

/// The object of a live handle, if it is a `T`.
pub fn find<T: Any + Send + Sync>(handle: i64) -> Result<Option<Arc<T>>> {
    let key = key(handle).ok_or_else(|| Failure::argument(format!("{handle} is not a handle")))?;
    let object = TABLE.read().get(key).map(|entry| entry.object.clone());
    let object =
        object.ok_or(Failure::Closed("the file, scan, writer, aggregator or key set is closed"))?;
    Ok(object.downcast().ok())
}

pub fn get<T: Any + Send + Sync>(handle: i64) -> Result<Arc<T>> {
    find(handle)?.ok_or_else(|| Failure::argument("the handle is for another kind of object"))
}

pub fn close(handle: i64) {
    // Its own statement, so that the object is dropped after the table's lock.
    let removed = key(handle).and_then(|key| TABLE.write().remove(key));
    if let Some(Entry { cancel: Some(cancel), .. }) = removed {
        cancel.store(true, Ordering::Relaxed);
    }
}

pub fn live() -> usize {
    TABLE.read().len()
}

/// State that one call at a time may change. An error or a panic may leave it half changed, so the
/// first one drops it, and with it its memory.
pub struct Exclusive<T>(Mutex<Option<Box<T>>>);

impl<T> Exclusive<T> {
    pub fn new(state: T) -> Self {
        Self(Mutex::new(Some(Box::new(state))))
    }

    pub fn with<R>(&self, call: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let mut slot = self.0.lock();
        let mut state = slot.take().ok_or(Failure::Closed("the scan or writer failed earlier"))?;
        let result = call(&mut state)?;
        *slot = Some(state);
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn an_object_outlives_its_handle_only_while_a_call_holds_it() {
        let witness = Arc::new(());
        let handle = insert(witness.clone());
        let in_flight = get::<Arc<()>>(handle).unwrap();
        close(handle);
        assert!(matches!(get::<Arc<()>>(handle), Err(Failure::Closed(_))));
        assert_eq!(Arc::strong_count(&witness), 2);
        drop(in_flight);
        assert_eq!(Arc::strong_count(&witness), 1);
    }

    #[test]
    fn a_panic_frees_the_state_and_fails_later_calls() {
        let witness = Arc::new(());
        let state = Exclusive::new(witness.clone());
        catch_unwind(AssertUnwindSafe(|| state.with::<()>(|_| panic!("half done")))).unwrap_err();
        assert_eq!(Arc::strong_count(&witness), 1);
        assert!(matches!(state.with(|_| Ok(())), Err(Failure::Closed(_))));
    }
}
