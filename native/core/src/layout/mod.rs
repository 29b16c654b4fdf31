//! Layouts: how rows and columns are spread over segments.
//!
//! To add one, implement [`Layout`] in a file of its own and list its parser in [`Layouts`].

mod chunked;
mod dict;
pub(crate) mod flat;
mod indexed;
mod kept_child;
mod list;
mod node;

mod segments;
mod structure;

pub(crate) mod zoned;

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use node::Context;
pub use node::{LayoutNode, LayoutParts};
pub use segments::{CacheKey, Segments};

use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::error::Result;
pub use crate::expr::{Probe, Verdict};
pub use crate::rows::Rows;
use crate::stats::Statistics;

/// The reader for one node of a layout tree. It is shared by all scans of its file, and keeps what
/// belongs to one scan in that scan's [`Segments`].
///
/// Work comes in two steps. A `plan` method asks for segments and is called again, as they arrive,
/// until it returns true. Its partner then runs on those rows or some of them, with no waiting.
pub trait Layout: Any + Send + Sync {
    /// The nodes below this one, each with a word for its role.
    fn children(&self) -> Vec<(String, &LayoutNode)>;

    /// Asks for the segments that [`Self::read`] needs to fill a column like `shape`, and tells
    /// whether all are here. It should ask for all that it can before it returns false.
    fn plan(&self, rows: Rows, shape: &Column, segments: &mut Segments) -> Result<bool>;

    /// Appends `rows` to `out`.
    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()>;

    /// As [`Self::plan`], for [`Self::test`].
    fn plan_test(&self, rows: Rows, probe: Probe, segments: &mut Segments) -> Result<bool> {
        self.plan(rows, probe.shape(), segments)
    }

    /// Appends whether each of `rows` passes. By default it decodes them to see.
    fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        test_decoded(self, rows, probe, segments, out)
    }

    /// Says which of `rows` can pass, from summaries alone. `None` means that it has asked for
    /// segments and wants to be called again.
    fn prune(
        &self,
        rows: Range<usize>,
        _probe: Probe,
        _segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        Ok(Some(Verdict::uniform(rows, None)))
    }

    /// Calls `visit`, in order, with each zone of the field at `path` that lies wholly in `rows`.
    /// Tells whether the zone maps were all here, as [`Self::plan`] does.
    fn zones(
        &self,
        _rows: Range<usize>,
        _path: &[usize],
        _segments: &mut Segments,
        _visit: &mut dyn FnMut(Range<usize>, Statistics),
    ) -> Result<bool> {
        Ok(true)
    }
}

fn test_decoded(
    layout: &(impl Layout + ?Sized),
    rows: Rows,
    probe: Probe,
    segments: &mut Segments,
    out: &mut Bitmap,
) -> Result<()> {
    let mut column = probe.shape().empty_like();
    layout.read(rows, segments, &mut column)?;
    probe.apply(&column, out)
}

/// Checks a stored node and builds its reader.
pub type ParseLayout = fn(&LayoutParts) -> Result<Box<dyn Layout>>;

/// The layouts that a reader knows, by id. The default holds all of the format's own.
#[derive(Clone, Debug)]
pub struct Layouts(Arc<HashMap<String, ParseLayout>>);

impl Default for Layouts {
    fn default() -> Self {
        let built_in: [(&str, ParseLayout); _] = [
            ("vortex.chunked", chunked::parse),
            ("vortex.dict", dict::parse),
            ("vortex.flat", flat::parse),
            ("vortex.indexed", indexed::parse),
            ("vortex.list", list::parse),
            ("vortex.stats", zoned::parse_stats),
            ("vortex.struct", structure::parse),
            ("vortex.zoned", zoned::parse),
        ];
        Self(Arc::new(built_in.into_iter().map(|(id, parse)| (id.to_owned(), parse)).collect()))
    }
}

impl Layouts {
    /// Adds a layout, or replaces the one with the same id.
    pub fn register(&mut self, id: &str, parse: ParseLayout) {
        Arc::make_mut(&mut self.0).insert(id.to_owned(), parse);
    }
}
