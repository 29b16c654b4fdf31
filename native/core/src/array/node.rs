//! A stored node while it is parsed.

use std::cell::{Cell, OnceCell};

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use super::{Array, Decoder, Nullable, PagedBytes, Reuse, StoredBytes};
use crate::column::Column;
use crate::dtype::{DType, Kind, PType};
use crate::edition::{self, IdKind};
use crate::error::{Error, Result, ensure, error};
use crate::io::PagedSegment;
use crate::kernel::BLOCK;
use crate::limits::{MESSAGE_BYTES, ROWS, TREE_DEPTH, levels};
use crate::rows::Rows;
use crate::scalar::Scalar;
use crate::wire::array::ArrayNode;
use crate::wire::scalar::{Member, ProtoScalar};

/// Parses each node by the encoding that its id names.
pub(crate) trait Parser: Send + Sync {
    /// `None` if the encoding is not known.
    fn parse_known(&self, node: &Node) -> Option<Result<Array>>;

    /// A copy for a node that is parsed later.
    fn shared(&self) -> Arc<dyn Parser>;
}

/// An [`ArrayNode`] with the dtype and length that its parent gives it.
pub struct Node<'a> {
    /// The node as the file has it.
    pub stored: &'a ArrayNode,
    /// The type of its values.
    pub dtype: &'a DType,
    /// The number of its values.
    pub len: usize,
    /// Whether the node is beneath a signed `fastlanes.for`, where old files hold unsigned scalars.
    pub(crate) in_signed_frame: Cell<bool>,
    pub(crate) reuse: Option<&'a Reuse>,
    /// Where the buffers are that have been left unread.
    pub(crate) pages: Option<&'a Arc<PagedSegment>>,
    encodings: &'a dyn Parser,
    pub(crate) depth: usize,
    unknown_below: OnceCell<Arc<str>>,
}

impl<'a> Node<'a> {
    pub(crate) fn root(
        encodings: &'a dyn Parser,
        stored: &'a ArrayNode,
        dtype: &'a DType,
        len: usize,
    ) -> Self {
        let (in_signed_frame, unknown_below) = Default::default();
        Self {
            stored,
            dtype,
            len,
            in_signed_frame,
            reuse: None,
            pages: None,
            encodings,
            depth: 1,
            unknown_below,
        }
    }

    /// The array that `decoder` makes of this node.
    pub fn array(&self, decoder: impl Decoder + 'static) -> Array {
        Array::new(self.dtype.clone(), self.len, decoder)
    }

    /// As [`Self::array`], for a decoder that knows nothing of nulls. They come from a last,
    /// optional child that follows `children` others.
    pub fn array_with_validity(
        &self,
        children: usize,
        decoder: impl Decoder + 'static,
    ) -> Result<Array> {
        Ok(self.masked(self.validity_after(children)?, decoder))
    }

    /// As [`Self::array`], with nulls where `validity` is false.
    pub fn masked(&self, validity: Option<Array>, decoder: impl Decoder + 'static) -> Array {
        let values = Array::new(self.dtype.with_nullable(false), self.len, decoder);
        if self.dtype.is_nullable() { self.array(Nullable { values, validity }) } else { values }
    }

    /// Parses a child as `len` values of `dtype`.
    pub fn child(&self, index: usize, dtype: &DType, len: usize) -> Result<Array> {
        self.parse_below(self.stored_child(index)?, dtype, len, Node::parse)
    }

    /// Parses a child that says which rows are not null.
    pub fn validity(&self, index: usize) -> Result<Array> {
        ensure!(self.dtype.is_nullable(), Corrupt, "{} cannot have nulls", self.dtype);
        self.child(index, &DType::required(Kind::Bool), self.len)
    }

    /// Checks that there are exactly `count` children.
    pub fn expect_children(&self, count: usize) -> Result<()> {
        let found = self.stored.children.len();
        ensure!(found == count, Corrupt, "expected {count} children, found {found}");
        Ok(())
    }

    /// The buffers, of which there must be exactly `N`.
    pub fn buffers<const N: usize>(&self) -> Result<[Bytes; N]> {
        let buffers = &self.stored.buffers;
        ensure!(buffers.len() == N, Corrupt, "expected {N} buffers, found {}", buffers.len());
        Ok(std::array::from_fn(|index| buffers[index].bytes.clone()))
    }

    /// The buffer at `index`, which may be the one that the encoding reads in parts.
    pub(crate) fn stored_bytes(&self, index: usize) -> StoredBytes {
        let buffer = &self.stored.buffers[index];
        let Some(range) = buffer.unread.clone() else {
            return StoredBytes::Here(buffer.bytes.clone());
        };
        let segment = self.pages.expect("a node with an unread buffer has its pages").clone();
        StoredBytes::Paged(PagedBytes { segment, range })
    }

    /// The error for a dtype that the encoding cannot hold.
    pub fn wrong_dtype(&self) -> Error {
        error!(Corrupt, "the encoding cannot hold {}", self.dtype)
    }

    pub(crate) fn parse(&self) -> Result<Array> {
        let id = &self.stored.id;
        let Some(parsed) = self.encodings.parse_known(self) else {
            self.unknown_below.get_or_init(|| id.clone());
            return Ok(self.array(Unknown(id.clone())).with_unknown_encoding(Some(id.clone())));
        };
        let array = parsed.map_err(|error| error.within(id))?;
        Ok(array.with_unknown_encoding(self.unknown_below.get().cloned()))
    }

