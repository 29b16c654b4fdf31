//! `vortex.decimal`: unscaled integers of any one width, which need not follow from the precision.

use prost::Message;

use super::Encoding;
use super::primitive::Values;
use crate::array::{Array, Decoder, Node, read_by_spans};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::kernel::convert;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.decimal";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    width_log2: u32,
}

pub(super) struct Decimal;

/// The bytes of a decoded value, if `dtype` is a decimal.
pub(super) fn decoded_width(dtype: &DType) -> Option<usize> {
    dtype.width().filter(|_| matches!(dtype.storage().kind(), Kind::Decimal { .. }))
}

/// The fewest bytes that hold each value of a decimal input.
pub(super) fn narrowest_width(input: &Input) -> Option<usize> {
    struct Width(usize);
    let Kind::Decimal { .. } = input.dtype().kind() else { return None };
    let fixed = input.column().fixed();
    Some(input.finding(|| Width(convert::signed_width(fixed.values.typed(), fixed.width))).0)
}

impl Encoding for Decimal {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let decoded_width = decoded_width(node.dtype).ok_or_else(|| node.wrong_dtype())?;
        let Metadata { width_log2 } = node.metadata()?;
        ensure!(width_log2 <= 5, Corrupt, "{width_log2} is not a type of decimal storage");
        let width = 1 << width_log2;
        let values = Values { bytes: node.row_buffer(width)?, width };
        if width == decoded_width {
            node.array_with_validity(0, values)
        } else {
            node.array_with_validity(0, Resized(values))
        }
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        let rest = 2 * NODE_BYTES + input.validity_size();
        Ok(narrowest_width(input).map(|width| input.len() * width + rest))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(width) = narrowest_width(input) else { return Ok(None) };
        let (fixed, mut values) = (input.column().fixed(), Buffer::new(input.memory()));
        let narrow = values.grow(input.len() * width)?;
        convert::resize_signed(fixed.values.bytes(), fixed.width, narrow, width);
        let node = ArrayNode::new(ID).with_metadata(&Metadata { width_log2: width.ilog2() });
        let node = node.with_buffer(values.take(), width.min(16));
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
}

struct Resized(Values);

impl Decoder for Resized {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        if let Rows::Masked(_) = rows {
            return read_by_spans(rows, out, |span, out| self.read(span.into(), out));
        }
        let (Values { bytes, width }, out) = (&self.0, out.fixed_mut()?);
        let mut rest = out.values.grow::<u8>(rows.count() * out.width)?;
        for run in rows.runs() {
            let target =
                rest.split_off_mut(..run.len() * out.width).expect("there is room for every row");
            convert::resize_signed(
                &bytes[run.start * width..run.end * width],
                *width,
                target,
                out.width,
            );
        }
        Ok(())
    }
}
