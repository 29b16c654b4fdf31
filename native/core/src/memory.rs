//! Budgets. A failed allocation aborts the process, so large ones are counted before they are made.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::block_cache::{Block, BlockCache};
use crate::error::{Result, error};

/// Blocks up to this size come in powers of two and are kept for reuse.
const LARGEST_SPARE: usize = 8 << 20;
const SPARE_CLASSES: usize = LARGEST_SPARE.ilog2() as usize + 1;
const SMALLEST_BLOCK: usize = 256;
const MOST_SPARE_BYTES: usize = 16 << 20;

/// How often a refused charge takes back spare blocks, which other threads go on making.
const MOST_RECLAIMS: usize = 4;

static PROCESS: Meter = Meter::new(usize::MAX);
static TARGET: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Every budget that has spare blocks, and some that no longer do.
static WITH_SPARES: Mutex<Vec<Weak<Account>>> = Mutex::new(Vec::new());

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
    /// Whether it is in [`WITH_SPARES`].
    is_listed: AtomicBool,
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
        let (spare, is_listed) = Default::default();
        Self(Arc::new(Account { meter: Meter::new(limit), spare, is_listed }))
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

    /// Sets what the sum of all budgets should keep within. Unlike a limit, it refuses nothing.
    /// Near it, scans read less at a time and no spare blocks are kept. A program with many writers
    /// [flushes](crate::write::Writer::flush) some while there is a [`Self::process_excess`].
    pub fn set_process_target(target: usize) {
        TARGET.store(target, Relaxed);
    }

    /// The target that was set, or less to leave room below the limit.
    pub fn process_target() -> usize {
        TARGET.load(Relaxed).min(Self::process_limit() / 8 * 5)
    }

    /// The bytes held above the target, once all spare blocks have given way.
    pub fn process_excess() -> usize {
        let excess = || Self::process_used().saturating_sub(Self::process_target());
        if excess() > 0 {
            trim_all();
            LEFT_OVER.clear();
        }
        excess()
    }

    /// Frees the blocks that budgets have left, as they ended, for the next ones.
    pub fn free_left_over() {
        LEFT_OVER.clear();
    }

    /// The most bytes that all budgets have held since [`Self::reset_process_peak`].
    pub fn process_peak() -> usize {
        PROCESS.peak.load(Relaxed)
    }

    /// Measures the peak from now on.
    pub fn reset_process_peak() {
        PROCESS.peak.store(Self::process_used(), Relaxed);
    }

    /// The bytes that all budgets hold now.
    pub fn process_used() -> usize {
        PROCESS.used.load(Relaxed)
    }

    /// The most bytes that this budget may hold.
    pub fn limit(&self) -> usize {
        self.0.meter.limit.load(Relaxed)
    }

    /// Sets the limit to `bytes` more than is in use, so that batches which their consumer keeps
    /// leave as much room as before. They still count for the process.
    pub fn renew(&self, bytes: usize) {
        self.0.meter.limit.store(self.in_use().saturating_add(bytes), Relaxed);
    }

    /// The bytes that this budget holds now, spare blocks included.
    pub fn used(&self) -> usize {
        self.0.meter.used.load(Relaxed)
    }

    /// The bytes that this budget holds now, without its spare blocks.
    pub(crate) fn in_use(&self) -> usize {
        let spare = self.0.spare.lock();
        self.used() - spare.bytes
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
        self.0.trim();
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
        let has_room = Self::process_used() <= Self::process_target();
        let mut spare = self.0.spare.lock();
        if !has_room || size > LARGEST_SPARE || spare.bytes + size > MOST_SPARE_BYTES {
            return self.0.refund(size);
        }
        spare.by_class[size.ilog2() as usize].push(block);
        spare.bytes += size;
        if !self.0.is_listed.swap(true, Relaxed) {
            let mut listed = WITH_SPARES.lock();
            if listed.len() == listed.capacity() {
                listed.retain(|account| account.strong_count() > 0);
                let live = listed.len();
                listed.reserve(live);
            }
            listed.push(Arc::downgrade(&self.0));
        }
    }

    /// Spare blocks give way before a charge is refused: this budget's, and then all others'.
    fn charge(&self, bytes: usize) -> Result<()> {
        let mut outcome = self.0.charge(bytes);
        for _ in 0..MOST_RECLAIMS {
            if outcome.is_ok() {
                break;
            }
            self.trim();
            if Self::process_used().saturating_add(bytes) > Self::process_limit() {
                trim_all();
            }
            outcome = self.0.charge(bytes);
        }
        outcome
    }
}

fn trim_all() {
    /// A second caller must not find the list empty while the first has yet to trim it.
    static TRIMMING: Mutex<()> = Mutex::new(());
    let _alone = TRIMMING.lock();
    let listed = std::mem::take(&mut *WITH_SPARES.lock());
    for account in listed.iter().filter_map(Weak::upgrade) {
        account.is_listed.store(false, Relaxed);
        account.trim();
    }
}

impl Account {
    fn trim(&self) {
        let mut spare = self.spare.lock();
        self.refund(spare.bytes);
        *spare = Spare::default();
    }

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

    #[test]
    fn a_renewed_budget_has_its_room_beside_what_is_kept() {
        let memory = Memory::with_limit(4096);
        let _kept = memory.reserve(3000).unwrap();
        memory.renew(4096);
        assert!(memory.reserve(4097).is_err());
        assert!(memory.reserve(4096).is_ok());
    }
}
