//! Filters: as stated, as bound to a file's types, and as tests on single columns.

mod filter;
pub(crate) mod key;
mod pattern;
mod test;

pub use filter::{Comparison, FieldPath, Filter, FloatRules, Literal};
pub use pattern::Pattern;
pub use test::Test;
