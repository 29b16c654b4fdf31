//! `fastlanes.rle`: for each block its runs' values, and for each row the number of its run.

use std::ops::Range;

use prost::Message;

use super::parts::{build, shortlist};
use super::{Encoding, run_end};
use crate::array::{
    Array, DecodedOnce, Decoder, Node, block_offset, integer_dtype, pieces, read_by_spans,
};
use crate::buffer::Buffer;
use crate::column::{Column, Index};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::kernel;
use crate::kernel::{BLOCK, Lane, with_lane};
use crate::memory::Memory;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "fastlanes.rle";

#[derive(Message)]
struct Metadata {
    #[prost(uint64, tag = "1")]
    values_len: u64,
    #[prost(uint64, tag = "2")]
    indices_len: u64,
    #[prost(uint32, tag = "3")]
    indices_ptype: u32,
    #[prost(uint64, tag = "4")]
    starts_len: u64,
    #[prost(uint32, tag = "5")]
    starts_ptype: u32,
    #[prost(uint64, tag = "6")]
    offset: u64,
}

pub(super) struct Rle;

impl Encoding for Rle {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.ptype(|_| true)?;
        let metadata: Metadata = node.metadata()?;
        let [values, indices, blocks] =
            [metadata.values_len, metadata.indices_len, metadata.starts_len]
                .map(|len| len as usize);
        ensure!(
            blocks > 0 || indices == 0,
            Unsupported,
            "this is the draft of release 0.53, which no later one reads"
        );
        node.expect_only_children(3)?;
        let offset = block_offset(metadata.offset)?;
        let sound = blocks.checked_mul(BLOCK) == Some(indices)
            && offset + node.len <= indices
            && values <= indices
            && metadata.indices_ptype <= PType::U16 as u32;
        ensure!(
            sound,
            Corrupt,
            "{blocks} blocks of {indices} indices do not fit {} rows",
            node.len
        );
        Ok(node.array(Blocks {
            values: node.child(0, &node.dtype.with_nullable(false), values)?,
            indices: node.child(
                1,
                &integer_dtype(metadata.indices_ptype, node.dtype.is_nullable())?,
                indices,
            )?,
            starts: node.integers(2, metadata.starts_ptype, blocks)?,
            decoded_starts: DecodedOnce::new(node),
            offset,
        }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        if input.ptype().is_none() || input.runs().count > input.len() * 2 / 3 {
            return Ok(None);
        }
        let (runs, blocks) = (input.runs(), input.len().div_ceil(BLOCK));
        let in_block = |words: &[u64]| words.iter().map(|word| u64::from(word.count_ones())).sum();
        let most = runs.starts.words().chunks(BLOCK / 64).map(in_block).max().unwrap_or(0);
        let values = shortlist::subset_size(input, runs.count + blocks, cascade)?;
        let indices = cost::packed(input.len(), cost::bits(most)) + input.validity_size();
        Ok(Some(NODE_BYTES + values + indices + cost::integers(blocks, runs.count)))
    }

    fn slowness(&self) -> usize {
        10
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(ptype) = input.ptype() else { return Ok(None) };
        let (memory, padded) = (input.memory(), input.len().next_multiple_of(BLOCK));
        let mut indices = Column::new(&DType::primitive(PType::U16, false), memory);
        let numbers = indices.fixed_mut()?.values.grow::<u16>(padded)?;
        let (mut rows, mut starts) = (Vec::<u32>::new(), Vec::new());
        with_lane!(ptype.width(), |T| {
            let values = input.column().fixed().values.typed::<T>();
            for (row, number) in numbers.iter_mut().enumerate() {
                if row % BLOCK == 0 {
                    starts.push(rows.len());
                }
                if row % BLOCK == 0 || row < values.len() && values[row] != values[row - 1] {
                    rows.push(row as u32);
                }
                *number = (rows.len() - 1 - starts[row / BLOCK]) as u16;
            }
        });
        let starts = build::indices(rows.len(), starts.into_iter(), memory)?;
        let metadata = Metadata {
            values_len: rows.len() as u64,
            indices_len: padded as u64,
            indices_ptype: PType::U16 as u32,
            starts_len: starts.len() as u64,
            starts_ptype: build::ptype_number(&starts),
            offset: 0,
        };
        let indices = build::with_nulls_of(input, indices);
        let children = [
            cascade.compress_among(&build::without_nulls(input.gather(&rows)?, false), &|id| {
                id != ID && id != run_end::ID
            })?,
            cascade.compress_among(&indices, &shortlist::narrowing)?,
            cascade.compress_among(&starts, &shortlist::narrowing)?,
        ];
        Ok(Some(ArrayNode::new(ID).with_metadata(&metadata).with_children(children)))
    }
}

struct Blocks {
    values: Array,
    indices: Array,
    starts: Array,
    decoded_starts: DecodedOnce<Buffer>,
    offset: usize,
}

impl Blocks {
    fn decode(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let (start, memory) = (out.len(), out.memory().clone());
        let rows = self.offset + rows.start..self.offset + rows.end;
        let starts = &self.starts(&memory)?[rows.start / BLOCK..=rows.end.div_ceil(BLOCK)];
        let values =
            self.values.column(Rows::Span(starts[0], starts[starts.len() - 1]), &memory)?;
        let indices = self.indices(Rows::from(rows.clone()), &memory)?;
        let (values, numbers) = (values.fixed(), indices.fixed());
        with_lane!(values.width, |T| {
            let target = out.fixed_mut()?.values.grow::<T>(rows.len())?;
            for (piece, ends) in pieces(rows.clone(), BLOCK).zip(starts.windows(2)) {
                let values = &values.values.typed()[ends[0] - starts[0]..ends[1] - starts[0]];
                let piece = piece.start - rows.start..piece.end - rows.start;
                match numbers.width {
                    1 => {
                        look_up(values, &numbers.values.bytes()[piece.clone()], &mut target[piece])
                    }
                    _ => look_up(
                        values,
                        &numbers.values.typed::<u16>()[piece.clone()],
                        &mut target[piece],
                    ),
                }?;
            }
        });
        out.mask_like(start, &indices);
        Ok(())
    }

