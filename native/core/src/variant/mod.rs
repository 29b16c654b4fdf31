//! The binary form of Parquet's Variant type, as far as it takes to put values together.
//!
//! Stored values are spliced in as bytes and never decoded. That costs no allocation for each row,
//! and carries values that a decoder would refuse, such as a timestamp beyond its calendar.

mod builder;
mod leaf;
mod scalar;
mod stored;
#[cfg(test)]
mod tests;

pub(crate) use builder::Builder;
pub(crate) use scalar::from_scalar;
pub(crate) use stored::{Names, Stored};

/// The variant null, which is not a null row.
pub(crate) const NULL: &[u8] = &[0];

/// The low two bits of a value's first byte.
const PRIMITIVE: u8 = 0;
const SHORT_STRING: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;
