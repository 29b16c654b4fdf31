//! Arithmetic on whole batches. Exact numbers take 64-bit vector loops whenever their bounds rule
//! out an overflow, and checked 128-bit ones otherwise.

use std::io::Write;
use std::ops::RangeInclusive;

use strength_reduce::StrengthReducedU64;

use super::expression::Operator;
use super::values::{Bounds, Lanes, Values, bits_where, inverse};
use crate::bitmap::Bitmap;
use crate::kernel::compare::test_each;

/// The greatest exact value: 38 digits.
pub(super) const LARGEST: i128 = 10i128.pow(38) - 1;

/// An operation on unscaled integers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ExactOperator {
    Add,
    Subtract,
    Multiply,
    Remainder,
    /// To a multiple of the right value.
    RoundDown,
    /// Rounding half away from zero, by a positive value.
    DivideRounding,
}

impl ExactOperator {
    #[inline]
    fn checked(self, left: i128, right: i128) -> Option<i128> {
        let result = match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Remainder => left.checked_rem(right),
            Self::RoundDown => left.checked_sub(left.checked_rem_euclid(right)?),
            Self::DivideRounding => left.checked_add(right / 2 * left.signum())?.checked_div(right),
        };
        result.filter(|value| (-LARGEST..=LARGEST).contains(value))
    }

    /// The bounds of the results, if they fit 64 bits and none can fail.
    fn bounds(self, left: Bounds, right: Bounds) -> Option<Bounds> {
        let ends = match self {
            Self::Remainder if right.min > 0 => {
                let most = right.max - 1;
                return Some(Bounds {
                    min: left.min.clamp(-most, 0),
                    max: left.max.clamp(0, most),
                });
            }
            Self::Remainder | Self::DivideRounding => return None,
            // These rise or fall with each operand, or have a constant on the right.
            _ => [left.min, left.max].map(|l| [right.min, right.max].map(|r| (l, r))),
        };
        let mut bounds = Bounds { min: i64::MAX, max: i64::MIN };
        for &(left, right) in ends.as_flattened() {
            let result = i64::try_from(self.checked(left.into(), right.into())?).ok()?;
            bounds = Bounds { min: bounds.min.min(result), max: bounds.max.max(result) };
        }
        Some(bounds)
    }

    pub(super) fn apply<'a>(self, left: &Values, right: &Values) -> Values<'a> {
        if let (Lanes::Narrow(one, first), Lanes::Narrow(other, second)) =
            (&left.lanes, &right.lanes)
            && let Some(bounds) = self.bounds(*first, *second)
        {
            let results = match self {
                Self::Add => pairwise(one, other, i64::wrapping_add),
                Self::Subtract => pairwise(one, other, i64::wrapping_sub),
                Self::Multiply => pairwise(one, other, i64::wrapping_mul),
                Self::Remainder if second.span() == 1 => {
                    let by = StrengthReducedU64::new(second.min as u64);
                    one.iter().map(|v| (v.unsigned_abs() % by) as i64 * v.signum()).collect()
                }
                Self::Remainder => pairwise(one, other, i64::wrapping_rem),
                Self::RoundDown => {
                    // The step is a constant, and the least result is a multiple of it.
                    let by = StrengthReducedU64::new(second.min as u64);
                    one.iter().map(|&v| v - (v.abs_diff(bounds.min) % by) as i64).collect()
                }
                Self::DivideRounding => unreachable!("it has no bounds"),
            };
            return Values::joined(left, right, Lanes::Narrow(results.into(), bounds));
        }
        let mut failed = Bitmap::new();
        let results = pairwise(&left.lanes.wide(), &right.lanes.wide(), |one, other| {
            let result = self.checked(one, other);
            failed.push(result.is_none());
            result.unwrap_or(0)
        });
        Values::joined(left, right, Lanes::exact(results)).failing(failed)
    }
}

pub(super) fn apply_to_floats<'a>(operator: Operator, left: &Values, right: &Values) -> Values<'a> {
    let (one, other) = (left.lanes.floats(), right.lanes.floats());
    let results = match operator {
        Operator::Add => pairwise(one, other, |one, other| one + other),
        Operator::Subtract => pairwise(one, other, |one, other| one - other),
        Operator::Multiply => pairwise(one, other, |one, other| one * other),
        Operator::Divide | Operator::DivideOrNull => pairwise(one, other, |one, other| one / other),
        Operator::Remainder => unreachable!("the types were checked"),
    };
    let mut values = Values::joined(left, right, Lanes::Float(results.into()));
    if matches!(operator, Operator::Divide | Operator::DivideOrNull) {
        let mut by_zero = Bitmap::new();
        test_each(other, &mut by_zero, |divisor| divisor == 0.0);
        if operator == Operator::Divide {
            return values.failing(by_zero);
        }
        values.valid = Bitmap::both(values.valid.as_ref(), Some(&inverse(&by_zero)));
    }
    values
}

fn pairwise<T: Copy>(left: &[T], right: &[T], mut apply: impl FnMut(T, T) -> T) -> Vec<T> {
    left.iter().zip(right).map(|(&left, &right)| apply(left, right)).collect()
}

/// Fails the exact values outside `range`. `None` if the bounds show that there are none.
pub(super) fn confine<'a>(values: &Values<'a>, range: &RangeInclusive<i128>) -> Option<Values<'a>> {
    if let Lanes::Narrow(_, Bounds { min, max }) = values.lanes
        && [min, max].iter().all(|&end| range.contains(&end.into()))
    {
        return None;
    }
    let mut wide = values.lanes.wide().into_owned();
    let outside = bits_where(wide.len(), |row| !range.contains(&wide[row]));
    outside.ones().for_each(|row| wide[row] = 0);
    Some(values.with(Lanes::exact(wide)).failing(outside))
}

/// The nearest float to each exact value of this scale.
pub(super) fn to_floats<'a>(values: &Values<'a>, scale: i32) -> Values<'a> {
    // A quotient of two floats that are exact is rounded once, and so is the nearest.
    const EXACT_INTEGERS: i64 = 1 << f64::MANTISSA_DIGITS;
    const EXACT_POWERS: RangeInclusive<i32> = 0..=22;
    let floats = match &values.lanes {
        // Vector instructions convert only 32 bits.
        Lanes::Narrow(integers, Bounds { min, max })
            if scale == 0 && [*min, *max].iter().all(|&end| i32::try_from(end).is_ok()) =>
        {
            integers.iter().map(|&v| f64::from(v as i32)).collect()
        }
        Lanes::Narrow(integers, _) if scale == 0 => integers.iter().map(|&v| v as f64).collect(),
        Lanes::Narrow(unscaled, Bounds { min, max })
            if -EXACT_INTEGERS <= *min
                && *max <= EXACT_INTEGERS
                && EXACT_POWERS.contains(&scale) =>
        {
            let divisor = 10i128.pow(scale as u32) as f64;
            unscaled.iter().map(|&value| value as f64 / divisor).collect()
        }
        lanes => {
            let mut text = Vec::new();
            let parse = |unscaled: &i128| {
                text.clear();
                write!(text, "{unscaled}e{}", -scale).ok()?;
                str::from_utf8(&text).ok()?.parse().ok()
            };
            lanes.wide().iter().map(parse).map(|float| float.expect("it is a number")).collect()
        }
    };
    values.with(Lanes::Float(floats))
}

pub(super) fn round_to_single<'a>(values: &Values<'a>) -> Values<'a> {
    let singles = values.lanes.floats().iter().map(|&value| f64::from(value as f32));
    values.with(Lanes::Float(singles.collect()))
}