    /// The first value of each block, and the number of values.
    fn starts(&self, memory: &Memory) -> Result<&[usize]> {
        let decode = || {
            let mut starts = self.starts.indices(Rows::Span(0, self.starts.len()), memory)?;
            let first = starts.typed::<u64>()[0];
            kernel::add(starts.typed_mut::<u64>()?, first.wrapping_neg());
            starts.extend(&[self.values.len()])?;
            ensure!(
                starts.typed::<usize>().is_sorted_by(|a, b| a < b),
                Corrupt,
                "a block of runs has no values"
            );
            Ok(starts)
        };
        self.decoded_starts.get(decode).map(Buffer::typed)
    }

    /// The indices at `positions`, with zeros under the nulls.
    fn indices(&self, positions: Rows, memory: &Memory) -> Result<Column> {
        let mut indices = self.indices.column(positions, memory)?;
        if indices.null_count() > 0 {
            indices.prepare_codes(usize::MAX)?;
        }
        Ok(indices)
    }
}

/// Fills `out` with one block's `values` at `indices`.
fn look_up<T: Lane, I: Index>(values: &[T], indices: &[I], out: &mut [T]) -> Result<()> {
    if let [only] = values {
        out.fill(*only);
        return Ok(());
    }
    let (largest, last) =
        (indices.iter().copied().fold(I::zeroed(), I::max).row(), values.len() - 1);
    ensure!(largest <= last, Corrupt, "run {largest} is not in its block");
    out.iter_mut().zip(indices).for_each(|(out, index)| *out = values[index.row().min(last)]);
    Ok(())
}

impl Decoder for Blocks {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        read_by_spans(rows, out, |span, out| self.decode(span, out))
    }
}
