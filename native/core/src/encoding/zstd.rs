//! `vortex.zstd`: numbers, or strings after their lengths, in Zstandard frames.

use bytes::Bytes;
use prost::Message;
use zstd::zstd_safe::CParameter;

use super::Encoding;
use super::parts::{build, paged};
use crate::array::{Array, Node};
use crate::buffer::Buffer;
use crate::column::{Column, Data, Strings};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::PType;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.zstd";

/// The plain bytes in a frame. A point read decompresses all, but small frames find few matches.
const FRAME_BYTES: usize = 1 << 20;

const LEVEL: i32 = 3;

/// For short strings. It takes about as long as OnPair, which it competes with.
const TEXT_LEVEL: i32 = 5;

/// Reading one string of this many bytes is worth decompressing its frame, even in a light file.
const LONG_STRING: usize = 1024;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    dictionary_size: u32,
    #[prost(message, repeated, tag = "2")]
    frames: Vec<Frame>,
}

#[derive(Clone, Copy, PartialEq, Message)]
struct Frame {
    #[prost(uint64, tag = "1")]
    size: u64,
    /// Zero in old files.
    #[prost(uint64, tag = "2")]
    values: u64,
    /// The size in release 0.39, where the other fields mean something else.
    #[prost(uint64, tag = "3")]
    oldest_size: u64,
}

pub(super) struct Zstd;

impl Encoding for Zstd {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let width = node.dtype.ptype().map(PType::width);
        if width.is_none() {
            node.expect_strings()?;
        }
        let Metadata { dictionary_size, frames } = node.metadata()?;
        let mut buffers = node.stored.buffers.iter().map(|buffer| buffer.bytes.clone());
        let dictionary =
            if dictionary_size > 0 { buffers.next().unwrap_or_default() } else { Bytes::new() };
        let sound = dictionary.len() == dictionary_size as usize && buffers.len() == frames.len();
        ensure!(sound, Corrupt, "the buffers do not match {} frames", frames.len());
        let stated = frames.iter().map(|frame| match frame.oldest_size {
            0 => (frame.size as usize, frame.values as usize),
            size => (size as usize, 0),
        });
        let counts = stated.clone().map(|(size, values)| match width {
            Some(width) if values == 0 => Some(size / width),
            _ => (values > 0 || frames.len() > 1).then_some(values),
        });
        let frames =
            Frames { dictionary, frames: buffers.zip(stated.map(|(size, _)| size)).collect() };
        paged::array(node, counts.collect(), frames)
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        /// The bytes that an estimate compresses, in two stretches.
        const SAMPLE_BYTES: usize = 128 << 10;
        let (bytes, values) = (input.column().byte_size(), input.len() - input.null_count());
        let surcharge = match (input.strings(), input.ptype()) {
            (Some(_), _) if cascade.tries_heavy() || bytes / values >= LONG_STRING => 0,
            // A value of middling size must gain much, as reading it decompresses many others.
            (Some(_), _) if bytes / values >= 128 => 50,
            (_, Some(_)) if cascade.is_compact() => 10,
            (_, Some(_)) if cascade.tries_heavy() => 0,
            _ => return Ok(None),
        };
        if self.price(input, 0, cascade) >= Some(input.to_beat.get()) {
            return Ok(None);
        }
        let sample_bytes = if input.ptype().is_some() { SAMPLE_BYTES / 8 } else { SAMPLE_BYTES };
        let mut sample = Buffer::new(input.memory());
        for rows in input.stretches(2, (sample_bytes / 2 * input.len()).div_ceil(bytes)) {
            if input.ptype().is_some() && input.validity().is_none() {
                let fixed = input.column().fixed();
                sample.extend(
                    &fixed.values.bytes()[rows.start * fixed.width..rows.end * fixed.width],
                )?;
                continue;
            }
            let rows = rows.filter(|&row| input.column().is_valid(row));
            rows.into_iter()
                .try_for_each(|row| push_record(input, row, sample_bytes, &mut sample))?;
        }
        let stored = input
            .strings()
            .map_or(values * input.bytes(0).len(), |strings| strings.bytes.len() + 4 * values);
        let size_with =
            |search| compress_with(search, sample.bytes(), input.memory()).map(|frame| frame.len());
        let mut size = size_with(search(input, cascade))?;
        if input.ptype().is_some_and(|ptype| ptype.width() == 1) {
            let of_entropy = size_with(Search::FewMatches)?;
            if of_entropy <= size {
                size = of_entropy;
                input.note(Search::FewMatches);
            }
        }
        let size = size * stored / sample.len().max(1);
        Ok((!sample.is_empty())
            .then_some(size + size * surcharge / 100 + 3 * NODE_BYTES + input.validity_size()))
    }

    fn slowness(&self) -> usize {
        12
    }

    fn price(&self, input: &Input, size: usize, cascade: &Cascade) -> Option<usize> {
        Some(match input.strings() {
            Some(_) => cascade.prices.of_zstd_strings(input.column().byte_size(), size),
            None => cascade.prices.of_zstd_numbers(
                input.len(),
                input.ptype().map_or(1, PType::width),
                size,
            ),
        })
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let search = input.known().map_or_else(|| search(input, cascade), |search| *search);
        let frames = match (input.strings(), input.ptype()) {
            (Some(_), _) => string_frames(input, search)?,
            (_, Some(_)) => paged::with_values(input, |values| number_frames(values, search))?,
            _ => return Ok(None),
        };
        let (frames, buffers): (_, Vec<_>) = frames.into_iter().unzip();
        let node = ArrayNode::new(ID).with_metadata(&Metadata { dictionary_size: 0, frames });
        let node = buffers.into_iter().fold(node, |node, buffer| node.with_buffer(buffer, 1));
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
}

