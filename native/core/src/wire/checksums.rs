//! Gyre's checksums, kept in one user-metadata entry that other readers ignore.
//!
//! The entry is a protobuf message followed by the CRC-32 of that message.

use prost::Message;

use super::bloom_filters::FilterGroups;
use super::pages::Paging;
use super::path_zones::MappedPaths;
use crate::error::{Result, ensure, error};

/// The key of the entry.
pub(crate) const KEY: &str = "gyre.checksums";

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Checksums {
    /// The version of Gyre that wrote the file.
    #[prost(string, tag = "1")]
    pub(crate) writer_version: String,
    /// The CRC-32 of each segment, in the order of the footer's table.
    #[prost(fixed32, repeated, tag = "2")]
    pub(crate) segments: Vec<u32>,
    /// The CRC-32 of each other metadata value in key order, then of the dtype, layout, statistics
    /// and footer buffers that are present.
    #[prost(fixed32, repeated, tag = "3")]
    pub(crate) parts: Vec<u32>,
    /// The CRC-32 of each other metadata key, in order. Files of version 0.1.0 have none.
    #[prost(fixed32, repeated, tag = "4")]
    pub(crate) keys: Vec<u32>,
    #[prost(message, optional, tag = "5")]
    pub(crate) bloom_filters: Option<FilterGroups>,
    /// Absent if no segment has checksums for its pages.
    #[prost(message, optional, tag = "6")]
    pub(crate) paging: Option<Paging>,
    #[prost(message, optional, tag = "7")]
    pub(crate) mapped_paths: Option<MappedPaths>,
}

impl Checksums {
    pub(crate) fn from_entry(entry: &[u8]) -> Result<Self> {
        let (message, &crc) = entry
            .split_last_chunk()
            .ok_or_else(|| error!(Corrupt, "the checksums are cut short"))?;
        verify(message, u32::from_le_bytes(crc))?;
        Ok(Self::decode(message)?)
    }

    pub(crate) fn to_entry(&self) -> Vec<u8> {
        let mut entry = self.encode_to_vec();
        entry.extend(crc32fast::hash(&entry).to_le_bytes());
        entry
    }
}

pub(crate) fn verify(bytes: &[u8], expected: u32) -> Result<()> {
    ensure!(crc32fast::hash(bytes) == expected, Corrupt, "the bytes do not match their checksum");
    Ok(())
}

/// Whether `key` is that of the entry, or one flipped bit away from it.
pub(crate) fn resembles_key(key: &str) -> bool {
    let flipped = key.bytes().zip(KEY.bytes()).map(|(one, other)| (one ^ other).count_ones());
    key.len() == KEY.len() && flipped.sum::<u32>() <= 1
}

/// Whether a whole entry lies anywhere in `bytes`. Its own CRC tells it from other data.
pub(crate) fn is_among(bytes: &[u8]) -> bool {
    /// Each costs a pass over the bytes, and real data has next to none.
    const MOST_CANDIDATES: usize = 64;
    const VERSION_FIELD: u8 = 1 << 3 | 2;
    let candidates = memchr::memchr_iter(VERSION_FIELD, bytes).map(|start| &bytes[start..]);
    let has_version = |rest: &&[u8]| matches!(rest, [_, 5..32, b'0'..=b'9', b'.', ..]);
    candidates.filter(has_version).take(MOST_CANDIDATES).any(starts_with_entry)
}

fn starts_with_entry(bytes: &[u8]) -> bool {
    const FIELDS: usize = 7;
    // Each field is a key of one byte and a length.
    fn after_field<'a>(field: &&'a [u8]) -> Option<&'a [u8]> {
        let mut rest = field.get(1..)?;
        let len = prost::decode_length_delimiter(&mut rest).ok()?;
        rest.get(len..)
    }
    std::iter::successors(Some(bytes), after_field).skip(1).take(FIELDS).any(|rest| {
        let entry = bytes.get(..bytes.len() - rest.len() + size_of::<u32>());
        entry.is_some_and(|entry| Checksums::from_entry(entry).is_ok())
    })
}
