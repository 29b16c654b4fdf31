//! Nodes of the layout tree, parsed when they are first used.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;

use super::{Layout, Layouts, Probe, Rows, Segments, Verdict};
use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::dtype::DType;
use crate::edition::{self, IdKind};
use crate::encoding::Encodings;
use crate::error::{Result, ensure, error};
use crate::io::Storage;
use crate::limits::{TREE_DEPTH, levels};
use crate::memory::Memory;
use crate::stats::Statistics;
use crate::wire::layout::StoredLayout;

/// What all nodes of one file's tree share.
pub(crate) struct Context {
    pub(crate) tree: Bytes,
    pub(crate) layout_ids: Vec<Arc<str>>,
    pub(crate) array_ids: Vec<Arc<str>>,
    pub(crate) layouts: Layouts,
    pub(crate) encodings: Encodings,
    pub(crate) allow_unknown: bool,
    pub(crate) storage: Arc<Storage>,
    /// Holds the dictionaries and zone maps that the file keeps between scans.
    pub(crate) memory: Memory,
    /// The bytes of the nodes parsed so far. Only a tree that shares them can exceed its own size.
    pub(crate) parsed_bytes: AtomicUsize,
}

/// A node of a file's layout tree.
pub struct LayoutNode {
    context: Arc<Context>,
    position: usize,
    depth: usize,
    /// Shared by the nodes that hold the same part of a column for different rows.
    track: usize,
    dtype: DType,
    rows: usize,
    reader: OnceLock<Box<dyn Layout>>,
    /// Makes threads take turns at parsing, so that each child is counted once.
    parsing: Mutex<()>,
}

/// A stored node, as its layout's parser sees it.
pub struct LayoutParts<'a> {
    node: &'a LayoutNode,
    stored: StoredLayout,
}

