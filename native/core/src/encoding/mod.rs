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
mod sorted;
pub(crate) mod unshred;
mod whole;

pub(crate) mod alp;
pub(crate) mod alp_rd;
pub(crate) mod bit_packed;
pub(crate) mod bit_packed_v2;
pub(crate) mod boolean;
pub(crate) mod byte_bool;
pub(crate) mod chunked;
pub(crate) mod constant;
pub(crate) mod date_time_parts;
pub(crate) mod decimal;
pub(crate) mod decimal_parts;
pub(crate) mod decimal_parts_v2;
pub(crate) mod delta;
pub(crate) mod dictionary;
pub(crate) mod extension;
pub(crate) mod fixed_size_list;
pub(crate) mod frame_of_reference;
pub(crate) mod frame_of_reference_v2;
pub(crate) mod fsst;
pub(crate) mod list;
pub(crate) mod list_view;
pub(crate) mod map;
pub(crate) mod masked;
pub(crate) mod null;
pub(crate) mod onpair;
pub(crate) mod parquet_variant;
pub(crate) mod patched;
pub(crate) mod pco;
pub(crate) mod primitive;
pub(crate) mod rle;
pub(crate) mod run_end;
pub(crate) mod sequence;
pub(crate) mod sparse;
pub(crate) mod structure;
pub(crate) mod union;
pub(crate) mod varbin;
pub(crate) mod varbin_view;
pub(crate) mod variant;
pub(crate) mod zigzag;
pub(crate) mod zstd;
pub(crate) mod zstd_buffers;

use std::fmt;
use std::sync::Arc;

pub use array::{Array, Decoder};
pub(crate) use array::{Rows, decode_and_select_by_read};
pub use node::Node;

use crate::compress::{Cascade, Input};
use crate::dtype::DType;
use crate::error::Result;
use crate::wire::array::ArrayNode;

/// Of two encodings with equal estimates, the earlier is chosen.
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
    &bit_packed::BitPacked,
    &frame_of_reference::FrameOfReference,
    &zigzag::ZigZag,
    &sparse::Sparse,
    &run_end::RunEnd,
    &rle::Rle,
    &delta::Delta,
    &alp::Alp,
    &alp_rd::AlpRd,
    &decimal_parts::DecimalParts,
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

/// One way to store an array.
pub trait Encoding: Send + Sync {
    /// The id that files name it by.
    fn id(&self) -> &'static str;

    /// Checks a node's shape and returns the plan to decode it. It decodes nothing, since a point
    /// read parses a whole segment for one row.
    fn parse(&self, node: &Node) -> Result<Array>;

    /// About how many bytes [`Self::encode`] would give, children included. With `None` the
    /// encoding is used only where a caller chooses it by name.
    fn estimate(&self, _input: &Input, _cascade: &mut Cascade) -> Result<Option<usize>> {
        Ok(None)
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
