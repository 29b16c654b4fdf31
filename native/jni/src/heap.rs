//! Giving freed memory back to the system.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use gyre::Memory;

/// Less than this is cheaper to keep than to fault in again.
const SMALLEST_FALL: usize = 48 << 20;

/// Shrinks the heap if the memory in use has fallen to half of its peak, as after a large write,
/// and once more if the rest is freed too, since that may be too little to count as a fall.
pub fn shrink_after_a_fall() {
    static HAS_FALLEN: AtomicBool = AtomicBool::new(false);
    let (used, peak) = (Memory::process_used(), Memory::process_peak());
    if used <= peak / 2 && peak - used >= SMALLEST_FALL {
        Memory::reset_process_peak();
        HAS_FALLEN.store(used > 0, Relaxed);
        shrink();
    } else if used == 0 && HAS_FALLEN.swap(false, Relaxed) {
        Memory::free_left_over();
        shrink();
    }
}

/// Shrinks the heap each time that early flushes have freed an eighth of the target. They leave
/// holes that fit few of the next blocks, and would double what is resident.
pub fn shrink_after_flushing(bytes: usize) {
    static FLUSHED: AtomicUsize = AtomicUsize::new(0);
    if FLUSHED.fetch_add(bytes, Relaxed) + bytes >= Memory::process_target() / 8 {
        FLUSHED.store(0, Relaxed);
        shrink();
    }
}

/// By itself glibc returns only the free space above the last live block of each arena.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "declares a function of the C library")]
fn shrink() {
    // SAFETY: this is glibc's signature, and any thread may call it with any argument.
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn shrink() {}
