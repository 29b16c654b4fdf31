//! Large blocks that finished scans and writers leave to the next ones.
//!
//! The system's allocator gives such blocks back to the kernel, and a short scan would spend much
//! of its time faulting their pages in again.

use std::collections::VecDeque;

use parking_lot::Mutex;

/// Storage aligned for every value type.
pub(crate) type Block = Box<[u128]>;

/// The allocator reuses smaller blocks well enough.
const SMALLEST: usize = 32 << 10;

pub(crate) struct BlockCache {
    most_bytes: usize,
    /// The blocks, oldest first, and the sum of their sizes.
    kept: Mutex<(VecDeque<Block>, usize)>,
}

impl BlockCache {
    pub(crate) const fn new(most_bytes: usize) -> Self {
        Self { most_bytes, kept: Mutex::new((VecDeque::new(), 0)) }
    }

    /// A block of exactly `size` bytes. It is zeroed, so nothing passes from one file to another.
    pub(crate) fn take(&self, size: usize) -> Option<Block> {
        if size < SMALLEST {
            return None;
        }
        let mut block = {
            let (blocks, bytes) = &mut *self.kept.lock();
            let index = blocks.iter().rposition(|block| size_of_val(&**block) == size)?;
            *bytes -= size;
            blocks.remove(index)?
        };
        block.fill(0);
        Some(block)
    }

    /// Keeps `block`, in place of the oldest ones if need be.
    pub(crate) fn put(&self, block: Block) {
        if size_of_val(&*block) < SMALLEST {
            return;
        }
        // Declared before the lock is taken, so that they are freed after it is let go.
        let mut evicted = Vec::new();
        let (blocks, bytes) = &mut *self.kept.lock();
        *bytes += size_of_val(&*block);
        blocks.push_back(block);
        while let Some(oldest) = blocks.pop_front_if(|_| *bytes > self.most_bytes) {
            *bytes -= size_of_val(&*oldest);
            evicted.push(oldest);
        }
    }

    pub(crate) fn clear(&self) {
        *self.kept.lock() = Default::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dirty(size: usize) -> Block {
        vec![u128::MAX; size / size_of::<u128>()].into()
    }

    #[test]
    fn a_block_comes_back_once_and_zeroed() {
        let (cache, block) = (BlockCache::new(4 * SMALLEST), dirty(SMALLEST));
        let address = block.as_ptr();
        cache.put(block);
        assert!(cache.take(2 * SMALLEST).is_none());
        let again = cache.take(SMALLEST).unwrap();
        assert_eq!(again.as_ptr(), address);
        assert!(again.iter().all(|&word| word == 0));
        assert!(cache.take(SMALLEST).is_none());
    }

    #[test]
    fn the_oldest_blocks_give_way() {
        let cache = BlockCache::new(4 * SMALLEST);
        [2, 1, 1, 1].into_iter().for_each(|units| cache.put(dirty(units * SMALLEST)));
        assert!(cache.take(2 * SMALLEST).is_none());
        assert_eq!(std::iter::from_fn(|| cache.take(SMALLEST)).count(), 3);
    }
}
