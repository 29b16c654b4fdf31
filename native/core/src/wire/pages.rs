//! Checksums for the pages of a large array segment, so that a few rows can be read and checked.
//!
//! They lie between the segment's buffers and its tree, where no reader looks: for each whole page
//! before them, the CRC-32 of the segment up to that page's end, and then the number of pages. So
//! any run of pages is checked by going on from the CRC before it, and all that follows the last
//! page, these included, by going on to the segment's own CRC in the footer.

use std::ops::Range;

use prost::Message;

use crate::buffer::Buffer;
use crate::error::{Result, ensure, error};

const WORD: usize = size_of::<u32>();

/// Says that each array segment of at least some length has checksums for its pages.
#[derive(Clone, Copy, PartialEq, Message)]
pub(crate) struct Paging {
    #[prost(uint32, tag = "1")]
    pub(crate) page_bytes: u32,
    #[prost(uint32, tag = "2")]
    pub(crate) least_segment_bytes: u32,
}

impl Paging {
    /// What this version writes. The checksums add a thousandth, and a smaller segment is read whole
    /// as quickly as its end and one page.
    pub(crate) const WRITTEN: Self = Self { page_bytes: 4 << 10, least_segment_bytes: 32 << 10 };

    pub(crate) fn covers(self, segment_len: usize) -> bool {
        self.page_bytes > 0 && segment_len >= self.least_segment_bytes as usize
    }

    /// The bytes that [`Self::insert`] adds at most.
    pub(crate) fn overhead(self, segment_len: usize) -> usize {
        if self.covers(segment_len) {
            (segment_len / self.page_bytes as usize + 2) * WORD
        } else {
            0
        }
    }

    /// Adds the checksums to an array segment that this covers, and returns the CRC of the result.
    pub(crate) fn insert(self, segment: &mut Buffer) -> Result<u32> {
        let tree_start = tree_start(segment.bytes(), segment.len()).expect("it is an array");
        let (body, tree) = segment.bytes().split_at(tree_start);
        let (tree, mut crc) = (tree.to_vec(), 0);
        let running = |page| {
            crc = continued(crc, page);
            crc
        };
        let table: Vec<u32> = body.chunks_exact(self.page_bytes as usize).map(running).collect();
        // The tree stays aligned.
        let padding = &[0u32][..(table.len() + 1) % 2];
        segment.truncate(tree_start);
        for words in [padding, &table, &[table.len() as u32]] {
            segment.extend(words)?;
        }
        segment.extend(&tree)?;
        Ok(continued(crc, &segment.bytes()[table.len() * self.page_bytes as usize..]))
    }
}

fn continued(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}

/// Where the tree starts in a segment of `len` bytes, of which `end` are the last.
fn tree_start(end: &[u8], len: usize) -> Option<usize> {
    len.checked_sub(WORD + u32::from_le_bytes(*end.last_chunk()?) as usize)
}

/// The checked table of one segment.
pub(crate) struct PageTable {
    page_bytes: usize,
    /// The CRC of all that comes before each page, before the rest, and before the segment's end.
    crcs: Vec<u32>,
    len: usize,
    /// Where the tree lies. The buffers all come before it.
    pub(crate) tree: Range<usize>,
}

impl PageTable {
    /// Reads the table from the `end` of a segment of `len` bytes whose CRC is `crc`. Gives `None`
    /// if more of the end is needed, which all of the segment never is.
    pub(crate) fn decode(paging: Paging, end: &[u8], len: usize, crc: u32) -> Result<Option<Self>> {
        let damaged = || error!(Corrupt, "the bytes do not match their checksum");
        let (page_bytes, first) = (paging.page_bytes as usize, len - end.len());
        let tree =
            tree_start(end, len).filter(|&start| start >= WORD).ok_or_else(damaged)?..len - WORD;
        let Some(count_at) = (tree.start - WORD).checked_sub(first) else { return Ok(None) };
        let pages = bytemuck::pod_read_unaligned::<u32>(&end[count_at..][..WORD]) as usize;
        ensure!(pages <= (tree.start - WORD) / (page_bytes + WORD), Corrupt, "{}", damaged());
        let Some(rest) = (pages * page_bytes).checked_sub(first) else { return Ok(None) };
        let stored = end[count_at - pages * WORD..count_at].as_chunks().0;
        let stored = stored.iter().copied().map(u32::from_le_bytes);
        let crcs = [0].into_iter().chain(stored).chain([crc]).collect();
        let table = Self { page_bytes, crcs, len, tree };
        table.verify(pages * page_bytes, &end[rest..]).map(|()| Some(table))
    }

    /// The least range around `bytes` that can be checked.
    pub(crate) fn around(&self, bytes: Range<usize>) -> Range<usize> {
        let (page, rest) = (self.page_bytes, (self.crcs.len() - 2) * self.page_bytes);
        let end = if bytes.end > rest { self.len } else { bytes.end.next_multiple_of(page) };
        (bytes.start / page * page).min(rest)..end
    }

    /// Checks the bytes of a range that [`Self::around`] gave.
    pub(crate) fn verify(&self, start: usize, bytes: &[u8]) -> Result<()> {
        let end = start + bytes.len();
        let last = if end == self.len { self.crcs.len() - 1 } else { end / self.page_bytes };
        let crc = continued(self.crcs[start / self.page_bytes], bytes);
        ensure!(crc == self.crcs[last], Corrupt, "the bytes do not match their checksum");
        Ok(())
    }

    pub(crate) fn byte_size(&self) -> usize {
        size_of_val(&self.crcs[..])
    }
}
