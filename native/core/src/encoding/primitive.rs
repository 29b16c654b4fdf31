//! `vortex.primitive`: numbers as they lie in memory.

use bytes::Bytes;

use super::Encoding;
use super::parts::build;
use crate::array::{Array, Decoder, Node, PagedBytes, StoredBytes, read_by_spans};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.primitive";

pub(super) struct Primitive;

impl Encoding for Primitive {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let width = node.ptype(|_| true)?.width();
        node.row_buffer(width)?;
        match node.stored_bytes(0) {
            StoredBytes::Here(bytes) => node.array_with_validity(0, Values { bytes, width }),
            StoredBytes::Paged(bytes) => node.array_with_validity(0, PagedValues { bytes, width }),
        }
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        let rest = 2 * NODE_BYTES + input.validity_size();
        Ok(input.ptype().map(|ptype| input.len() * ptype.width() + rest))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(ptype) = input.ptype() else { return Ok(None) };
        let values = build::copy(input.column().fixed().values.bytes(), input.memory())?;
        let node = ArrayNode::new(ID).with_buffer(values, ptype.width());
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
}

/// Values of the width that the output has.
pub(super) struct Values {
    pub(super) bytes: Bytes,
    pub(super) width: usize,
}

impl Values {
    fn pick<const WIDTH: usize>(&self, rows: &[usize], out: &mut Buffer) -> Result<()> {
        let values = self.bytes.as_chunks::<WIDTH>().0;
        let out = out.grow::<u8>(rows.len() * WIDTH)?.as_chunks_mut().0;
        out.iter_mut().zip(rows).for_each(|(out, &row)| *out = values[row]);
        Ok(())
    }
}

impl Decoder for Values {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (values, width) = (&mut out.fixed_mut()?.values, self.width);
        match rows {
            Rows::Span(start, end) => {
                values.extend_shared(self.bytes.slice(start * width..end * width), width)
            }
            Rows::Masked(_) => read_by_spans(rows, out, |span, out| self.read(span.into(), out)),
            Rows::Picked(rows) => match width {
                1 => self.pick::<1>(rows, values),
                2 => self.pick::<2>(rows, values),
                4 => self.pick::<4>(rows, values),
                8 => self.pick::<8>(rows, values),
                16 => self.pick::<16>(rows, values),
                _ => self.pick::<32>(rows, values),
            },
        }
    }
}

struct PagedValues {
    bytes: PagedBytes,
    width: usize,
}

impl Decoder for PagedValues {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (memory, width) = (out.memory().clone(), self.width);
        let (mut get, values) = (self.bytes.reader(&memory), &mut out.fixed_mut()?.values);
        rows.runs().try_for_each(|run| {
            values.extend_shared(get(run.start * width..run.end * width)?, width)
        })
    }
}
