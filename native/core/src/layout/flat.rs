//! `vortex.flat`: one array in one segment.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use super::{Context, Layout, LayoutNode, LayoutParts, Probe, Rows, Segments, test_decoded};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::DType;
use crate::encoding::Array;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::limits::VALUES_AT_ONCE;
use crate::stats::Statistics;
use crate::wire::array::{self, ArrayNode};
use crate::wire::layout_metadata::FlatMetadata;

/// Picked rows are tested with all rows between them while at least one in this many is picked.
const DENSE: usize = 32;

pub(crate) struct Flat {
    context: Arc<Context>,
    dtype: DType,
    rows: usize,
    segment: u32,
    track: usize,
    inline_tree: Option<Bytes>,
}

struct Parsed {
    /// The address of the layout that this is the array of.
    owner: usize,
    array: Array,
    statistics: Statistics,
    /// The stored form, if it holds an unknown encoding.
    unknown: Option<ArrayNode>,
}

pub(super) fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    parts.expect_children(0)?;
    let &[segment] = parts.segments() else {
        return Err(error!(Corrupt, "{} segments instead of one", parts.segments().len()));
    };
    let FlatMetadata { inline_tree } = FlatMetadata::decode(parts.metadata().clone())?;
    let (context, dtype) = (parts.context().clone(), parts.dtype().clone());
    Ok(Box::new(Flat {
        context,
        dtype,
        rows: parts.rows(),
        segment,
        track: parts.track(),
        inline_tree,
    }))
}

impl Flat {
    pub(crate) fn request(&self, segments: &mut Segments) -> Result<bool> {
        segments.need(self.segment)
    }

    /// The array as it is stored, and its statistics.
    pub(crate) fn stored(&self, segments: &mut Segments) -> Result<(ArrayNode, Statistics)> {
        let bytes = segments.bytes(self.segment)?;
        array::decode(&bytes, self.inline_tree.as_ref(), &self.context.array_ids, &self.dtype)
    }

    fn parsed(&self, segments: &mut Segments) -> Result<Arc<Parsed>> {
        // An array may hold a decompressed page, so each takes the place of its track's last.
        let (key, owner) = ([0, self.track], std::ptr::from_ref(self).addr());
        if let Some(parsed) = segments.recall::<Parsed>(key).filter(|kept| kept.owner == owner) {
            return Ok(parsed);
        }
        let (node, statistics) = self.stored(segments)?;
        let array = self.context.encodings.parse(&node, &self.dtype, self.rows)?;
        let unknown = array.unknown_encoding().is_some().then_some(node);
        Ok(segments.keep(key, Parsed { owner, array, statistics, unknown }))
    }

    fn locate(&self, error: Error) -> Error {
        error.within(format_args!("segment {}", self.segment))
    }

    fn decode(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        let (parsed, start, nulls) = (self.parsed(segments)?, out.len(), out.null_count());
        let decoded = match rows {
            Rows::Span(start, end) => parsed.array.decode(start..end, out),
            Rows::Picked(rows) => parsed.array.select(rows, out),
        };
        if let (Err(error), Some(node)) = (&decoded, &parsed.unknown)
            && let Some(id) = parsed.array.unknown_encoding()
            && error.kind() == ErrorKind::Unsupported
            && out.accepts_opaque()
        {
            // Over budget makes the scan end its batch before these rows.
            ensure!(start == 0, OverBudget, "an opaque array must start a batch");
            let count = rows.count();
            ensure!(
                count <= VALUES_AT_ONCE,
                OverBudget,
                "{count} opaque rows are above the limit of {VALUES_AT_ONCE}"
            );
            out.make_opaque(node.clone(), id.into(), self.rows, rows.iter().collect());
            return Ok(());
        }
        decoded?;
        ensure!(
            self.dtype.is_nullable() || out.null_count() == nulls,
            Corrupt,
            "a null in {}",
            self.dtype
        );
        out.check(start)
    }

    /// Tests the encoded array. Returns false, with nothing appended, if decoding is the better way.
    fn test_encoded(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<bool> {
        let (parsed, extent) = (self.parsed(segments)?, rows.extent());
        if let Some(passes) = probe.test().decide(&parsed.statistics, &self.dtype, self.rows) {
            out.extend_constant(rows.count(), passes);
            return Ok(true);
        }
        match rows {
            Rows::Span(..) => parsed.array.test(probe.test(), extent, segments.memory(), out)?,
            Rows::Picked(picked) if picked.len() * DENSE >= extent.len() => {
                let mut passing = Bitmap::new();
                parsed.array.test(probe.test(), extent.clone(), segments.memory(), &mut passing)?;
                out.extend_with(picked.len(), |index| passing.get(picked[index] - extent.start));
            }
            Rows::Picked(_) => return Ok(false),
        }
        Ok(true)
    }
}

impl Layout for Flat {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        Vec::new()
    }

    fn plan(&self, _: Rows, _: &Column, segments: &mut Segments) -> Result<bool> {
        self.request(segments)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        self.decode(rows, segments, out).map_err(|error| self.locate(error))
    }

    fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        let is_struct = self.dtype.fields().is_some();
        if is_struct
            || !self.test_encoded(rows, probe, segments, out).map_err(|error| self.locate(error))?
        {
            test_decoded(self, rows, probe, segments, out)?;
        }
        Ok(())
    }
}
