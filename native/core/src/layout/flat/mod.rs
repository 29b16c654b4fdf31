//! `vortex.flat`: one array in one segment.

mod point_reads;

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use point_reads::Kept;
use prost::Message;

use super::{
    CacheKey, Context, Layout, LayoutNode, LayoutParts, Probe, Rows, Segments, test_decoded,
};
use crate::array::{Array, Reuse};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::io::PagedSegment;
use crate::limits::VALUES_AT_ONCE;
use crate::memory::Memory;
use crate::rows::TESTED_WHOLE;
use crate::stats::Statistics;
use crate::wire::array::{self, ArrayNode};
use crate::wire::layout_metadata::FlatMetadata;

pub(crate) struct Flat {
    context: Arc<Context>,
    dtype: DType,
    rows: usize,
    segment: u32,
    /// That of the segment, if the file has it.
    len: usize,
    key: CacheKey,
    track: usize,
    /// That of the array.
    depth: usize,
    inline_tree: Option<Bytes>,
    /// The array as point reads left it.
    kept: Mutex<Option<Kept>>,
}

struct Parsed {
    /// The key of the layout that this is the array of.
    owner: CacheKey,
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
        len: context.storage.spec(segment).map_or(0, |spec| spec.len as usize),
        context,
        dtype,
        rows: parts.rows(),
        segment,
        key: CacheKey::unique(),
        track: parts.track(),
        depth: parts.child_depth(),
        inline_tree,
        kept: Mutex::default(),
    }))
}

impl Flat {
    pub(crate) fn request(&self, segments: &mut Segments) -> Result<bool> {
        segments.need(self.segment)
    }

    /// The array as it is stored, and its statistics.
    pub(crate) fn stored(&self, segments: &mut Segments) -> Result<(ArrayNode, Statistics)> {
        self.decode_segment(&segments.bytes(self.segment)?)
    }

    fn decode_segment(&self, bytes: &Bytes) -> Result<(ArrayNode, Statistics)> {
        array::decode(bytes, self.inline_tree.as_ref(), &self.context.array_ids, &self.dtype)
    }

    fn parse_array(
        &self,
        node: ArrayNode,
        statistics: Statistics,
        reuse: Option<&Reuse>,
        pages: Option<&Arc<PagedSegment>>,
    ) -> Result<Parsed> {
        let Self { context, dtype, rows, depth, .. } = self;
        let array = context.encodings.parse_in_file(&node, dtype, *rows, *depth, reuse, pages)?;
        let unknown = array.unknown_encoding().is_some().then_some(node);
        Ok(Parsed { owner: self.key, array, statistics, unknown })
    }

    fn parsed(&self, segments: &mut Segments) -> Result<Arc<Parsed>> {
        // An array may hold a decompressed page, so each takes the place of its track's last.
        let (key, owner) = (CacheKey::of_track(self.track), self.key);
        if let Some(parsed) = segments.recall::<Parsed>(key).filter(|kept| kept.owner == owner) {
            return Ok(parsed);
        }
        let (node, statistics) = self.stored(segments)?;
        Ok(segments.keep(key, self.parse_array(node, statistics, None, None)?))
    }

    /// Runs `work`, which reads `rows`, on the array.
    fn with_array<T>(
        &self,
        rows: Rows,
        segments: &mut Segments,
        work: impl FnOnce(&Parsed, &Memory) -> Result<T>,
    ) -> Result<T> {
        match self.for_points(rows, segments)? {
            Some(array) => self.read_points(array, segments, work),
            None => work(&*self.parsed(segments)?, segments.memory()),
        }
    }

    fn locate(&self, error: Error) -> Error {
        error.within(format_args!("segment {}", self.segment))
    }

    fn decode(&self, parsed: &Parsed, rows: Rows, out: &mut Column) -> Result<()> {
        let (start, nulls) = (out.len(), out.null_count());
        let decoded = parsed.array.read(rows, out);
        if let (Err(error), Some(node)) = (&decoded, &parsed.unknown)
            && let Some(id) = parsed.array.unknown_encoding()
            && error.kind() == ErrorKind::Unsupported
            && out.accepts_opaque()
        {
            // The scan then tries fewer rows, until its batch ends before these.
            ensure!(start == 0, TooLarge, "an opaque array must start a batch");
            let count = rows.count();
            ensure!(
                count <= VALUES_AT_ONCE,
                TooLarge,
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
        parsed: &Parsed,
        rows: Rows,
        probe: Probe,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<bool> {
        let extent = rows.extent();
        if let Some(passes) = probe.test().decide(&parsed.statistics, &self.dtype, self.rows) {
            out.extend_constant(rows.count(), passes);
            return Ok(true);
        }
        match rows {
            Rows::Span(..) => parsed.array.test(probe.test(), extent, memory, out)?,
            _ if rows.count() * TESTED_WHOLE >= extent.len() => {
                let (mut passing, mut each) = (Bitmap::new(), rows.iter());
                parsed.array.test(probe.test(), extent.clone(), memory, &mut passing)?;
                out.extend_with(rows.count(), |_| {
                    each.next().is_some_and(|row| passing.get(row - extent.start))
                });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Layout for Flat {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        Vec::new()
    }

    fn plan(&self, rows: Rows, _: &Column, segments: &mut Segments) -> Result<bool> {
        Ok(self.needs_no_segment(rows, segments) || self.request(segments)?)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        let decoded = self.with_array(rows, segments, |parsed, _| self.decode(parsed, rows, out));
        decoded.map_err(|error| self.locate(error))
    }

    fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        let is_struct = self.dtype.fields().is_some();
        let encoded =
            |parsed: &Parsed, memory: &Memory| self.test_encoded(parsed, rows, probe, memory, out);
        if is_struct
            || !self.with_array(rows, segments, encoded).map_err(|error| self.locate(error))?
        {
            test_decoded(self, rows, probe, segments, out)?;
        }
        Ok(())
    }
}
