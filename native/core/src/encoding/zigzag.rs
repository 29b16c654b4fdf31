//! `vortex.zigzag`: signed integers with their sign in the lowest bit.

use super::parts::{build, shortlist};
use super::{Encoding, bit_packed};
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, PType};
use crate::error::Result;
use crate::kernel::{Lane, with_lane};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.zigzag";

pub(super) struct ZigZag;

impl Encoding for ZigZag {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let unsigned = node.ptype(PType::is_signed)?.unsigned();
        node.expect_only_children(1)?;
        let folded =
            node.child(0, &DType::primitive(unsigned, node.dtype.is_nullable()), node.len)?;
        Ok(node.array(Folded(folded)))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let (Some(ptype), Some(extent)) = (input.ptype(), input.extent()) else { return Ok(None) };
        // Only where large values of both signs are rare does this beat a frame of reference.
        let applies = extent.min < 0 && cascade.may_use(bit_packed::ID);
        Ok(applies
            .then(|| NODE_BYTES + bit_packed::plan(input, ptype, |bits| fold(bits, ptype)).size))
    }

    fn slowness(&self) -> usize {
        5
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(ptype) = input.ptype().filter(|ptype| ptype.is_signed()) else { return Ok(None) };
        let folded = with_lane!(ptype.width(), |T| {
            let values = input.column().fixed().values.typed::<T>().iter();
            build::integers(
                ptype.unsigned(),
                values.map(|value| fold(value.zero_extend(), ptype)),
                input.memory(),
            )?
        });
        let folded =
            cascade.compress_among(&build::with_nulls_of(input, folded), &shortlist::narrowing)?;
        Ok(Some(ArrayNode::new(ID).with_children([folded])))
    }
}

/// Folds the signed integer in the low bytes of `bits`.
#[inline]
fn fold(bits: u64, ptype: PType) -> u64 {
    let unused = 64 - 8 * ptype.width();
    let value = (bits << unused) as i64 >> unused;
    (value << 1 ^ value >> 63) as u64
}

struct Folded(Array);

impl Decoder for Folded {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        self.0.read(rows, out)?;
        with_lane!(out.fixed().width, |T| {
            for value in out.lanes_from::<T>(start)? {
                *value = *value >> 1 ^ (*value & 1).wrapping_neg();
            }
        });
        Ok(())
    }
}
