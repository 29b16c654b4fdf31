//! `vortex.alp`: floats that are really decimals, as integers times a power of ten.

use std::ops::Range;

use alp::Exponents;
use prost::Message;

use super::parts::patches::Patches;
use super::parts::stand_ins::StandIns;
use super::parts::{build, patches, shortlist};
use super::{Encoding, pco, zigzag};
use crate::array::{Array, Decoder, Node};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::expr::{Test, key};
use crate::kernel::float::{Float, with_float};
use crate::kernel::{BLOCK, Lane};
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::rows::Rows;
use crate::scalar::i256;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.alp";

/// Beyond this many boundaries, decoding costs less than translating a test.
const MOST_CUTS: usize = 16;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    e: u32,
    #[prost(uint32, tag = "2")]
    f: u32,
    #[prost(message, optional, tag = "3")]
    patches: Option<patches::Metadata>,
}

pub(super) struct Alp;

impl Encoding for Alp {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let ptype = node.ptype(|ptype| matches!(ptype, PType::F32 | PType::F64))?;
        let Metadata { e, f, patches } = node.metadata()?;
        node.expect_only_children(1 + patches::child_count(patches))?;
        let largest = if ptype == PType::F32 { 10 } else { 18 };
        ensure!(
            e.max(f) <= largest,
            Corrupt,
            "the exponents {e} and {f} are too large for {ptype}"
        );
        let integers = DType::primitive(ptype.signed(), node.dtype.is_nullable());
        Ok(node.array(Scaled {
            integers: StandIns::new(node.child(0, &integers, node.len)?),
            exponents: Exponents { e: e as u8, f: f as u8 },
            patches: Patches::parse(node, 1, patches, node.dtype)?,
            ptype,
        }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let Some(ptype) = float_ptype(input) else { return Ok(None) };
        let (sample, len) = (input.sample(), input.len());
        let floats = build::integers(ptype, sample.keys.iter().copied(), input.memory())?;
        let (integers, inexact) = scale(&floats, ptype, exponents(input, ptype))?;
        if inexact.len() > floats.len() / 2 {
            return Ok(None);
        }
        let count = inexact.len() * (len - input.null_count()) / floats.len();
        let light = |id: &str| shortlist::narrowing(id) || id == zigzag::ID || id == pco::ID;
        let integers = cascade.extrapolate(&integers, len, &light)?;
        Ok(Some(
            NODE_BYTES
                + integers
                + patches::size(count, ptype.width(), len)
                + input.validity_size(),
        ))
    }

    fn slowness(&self) -> usize {
        4
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(ptype) = float_ptype(input) else { return Ok(None) };
        let exponents = exponents(input, ptype);
        let (integers, mut inexact) = scale(input.column(), ptype, exponents)?;
        inexact.retain(|&row| input.column().is_valid(row));
        let integers = cascade.compress(&build::with_nulls_of(input, integers))?;
        let (patches, children) = patches::encode_any(&inexact, &input.gather(&inexact)?, cascade)?;
        let metadata = Metadata { e: exponents.e.into(), f: exponents.f.into(), patches };
        Ok(Some(
            ArrayNode::new(ID)
                .with_metadata(&metadata)
                .with_children([integers])
                .with_children(children),
        ))
    }
}

pub(super) fn float_ptype(input: &Input) -> Option<PType> {
    input.ptype().filter(|ptype| matches!(ptype, PType::F32 | PType::F64))
}

fn exponents(input: &Input, ptype: PType) -> Exponents {
    *input.finding(|| with_float!(ptype.width(), |F| best_exponents::<F>(&input.sample().keys)))
}

/// The crate's search looks at a few dozen values, so its answers for several parts of the sample
/// compete on the whole of it.
fn best_exponents<F: Float>(sample: &[u64]) -> Exponents {
    let bits: Vec<_> = sample.iter().map(|&bits| F::Bits::from_low_bits(bits)).collect();
    let size = |&exponents: &Exponents| {
        let integers = bits.iter().map(|&float| (float, F::scale(float, exponents)));
        let exact = integers.filter(|&(float, integer)| F::unscale(integer, exponents) == float);
        let signed = exact.map(|(_, integer)| {
            (integer.zero_extend() << (64 - 8 * size_of::<F>())) as i64 >> (64 - 8 * size_of::<F>())
        });
        let (count, min, max) = signed.fold((0, i64::MAX, i64::MIN), |(count, min, max), value| {
            (count + 1, value.min(min), value.max(max))
        });
        bits.len() * cost::bits(max.abs_diff(min))
            + (bits.len() - count) * (8 * size_of::<F>() + 24)
    };
    let parts = bytemuck::cast_slice::<_, F>(&bits).chunks(BLOCK / 4);
    parts.map(alp::find_best_exponents).min_by_key(size).expect("the sample is not empty")
}

/// The integer for each of `floats`, and the rows that theirs does not stand for. Those take a
/// neighbour's, so as not to widen the range.
fn scale(floats: &Column, ptype: PType, exponents: Exponents) -> Result<(Column, Vec<usize>)> {
    let mut column = Column::new(&DType::primitive(ptype.signed(), false), floats.memory());
    let mut inexact = Vec::new();
    with_float!(ptype.width(), |F| {
        let floats = floats.fixed().values.typed::<<F as Float>::Bits>();
        let integers = column.fixed_mut()?.values.grow(floats.len())?;
        for (row, (integer, &float)) in integers.iter_mut().zip(floats).enumerate() {
            *integer = F::scale(float, exponents);
            if F::unscale(*integer, exponents) != float {
                inexact.push(row);
            }
        }
        let leading = inexact.iter().zip(0..).take_while(|&(&row, at)| row == at).count();
        for &row in &inexact {
            integers[row] = if row < leading {
                integers.get(leading).copied().unwrap_or(0)
            } else {
                integers[row - 1]
            };
        }
    });
    Ok((column, inexact))
}

struct Scaled {
    integers: StandIns,
    exponents: Exponents,
    patches: Option<Patches>,
    ptype: PType,
}

impl Scaled {
    /// The least integer whose float has at least this key. Unscaling never reverses an order.
    fn least_integer(&self, key: i256) -> i256 {
        let (mut low, last) = self.ptype.signed().range();
        let mut high = last + 1;
        while low < high {
            let middle = (low + high) >> 1;
            let bits = match self.ptype {
                PType::F32 => i64::from(f32::unscale(middle as u32, self.exponents) as i32),
                _ => f64::unscale(middle as u64, self.exponents) as i64,
            };
            if i256::from(key::float_key(bits, self.ptype)) < key {
                low = middle + 1
            } else {
                high = middle
            }
        }
        low.into()
    }
}

impl Decoder for Scaled {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        self.integers.read(rows, out)?;
        with_float!(self.ptype.width(), |F| F::unscale_all(out.lanes_from(start)?, self.exponents));
        self.patches.iter().try_for_each(|patches| patches.apply(rows, 0, out, start))
    }

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let start = out.len();
        let translate = |keys: &RangeSet<i256>| {
            (keys.boundaries().1.len() <= MOST_CUTS)
                .then(|| keys.map(|&key| self.least_integer(key)))
        };
        if !self.integers.test(test, translate, rows.clone(), memory, out)? {
            return array.test_by_decoding(test, rows, memory, out);
        }
        if let Some(patches) = &self.patches {
            patches.test(test, &rows, memory, out, start)?;
            let mut valid = Bitmap::new();
            self.integers.validity(rows, memory, &mut valid)?;
            out.and_at(start, &valid);
        }
        Ok(())
    }
}
