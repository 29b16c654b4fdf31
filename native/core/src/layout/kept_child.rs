//! Small children that are decoded whole and kept: dictionaries and zone tables.

use std::sync::{Arc, OnceLock};

use super::{CacheKey, LayoutNode, Segments};
use crate::column::Column;
use crate::error::Result;

/// An open file keeps about this many decoded bytes. Beyond that, each scan decodes its own.
const KEPT_BY_FILE: usize = 32 << 20;

pub(super) struct KeptChild {
    pub(super) node: LayoutNode,
    key: CacheKey,
    kept: OnceLock<Arc<Column>>,
}

impl KeptChild {
    pub(super) fn new(node: LayoutNode) -> Self {
        Self { node, key: CacheKey::unique(), kept: OnceLock::new() }
    }

    fn recall(&self, segments: &mut Segments) -> Option<Arc<Column>> {
        self.kept.get().cloned().or_else(|| segments.recall(self.key))
    }

    /// Asks for what [`Self::get`] needs, and tells whether it is here.
    pub(super) fn plan(&self, segments: &mut Segments) -> Result<bool> {
        let rows = self.node.rows();
        Ok(rows == 0
            || self.recall(segments).is_some()
            || self.node.plan_new((0..rows).into(), segments)?)
    }

    pub(super) fn get(&self, segments: &mut Segments) -> Result<Arc<Column>> {
        if let Some(column) = self.recall(segments) {
            return Ok(column);
        }
        let (rows, file_memory) = (0..self.node.rows(), &self.node.context().memory);
        let column = if rows.is_empty() {
            self.node.shape(segments)
        } else {
            self.node.read_new(rows.clone().into(), segments)?
        };
        if file_memory.used() + column.byte_size() > KEPT_BY_FILE {
            return Ok(segments.keep(self.key, column));
        }
        // A copy, because the original may be a view that pins a whole read and the scan's budget.
        let mut copy = Column::new(column.dtype(), file_memory);
        copy.append(&column, rows)?;
        Ok(self.kept.get_or_init(|| Arc::new(copy)).clone())
    }
}
