//! A dictionary that the chunks of one column share.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::statistics::values::{head, is_short};
use crate::column::{Column, Data};
use crate::dtype::{DType, PType};
use crate::error::Result;
use crate::kernel::{Lane, with_lane};
use crate::memory::Reservation;

/// What a dictionary may grow to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub(super) entries: usize,
    pub(super) bytes: usize,
}

/// Distinct numbers or strings, with null as one of them, in order of first appearance.
#[derive(Debug)]
pub(super) struct Dictionary {
    values: Column,
    /// `u16` or `u32`.
    pub(super) codes_ptype: PType,
    /// The entries that finished chunks refer to. A chunk that does not fit leaves more behind.
    used: usize,
    /// The key and code of each entry. The key is the value itself, or a hash of a long string.
    table: HashTable<(u64, u32)>,
    hasher: RandomState,
    null_code: Option<u32>,
    table_memory: Option<Reservation>,
}

#[inline]
fn number_key(bits: impl Into<u64>) -> u64 {
    bits.into()
}

impl Dictionary {
    /// An empty dictionary for values like those of `chunk`.
    pub(super) fn new(chunk: &Column, codes_ptype: PType) -> Self {
        Self {
            codes_ptype,
            values: chunk.empty_like(),
            used: 0,
            table: HashTable::new(),
            hasher: RandomState::default(),
            null_code: None,
            table_memory: None,
        }
    }

    pub(super) fn byte_size(&self) -> usize {
        self.values.byte_size()
    }

    /// The values that the codes refer to.
    pub(super) fn values(&self) -> Result<Column> {
        let mut values = self.values.empty_like();
        values.append(&self.values, 0..self.used)?;
        Ok(values)
    }

    /// The codes of `chunk`, or `None` if its values do not fit `room`, after which the
    /// dictionary takes no more chunks.
    pub(super) fn encode(
        &mut self,
        chunk: &Column,
        room: Room,
        nullable_codes: bool,
    ) -> Result<Option<Column>> {
        let ptype = self.codes_ptype;
        let mut column = Column::new(&DType::primitive(ptype, nullable_codes), chunk.memory());
        let codes = &mut column.fixed_mut()?.values;
        let room = Room { entries: room.entries.min(ptype.range().1 as usize), ..room };
        let fits = match ptype {
            PType::U16 => self.encode_into::<u16>(chunk, codes.grow(chunk.len())?, room),
            _ => self.encode_into::<u32>(chunk, codes.grow(chunk.len())?, room),
        }?;
        self.table_memory = None;
        self.table_memory = Some(chunk.memory().reserve(self.table.allocation_size())?);
        if fits {
            self.used = self.values.len();
        }
        Ok(fits.then_some(column))
    }

    fn encode_into<C: Lane>(
        &mut self,
        chunk: &Column,
        codes: &mut [C],
        room: Room,
    ) -> Result<bool> {
        match chunk.data() {
            Data::Fixed(fixed) => with_lane!(fixed.width, |T| {
                let values = fixed.values.typed::<T>();
                self.assign(chunk, codes, room, |row| (number_key(values[row]), None))
            }),
            _ => {
                let (strings, hasher) = (chunk.strings(), self.hasher.clone());
                let (bytes, offsets) = (strings.bytes.bytes(), strings.offsets.as_slice());
                self.assign(chunk, codes, room, |row| {
                    let (start, end) = (offsets[row] as usize, offsets[row + 1] as usize);
                    let head = head(&bytes[start..], end - start);
                    if is_short(head) {
                        (head, None)
                    } else {
                        (hasher.hash_one(&bytes[start..end]) | 8, Some(&bytes[start..end]))
                    }
                })
            }
        }
    }

    /// Fills in `codes`. `key` gives a row's key, and its bytes if the key is only their hash.
    #[inline]
    fn assign<'a, C: Lane>(
        &mut self,
        chunk: &Column,
        codes: &mut [C],
        room: Room,
        key: impl Fn(usize) -> (u64, Option<&'a [u8]>),
    ) -> Result<bool> {
        let valid = chunk.validity();
        let valid = valid.as_deref();
        for (row, code) in codes.iter_mut().enumerate() {
            let (key, long) = key(row);
            let is_null = valid.is_some_and(|valid| !valid.get(row));
            let known = if is_null {
                self.null_code
            } else {
                let is_same = |&(known, code): &(u64, u32)| {
                    known == key
                        && long.is_none_or(|long| self.values.strings().get(code as usize) == long)
                };
                self.table.find(self.hasher.hash_one(key), is_same).map(|&(_, code)| code)
            };
            let found = match known {
                Some(code) => code,
                None if self.values.len() >= room.entries
                    || self.byte_size() + long.map_or(0, <[u8]>::len) > room.bytes =>
                {
                    return Ok(false);
                }
                None => self.insert(chunk, row, (!is_null).then_some(key))?,
            };
            *code = C::from_low_bits(found.into());
        }
        Ok(true)
    }

    #[inline(never)]
    fn insert(&mut self, chunk: &Column, row: usize, key: Option<u64>) -> Result<u32> {
        let code = self.values.len() as u32;
        self.values.append(chunk, row..row + 1)?;
        let hash = |&(key, _): &(u64, u32)| self.hasher.hash_one(key);
        match key {
            Some(key) => drop(self.table.insert_unique(hash(&(key, code)), (key, code), hash)),
            None => self.null_code = Some(code),
        }
        Ok(code)
    }
}
