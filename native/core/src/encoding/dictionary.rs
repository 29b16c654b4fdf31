//! `vortex.dict`: a code for each row, and the values that the codes stand for.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use prost::Message;

use super::parts::{build, patches, shortlist};
use super::{Encoding, rle, run_end, sparse};
use crate::array::{Array, DecodedOnce, Decoder, ForLastTest, Node, integer_dtype};
use crate::bitmap::Bitmap;
use crate::column::{Column, Index};
use crate::compress::cost::NODE_BYTES;
use crate::compress::distinct::Distinct;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::Kind;
use crate::error::{Result, ensure};
use crate::expr::{Test, key};
use crate::kernel::with_lane;
use crate::memory::Memory;
use crate::readable_since;
use crate::rows::Rows;
use crate::scalar::sign_extend;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.dict";

/// A read is small, and may decode only its own values, with fewer rows than the values over this.
const SMALL_SHARE: usize = 8;

/// The most values taken by one call, as each dictionary nested in them holds its own indices.
const TAKEN_AT_ONCE: usize = 1 << 16;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    values_len: u32,
    #[prost(uint32, tag = "2")]
    codes_ptype: u32,
    #[prost(bool, optional, tag = "3")]
    nullable_codes: Option<bool>,
}

/// A dictionary whose rows are those of `values` in order, with nulls where `valid` is clear.
pub(super) fn masking(
    values: ArrayNode,
    valid: &Bitmap,
    memory: &Memory,
    cascade: &mut Cascade,
) -> Result<ArrayNode> {
    let mut codes =
        build::without_nulls(build::indices(valid.len(), 0..valid.len(), memory)?, true);
    codes.mask(0, valid);
    let metadata = Metadata {
        values_len: valid.len() as u32,
        codes_ptype: build::ptype_number(&codes),
        nullable_codes: Some(true),
    };
    Ok(ArrayNode::new(ID)
        .with_metadata(&metadata)
        .with_children([cascade.compress_nested(&codes)?, values]))
}

pub(super) struct Dictionary;

