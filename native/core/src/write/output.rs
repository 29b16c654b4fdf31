//! The bytes of a file: its segments, their order, and the parts that end it.

use std::collections::{BTreeMap, VecDeque};
use std::io::Write;

use super::options::WriteOptions;
use crate::buffer::Buffer;
use crate::dtype::DType;
use crate::edition::{Editions, IdKind};
use crate::error::{Result, ensure, error};
use crate::limits::FOOTER_BYTES;
use crate::memory::{Memory, Reservation};
use crate::wire::array::{self, ArrayNode};
use crate::wire::checksums::{self, Checksums};
use crate::wire::footer::{Footer, SegmentSpec};
use crate::wire::layout::LayoutTree;
use crate::wire::postscript::{MAGIC, Postscript};

/// About the bytes that a segment adds to the footer: its place, its checksum and its layout.
const FOOTER_ENTRY: usize = 56;
/// About the bytes that a segment costs beyond the [`stored_size`] of its array.
pub(super) const SEGMENT_OVERHEAD: usize = FOOTER_ENTRY + 48;

/// About the bytes that an array takes in a segment.
pub(super) fn stored_size(node: &ArrayNode) -> usize {
    let buffers = node.buffers.iter().map(|buffer| buffer.bytes.len() + 12);
    32 + node.metadata.len() + buffers.chain(node.children.iter().map(stored_size)).sum::<usize>()
}

/// The layout whose rows are those of `parts`, in order.
pub(super) fn chunked(parts: Vec<LayoutTree>) -> LayoutTree {
    <[_; 1]>::try_from(parts).map_or_else(
        |parts| LayoutTree::new("vortex.chunked", parts.iter().map(|part| part.rows).sum(), parts),
        |[only]| only,
    )
}

/// What a segment is, and of which column. Segments that go out together do so in this order, so
/// that a column's data is one read and the small segments lie near the footer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Data(usize),
    Dictionary(usize),
    Zones(usize),
}

/// Bytes that are counted against a budget.
#[derive(Debug)]
struct Piece {
    bytes: Vec<u8>,
    _counted: Reservation,
}

/// A segment that has no offset yet.
#[derive(Debug)]
struct Held {
    place: Place,
    ticket: u32,
    alignment: usize,
    piece: Piece,
}

/// A file in the making. Layouts refer to segments by tickets, which become ids at the end.
#[derive(Debug)]
pub(super) struct Output {
    memory: Memory,
    editions: Editions,
    metadata: BTreeMap<String, Vec<u8>>,
    checksums: Option<Checksums>,
    footer: Footer,
    /// The id of each ticket's segment.
    ids: Vec<u32>,
    column_bytes: Vec<u64>,
    held: Vec<Held>,
    /// Bytes to drain count only against the process's budget: the caller decides how many wait.
    ready_memory: Memory,
    ready: VecDeque<Piece>,
    drained_of_first: usize,
    len: u64,
}

impl Output {
    pub(super) fn new(options: &WriteOptions, memory: &Memory) -> Self {
        let writer_version = env!("CARGO_PKG_VERSION").to_owned();
        Self {
            memory: memory.clone(),
            editions: options.editions.clone(),
            metadata: options.metadata.clone(),
            checksums: options
                .checksums
                .then(|| Checksums { writer_version, ..Checksums::default() }),
            footer: Footer::default(),
            ids: Vec::new(),
            column_bytes: Vec::new(),
            held: Vec::new(),
            ready_memory: Memory::unlimited(),
            ready: VecDeque::new(),
            drained_of_first: 0,
            len: 0,
        }
    }

    /// Numbers a new column, for use in a [`Place`].
    pub(super) fn add_column(&mut self) -> usize {
        self.column_bytes.push(0);
        self.column_bytes.len() - 1
    }

    /// The bytes of each column's segments.
    pub(super) fn column_bytes(&self) -> &[u64] {
        &self.column_bytes
    }

    /// Holds the segment of an array of `rows` rows, and returns its flat layout.
    pub(super) fn add_array(
        &mut self,
        node: &ArrayNode,
        rows: usize,
        place: Place,
    ) -> Result<LayoutTree> {
        let mut segment = Buffer::new(&self.memory);
        segment.grow::<u8>(stored_size(node) + SEGMENT_OVERHEAD)?;
        segment.clear();
        let known = self.footer.array_ids.0.len();
        let alignment = array::encode(node, &mut self.footer.array_ids, &mut segment)?;
        let new_ids = &self.footer.array_ids.0[known..];
        new_ids.iter().try_for_each(|id| self.editions.require(IdKind::Encoding, id))?;
        let segments = vec![self.add_segment(segment.bytes(), alignment, place)?];
        Ok(LayoutTree { segments, ..LayoutTree::new("vortex.flat", rows as u64, Vec::new()) })
    }

    /// Holds a segment, and returns its ticket.
    pub(super) fn add_segment(
        &mut self,
        bytes: &[u8],
        alignment: usize,
        place: Place,
    ) -> Result<u32> {
        ensure!(
            alignment.is_power_of_two() && alignment <= 1 << 16,
            InvalidArgument,
            "the alignment {alignment} is not a power of two up to 65,536"
        );
        let ticket = u32::try_from(self.ids.len())
            .map_err(|_| error!(Unsupported, "a file holds at most 2^32 segments"))?;
        let piece = Piece { _counted: self.memory.reserve(bytes.len())?, bytes: bytes.to_vec() };
        let (Place::Data(column) | Place::Dictionary(column) | Place::Zones(column)) = place;
        self.column_bytes[column] += bytes.len() as u64;
        self.ids.push(0);
        self.held.push(Held { place, ticket, alignment, piece });
        Ok(ticket)
    }

