//! `vortex.alprd`: a float's high bits as a code among the few common ones, and its low bits as they are.

use prost::Message;

use super::patches::Patches;
use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read, patches};
use crate::column::Column;
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::kernel::{Lane, with_lane};

pub(crate) const ID: &str = "vortex.alprd";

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
}

struct Split {
    codes: Array,
    low: Array,
    patches: Option<Patches>,
    patterns: [u16; MOST_PATTERNS],
    count: usize,
    low_bits: u32,
}

impl Split {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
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
                *value |= T::truncate(high.into()) << self.low_bits;
            }
        });
        out.mask_like(start, &high);
        Ok(())
    }
}

impl Decoder for Split {
    decode_and_select_by_read!();
}
