//! What integer children will come to, worked out without making them.

use crate::encoding::build::{NODE_BYTES, unsigned_for};
use crate::kernel::BLOCK;
use crate::kernel::pack::BYTES_PER_BIT;

/// The bits that hold every value up to `largest`.
pub(crate) fn bits(largest: u64) -> usize {
    (u64::BITS - largest.leading_zeros()) as usize
}

/// `count` values of `bits` bits, padded to whole blocks.
pub(crate) fn packed(count: usize, bits: usize) -> usize {
    count.div_ceil(BLOCK) * bits * BYTES_PER_BIT + 2 * NODE_BYTES
}

/// `count` values up to `largest`, in no order.
pub(crate) fn integers(count: usize, largest: usize) -> usize {
    let plain = count * unsigned_for(largest as u64).width() + 2 * NODE_BYTES;
    plain.min(packed(count, bits(largest as u64)))
}

/// `count` values that rise to `largest`. Many of them are cut into pieces with narrower ranges.
pub(crate) fn rising(count: usize, largest: usize) -> usize {
    let pieces = (count / (4 * BLOCK)).clamp(1, 32);
    integers(count, largest)
        .min(packed(count, bits((largest / pieces) as u64)) + pieces * 4 * NODE_BYTES)
}
