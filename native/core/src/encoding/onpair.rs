//! `vortex.onpair`: strings as 16-bit codes for thousands of common substrings.

use std::ops::Range;

use bytes::Bytes;
use prost::Message;

use super::lengths::Lengths;
use super::offsets::StoredOffsets;
use super::whole::Whole;
use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::Column;
use crate::dtype::PType;
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::kernel::convert;
use crate::kernel::tokens::{LONGEST_TOKEN, Tokens};
use crate::memory::Memory;

pub(crate) const ID: &str = "vortex.onpair";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    lengths_ptype: u32,
    #[prost(uint32, tag = "3")]
    tokens: u32,
    #[prost(uint64, tag = "4")]
    codes_len: u64,
    #[prost(uint32, tag = "5")]
    token_offsets_ptype: u32,
    #[prost(uint32, tag = "6")]
    codes_ptype: u32,
    #[prost(uint32, tag = "7")]
    code_offsets_ptype: u32,
}

pub(super) struct OnPair;

impl Encoding for OnPair {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_strings()?;
        let ([token_bytes], metadata) = (node.buffers()?, node.metadata::<Metadata>()?);
        let (tokens, codes_len) = (metadata.tokens as usize, metadata.codes_len as usize);
        ensure!(
            (1..=1 << 16).contains(&tokens),
            Corrupt,
            "a dictionary cannot have {tokens} tokens"
        );
        let coded = Coded {
            token_bytes,
            token_offsets: node.integers(0, metadata.token_offsets_ptype, tokens + 1)?,
            tokens: Whole::new(),
            codes: node.integers(1, metadata.codes_ptype, codes_len)?,
            code_offsets: StoredOffsets::parse(node, 2, metadata.code_offsets_ptype, codes_len)?,
            lengths: Lengths(node.integers(3, metadata.lengths_ptype, node.len)?),
        };
        node.array_with_validity(4, coded)
    }
}

struct Coded {
    token_bytes: Bytes,
    token_offsets: Array,
    tokens: Whole<Tokens>,
    codes: Array,
    code_offsets: StoredOffsets,
    lengths: Lengths,
}

impl Coded {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        let memory = out.memory().clone();
        let tokens = self.tokens.get(|| {
            let offsets =
                self.token_offsets.indices(&Rows::Run(0..self.token_offsets.len()), &memory)?;
            Tokens::new(self.token_bytes.clone(), offsets.typed(), &memory)
        })?;
        let spans = self.code_offsets.spans(rows, &memory, None)?;
        let count: usize = spans.iter().map(Range::len).sum();
        self.lengths.read(
            rows,
            count..count.saturating_mul(LONGEST_TOKEN).saturating_add(1),
            out,
            |bytes| {
                let mut codes = Column::new(self.codes.dtype(), &memory);
                self.codes.read_spans(spans.into_iter(), &mut codes)?;
                let ptype = codes.dtype().ptype().expect("codes are parsed as integers");
                if ptype == PType::U16 {
                    return Ok(tokens.expand(codes.fixed().values.typed(), bytes));
                }
                codes.prepare_codes(1 << 16)?;
                let mut resized = Buffer::new(&memory);
                convert::resize::<u16>(codes.fixed().values.bytes(), ptype, resized.grow(count)?);
                Ok(tokens.expand(resized.typed(), bytes))
            },
        )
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
