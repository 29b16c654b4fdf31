//! Array segments: a tree of nodes over aligned buffers.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::footer::IdTable;
use super::stats;
use super::table::{
    Builder, Built, Table, build_buffer, build_structs, build_table, push_offset, required, slot,
};
use crate::buffer::Buffer;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::limits::TREE_DEPTH;
use crate::stats::Statistics;

/// One node of a serialized array. Its parent knows its dtype and its length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayNode {
    /// The encoding's id.
    pub id: Arc<str>,
    /// Parameters, in a form that the encoding defines.
    pub metadata: Bytes,
    /// The node's own data.
    pub buffers: Vec<ArrayBuffer>,
    /// Arrays that the node is built from.
    pub children: Vec<ArrayNode>,
}

/// A buffer of an [`ArrayNode`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayBuffer {
    /// The contents. In memory they may be less aligned than declared.
    pub bytes: Bytes,
    /// The alignment to declare in a file: a power of two, in bytes.
    pub alignment: usize,
    /// Where in its segment the contents are, if they have been left in the file.
    pub(crate) unread: Option<Range<usize>>,
}

impl ArrayBuffer {
    pub(crate) fn new(bytes: Bytes, alignment: usize) -> Self {
        Self { bytes, alignment, unread: None }
    }

    pub(crate) fn len(&self) -> usize {
        self.unread.as_ref().map_or(self.bytes.len(), Range::len)
    }
}

/// The tree that describes a segment, and the part of the segment that holds its buffers.
fn split(segment: &Bytes, inline_tree: Option<&Bytes>) -> Result<(Bytes, Bytes)> {
    if let Some(tree) = inline_tree {
        return Ok((tree.clone(), segment.clone()));
    }
    let bounds = segment.split_last_chunk().and_then(|(body, &len)| {
        Some(body.len().checked_sub(u32::from_le_bytes(len) as usize)?..body.len())
    });
    let bounds =
        bounds.ok_or_else(|| error!(Corrupt, "the array tree does not fit its segment"))?;
    Ok((segment.slice(bounds.clone()), segment.slice(..bounds.start)))
}

/// Parses a segment into its root node and that node's statistics. `ids` is the file's table of
/// encodings, and `inline_tree` the copy of the tree that a flat layout may hold.
pub(crate) fn decode(
    segment: &Bytes,
    inline_tree: Option<&Bytes>,
    ids: &[Arc<str>],
    dtype: &DType,
) -> Result<(ArrayNode, Statistics)> {
    let (tree, data) = split(segment, inline_tree)?;
    let buffer = |range, alignment| ArrayBuffer::new(data.slice(range), alignment);
    decode_with(&tree, data.len(), buffer, ids, dtype)
}

/// As [`decode`], from the tree alone. All buffers are unread, and lie within `data_len`.
pub(crate) fn decode_tree(
    tree: &Bytes,
    data_len: usize,
    ids: &[Arc<str>],
    dtype: &DType,
) -> Result<(ArrayNode, Statistics)> {
    let buffer =
        |range, alignment| ArrayBuffer { bytes: Bytes::new(), alignment, unread: Some(range) };
    decode_with(tree, data_len, buffer, ids, dtype)
}

fn decode_with(
    tree: &Bytes,
    data_len: usize,
    buffer: impl Fn(Range<usize>, usize) -> ArrayBuffer,
    ids: &[Arc<str>],
    dtype: &DType,
) -> Result<(ArrayNode, Statistics)> {
    let array = Table::root(tree)?;
    let mut end = 0;
    let locate = |[packed, len]: [u32; 2]| {
        let [padding_low, padding_high, exponent, compression] = packed.to_le_bytes();
        ensure!(compression == 0, Unsupported, "a buffer uses the reserved compression slot");
        ensure!(exponent <= 16, Corrupt, "a buffer declares an alignment of 2^{exponent}");
        let start = end + usize::from(u16::from_le_bytes([padding_low, padding_high]));
        end = start + len as usize;
        ensure!(end <= data_len, Corrupt, "a buffer ends outside its segment");
        Ok(buffer(start..end, 1 << exponent))
    };
    let buffers = array.values(1)?.map(locate).collect::<Result<Vec<_>>>()?;
    let root = required(array.table(0)?, "root of an array")?;
    let allowance = tree.len() + data_len;
    let node = Parser { tree, ids, buffers: &buffers, allowance }.node(root, 1)?;
    let statistics = root.table(4)?.map(|table| stats::decode(table, dtype)).transpose()?;
    Ok((node, statistics.unwrap_or_default()))
}

