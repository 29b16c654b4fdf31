//! `fastlanes.bitpacked`: the low bits of each integer, with patches for those that need more.

use std::ops::RangeInclusive;

use bytes::Bytes;
use prost::Message;

use super::array::pieces;
use super::node::block_offset;
use super::patches::Patches;
use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read, patches};
use crate::column::Column;
use crate::error::{Result, ensure};
use crate::kernel::pack::BYTES_PER_BIT;
use crate::kernel::{BLOCK, Lane, pack, with_lane};

pub(crate) const ID: &str = "fastlanes.bitpacked";

/// Up to this many values of a block are cheaper to unpack one by one.
const FEW: usize = 24;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    bits: u32,
    #[prost(uint32, tag = "2")]
    offset: u32,
    #[prost(message, optional, tag = "3")]
    patches: Option<patches::Metadata>,
}

pub(super) struct BitPacked;

impl Encoding for BitPacked {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        parse_plus(node, 0)
    }
}

/// The array of the node's values plus `reference`, which costs nothing to add while unpacking.
pub(super) fn parse_plus(node: &Node, reference: i128) -> Result<Array> {
    let (ptype, [bytes]) = (node.integer_ptype()?, node.buffers()?);
    let Metadata { bits, offset, patches } = node.metadata()?;
    let (bits, offset) = (bits as usize, block_offset(offset)?);
    let size = (offset + node.len).div_ceil(BLOCK).checked_mul(bits * BYTES_PER_BIT);
    let fits = bits <= 8 * ptype.width() && size == Some(bytes.len());
    ensure!(fits, Corrupt, "{} bytes are not {} values of {bits} bits", bytes.len(), node.len);
    let largest = reference + (1 << bits) - 1;
    let packed = Packed {
        bytes,
        block_size: bits * BYTES_PER_BIT,
        offset,
        reference: reference as u64,
        patches: Patches::parse(node, 0, patches, node.dtype)?,
        bounds: (patches.is_none() && largest <= ptype.range().1).then_some(reference..=largest),
    };
    node.array_with_validity(patches::child_count(patches), packed)
}

struct Packed {
    bytes: Bytes,
    block_size: usize,
    offset: usize,
    reference: u64,
    patches: Option<Patches>,
    bounds: Option<RangeInclusive<i128>>,
}

impl Packed {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        let block = |index: usize| &self.bytes[index * self.block_size..][..self.block_size];
        unpack(&block, self.offset, self.reference, rows, out)?;
        self.patches.iter().try_for_each(|patches| patches.apply(rows, self.reference, out, start))
    }
}

impl Decoder for Packed {
    decode_and_select_by_read!();

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        self.bounds.clone()
    }
}

/// Appends `rows`, which count from `offset` in the first of the blocks that `block` gives.
pub(super) fn unpack<'a>(
    block: &dyn Fn(usize) -> &'a [u8],
    offset: usize,
    reference: u64,
    rows: &Rows,
    out: &mut Column,
) -> Result<()> {
    let out = out.fixed_mut()?;
    with_lane!(out.width, |T| {
        let (reference, mut rest) = (T::truncate(reference), out.values.grow::<T>(rows.len())?);
        let mut next = |count| rest.split_off_mut(..count).expect("there is room for every row");
        match rows {
            Rows::Run(run) => {
                for piece in pieces(offset + run.start..offset + run.end, BLOCK) {
                    let (packed, out) = (block(piece.start / BLOCK), next(piece.len()));
                    match out.as_mut_array() {
                        Some(whole) => pack::unpack(packed, reference, whole),
                        None => unpack_some(packed, reference, piece, out),
                    }
                }
            }
            Rows::Picked(rows) => {
                for rows in rows.chunk_by(|a, b| (offset + a) / BLOCK == (offset + b) / BLOCK) {
                    let positions = rows.iter().map(|row| offset + row);
                    unpack_some(
                        block((offset + rows[0]) / BLOCK),
                        reference,
                        positions,
                        next(rows.len()),
                    );
                }
            }
        }
    });
    Ok(())
}

fn unpack_some<T: Lane>(
    packed: &[u8],
    reference: T,
    positions: impl Iterator<Item = usize>,
    out: &mut [T],
) {
    if out.len() <= FEW {
        for (out, position) in out.iter_mut().zip(positions) {
            *out = pack::unpack_one::<T>(packed, position % BLOCK).wrapping_add(reference);
        }
    } else {
        let mut values = [T::zeroed(); BLOCK];
        pack::unpack(packed, reference, &mut values);
        out.iter_mut().zip(positions).for_each(|(out, position)| *out = values[position % BLOCK]);
    }
}