    /// Runs `parse` on `stored`, one level further down.
    pub(crate) fn parse_below<'b, T>(
        &'b self,
        stored: &'b ArrayNode,
        dtype: &'b DType,
        len: usize,
        parse: impl FnOnce(&Node<'b>) -> Result<T>,
    ) -> Result<T> {
        let depth = self.depth + levels(&self.stored.id);
        TREE_DEPTH.check(depth)?;
        ensure!(len <= ROWS.max, Corrupt, "a child claims {len} values");
        let below = Node {
            in_signed_frame: self.in_signed_frame.clone(),
            reuse: self.reuse,
            pages: self.pages,
            depth,
            ..Node::root(self.encodings, stored, dtype, len)
        };
        let parsed = parse(&below)?;
        if let Some(id) = below.unknown_below.into_inner() {
            self.unknown_below.get_or_init(|| id);
        }
        Ok(parsed)
    }

    pub(crate) fn stored_child(&self, index: usize) -> Result<&'a ArrayNode> {
        self.stored.children.get(index).ok_or_else(|| error!(Corrupt, "child {index} is missing"))
    }

    pub(crate) fn metadata<M: Message + Default>(&self) -> Result<M> {
        MESSAGE_BYTES.check(self.stored.metadata.len())?;
        Ok(M::decode(&self.stored.metadata[..])?)
    }

    /// The value of a scalar of the node's type.
    pub(crate) fn scalar(&self, stored: &ProtoScalar) -> Result<Scalar> {
        match (self.dtype.ptype(), &stored.member) {
            (Some(ptype), &Some(Member::Unsigned(bits)))
                if self.in_signed_frame.get() && ptype.is_signed() =>
            {
                stored.to_scalar(&DType::primitive(ptype.unsigned(), false))?;
                Ok(Scalar::from_bits(ptype, bits))
            }
            _ => stored.to_scalar(self.dtype),
        }
    }

    /// The value of a scalar of the node's integer type, which must not be null.
    pub(crate) fn integer(&self, stored: &ProtoScalar) -> Result<i128> {
        match self.scalar(stored)? {
            Scalar::Int(value) => Ok(value),
            other => Err(error!(Corrupt, "expected an integer, found {other:?}")),
        }
    }

    /// What parses a node in this one's place, at some later time.
    pub(crate) fn parser(&self) -> impl Fn(&ArrayNode) -> Result<Array> + Send + Sync + use<> {
        let (encodings, dtype) = (self.encodings.shared(), self.dtype.clone());
        let &Self { len, depth, .. } = self;
        move |stored| {
            let node = Node { depth, ..Node::root(&*encodings, stored, &dtype, len) };
            node.parse_below(stored, &dtype, len, Node::parse)
        }
    }

    /// The optional validity that follows `children` other children.
    pub(crate) fn validity_after(&self, children: usize) -> Result<Option<Array>> {
        if self.stored.children.len() == children + 1 {
            return self.validity(children).map(Some);
        }
        self.expect_children(children).map(|()| None)
    }

    /// Parses a child of integers with no nulls, whose type has the number `ptype` in metadata.
    pub(crate) fn integers(&self, index: usize, ptype: u32, len: usize) -> Result<Array> {
        self.child(index, &integer_dtype(ptype, false)?, len)
    }

    /// The node's number type, if `accepts` it.
    pub(crate) fn ptype(&self, accepts: impl Fn(PType) -> bool) -> Result<PType> {
        self.dtype.ptype().filter(|&ptype| accepts(ptype)).ok_or_else(|| self.wrong_dtype())
    }

    pub(crate) fn integer_ptype(&self) -> Result<PType> {
        self.ptype(|ptype| !ptype.is_float())
    }

    /// Checks that there are no buffers and exactly `count` children.
    pub(crate) fn expect_only_children(&self, count: usize) -> Result<()> {
        self.buffers::<0>()?;
        self.expect_children(count)
    }

    pub(crate) fn expect_strings(&self) -> Result<()> {
        let strings = matches!(self.dtype.storage().kind(), Kind::Utf8 | Kind::Binary);
        if strings { Ok(()) } else { Err(self.wrong_dtype()) }
    }

    /// The only buffer, which must hold `width` bytes for each row.
    pub(crate) fn row_buffer(&self, width: usize) -> Result<Bytes> {
        let [bytes] = self.buffers()?;
        let (size, len) = (self.stored.buffers[0].len(), self.len);
        let fits = len.checked_mul(width) == Some(size);
        ensure!(fits, Corrupt, "{size} bytes are not {len} values of {width} bytes");
        Ok(bytes)
    }
}

/// The integer type that has the number `ptype` in metadata.
pub(crate) fn integer_dtype(ptype: u32, nullable: bool) -> Result<DType> {
    let ptype = PType::try_from(ptype)?;
    ensure!(!ptype.is_float(), Corrupt, "{ptype} is not an integer type");
    Ok(DType::primitive(ptype, nullable))
}

/// Checks the position of an array's first row in its first block.
pub(crate) fn block_offset(offset: impl Into<u64>) -> Result<usize> {
    let offset = offset.into() as usize;
    ensure!(offset < BLOCK, Corrupt, "the first row is at {offset} in a block of {BLOCK}");
    Ok(offset)
}

struct Unknown(Arc<str>);

impl Decoder for Unknown {
    fn read(&self, _: Rows, _: &mut Column) -> Result<()> {
        Err(edition::unknown(IdKind::Encoding, &self.0))
    }
}
