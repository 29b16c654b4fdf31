//! `vortex.chunked`: arrays end to end.

use std::ops::Range;

use super::parts::{build, shortlist};
use super::{Encoding, constant, frame_of_reference};
use crate::array::{Array, Decoder, Node, pieces};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::PType;
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::kernel::BLOCK;
use crate::memory::Memory;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.chunked";

pub(super) struct Chunked;

impl Encoding for Chunked {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.buffers::<0>()?;
        // The chunks cannot be parsed without their lengths, of which there is one for each node.
        let count = node.stored.children.len();
        let offsets = node.integers(0, PType::U64 as u32, count)?;
        let memory = Memory::with_limit((1 << 20) + 64 * count);
        let starts = offsets.indices(Rows::Span(0, count), &memory)?.typed::<usize>().to_vec();
        let sound = starts[0] == 0 && starts.is_sorted() && starts[count - 1] == node.len;
        ensure!(sound, Corrupt, "the chunks do not cover {} rows", node.len);
        let chunk = |index: usize| node.child(index, node.dtype, starts[index] - starts[index - 1]);
        Ok(node.array(Chunks { chunks: (1..count).map(chunk).collect::<Result<_>>()?, starts }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        Ok(best_cut(input)
            .filter(|_| cascade.may_use(frame_of_reference::ID))
            .map(|(size, _)| size + input.validity_size()))
    }

    fn slowness(&self) -> usize {
        8
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let (len, cut) = (input.len(), best_cut(input));
        if !input.is_leaf() || !constant::fits_scalars(input) {
            return Ok(None);
        }
        let rows = cut.map_or(len.div_ceil(2), |(_, rows)| rows);
        let starts: Vec<_> =
            (0..len).step_by(rows).chain([len]).map(|start| start as u64).collect();
        let starts = build::integers(PType::U64, starts.into_iter(), input.memory())?;
        let mut node =
            ArrayNode::new(ID).with_children([cascade.compress_among(&starts, &|_| false)?]);
        let any = !cascade.policy().chosen.is_empty();
        for rows in pieces(0..len, rows) {
            let mut chunk = Column::new(input.dtype(), input.memory());
            chunk.append(input.column(), rows)?;
            node.children
                .push(cascade.compress_among(&chunk, &|id| any || shortlist::narrowing(id))?);
        }
        Ok(Some(node))
    }
}

/// Integers that drift, such as offsets, need fewer bits if each chunk has its own frame of
/// reference. This is the least size that gives, with the rows in each chunk.
fn best_cut(input: &Input) -> Option<(usize, usize)> {
    /// The most chunks in one array, since a point read parses them all.
    const MOST_CHUNKS: usize = 32;
    let extent = input.extent()?;
    let chunk_size = |blocks: &[(u64, u64)]| {
        let (min, max) =
            blocks.iter().fold(blocks[0], |all, block| (all.0.min(block.0), all.1.max(block.1)));
        cost::packed(blocks.len() * BLOCK, cost::bits(max - min)) + 2 * NODE_BYTES
    };
    let fewest = extent.blocks.len().div_ceil(MOST_CHUNKS).next_power_of_two();
    let counts =
        (0..4).map(|doublings| fewest << doublings).filter(|&count| count < extent.blocks.len());
    counts
        .map(|count| {
            (
                extent.blocks.chunks(count).map(chunk_size).sum::<usize>() + 3 * NODE_BYTES,
                count * BLOCK,
            )
        })
        .min()
}

struct Chunks {
    chunks: Vec<Array>,
    starts: Vec<usize>,
}

impl Decoder for Chunks {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        rows.for_each_part(&self.starts, |chunk, rows| self.chunks[chunk].read(rows, out))
    }

    fn test(
        &self,
        _: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        Rows::from(rows).for_each_part(&self.starts, |chunk, rows| {
            self.chunks[chunk].test(test, rows.extent(), memory, out)
        })
    }
}
