//! `vortex.varbin`: strings back to back, with offsets.

use bytes::Bytes;
use prost::Message;

use super::Encoding;
use super::parts::offsets::StoredOffsets;
use super::parts::{build, offsets};
use crate::array::{Array, Decoder, Node, StoredBytes};
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.varbin";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    offsets_ptype: u32,
}

pub(super) struct VarBin;

impl Encoding for VarBin {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.array_with_validity(1, Spans::parse(node)?)
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        let size = |bytes| bytes + cost::rising(input.len() + 1, bytes) + 2 * NODE_BYTES;
        Ok(input.strings().map(|strings| size(strings.bytes.len()) + input.validity_size()))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(strings) = input.strings() else { return Ok(None) };
        let bytes = build::copy(strings.bytes.bytes(), input.memory())?;
        let offsets = offsets::column(strings.offsets.as_slice(), input.memory())?;
        node(bytes, &offsets, input, cascade).map(Some)
    }
}

/// The node for `bytes` cut at `offsets`, with the nulls of `input`.
pub(super) fn node(
    bytes: Bytes,
    offsets: &Column,
    input: &Input,
    cascade: &mut Cascade,
) -> Result<ArrayNode> {
    Ok(ArrayNode::new(ID)
        .with_metadata(&Metadata { offsets_ptype: build::ptype_number(offsets) })
        .with_buffer(bytes, 1)
        .with_children([offsets::encode(offsets, cascade)?])
        .with_children(cascade.validity(input)?))
}

pub(super) struct Spans {
    pub(super) bytes: StoredBytes,
    pub(super) offsets: StoredOffsets,
}

impl Spans {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        node.expect_strings()?;
        let ([_], Metadata { offsets_ptype }) = (node.buffers()?, node.metadata()?);
        let bytes = node.stored_bytes(0);
        Ok(Self { offsets: StoredOffsets::parse(node, 0, offsets_ptype, bytes.len())?, bytes })
    }
}

impl Decoder for Spans {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (memory, out) = (out.memory().clone(), out.strings_mut()?);
        match (&self.offsets.spans(rows, &memory, Some(&mut out.offsets))?[..], &self.bytes) {
            ([span], StoredBytes::Here(bytes)) => {
                out.bytes.extend_shared(bytes.slice(span.clone()), 1)
            }
            (spans, bytes) => {
                bytes.for_each(spans.iter().cloned(), &memory, |b| out.bytes.extend(b))
            }
        }
    }
}
