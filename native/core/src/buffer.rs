//! Growable, aligned, budgeted bytes.

use bytemuck::Pod;
use bytes::Bytes;

use crate::block_cache::Block;
use crate::error::{Result, ensure};
use crate::limits::COLUMN_LEN;
use crate::memory::Memory;

/// Bytes that read as a slice of any plain value type. They are either the buffer's own, reused
/// from batch to batch, or a view of a segment that is copied only when it is changed.
#[derive(Debug)]
pub struct Buffer {
    memory: Memory,
    block: Block,
    len: usize,
    view: Option<Bytes>,
    limit: usize,
}

impl Buffer {
    /// An empty buffer that draws on `memory`.
    pub fn new(memory: &Memory) -> Self {
        Self {
            memory: memory.clone(),
            block: Block::default(),
            len: 0,
            view: None,
            limit: COLUMN_LEN,
        }
    }

    /// The length in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The contents.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.view {
            Some(view) => &view[..self.len],
            None => &bytemuck::cast_slice(&self.block)[..self.len],
        }
    }

    /// The contents as values. Panics if the buffer was filled with a narrower type.
    #[inline]
    pub fn typed<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }

    /// The contents as values to change in place.
    pub fn typed_mut<T: Pod>(&mut self) -> Result<&mut [T]> {
        self.make_room(self.len)?;
        Ok(bytemuck::cast_slice_mut(
            &mut bytemuck::cast_slice_mut::<_, u8>(&mut self.block)[..self.len],
        ))
    }

    /// Adds `count` values and returns them. They hold stale bytes until the caller fills them.
    #[inline]
    pub fn grow<T: Pod>(&mut self, count: usize) -> Result<&mut [T]> {
        let start = self.len;
        let end = start.saturating_add(count.saturating_mul(size_of::<T>()));
        self.make_room(end)?;
        self.len = end;
        Ok(bytemuck::cast_slice_mut(
            &mut bytemuck::cast_slice_mut::<_, u8>(&mut self.block)[start..end],
        ))
    }

    /// Appends a copy of `values`.
    #[inline]
    pub fn extend<T: Pod>(&mut self, values: &[T]) -> Result<()> {
        self.grow(values.len())?.copy_from_slice(values);
        Ok(())
    }

    /// Appends values that are `width` bytes wide, with no copy if they are aligned and come first.
    pub fn extend_shared(&mut self, values: Bytes, width: usize) -> Result<()> {
        let aligned = (values.as_ptr() as usize).is_multiple_of(width.min(align_of::<u128>()));
        if self.is_empty() && !values.is_empty() && aligned && values.len() <= self.limit {
            self.len = values.len();
            self.view = Some(values);
            Ok(())
        } else {
            self.extend(&values)
        }
    }

    /// Keeps at most the first `len` bytes.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        if self.len == 0 {
            self.view = None;
        }
    }

    /// Empties the buffer and keeps its storage.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Moves the contents out. Their storage returns to the budget when the last clone drops.
    pub fn take(&mut self) -> Bytes {
        let len = std::mem::take(&mut self.len);
        match self.view.take() {
            Some(view) => view.slice(..len),
            None => {
                let block = std::mem::take(&mut self.block);
                let memory = self.memory.clone();
                Bytes::from_owner(Self { memory, block, len, view: None, limit: len })
            }
        }
    }

    /// Makes growth beyond `limit` bytes a too-large error.
    pub(crate) fn set_limit(&mut self, limit: usize) {
        self.limit = limit.min(COLUMN_LEN);
    }

    pub(crate) fn check_limit(len: usize, limit: usize) -> Result<()> {
        let limit = limit.min(COLUMN_LEN);
        ensure!(
            len <= limit,
            TooLarge,
            "{len} decoded bytes are above the buffer limit of {limit}"
        );
        Ok(())
    }

    #[inline]
    fn make_room(&mut self, len: usize) -> Result<()> {
        if self.view.is_none() && len <= size_of_val(&*self.block).min(self.limit) {
            return Ok(());
        }
        self.move_to_own_block(len)
    }

    #[cold]
    fn move_to_own_block(&mut self, len: usize) -> Result<()> {
        let limit = self.limit;
        Self::check_limit(len, limit)?;
        let capacity = size_of_val(&*self.block);
        if len > capacity {
            let mut block = self.memory.allocate(len.max((capacity + capacity / 2).min(limit)))?;
            bytemuck::cast_slice_mut(&mut block)[..self.len].copy_from_slice(self.bytes());
            self.memory.recycle(std::mem::replace(&mut self.block, block));
        } else if let Some(view) = &self.view {
            bytemuck::cast_slice_mut(&mut self.block)[..self.len]
                .copy_from_slice(&view[..self.len]);
        }
        self.view = None;
        Ok(())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.memory.recycle(std::mem::take(&mut self.block));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_is_copied_only_when_it_changes() {
        let memory = Memory::unlimited();
        let mut segment = Buffer::new(&memory);
        segment.extend(&[1u32, 2, 3]).unwrap();
        let segment = segment.take();

        let mut buffer = Buffer::new(&memory);
        buffer.extend_shared(segment.clone(), 4).unwrap();
        assert_eq!(buffer.bytes().as_ptr(), segment.as_ptr());
        buffer.typed_mut::<u32>().unwrap()[0] = 9;
        buffer.extend_shared(segment.slice(4..), 4).unwrap();
        assert_eq!(buffer.typed::<u32>(), [9, 2, 3, 2, 3]);
        assert_eq!(segment[0], 1);
    }
}
