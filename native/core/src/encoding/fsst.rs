//! `vortex.fsst`: strings as one-byte codes for up to 255 common substrings.

use std::ops::Range;

use prost::Message;

use super::lengths::Lengths;
use super::offsets::StoredOffsets;
use super::varbin::Spans;
use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read, varbin};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::kernel::tokens::{LONGEST_SYMBOL, Symbols};
use crate::memory::Memory;

pub(crate) const ID: &str = "vortex.fsst";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    lengths_ptype: u32,
    #[prost(uint32, tag = "2")]
    offsets_ptype: u32,
}

pub(super) struct Fsst;

impl Encoding for Fsst {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_strings()?;
        let Metadata { lengths_ptype, offsets_ptype } = node.metadata()?;
        let (symbols, codes, lengths, validity) = if let Ok([symbols, lengths]) = node.buffers() {
            // Old files keep the codes and the nulls in a child of their own.
            node.expect_children(2)?;
            let child = node.stored_child(0)?;
            ensure!(&*child.id == varbin::ID, Corrupt, "the codes are in {:?}", child.id);
            let dtype = DType::new(Kind::Binary, node.dtype.is_nullable());
            let parse = |child: &Node| Ok((Spans::parse(child)?, child.validity_after(1)?));
            let (codes, validity) = node.parse_below(child, &dtype, node.len, parse)?;
            (Symbols::new(&symbols, &lengths)?, codes, 1, validity)
        } else {
            let [symbols, lengths, bytes] = node.buffers()?;
            let codes = Spans {
                offsets: StoredOffsets::parse(node, 1, offsets_ptype, bytes.len())?,
                bytes,
            };
            (Symbols::new(&symbols, &lengths)?, codes, 0, node.validity_after(2)?)
        };
        let lengths = Lengths(node.integers(lengths, lengths_ptype, node.len)?);
        Ok(node.masked(validity, Coded { symbols, codes, lengths }))
    }
}

struct Coded {
    symbols: Symbols,
    codes: Spans,
    lengths: Lengths,
}

impl Coded {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        let spans = self.codes.offsets.spans(rows, out.memory(), None)?;
        let codes: usize = spans.iter().map(Range::len).sum();
        self.lengths.read(rows, codes / 2..codes * LONGEST_SYMBOL + 1, out, |bytes| {
            Ok(spans.into_iter().try_fold(0, |end, span| {
                Some(end + self.symbols.expand(&self.codes.bytes[span], &mut bytes[end..])?)
            }))
        })
    }
}

impl Decoder for Coded {
    decode_and_select_by_read!();

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        self.lengths.test(array, test, rows, memory, out)
    }
}
