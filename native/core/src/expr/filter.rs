//! Filters as callers state them.

use std::fmt;

use super::key_set::KeySet;
use crate::dtype::{FieldRef, TimeUnit};
use crate::scalar::i256;

/// A column, as the struct fields that lead to it. The empty path is the root itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldPath(pub Vec<FieldRef>);

impl From<&str> for FieldPath {
    fn from(name: &str) -> Self {
        Self(vec![name.into()])
    }
}

impl<F: Into<FieldRef>, const N: usize> From<[F; N]> for FieldPath {
    fn from(fields: [F; N]) -> Self {
        Self(fields.into_iter().map(Into::into).collect())
    }
}

/// A constant in a filter. It is compared with a column by exact value and never rounded to fit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Literal {
    /// Null, with which every comparison is null.
    Null,
    /// For boolean columns.
    Bool(bool),
    /// For any number or decimal column, or a count of a temporal column's own ticks.
    Int(i128),
    /// For any number or decimal column.
    Float(f64),
    /// An unscaled integer and its scale, for any number or decimal column.
    Decimal(i256, i32),
    /// For text, binary and UUID columns, compared as unsigned bytes.
    Bytes(Vec<u8>),
    /// Ticks since 1970 or midnight, for date, time and timestamp columns of any unit.
    Ticks(i128, TimeUnit),
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "the boolean {value}"),
            Self::Int(value) => write!(f, "the number {value}"),
            Self::Float(value) => write!(f, "the number {value:?}"),
            Self::Decimal(unscaled, scale) => {
                write!(f, "the number {unscaled}e{}", -i64::from(*scale))
            }
            Self::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(text) => write!(f, "the text {text:?}"),
                Err(_) => write!(f, "the bytes 0x{}", hex::encode(bytes)),
            },
            Self::Ticks(count, unit) => write!(f, "a date or time of {count} {unit:?}"),
        }
    }
}

impl From<i64> for Literal {
    fn from(value: i64) -> Self {
        Self::Int(value.into())
    }
}

impl From<f64> for Literal {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<&str> for Literal {
    fn from(text: &str) -> Self {
        Self::Bytes(text.into())
    }
}

/// How two values are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `=`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `<=>`: never null, and true for two nulls.
    NullSafeEqual,
}

/// How floats compare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FloatRules {
    /// The IEEE 754 total order, as in the reference: −0.0 is below 0.0, and a NaN is beyond the
    /// infinity of its sign and equals only its own bits.
    #[default]
    TotalOrder,
    /// Spark SQL's: the zeros are equal, and all NaNs are equal and above everything else.
    Sql,
}

/// A condition on rows, in three-valued logic. A scan keeps the rows where it is true.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Filter {
    /// A column compared with a constant.
    Compare(FieldPath, Comparison, Literal),
    /// Two columns compared with each other.
    CompareColumns(FieldPath, Comparison, FieldPath),
    /// SQL's `IN`.
    In(FieldPath, Vec<Literal>),
    /// SQL's `IN`, with values that were prepared beforehand.
    InSet(FieldPath, KeySet),
    /// Whether the column, or a struct above it, is null.
    IsNull(FieldPath),
    /// Whether a float is NaN. It is null for a null.
    IsNan(FieldPath),
    /// Whether text or bytes begin with these bytes.
    StartsWith(FieldPath, Vec<u8>),
    /// Whether text or bytes end with these bytes.
    EndsWith(FieldPath, Vec<u8>),
    /// Whether text or bytes contain these bytes.
    Contains(FieldPath, Vec<u8>),
    /// SQL's `LIKE`, with a pattern and its escape character, if any.
    Like(FieldPath, String, Option<char>),
    /// All of these. With none it is true.
    And(Vec<Filter>),
    /// Any of these. With none it is false.
    Or(Vec<Filter>),
    /// The opposite. It is null for a null.
    Not(Box<Filter>),
}

impl Filter {
    /// A column compared with a constant.
    pub fn compare(
        column: impl Into<FieldPath>,
        comparison: Comparison,
        literal: impl Into<Literal>,
    ) -> Self {
        Self::Compare(column.into(), comparison, literal.into())
    }

    /// Every mention of a column, at any depth.
    pub fn columns_mut(&mut self) -> Vec<&mut FieldPath> {
        match self {
            Self::And(parts) | Self::Or(parts) => {
                parts.iter_mut().flat_map(Self::columns_mut).collect()
            }
            Self::Not(inner) => inner.columns_mut(),
            Self::CompareColumns(left, _, right) => vec![left, right],
            Self::Compare(column, ..)
            | Self::In(column, _)
            | Self::InSet(column, _)
            | Self::IsNull(column)
            | Self::IsNan(column)
            | Self::StartsWith(column, _)
            | Self::EndsWith(column, _)
            | Self::Contains(column, _)
            | Self::Like(column, ..) => vec![column],
        }
    }
}
