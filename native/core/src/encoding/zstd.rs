//! `vortex.zstd`: numbers, or strings after their lengths, in Zstandard frames.

use bytes::Bytes;
use prost::Message;

use super::{Array, Encoding, Node, paged};
use crate::buffer::Buffer;
use crate::column::{Column, Data};
use crate::dtype::PType;
use crate::error::{Result, ensure, error};

pub(crate) const ID: &str = "vortex.zstd";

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
}

/// Fills the empty `out` with a frame that should hold `size` bytes.
pub(super) fn decompress(
    frame: &[u8],
    dictionary: &[u8],
    size: usize,
    out: &mut Buffer,
) -> Result<()> {
    /// A block of 128 KiB takes at least four bytes.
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
        ensure!(written + 4 * count == *size, Corrupt, "{size} bytes are not {count} strings");
        strings.bytes.truncate(written);
        Ok(())
    }
}
