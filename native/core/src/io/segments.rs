//! The segments that one scan holds and wants.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;

use super::plan::{ReadPolicy, Request, coalesce};
use super::source::{SegmentBuffer, Source};
use crate::buffer::Buffer;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::wire::checksums;
use crate::wire::footer::SegmentSpec;
use crate::wire::pages::Paging;

/// What all scans of a file share.
pub(crate) struct Storage {
    /// Sorted by offset.
    pub(crate) specs: Vec<SegmentSpec>,
    /// One for each segment, or none.
    pub(crate) checksums: Vec<u32>,
    /// Which segments also have checksums for their pages.
    pub(crate) paging: Option<Paging>,
    /// The end of the file and its offset, read at open. It often holds the zone maps.
    pub(crate) tail: (u64, SegmentBuffer),
    /// `None` when the caller supplies ranges.
    pub(crate) source: Option<Arc<dyn Source>>,
    pub(crate) policy: ReadPolicy,
}

impl Storage {
    pub(crate) fn is_mapped(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.is_mapped())
    }

    pub(crate) fn spec(&self, segment: u32) -> Result<&SegmentSpec> {
        self.specs
            .get(segment as usize)
            .ok_or_else(|| error!(Corrupt, "there is no segment {segment}"))
    }
}

struct Held {
    buffer: SegmentBuffer,
    checked: bool,
    last_used: u64,
}

/// A range that the caller was asked for.
struct Requested {
    range: Range<u64>,
    /// The segments in it that are wanted.
    parts: Vec<Range<u64>>,
    last_used: u64,
}

/// Holds the bytes of segments while a scan uses them, and gets or asks for those that are missing.
pub(crate) struct SegmentStore {
    storage: Arc<Storage>,
    memory: Memory,
    /// Whether the scan picks rows of a file so near that a layout may read it as it decodes.
    pub(crate) reads_points: bool,
    step: u64,
    held: HashMap<u32, Held>,
    needed: Vec<u32>,
    requested: Vec<Requested>,
    /// Ranges that the caller keeps. A request lies wholly inside one of them, or needs none.
    pub(crate) kept: Vec<Range<u64>>,
    /// The reads so far, and their bytes.
    pub(crate) reads: u64,
    pub(crate) bytes_read: u64,
}

impl SegmentStore {
    pub(crate) fn new(storage: Arc<Storage>, memory: Memory) -> Self {
        Self {
            storage,
            memory,
            reads_points: false,
            step: 0,
            held: HashMap::default(),
            needed: Vec::new(),
            requested: Vec::new(),
            kept: Vec::new(),
            reads: 0,
            bytes_read: 0,
        }
    }

    /// The scan's budget.
    pub(crate) fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Asks for a segment, and tells whether it is here already.
    pub(crate) fn need(&mut self, segment: u32) -> Result<bool> {
        let spec = self.storage.spec(segment)?;
        spec.check_plain().map_err(|error| error.within(format_args!("segment {segment}")))?;
        self.needed.push(segment);
        if let Some(held) = self.held.get_mut(&segment) {
            held.last_used = self.step;
            return Ok(true);
        }
        let (offset, tail) = &self.storage.tail;
        let known = if spec.len == 0 {
            Some(Bytes::new().into())
        } else {
            tail.extract(*offset, spec.range())
        };
        let Some(buffer) = known else { return Ok(false) };
        self.held.insert(segment, Held { buffer, checked: false, last_used: self.step });
        Ok(true)
    }

    /// Says that the scan picks rows.
    pub(crate) fn expect_points(&mut self) {
        self.reads_points = self.storage.source.is_some() && !self.prefetches();
    }

    pub(crate) fn holds(&self, segment: u32) -> bool {
        self.held.contains_key(&segment)
    }

    /// The bytes of a segment for which [`Self::need`] was true, in host memory and checked.
    pub(crate) fn bytes(&mut self, segment: u32) -> Result<Bytes> {
        // A point read may have planned on an array that another scan has dropped since.
        if self.reads_points && !self.holds(segment) && !self.need(segment)? {
            self.fetch(&[segment], &[])?;
        }
        let held = self.held.get_mut(&segment);
        let held = held.ok_or_else(|| {
            error!(InvalidArgument, "segment {segment} was read without being planned")
        })?;
        let bytes = held.buffer.to_host(&self.memory)?;
        if let Some(&checksum) =
            self.storage.checksums.get(segment as usize).filter(|_| !held.checked)
        {
            checksums::verify(&bytes, checksum)?;
        }
        *held = Held { buffer: bytes.clone().into(), checked: true, last_used: self.step };
        Ok(bytes)
    }

    /// Ends a step of the scan, and drops what that step did not use.
    pub(crate) fn advance(&mut self) {
        let is_recent = |last_used: u64| last_used == self.step;
        self.held.retain(|_, held| is_recent(held.last_used));
        self.requested.retain(|request| is_recent(request.last_used));
        self.step += 1;
    }

    /// Drops everything, at the end of a scan.
    pub(crate) fn release(&mut self) {
        self.held.clear();
        self.memory.trim();
    }

    /// The segments asked for since the last call.
    pub(crate) fn take_needed(&mut self) -> Vec<u32> {
        let mut needed = std::mem::take(&mut self.needed);
        needed.sort_unstable();
        needed.dedup();
        needed
    }

    pub(crate) fn size_of(&self, segments: &[u32]) -> u64 {
        segments.iter().map(|&segment| u64::from(self.storage.specs[segment as usize].len)).sum()
    }

    pub(crate) fn policy(&self) -> ReadPolicy {
        self.storage.policy
    }

