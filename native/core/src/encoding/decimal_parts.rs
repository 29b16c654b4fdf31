//! `vortex.decimal_byte_parts`: decimals as a child of signed integers.

use std::ops::Range;

use prost::Message;

use super::parts::build;
use super::{Encoding, decimal};
use crate::array::{Array, Decoder, Node};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::memory::Memory;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.decimal_byte_parts";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    ptype: u32,
    #[prost(uint32, tag = "2")]
    lower_parts: u32,
}

pub(super) struct DecimalParts;

impl Encoding for DecimalParts {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Metadata { ptype, lower_parts } = node.metadata()?;
        ensure!(lower_parts == 0, Corrupt, "a decimal cannot have {lower_parts} lower parts");
        node.expect_only_children(1)?;
        Ok(node.array(Unscaled::parse(node, ptype)?))
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        Ok(decimal::narrowest_width(input).filter(|&width| width <= 8).map(|_| 0))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(width) = decimal::narrowest_width(input).filter(|&width| width <= 8) else {
            return Ok(None);
        };
        let width = width.max(cascade.unsigned_for(0, input.len()).width());
        let unscaled = build::with_nulls_of(input, build::narrowed(input.column(), width)?);
        let metadata = Metadata { ptype: build::ptype_number(&unscaled), lower_parts: 0 };
        Ok(Some(
            ArrayNode::new(ID)
                .with_metadata(&metadata)
                .with_children([cascade.compress(&unscaled)?]),
        ))
    }
}

/// The first child: each decimal's unscaled integer, or the top of it.
pub(super) struct Unscaled(pub(super) Array);

impl Unscaled {
    pub(super) fn parse(node: &Node, ptype: u32) -> Result<Self> {
        decimal::decoded_width(node.dtype).ok_or_else(|| node.wrong_dtype())?;
        let ptype = PType::try_from(ptype)?;
        ensure!(ptype.is_signed(), Corrupt, "a decimal cannot be stored as {ptype}");
        node.child(0, &DType::primitive(ptype, node.dtype.is_nullable()), node.len).map(Self)
    }
}

impl Decoder for Unscaled {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        self.0.read_widened(rows, out)
    }

    fn test(
        &self,
        _: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        self.0.test(test, rows, memory, out)
    }
}
