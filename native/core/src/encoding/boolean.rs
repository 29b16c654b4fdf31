//! `vortex.bool`: a bit for each row.

use bytes::Bytes;
use prost::Message;

use super::Encoding;
use super::parts::build;
use crate::array::{Array, Decoder, Node, read_by_spans};
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::{Result, ensure};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.bool";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    offset: u32,
}

pub(super) struct Bool;

impl Encoding for Bool {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::Bool = node.dtype.storage().kind() else { return Err(node.wrong_dtype()) };
        let ([bytes], offset) = (node.buffers()?, node.metadata::<Metadata>()?.offset as usize);
        let fits = offset < 8 && (offset + node.len).div_ceil(8) <= bytes.len();
        ensure!(fits, Corrupt, "{} bits from bit {offset} do not fit their buffer", node.len);
        node.array_with_validity(0, Bits { bytes, offset })
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        let size = input.len().div_ceil(8) + 2 * NODE_BYTES + input.validity_size();
        Ok((*input.dtype().kind() == Kind::Bool).then_some(size))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::Bool = input.dtype().kind() else { return Ok(None) };
        let bits = build::copy(input.column().bools().bytes(), input.memory())?;
        Ok(Some(ArrayNode::new(ID).with_buffer(bits, 1).with_children(cascade.validity(input)?)))
    }
}

struct Bits {
    bytes: Bytes,
    offset: usize,
}

impl Decoder for Bits {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (bits, offset) = (out.bools_mut()?, self.offset);
        match rows {
            Rows::Picked(rows) => bits.extend_with(rows.len(), |index| {
                let bit = offset + rows[index];
                self.bytes[bit / 8] >> (bit % 8) & 1 == 1
            }),
            Rows::Span(start, end) => {
                bits.extend_from_bytes(&self.bytes, offset + start..offset + end)
            }
            Rows::Masked(_) => {
                return read_by_spans(rows, out, |span, out| self.read(span.into(), out));
            }
        }
        Ok(())
    }
}
