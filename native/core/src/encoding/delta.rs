//! `fastlanes.delta`: differences between neighbours, in blocks whose lanes are summed side by side.

use std::ops::Range;

use prost::Message;

use super::array::pieces;
use super::node::block_offset;
use super::{Array, Decoder, Encoding, Node, Rows};
use crate::column::Column;
use crate::error::{Result, ensure};
use crate::kernel::{BLOCK, Lane, pack, with_lane};

pub(crate) const ID: &str = "fastlanes.delta";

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
}

struct Sums {
    bases: Array,
    deltas: Array,
    offset: usize,
}

impl Sums {
    fn decode_lanes<T: Lane>(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let blocks = rows.start / BLOCK..rows.end.div_ceil(BLOCK);
        let of_blocks = |child: &Array, each: usize| {
            child.column(
                &Rows::Run(blocks.start * each..child.len().min(blocks.end * each)),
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
        let bases = bases.fixed().values.typed::<T>().chunks(T::LANES);
        let (out, mut values) = (&mut out.fixed_mut()?.values, [T::zeroed(); BLOCK]);
        for ((deltas, bases), piece) in
            deltas.lanes_from::<T>(0)?.chunks_mut(BLOCK).zip(bases).zip(pieces(rows, BLOCK))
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
}

impl Decoder for Sums {
    fn decode(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let rows = self.offset + rows.start..self.offset + rows.end;
        with_lane!(out.fixed().width, |T| self.decode_lanes::<T>(rows, out))
    }
}
