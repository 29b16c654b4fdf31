//! Decoding rows into a batch that is bounded in rows and in bytes.

use super::options::ScanOptions;
use crate::column::Column;
use crate::error::{ErrorKind, Result, ensure};
use crate::io::Segments;
use crate::layout::{LayoutNode, Rows};

/// The size of a row is not known until it is decoded. So a batch that outgrows its bytes is
/// abandoned and tried again with half the rows, and later batches start from what fitted.
pub(super) struct Batcher {
    pub(super) batch: Column,
    max_rows: usize,
    max_bytes: usize,
    rows_that_fit: usize,
    keeps_dictionaries: bool,
    accepts_opaque: bool,
}

impl Batcher {
    pub(super) fn new(shape: &Column, options: &ScanOptions, accepts_opaque: bool) -> Result<Self> {
        ensure!(
            options.batch_rows > 0,
            InvalidArgument,
            "a batch must be allowed at least one row"
        );
        let mut batcher = Self {
            batch: shape.empty_like(),
            max_rows: options.batch_rows,
            max_bytes: options.batch_bytes,
            rows_that_fit: options.batch_rows,
            keeps_dictionaries: options.keep_dictionaries,
            accepts_opaque,
        };
        batcher.take();
        Ok(batcher)
    }

    /// Moves the batch out, and starts a new one with no storage.
    pub(super) fn take(&mut self) -> Column {
        let mut fresh = self.batch.empty_like();
        if self.keeps_dictionaries {
            fresh.keep_dictionaries();
        }
        if self.accepts_opaque {
            fresh.accept_opaque();
        }
        std::mem::replace(&mut self.batch, fresh)
    }

    /// Decodes as many of the first of `rows` as fit, and returns those.
    pub(super) fn fill<'a>(
        &mut self,
        root: &LayoutNode,
        rows: Rows<'a>,
        segments: &mut Segments,
    ) -> Result<Rows<'a>> {
        loop {
            let (rows, _) = rows.split_at(self.rows_that_fit);
            let max_bytes = if rows.count() == 1 { usize::MAX } else { self.max_bytes };
            self.batch.clear();
            self.batch.limit_buffers(max_bytes);
            let read = root.read(rows, segments, &mut self.batch).map(|()| self.batch.byte_size());
            match read {
                Ok(bytes) if bytes <= max_bytes => {
                    if rows.count() == self.rows_that_fit && bytes < self.max_bytes / 4 {
                        self.rows_that_fit =
                            self.max_rows.min(self.rows_that_fit.saturating_mul(2));
                    }
                    return Ok(rows);
                }
                Err(error) if error.kind() != ErrorKind::OverBudget || rows.count() == 1 => {
                    return Err(error);
                }
                _ => {
                    self.rows_that_fit = rows.count() / 2;
                    // Its oversized buffers would otherwise go on filling the budget.
                    self.take();
                }
            }
        }
    }
}