/// How hard to look for repeated bytes.
#[derive(Clone, Copy)]
enum Search {
    Level(i32),
    /// For codes in no order, whose chance matches cost more than Huffman coding them does.
    FewMatches,
}

fn search(input: &Input, cascade: &Cascade) -> Search {
    let are_short = |strings: &Strings| strings.bytes.len() < LONG_STRING * strings.len();
    let is_text = cascade.tries_heavy() && input.strings().is_some_and(are_short);
    Search::Level(if is_text { TEXT_LEVEL } else { LEVEL })
}

/// The frame for the `plain` bytes of some `values`.
fn frame(plain: &[u8], values: usize, search: Search, memory: &Memory) -> Result<(Frame, Bytes)> {
    let frame = Frame { size: plain.len() as u64, values: values as u64, oldest_size: 0 };
    Ok((frame, compress_with(search, plain, memory)?))
}

fn number_frames(values: &Column, search: Search) -> Result<Vec<(Frame, Bytes)>> {
    let fixed = values.fixed();
    let parts = fixed.values.bytes().chunks(FRAME_BYTES);
    parts.map(|plain| frame(plain, plain.len() / fixed.width, search, values.memory())).collect()
}

fn string_frames(input: &Input, search: Search) -> Result<Vec<(Frame, Bytes)>> {
    /// Frames that shrink this many times may be that much longer. Values that repeat each
    /// other pay for that text again in each frame, and they decompress fastest.
    const REPETITIVE: usize = 8;
    let (mut frames, mut frame_bytes) = (Vec::new(), FRAME_BYTES);
    let (mut records, mut values) = (Buffer::new(input.memory()), 0);
    let mut rows = (0..input.len()).filter(|&row| input.column().is_valid(row)).peekable();
    while let Some(row) = rows.next() {
        push_record(input, row, usize::MAX, &mut records)?;
        values += 1;
        let is_last = rows.peek().is_none();
        if records.len() >= frame_bytes || is_last {
            let frame = frame(records.bytes(), values, search, input.memory())?;
            let may_grow = !is_last && frame_bytes == FRAME_BYTES;
            if may_grow && frame.1.len() * REPETITIVE < records.len() {
                frame_bytes *= REPETITIVE;
                continue;
            }
            frames.push(frame);
            records.clear();
            values = 0;
        }
    }
    Ok(frames)
}

