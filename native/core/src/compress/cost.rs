//! The sizes of nodes, and of integer children before they are made.

use crate::dtype::PType;
use crate::kernel::BLOCK;
use crate::kernel::pack::BYTES_PER_BIT;
use crate::wire::array::ArrayNode;

/// About what a node's table, or a buffer's entry and padding, adds to a segment.
pub(crate) const NODE_BYTES: usize = 24;

impl ArrayNode {
    /// About how many bytes the node and all beneath it take in a segment.
    pub fn byte_size(&self) -> usize {
        let buffers = self.buffers.iter().map(|buffer| NODE_BYTES + buffer.bytes.len());
        let children = self.children.iter().map(Self::byte_size);
        NODE_BYTES + self.metadata.len() + buffers.chain(children).sum::<usize>()
    }
}

/// The narrowest unsigned type that holds `largest`.
pub(crate) fn unsigned_for(largest: u64) -> PType {
    let fits = |ptype: &PType| i128::from(largest) <= ptype.range().1;
    [PType::U8, PType::U16, PType::U32].into_iter().find(fits).unwrap_or(PType::U64)
}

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
