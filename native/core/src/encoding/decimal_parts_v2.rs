//! `vortex.decimal_byte_parts.v2`: decimals as up to four 64-bit parts. It is read, never written.

use prost::Message;

use super::Encoding;
use super::decimal_parts::Unscaled;
use crate::array::{Array, Decoder, Node};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::kernel::convert;
use crate::rows::Rows;

const ID: &str = "vortex.decimal_byte_parts.v2";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    top_ptype: u32,
    #[prost(uint32, repeated, tag = "2")]
    lower_ptypes: Vec<u32>,
}

pub(super) struct DecimalPartsV2;

impl Encoding for DecimalPartsV2 {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Metadata { top_ptype, lower_ptypes } = node.metadata()?;
        let sound =
            lower_ptypes.len() <= 3 && lower_ptypes.iter().all(|&ptype| ptype <= PType::U64 as u32);
        ensure!(sound, Corrupt, "a decimal cannot have lower parts of the types {lower_ptypes:?}");
        node.expect_only_children(1 + lower_ptypes.len())?;
        let top = Unscaled::parse(node, top_ptype)?;
        if lower_ptypes.is_empty() {
            return Ok(node.array(top));
        }
        let lower = lower_ptypes
            .iter()
            .zip(1..)
            .map(|(&ptype, index)| node.integers(index, ptype, node.len));
        Ok(node.array(Parts { top: top.0, lower: lower.collect::<Result<_>>()? }))
    }
}

struct Parts {
    top: Array,
    /// From the most significant to the least.
    lower: Vec<Array>,
}

impl Decoder for Parts {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (start, memory, parts) = (out.len(), out.memory().clone(), 1 + self.lower.len());
        let mut top = Column::new(&DType::primitive(PType::I64, true), &memory);
        self.top.read_widened(rows, &mut top)?;
        let mut joined = Buffer::new(&memory);
        let words = joined.grow::<u64>(rows.count() * parts)?;
        let mut interleave = |place: usize, part: &Buffer| {
            words
                .chunks_exact_mut(parts)
                .zip(part.typed())
                .for_each(|(value, &word)| value[place] = word);
        };
        for (place, part) in self.lower.iter().rev().enumerate() {
            interleave(place, &part.indices(rows, &memory)?);
        }
        interleave(parts - 1, &top.fixed().values);
        let fixed = out.fixed_mut()?;
        convert::resize_signed(
            joined.bytes(),
            8 * parts,
            fixed.values.grow(rows.count() * fixed.width)?,
            fixed.width,
        );
        out.mask_like(start, &top);
        Ok(())
    }
}
