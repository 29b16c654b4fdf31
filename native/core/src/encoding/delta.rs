//! `fastlanes.delta`: differences between neighbours, in blocks whose lanes are summed side by side.

use std::ops::Range;

use prost::Message;

use super::Encoding;
use super::parts::{build, shortlist};
use crate::array::{Array, Decoder, Node, block_offset, pieces, read_by_spans};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::{BLOCK, Lane, pack, with_lane};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "fastlanes.delta";

#[derive(Message)]
struct Metadata {
    #[prost(uint64, tag = "1")]
    deltas_len: u64,
    #[prost(uint32, tag = "2")]
    offset: u32,
    #[prost(bool, tag = "3")]
    has_validity: bool,
}

pub(super) struct Delta;

impl Encoding for Delta {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let lanes = BLOCK / 8 / node.integer_ptype()?.width();
        node.buffers::<0>()?;
        let Metadata { deltas_len, offset, .. } = node.metadata()?;
        let (len, offset) = (deltas_len as usize, block_offset(offset)?);
        ensure!(
            offset + node.len <= len,
            Corrupt,
            "{len} deltas are too few for {} rows",
            node.len
        );
        // Old files do not pad the last block, which then has one base. Their children are nullable.
        let bases = len / BLOCK * lanes + usize::from(!len.is_multiple_of(BLOCK));
        let sums = Sums {
            bases: node.child(0, node.dtype, bases)?,
            deltas: node.child(1, node.dtype, len)?,
            offset,
        };
        Ok(match node.validity_after(2)? {
            None => node.array(sums),
            validity => node.masked(validity, sums),
        })
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let Some(ptype) = input.integer_ptype().filter(|_| input.len() >= BLOCK) else {
            return Ok(None);
        };
        let sample = with_lane!(ptype.width(), |T| {
            let (values, sample) = (input.column().fixed().values.typed::<T>(), input.sample());
            let deltas = sample
                .rows
                .iter()
                .map(|&row| values[row].wrapping_sub(values[row.saturating_sub(1)]).zero_extend());
            build::integers(ptype, deltas, input.memory())?
        });
        let deltas = cascade.extrapolate(&sample, input.len(), &shortlist::narrowing)?;
        Ok(Some(deltas + cost::packed(input.len(), 1) + NODE_BYTES + input.validity_size()))
    }

    fn slowness(&self) -> usize {
        25
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(ptype) = input.integer_ptype() else { return Ok(None) };
        let [mut bases, mut deltas] =
            [(); 2].map(|()| Column::new(&DType::primitive(ptype, false), input.memory()));
        with_lane!(ptype.width(), |T| {
            let (bases, deltas) = (&mut bases.fixed_mut()?.values, &mut deltas.fixed_mut()?.values);
            for values in input.column().fixed().values.typed::<T>().chunks(BLOCK) {
                let mut block = [values[values.len() - 1]; BLOCK];
                block[..values.len()].copy_from_slice(values);
                let deltas = deltas.grow(BLOCK)?.as_mut_array().expect("it grew by a block");
                pack::delta(&block, bases.grow(BLOCK / 8 / size_of::<T>())?, deltas);
            }
        });
        let metadata = Metadata {
            deltas_len: deltas.len() as u64,
            offset: 0,
            has_validity: input.validity().is_some(),
        };
        let children = [
            cascade.compress_among(&bases, &|id| id != ID)?,
            cascade.compress_among(&deltas, &|id| id != ID)?,
        ];
        let node = ArrayNode::new(ID).with_metadata(&metadata).with_children(children);
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
}

struct Sums {
    bases: Array,
    deltas: Array,
    offset: usize,
}

impl Sums {
    fn decode(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let rows = self.offset + rows.start..self.offset + rows.end;
        with_lane!(out.fixed().width, |T| self.decode_lanes::<T>(rows, out))
    }

    fn decode_lanes<T: Lane>(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let blocks = rows.start / BLOCK..rows.end.div_ceil(BLOCK);
        let of_blocks = |child: &Array, each: usize| {
            child.column(
                Rows::Span(blocks.start * each, child.len().min(blocks.end * each)),
                out.memory(),
            )
        };
        let (bases, mut deltas) =
            (of_blocks(&self.bases, T::LANES)?, of_blocks(&self.deltas, BLOCK)?);
        ensure!(
            deltas.null_count() == 0,
            Unsupported,
            "old releases ordered the nulls among deltas in two ways that cannot be told apart"
        );
        let bases = bases.fixed().values.typed::<T>();
        add_up(bases, deltas.lanes_from(0)?, rows, &mut out.fixed_mut()?.values)
    }
}

/// Appends `rows`, given the bases and deltas of the blocks that hold them.
#[inline(never)] // Its block would be on the stack at every level of nested deltas.
fn add_up<T: Lane>(
    bases: &[T],
    deltas: &mut [T],
    rows: Range<usize>,
    out: &mut Buffer,
) -> Result<()> {
    let mut values = [T::zeroed(); BLOCK];
    for ((deltas, bases), piece) in
        deltas.chunks_mut(BLOCK).zip(bases.chunks(T::LANES)).zip(pieces(rows, BLOCK))
    {
        if let Some(deltas) = deltas.as_mut_array() {
            pack::undelta(deltas, bases, &mut values);
        } else {
            let mut sum = bases[0];
            for (value, &delta) in values.iter_mut().zip(&*deltas) {
                sum = sum.wrapping_add(delta);
                *value = sum;
            }
        }
        out.extend(&values[piece.start % BLOCK..][..piece.len()])?;
    }
    Ok(())
}

impl Decoder for Sums {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        read_by_spans(rows, out, |span, out| self.decode(span, out))
    }
}
