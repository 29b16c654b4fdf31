//! The bytes of a file: its segments, their order, and the parts that end it.

mod queue;

use std::collections::BTreeMap;

use bytes::Bytes;

use self::queue::Queue;
use super::options::WriteOptions;
use crate::buffer::Buffer;
use crate::dtype::DType;
use crate::edition::{Editions, IdKind};
use crate::error::{Result, ensure, error};
use crate::limits::{FOOTER_BYTES, TREE_DEPTH, levels};
use crate::memory::{Memory, Reservation};
use crate::wire::array::{self, ArrayBuffer, ArrayNode};
use crate::wire::bloom_filters::FilterGroup;
use crate::wire::checksums::{self, Checksums};
use crate::wire::footer::Footer;
use crate::wire::layout::LayoutTree;
use crate::wire::pages::Paging;
use crate::wire::path_zones::MappedPath;
use crate::wire::postscript::Postscript;

/// About the bytes that a segment adds to the footer: its place, its checksum and its layout.
const FOOTER_ENTRY: usize = 56;
/// About the bytes that a segment costs beyond [`ArrayNode::byte_size`].
pub(super) const SEGMENT_OVERHEAD: usize = FOOTER_ENTRY + 48;

/// About the memory that a held segment takes beside its buffers.
const HELD_OVERHEAD: usize = 1 << 10;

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
pub(super) enum SegmentRole {
    Data(usize),
    Dictionary(usize),
    Zones(usize),
}

/// A segment that has no offset yet.
#[derive(Debug)]
struct Held {
    role: SegmentRole,
    ticket: u32,
    /// Arrays are serialised only in their final order. The order in which columns fill their
    /// chunks depends on the batches, and would otherwise decide the numbers of the encodings.
    array: ArrayNode,
    _counted: Reservation,
}

/// A copy of an array that holds none of the spare room in its encoder's buffers.
fn shrunk(node: &ArrayNode) -> ArrayNode {
    let copy = |buffer: &ArrayBuffer| {
        ArrayBuffer::new(Bytes::copy_from_slice(&buffer.bytes), buffer.alignment)
    };
    let mut children = Vec::with_capacity(node.children.len());
    for child in &node.children {
        children.push(shrunk(child));
    }
    let buffers = node.buffers.iter().map(copy).collect();
    ArrayNode { id: node.id.clone(), metadata: node.metadata.clone(), buffers, children }
}

