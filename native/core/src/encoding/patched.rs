//! `vortex.patched`: an array, and patches grouped by block and by lane.

use std::ops::Range;

use prost::Message;

use super::parts::build;
use super::{Encoding, bit_packed};
use crate::array::{Array, Decoder, Node, block_offset, read_by_spans};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::PType;
use crate::error::{Result, ensure};
use crate::kernel::{BLOCK, Lane, with_lane};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

const ID: &str = "vortex.patched";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    patches: u32,
    #[prost(uint32, tag = "2")]
    lanes: u32,
    #[prost(uint32, tag = "3")]
    offset: u32,
}

pub(super) struct Patched;

impl Encoding for Patched {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.ptype(|_| true)?;
        node.expect_only_children(4)?;
        let Metadata { patches, lanes, offset } = node.metadata()?;
        ensure!(
            lanes.is_power_of_two() && lanes <= 128,
            Corrupt,
            "patches cannot have {lanes} lanes"
        );
        let (patches, lanes, offset) = (patches as usize, lanes as usize, block_offset(offset)?);
        let groups = (offset + node.len).div_ceil(BLOCK) * lanes;
        Ok(node.array(Grouped {
            inner: node.child(0, node.dtype, node.len)?,
            group_starts: node.integers(1, PType::U32 as u32, groups + 1)?,
            indices: node.integers(2, PType::U16 as u32, patches)?,
            values: node.child(3, node.dtype, patches)?,
            lanes,
            offset,
        }))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(ptype) = input.ptype() else { return Ok(None) };
        let (memory, lanes) = (input.memory(), if ptype.width() == 8 { 16 } else { 32 });
        let limit = bit_packed::plan(input, ptype, |bits| bits).largest();
        let (mut inner, mut rows) = (Column::new(input.dtype(), memory), Vec::new());
        inner.append(input.column(), 0..input.len())?;
        with_lane!(ptype.width(), |T| {
            for (row, value) in inner.lanes_from::<T>(0)?.iter_mut().enumerate() {
                if value.zero_extend() > limit {
                    *value = 0;
                    rows.extend(input.column().is_valid(row).then_some(row));
                }
            }
        });
        let group = |row: &usize| row / BLOCK * lanes + row % lanes;
        rows.sort_by_key(group);
        let groups = 0..input.len().div_ceil(BLOCK) * lanes + 1;
        let starts = groups.map(|next| rows.partition_point(|row| group(row) < next) as u64);
        let indices = rows.iter().map(|row| (row % BLOCK) as u64);
        let mut node = ArrayNode::new(ID).with_metadata(&Metadata {
            patches: rows.len() as u32,
            lanes: lanes as u32,
            offset: 0,
        });
        for child in [
            inner,
            build::integers(PType::U32, starts, memory)?,
            build::integers(PType::U16, indices, memory)?,
            input.gather(&rows)?,
        ] {
            node.children.push(cascade.compress(&child)?);
        }
        Ok(Some(node))
    }
}

struct Grouped {
    inner: Array,
    group_starts: Array,
    indices: Array,
    values: Array,
    lanes: usize,
    offset: usize,
}

impl Grouped {
    fn decode(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let (start, memory) = (out.len(), out.memory().clone());
        self.inner.decode(rows.clone(), out)?;
        let rows = self.offset + rows.start..self.offset + rows.end;
        let blocks = rows.start / BLOCK..rows.end.div_ceil(BLOCK);
        // Each child is read once. With a read for each block, nested patches would double the work.
        let groups = Rows::Span(blocks.start * self.lanes, blocks.end * self.lanes + 1);
        let starts = self.group_starts.indices(groups, &memory)?;
        let starts = starts.typed::<usize>();
        let all = starts[0]..starts[starts.len() - 1];
        let of_blocks = starts.windows(self.lanes + 1).step_by(self.lanes);
        let of_blocks =
            of_blocks.map(|starts| starts[0] - all.start..starts[self.lanes] - all.start);
        let sound = starts.is_sorted()
            && all.end <= self.values.len()
            && of_blocks.clone().all(|patches| patches.len() <= BLOCK);
        ensure!(sound, Corrupt, "the offsets of a block's patches are out of range");
        let indices = self.indices.indices(all.clone().into(), &memory)?;
        let values = self.values.column(all.clone().into(), &memory)?;
        ensure!(values.null_count() == 0, Corrupt, "a patch is null");
        let (width, target) = (values.fixed().width, out.fixed_mut()?.values.typed_mut::<u8>()?);
        for (block, patches) in blocks.zip(of_blocks) {
            let values = values.fixed().values.bytes()[patches.start * width..].chunks(width);
            for (&index, value) in indices.typed::<usize>()[patches].iter().zip(values) {
                ensure!(index < BLOCK, Corrupt, "a patch is at {index} in a block of {BLOCK}");
                let row = block * BLOCK + index;
                if rows.contains(&row) {
                    target[(start + row - rows.start) * width..][..width].copy_from_slice(value);
                }
            }
        }
        Ok(())
    }
}

impl Decoder for Grouped {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        read_by_spans(rows, out, |span, out| self.decode(span, out))
    }
}
