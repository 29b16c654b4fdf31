//! The binary form of Parquet's Variant type, as far as it takes to take values apart and put them
//! together.
//!
//! Stored values are spliced in as bytes and never decoded. That costs no allocation for each row,
//! and carries values that a decoder would refuse, such as a timestamp beyond its calendar.

mod builder;
mod leaf;
mod path;
mod scalar;
mod stored;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use builder::Builder;
pub(crate) use path::{Step, parse_path};
pub(crate) use scalar::from_scalar;
pub(crate) use stored::{Members, Names, Stored};
pub(crate) use value::{LeafType, Value};

/// The variant null, which is not a null row.
pub(crate) const NULL: &[u8] = &[0];

/// The low two bits of a value's first byte.
const PRIMITIVE: u8 = 0;
const SHORT_STRING: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;
