//! Reading a few pages of a segment, straight from the file's source.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;

use super::Storage;
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::wire::pages::{PageTable, Paging};

/// About the most that the tree of an array takes. A segment with a larger one is read whole.
const USUAL_TREE_BYTES: usize = 2 << 10;

/// A segment that has checksums for its pages. It holds none of their bytes.
pub(crate) struct PagedSegment {
    bytes: SegmentBytes,
    pub(crate) table: PageTable,
}

struct SegmentBytes {
    storage: Arc<Storage>,
    offset: u64,
    /// The reads that no scan has counted yet, and their bytes.
    uncounted: [AtomicU64; 2],
}

impl SegmentBytes {
    fn read(&self, range: Range<usize>, memory: &Memory) -> Result<Bytes> {
        let source = self.storage.source.as_ref().expect("only a file with a source is paged");
        let in_file = self.offset + range.start as u64..self.offset + range.end as u64;
        let bytes = source.read(in_file.clone(), memory)?.to_host(memory)?;
        ensure!(bytes.len() == range.len(), Io, "a read of bytes {in_file:?} came back short");
        self.uncounted[0].fetch_add(1, Relaxed);
        self.uncounted[1].fetch_add(bytes.len() as u64, Relaxed);
        Ok(bytes)
    }
}

/// The last pages that were read of a segment, and where they start. They have been checked.
#[derive(Default)]
pub(crate) struct LastPages(usize, Bytes);

impl PagedSegment {
    /// Reads the end of a segment, which holds its table and its tree.
    pub(crate) fn open(
        storage: &Arc<Storage>,
        segment: u32,
        paging: Paging,
        memory: &Memory,
    ) -> Result<(Arc<Self>, LastPages)> {
        let spec = storage.spec(segment)?;
        spec.check_plain()?;
        let (len, crc) = (spec.len as usize, storage.checksums[segment as usize]);
        let bytes = SegmentBytes {
            storage: storage.clone(),
            offset: spec.offset,
            uncounted: Default::default(),
        };
        let usual = paging.page_bytes as usize + paging.overhead(len) + USUAL_TREE_BYTES;
        let mut start = len.saturating_sub(usual) / 16 * 16;
        loop {
            let end = bytes.read(start..len, memory)?;
            if let Some(table) = PageTable::decode(paging, &end, len, crc)? {
                let checked = table.around(len - 1..len).start;
                let last = LastPages(checked, end.slice(checked - start..));
                return Ok((Arc::new(Self { bytes, table }), last));
            }
            start = 0;
        }
    }

    /// A checked range of the segment. Its pages are read, unless they are among the `last`.
    pub(crate) fn get(
        &self,
        range: Range<usize>,
        last: &mut LastPages,
        memory: &Memory,
    ) -> Result<Bytes> {
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        if range.start < last.0 || range.end > last.0 + last.1.len() {
            let pages = self.table.around(range.clone());
            let bytes = self.bytes.read(pages.clone(), memory)?;
            self.table.verify(pages.start, &bytes)?;
            *last = LastPages(pages.start, bytes);
        }
        Ok(last.1.slice(range.start - last.0..range.end - last.0))
    }

    /// The reads since the last call, and their bytes.
    pub(crate) fn take_counts(&self) -> [u64; 2] {
        self.bytes.uncounted.each_ref().map(|count| count.swap(0, Relaxed))
    }
}
