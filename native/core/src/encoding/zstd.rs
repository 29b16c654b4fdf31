//! `vortex.zstd`: numbers, or strings after their lengths, in Zstandard frames.

use bytes::Bytes;
use prost::Message;

use super::Encoding;
use super::parts::{build, paged};
use crate::array::{Array, Node};
use crate::buffer::Buffer;
use crate::column::{Column, Data};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::PType;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.zstd";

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
            (Some(_), _) if cascade.policy().compact || bytes / values >= 1024 => 0,
            // A value of middling size must gain much, as reading it decompresses many others.
            (Some(_), _) if bytes / values >= 128 => 50,
            (_, Some(_)) if cascade.policy().compact => 10,
            _ => return Ok(None),
        };
        let sample_bytes = if input.ptype().is_some() { SAMPLE_BYTES / 8 } else { SAMPLE_BYTES };
        let mut sample = Buffer::new(input.memory());
        for rows in input.stretches(2, (sample_bytes / 2 * input.len()).div_ceil(bytes)) {
            let rows = rows.filter(|&row| input.column().is_valid(row));
            rows.into_iter()
                .try_for_each(|row| push_record(input, row, sample_bytes, &mut sample))?;
        }
        let stored = input
            .strings()
            .map_or(values * input.bytes(0).len(), |strings| strings.bytes.len() + 4 * values);
        let size = compress(sample.bytes(), input.memory())?.len() * stored / sample.len().max(1);
        Ok((!sample.is_empty())
            .then_some(size + size * surcharge / 100 + 3 * NODE_BYTES + input.validity_size()))
    }

    fn slowness(&self) -> usize {
        12
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        /// The plain bytes in a frame. A point read decompresses all, but small frames find few matches.
        const FRAME_BYTES: usize = 1 << 20;
        /// Frames that shrink this many times may be that much longer. Values that repeat each
        /// other pay for that text again in each frame, and they decompress fastest.
        const REPETITIVE: usize = 8;
        if input.strings().is_none() && input.ptype().is_none() {
            return Ok(None);
        }
        let (mut node, mut frames) = (ArrayNode::new(ID), Vec::new());
        let (mut records, mut values) = (Buffer::new(input.memory()), 0);
        let mut rows = (0..input.len()).filter(|&row| input.column().is_valid(row)).peekable();
        let mut frame_bytes = FRAME_BYTES;
        while let Some(row) = rows.next() {
            push_record(input, row, usize::MAX, &mut records)?;
            values += 1;
            let is_last = rows.peek().is_none();
            if records.len() >= frame_bytes || is_last {
                let frame = compress(records.bytes(), input.memory())?;
                let may_grow = !is_last && frame_bytes == FRAME_BYTES && input.strings().is_some();
                if may_grow && frame.len() * REPETITIVE < records.len() {
                    frame_bytes *= REPETITIVE;
                    continue;
                }
                node = node.with_buffer(frame, 1);
                frames.push(Frame {
                    size: records.len() as u64,
                    values: std::mem::take(&mut values),
                    oldest_size: 0,
                });
                records.clear();
            }
        }
        let node = node.with_metadata(&Metadata { dictionary_size: 0, frames });
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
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
    const LEVEL: i32 = 3;
    let mut frame = Buffer::new(memory);
    let target = frame.grow::<u8>(zstd::zstd_safe::compress_bound(bytes.len()))?;
    let size = zstd::bulk::compress_to_buffer(bytes, target, LEVEL)?;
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
    fn decompress(&self, page: usize, count: usize, out: &mut Column) -> Result<()> {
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
