//! Where a file's Bloom filters are. The list is part of Gyre's checksums entry, which ties it to
//! the footer: a copy of it in another file would rule out rows that are there.

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct FilterGroups {
    #[prost(message, repeated, tag = "1")]
    pub(crate) groups: Vec<FilterGroup>,
}

/// The filters of one column for consecutive blocks of rows.
///
/// They are stored across: the first bits of a hash choose a segment, which holds that part of every
/// filter. So a look-up reads one segment, however many blocks there are.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct FilterGroup {
    /// The positions of the fields that lead to the column.
    #[prost(uint32, repeated, tag = "1")]
    pub(crate) path: Vec<u32>,
    #[prost(uint64, tag = "2")]
    pub(crate) first_row: u64,
    /// The rows of each block, of which the file's last may have fewer.
    #[prost(uint32, tag = "3")]
    pub(crate) block_rows: u32,
    /// For each block, the logarithm of the number of buckets in its filter.
    #[prost(bytes, tag = "4")]
    pub(crate) bucket_bits: Vec<u8>,
    /// A power of two of them. No layout refers to these segments.
    #[prost(uint32, repeated, tag = "5")]
    pub(crate) segments: Vec<u32>,
}
