//! What a caller asks of a scan.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::adapt::ReadSchema;
use super::sink::nearest::Nearest;

use crate::dtype::Projection;
use crate::error::{Result, ensure};
use crate::expr::{Filter, FloatRules};
use crate::range_set::RangeSet;
use crate::rows::RowSet;

/// A choice of rows by position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every row.
    #[default]
    All,
    /// These rows alone.
    Include(RowSet),
    /// All rows but these.
    Exclude(RowSet),
}

/// Which rows and columns a scan reads, and how it hands them over. Start from the default and set
/// fields. A row must be in the range, be selected and pass the filter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScanOptions {
    /// The fields to read.
    pub projection: Projection,
    /// Reads the file as this schema, in place of a projection. Filters then name its fields.
    pub schema: Option<Arc<ReadSchema>>,
    /// Keeps the rows where it is true. It may test fields that are not read.
    pub filter: Option<Filter>,
    /// A filter that only saves work, such as one on the keys of a join. It prunes, and tests rows
    /// until that stops paying, so rows for which it is not true may or may not be given.
    pub optional_filter: Option<Filter>,
    /// How the filters compare floats.
    pub float_rules: FloatRules,
    /// The range of rows, such as a split. It may reach past the end of the file.
    pub rows: Range<u64>,
    /// Rows chosen by position.
    pub selection: Selection,
    /// Gives only the nearest of the rows that pass, in the file's order.
    pub nearest: Option<Nearest>,
    /// The most rows to give.
    pub limit: Option<u64>,
    /// Uses the filter only to skip zones. Each batch is then a run of consecutive rows, of which
    /// some may not pass.
    pub prune_only: bool,
    /// Hands over strings as [`Data::Dictionary`](crate::column::Data::Dictionary) where the file
    /// has them so.
    pub keep_dictionaries: bool,
    /// The most rows in a batch.
    pub batch_rows: usize,
    /// The most decoded bytes in a batch of more than one row.
    pub batch_bytes: usize,
    /// The most bytes that the scan may hold.
    pub memory_budget: usize,
    /// Setting this from any thread makes the scan fail promptly, as cancelled.
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Default for ScanOptions {
    fn default() -> Self {
        Self {
            projection: Projection::All,
            schema: None,
            filter: None,
            optional_filter: None,
            float_rules: FloatRules::default(),
            rows: 0..u64::MAX,
            selection: Selection::All,
            nearest: None,
            limit: None,
            prune_only: false,
            keep_dictionaries: false,
            batch_rows: 8192,
            batch_bytes: 16 << 20,
            memory_budget: usize::MAX,
            cancel: None,
        }
    }
}

impl ScanOptions {
    /// The rows that the range and any included rows leave of a file of `row_count` rows.
    pub(super) fn candidates(&self, row_count: u64) -> Result<RangeSet<usize>> {
        let Range { start, end } = self.rows;
        ensure!(start <= end, InvalidArgument, "the row range {start}..{end} runs backwards");
        let range = start as usize..end.min(row_count) as usize;
        Ok(match &self.selection {
            Selection::Include(rows) => rows.to_ranges(range),
            Selection::All | Selection::Exclude(_) => RangeSet::of(range),
        })
    }
}
