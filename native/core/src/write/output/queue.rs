//! The bytes of a file that have their offsets and wait to be drained.

use std::collections::VecDeque;
use std::io::Write;

use bytes::{Buf, Bytes};

use crate::buffer::Buffer;
use crate::error::Result;
use crate::memory::Memory;
use crate::wire::footer::SegmentSpec;
use crate::wire::postscript::MAGIC;

static PADDING: [u8; 1 << 16] = [0; _];

/// The bytes count only against the budget of the process, since the caller decides how many wait.
#[derive(Debug)]
pub(crate) struct Queue {
    memory: Memory,
    pieces: VecDeque<Bytes>,
    file_len: u64,
}

impl Queue {
    pub(super) fn new() -> Self {
        Self { memory: Memory::unlimited(), pieces: VecDeque::new(), file_len: 0 }
    }

    /// All bytes so far, drained or not.
    pub(super) fn file_len(&self) -> u64 {
        self.file_len
    }

    /// An empty buffer for [`Self::push`], with room for `capacity` bytes.
    pub(super) fn buffer(&self, capacity: usize) -> Result<Buffer> {
        let mut buffer = Buffer::new(&self.memory);
        buffer.grow::<u8>(capacity)?;
        buffer.clear();
        Ok(buffer)
    }

    pub(super) fn copy_of(&self, bytes: &[u8]) -> Result<Buffer> {
        let mut buffer = Buffer::new(&self.memory);
        buffer.extend(bytes).map(|()| buffer)
    }

    /// Appends `part` at the next multiple of `alignment`, and says where that is.
    pub(super) fn push(&mut self, mut part: Buffer, alignment: usize) -> SegmentSpec {
        let magic: &'static [u8] = if self.file_len == 0 { &MAGIC } else { &[] };
        let end = self.file_len + magic.len() as u64;
        let (offset, len) = (end.next_multiple_of(alignment as u64), part.len() as u32);
        let pieces = [magic.into(), PADDING[..(offset - end) as usize].into(), part.take()];
        self.pieces.extend(pieces.into_iter().filter(|piece| !piece.is_empty()));
        self.file_len = offset + u64::from(len);
        SegmentSpec { offset, len, alignment_exponent: alignment.ilog2() as u8, transformed: false }
    }

    /// Moves bytes to the start of `target`, and returns how many.
    pub(crate) fn drain(&mut self, target: &mut [u8]) -> usize {
        let mut filled = 0;
        while let Some(piece) = self.pieces.front_mut().filter(|_| filled < target.len()) {
            let count = piece.len().min(target.len() - filled);
            piece.copy_to_slice(&mut target[filled..][..count]);
            filled += count;
            if piece.is_empty() {
                self.pieces.pop_front();
            }
        }
        self.memory.trim();
        filled
    }

    /// Moves all bytes to `sink`.
    pub(crate) fn drain_to(&mut self, sink: &mut dyn Write) -> Result<()> {
        self.pieces.drain(..).try_for_each(|piece| sink.write_all(&piece))?;
        self.memory.trim();
        Ok(())
    }
}
