//! The sink that hands rows over as they are, in batches bounded in rows and in bytes.

use super::{Accepted, Reader, Sink};
use crate::column::Column;
use crate::dtype::Kind;
use crate::error::{Result, ensure};
use crate::kernel::BLOCK;
use crate::rows::Rows;
use crate::scan::ScanOptions;

/// Batches grow again when one takes less than its bytes over this.
const SMALL_SHARE: usize = 4;

/// Fills one reused batch. The size of a row is not known until it is decoded, so a batch that
/// outgrows its bytes is decoded again with half the rows, and later batches start from what fitted.
pub(in crate::scan) struct Batches {
    batch: Column,
    max_rows: usize,
    max_bytes: usize,
    rows_that_fit: usize,
    keeps_dictionaries: bool,
    accepts_opaque: bool,
}

impl Batches {
    pub(in crate::scan) fn new(
        shape: &Column,
        options: &ScanOptions,
        accepts_opaque: bool,
    ) -> Result<Self> {
        ensure!(
            options.batch_rows > 0,
            InvalidArgument,
            "a batch must be allowed at least one row"
        );
        let mut batches = Self {
            batch: shape.empty_like(),
            max_rows: options.batch_rows,
            max_bytes: options.batch_bytes,
            rows_that_fit: options.batch_rows,
            keeps_dictionaries: options.keep_dictionaries,
            accepts_opaque,
        };
        batches.take_batch();
        Ok(batches)
    }

    pub(in crate::scan) fn batch_mut(&mut self) -> &mut Column {
        &mut self.batch
    }

    /// The rows to try next. A mask is cut between blocks, so that none is decoded twice.
    fn first_of<'a>(&self, rows: Rows<'a>) -> Rows<'a> {
        let (first, Some(rest)) = rows.split_at(self.rows_that_fit) else { return rows };
        let in_whole_blocks = match rows {
            Rows::Masked(_) => first.count_below(rest.extent().start / BLOCK * BLOCK),
            _ => return first,
        };
        if in_whole_blocks > first.count() / 2 { first.split_at(in_whole_blocks).0 } else { first }
    }
}

impl Sink for Batches {
    fn accept(&mut self, rows: Rows, reader: &mut Reader) -> Result<Accepted> {
        loop {
            let rows = self.first_of(rows);
            let count = rows.count();
            let max_bytes = if count == 1 { usize::MAX } else { self.max_bytes };
            self.batch.clear();
            self.batch.limit_buffers(max_bytes);
            match reader.read(rows, &mut self.batch).map(|()| self.batch.byte_size()) {
                Ok(bytes) if bytes <= max_bytes => {
                    if count > self.rows_that_fit / 2 && bytes < self.max_bytes / SMALL_SHARE {
                        self.rows_that_fit =
                            self.max_rows.min(self.rows_that_fit.saturating_mul(2));
                    }
                    return Ok(Accepted { count, has_batch: true });
                }
                Err(error) if !error.may_fit_in_parts() || count == 1 => return Err(error),
                _ => {
                    self.rows_that_fit = count / 2;
                    // Drops the oversized buffers, which would go on filling the budget.
                    self.take_batch();
                }
            }
        }
    }

    fn finish(&mut self) -> Result<bool> {
        self.take_batch();
        Ok(false)
    }

    fn batch(&self) -> &Column {
        &self.batch
    }

    fn passes_all(&self) -> bool {
        true
    }

    fn stored_column(&self, column: usize, shape: &Column) -> Option<usize> {
        let is_table = matches!(shape.dtype().kind(), Kind::Struct(_));
        Some(is_table.then(|| shape.structure())?.projected().nth(column)?.0)
    }

    fn take_batch(&mut self) -> Column {
        let mut fresh = self.batch.empty_like();
        if self.keeps_dictionaries {
            fresh.keep_dictionaries();
        }
        if self.accepts_opaque {
            fresh.accept_opaque();
        }
        std::mem::replace(&mut self.batch, fresh)
    }
}
