//! Filters: as stated, as bound to a file's types, and as tests on single columns.

mod bind;
mod filter;
pub(crate) mod key;
mod number;
mod pair;
mod pattern;
mod predicate;
mod prune;
mod test;

pub(crate) use bind::bind;
pub use filter::{Comparison, FieldPath, Filter, FloatRules, Literal};
pub use pattern::Pattern;
pub(crate) use predicate::Predicate;
pub use predicate::Probe;
pub use prune::Verdict;
pub use test::Test;
