//! `vortex.null`: the one value of the null type.

use super::Encoding;
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.null";

pub(super) struct Null;

impl Encoding for Null {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::Null = node.dtype.storage().kind() else { return Err(node.wrong_dtype()) };
        node.expect_only_children(0)?;
        Ok(node.array(Self))
    }

    fn encode(&self, input: &Input, _: &mut Cascade) -> Result<Option<ArrayNode>> {
        Ok((*input.dtype().kind() == Kind::Null).then(|| ArrayNode::new(ID)))
    }
}

impl Decoder for Null {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        out.append_nulls(rows.count())
    }
}
