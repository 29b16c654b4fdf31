//! Totals of decoded batches: a few expressions, grouping, and aggregate functions.

mod accumulator;
mod aggregator;
mod arithmetic;
mod choice;
mod dates;
mod expression;
mod fold;
mod groups;
mod key;
mod logic;
mod numbering;
mod program;
mod shortcut;
mod steps;
mod values;

pub use aggregator::Aggregator;
pub use expression::{Aggregation, DatePart, Expression, Measure, Operator};
