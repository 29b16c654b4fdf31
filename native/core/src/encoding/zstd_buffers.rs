//! `vortex.zstd_buffers`: a node of another encoding, with each of its own buffers compressed.

use std::ops::Range;

use prost::Message;

use super::zstd::{compress, decompress};
use super::{Encoding, constant, plain_id, sparse, varbin_view};
use crate::array::{Array, DecodedOnce, Decoder, Node};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::limits::COMPRESSED_SCALAR_BYTES;
use crate::memory::Memory;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;
use crate::wire::proto_dtype::ProtoDType;

pub(super) const ID: &str = "vortex.zstd_buffers";

#[derive(Message)]
struct Metadata {
    #[prost(string, tag = "1")]
    inner_id: String,
    #[prost(bytes, tag = "2")]
    inner_metadata: Vec<u8>,
    #[prost(uint64, repeated, tag = "3")]
    sizes: Vec<u64>,
    #[prost(uint32, repeated, tag = "4")]
    alignments: Vec<u32>,
    #[prost(message, repeated, tag = "5")]
    child_dtypes: Vec<ProtoDType>,
    #[prost(uint64, repeated, tag = "6")]
    child_lens: Vec<u64>,
    /// Absent if all the children are the inner node's.
    #[prost(uint32, optional, tag = "7")]
    inner_children: Option<u32>,
}

pub(super) struct ZstdBuffers;

impl Encoding for ZstdBuffers {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let metadata: Metadata = node.metadata()?;
        let ArrayNode { buffers, children, .. } = node.stored;
        let inner_children = metadata.inner_children.map_or(children.len(), |count| count as usize);
        let sound = metadata.sizes.len() == buffers.len() && inner_children <= children.len();
        ensure!(sound, Corrupt, "the metadata does not match the buffers and children");
        if [constant::ID, sparse::ID].contains(&&*metadata.inner_id) {
            metadata
                .sizes
                .iter()
                .try_for_each(|&size| COMPRESSED_SCALAR_BYTES.check(size as usize))?;
        }
        let compressed = ArrayNode {
            id: metadata.inner_id.into(),
            metadata: metadata.inner_metadata.into(),
            buffers: buffers.clone(),
            children: children[..inner_children].to_vec(),
        };
        let parse = Box::new(node.parser());
        Ok(node.array(Wrapped {
            compressed,
            sizes: metadata.sizes,
            parse,
            inner: DecodedOnce::new(node),
        }))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        if !input.is_leaf() {
            return Ok(None);
        }
        // Each of these keeps all but its validity in buffers.
        let id = if input.strings().is_some() { varbin_view::ID } else { plain_id(input.dtype()) };
        let inner = cascade.encode_as(id, input)?;
        let metadata = Metadata {
            inner_id: id.into(),
            inner_metadata: inner.metadata.into(),
            sizes: inner.buffers.iter().map(|buffer| buffer.bytes.len() as u64).collect(),
            alignments: inner.buffers.iter().map(|buffer| buffer.alignment as u32).collect(),
            child_dtypes: vec![(&DType::required(Kind::Bool)).into(); inner.children.len()],
            child_lens: vec![input.len() as u64; inner.children.len()],
            inner_children: None,
        };
        let mut node = ArrayNode::new(ID).with_metadata(&metadata).with_children(inner.children);
        for buffer in &inner.buffers {
            node = node.with_buffer(compress(&buffer.bytes, input.memory())?, 1);
        }
        Ok(Some(node))
    }
}

type Parser = dyn Fn(&ArrayNode) -> Result<Array> + Send + Sync;

struct Wrapped {
    compressed: ArrayNode,
    sizes: Vec<u64>,
    parse: Box<Parser>,
    inner: DecodedOnce<Array>,
}

impl Wrapped {
    fn inner(&self, memory: &Memory) -> Result<&Array> {
        self.inner.get(|| {
            let mut node = self.compressed.clone();
            for (buffer, &size) in node.buffers.iter_mut().zip(&self.sizes) {
                let mut plain = Buffer::new(memory);
                decompress(&buffer.bytes, &[], size as usize, &mut plain)?;
                buffer.bytes = plain.take();
            }
            (self.parse)(&node)
        })
    }
}

impl Decoder for Wrapped {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        self.inner(out.memory())?.read(rows, out)
    }

    fn test(
        &self,
        _: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        self.inner(memory)?.test(test, rows, memory, out)
    }
}
