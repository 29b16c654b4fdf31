//! `vortex.list`: elements back to back, with offsets.

use prost::Message;

use super::Encoding;
use super::parts::offsets::StoredOffsets;
use super::parts::{build, offsets};
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.list";

#[derive(Message)]
struct Metadata {
    #[prost(uint64, tag = "1")]
    elements_len: u64,
    #[prost(uint32, tag = "2")]
    offsets_ptype: u32,
}

pub(super) struct List;

impl Encoding for List {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::List(element) = node.dtype.storage().kind() else {
            return Err(node.wrong_dtype());
        };
        node.buffers::<0>()?;
        let Metadata { elements_len, offsets_ptype } = node.metadata()?;
        let elements = node.child(0, element, elements_len as usize)?;
        let offsets = StoredOffsets::parse(node, 1, offsets_ptype, elements.len())?;
        node.array_with_validity(2, Lists { elements, offsets })
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::List(_) = input.dtype().kind() else { return Ok(None) };
        let list = input.column().list();
        let offsets = offsets::column(list.offsets.as_slice(), input.memory())?;
        let metadata = Metadata {
            elements_len: list.elements.len() as u64,
            offsets_ptype: build::ptype_number(&offsets),
        };
        let children =
            [cascade.compress_elements(input.column())?, offsets::encode(&offsets, cascade)?];
        let node = ArrayNode::new(ID).with_metadata(&metadata).with_children(children);
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
}

struct Lists {
    elements: Array,
    offsets: StoredOffsets,
}

impl Decoder for Lists {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (memory, out) = (out.memory().clone(), out.list_mut()?);
        let spans = self.offsets.spans(rows, &memory, Some(&mut out.offsets))?;
        self.elements.read_spans(spans.into_iter(), &mut out.elements)
    }
}