/// Appends a row as a frame holds it, with at most `most` bytes of its value.
#[inline]
fn push_record(input: &Input, row: usize, most: usize, out: &mut Buffer) -> Result<()> {
    let value = input.bytes(row);
    if input.ptype().is_none() {
        out.extend(&(value.len() as u32).to_le_bytes())?;
    }
    out.extend(&value[..value.len().min(most)])
}

/// One frame, which declares its size.
pub(super) fn compress(bytes: &[u8], memory: &Memory) -> Result<Bytes> {
    compress_with(Search::Level(LEVEL), bytes, memory)
}

fn compress_with(search: Search, bytes: &[u8], memory: &Memory) -> Result<Bytes> {
    let mut frame = Buffer::new(memory);
    let target = frame.grow::<u8>(zstd::zstd_safe::compress_bound(bytes.len()))?;
    let mut compressor = zstd::bulk::Compressor::default();
    let parameters: &[_] = match search {
        Search::Level(level) => &[CParameter::CompressionLevel(level)],
        Search::FewMatches => {
            &[CParameter::CompressionLevel(1), CParameter::HashLog(6), CParameter::MinMatch(7)]
        }
    };
    parameters.iter().try_for_each(|&parameter| compressor.set_parameter(parameter))?;
    let size = compressor.compress_to_buffer(bytes, target)?;
    build::copy(&target[..size], memory)
}

/// Fills the empty `out` with a frame that should hold `size` bytes.
pub(super) fn decompress(
    frame: &[u8],
    dictionary: &[u8],
    size: usize,
    out: &mut Buffer,
) -> Result<()> {
    /// The most that any frame can shrink by: a block of 128 KiB takes at least four bytes.
    const GREATEST_RATIO: usize = 1 << 15;
    let declared = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten();
    let sound = declared == Some(size as u64) && size <= frame.len() * GREATEST_RATIO;
    ensure!(sound, Corrupt, "a Zstandard frame does not hold its stated {size} bytes");
    let target = out.grow::<u8>(size)?;
    let written = zstd::bulk::Decompressor::with_dictionary(dictionary)
        .and_then(|mut decompressor| decompressor.decompress_to_buffer(frame, target))
        .map_err(|cause| error!(Corrupt, "a Zstandard frame is damaged: {cause}"))?;
    ensure!(written == size, Corrupt, "a Zstandard frame of {size} bytes holds {written}");
    Ok(())
}

struct Frames {
    dictionary: Bytes,
    /// Each with its decompressed size.
    frames: Vec<(Bytes, usize)>,
}

impl paged::Codec for Frames {
    fn decompress(&self, page: usize, count: usize, _: usize, out: &mut Column) -> Result<()> {
        let (frame, size) = &self.frames[page];
        let strings = match out.data_mut()? {
            Data::Fixed(fixed) => {
                ensure!(
                    count.checked_mul(fixed.width) == Some(*size),
                    Corrupt,
                    "{size} bytes are not {count} values"
                );
                return decompress(frame, &self.dictionary, *size, &mut fixed.values);
            }
            _ => out.strings_mut()?,
        };
        ensure!(count <= size / 4, Corrupt, "{size} bytes are not {count} strings");
        decompress(frame, &self.dictionary, *size, &mut strings.bytes)?;
        // Each string moves down over the lengths before it.
        let (bytes, mut read, mut written) = (strings.bytes.typed_mut::<u8>()?, 0, 0);
        let mut next_string = || {
            let len = u32::from_le_bytes(*bytes[read..].first_chunk()?) as usize;
            let string = Some(read + 4..read + 4 + len).filter(|string| string.end <= *size)?;
            read = string.end;
            bytes.copy_within(string, written);
            written += len;
            Some(len)
        };
        strings.offsets.extend_lengths((0..count).map(|_| next_string().unwrap_or(0)))?;
        let sound = read == *size && written + 4 * count == *size;
        ensure!(sound, Corrupt, "{size} bytes are not {count} strings");
        strings.bytes.truncate(written);
        Ok(())
    }
}
