//! `fastlanes.bitpacked`: the low bits of each integer, with patches for those that need more.

use std::ops::{Range, RangeInclusive};

use prost::Message;

use super::Encoding;
use super::parts::patches::Patches;
use super::parts::{build, patches};
use crate::array::{
    Array, Decoder, Node, PagedBytes, StoredBytes, block_offset, pieces, read_by_spans,
};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::PType;
use crate::error::{Result, ensure};
use crate::kernel::pack::BYTES_PER_BIT;
use crate::kernel::{BLOCK, Lane, compare, pack, with_lane};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "fastlanes.bitpacked";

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

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        Ok(plan_above(input, 0).map(|plan| plan.size))
    }

    fn slowness(&self) -> usize {
        2
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        encode_above(input, 0, cascade)
    }
}

/// A bit width, and the size that it comes to with its patches.
pub(super) struct Plan {
    bits: usize,
    pub(super) size: usize,
}

impl Plan {
    /// The greatest value that needs no patch.
    pub(super) fn largest(&self) -> u64 {
        (1 << self.bits) - 1
    }
}

/// The best width for the numbers of `input`, once `map` has made each one's bits non-negative.
pub(super) fn plan(input: &Input, ptype: PType, map: impl Fn(u64) -> u64) -> Plan {
    let (sample, len, lane_bits) = (input.sample(), input.len(), 8 * ptype.width());
    let needs = |bits: u64| cost::bits(map(bits) << (64 - lane_bits) >> (64 - lane_bits));
    let mut needing = [0; 65];
    sample.keys.iter().for_each(|&bits| needing[needs(bits)] += 1);
    let widest = input
        .extent()
        .map_or(lane_bits, |extent| needs(extent.min as u64).max(needs(extent.max as u64)));
    let values = len - input.null_count();
    let with_width = |bits: usize| {
        // Allows for a few patches that the sample has missed, unless it has every value.
        let unseen = usize::from(bits < widest && sample.keys.len() < values);
        let count =
            (needing[bits + 1..].iter().sum::<usize>() + unseen) * values / sample.keys.len();
        let patches =
            patches::size(count, ptype.width().min(widest.div_ceil(8) + BLOCK / count.max(1)), len);
        let size = cost::packed(len, bits) + patches + input.validity_size();
        // Counts patches as larger than they are, since they are much slower to decode than bits.
        (size + patches / 2, Plan { bits, size })
    };
    let plans = (0..=widest.min(lane_bits - 1)).rev().map(with_width);
    plans.min_by_key(|&(weight, _)| weight).expect("a width of zero is always possible").1
}

/// The plan for the distances of the integers of `input` from `reference`, if none is negative.
pub(super) fn plan_above(input: &Input, reference: i128) -> Option<Plan> {
    let (ptype, extent) = (input.ptype()?, input.extent()?);
    let fits = extent.min >= reference && extent.max - reference <= ptype.range().1;
    fits.then(|| plan(input, ptype, |bits| bits.wrapping_sub(reference as u64)))
}

/// Packs the distances of the integers of `input` from `reference`.
pub(super) fn encode_above(
    input: &Input,
    reference: i128,
    cascade: &mut Cascade,
) -> Result<Option<ArrayNode>> {
    let (Some(plan), Some(ptype), Some(extent)) =
        (plan_above(input, reference), input.ptype(), input.extent())
    else {
        return Ok(None);
    };
    let (mut packed, mut rows) = (Buffer::new(input.memory()), Vec::new());
    let outliers = with_lane!(ptype.width(), |T| {
        let (values, base) =
            (input.column().fixed().values.typed::<T>(), T::from_low_bits(reference as u64));
        let (words, largest) =
            (plan.bits * BYTES_PER_BIT / size_of::<T>(), T::from_low_bits(plan.largest()));
        let out = packed.grow::<T>(extent.blocks.len() * words)?;
        let mut block = [0; BLOCK];
        for (index, (values, &(_, max))) in values.chunks(BLOCK).zip(&extent.blocks).enumerate() {
            block
                .iter_mut()
                .zip(values)
                .for_each(|(distance, value)| *distance = value.wrapping_sub(base));
            block[values.len()..].fill(0);
            if i128::from(max) + ptype.range().0 - reference > plan.largest().into() {
                let mut too_wide = Bitmap::new();
                compare::test_each(&block, &mut too_wide, |distance| distance > largest);
                rows.extend(
                    too_wide
                        .ones()
                        .map(|at| index * BLOCK + at)
                        .filter(|&row| input.column().is_valid(row)),
                );
                block.iter_mut().for_each(|distance| *distance &= largest);
            }
            pack::pack(&block, &mut out[index * words..][..words]);
        }
        build::integers(
            ptype,
            rows.iter().map(|&row| values[row].wrapping_sub(base).zero_extend()),
            input.memory(),
        )?
    });
    let (patches, children) = patches::encode_any(&rows, &outliers, cascade)?;
    let node =
        ArrayNode::new(ID).with_metadata(&Metadata { bits: plan.bits as u32, offset: 0, patches });
    let node = node.with_buffer(packed.take(), ptype.width()).with_children(children);
    Ok(Some(node.with_children(cascade.validity(input)?)))
}

