//! Gyre's checksums, kept in one user-metadata entry that other readers ignore.
//!
//! The entry is a protobuf message followed by the CRC-32 of that message.

use prost::Message;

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
