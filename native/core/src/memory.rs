//! Budgets. A failed allocation aborts the process, so large ones are counted before they are made.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::block_cache::{Block, BlockCache};
use crate::error::{Result, error};

/// Blocks up to this size come in powers of two and are kept for reuse.
const LARGEST_SPARE: usize = 8 << 20;
const SPARE_CLASSES: usize = LARGEST_SPARE.ilog2() as usize + 1;
const SMALLEST_BLOCK: usize = 256;
const MOST_SPARE_BYTES: usize = 16 << 20;

static PROCESS: Meter = Meter::new(usize::MAX);

/// No budget counts these blocks, so there are none while the process has a bound.
static LEFT_OVER: BlockCache = BlockCache::new(32 << 20);

#[derive(Debug)]
struct Meter {
    limit: AtomicUsize,
    used: AtomicUsize,
    peak: AtomicUsize,
}

impl Meter {
    const fn new(limit: usize) -> Self {
        Self {
            limit: AtomicUsize::new(limit),
            used: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
        }
    }

    fn add(&self, bytes: usize, budget: &str) -> Result<()> {
        let limit = self.limit.load(Relaxed);
        let fits = |used: usize| used.checked_add(bytes).filter(|&total| total <= limit);
        let before = self.used.fetch_update(Relaxed, Relaxed, fits).map_err(|used| {
            error!(
                OverBudget,
                "{bytes} more bytes do not fit the {budget} of {limit} ({used} in use)"
            )
        })?;
        self.peak.fetch_max(before + bytes, Relaxed);
        Ok(())
    }
}

/// The budget of one scan, writer or open file, which also counts against the process's budget.
/// It keeps the blocks that its buffers drop, so that scratch space costs no allocation. Clones
/// share one budget.
#[derive(Clone, Debug)]
pub struct Memory(Arc<Account>);

#[derive(Debug)]
struct Account {
    meter: Meter,
    spare: Mutex<Spare>,
}

#[derive(Debug, Default)]
struct Spare {
    by_class: [Vec<Block>; SPARE_CLASSES],
    bytes: usize,
}

impl Drop for Spare {
    fn drop(&mut self) {
        if Memory::process_limit() >= isize::MAX as usize {
            self.by_class
                .iter_mut()
                .flat_map(|blocks| blocks.drain(..))
                .for_each(|block| LEFT_OVER.put(block));
        }
    }
}

impl Memory {
    /// A budget of `limit` bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self(Arc::new(Account { meter: Meter::new(limit), spare: Mutex::default() }))
    }

    /// A budget bounded only by that of the process.
    pub fn unlimited() -> Self {
        Self::with_limit(usize::MAX)
    }

    /// Bounds the sum of all budgets. There is no bound until this is called.
    pub fn set_process_limit(limit: usize) {
        PROCESS.limit.store(limit, Relaxed);
        LEFT_OVER.clear();
    }

    /// The bound on the sum of all budgets.
    pub fn process_limit() -> usize {
        PROCESS.limit.load(Relaxed)
    }

    /// The bytes that all budgets hold now.
    pub fn process_used() -> usize {
        PROCESS.used.load(Relaxed)
    }

    /// The most bytes that this budget may hold.
    pub fn limit(&self) -> usize {
        self.0.meter.limit.load(Relaxed)
    }

    /// The bytes that this budget holds now, spare blocks included.
    pub fn used(&self) -> usize {
        self.0.meter.used.load(Relaxed)
    }

    /// The most bytes that this budget has held.
    pub fn peak(&self) -> usize {
        self.0.meter.peak.load(Relaxed)
    }

    /// Counts `bytes` that are allocated elsewhere, until the reservation drops.
    pub fn reserve(&self, bytes: usize) -> Result<Reservation> {
        self.charge(bytes)?;
        Ok(Reservation { memory: self.clone(), bytes })
    }

    /// Lets go of the blocks kept for reuse.
    pub fn trim(&self) {
        let spare = std::mem::take(&mut *self.0.spare.lock());
        self.0.refund(spare.bytes);
    }

    /// A block of at least `bytes` bytes, with arbitrary contents.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Block> {
        let size = if bytes <= LARGEST_SPARE {
            let size = bytes.max(SMALLEST_BLOCK).next_power_of_two();
            let mut spare = self.0.spare.lock();
            if let Some(block) = spare.by_class[size.ilog2() as usize].pop() {
                spare.bytes -= size;
                return Ok(block);
            }
            size
        } else {
            bytes.next_multiple_of(size_of::<u128>())
        };
        self.charge(size)?;
        if let Some(block) = LEFT_OVER.take(size) {
            return Ok(block);
        }
        bytemuck::try_zeroed_slice_box(size / size_of::<u128>()).map_err(|()| {
            self.0.refund(size);
            error!(OverBudget, "the system refused to allocate {size} bytes")
        })
    }

    /// Takes back a block from [`Self::allocate`].
    pub(crate) fn recycle(&self, block: Block) {
        let size = size_of_val(&*block);
        if size == 0 {
            return;
        }
        let mut spare = self.0.spare.lock();
        if size <= LARGEST_SPARE && spare.bytes + size <= MOST_SPARE_BYTES {
            spare.by_class[size.ilog2() as usize].push(block);
            spare.bytes += size;
        } else {
            self.0.refund(size);
        }
    }

    fn charge(&self, bytes: usize) -> Result<()> {
        self.0.charge(bytes).or_else(|_| {
            self.trim();
            self.0.charge(bytes)
        })
    }
}

impl Account {
    fn charge(&self, bytes: usize) -> Result<()> {
        self.meter.add(bytes, "memory budget")?;
        PROCESS.add(bytes, "process-wide memory budget").inspect_err(|_| {
            self.meter.used.fetch_sub(bytes, Relaxed);
        })
    }

    fn refund(&self, bytes: usize) {
        self.meter.used.fetch_sub(bytes, Relaxed);
        PROCESS.used.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        let spare_bytes = self.spare.get_mut().bytes;
        self.refund(spare_bytes);
    }
}

/// Bytes counted against a [`Memory`] for as long as this value lives.
#[derive(Debug)]
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.memory.0.refund(self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn spare_blocks_give_way_before_the_budget_refuses() {
        let memory = Memory::with_limit(4096);
        memory.recycle(memory.allocate(4000).unwrap());
        assert_eq!(memory.used(), 4096);
        let held = memory.reserve(3000).unwrap();
        assert_eq!(memory.used(), 3000);
        assert_eq!(memory.allocate(2000).unwrap_err().kind(), ErrorKind::OverBudget);
        drop(held);
        assert_eq!((memory.used(), memory.peak()), (0, 4096));
    }
}
