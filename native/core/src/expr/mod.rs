//! Filters: as stated, as bound to a file's types, and as tests on single columns.

mod bind;
mod condition;
mod decoded;
mod filter;
pub(crate) mod key;
mod number;
mod pair;
mod pattern;
mod predicate;
mod prune;

pub(crate) use bind::bind;
pub use condition::Test;
pub use filter::{Comparison, FieldPath, Filter, FloatRules, Literal};
pub(crate) use number::keys_equal_to;
pub use pattern::Pattern;
pub(crate) use predicate::Predicate;
pub use predicate::Probe;
pub use prune::Verdict;
