//! `vortex.onpair`: strings as 16-bit codes for thousands of common substrings.

use std::ops::Range;

use bytes::Bytes;
use onpair::{CompactDictionary, Config, MaxDictBits, Parser, Threshold};
use prost::Message;

use super::Encoding;
use super::parts::lengths::Lengths;
use super::parts::offsets::StoredOffsets;
use super::parts::{build, lengths, offsets, shortlist};
use crate::array::{Array, DecodedOnce, Decoder, Node, read_by_spans};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::{Column, Strings};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, Model, cost};
use crate::dtype::{DType, Kind, PType};
use crate::error::{Error, Result, ensure, error};
use crate::expr::Test;
use crate::kernel::convert;
use crate::kernel::tokens::{LONGEST_TOKEN, Tokens};
use crate::memory::Memory;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.onpair";

/// Up to this many codes are cheaper to look up one by one than after decoding the dictionary.
const FEW_CODES: usize = 128;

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
            tokens: DecodedOnce::new(node),
            codes: node.integers(1, metadata.codes_ptype, codes_len)?,
            code_offsets: StoredOffsets::parse(node, 2, metadata.code_offsets_ptype, codes_len)?,
            lengths: Lengths(node.integers(3, metadata.lengths_ptype, node.len)?),
        };
        node.array_with_validity(4, coded)
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        /// Less text than this cannot pay for a dictionary.
        const FEWEST_BYTES: usize = 8 << 10;
        let Some(strings) = input.strings().filter(|strings| strings.bytes.len() >= FEWEST_BYTES)
        else {
            return Ok(None);
        };
        let lengths_size = lengths::sizer(input, strings, cascade);
        let size = |codes| codes + lengths_size(codes * 2 / 3) + 6 * NODE_BYTES;
        // Skips text that nothing has shrunk so far, since training is slow.
        let (bytes, to_beat) = (strings.bytes.len(), input.to_beat.get());
        if size(bytes / 8) >= to_beat
            || (size(bytes / 16 * 15)..usize::MAX).contains(&to_beat)
                && cascade.may_use(super::fsst::ID)
            || input.looks_random(strings)
        {
            return Ok(None);
        }
        let fit = cascade.fit::<Parser>(input, strings)?;
        Ok(Some(table_size(&fit.model) + size((bytes as f64 * fit.ratio) as usize)))
    }

    fn slowness(&self) -> usize {
        7
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(strings) = input.strings() else { return Ok(None) };
        let (parser, memory) =
            (cascade.fit::<Parser>(input, strings)?.model.clone(), input.memory());
        let _scratch = memory.reserve(strings.bytes.len() + 4 * strings.len())?;
        let parsed =
            parser.parse(strings.bytes.bytes(), strings.offsets.as_slice()).map_err(refused)?;
        let (tokens, codes, code_offsets) = parsed.into_raw();
        let (tokens, renumbered) = used_tokens(&tokens, &codes, memory)?;
        let (tokens, mut token_bytes) = (tokens.strings(), Buffer::new(memory));
        token_bytes.extend(tokens.bytes.bytes())?;
        token_bytes.extend(&[0u8; LONGEST_TOKEN])?;
        let codes = codes.into_iter().map(|code| renumbered[usize::from(code)].into());
        let codes = build::integers(PType::U16, codes, memory)?;
        let token_offsets = offsets::column(tokens.offsets.as_slice(), memory)?;
        let code_offsets = offsets::column(&code_offsets, memory)?;
        let lengths = lengths::column(strings, memory, cascade)?;
        let metadata = Metadata {
            lengths_ptype: build::ptype_number(&lengths),
            tokens: tokens.len() as u32,
            codes_len: codes.len() as u64,
            token_offsets_ptype: build::ptype_number(&token_offsets),
            codes_ptype: PType::U16 as u32,
            code_offsets_ptype: build::ptype_number(&code_offsets),
        };
        let is_compact = cascade.is_compact();
        let children = [
            // Even a read of one row needs these, and Pco would save only a few kilobytes.
            cascade.compress_among(&token_offsets, &|id| {
                shortlist::unrepeated(id) && (is_compact || id != super::pco::ID)
            })?,
            cascade
                .compress_among(&codes, &|id| shortlist::narrowing(id) || id == super::pco::ID)?,
            offsets::encode(&code_offsets, cascade)?,
            cascade.compress(&lengths)?,
        ];
        let node = ArrayNode::new(ID).with_metadata(&metadata).with_buffer(token_bytes.take(), 8);
        Ok(Some(node.with_children(children).with_children(cascade.validity(input)?)))
    }
}

/// The tokens that `codes` use and the single bytes, with each one's new code. A token that was
/// never the longest match can go without changing how any string is cut.
fn used_tokens(
    all: &CompactDictionary,
    codes: &[u16],
    memory: &Memory,
) -> Result<(Column, Vec<u16>)> {
    let mut renumbered = vec![0u16; all.num_tokens()];
    codes.iter().for_each(|&code| renumbered[usize::from(code)] = 1);
    let mut column = Column::new(&DType::required(Kind::Binary), memory);
    let used = column.strings_mut()?;
    for (code, ends) in renumbered.iter_mut().zip(all.offsets().windows(2)) {
        let token = &all.bytes()[ends[0] as usize..ends[1] as usize];
        if *code == 1 || token.len() == 1 {
            *code = used.len() as u16;
            used.push(token)?;
        }
    }
    Ok((column, renumbered))
}

