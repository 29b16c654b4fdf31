//! What the fuzzers share: the files that they start from, and a form of trees that mutates well.

#[path = "../../core/tests/encodings/columns.rs"]
pub mod columns;
#[path = "../../core/tests/common/exercise.rs"]
pub mod exercise;
pub mod fixtures;
pub mod tree;

/// Bounds all budgets, so that only an allocation that none of them counts can be large.
pub fn limit_memory() {
    gyre::Memory::set_process_limit(128 << 20);
}
