//! Array encodings, one to a file: how each is parsed, decoded, filtered and written.
//!
//! To add one, implement [`Encoding`] and [`Decoder`], then list it in this file's table or, from
//! another crate, pass it to [`Encodings::register`].

// What encodings share.
mod array;
pub(crate) mod build;
mod lengths;
mod node;
mod offsets;
mod paged;
mod patches;
mod shortlist;
mod sorted;
pub(crate) mod unshred;
mod whole;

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
mod parquet_variant;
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

use std::fmt;
use std::sync::Arc;

pub use array::{Array, Decoder};
pub(crate) use array::{Rows, decode_and_select_by_read};
pub use node::Node;
pub(crate) use whole::Reuse;

use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind};
use crate::error::Result;
use crate::wire::array::ArrayNode;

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

/// The encoding that holds any values of a type.
pub(crate) fn plain_id(dtype: &DType) -> &'static str {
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

/// One way to store an array.
pub trait Encoding: Send + Sync {
    /// The id that files name it by.
    fn id(&self) -> &'static str;

    /// Checks a node's shape and returns the plan to decode it. It decodes nothing, since a point
    /// read parses a whole segment for one row.
    fn parse(&self, node: &Node) -> Result<Array>;

    /// About how many bytes [`Self::encode`] would give, children included. With `None` the
    /// encoding is used only where a caller chooses it by name. Zero claims the input outright.
    fn estimate(&self, _input: &Input, _cascade: &mut Cascade) -> Result<Option<usize>> {
        Ok(None)
    }

    /// By how many percent the encoding must be smaller than a plain one to be worth decoding.
    fn slowness(&self) -> usize {
        0
    }

    /// Stores `input`, leaving its children to `cascade`. `None` if it cannot hold these values.
    fn encode(&self, _input: &Input, _cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        Ok(None)
    }
}

/// The encodings that a reader or a writer knows. The default has the built-in ones. Clones are cheap.
#[derive(Clone, Default)]
pub struct Encodings {
    registered: Arc<Vec<Arc<dyn Encoding>>>,
}

impl Encodings {
    /// Adds an encoding, in place of any other with its id.
    pub fn register(&mut self, encoding: impl Encoding + 'static) {
        let registered = Arc::make_mut(&mut self.registered);
        registered.retain(|other| other.id() != encoding.id());
        registered.push(Arc::new(encoding));
    }

    /// Whether an encoding has this id.
    pub fn contains(&self, id: &str) -> bool {
        self.get(id).is_some()
    }

    /// The id of each encoding.
    pub fn ids(&self) -> impl Iterator<Item = &'static str> {
        self.iter().map(Encoding::id)
    }

    /// The plan to decode `node` as `len` values of `dtype`. A node in an unknown encoding fails
    /// only when it is decoded.
    pub fn parse(&self, node: &ArrayNode, dtype: &DType, len: usize) -> Result<Array> {
        Node::root(self, node, dtype, len).parse()
    }

    /// As [`Self::parse`], for an array that may outlive its scan unless `reuse` is spoiled.
    pub(crate) fn parse_for_reuse(
        &self,
        node: &ArrayNode,
        dtype: &DType,
        len: usize,
        reuse: &Reuse,
    ) -> Result<Array> {
        if !self.registered.is_empty() {
            // There is no telling what another crate's decoders hold.
            reuse.spoil();
        }
        let mut root = Node::root(self, node, dtype, len);
        root.reuse = Some(reuse);
        root.parse()
    }

    pub(crate) fn get(&self, id: &str) -> Option<&dyn Encoding> {
        self.own().chain(BUILT_IN.iter().copied()).find(|encoding| encoding.id() == id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &dyn Encoding> {
        let kept = |built_in: &&dyn Encoding| self.own().all(|own| own.id() != built_in.id());
        BUILT_IN.iter().copied().filter(kept).chain(self.own())
    }

    fn own(&self) -> impl Iterator<Item = &dyn Encoding> {
        self.registered.iter().map(|encoding| &**encoding)
    }
}

impl fmt::Debug for Encodings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ids()).finish()
    }
}
