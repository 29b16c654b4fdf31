//! What a decoder works out from a test, kept while the same test comes for block after block.

use parking_lot::Mutex;

use crate::error::Result;
use crate::expr::{Test, TestId};

/// A small value that is cheap to clone, and the test that it was made for.
pub(crate) struct ForLastTest<T>(Mutex<Option<(TestId, T)>>);

impl<T> Default for ForLastTest<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> ForLastTest<T> {
    pub(crate) fn get(&self, test: &Test, make: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some((_, value)) = self.0.lock().as_ref().filter(|(id, _)| *id == test.id()) {
            return Ok(value.clone());
        }
        let value = make()?;
        *self.0.lock() = Some((test.id(), value.clone()));
        Ok(value)
    }
}
