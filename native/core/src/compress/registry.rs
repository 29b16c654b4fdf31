//! What an encoding implements, and the set of encodings in use.

use std::fmt;
use std::sync::Arc;

use super::{Cascade, Input};
use crate::array::{Array, Node, Parser, Reuse};
use crate::dtype::DType;
use crate::error::Result;
use crate::io::PagedSegment;
use crate::wire::array::ArrayNode;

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

    /// For an encoding that decompresses whole pages: the bytes that `cascade` charges for that, on
    /// top of the `size` that `input` comes to.
    fn price(&self, _input: &Input, _size: usize, _cascade: &Cascade) -> Option<usize> {
        None
    }

    /// Stores `input`, leaving its children to `cascade`. `None` if it cannot hold these values.
    fn encode(&self, _input: &Input, _cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        Ok(None)
    }
}

/// The encodings that every reader and writer knows, and those of them that a cascade falls back on.
pub(crate) struct BuiltIn {
    pub(crate) encodings: &'static [&'static dyn Encoding],
    /// The id of the encoding that holds any values of a type.
    pub(crate) plain_id: fn(&DType) -> &'static str,
    /// The id of the encoding that holds one repeated value.
    pub(crate) constant_id: &'static str,
}

/// The encodings that a reader or a writer knows. The default has the built-in ones. Clones are cheap.
#[derive(Clone)]
pub struct Encodings {
    built_in: &'static BuiltIn,
    registered: Arc<Vec<Arc<dyn Encoding>>>,
}

impl Encodings {
    pub(crate) fn new(built_in: &'static BuiltIn) -> Self {
        Self { built_in, registered: Arc::default() }
    }

    pub(super) fn built_in(&self) -> &'static BuiltIn {
        self.built_in
    }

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

    /// As [`Self::parse`], for an array at `depth` in a file's tree. With `reuse` it may outlive its
    /// scan, unless that is spoiled.
    pub(crate) fn parse_in_file(
        &self,
        node: &ArrayNode,
        dtype: &DType,
        len: usize,
        depth: usize,
        reuse: Option<&Reuse>,
        pages: Option<&Arc<PagedSegment>>,
    ) -> Result<Array> {
        if !self.are_built_in() {
            // There is no telling what another crate's decoders hold.
            reuse.inspect(|reuse| reuse.spoil());
        }
        let mut root = Node::root(self, node, dtype, len);
        (root.depth, root.reuse, root.pages) = (depth, reuse, pages);
        root.parse()
    }

    pub(crate) fn are_built_in(&self) -> bool {
        self.registered.is_empty()
    }

    pub(crate) fn get(&self, id: &str) -> Option<&dyn Encoding> {
        self.own()
            .chain(self.built_in.encodings.iter().copied())
            .find(|encoding| encoding.id() == id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &dyn Encoding> {
        let kept = |built_in: &&dyn Encoding| self.own().all(|own| own.id() != built_in.id());
        self.built_in.encodings.iter().copied().filter(kept).chain(self.own())
    }

    fn own(&self) -> impl Iterator<Item = &dyn Encoding> {
        self.registered.iter().map(|encoding| &**encoding)
    }
}

impl Parser for Encodings {
    fn parse_known(&self, node: &Node) -> Option<Result<Array>> {
        self.get(&node.stored.id).map(|encoding| encoding.parse(node))
    }

    fn shared(&self) -> Arc<dyn Parser> {
        Arc::new(self.clone())
    }
}

impl fmt::Debug for Encodings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ids()).finish()
    }
}
