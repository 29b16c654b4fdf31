//! `vortex.flat`: one array in one segment.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;

use super::{
    CacheKey, Context, Layout, LayoutNode, LayoutParts, Probe, Rows, Segments, test_decoded,
};
use crate::array::{Array, Reuse};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::DType;
use crate::encoding::constant;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::limits::VALUES_AT_ONCE;
use crate::memory::{Memory, Reservation};
use crate::rows::TESTED_WHOLE;
use crate::stats::Statistics;
use crate::wire::array::{self, ArrayNode};
use crate::wire::layout_metadata::FlatMetadata;

/// An open file keeps parsed arrays while it holds less than this, which leaves room for dictionaries.
const KEPT_BY_FILE: usize = 16 << 20;

pub(crate) struct Flat {
    context: Arc<Context>,
    dtype: DType,
    rows: usize,
    segment: u32,
    key: CacheKey,
    track: usize,
    /// That of the array.
    depth: usize,
    inline_tree: Option<Bytes>,
    /// The array as point reads of a mapped file left it: views of the mapping, and no values.
    kept: Mutex<Option<(Arc<Parsed>, Reservation)>>,
}

struct Parsed {
    /// The key of the layout that this is the array of.
    owner: CacheKey,
    array: Array,
    statistics: Statistics,
    /// The stored form, if it holds an unknown encoding.
    unknown: Option<ArrayNode>,
    /// Set if the file may keep the array, with about the bytes that it takes.
    reuse: Option<(Reuse, usize)>,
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
        let bytes = segments.bytes(self.segment)?;
        array::decode(&bytes, self.inline_tree.as_ref(), &self.context.array_ids, &self.dtype)
    }

    fn parsed(&self, segments: &mut Segments) -> Result<Arc<Parsed>> {
        // An array may hold a decompressed page, so each takes the place of its track's last.
        let (key, owner) = (CacheKey::of_track(self.track), self.key);
        if let Some(parsed) = segments.recall::<Parsed>(key).filter(|kept| kept.owner == owner) {
            return Ok(parsed);
        }
        let (node, statistics) = self.stored(segments)?;
        let reuse =
            segments.store.is_mapped_point_read.then(|| (Reuse::default(), parsed_size(&node)));
        let (encodings, kept) = (&self.context.encodings, reuse.as_ref().map(|(reuse, _)| reuse));
        let array = encodings.parse_in_file(&node, &self.dtype, self.rows, self.depth, kept)?;
        let unknown = array.unknown_encoding().is_some().then_some(node);
        Ok(segments.keep(key, Parsed { owner, array, statistics, unknown, reuse }))
    }

    /// Runs `work` on the array. A point read would spend most of its time parsing, so on a mapped
    /// file it leaves the array for the next.
    fn with_array<T>(
        &self,
        segments: &mut Segments,
        work: impl FnOnce(&Parsed, &Memory) -> Result<T>,
    ) -> Result<T> {
        if !segments.store.is_mapped_point_read {
            return work(&*self.parsed(segments)?, segments.memory());
        }
        let kept = self.kept.lock().as_ref().map(|(parsed, _)| parsed.clone());
        let parsed = kept.map_or_else(|| self.parsed(segments), Ok)?;
        parsed.reuse.iter().for_each(|(reuse, _)| reuse.start_point_read());
        let result = work(&parsed, segments.memory());
        let (mut kept, memory) = (self.kept.lock(), &self.context.memory);
        match &parsed.reuse {
            Some((reuse, _)) if reuse.is_spoiled() => *kept = None,
            &Some((_, size)) if kept.is_none() && memory.used() + size <= KEPT_BY_FILE => {
                *kept = memory.reserve(size).ok().map(|reservation| (parsed, reservation));
            }
            _ => {}
        }
        result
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

/// About what the array of `node` takes on the heap.
fn parsed_size(node: &ArrayNode) -> usize {
    let own = if &*node.id == constant::ID {
        node.buffers.iter().map(|buffer| buffer.bytes.len()).sum()
    } else {
        0
    };
    512 + 8 * (node.metadata.len() + own) + node.children.iter().map(parsed_size).sum::<usize>()
}

impl Layout for Flat {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        Vec::new()
    }

    fn plan(&self, _: Rows, _: &Column, segments: &mut Segments) -> Result<bool> {
        self.request(segments)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        let decoded = self.with_array(segments, |parsed, _| self.decode(parsed, rows, out));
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
        if is_struct || !self.with_array(segments, encoded).map_err(|error| self.locate(error))? {
            test_decoded(self, rows, probe, segments, out)?;
        }
        Ok(())
    }
}
