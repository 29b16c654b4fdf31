//! The encodings that are worth trying on each kind of child, and what some of its values will cost.

use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::encoding::{
    alp, alp_rd, bit_packed, chunked, constant, delta, frame_of_reference, pco, sequence, zigzag,
};
use crate::error::Result;
use crate::kernel::BLOCK;

/// Encodings that only drop bits that no value needs.
pub(crate) fn narrowing(id: &str) -> bool {
    [constant::ID, sequence::ID, bit_packed::ID, frame_of_reference::ID].contains(&id)
}

/// For numbers that do not repeat, such as positions and a dictionary's values.
pub(crate) fn unrepeated(id: &str) -> bool {
    narrowing(id)
        || [chunked::ID, delta::ID, zigzag::ID, alp::ID, alp_rd::ID, pco::ID].contains(&id)
}

/// About what a child with `count` of the values of the leaf `input` will come to.
pub(crate) fn subset_size(input: &Input, count: usize, cascade: &mut Cascade) -> Result<usize> {
    let Some(width) = input.dtype().width() else {
        let values = input.len() - input.null_count();
        return Ok(input.strings().map_or(count.div_ceil(8) + 2 * NODE_BYTES, |strings| {
            // Supposes that a child with much text will itself be compressed, to about half.
            let bytes = strings.bytes.len() * count / values;
            bytes.min(bytes / 2 + 1024) + 2 * count + 4 * NODE_BYTES
        }));
    };
    let light = |id: &str| unrepeated(id) && ![pco::ID, delta::ID, sequence::ID].contains(&id);
    let all = cascade.estimate(input, &light)?.saturating_sub(input.validity_size());
    let packed = all * count.div_ceil(BLOCK) / input.len().div_ceil(BLOCK);
    Ok(packed.min(count * width) + 2 * NODE_BYTES)
}
