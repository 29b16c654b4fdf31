//! Aggregations as callers state them.

use crate::dtype::DType;
use crate::expr::{Comparison, FieldPath, Filter, Literal};

/// A value for each row. Integers and decimals are exact: a result that does not fit its type is an
/// [arithmetic error](crate::ErrorKind::Arithmetic), unless no total depends on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Expression {
    /// A column or a struct's field.
    Column(FieldPath),
    /// A value that is exactly one of the type's.
    Constant(Literal, DType),
    /// An `i64` from integers, an `f64` from a division or any float, and else a decimal of 38
    /// digits with the scale that loses nothing.
    Arithmetic(Operator, Box<Self>, Box<Self>),
    /// A number or boolean as another type of number. Lost decimal places round half away from zero.
    /// A float can only become a float.
    Cast(Box<Self>, DType),
    /// A decimal's digits without its point, or a count of ticks, as an `i64`.
    Unscaled(Box<Self>),
    /// The nearest multiple of a positive step at or below an integer or a count of ticks.
    RoundDown(Box<Self>, i64),
    /// A part of a date, as an `i32`.
    DatePart(DatePart, Box<Self>),
    /// Whether a filter is true. It is never null.
    Test(Filter),
    /// Compares two numbers, or two values of one type, by SQL's rules for floats.
    Compare(Comparison, Box<Self>, Box<Self>),
    /// Whether a value is null.
    IsNull(Box<Self>),
    /// The opposite of a boolean.
    Not(Box<Self>),
    /// Three-valued AND.
    And(Box<Self>, Box<Self>),
    /// Three-valued OR.
    Or(Box<Self>, Box<Self>),
    /// The second value where the first is true, and else the third, which has the same type.
    If(Box<Self>, Box<Self>, Box<Self>),
    /// The first value unless it is null, and else the second, which has the same type.
    Coalesce(Box<Self>, Box<Self>),
}

/// What [`Expression::Arithmetic`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/` in floats. A zero divisor is an error.
    Divide,
    /// `/` in floats. A zero divisor gives null.
    DivideOrNull,
    /// `%` of integers or decimals, with the sign of the left. A zero divisor is an error.
    Remainder,
}

/// A part of a date in the proleptic Gregorian calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DatePart {
    /// The year.
    Year,
    /// From 1 to 4.
    Quarter,
    /// From 1 to 12.
    Month,
    /// From 1 to 31.
    DayOfMonth,
    /// From 1 for Monday to 7.
    DayOfWeek,
}

/// An aggregate function. Those of an expression skip its nulls, and only a count is never null.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Measure {
    /// The number of rows.
    Rows,
    /// The number of values.
    Count(Expression),
    /// An `i64`, an `f64`, or a decimal with ten more digits, up to 38. Each running sum must fit.
    Sum(Expression),
    /// The low 64 bits of a sum of integers.
    WrappingSum(Expression),
    /// The least value, by SQL's rules for floats.
    Min(Expression),
    /// The greatest value, by SQL's rules for floats.
    Max(Expression),
}

/// The totals to compute. The result has a column for each key and then one for each measure.
#[derive(Clone, Debug, Default)]
pub struct Aggregation {
    /// The values to group by. Nulls are one group, as are the zeros of floats, and the NaNs.
    pub keys: Vec<(String, Expression)>,
    /// The functions of each group.
    pub measures: Vec<(String, Measure)>,
    /// Allows a group to be given several times, for a caller that combines partial totals. The
    /// table of groups is then flushed at this many bytes, or sooner if memory is short, and rows
    /// pass through as groups of their own while grouping does not pay.
    pub partial_bytes: Option<usize>,
}
