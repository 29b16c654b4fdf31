//! Filters: as stated, as bound to a file's types, and as tests on single columns.

mod bind;
pub(crate) mod condition;
mod decoded;
mod filter;
pub(crate) mod key;
mod key_set;
mod number;
mod number_set;
mod pair;
mod pattern;
mod predicate;
mod prune;
mod sieve;
mod string_set;

pub(crate) use bind::bind;
pub use condition::{Condition, Test, TestId};
pub use filter::{Comparison, FieldPath, Filter, FloatRules, Literal};
pub use key_set::KeySet;
pub(crate) use number::keys_equal_to;
pub use number_set::NumberSet;
pub use pattern::Pattern;
pub use predicate::Probe;
pub(crate) use predicate::{Evidence, Predicate};
pub use prune::Verdict;
pub use string_set::StringSet;
