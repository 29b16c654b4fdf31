//! `vortex.alprd`: a float's high bits as a code among the few common ones, and its low bits as they are.

use std::rc::Rc;

use alp::RDEncoder;
use prost::Message;

use super::Encoding;
use super::alp::float_ptype;
use super::parts::patches::Patches;
use super::parts::{build, patches, shortlist};
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::kernel::float::with_float;
use crate::kernel::{Lane, with_lane};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.alprd";

const MOST_PATTERNS: usize = 8;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    low_bits: u32,
    #[prost(uint32, tag = "2")]
    pattern_count: u32,
    #[prost(uint32, repeated, tag = "3")]
    patterns: Vec<u32>,
    #[prost(uint32, tag = "4")]
    high_ptype: u32,
    #[prost(message, optional, tag = "5")]
    patches: Option<patches::Metadata>,
}

pub(super) struct AlpRd;

impl Encoding for AlpRd {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let ptype = node.ptype(|ptype| matches!(ptype, PType::F32 | PType::F64))?;
        let Metadata { low_bits, pattern_count, patterns: listed, high_ptype, patches } =
            node.metadata()?;
        node.expect_only_children(2 + patches::child_count(patches))?;
        let count = pattern_count as usize;
        let sound = count <= listed.len().min(MOST_PATTERNS)
            && listed.iter().all(|&pattern| pattern <= u16::MAX.into())
            && (low_bits as usize) < 8 * ptype.width()
            && high_ptype == PType::U16 as u32;
        ensure!(sound, Corrupt, "{count} patterns above {low_bits} bits do not fit {ptype}");
        let mut patterns = [0; MOST_PATTERNS];
        patterns.iter_mut().zip(listed).for_each(|(pattern, listed)| *pattern = listed as u16);
        let high = DType::primitive(PType::U16, node.dtype.is_nullable());
        Ok(node.array(Split {
            codes: node.child(0, &high, node.len)?,
            low: node.integers(1, ptype.unsigned() as u32, node.len)?,
            patches: Patches::parse(node, 2, patches, &high)?,
            patterns,
            count,
            low_bits,
        }))
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        let Some(ptype) = float_ptype(input) else { return Ok(None) };
        let (cut, sample, len) = (cut(input, ptype), input.sample(), input.len());
        let is_rare =
            |&&bits: &&u64| !cut.codes().contains(&((bits >> cut.right_bit_width()) as u16));
        let rare = sample.keys.iter().filter(is_rare).count() * len / sample.keys.len();
        let parts = cost::packed(len, cut.right_bit_width().into())
            + cost::integers(len, cut.codes().len() - 1);
        Ok(Some(2 * NODE_BYTES + parts + patches::size(rare, 2, len) + input.validity_size()))
    }

    fn slowness(&self) -> usize {
        6
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(ptype) = float_ptype(input) else { return Ok(None) };
        let (cut, memory, mut rare) = (cut(input, ptype), input.memory(), Vec::new());
        let (low_bits, patterns) = (cut.right_bit_width(), cut.codes());
        let mut code_of = vec![u8::MAX; 1 << (8 * ptype.width() - usize::from(low_bits))];
        patterns.iter().zip(0..).for_each(|(&pattern, code)| code_of[usize::from(pattern)] = code);
        let [codes, low, high] = with_lane!(ptype.width(), |T| {
            let values = input.column().fixed().values.typed::<T>();
            let code = |(row, value): (usize, &T)| match code_of
                [(value.zero_extend() >> low_bits) as usize]
            {
                u8::MAX => {
                    rare.extend(input.column().is_valid(row).then_some(row));
                    0
                }
                code => code.into(),
            };
            [
                build::integers(PType::U16, values.iter().enumerate().map(code), memory)?,
                build::integers(
                    ptype.unsigned(),
                    values.iter().map(|value| value.zero_extend() & !(u64::MAX << low_bits)),
                    memory,
                )?,
                build::integers(
                    PType::U16,
                    rare.iter().map(|&row| values[row].zero_extend() >> low_bits),
                    memory,
                )?,
            ]
        });
        let parts = [
            cascade.compress_among(&build::with_nulls_of(input, codes), &shortlist::narrowing)?,
            cascade.compress_among(&low, &shortlist::narrowing)?,
        ];
        let (patches, children) = patches::encode_any(&rare, &high, cascade)?;
        let metadata = Metadata {
            low_bits: low_bits.into(),
            pattern_count: patterns.len() as u32,
            patterns: patterns.iter().map(|&pattern| pattern.into()).collect(),
            high_ptype: PType::U16 as u32,
            patches,
        };
        Ok(Some(
            ArrayNode::new(ID)
                .with_metadata(&metadata)
                .with_children(parts)
                .with_children(children),
        ))
    }
}

/// Where to cut the floats, and the common patterns above the cut.
fn cut(input: &Input, ptype: PType) -> Rc<RDEncoder> {
    input.finding(|| {
        with_float!(ptype.width(), |F| {
            let floats = input
                .sample()
                .keys
                .iter()
                .map(|&bits| F::from_bits(Lane::from_low_bits(bits)))
                .collect::<Vec<_>>();
            RDEncoder::new(&floats)
        })
    })
}

struct Split {
    codes: Array,
    low: Array,
    patches: Option<Patches>,
    patterns: [u16; MOST_PATTERNS],
    count: usize,
    low_bits: u32,
}

impl Decoder for Split {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (start, mut high) = (out.len(), self.codes.column(rows, out.memory())?);
        high.prepare_codes(self.count)?;
        for code in high.lanes_from::<u16>(0)? {
            *code = self.patterns[usize::from(*code) % MOST_PATTERNS];
        }
        self.patches.iter().try_for_each(|patches| patches.apply(rows, 0, &mut high, 0))?;
        self.low.read(rows, out)?;
        with_lane!(out.fixed().width, |T| {
            for (value, &high) in
                out.lanes_from::<T>(start)?.iter_mut().zip(high.fixed().values.typed::<u16>())
            {
                *value |= T::from_low_bits(high.into()) << self.low_bits;
            }
        });
        out.mask_like(start, &high);
        Ok(())
    }
}
