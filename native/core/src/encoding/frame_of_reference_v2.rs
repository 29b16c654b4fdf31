//! `fastlanes.for.v2`: a reference for each block. It is read, never written.

use std::ops::Range;

use prost::Message;

use super::Encoding;
use crate::array::{Array, Decoder, Node, block_offset, pieces, read_by_spans};
use crate::column::Column;
use crate::error::Result;
use crate::kernel;
use crate::kernel::{BLOCK, with_lane};
use crate::rows::Rows;

const ID: &str = "fastlanes.for.v2";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    offset: u32,
}

pub(super) struct FrameOfReferenceV2;

impl Encoding for FrameOfReferenceV2 {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let ptype = node.integer_ptype()?;
        node.expect_only_children(2)?;
        let offset = block_offset(node.metadata::<Metadata>()?.offset)?;
        Ok(node.array(Shifted {
            distances: node.child(0, node.dtype, node.len)?,
            references: node.integers(1, ptype as u32, (offset + node.len).div_ceil(BLOCK))?,
            offset,
        }))
    }
}

struct Shifted {
    distances: Array,
    references: Array,
    offset: usize,
}

impl Shifted {
    fn decode(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let start = out.len();
        self.distances.decode(rows.clone(), out)?;
        let rows = self.offset + rows.start..self.offset + rows.end;
        let blocks = Rows::Span(rows.start / BLOCK, rows.end.div_ceil(BLOCK));
        let references = self.references.indices(blocks, out.memory())?;
        with_lane!(out.fixed().width, |T| {
            let values = out.lanes_from::<T>(start)?;
            for (piece, &reference) in pieces(rows.clone(), BLOCK).zip(references.typed()) {
                kernel::add(
                    &mut values[piece.start - rows.start..piece.end - rows.start],
                    reference,
                );
            }
        });
        Ok(())
    }
}

impl Decoder for Shifted {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        read_by_spans(rows, out, |span, out| self.decode(span, out))
    }
}
