//! Array encodings, one to a file: how each is parsed, decoded, filtered and written.
//!
//! To add one, implement [`Encoding`] and [`Decoder`], then list it in this file's table or, from
//! another crate, pass it to [`Encodings::register`].

pub(crate) mod parts;

mod alp;
mod alp_rd;
mod bit_packed;
mod bit_packed_v2;
mod boolean;
mod byte_bool;
mod chunked;
pub(crate) mod constant;
mod date_time_parts;
mod decimal;
mod decimal_parts;
mod decimal_parts_v2;
mod delta;
mod dictionary;
mod extension;
mod fixed_size_list;
mod frame_of_reference;
mod frame_of_reference_v2;
mod fsst;
mod list;
mod list_view;
mod map;
mod masked;
mod null;
mod onpair;
pub(crate) mod parquet_variant;
mod patched;
mod pco;
mod primitive;
mod rle;
mod run_end;
mod sequence;
mod sparse;
pub(crate) mod structure;
mod union;
mod varbin;
mod varbin_view;
mod variant;
mod zigzag;
mod zstd;
mod zstd_buffers;

pub use crate::array::{Array, Decoder, Node, read_by_spans};
use crate::compress::BuiltIn;
pub use crate::compress::registry::{Encoding, Encodings};
use crate::dtype::{DType, Kind};
pub use crate::rows::Rows;

impl Default for Encodings {
    fn default() -> Self {
        Self::new(&BuiltIn { encodings: BUILT_IN, plain_id, constant_id: constant::ID })
    }
}

/// Estimates are made in this order, so those that are quick to make come first.
const BUILT_IN: &[&dyn Encoding] = &[
    &null::Null,
    &boolean::Bool,
    &primitive::Primitive,
    &decimal::Decimal,
    &varbin::VarBin,
    &structure::Struct,
    &list::List,
    &fixed_size_list::FixedSizeList,
    &extension::Extension,
    &list_view::ListView,
    &map::Map,
    &union::Union,
    &constant::Constant,
    &variant::Variant,
    &parquet_variant::ParquetVariant,
    &masked::Masked,
    &sequence::Sequence,
    &decimal_parts::DecimalParts,
    &bit_packed::BitPacked,
    &frame_of_reference::FrameOfReference,
    &zigzag::ZigZag,
    &sparse::Sparse,
    &run_end::RunEnd,
    &rle::Rle,
    &delta::Delta,
    &alp::Alp,
    &alp_rd::AlpRd,
    &date_time_parts::DateTimeParts,
    &dictionary::Dictionary,
    &chunked::Chunked,
    &fsst::Fsst,
    &onpair::OnPair,
    &pco::Pco,
    &zstd::Zstd,
    &byte_bool::ByteBool,
    &varbin_view::VarBinView,
    &patched::Patched,
    &zstd_buffers::ZstdBuffers,
    &bit_packed_v2::BitPackedV2,
    &frame_of_reference_v2::FrameOfReferenceV2,
    &decimal_parts_v2::DecimalPartsV2,
];

/// Which buffer of a node a point read may leave in the file, since the encoding takes it through
/// [`Node::stored_bytes`], and whether it may leave any of the nodes below.
pub(crate) fn paged_buffer(id: &str) -> (Option<usize>, bool) {
    match id {
        primitive::ID | bit_packed::ID | varbin::ID => (Some(0), true),
        fsst::ID => (Some(2), true),
        // It parses its children later, without the segment.
        zstd_buffers::ID => (None, false),
        _ => (None, true),
    }
}

/// The encoding that holds any values of a type.
fn plain_id(dtype: &DType) -> &'static str {
    match dtype.kind() {
        Kind::Null => null::ID,
        Kind::Bool => boolean::ID,
        Kind::Primitive(_) => primitive::ID,
        Kind::Decimal { .. } => decimal::ID,
        Kind::Utf8 | Kind::Binary => varbin::ID,
        Kind::Struct(_) => structure::ID,
        Kind::List(_) => list::ID,
        Kind::FixedSizeList(..) => fixed_size_list::ID,
        Kind::Map { .. } => map::ID,
        Kind::Union { .. } => union::ID,
        Kind::Variant => variant::ID,
        Kind::Extension(_) => extension::ID,
    }
}
