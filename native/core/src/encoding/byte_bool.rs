//! `vortex.bytebool`: a byte for each boolean.

use bytes::Bytes;

use super::Encoding;
use crate::array::{Array, Decoder, Node};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

const ID: &str = "vortex.bytebool";

pub(super) struct ByteBool;

impl Encoding for ByteBool {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::Bool = node.dtype.storage().kind() else { return Err(node.wrong_dtype()) };
        node.array_with_validity(0, Flags(node.row_buffer(1)?))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::Bool = input.dtype().kind() else { return Ok(None) };
        let (bits, mut flags) = (input.column().bools(), Buffer::new(input.memory()));
        flags
            .grow::<u8>(bits.len())?
            .iter_mut()
            .enumerate()
            .for_each(|(row, flag)| *flag = bits.get(row).into());
        Ok(Some(
            ArrayNode::new(ID).with_buffer(flags.take(), 1).with_children(cascade.validity(input)?),
        ))
    }
}

struct Flags(Bytes);

impl Decoder for Flags {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let mut flags = rows.iter().map(|row| self.0[row]);
        out.bools_mut()?.extend_with(rows.count(), |_| flags.next() != Some(0));
        Ok(())
    }
}
