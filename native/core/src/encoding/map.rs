//! `vortex.map`: a list view of keys and values.

use super::{Encoding, list_view};
use crate::array::{Array, Node};
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.map";

pub(super) struct Map;

impl Encoding for Map {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let entries = entries_dtype(node.dtype.storage()).ok_or_else(|| node.wrong_dtype())?;
        node.expect_only_children(1)?;
        let id = &*node.stored_child(0)?.id;
        ensure!(id == list_view::ID, Corrupt, "the entries are in {id:?}");
        Ok(node.child(0, &entries, node.len)?.retyped(node.dtype))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(entries) = entries_dtype(input.dtype()) else { return Ok(None) };
        let entries = cascade.encode_as(list_view::ID, &input.retyped(entries))?;
        Ok(Some(ArrayNode::new(ID).with_children([entries])))
    }
}

fn entries_dtype(map: &DType) -> Option<DType> {
    let Kind::Map { .. } = map.kind() else { return None };
    Some(DType::new(Kind::List(map.element()?.into()), map.is_nullable()))
}
