//! Giving distinct values consecutive numbers, in the order in which they first come.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::column::Column;
use crate::error::Result;

/// Where a [`Numbering`] keeps its values.
pub(super) trait Store {
    type Value: Hash + Eq + ?Sized;

    fn count(&self) -> usize;
    fn value(&self, number: u32) -> &Self::Value;
    fn add(&mut self, value: &Self::Value) -> Result<()>;
    /// The bytes that no budget has counted yet.
    fn uncounted_bytes(&self) -> usize;
}

impl<T: Hash + Eq + Copy> Store for Vec<T> {
    type Value = T;

    fn count(&self) -> usize {
        self.len()
    }

    fn value(&self, number: u32) -> &T {
        &self[number as usize]
    }

    fn add(&mut self, value: &T) -> Result<()> {
        self.push(*value);
        Ok(())
    }

    fn uncounted_bytes(&self) -> usize {
        self.capacity() * size_of::<T>()
    }
}

/// A column of strings.
impl Store for Column {
    type Value = [u8];

    fn count(&self) -> usize {
        self.len()
    }

    fn value(&self, number: u32) -> &[u8] {
        self.strings().get(number as usize)
    }

    fn add(&mut self, value: &[u8]) -> Result<()> {
        self.strings_mut()?.push(value)
    }

    fn uncounted_bytes(&self) -> usize {
        0
    }
}

pub(super) struct Numbering<S> {
    pub(super) values: S,
    table: HashTable<u32>,
    hasher: RandomState,
    /// The number of the null, which has a stand-in among the values.
    pub(super) null: Option<u32>,
}

impl<S: Store> Numbering<S> {
    pub(super) fn new(values: S) -> Self {
        Self { values, table: HashTable::new(), hasher: RandomState::default(), null: None }
    }

    #[inline]
    pub(super) fn number(&mut self, value: &S::Value) -> Result<u32> {
        let Self { values, table, hasher, .. } = self;
        let hash = hasher.hash_one(value);
        if let Some(&number) = table.find(hash, |&number| values.value(number) == value) {
            return Ok(number);
        }
        let number = values.count() as u32;
        values.add(value)?;
        table.insert_unique(hash, number, |&number| hasher.hash_one(values.value(number)));
        Ok(number)
    }

    /// The number of `value`, or that of the null if it is not valid.
    #[inline]
    pub(super) fn number_if(&mut self, is_valid: bool, value: &S::Value) -> Result<u32> {
        match self.null {
            _ if is_valid => self.number(value),
            Some(null) => Ok(null),
            None => {
                self.values.add(value)?;
                Ok(*self.null.insert(self.values.count() as u32 - 1))
            }
        }
    }

    pub(super) fn uncounted_bytes(&self) -> usize {
        self.values.uncounted_bytes() + self.table.allocation_size()
    }
}

/// An array in front of a [`Numbering`], for values that map to a small range of slots: dictionary
/// codes, near integers, and pairs of small numbers. It spares all but the first of each a hash.
#[derive(Default)]
pub(super) struct Memo(Vec<u32>);

impl Memo {
    /// About what fits the processor's cache.
    pub(super) const MOST_SLOTS: usize = 1 << 19;
    const UNKNOWN: u32 = u32::MAX;

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn forget(&mut self) {
        self.0.clear();
    }

    pub(super) fn resize(&mut self, slots: usize) {
        self.0.resize(slots, Self::UNKNOWN);
    }

    /// The number in each of `slots`. `look_up` gives it for a row whose slot is new.
    #[inline]
    pub(super) fn numbers(
        &mut self,
        slots: impl ExactSizeIterator<Item = usize>,
        mut look_up: impl FnMut(usize) -> Result<u32>,
    ) -> Result<Vec<u32>> {
        let (mut numbers, known) = (vec![0; slots.len()], &mut self.0[..]);
        for (row, (number, slot)) in numbers.iter_mut().zip(slots).enumerate() {
            if known[slot] == Self::UNKNOWN {
                known[slot] = look_up(row)?;
            }
            *number = known[slot];
        }
        Ok(numbers)
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<u32>()
    }
}

/// The number of each of `values`, with one look-up for a run of equal ones.
#[inline]
pub(super) fn numbers_by_runs<T: PartialEq>(
    values: impl ExactSizeIterator<Item = T>,
    mut look_up: impl FnMut(&T) -> Result<u32>,
) -> Result<Vec<u32>> {
    let (mut numbers, mut last, mut number) = (Vec::with_capacity(values.len()), None, 0);
    for value in values {
        if last.as_ref() != Some(&value) {
            number = look_up(&value)?;
            last = Some(value);
        }
        numbers.push(number);
    }
    Ok(numbers)
}
