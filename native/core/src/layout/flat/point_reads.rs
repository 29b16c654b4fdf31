//! Reading a few rows of a segment, from a file that is near.
//!
//! Such a read would spend most of its time on the segment's other bytes, and on parsing. So it
//! leaves large buffers in the file, to be read by the page, and the open file keeps the array.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;

use super::{Flat, Parsed};
use crate::array::Reuse;
use crate::encoding::{constant, paged_buffer};
use crate::error::Result;
use crate::io::{LastPages, PagedSegment};
use crate::layout::{CacheKey, Rows, Segments};
use crate::memory::{Memory, Reservation};
use crate::stats::Statistics;
use crate::wire::array::{self, ArrayNode};
use crate::wire::pages::Paging;

/// An open file keeps arrays while it holds less than this, which leaves room for dictionaries.
const KEPT_BY_FILE: usize = 16 << 20;

/// All open files together keep no more than this.
const KEPT_BY_PROCESS: usize = 256 << 20;
static KEPT: AtomicUsize = AtomicUsize::new(0);

/// A segment without pages is copied and kept if it is shorter than this, for up to this many rows.
const SMALL_SEGMENT_BYTES: usize = Paging::WRITTEN.least_segment_bytes as usize;
const FEW_ROWS: usize = 16;

/// Pages are read if the segment has this many for each row. A shorter buffer is read whole.
const PAGES_FOR_A_ROW: usize = 2;

/// An array that may serve one point read after another.
pub(super) struct Reusable {
    parsed: Parsed,
    reuse: Reuse,
    pages: Option<Arc<PagedSegment>>,
    /// About what it takes on the heap.
    size: usize,
}

/// An array that the open file keeps.
pub(super) struct Kept {
    array: Arc<Reusable>,
    _counted: Reservation,
}

impl Drop for Kept {
    fn drop(&mut self) {
        KEPT.fetch_sub(self.array.size, Relaxed);
    }
}

impl Flat {
    fn paging(&self) -> Option<Paging> {
        let storage = &self.context.storage;
        let is_plain = self.inline_tree.is_none() && self.context.encodings.are_built_in();
        storage.paging.filter(|paging| is_plain && paging.covers(self.len))
    }

    fn is_point_read(&self, rows: Rows, segments: &Segments) -> bool {
        segments.store.reads_points
            && match self.paging() {
                Some(paging) => {
                    rows.count() <= self.len / paging.page_bytes as usize / PAGES_FOR_A_ROW
                }
                None if self.context.storage.is_mapped() => true,
                None => self.len < SMALL_SEGMENT_BYTES && rows.count() <= FEW_ROWS,
            }
    }

    /// Whether [`Self::read_points`] can do without the scan's fetching the segment.
    pub(super) fn needs_no_segment(&self, rows: Rows, segments: &Segments) -> bool {
        self.is_point_read(rows, segments)
            && (self.paging().is_some() || self.kept.lock().is_some())
    }

    /// The array for a point read of `rows`, unless the scan's own is the better one.
    pub(super) fn for_points(
        &self,
        rows: Rows,
        segments: &mut Segments,
    ) -> Result<Option<Arc<Reusable>>> {
        let is_paged = self.paging().is_some();
        if !self.is_point_read(rows, segments) || is_paged && segments.store.holds(self.segment) {
            return Ok(None);
        }
        let kept = self.kept.lock().as_ref().map(|kept| kept.array.clone());
        let key = CacheKey::of_track(self.track);
        let last = || segments.recall::<Reusable>(key).filter(|last| last.parsed.owner == self.key);
        if let Some(array) = kept.or_else(last) {
            return Ok(Some(array));
        }
        let is_mapped = self.context.storage.is_mapped();
        let (node, statistics, pages) = match self.paging() {
            Some(paging) => self.stored_in_pages(paging, segments.memory())?,
            None if !is_mapped && !self.has_room(self.len) => return Ok(None),
            None => {
                let bytes = self.owned(segments.bytes(self.segment)?);
                let (node, statistics) = self.decode_segment(&bytes)?;
                (node, statistics, None)
            }
        };
        let reuse = Reuse::default();
        let size =
            heap_size(&node, is_mapped) + pages.as_ref().map_or(0, |pages| pages.table.byte_size());
        let parsed = self.parse_array(node, statistics, Some(&reuse), pages.as_ref())?;
        let array = Reusable { parsed, reuse, pages, size };
        // The scan keeps it for its next rows, in case the file does not.
        Ok(Some(segments.keep(key, array)))
    }