/// The array of the node's values plus `reference`, which costs nothing to add while unpacking.
pub(super) fn parse_plus(node: &Node, reference: i128) -> Result<Array> {
    let (ptype, [_]) = (node.integer_ptype()?, node.buffers()?);
    let bytes = node.stored_bytes(0);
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
    bytes: StoredBytes,
    block_size: usize,
    offset: usize,
    reference: u64,
    patches: Option<Patches>,
    bounds: Option<RangeInclusive<i128>>,
}

impl Packed {
    fn unpack_pages(&self, paged: &PagedBytes, rows: Rows, out: &mut Column) -> Result<()> {
        let (memory, size) = (out.memory().clone(), self.block_size);
        let mut get = paged.reader(&memory);
        let piece = if matches!(rows, Rows::Picked(_)) { BLOCK } else { usize::MAX };
        rows.blocks(piece).try_for_each(|rows| {
            let Range { start, end } = rows.extent();
            let (first, end) = ((self.offset + start) / BLOCK, (self.offset + end).div_ceil(BLOCK));
            let bytes = get(first * size..end * size)?;
            let block = |index: usize| &bytes[(index - first) * size..][..size];
            unpack(&block, self.offset, self.reference, rows, out)
        })
    }
}

impl Decoder for Packed {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        match &self.bytes {
            StoredBytes::Here(bytes) => {
                let block = |index: usize| &bytes[index * self.block_size..][..self.block_size];
                unpack(&block, self.offset, self.reference, rows, out)?;
            }
            StoredBytes::Paged(paged) => self.unpack_pages(paged, rows, out)?,
        }
        self.patches.iter().try_for_each(|patches| patches.apply(rows, self.reference, out, start))
    }

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        self.bounds.clone()
    }
}

/// Appends `rows`, which count from `offset` in the first of the blocks that `block` gives.
#[inline(never)] // Its blocks would be on the stack at every level of nested patches.
pub(super) fn unpack<'a>(
    block: &dyn Fn(usize) -> &'a [u8],
    offset: usize,
    reference: u64,
    rows: Rows,
    out: &mut Column,
) -> Result<()> {
    let Rows::Picked(rows) = rows else {
        return read_by_spans(rows, out, |span, out| {
            unpack_span(block, reference, offset + span.start..offset + span.end, out)
        });
    };
    let out = out.fixed_mut()?;
    with_lane!(out.width, |T| {
        let mut rest = out.values.grow::<T>(rows.len())?;
        for rows in rows.chunk_by(|a, b| (offset + a) / BLOCK == (offset + b) / BLOCK) {
            let out = rest.split_off_mut(..rows.len()).expect("there is room for every row");
            let (packed, positions) =
                (block((offset + rows[0]) / BLOCK), rows.iter().map(|row| offset + row));
            unpack_some(packed, T::from_low_bits(reference), positions, out);
        }
    });
    Ok(())
}

fn unpack_span<'a>(
    block: &dyn Fn(usize) -> &'a [u8],
    reference: u64,
    positions: Range<usize>,
    out: &mut Column,
) -> Result<()> {
    let out = out.fixed_mut()?;
    with_lane!(out.width, |T| {
        let (reference, mut rest) =
            (T::from_low_bits(reference), out.values.grow::<T>(positions.len())?);
        for piece in pieces(positions, BLOCK) {
            let out = rest.split_off_mut(..piece.len()).expect("there is room for every row");
            let packed = block(piece.start / BLOCK);
            match out.as_mut_array() {
                Some(whole) => pack::unpack(packed, reference, whole),
                None => unpack_some(packed, reference, piece, out),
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