impl Encoding for Dictionary {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_only_children(2)?;
        let Metadata { values_len, codes_ptype, nullable_codes } = node.metadata()?;
        let nullable = nullable_codes.unwrap_or(node.dtype.is_nullable());
        ensure!(
            !nullable || node.dtype.is_nullable(),
            Corrupt,
            "{} cannot have null codes",
            node.dtype
        );
        Ok(node.array(Coded {
            codes: node.child(0, &integer_dtype(codes_ptype, nullable)?, node.len)?,
            values: node.child(1, node.dtype, values_len as usize)?,
            decoded: DecodedOnce::new(node),
            passing: ForLastTest::default(),
        }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        if !input.is_leaf() || *input.dtype().kind() == Kind::Bool {
            return Ok(None);
        }
        let (len, runs, frequencies) = (input.len(), input.run_estimate(), input.frequencies());
        let range = input.extent().map_or(i128::MAX, |extent| extent.max - extent.min + 1);
        let distinct = (frequencies.distinct.min(runs) as i128).min(range) as usize;
        if distinct > most_values(input) {
            return Ok(None);
        }
        let (shares, largest) = (&frequencies.shares, distinct - 1);
        // Patches over a fill are as small as sparse codes, and much quicker to read.
        if shares[0] > 0.9
            && input.ptype().is_some()
            && input.null_count() == 0
            && cascade.may_use(sparse::ID)
        {
            return Ok(None);
        }
        let rare = (len as f64 * (1.0 - shares[0])) as usize;
        let mut codes = skewed_size(shares, distinct, len)
            .min(cost::integers(len, largest))
            .min(cost::integers(runs, largest) + cost::rising(runs, len))
            .min(cost::integers(rare, largest) + cost::rising(rare, len));
        if cascade.tries_heavy() {
            // Allows for more distinct values than a sample has room to show.
            let entropy: f64 = shares.iter().map(|share| -share * share.log2()).sum();
            let unseen = (distinct as f64 / shares.len() as f64).max(1.0).log2();
            let size = ((entropy + unseen / 2.0) * len as f64 / 8.0) as usize + 8 * NODE_BYTES;
            codes = codes.min(size + cascade.prices.of_pco(len, size));
            if distinct <= 1 << u8::BITS {
                // Zstd spends at least a bit on each byte that repeats no earlier ones.
                let size = size.max(len / 8);
                codes = codes.min(size + cascade.prices.of_zstd_numbers(len, 1, size));
            }
        }
        let nulls = if distinct.is_power_of_two() { input.validity_size() } else { 0 };
        Ok(Some(NODE_BYTES + codes + nulls + shortlist::subset_size(input, distinct, cascade)?))
    }

    fn slowness(&self) -> usize {
        4
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        if matches!(input.dtype().kind(), Kind::Decimal { .. })
            && cascade.policy().oldest_reader < readable_since::DECIMAL_DICTIONARIES
        {
            return Ok(None);
        }
        let most =
            if cascade.policy().chosen.is_empty() { most_values(input) } else { input.len() };
        let distinct = if input.is_leaf() { Distinct::find(input, most)? } else { None };
        let Some(distinct) = distinct else { return Ok(None) };
        let order = order(input, &distinct);
        let mut renumbered = vec![0; distinct.rows.len()];
        order.iter().zip(0..).for_each(|(&old, new)| renumbered[old as usize] = new);
        let rows: Vec<_> = order.iter().map(|&old| distinct.rows[old as usize]).collect();
        let mut values = build::without_nulls(input.gather(&rows)?, input.dtype().is_nullable());

        // A null takes a code of its own, where that does not widen the codes.
        let null_code = input.validity().filter(|_| !rows.len().is_power_of_two());
        let ptype =
            cascade.unsigned_for(rows.len() - usize::from(null_code.is_none()), input.len());
        let codes = distinct.codes.typed::<u32>().iter().map(|&old| renumbered[old as usize]);
        let codes = if let Some(valid) = null_code {
            values.append_nulls(1)?;
            let codes = codes
                .enumerate()
                .map(|(row, code)| if valid.get(row) { code } else { rows.len() as u64 });
            build::without_nulls(build::integers(ptype, codes, input.memory())?, true)
        } else {
            build::with_nulls_of(input, build::integers(ptype, codes, input.memory())?)
        };
        drop(distinct);
        let metadata = Metadata {
            values_len: values.len() as u32,
            codes_ptype: ptype as u32,
            // This is what readers assume that are too old to know the field.
            nullable_codes: Some(input.dtype().is_nullable()),
        };
        let children = [
            cascade.compress_among(&codes, &|id| id != ID)?,
            cascade.compress_among(&values, &|id| ![ID, run_end::ID, rle::ID].contains(&id))?,
        ];
        Ok(Some(ArrayNode::new(ID).with_metadata(&metadata).with_children(children)))
    }
}

/// With more distinct values than this, a dictionary cannot pay.
fn most_values(input: &Input) -> usize {
    (input.len() - input.null_count()) * 3 / 4 + 1
}

/// The least size of `len` codes if the rare ones are patches. `shares` fall.
fn skewed_size(shares: &[f64], distinct: usize, len: usize) -> usize {
    let size = |bits: usize| {
        let rare = 1.0 - shares.iter().take(1 << bits).sum::<f64>();
        cost::packed(len, bits)
            + patches::size(
                (rare * len as f64) as usize + distinct.saturating_sub(shares.len()),
                2,
                len,
            )
    };
    (0..cost::bits(shares.len() as u64 - 1)).map(size).min().unwrap_or(usize::MAX)
}

/// The codes that rows use, in the order to give their values.
fn order(input: &Input, distinct: &Distinct) -> Vec<u32> {
    let (codes, mut counts) = (distinct.codes.typed::<u32>(), vec![0u32; distinct.rows.len()]);
    match input.validity() {
        Some(valid) => valid.ones().for_each(|row| counts[codes[row] as usize] += 1),
        None => codes.iter().for_each(|&code| counts[code as usize] += 1),
    }
    let mut order: Vec<_> =
        (0..counts.len() as u32).filter(|&code| counts[code as usize] > 0).collect();
    let len = input.len();
    if skewed_size(&input.frequencies().shares, order.len(), len)
        < cost::integers(len, order.len() - 1) / 16 * 15
    {
        order.sort_by_key(|&code| Reverse(counts[code as usize]));
    } else if let Some(ptype) = input.ptype() {
        // In order, a range of values is a range of codes, and near values have near codes.
        order.sort_by_cached_key(|&code| {
            let bits =
                sign_extend(input.bytes(distinct.rows[code as usize] as usize)).as_i128() as i64;
            if ptype.is_float() {
                key::float_key(bits, ptype)
            } else if ptype.is_signed() {
                bits
            } else {
                bits ^ i64::MIN
            }
        });
    }
    order
}

struct Coded {
    codes: Array,
    values: Array,
    decoded: DecodedOnce<Arc<Column>>,
    /// Whether each value passes.
    passing: ForLastTest<Arc<Bitmap>>,
}

impl Decoder for Coded {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let mut codes = self.codes.column(rows, out.memory())?;
        if codes.null_count() == codes.len() {
            return out.append_nulls(codes.len());
        }
        // Nested values are never kept, as `out` may want only some of their fields.
        let nested = !out.data().children().is_empty();
        if nested
            || rows.count() < self.values.len() / SMALL_SHARE && self.decoded.spares_small_read()
        {
            codes.prepare_codes(self.values.len())?;
            let (start, fixed) = (out.len(), codes.fixed());
            with_lane!(
                fixed.width,
                |T| for codes in fixed.values.typed::<T>().chunks(TAKEN_AT_ONCE) {
                    self.values
                        .take(&codes.iter().map(|code| code.row()).collect::<Vec<_>>(), out)?;
                }
            );
            out.mask_like(start, &codes);
            return Ok(());
        }
        let values = self.decoded.get(|| {
            let mut values = self.values.column(Rows::Span(0, self.values.len()), out.memory())?;
            values.check(0)?;
            Ok(Arc::new(values))
        })?;
        out.append_coded(values, &mut codes)
    }

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        if self.values.len() > rows.len() {
            return array.test_by_decoding(test, rows, memory, out);
        }
        let passing = self.passing.get(test, || {
            let mut passing = Bitmap::new();
            self.values.test(test, 0..self.values.len(), memory, &mut passing)?;
            Ok(Arc::new(passing))
        })?;
        match passing.count_ones() {
            0 => out.extend_constant(rows.len(), false),
            all if all == passing.len() => self.codes.test(Test::not_null(), rows, memory, out)?,
            _ => self.codes.column(Rows::from(rows), memory)?.look_up_codes(&passing, out)?,
        }
        Ok(())
    }
}