    /// Gives the held segments their offsets, and makes them ready to drain.
    pub(super) fn release(&mut self) -> Result<()> {
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_key(|segment| segment.place);
        for Held { ticket, alignment, piece: Piece { bytes, _counted: counted }, .. } in held {
            drop(counted);
            if let Some(checksums) = &mut self.checksums {
                checksums.segments.push(crc32fast::hash(&bytes));
            }
            self.ids[ticket as usize] = self.footer.segments.len() as u32;
            let spec = self.append(bytes, alignment)?;
            self.footer.segments.push(spec);
        }
        Ok(())
    }

    fn append(&mut self, bytes: Vec<u8>, alignment: usize) -> Result<SegmentSpec> {
        let len = u32::try_from(bytes.len()).map_err(|_| {
            error!(Unsupported, "a segment of {} bytes is above 4 GiB", bytes.len())
        })?;
        if self.len == 0 {
            self.push(MAGIC.to_vec())?;
        }
        let offset = self.len.next_multiple_of(alignment as u64);
        self.push(vec![0; (offset - self.len) as usize])?;
        self.push(bytes)?;
        Ok(SegmentSpec {
            offset,
            len,
            alignment_exponent: alignment.ilog2() as u8,
            transformed: false,
        })
    }

    fn push(&mut self, bytes: Vec<u8>) -> Result<()> {
        if !bytes.is_empty() {
            self.len += bytes.len() as u64;
            self.ready
                .push_back(Piece { _counted: self.ready_memory.reserve(bytes.len())?, bytes });
        }
        Ok(())
    }

    /// About the size of the file, if it ended with the segments so far and had no columns.
    pub(super) fn estimated_size(&self) -> u64 {
        const EMPTY_FILE: usize = 600;
        let metadata: usize =
            self.metadata.iter().map(|(key, value)| key.len() + value.len() + 48).sum();
        self.column_bytes.iter().sum::<u64>()
            + (EMPTY_FILE + metadata + FOOTER_ENTRY * self.ids.len()) as u64
    }

    /// Ends the file, and returns its size.
    pub(super) fn finish(
        &mut self,
        dtype: &DType,
        mut root: LayoutTree,
        statistics: Option<Vec<u8>>,
    ) -> Result<u64> {
        self.release()?;
        self.redeem_tickets(&mut root)?;
        let layout = root.encode(&mut self.footer.layout_ids)?;
        self.footer
            .layout_ids
            .0
            .iter()
            .try_for_each(|id| self.editions.require(IdKind::Layout, id))?;
        let (dtype, footer) = (crate::wire::dtype::encode(dtype), self.footer.encode());

        let mut metadata = std::mem::take(&mut self.metadata);
        let parts = || [&dtype, &layout].into_iter().chain(&statistics).chain([&footer]);
        if let Some(mut checksums) = self.checksums.take() {
            checksums.parts =
                metadata.values().chain(parts()).map(|part| crc32fast::hash(part)).collect();
            metadata.insert(checksums::KEY.to_owned(), checksums.to_entry());
        }
        FOOTER_BYTES.check(metadata.values().chain(parts()).map(Vec::len).sum())?;
        let metadata = metadata.into_iter().map(|(key, value)| Ok((key, self.append(value, 1)?)));
        let postscript = Postscript {
            metadata: metadata.collect::<Result<_>>()?,
            dtype: Some(self.append(dtype, 8)?),
            layout: self.append(layout, 8)?,
            statistics: statistics.map(|statistics| self.append(statistics, 8)).transpose()?,
            footer: self.append(footer, 8)?,
        };
        self.append(postscript.encode(), 8)?;
        Ok(self.len)
    }

    fn redeem_tickets(&self, layout: &mut LayoutTree) -> Result<()> {
        for ticket in &mut layout.segments {
            let id = self.ids.get(*ticket as usize);
            *ticket = *id.ok_or_else(|| error!(InvalidArgument, "there is no segment {ticket}"))?;
        }
        layout.children.iter_mut().try_for_each(|child| self.redeem_tickets(child))
    }

    /// Drops all bytes, so that what was drained before never gets an ending.
    pub(super) fn abandon(&mut self) {
        self.held.clear();
        self.ready.clear();
    }

    /// Moves ready bytes to the start of `target`, and returns how many.
    pub(super) fn drain(&mut self, target: &mut [u8]) -> usize {
        let mut filled = 0;
        while let Some(Piece { bytes, .. }) = self.ready.front().filter(|_| filled < target.len()) {
            let count = (bytes.len() - self.drained_of_first).min(target.len() - filled);
            target[filled..][..count].copy_from_slice(&bytes[self.drained_of_first..][..count]);
            filled += count;
            self.drained_of_first += count;
            if self.drained_of_first == bytes.len() {
                self.ready.pop_front();
                self.drained_of_first = 0;
            }
        }
        filled
    }

    /// Moves all ready bytes to `sink`.
    pub(super) fn drain_to(&mut self, sink: &mut dyn Write) -> Result<()> {
        while let Some(Piece { bytes, .. }) = self.ready.pop_front() {
            sink.write_all(&bytes[std::mem::take(&mut self.drained_of_first)..])?;
        }
        Ok(())
    }
}
