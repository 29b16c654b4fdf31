//! `vortex.zigzag`: signed integers with their sign in the lowest bit.

use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::column::Column;
use crate::dtype::{DType, PType};
use crate::error::Result;
use crate::kernel::with_lane;

pub(crate) const ID: &str = "vortex.zigzag";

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
}

struct Folded(Array);

impl Folded {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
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

impl Decoder for Folded {
    decode_and_select_by_read!();
}
