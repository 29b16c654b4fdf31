//! The layout tree as it is stored.

use std::sync::Arc;

use bytes::Bytes;

use super::footer::IdTable;
use super::table::{Builder, Built, Table, build_buffer, build_table, push_offset, required, slot};
use crate::error::Result;
use crate::limits::ROWS;

/// One stored node. Its children stay unparsed until they are asked for.
#[derive(Debug)]
pub(crate) struct StoredLayout {
    pub(crate) id: Arc<str>,
    pub(crate) metadata: Bytes,
    pub(crate) segments: Vec<u32>,
    /// Where each child lies in the layout buffer.
    pub(crate) children: Vec<usize>,
}

impl StoredLayout {
    pub(crate) fn root_position(buffer: &[u8]) -> Result<usize> {
        Table::root(buffer).map(Table::position)
    }

    /// The row count of the node at `position`, without the rest of it.
    pub(crate) fn rows_at(buffer: &[u8], position: usize) -> Result<usize> {
        let rows = Table::at(buffer, position).number::<u64>(1)? as usize;
        ROWS.check(rows).map(|()| rows)
    }

    /// The fewest bytes of the layout buffer that the node takes.
    pub(crate) fn byte_size(&self) -> usize {
        self.metadata.len() + 4 * (self.segments.len() + self.children.len())
    }

    pub(crate) fn decode(buffer: &Bytes, position: usize, ids: &[Arc<str>]) -> Result<Self> {
        let table = Table::at(buffer, position);
        Ok(Self {
            id: required(ids.get(usize::from(table.number::<u16>(0)?)), "id of a layout")?.clone(),
            metadata: buffer.slice_ref(table.bytes(2)?),
            segments: table.values(4)?.collect(),
            children: table.tables(3)?.map(Table::position).collect(),
        })
    }
}

/// A layout tree to write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayoutTree {
    /// The layout's id.
    pub id: Arc<str>,
    /// The number of rows.
    pub rows: u64,
    /// Parameters, in a form that the layout defines.
    pub metadata: Vec<u8>,
    /// The segments that the node itself refers to.
    pub segments: Vec<u32>,
    /// The nodes below it.
    pub children: Vec<LayoutTree>,
}

impl LayoutTree {
    /// A node with no metadata and no segments of its own, such as a struct or a chunked layout.
    pub fn new(id: &str, rows: u64, children: Vec<Self>) -> Self {
        Self { id: id.into(), rows, metadata: Vec::new(), segments: Vec::new(), children }
    }

    pub(crate) fn encode(&self, ids: &mut IdTable) -> Vec<u8> {
        build_buffer(|builder| self.build(builder, ids))
    }

    fn build(&self, builder: &mut Builder, ids: &mut IdTable) -> Built {
        let children: Vec<_> =
            self.children.iter().map(|child| child.build(builder, ids)).collect();
        let metadata = (!self.metadata.is_empty()).then(|| builder.create_vector(&self.metadata));
        let children = (!children.is_empty()).then(|| builder.create_vector(&children));
        let segments = (!self.segments.is_empty()).then(|| builder.create_vector(&self.segments));
        build_table(builder, |builder| {
            builder.push_slot(slot(1), self.rows, 0);
            push_offset(builder, 2, metadata);
            push_offset(builder, 3, children);
            push_offset(builder, 4, segments);
            builder.push_slot(slot(0), ids.index(&self.id), 0);
        })
    }
}
