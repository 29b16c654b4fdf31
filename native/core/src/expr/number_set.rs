//! Many numbers to look values up among.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashSet;

use super::key;
use super::sieve::Sieve;
use crate::bitmap::Bitmap;
use crate::column::Fixed;
use crate::dtype::PType;
use crate::error::Result;
use crate::kernel::compare::test_each;
use crate::kernel::{Lane, with_lane};
use crate::limits::KEYS;
use crate::memory::{Memory, Reservation};
use crate::scalar::i256;

/// A bitmap serves if it takes no more than this many bits for each key, or the least size. A hash
/// table takes about half as many, and is several times slower.
const BITS_PER_KEY: u64 = 256;
const LEAST_BITS: u64 = 1 << 20;

/// A set of [keys](super::Condition::Keys), indexed for look-ups and sorted for pruning. Its memory
/// counts against the process's budget.
pub struct NumberSet {
    /// The keys that fit 64 bits, in order.
    narrow: Vec<i64>,
    index: Index,
    /// The others, in order and hashed.
    wide: Vec<i256>,
    wide_index: HashSet<i256>,
    _reservation: Reservation,
}

enum Index {
    Bitmap(Distances),
    Hashed(Sieve, HashSet<i64>),
}

/// A bit for each distance from the least key.
struct Distances {
    least: i64,
    /// A distance whose bit is clear, and stands for all the numbers outside the set's bounds.
    beyond: u64,
    words: Vec<u64>,
}

impl Distances {
    #[inline]
    fn contains(&self, key: i64) -> bool {
        let distance = (key.wrapping_sub(self.least) as u64).min(self.beyond);
        self.words[(distance / 64) as usize] >> (distance % 64) & 1 == 1
    }
}

impl NumberSet {
    /// The set of `keys`, which come in any order and may repeat.
    pub fn new(keys: impl IntoIterator<Item = i256>) -> Result<Self> {
        let (mut narrow, mut wide) = (Vec::new(), Vec::new());
        for key in keys {
            match narrowed(key) {
                Some(key) => narrow.push(key),
                None => wide.push(key),
            }
        }
        KEYS.check(narrow.len() + wide.len())?;
        let (narrow, wide) = (sorted(narrow), sorted(wide));
        let least = narrow.first().copied().unwrap_or(0);
        let greatest_distance = narrow.last().map_or(0, |last| last.abs_diff(least));
        let is_dense = greatest_distance < LEAST_BITS.max(BITS_PER_KEY * narrow.len() as u64);
        let words = (greatest_distance / 64) as usize + 2;
        let index_bytes = if is_dense {
            8 * words
        } else {
            hashed_size(&narrow) + Sieve::byte_size(narrow.len())
        };
        let bytes = size_of_val(&*narrow) + index_bytes + size_of_val(&*wide) + hashed_size(&wide);
        let _reservation = Memory::unlimited().reserve(bytes)?;
        let index = if is_dense {
            let mut words = vec![0; words];
            for distance in narrow.iter().map(|key| key.abs_diff(least)) {
                words[(distance / 64) as usize] |= 1 << (distance % 64);
            }
            Index::Bitmap(Distances { least, beyond: greatest_distance + 1, words })
        } else {
            let keys: HashSet<_> = narrow.iter().copied().collect();
            Index::Hashed(Sieve::new(narrow.iter().map(|key| keys.hasher().hash_one(key))), keys)
        };
        Ok(Self { wide_index: wide.iter().copied().collect(), narrow, index, wide, _reservation })
    }

    /// The keys in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = i256> + '_ {
        let (below, above) = self.wide.split_at(self.wide.partition_point(|key| key.is_negative()));
        let narrow = self.narrow.iter().map(|&key| i256::from(key));
        below.iter().copied().chain(narrow).chain(above.iter().copied())
    }

    /// The runs of consecutive keys, in order.
    pub(super) fn runs(&self) -> impl Iterator<Item = Range<i256>> + '_ {
        let mut keys = self.iter().peekable();
        std::iter::from_fn(move || {
            let start = keys.next()?;
            let mut end = start + i256::ONE;
            while keys.next_if_eq(&end).is_some() {
                end += i256::ONE;
            }
            Some(start..end)
        })
    }

    /// See [`RangeSet::covers`](crate::RangeSet::covers).
    pub(super) fn covers(&self, low: Option<&i256>, high: Option<&i256>) -> Option<bool> {
        let (low, high) = (*low.unwrap_or(&i256::MIN), *high.unwrap_or(&i256::MAX));
        if low > high {
            return None;
        }
        let count = count_between(&self.narrow, low, high) + count_between(&self.wide, low, high);
        let is_full = high.checked_sub(low) == Some((count as i64 - 1).into());
        (count == 0 || is_full).then_some(is_full)
    }

    /// Appends whether each of the numbers of `ptype`, or else decimals, is a member.
    pub(super) fn test(&self, values: &Fixed, ptype: Option<PType>, out: &mut Bitmap) {
        let (Fixed { width, values }, ptype) = (values, ptype.unwrap_or(PType::I64));
        match (width, ptype) {
            (32, _) => self.test_wide(values.typed(), i256::from_le_bytes, out),
            (16, _) => {
                self.test_wide(values.typed(), |bytes| i128::from_le_bytes(bytes).into(), out)
            }
            (_, PType::U64) => {
                self.test_wide(values.typed(), |key: u64| i128::from(key).into(), out)
            }
            (_, PType::I64) => self.test_narrow(values.typed(), |key| key, out),
            (_, PType::I32) => self.test_narrow(values.typed(), |key: i32| key.into(), out),
            _ => with_lane!(*width, |T| {
                self.test_narrow(
                    values.typed(),
                    |lane: T| key::of_lane(lane.zero_extend(), ptype),
                    out,
                )
            }),
        }
    }

    fn test_narrow<T: Copy>(&self, values: &[T], key: impl Fn(T) -> i64, out: &mut Bitmap) {
        match &self.index {
            Index::Bitmap(bits) => test_each(values, out, |value| bits.contains(key(value))),
            Index::Hashed(sieve, keys) => sieve.test(
                values.len(),
                |row| keys.hasher().hash_one(key(values[row])),
                |row, _| keys.contains(&key(values[row])),
                out,
            ),
        }
    }

    fn test_wide<T: Copy>(&self, values: &[T], key: impl Fn(T) -> i256, out: &mut Bitmap) {
        test_each(values, out, |value| match (narrowed(key(value)), &self.index) {
            (Some(key), Index::Bitmap(bits)) => bits.contains(key),
            (Some(key), Index::Hashed(_, keys)) => keys.contains(&key),
            (None, _) => self.wide_index.contains(&key(value)),
        });
    }
}

impl fmt::Debug for NumberSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} numbers", self.narrow.len() + self.wide.len())
    }
}

#[inline]
fn narrowed(key: i256) -> Option<i64> {
    key.to_i128()?.try_into().ok()
}

fn sorted<K: Ord>(mut keys: Vec<K>) -> Vec<K> {
    keys.sort_unstable();
    keys.dedup();
    keys.shrink_to_fit();
    keys
}

/// About the bytes of a hash table of `keys`, which is at most seven eighths full.
pub(super) fn hashed_size<K>(keys: &[K]) -> usize {
    (keys.len() * 8 / 7).next_power_of_two() * (size_of::<K>() + 1)
}

fn count_between<K: Copy + Into<i256>>(keys: &[K], low: i256, high: i256) -> usize {
    keys.partition_point(|&key| key.into() <= high) - keys.partition_point(|&key| key.into() < low)
}