struct Parser<'a> {
    tree: &'a Bytes,
    ids: &'a [Arc<str>],
    buffers: &'a [ArrayBuffer],
    /// An honest segment spends bytes on each node, its metadata and its buffers. If those were
    /// shared, a small one could take any amount of time and memory to parse.
    allowance: usize,
}

impl Parser<'_> {
    fn node(&mut self, table: Table, depth: usize) -> Result<ArrayNode> {
        TREE_DEPTH.check(depth)?;
        let mut node = self.childless_node(table)?;
        for child in table.tables(2)? {
            node.children.push(self.node(child, depth + 1)?);
        }
        Ok(node)
    }

    #[inline(never)] // Its frame would be on the stack at every level.
    fn childless_node(&mut self, table: Table) -> Result<ArrayNode> {
        let id = self.ids.get(usize::from(table.number::<u16>(0)?));
        let metadata = self.tree.slice_ref(table.bytes(1)?);
        let buffer = |index: u16| required(self.buffers.get(usize::from(index)).cloned(), "buffer");
        let buffers = table.values(3)?.map(buffer).collect::<Result<Vec<_>>>()?;
        let buffer_bytes: usize = buffers.iter().map(|buffer| 2 + buffer.len()).sum();
        let left = self.allowance.checked_sub(4 + metadata.len() + buffer_bytes);
        self.allowance =
            left.ok_or_else(|| error!(Corrupt, "the array tree repeats its own nodes"))?;
        Ok(ArrayNode {
            id: required(id, "id of an array's encoding")?.clone(),
            metadata,
            buffers,
            children: Vec::new(),
        })
    }
}

/// Appends the segment for `root` to the empty `out`, and returns the alignment that it needs.
pub(crate) fn encode(root: &ArrayNode, ids: &mut IdTable, out: &mut Buffer) -> Result<usize> {
    let mut buffers = Vec::new();
    collect_buffers(root, &mut buffers, 1)?;
    ensure!(buffers.len() <= 0xffff, Unsupported, "an array segment holds at most 65,535 buffers");
    let pad = |out: &mut Buffer, alignment| -> Result<usize> {
        let padding = out.len().next_multiple_of(alignment) - out.len();
        out.grow::<u8>(padding)?.fill(0);
        Ok(padding)
    };
    let mut specs = Vec::with_capacity(buffers.len());
    for ArrayBuffer { bytes, alignment, .. } in &buffers {
        specs.push([pad(out, *alignment)? as u32 | alignment.ilog2() << 16, bytes.len() as u32]);
        out.extend(bytes)?;
    }
    let tree = build_buffer(|builder| {
        let root = build_node(builder, root, ids, &mut 0);
        let specs = build_structs(builder, &specs);
        build_table(builder, |builder| {
            push_offset(builder, 0, Some(root));
            push_offset(builder, 1, Some(specs));
        })
    });
    pad(out, 8)?;
    out.extend(&tree)?;
    out.extend(&(tree.len() as u32).to_le_bytes())?;
    Ok(buffers.iter().map(|buffer| buffer.alignment).fold(8, usize::max))
}

fn collect_buffers<'a>(
    node: &'a ArrayNode,
    buffers: &mut Vec<&'a ArrayBuffer>,
    depth: usize,
) -> Result<()> {
    TREE_DEPTH.check(depth)?;
    buffers.extend(&node.buffers);
    node.children.iter().try_for_each(|child| collect_buffers(child, buffers, depth + 1))
}

fn build_node(
    builder: &mut Builder,
    node: &ArrayNode,
    ids: &mut IdTable,
    next_buffer: &mut u16,
) -> Built {
    let buffers: Vec<u16> = (*next_buffer..*next_buffer + node.buffers.len() as u16).collect();
    *next_buffer += buffers.len() as u16;
    let children = node.children.iter().map(|child| build_node(builder, child, ids, next_buffer));
    let children: Vec<_> = children.collect();
    let metadata = (!node.metadata.is_empty()).then(|| builder.create_vector(&node.metadata));
    let children = (!children.is_empty()).then(|| builder.create_vector(&children));
    let buffers = (!buffers.is_empty()).then(|| builder.create_vector(&buffers));
    build_table(builder, |builder| {
        push_offset(builder, 1, metadata);
        push_offset(builder, 2, children);
        push_offset(builder, 3, buffers);
        builder.push_slot(slot(0), ids.index(&node.id), 0);
    })
}
