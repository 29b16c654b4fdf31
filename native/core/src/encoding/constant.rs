//! `vortex.constant`: one value for every row.

use std::ops::{Range, RangeInclusive};

use prost::Message;

use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::error::Result;
use crate::expr::Test;
use crate::memory::Memory;
use crate::scalar::Scalar;
use crate::wire::scalar::ProtoScalar;

pub(crate) const ID: &str = "vortex.constant";

pub(super) struct Constant;

impl Encoding for Constant {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_children(0)?;
        Ok(node.array(Repeated::parse(node)?))
    }
}

/// The scalar in a node's only buffer.
pub(super) struct Repeated(pub(super) Scalar);

impl Repeated {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        let [bytes] = node.buffers()?;
        node.scalar(&ProtoScalar::decode(bytes)?).map(Self)
    }

    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        out.append_scalar(&self.0, rows.len())
    }
}

impl Decoder for Repeated {
    decode_and_select_by_read!();

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let (mut value, mut passes) = (Column::new(array.dtype(), memory), Bitmap::new());
        value.append_scalar(&self.0, 1)?;
        test.apply(&value, &mut passes)?;
        out.extend_constant(rows.len(), passes.get(0));
        Ok(())
    }

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        if let Scalar::Int(value) = self.0 { Some(value..=value) } else { None }
    }
}
