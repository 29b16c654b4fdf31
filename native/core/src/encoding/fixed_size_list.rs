//! `vortex.fixed_size_list`: the same number of elements for each row.

use super::Encoding;
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.fixed_size_list";

pub(super) struct FixedSizeList;

impl Encoding for FixedSizeList {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::FixedSizeList(element, size) = node.dtype.storage().kind() else {
            return Err(node.wrong_dtype());
        };
        node.buffers::<0>()?;
        let elements = node.child(0, element, node.len.saturating_mul(*size as usize))?;
        node.array_with_validity(1, Elements(elements))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::FixedSizeList(..) = input.dtype().kind() else { return Ok(None) };
        let elements = cascade.compress_elements(input.column())?;
        let node = ArrayNode::new(ID).with_children([elements]);
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
}

struct Elements(Array);

impl Decoder for Elements {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let out = out.fixed_list_mut()?;
        let size = out.size;
        self.0.read_spans(
            rows.runs().map(|run| run.start * size..run.end * size),
            &mut out.elements,
        )?;
        out.len += rows.count();
        Ok(())
    }
}