fn table_size(parser: &Parser) -> usize {
    let bytes = parser.dict.bytes().len();
    bytes + cost::rising(parser.dict.num_tokens(), bytes)
}

fn refused(cause: onpair::Error) -> Error {
    error!(InvalidArgument, "OnPair refused the strings: {cause}")
}

impl Model for Parser {
    const BYTES: usize = 512 << 10;

    fn train(strings: &Strings, sample: &[&[u8]]) -> Result<Self> {
        /// Training looks at no more than about this many bytes.
        const TRAINING_BYTES: f64 = 1e6;
        let bytes = strings.bytes.len();
        let train = |bits: usize| {
            let config = Config {
                max_dict_bits: MaxDictBits::new(bits as u8)?,
                threshold: Threshold::new((TRAINING_BYTES / bytes as f64).min(0.5))?,
                ..onpair::DEFAULT_CONFIG
            };
            Self::train(strings.bytes.bytes(), strings.offsets.as_slice(), config)
        };
        // Each chunk carries its dictionary, so that grows with the text.
        let bits = cost::bits(bytes as u64).saturating_sub(8).clamp(9, 12);
        let larger = train(bits).map_err(refused)?;
        if bits < 11 {
            return Ok(larger);
        }
        // Text with a small vocabulary gains more from narrower codes than from more tokens.
        let smaller = train(bits - 1).map_err(refused)?;
        let sampled = sample.iter().map(|string| string.len()).sum::<usize>().max(1);
        let size = |parser: &Self| table_size(parser) + parser.measure(sample) * bytes / sampled;
        Ok(if size(&smaller) < size(&larger) { smaller } else { larger })
    }

    fn measure(&self, sample: &[&[u8]]) -> usize {
        let mut codes = Vec::new();
        self.parse_rows_into::<_, u32>(sample, &mut codes, &mut Vec::new());
        codes.len() * cost::bits(self.dict.num_tokens() as u64 - 1) / 8
    }
}

struct Coded {
    token_bytes: Bytes,
    token_offsets: Array,
    tokens: DecodedOnce<Tokens>,
    codes: Array,
    code_offsets: StoredOffsets,
    lengths: Lengths,
}

impl Coded {
    fn tokens(&self, memory: &Memory) -> Result<&Tokens> {
        self.tokens.get(|| {
            let all = Rows::Span(0, self.token_offsets.len());
            let offsets = self.token_offsets.indices(all, memory)?;
            Tokens::new(self.token_bytes.clone(), offsets.typed(), memory)
        })
    }

    /// As [`Tokens::expand`], but looks up only the tokens of `codes`.
    fn expand_few(&self, codes: &[u16], out: &mut [u8], memory: &Memory) -> Result<Option<usize>> {
        let mut edges: Vec<_> =
            codes.iter().flat_map(|&code| [0, 1].map(|end| usize::from(code) + end)).collect();
        edges.sort_unstable();
        edges.dedup();
        if edges.last() >= Some(&self.token_offsets.len()) {
            return Ok(None);
        }
        let offsets = self.token_offsets.indices(Rows::Picked(&edges), memory)?;
        let offsets = offsets.typed::<usize>();
        Ok(codes.iter().try_fold(0, |written, &code| {
            let at = edges.partition_point(|&edge| edge < code.into());
            let token = self.token_bytes.get(offsets[at]..offsets[at + 1])?;
            out.get_mut(written..written + token.len())?.copy_from_slice(token);
            (1..=LONGEST_TOKEN).contains(&token.len()).then_some(written + token.len())
        }))
    }
}

impl Decoder for Coded {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        if matches!(rows, Rows::Masked(mask) if mask.has_long_runs()) {
            return read_by_spans(rows, out, |span, out| self.read(span.into(), out));
        }
        let memory = out.memory().clone();
        let spans = self.code_offsets.spans(rows, &memory, None)?;
        let count: usize = spans.iter().map(Range::len).sum();
        let possible = count..count.saturating_mul(LONGEST_TOKEN).saturating_add(1);
        self.lengths.read(rows, possible, out, |bytes| {
            let mut codes = Column::new(self.codes.dtype(), &memory);
            self.codes.read_spans(spans.into_iter(), &mut codes)?;
            let ptype = codes.dtype().ptype().expect("codes are parsed as integers");
            let mut resized = Buffer::new(&memory);
            let codes = if ptype == PType::U16 {
                codes.fixed().values.typed()
            } else {
                codes.prepare_codes(1 << 16)?;
                convert::resize::<u16>(codes.fixed().values.bytes(), ptype, resized.grow(count)?);
                resized.typed()
            };
            if count <= FEW_CODES && self.tokens.spares_small_read() {
                return self.expand_few(codes, bytes, &memory);
            }
            Ok(self.tokens(&memory)?.expand(codes, bytes))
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