/// The levels beneath an array, as a reader counts them.
fn levels_below(node: &ArrayNode) -> usize {
    node.children.iter().map(|child| levels(&node.id) + levels_below(child)).max().unwrap_or(0)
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
    /// The levels of each ticket's array.
    levels: Vec<usize>,
    column_bytes: Vec<u64>,
    held: Vec<Held>,
    held_bytes: usize,
    /// What [`Self::held_memory`] was when the last stripe ended.
    held_before_stripe: usize,
    pub(super) ready: Queue,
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
            levels: Vec::new(),
            column_bytes: Vec::new(),
            held: Vec::new(),
            held_bytes: 0,
            held_before_stripe: 0,
            ready: Queue::new(),
        }
    }

    /// Numbers a new column, for use in a [`SegmentRole`].
    pub(super) fn add_column(&mut self) -> usize {
        self.column_bytes.push(0);
        self.column_bytes.len() - 1
    }

    /// The bytes of each column's released segments.
    pub(super) fn column_bytes(&self) -> &[u64] {
        &self.column_bytes
    }

    /// Holds the segment of an array of `rows` rows, and returns its flat layout.
    pub(super) fn add_array(
        &mut self,
        node: &ArrayNode,
        rows: usize,
        role: SegmentRole,
    ) -> Result<LayoutTree> {
        let (size, ticket) = (node.byte_size(), self.new_ticket(levels_below(node))?);
        let counted = self.memory.reserve(size)?;
        self.held.push(Held { role, ticket, array: shrunk(node), _counted: counted });
        self.held_bytes += size + self.page_checksums(size) + SEGMENT_OVERHEAD - FOOTER_ENTRY;
        Ok(LayoutTree {
            segments: vec![ticket],
            ..LayoutTree::new("vortex.flat", rows as u64, Vec::new())
        })
    }

    /// Makes any bytes a segment that is ready to drain, and returns its ticket.
    pub(super) fn add_segment(&mut self, bytes: &[u8], alignment: usize) -> Result<u32> {
        let ticket = self.new_ticket(0)?;
        let checksum = self.checksums.as_ref().map(|_| crc32fast::hash(bytes));
        self.place(ticket, self.ready.copy_of(bytes)?, alignment, checksum).map(|()| ticket)
    }

    /// Lists filters whose segments are tickets of [`Self::add_segment`].
    pub(super) fn list_bloom_filters(&mut self, mut group: FilterGroup) {
        group.segments.iter_mut().for_each(|ticket| *ticket = self.ids[*ticket as usize]);
        let entry = self.checksums.as_mut().expect("the options were checked");
        entry.bloom_filters.get_or_insert_default().groups.push(group);
    }

    /// Stores and lists the zone map of a path, if the file has an entry of Gyre's to list it in.
    pub(super) fn add_path_zones(&mut self, mut path: MappedPath, map: &[u8]) -> Result<()> {
        if self.checksums.is_some() {
            let ticket = self.add_segment(map, 1)?;
            path.segment = self.ids[ticket as usize];
        }
        if let Some(entry) = &mut self.checksums {
            entry.mapped_paths.get_or_insert_default().paths.push(path);
        }
        Ok(())
    }

    pub(super) fn memory(&self) -> &Memory {
        &self.memory
    }

    fn new_ticket(&mut self, levels: usize) -> Result<u32> {
        self.levels.push(levels);
        self.ids.push(0);
        u32::try_from(self.ids.len() - 1)
            .map_err(|_| error!(Unsupported, "a file holds at most 2^32 segments"))
    }

    /// About the memory that [`Self::release`] would free.
    pub(super) fn held_memory(&self) -> usize {
        self.held_bytes + HELD_OVERHEAD * self.held.len()
    }

    /// Releases the band, unless it has room for another stripe like the one that has just ended.
    pub(super) fn end_stripe(&mut self, band_bytes: usize) -> Result<()> {
        let held = self.held_memory();
        let stripe = held - std::mem::replace(&mut self.held_before_stripe, held);
        if held + stripe >= band_bytes { self.release() } else { Ok(()) }
    }

    /// Gives the held segments their offsets, and makes them ready to drain.
    pub(super) fn release(&mut self) -> Result<()> {
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_key(|segment| segment.role);
        (self.held_bytes, self.held_before_stripe) = (0, 0);
        for Held { role, ticket, array, _counted } in held {
            let size = array.byte_size() + SEGMENT_OVERHEAD;
            let mut segment = self.ready.buffer(size + self.page_checksums(size))?;
            let ids = &mut self.footer.array_ids;
            let known = ids.0.len();
            let alignment = array::encode(&array, ids, &mut segment)?;
            ids.0[known..].iter().try_for_each(|id| self.editions.require(IdKind::Encoding, id))?;
            let checksum = self.checksum_of_array(&mut segment)?;
            let (SegmentRole::Data(column)
            | SegmentRole::Dictionary(column)
            | SegmentRole::Zones(column)) = role;
            self.column_bytes[column] += segment.len() as u64;
            self.place(ticket, segment, alignment, checksum)?;
        }
        Ok(())
    }

    /// About the bytes that [`Self::checksum_of_array`] adds to a segment.
    fn page_checksums(&self, len: usize) -> usize {
        if self.checksums.is_some() { Paging::WRITTEN.overhead(len) } else { 0 }
    }

    /// The CRC of an array's segment, which first gets those of its pages if it is large.
    fn checksum_of_array(&mut self, segment: &mut Buffer) -> Result<Option<u32>> {
        let Some(checksums) = &mut self.checksums else { return Ok(None) };
        if !Paging::WRITTEN.covers(segment.len()) {
            return Ok(Some(crc32fast::hash(segment.bytes())));
        }
        checksums.paging.insert(Paging::WRITTEN).insert(segment).map(Some)
    }

    fn place(
        &mut self,
        ticket: u32,
        segment: Buffer,
        alignment: usize,
        checksum: Option<u32>,
    ) -> Result<()> {
        ensure!(
            alignment.is_power_of_two() && alignment <= 1 << 16,
            InvalidArgument,
            "the alignment {alignment} is not a power of two up to 65,536"
        );
        if let Some(checksums) = &mut self.checksums {
            checksums.segments.extend(checksum);
        }
        self.ids[ticket as usize] = self.footer.segments.len() as u32;
        self.footer.segments.push(self.ready.push(segment, alignment));
        Ok(())
    }

    /// About the size of the file, if it ended with the segments so far and had no columns.
    pub(super) fn estimated_size(&self) -> u64 {
        const EMPTY_FILE: usize = 600;
        let metadata: usize =
            self.metadata.iter().map(|(key, value)| key.len() + value.len() + 48).sum();
        self.ready.file_len()
            + (self.held_bytes + EMPTY_FILE + metadata + FOOTER_ENTRY * self.ids.len()) as u64
    }

    /// Ends the file, and returns its size.
    pub(super) fn finish(
        &mut self,
        dtype: &DType,
        mut root: LayoutTree,
        statistics: Option<Vec<u8>>,
    ) -> Result<u64> {
        self.release()?;
        self.redeem_tickets(&mut root, 1)?;
        let layout = root.encode(&mut self.footer.layout_ids);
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
            checksums.keys = metadata.keys().map(|key| crc32fast::hash(key.as_bytes())).collect();
            metadata.insert(checksums::KEY.to_owned(), checksums.to_entry());
        }
        FOOTER_BYTES.check(metadata.values().chain(parts()).map(Vec::len).sum())?;
        let mut append = |bytes: Vec<u8>, alignment| -> Result<_> {
            Ok(self.ready.push(self.ready.copy_of(&bytes)?, alignment))
        };
        let metadata = metadata.into_iter().map(|(key, value)| Ok((key, append(value, 1)?)));
        let postscript = Postscript {
            metadata: metadata.collect::<Result<_>>()?,
            dtype: Some(append(dtype, 8)?),
            layout: append(layout, 8)?,
            statistics: statistics.map(|statistics| append(statistics, 8)).transpose()?,
            footer: append(footer, 8)?,
        };
        append(postscript.encode(), 8)?;
        Ok(self.ready.file_len())
    }

    /// Also refuses a tree that is too deep to be read.
    fn redeem_tickets(&self, layout: &mut LayoutTree, depth: usize) -> Result<()> {
        TREE_DEPTH.check(depth)?;
        let below = depth + levels(&layout.id);
        for ticket in &mut layout.segments {
            let id = self.ids.get(*ticket as usize);
            let id = *id.ok_or_else(|| error!(InvalidArgument, "there is no segment {ticket}"))?;
            TREE_DEPTH.check(below + self.levels[*ticket as usize])?;
            *ticket = id;
        }
        layout.children.iter_mut().try_for_each(|child| self.redeem_tickets(child, below))
    }

    /// Drops all bytes, so that what was drained before never gets an ending.
    pub(super) fn abandon(&mut self) {
        self.held.clear();
        self.ready = Queue::new();
    }
}
