//! The files that a dataset keeps open.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::error::Result;
use crate::file::File;
use crate::scan::ReadSchema;

/// One of a dataset's files, and how it is read as the dataset's rows.
#[derive(Clone)]
pub struct OpenFile {
    /// The file.
    pub file: File,
    /// Its fields are the dataset's columns. Filters and searches may name its tested ones too.
    pub schema: Arc<ReadSchema>,
}

/// Opens the dataset's file with some number. The file must have a source.
pub type Opener = Arc<dyn Fn(usize) -> Result<OpenFile> + Send + Sync>;

/// A cache that drops the file that has gone unused for longest.
pub(super) struct OpenFiles {
    capacity: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each file, and the time of its last use.
    files: HashMap<usize, (OpenFile, u64)>,
    clock: u64,
}

impl OpenFiles {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, state: Mutex::default() }
    }

    pub(super) fn get(&self, number: usize) -> Option<OpenFile> {
        let State { files, clock } = &mut *self.state.lock();
        let (file, last_used) = files.get_mut(&number)?;
        *clock += 1;
        *last_used = *clock;
        Some(file.clone())
    }

    /// Returns the number of the file that was dropped for this one.
    pub(super) fn insert(&self, number: usize, file: OpenFile) -> Option<usize> {
        let mut state = self.state.lock();
        let State { files, clock } = &mut *state;
        *clock += 1;
        files.insert(number, (file, *clock));
        if files.len() <= self.capacity {
            return None;
        }
        let (&oldest, _) = files.iter().min_by_key(|(_, (_, last_used))| *last_used)?;
        let closed_outside_the_lock = files.remove(&oldest);
        drop(state);
        closed_outside_the_lock.map(|_| oldest)
    }
}
