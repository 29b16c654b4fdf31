//! Numbering the distinct values of a leaf.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Input;
use crate::buffer::Buffer;
use crate::column::Data;
use crate::error::Result;
use crate::kernel::{Lane, with_lane};
use crate::memory::Reservation;

/// Values numbered in the order in which they first appear. What lies under a null counts too.
pub(crate) struct Distinct {
    /// A `u32` for each row.
    pub(crate) codes: Buffer,
    /// The first row that has each code.
    pub(crate) rows: Vec<u32>,
    _reservation: Reservation,
}

impl Distinct {
    /// `None` if there are more than `most` values.
    pub(crate) fn find(input: &Input, most: usize) -> Result<Option<Self>> {
        /// The table's entry with room to grow, and what a dictionary keeps for each value.
        const BYTES_PER_VALUE: usize = 24;
        let range = input.extent().map_or(i128::MAX, |extent| extent.max - extent.min + 1);
        let _reservation =
            input.memory().reserve(range.min(most as i128) as usize * BYTES_PER_VALUE)?;
        let mut buffer = Buffer::new(input.memory());
        let (codes, hasher) = (buffer.grow::<u32>(input.len())?, FixedState::default());
        let narrow = input.extent().filter(|_| range <= 2 * input.len() as i128);
        let rows = match (input.column().data(), narrow) {
            (Data::Fixed(fixed), Some(extent)) => {
                let mut table = Buffer::new(input.memory());
                let table = table.grow(range as usize)?;
                with_lane!(fixed.width, |T| by_position(
                    fixed.values.typed(),
                    T::from_low_bits(extent.min as u64),
                    table,
                    codes
                ))
            }
            (Data::Fixed(fixed), None) if fixed.width <= 8 => with_lane!(fixed.width, |T| {
                let values = fixed.values.typed::<T>();
                by_hash(|row| values[row], |value| hasher.hash_one(value), most, codes)
            }),
            _ => by_hash(|row| input.bytes(row), |value| hasher.hash_one(value), most, codes),
        };
        Ok((rows.len() <= most).then_some(Self { codes: buffer, rows, _reservation }))
    }
}

fn by_position<T: Lane>(values: &[T], min: T, table: &mut [u32], codes: &mut [u32]) -> Vec<u32> {
    let mut rows = Vec::new();
    table.fill(u32::MAX);
    for ((value, code), row) in values.iter().zip(codes).zip(0..) {
        let known = &mut table[value.wrapping_sub(min).zero_extend() as usize];
        if *known == u32::MAX {
            *known = rows.len() as u32;
            rows.push(row);
        }
        *code = *known;
    }
    rows
}

/// Stops once there are more than `most` values.
fn by_hash<V: Copy + PartialEq>(
    value: impl Fn(usize) -> V,
    hash: impl Fn(V) -> u64,
    most: usize,
    codes: &mut [u32],
) -> Vec<u32> {
    let (mut table, mut rows) = (HashTable::<(u32, u32)>::new(), Vec::new());
    for (row, code) in codes.iter_mut().enumerate() {
        let wanted = value(row);
        let same = |&(first, _): &(u32, u32)| value(first as usize) == wanted;
        *code = match table.entry(hash(wanted), same, |&(first, _)| hash(value(first as usize))) {
            Entry::Occupied(known) => known.get().1,
            Entry::Vacant(free) => {
                free.insert((row as u32, rows.len() as u32));
                rows.push(row as u32);
                if rows.len() > most {
                    break;
                }
                rows.len() as u32 - 1
            }
        };
    }
    rows
}
