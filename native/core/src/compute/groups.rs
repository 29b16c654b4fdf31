//! Finding each row's group. Every key numbers its own values, and the numbers are then paired off
//! from the left, so that no row is ever copied or hashed whole.

use super::key::Key;
use super::numbering::{Memo, Numbering, numbers_by_runs};
use super::values::Values;
use crate::dtype::DType;
use crate::error::Result;
use crate::memory::Memory;

/// The group of each row of a batch.
pub(super) enum GroupIds {
    /// All rows are in this one.
    Same(u32),
    Each(Vec<u32>),
}

impl GroupIds {
    #[inline]
    pub(super) fn get(&self, row: usize) -> usize {
        match self {
            Self::Same(id) => *id as usize,
            Self::Each(ids) => ids[row] as usize,
        }
    }
}

/// Values, and the position in them of each group's.
pub(super) type KeyOfGroups = (Values<'static>, Vec<u32>);

pub(super) struct Groups {
    keys: Vec<Key>,
    /// One for each key after the first.
    pairings: Vec<Pairing>,
}

/// Numbers the pairs of a group so far and the value of one more key.
struct Pairing {
    pairs: Numbering<Vec<(u32, u32)>>,
    memo: Memo,
    /// The bits of a slot that hold the right number.
    shift: u32,
}

impl Groups {
    pub(super) fn new<'a>(keys: impl Iterator<Item = &'a DType>, memory: &Memory) -> Result<Self> {
        let keys = keys.map(|dtype| Key::new(dtype, memory)).collect::<Result<Vec<_>>>()?;
        let pairing =
            |_| Pairing { pairs: Numbering::new(Vec::new()), memo: Memo::default(), shift: 0 };
        Ok(Self { pairings: (1..keys.len()).map(pairing).collect(), keys })
    }

    /// With no keys there is always one.
    pub(super) fn count(&self) -> usize {
        match self.pairings.last() {
            Some(last) => last.pairs.values.len(),
            None => self.keys.first().map_or(1, Key::count),
        }
    }

    pub(super) fn uncounted_bytes(&self) -> usize {
        let pairings = self.pairings.iter().map(|p| p.pairs.uncounted_bytes() + p.memo.bytes());
        self.keys.iter().map(Key::uncounted_bytes).chain(pairings).sum()
    }

    pub(super) fn string_bytes(&self) -> usize {
        self.keys.iter().map(Key::string_bytes).sum()
    }

    /// Finds or adds the groups of `len` rows, which is not zero.
    pub(super) fn assign(&mut self, values: &[&Values], len: usize) -> Result<GroupIds> {
        let mut keys = self.keys.iter_mut().zip(values);
        let Some((first, values)) = keys.next() else { return Ok(GroupIds::Same(0)) };
        let (mut ids, mut count) = (first.numbers(values, len)?, first.count());
        for ((key, values), pairing) in keys.zip(&mut self.pairings) {
            let numbers = key.numbers(values, len)?;
            ids = pairing.numbers((&ids, count), (&numbers, key.count()))?;
            count = pairing.pairs.values.len();
        }
        let is_same = ids[0] == ids[len - 1] && ids.iter().all(|&id| id == ids[0]);
        Ok(if is_same { GroupIds::Same(ids[0]) } else { GroupIds::Each(ids) })
    }

    /// The keys of the `wanted` groups.
    pub(super) fn into_keys(mut self, wanted: &[u32]) -> Vec<KeyOfGroups> {
        let (mut ids, mut found) = (wanted.to_vec(), Vec::new());
        while let Some(key) = self.keys.pop() {
            let numbers;
            (ids, numbers) = match self.pairings.pop() {
                Some(pairing) => ids.iter().map(|&id| pairing.pairs.values[id as usize]).unzip(),
                None => (Vec::new(), ids),
            };
            found.push((key.into_values(), numbers));
        }
        found.reverse();
        found
    }
}

impl Pairing {
    /// Each side is its rows' numbers, and how many numbers there are.
    fn numbers(&mut self, left: (&[u32], usize), right: (&[u32], usize)) -> Result<Vec<u32>> {
        let Self { pairs, memo, .. } = self;
        let (rows, shift) = (left.0.iter().zip(right.0), right.1.next_power_of_two().ilog2());
        let slots = left.1 << shift;
        if slots > Memo::MOST_SLOTS {
            return numbers_by_runs(rows.map(|(&l, &r)| (l, r)), |pair| pairs.number(pair));
        }
        if std::mem::replace(&mut self.shift, shift) != shift {
            memo.forget();
        }
        memo.resize(slots.max(memo.len()));
        let slots = rows.map(|(left, right)| (left << shift | right) as usize);
        memo.numbers(slots, |row| pairs.number(&(left.0[row], right.0[row])))
    }
}
