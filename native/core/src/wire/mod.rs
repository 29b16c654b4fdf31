//! The FlatBuffers tables and protobuf messages of the file format, both ways. Nothing outside
//! this module knows a slot number.

pub(crate) mod array;
pub(crate) mod bloom_filters;
pub(crate) mod checksums;
pub(crate) mod dtype;
pub(crate) mod footer;
pub(crate) mod layout;
pub(crate) mod layout_metadata;
pub(crate) mod pages;
pub(crate) mod path_zones;
pub(crate) mod postscript;
pub(crate) mod proto_dtype;
pub(crate) mod scalar;
pub(crate) mod stats;
mod table;
#[cfg(test)]
mod tests;