    /// Runs `work` on the array, and leaves that with the file unless it has come to hold values.
    pub(super) fn read_points<T>(
        &self,
        array: Arc<Reusable>,
        segments: &mut Segments,
        work: impl FnOnce(&Parsed, &Memory) -> Result<T>,
    ) -> Result<T> {
        array.reuse.start_point_read();
        let result = work(&array.parsed, segments.memory());
        if let Some([reads, bytes]) = array.pages.as_deref().map(PagedSegment::take_counts) {
            segments.store.reads += reads;
            segments.store.bytes_read += bytes;
        }
        let mut kept = self.kept.lock();
        if array.reuse.is_spoiled() {
            *kept = None;
        } else if kept.is_none()
            && self.has_room(array.size)
            && let Ok(_counted) = self.context.memory.reserve(array.size)
        {
            KEPT.fetch_add(array.size, Relaxed);
            *kept = Some(Kept { array, _counted });
        }
        result
    }

    fn has_room(&self, size: usize) -> bool {
        self.context.memory.used() + size <= KEPT_BY_FILE
            && KEPT.load(Relaxed) + size <= KEPT_BY_PROCESS.min(Memory::process_target() / 8)
    }

    /// Bytes that pin neither a whole read nor the scan's budget.
    fn owned(&self, bytes: Bytes) -> Bytes {
        if self.context.storage.is_mapped() { bytes } else { Bytes::copy_from_slice(&bytes) }
    }

    fn stored_in_pages(
        &self,
        paging: Paging,
        memory: &Memory,
    ) -> Result<(ArrayNode, Statistics, Option<Arc<PagedSegment>>)> {
        let (pages, mut end) =
            PagedSegment::open(&self.context.storage, self.segment, paging, memory)?;
        let tree = self.owned(pages.get(pages.table.tree.clone(), &mut end, memory)?);
        let ids = &self.context.array_ids;
        let (mut node, statistics) =
            array::decode_tree(&tree, pages.table.tree.start, ids, &self.dtype)?;
        let (mut last, rest) =
            (LastPages::default(), pages.table.around(self.len - 1..self.len).start);
        let mut read = |range: std::ops::Range<usize>| {
            let recent = if range.start >= rest { &mut end } else { &mut last };
            pages.get(range, recent, memory).map(|bytes| self.owned(bytes))
        };
        // An unknown encoding is handed over as it is stored, with all that lies around it.
        let are_known = ids.iter().all(|id| self.context.encodings.contains(id));
        let least_left =
            if are_known { PAGES_FOR_A_ROW * paging.page_bytes as usize } else { usize::MAX };
        read_buffers(&mut node, least_left, &mut read)?;
        Ok((node, statistics, Some(pages)))
    }
}

/// Reads the buffers, but for those of at least `least_left` bytes that their encoding reads in parts.
fn read_buffers(
    node: &mut ArrayNode,
    least_left: usize,
    read: &mut dyn FnMut(std::ops::Range<usize>) -> Result<Bytes>,
) -> Result<()> {
    let (paged, pages_below) = paged_buffer(&node.id);
    for (index, buffer) in node.buffers.iter_mut().enumerate() {
        if let Some(range) =
            buffer.unread.take_if(|range| paged != Some(index) || range.len() < least_left)
        {
            buffer.bytes = read(range)?;
        }
    }
    let least_left = if pages_below { least_left } else { usize::MAX };
    node.children.iter_mut().try_for_each(|child| read_buffers(child, least_left, read))
}

/// About what the array of `node` takes on the heap.
fn heap_size(node: &ArrayNode, is_mapped: bool) -> usize {
    let buffers: usize = node.buffers.iter().map(|buffer| buffer.bytes.len()).sum();
    let parsed = node.metadata.len() + if &*node.id == constant::ID { buffers } else { 0 };
    let children: usize = node.children.iter().map(|child| heap_size(child, is_mapped)).sum();
    512 + 8 * parsed + children + if is_mapped { 0 } else { buffers }
}
