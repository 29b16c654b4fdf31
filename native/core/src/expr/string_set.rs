//! Many strings to look values up among.

use std::fmt;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::number_set::hashed_size;
use super::sieve::Sieve;
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::limits::KEYS;
use crate::memory::{Memory, Reservation};

/// Where a string starts and ends among the set's bytes.
type Span = [u32; 2];

/// A set of byte strings, hashed for look-ups and sorted for pruning. Its memory counts against the
/// process's budget.
pub struct StringSet {
    bytes: Buffer,
    sorted: Vec<Span>,
    sieve: Sieve,
    table: HashTable<Span>,
    hasher: RandomState,
    _reservation: Reservation,
}

impl StringSet {
    /// The set of `strings`, which come in any order and may repeat.
    pub fn new<'a>(strings: impl IntoIterator<Item = &'a [u8]>) -> Result<Self> {
        let (mut strings, memory) = (Vec::from_iter(strings), Memory::unlimited());
        KEYS.check(strings.len())?;
        strings.sort_unstable();
        strings.dedup();
        let (mut bytes, mut end) = (Buffer::new(&memory), 0);
        // A buffer's limit keeps every offset within 32 bits.
        let target = bytes.grow::<u8>(strings.iter().map(|string| string.len()).sum())?;
        let append = |string: &[u8]| {
            let start = end;
            end += string.len();
            target[start..end].copy_from_slice(string);
            [start as u32, end as u32]
        };
        let sorted: Vec<Span> = strings.iter().copied().map(append).collect();
        let _reservation = memory.reserve(
            size_of_val(&*sorted) + hashed_size(&sorted) + Sieve::byte_size(sorted.len()),
        )?;
        let (mut table, hasher) = (HashTable::with_capacity(sorted.len()), RandomState::default());
        let hash = |span: &Span| hasher.hash_one(string(bytes.bytes(), span));
        for span in &sorted {
            table.insert_unique(hash(span), *span, hash);
        }
        let sieve = Sieve::new(sorted.iter().map(hash));
        Ok(Self { bytes, sorted, sieve, table, hasher, _reservation })
    }

    /// The strings in order.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.sorted.iter().map(|span| string(self.bytes.bytes(), span))
    }

    /// Appends whether the `value` of each of `count` rows is a member.
    pub(super) fn test<'a>(
        &self,
        count: usize,
        value: impl Fn(usize) -> &'a [u8],
        out: &mut Bitmap,
    ) {
        let bytes = self.bytes.bytes();
        let is_member =
            |row, hash| self.table.find(hash, |span| string(bytes, span) == value(row)).is_some();
        self.sieve.test(count, |row| self.hasher.hash_one(value(row)), is_member, out);
    }

    /// See [`RangeSet::covers`](crate::RangeSet::covers).
    pub(super) fn covers(&self, low: Option<&[u8]>, high: Option<&[u8]>) -> Option<bool> {
        let (bytes, low) = (self.bytes.bytes(), low.unwrap_or_default());
        let first = self.sorted.get(self.sorted.partition_point(|span| string(bytes, span) < low));
        match (first.map(|span| string(bytes, span)), high) {
            (_, Some(high)) if low > high => None,
            (None, _) => Some(false),
            (Some(first), Some(high)) if first > high || low == high => Some(first == high),
            _ => None,
        }
    }
}

#[inline]
fn string<'a>(bytes: &'a [u8], &[start, end]: &Span) -> &'a [u8] {
    &bytes[start as usize..end as usize]
}

impl fmt::Debug for StringSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} strings", self.sorted.len())
    }
}
