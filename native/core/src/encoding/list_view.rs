//! `vortex.listview`: an offset and a size for each list, so lists may overlap or go backwards.

use prost::Message;

use super::Encoding;
use super::parts::{build, offsets};
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::{Result, ensure};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.listview";

#[derive(Message)]
struct Metadata {
    #[prost(uint64, tag = "1")]
    elements_len: u64,
    #[prost(uint32, tag = "2")]
    offsets_ptype: u32,
    #[prost(uint32, tag = "3")]
    sizes_ptype: u32,
}

pub(super) struct ListView;

impl Encoding for ListView {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::List(element) = node.dtype.storage().kind() else {
            return Err(node.wrong_dtype());
        };
        node.buffers::<0>()?;
        let Metadata { elements_len, offsets_ptype, sizes_ptype } = node.metadata()?;
        let views = Views {
            elements: node.child(0, element, elements_len as usize)?,
            offsets: node.integers(1, offsets_ptype, node.len)?,
            sizes: node.integers(2, sizes_ptype, node.len)?,
        };
        node.array_with_validity(3, views)
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::List(_) = input.dtype().kind() else { return Ok(None) };
        let elements = cascade.compress_nested(&input.column().list().elements)?;
        views_of(elements, input, cascade).map(Some)
    }
}

#[inline(never)] // Its frame would be on the stack at every level of nested lists.
fn views_of(elements: ArrayNode, input: &Input, cascade: &mut Cascade) -> Result<ArrayNode> {
    let list = input.column().list();
    let (ends, len) = (list.offsets.as_slice(), list.elements.len());
    let offsets = build::indices(
        len,
        ends[..input.len()].iter().map(|&start| start as usize),
        input.memory(),
    )?;
    let sizes = ends.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
    let sizes = build::indices(sizes.clone().max().unwrap_or(0), sizes, input.memory())?;
    let metadata = Metadata {
        elements_len: len as u64,
        offsets_ptype: build::ptype_number(&offsets),
        sizes_ptype: build::ptype_number(&sizes),
    };
    let children = [elements, offsets::encode(&offsets, cascade)?, cascade.compress(&sizes)?];
    let node = ArrayNode::new(ID).with_metadata(&metadata).with_children(children);
    Ok(node.with_children(cascade.validity(input)?))
}

struct Views {
    elements: Array,
    offsets: Array,
    sizes: Array,
}

impl Decoder for Views {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let offsets = self.offsets.indices(rows, out.memory())?;
        let sizes = self.sizes.indices(rows, out.memory())?;
        let span = |(&offset, &size): (&usize, &usize)| offset..offset.saturating_add(size);
        let spans = offsets.typed().iter().zip(sizes.typed()).map(span);
        let len = self.elements.len();
        ensure!(
            spans.clone().all(|span| span.end <= len),
            Corrupt,
            "a list ends beyond {len} elements"
        );
        let out = out.list_mut()?;
        out.offsets.extend_lengths(spans.clone().map(|span| span.len()))?;
        self.elements.read_spans(spans, &mut out.elements)
    }
}