    /// Whether it is worth working out what will be needed next.
    pub(crate) fn prefetches(&self) -> bool {
        self.storage.policy.prefetch
    }

    /// Gets the sorted `urgent` segments from the file's source and returns nothing. With no source, returns
    /// all that the caller should be fetching, now including the `likely` segments.
    pub(crate) fn fetch(&mut self, urgent: &[u32], likely: &[u32]) -> Result<Vec<Request>> {
        let (wanted, urgent) = (urgent, self.missing(urgent));
        ensure!(
            !urgent.is_empty(),
            InvalidArgument,
            "a layout waits for segments that it has not asked for"
        );
        if let Some(source) = self.storage.source.clone() {
            for range in coalesce(urgent, self.storage.policy) {
                let buffer = source.read(range.clone(), &self.memory)?;
                ensure!(
                    buffer.len() as u64 == range.end - range.start,
                    Io,
                    "a read of bytes {range:?} came back short"
                );
                self.count(&buffer);
                // Searching the few wanted segments spares a search of them all, in cold memory.
                let is_before =
                    |&segment: &u32| self.storage.specs[segment as usize].offset < range.start;
                self.hold(wanted[wanted.partition_point(is_before)] as usize, range.start, buffer);
            }
            return Ok(Vec::new());
        }
        self.request(&urgent);
        self.request(&self.missing(likely));
        let request = |Requested { range, .. }: &Requested| Request {
            range: range.clone(),
            urgent: urgent.iter().any(|segment| covers(range, segment)),
        };
        Ok(self.requested.iter().map(request).collect())
    }

    fn missing(&self, segments: &[u32]) -> Vec<Range<u64>> {
        let missing = segments.iter().filter(|segment| !self.held.contains_key(segment));
        missing.map(|&segment| self.storage.specs[segment as usize].range()).collect()
    }

    /// The ranges of those `segments` that are not here, and that the caller knows nothing of.
    pub(crate) fn unrequested(&self, segments: &[u32]) -> Vec<Range<u64>> {
        let known = || self.requested.iter().map(|request| &request.range).chain(&self.kept);
        let mut ranges = self.missing(segments);
        ranges.retain(|segment| !known().any(|range| covers(range, segment)));
        ranges
    }

    fn request(&mut self, segments: &[Range<u64>]) {
        let mut fresh = Vec::new();
        for segment in segments {
            match self.requested.iter_mut().find(|request| covers(&request.range, segment)) {
                Some(request) => {
                    request.last_used = self.step;
                    if !request.parts.contains(segment) {
                        request.parts.push(segment.clone());
                    }
                }
                None => fresh.push(segment.clone()),
            }
        }
        let keeper = |part: &Range<u64>| self.kept.iter().position(|kept| covers(kept, part));
        fresh.sort_by_cached_key(keeper);
        for group in fresh.chunk_by(|one, other| keeper(one) == keeper(other)) {
            for range in coalesce(group.to_vec(), self.storage.policy) {
                let parts = group.iter().filter(|part| covers(&range, part)).cloned().collect();
                self.requested.push(Requested { range, parts, last_used: self.step });
            }
        }
    }

    /// Takes bytes that start at `offset`, and holds every segment that lies in them.
    pub(crate) fn supply(&mut self, offset: u64, buffer: SegmentBuffer) {
        let supplied = offset..offset.saturating_add(buffer.len() as u64);
        self.count(&buffer);
        let answered = self.requested.extract_if(.., |request| covers(&supplied, &request.range));
        let wanted: Vec<_> = answered.flat_map(|request| request.parts).collect();
        let pieces =
            self.copies(&wanted, offset, &buffer).unwrap_or_else(|| vec![(offset, buffer)]);
        for (offset, buffer) in pieces {
            let first = self.storage.specs.partition_point(|spec| spec.offset < offset);
            self.hold(first, offset, buffer);
        }
    }

    /// Copies of the `wanted` parts of a buffer that is mostly gaps, which views would keep alive.
    fn copies(
        &self,
        wanted: &[Range<u64>],
        offset: u64,
        buffer: &SegmentBuffer,
    ) -> Option<Vec<(u64, SegmentBuffer)>> {
        let wanted_bytes: u64 = wanted.iter().map(|part| part.end - part.start).sum();
        if wanted.is_empty() || wanted_bytes > buffer.len() as u64 / 2 {
            return None;
        }
        let copy = |part: &Range<u64>| {
            let start = (part.start / 16 * 16).max(offset);
            let SegmentBuffer::Host(bytes) = buffer.extract(offset, start..part.end)? else {
                return None;
            };
            let mut copy = Buffer::new(&self.memory);
            copy.extend(&bytes).ok().map(|()| (start, copy.take().into()))
        };
        wanted.iter().map(copy).collect()
    }

    fn count(&mut self, read: &SegmentBuffer) {
        self.reads += 1;
        self.bytes_read += read.len() as u64;
    }

    /// As [`Self::supply`], for the segments from `first` on.
    fn hold(&mut self, first: usize, offset: u64, buffer: SegmentBuffer) {
        let supplied = offset..offset.saturating_add(buffer.len() as u64);
        let inside =
            self.storage.specs[first..].iter().take_while(|spec| spec.offset < supplied.end);
        for (segment, spec) in (first as u32..).zip(inside) {
            if let Some(buffer) = buffer.extract(offset, spec.range()) {
                self.held.entry(segment).or_insert(Held {
                    buffer,
                    checked: false,
                    last_used: self.step,
                });
            }
        }
    }
}

fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
