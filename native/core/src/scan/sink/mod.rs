//! The end of a scan: what becomes of the rows that pass.

mod batches;
mod best;
pub(super) mod nearest;
mod take;

pub(super) use batches::Batches;
pub(crate) use best::{Best, Candidate};
pub(super) use take::Take;

use super::Scan;
use crate::column::Column;
use crate::error::Result;
use crate::layout::{LayoutNode, Segments};
use crate::rows::Rows;

/// Decodes the rows that pass, in the file's order, and makes the scan's batches from them.
pub(super) trait Sink: Send {
    /// Takes at least the first of `rows`. After a failure, it is offered the same rows again.
    fn accept(&mut self, rows: Rows, reader: &mut Reader) -> Result<Accepted>;

    /// Whether further rows could change what the sink gives.
    fn wants_more(&self) -> bool {
        true
    }

    /// Tells the sink that no rows are left. It is called again for as long as it has a batch.
    fn finish(&mut self) -> Result<bool>;

    /// The current batch, or an empty column of its type.
    fn batch(&self) -> &Column;

    /// Moves the current batch out.
    fn take_batch(&mut self) -> Column;

    /// Whether its batches hold each row that it accepts, once.
    fn passes_all(&self) -> bool {
        false
    }

    /// The place in the file of a column of the batches, if that has the stored values' nulls and
    /// their order. `shape` is the scan's projection.
    fn stored_column(&self, _column: usize, _shape: &Column) -> Option<usize> {
        None
    }

    /// The positions of the batch's rows, unless they are just those that were last accepted.
    fn positions(&self) -> Option<Rows<'_>> {
        None
    }
}

/// Takes all the batches of a scan in its caller's place.
pub(crate) trait Consumer: Send {
    fn consume(&mut self, batch: &Column, positions: Rows) -> Result<()>;

    /// Ends the work. It may name another scan of the file, whose batches the caller then gets.
    fn finish(self: Box<Self>) -> Result<Option<Scan>>;
}

/// What a [`Sink`] did with the rows that it was offered.
pub(super) struct Accepted {
    /// How many of the first rows it took.
    pub(super) count: usize,
    /// Whether the scan should stop to hand over its batch.
    pub(super) has_batch: bool,
}

/// Decodes the projected fields of the rows that a [`Sink`] was offered. Their segments are here.
pub(super) struct Reader<'a> {
    pub(super) root: &'a LayoutNode,
    pub(super) segments: &'a mut Segments,
}

impl Reader<'_> {
    /// Appends `rows` to `out`, which has the scan's projection.
    pub(super) fn read(&mut self, rows: Rows, out: &mut Column) -> Result<()> {
        self.root.read(rows, self.segments, out)
    }
}
