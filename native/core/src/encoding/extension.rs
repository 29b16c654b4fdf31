//! `vortex.ext`: an extension type as its storage.

use super::Encoding;
use crate::array::{Array, Node};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::Result;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.ext";

pub(super) struct Extension;

impl Encoding for Extension {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::Extension(extension) = node.dtype.kind() else { return Err(node.wrong_dtype()) };
        node.expect_only_children(1)?;
        Ok(node.child(0, &extension.storage, node.len)?.retyped(node.dtype))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let Kind::Extension(extension) = input.dtype().kind() else { return Ok(None) };
        let storage = input.retyped(extension.storage.clone());
        Ok(Some(NODE_BYTES + cascade.estimate(&storage, &|_| true)?))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::Extension(extension) = input.dtype().kind() else { return Ok(None) };
        let storage = cascade.choose(&input.retyped(extension.storage.clone()), &|_| true)?;
        Ok(Some(ArrayNode::new(ID).with_children([storage])))
    }
}