impl LayoutParts<'_> {
    /// The type of the node's rows.
    pub fn dtype(&self) -> &DType {
        &self.node.dtype
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.node.rows
    }

    /// The layout's parameters.
    pub fn metadata(&self) -> &Bytes {
        &self.stored.metadata
    }

    /// The segments that the node itself refers to.
    pub fn segments(&self) -> &[u32] {
        &self.stored.segments
    }

    /// The number of children.
    pub fn child_count(&self) -> usize {
        self.stored.children.len()
    }

    /// Checks the number of children.
    pub fn expect_children(&self, count: usize) -> Result<()> {
        ensure!(
            self.child_count() == count,
            Corrupt,
            "{} children instead of {count}",
            self.child_count()
        );
        Ok(())
    }

    /// The child at `index`, with rows of `dtype`. If `rows` is given, it must have that many.
    pub fn child(&self, index: usize, dtype: DType, rows: Option<usize>) -> Result<LayoutNode> {
        let &position = self
            .stored
            .children
            .get(index)
            .ok_or_else(|| error!(Corrupt, "child {index} is missing"))?;
        let child = LayoutNode::new(self.context().clone(), position, self.child_depth(), dtype)?;
        let rows = rows.unwrap_or(child.rows);
        ensure!(
            child.rows == rows,
            Corrupt,
            "child {index} has {} rows instead of {rows}",
            child.rows
        );
        // Two tracks that collide only cost each other some parsing.
        let track = (self.track() ^ (index + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Ok(LayoutNode { track, ..child })
    }

    /// The child at `index`, which holds some of this node's rows.
    pub(super) fn chunk(&self, index: usize) -> Result<LayoutNode> {
        Ok(LayoutNode { track: self.track(), ..self.child(index, self.dtype().clone(), None)? })
    }

    pub(super) fn child_depth(&self) -> usize {
        self.node.depth + levels(&self.stored.id)
    }

    pub(super) fn track(&self) -> usize {
        self.node.track
    }

    pub(super) fn context(&self) -> &Arc<Context> {
        &self.node.context
    }
}

impl LayoutNode {
    pub(crate) fn root(context: Context, dtype: DType) -> Result<Self> {
        let position = StoredLayout::root_position(&context.tree)?;
        Self::new(Arc::new(context), position, 1, dtype)
    }

    fn new(context: Arc<Context>, position: usize, depth: usize, dtype: DType) -> Result<Self> {
        TREE_DEPTH.check(depth)?;
        let rows = StoredLayout::rows_at(&context.tree, position)?;
        Ok(Self {
            context,
            position,
            depth,
            track: 0,
            dtype,
            rows,
            reader: OnceLock::new(),
            parsing: Mutex::new(()),
        })
    }

    /// The type of the rows.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The layout's id, whether or not it is known.
    pub fn id(&self) -> Result<Arc<str>> {
        Ok(self.stored()?.id)
    }

    /// The layout's parameters.
    pub fn metadata(&self) -> Result<Bytes> {
        Ok(self.stored()?.metadata)
    }

    /// The bytes of the file that the node itself refers to.
    pub fn byte_ranges(&self) -> Result<Vec<Range<u64>>> {
        let range = |segment: u32| Ok(self.context.storage.spec(segment)?.range());
        self.stored()?.segments.into_iter().map(range).collect()
    }

    /// The nodes below this one, each with a word for its role. It fails for an unknown layout.
    pub fn children(&self) -> Result<Vec<(String, &Self)>> {
        Ok(self.reader()?.children())
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    fn stored(&self) -> Result<StoredLayout> {
        StoredLayout::decode(&self.context.tree, self.position, &self.context.layout_ids)
    }

    pub(crate) fn reader(&self) -> Result<&dyn Layout> {
        match self.reader.get() {
            Some(reader) => Ok(&**reader),
            None => self.parse(),
        }
    }

    #[cold]
    fn parse(&self) -> Result<&dyn Layout> {
        let _turn = self.parsing.lock();
        if let Some(reader) = self.reader.get() {
            return Ok(&**reader);
        }
        let parts = LayoutParts { node: self, stored: self.stored()? };
        let id = &parts.stored.id;
        let parse = self
            .context
            .layouts
            .0
            .get(&**id)
            .ok_or_else(|| edition::unknown(IdKind::Layout, id))?;
        let reader = parse(&parts).map_err(|error| error.within(format_args!("layout {id}")))?;
        let size = parts.stored.byte_size();
        let fits =
            self.context.parsed_bytes.fetch_add(size, Relaxed) + size <= self.context.tree.len();
        ensure!(fits, Corrupt, "the layout tree repeats its own nodes");
        Ok(&**self.reader.get_or_init(|| reader))
    }

    /// Whether `shape` asks only how many rows there are.
    fn needs_no_values(&self, shape: &Column) -> bool {
        !self.dtype.is_nullable()
            && matches!(shape.data(), Data::Struct(structure) if structure.fields.is_empty())
    }

    /// See [`Layout::plan`].
    pub fn plan(&self, rows: Rows, shape: &Column, segments: &mut Segments) -> Result<bool> {
        Ok(self.needs_no_values(shape) || self.reader()?.plan(rows, shape, segments)?)
    }

    /// See [`Layout::read`].
    pub fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        out.ensure_room(rows.count())?;
        if self.needs_no_values(out) {
            out.structure_mut()?.len += rows.count();
            return Ok(());
        }
        self.reader()?.read(rows, segments, out)
    }

    /// Reads `rows` into a column of their own.
    pub fn read_new(&self, rows: Rows, segments: &mut Segments) -> Result<Column> {
        let mut column = self.shape(segments);
        self.read(rows, segments, &mut column).map(|()| column)
    }

    /// An empty column for whole rows of this node.
    pub fn shape(&self, segments: &Segments) -> Column {
        Column::new(&self.dtype, segments.memory())
    }

    /// See [`Layout::plan_test`].
    pub fn plan_test(&self, rows: Rows, probe: Probe, segments: &mut Segments) -> Result<bool> {
        self.reader()?.plan_test(rows, probe, segments)
    }

    /// See [`Layout::test`].
    pub fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        self.reader()?.test(rows, probe, segments, out)
    }

    /// See [`Layout::prune`].
    pub fn prune(
        &self,
        rows: Range<usize>,
        probe: Probe,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        self.reader()?.prune(rows, probe, segments)
    }

    /// See [`Layout::zones`].
    pub fn zones(
        &self,
        rows: Range<usize>,
        path: &[usize],
        segments: &mut Segments,
        visit: &mut dyn FnMut(Range<usize>, Statistics),
    ) -> Result<bool> {
        self.reader()?.zones(rows, path, segments, visit)
    }

    /// Plans for [`Self::read_new`].
    pub fn plan_new(&self, rows: Rows, segments: &mut Segments) -> Result<bool> {
        self.plan(rows, &self.shape(segments), segments)
    }
}
