//! `fastlanes.bitpacked.v2`: bit-packing with a width for each block. It is read, never written.

use bytes::Bytes;
use prost::Message;

use super::parts::patches;
use super::parts::patches::Patches;
use super::{Encoding, bit_packed};
use crate::array::{Array, DecodedOnce, Decoder, Node, block_offset};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::error::{Result, ensure};
use crate::kernel::BLOCK;
use crate::kernel::pack::BYTES_PER_BIT;
use crate::memory::Memory;
use crate::rows::Rows;

const ID: &str = "fastlanes.bitpacked.v2";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    offset: u32,
    #[prost(uint32, tag = "2")]
    block_offsets_ptype: u32,
    #[prost(message, optional, tag = "3")]
    patches: Option<patches::Metadata>,
    /// Written only by releases that put the block offsets first. Earlier ones put them last.
    #[prost(bool, tag = "4")]
    has_validity: bool,
}

pub(super) struct BitPackedV2;

impl Encoding for BitPackedV2 {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let (ptype, [bytes]) = (node.integer_ptype()?, node.buffers()?);
        let Metadata { offset, block_offsets_ptype, patches, has_validity } = node.metadata()?;
        let (offset, patch_children) = (block_offset(offset)?, patches::child_count(patches));
        let nulls = has_validity || node.stored.children.len() > patch_children + 1;
        let last = patch_children + usize::from(nulls);
        node.expect_children(last + 1)?;
        ensure!(
            nulls || patches.is_none(),
            Unsupported,
            "releases order the children of a patched array differently, and this one fits both orders"
        );
        let (starts, first_patch, validity) =
            if has_validity { (0, 1, last) } else { (last, 0, patch_children) };
        let blocks = Blocks {
            starts: node.integers(
                starts,
                block_offsets_ptype,
                (offset + node.len).div_ceil(BLOCK) + 1,
            )?,
            decoded_starts: DecodedOnce::new(node),
            largest_block: BLOCK * ptype.width(),
            patches: Patches::parse(node, first_patch, patches, node.dtype)?,
            bytes,
            offset,
        };
        Ok(node.masked(nulls.then(|| node.validity(validity)).transpose()?, blocks))
    }
}

struct Blocks {
    bytes: Bytes,
    starts: Array,
    decoded_starts: DecodedOnce<Buffer>,
    largest_block: usize,
    offset: usize,
    patches: Option<Patches>,
}

impl Blocks {
    fn decode_starts(&self, memory: &Memory) -> Result<Buffer> {
        let buffer = self.starts.indices(Rows::Span(0, self.starts.len()), memory)?;
        let starts = buffer.typed::<usize>();
        let is_block =
            |size: usize| size.is_multiple_of(BYTES_PER_BIT) && size <= self.largest_block;
        let sound =
            starts.windows(2).all(|ends| ends[1].checked_sub(ends[0]).is_some_and(is_block))
                && starts[starts.len() - 1] - starts[0] == self.bytes.len();
        ensure!(sound, Corrupt, "the offsets of bit-packed blocks do not fit their buffer");
        Ok(buffer)
    }
}

impl Decoder for Blocks {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        let starts = self.decoded_starts.get(|| self.decode_starts(out.memory()))?.typed::<usize>();
        let block =
            |index: usize| &self.bytes[starts[index] - starts[0]..starts[index + 1] - starts[0]];
        bit_packed::unpack(&block, self.offset, 0, rows, out)?;
        self.patches.iter().try_for_each(|patches| patches.apply(rows, 0, out, start))
    }
}
