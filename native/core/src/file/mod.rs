//! An open file.

mod bands;
mod bloom_filters;
mod open;
mod path_zones;

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
pub use open::{OpenOptions, Opener, Opening};

use crate::dtype::{DType, Kind};
use crate::error::{Error, Result, ensure};
use crate::io::SegmentStore;
use crate::layout::flat::Flat;
use crate::layout::zoned::Zoned;
use crate::layout::{LayoutNode, Segments};
use crate::memory::Memory;
use crate::stats::Statistics;
use crate::wire::array::ArrayNode;
use crate::wire::stats;

/// An open Vortex file. Clones share its footer, dictionaries and zone maps, across threads too.
#[derive(Clone)]
pub struct File(Arc<Contents>);

struct Contents {
    name: String,
    size: u64,
    opening_bytes: u64,
    root: LayoutNode,
    statistics: Option<Bytes>,
    metadata: BTreeMap<String, Bytes>,
    gyre_version: Option<String>,
    bloom_filters: bloom_filters::BloomFilters,
    mapped_paths: Vec<crate::wire::path_zones::MappedPath>,
    band_ends: OnceLock<Vec<usize>>,
}

impl File {
    /// The name that errors give.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The length in bytes.
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// The bytes that were read to open the file.
    pub fn opening_bytes(&self) -> u64 {
        self.0.opening_bytes
    }

    /// The type of the rows, which is usually a struct of the columns.
    pub fn dtype(&self) -> &DType {
        self.0.root.dtype()
    }

    /// The number of rows.
    pub fn row_count(&self) -> u64 {
        self.0.root.rows() as u64
    }

    /// The user metadata, without Gyre's own entry.
    pub fn metadata(&self) -> &BTreeMap<String, Bytes> {
        &self.0.metadata
    }

    /// The version of Gyre that wrote the file, if Gyre did. Such a file has checksums.
    pub fn gyre_version(&self) -> Option<&str> {
        self.0.gyre_version.as_deref()
    }

    /// The root of the layout tree.
    pub fn layout(&self) -> &LayoutNode {
        &self.0.root
    }

    /// The statistics of the top-level column at `position`, or with 0 of a root that is not a
    /// struct. Bounds that some writer may have got wrong are left out or marked inexact.
    pub fn statistics(&self, position: usize) -> Result<Statistics> {
        self.stored_statistics(position).map_err(|error| self.locate(error))
    }

    pub(crate) fn stored_statistics(&self, position: usize) -> Result<Statistics> {
        let root = self.dtype();
        let count = root.fields().map_or(1, <[_]>::len);
        ensure!(position < count, InvalidArgument, "no column at position {position} of {count}");
        let dtype = root.fields().map_or(root, |fields| &fields[position].dtype);
        // Whether a field's statistics count the rows under a null root is not defined.
        let stored =
            self.0.statistics.as_ref().filter(|_| root.fields().is_none() || !root.is_nullable());
        let Some(buffer) = stored else { return Ok(Statistics::default()) };
        let statistics = stats::decode_column(buffer, position, count, dtype);
        let mut statistics = statistics.map_err(|error| error.within("statistics"))?;
        if self.gyre_version().is_none()
            && matches!(dtype.storage().kind(), Kind::Utf8 | Kind::Binary)
        {
            // The releases that write this layout include those whose maximum can be too low.
            if self.0.root.context().layout_ids.iter().any(|id| &**id == "vortex.stats") {
                statistics.max = None;
            }
            statistics
                .min
                .iter_mut()
                .chain(&mut statistics.max)
                .for_each(|bound| bound.exact = false);
        }
        Ok(statistics)
    }

    /// Maps a byte offset to a row: 0 to 0, the file's size or more to its row count, and never a
    /// greater offset to a lesser row. So byte ranges that tile the file give rows that do.
    pub fn row_at_offset(&self, offset: u64) -> u64 {
        let rows = self.row_count();
        if offset >= self.size() {
            return rows;
        }
        // Chunks tend to end at round rows. Rounding further than this would unbalance the splits.
        let grain = 1 << (rows / 128).clamp(1, 1 << 17).ilog2();
        let proportional = (u128::from(offset) * u128::from(rows) / u128::from(self.size())) as u64;
        ((proportional + grain / 2) / grain * grain).min(rows)
    }

    /// Cuts the rows into balanced ranges that each hold at most about `target_bytes` of the file.
    pub fn splits(&self, target_bytes: u64) -> Vec<Range<u64>> {
        /// The most splits of a file, so that a tiny target does not list every row.
        const MOST_SPLITS: u64 = 1 << 20;
        let count = self.size().div_ceil(target_bytes.max(1)).min(MOST_SPLITS);
        let start = |split: u64| {
            self.row_at_offset(
                (u128::from(split) * u128::from(self.size()) / u128::from(count)) as u64,
            )
        };
        (0..count)
            .map(|split| start(split)..start(split + 1))
            .filter(|rows| !rows.is_empty())
            .collect()
    }

    /// The array of a flat layout as it is stored, even in an unknown encoding. `None` for any other
    /// layout. The file must have a source.
    pub fn stored_array(&self, node: &LayoutNode) -> Result<Option<ArrayNode>> {
        let Some(flat) = (node.reader()? as &dyn Any).downcast_ref::<Flat>() else {
            return Ok(None);
        };
        let mut segments = self.load(|segments| flat.request(segments))?;
        flat.stored(&mut segments).map(|(array, _)| Some(array)).map_err(|error| self.locate(error))
    }

    /// The rows and statistics of each zone of a layout, and none if it has no zone map. The file
    /// must have a source.
    pub fn zones(&self, node: &LayoutNode) -> Result<Vec<(Range<usize>, Statistics)>> {
        let mut zones = Vec::new();
        if let Some(Zoned { zones: Some(map), .. }) = (node.reader()? as &dyn Any).downcast_ref() {
            let mut segments = self.load(|segments| map.plan(segments))?;
            let listed = map.for_each(0..node.rows(), node.rows(), &mut segments, |rows, stats| {
                zones.push((rows, stats))
            });
            listed.map_err(|error| self.locate(error))?;
        }
        Ok(zones)
    }

    /// Decodes `rows` of any node of the layout tree. The file must have a source.
    pub fn read_node(&self, node: &LayoutNode, rows: Range<usize>) -> Result<crate::Column> {
        ensure!(
            !rows.is_empty() && rows.end <= node.rows(),
            InvalidArgument,
            "no rows {rows:?} among {}",
            node.rows()
        );
        let mut segments = self.load(|segments| node.plan_new(rows.clone().into(), segments))?;
        node.read_new(rows.into(), &mut segments).map_err(|error| self.locate(error))
    }

    /// Reads from the source until `plan` has all that it asks for.
    fn load(&self, mut plan: impl FnMut(&mut Segments) -> Result<bool>) -> Result<Segments> {
        let mut segments = self.segments(Memory::unlimited());
        while !plan(&mut segments).map_err(|error| self.locate(error))? {
            let needed = segments.store.take_needed();
            let left = segments.store.fetch(&needed, &[]).map_err(|error| self.locate(error))?;
            ensure!(left.is_empty(), InvalidArgument, "the file was opened without a source");
        }
        Ok(segments)
    }

    pub(crate) fn segments(&self, memory: Memory) -> Segments {
        Segments::new(SegmentStore::new(self.0.root.context().storage.clone(), memory))
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error.within(&self.0.name)
    }
}
