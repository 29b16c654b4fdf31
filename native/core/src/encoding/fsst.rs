//! `vortex.fsst`: strings as one-byte codes for up to 255 common substrings.

use std::ops::Range;

use fsst::Compressor;
use prost::Message;

use super::parts::lengths::Lengths;
use super::parts::offsets::StoredOffsets;
use super::parts::{build, lengths, offsets};
use super::varbin::Spans;
use super::{Encoding, varbin};
use crate::array::{Array, Decoder, Node, pieces, read_by_spans};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::{Column, Strings};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, Model};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::kernel::BLOCK;
use crate::kernel::tokens::{LONGEST_SYMBOL, Symbols};
use crate::memory::Memory;
use crate::readable_since;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.fsst";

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
            let ([symbols, lengths, _], bytes) = (node.buffers()?, node.stored_bytes(2));
            let codes = Spans {
                offsets: StoredOffsets::parse(node, 1, offsets_ptype, bytes.len())?,
                bytes,
            };
            (Symbols::new(&symbols, &lengths)?, codes, 0, node.validity_after(2)?)
        };
        let lengths = Lengths(node.integers(lengths, lengths_ptype, node.len)?);
        Ok(node.masked(validity, Coded { symbols, codes, lengths }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let Some(strings) = input.strings() else { return Ok(None) };
        let lengths_size = lengths::sizer(input, strings, cascade);
        let size = |codes| codes + lengths_size(codes) + 4 * NODE_BYTES;
        if size(strings.bytes.len() / 4) >= input.to_beat.get() || input.looks_random(strings) {
            return Ok(None);
        }
        let fit = cascade.fit::<Compressor>(input, strings)?;
        let table = fit.model.n_symbols() * (LONGEST_SYMBOL + 1);
        Ok(Some(table + size((strings.bytes.len() as f64 * fit.ratio) as usize)))
    }

    fn slowness(&self) -> usize {
        5
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(strings) = input.strings() else { return Ok(None) };
        let (compressor, memory) =
            (cascade.fit::<Compressor>(input, strings)?.model.clone(), input.memory());
        let (mut codes, mut offsets) = (Buffer::new(memory), Buffer::new(memory));
        offsets.extend(&[0u32])?;
        let (mut batch_codes, mut batch_ends) = (Vec::new(), Vec::new());
        for rows in pieces(0..strings.len(), BLOCK) {
            let _scratch = memory.reserve(2 * strings.offsets.span(rows.clone()).len())?;
            let batch: Vec<_> = rows.map(|row| strings.get(row)).collect();
            compressor.compress_bulk_into::<LANES>(&batch, &mut batch_codes, &mut batch_ends);
            let start = codes.len() as u64;
            codes.extend(&batch_codes)?;
            let target = offsets.grow::<u32>(batch.len())?.iter_mut();
            target
                .zip(batch_ends.drain(..))
                .for_each(|(offset, end)| *offset = (start + end) as u32);
            batch_codes.clear();
        }
        let (offsets, lengths) =
            (offsets::column(offsets.typed(), memory)?, lengths::column(strings, memory, cascade)?);
        let symbols: Vec<_> =
            compressor.symbol_table().iter().map(|symbol| symbol.to_u64()).collect();
        let metadata = Metadata {
            lengths_ptype: build::ptype_number(&lengths),
            offsets_ptype: build::ptype_number(&offsets),
        };
        let node = ArrayNode::new(ID)
            .with_metadata(&metadata)
            .with_buffer(build::copy(&symbols, memory)?, LONGEST_SYMBOL)
            .with_buffer(build::copy(compressor.symbol_lengths(), memory)?, 1);
        let lengths = cascade.compress(&lengths)?;
        Ok(Some(if cascade.policy().oldest_reader < readable_since::FSST_CODES_IN_A_BUFFER {
            node.with_children([varbin::node(codes.take(), &offsets, input, cascade)?, lengths])
        } else {
            let children = [lengths, offsets::encode(&offsets, cascade)?];
            node.with_buffer(codes.take(), 1)
                .with_children(children)
                .with_children(cascade.validity(input)?)
        }))
    }
}

const LANES: usize = Compressor::DEFAULT_BULK_LANES;

impl Model for Compressor {
    const BYTES: usize = 256 << 10;

    fn train(strings: &Strings, _: &[&[u8]]) -> Result<Self> {
        // The crate samples a few thousand bytes of what it is given.
        let step = strings.len().div_ceil(4 * BLOCK) | 1;
        let rows = strings.iter().filter(|string| !string.is_empty()).step_by(step);
        Ok(Self::train(&rows.collect()))
    }

    fn measure(&self, sample: &[&[u8]]) -> usize {
        let mut codes = Vec::new();
        self.compress_bulk_into::<LANES>(sample, &mut codes, &mut Vec::new());
        codes.len()
    }
}

struct Coded {
    symbols: Symbols,
    codes: Spans,
    lengths: Lengths,
}

impl Decoder for Coded {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        if matches!(rows, Rows::Masked(mask) if mask.has_long_runs()) {
            return read_by_spans(rows, out, |span, out| self.read(span.into(), out));
        }
        let spans = self.codes.offsets.spans(rows, out.memory(), None)?;
        let codes: usize = spans.iter().map(Range::len).sum();
        let memory = out.memory().clone();
        self.lengths.read(rows, codes / 2..codes * LONGEST_SYMBOL + 1, out, |bytes| {
            let mut end = Some(0);
            self.codes.bytes.for_each(spans.into_iter(), &memory, |codes| {
                end =
                    end.and_then(|end| Some(end + self.symbols.expand(codes, &mut bytes[end..])?));
                Ok(())
            })?;
            Ok(end)
        })
    }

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
