//! Comparing numbers of different types by their exact values.

use std::cmp::Ordering;
use std::ops::Range;

use num_bigint::BigInt;
use num_integer::Integer;

use super::filter::{FloatRules, Literal};
use super::key;
use crate::dtype::{DType, Kind, Meaning, PType, TimeUnit};
use crate::scalar::{f16, i256};

/// Every integer up to this magnitude is an `f64`.
pub(super) const EXACT_IN_A_DOUBLE: u64 = 1 << f64::MANTISSA_DIGITS;

/// A number of any type, with nothing rounded.
#[derive(Clone, Debug)]
pub(super) enum Number {
    /// A numerator and a positive denominator.
    Fraction(BigInt, BigInt),
    Float(f64),
}

/// What the keys of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scale {
    /// Multiples of ten to the power of minus this. Integers have 0.
    Decimal(i32),
    Ticks(TimeUnit),
    Float(PType),
}

impl Scale {
    pub(super) fn of(dtype: &DType) -> Option<Self> {
        if let Kind::Extension(extension) = dtype.kind()
            && let Ok(Meaning::Date(unit) | Meaning::Time(unit) | Meaning::Timestamp(unit, _)) =
                extension.meaning()
        {
            return Some(Self::Ticks(unit));
        }
        match *dtype.storage().kind() {
            Kind::Primitive(ptype) if ptype.is_float() => Some(Self::Float(ptype)),
            Kind::Primitive(_) => Some(Self::Decimal(0)),
            Kind::Decimal { scale, .. } => Some(Self::Decimal(scale.into())),
            _ => None,
        }
    }

    /// The number that `key` stands for. Ticks become nanoseconds.
    pub(super) fn number(self, key: i256) -> Number {
        let integer = || BigInt::from_signed_bytes_le(&key.to_le_bytes());
        match self {
            Self::Decimal(scale) => {
                // Beyond this, a number is above every other or between zero and the least.
                let power = BigInt::from(10).pow(scale.unsigned_abs().min(1000));
                if scale < 0 {
                    Number::Fraction(integer() * power, 1.into())
                } else {
                    Number::Fraction(integer(), power)
                }
            }
            Self::Ticks(unit) => Number::Fraction(integer() * unit.nanoseconds(), 1.into()),
            Self::Float(ptype) => {
                Number::Float(widen(key::float_key(key.as_i128() as i64, ptype), ptype))
            }
        }
    }

    /// The value of `literal`, if it can be compared with a column of this scale.
    pub(super) fn literal(self, literal: &Literal) -> Option<Number> {
        Some(match (self, literal) {
            (Self::Ticks(unit), &Literal::Int(ticks))
            | (Self::Ticks(_), &Literal::Ticks(ticks, unit)) => {
                Self::Ticks(unit).number(ticks.into())
            }
            (Self::Ticks(_), _) => return None,
            (_, &Literal::Int(value)) => Self::Decimal(0).number(value.into()),
            (_, &Literal::Decimal(unscaled, scale)) => Self::Decimal(scale).number(unscaled),
            (_, &Literal::Float(value)) => Number::Float(value),
            _ => return None,
        })
    }

    /// The one key that equals `literal`, or that there is none. `None` where it takes
    /// [`Self::bracket`] to tell, which is far slower.
    pub(super) fn only_key(self, literal: &Literal) -> Option<Option<i256>> {
        let (value, scale) = match (self, literal) {
            (Self::Float(ptype), &Literal::Float(value)) if value != 0.0 && !value.is_nan() => {
                let bits = match ptype {
                    PType::F64 => value.to_bits(),
                    PType::F32 => (value as f32).to_bits().into(),
                    _ => f16::from_f64(value).to_bits().into(),
                };
                let key = key::of_lane(bits, ptype);
                return Some(
                    (widen(key::float_key(key, ptype), ptype) == value).then(|| key.into()),
                );
            }
            (Self::Float(_), &Literal::Int(value))
                if value.unsigned_abs() <= EXACT_IN_A_DOUBLE.into() =>
            {
                return self.only_key(&Literal::Float(value as f64));
            }
            (Self::Ticks(_), &Literal::Int(ticks)) => (ticks.into(), self),
            (_, &Literal::Int(value)) => (value.into(), Self::Decimal(0)),
            (_, &Literal::Decimal(unscaled, scale)) => (unscaled, Self::Decimal(scale)),
            (_, &Literal::Ticks(ticks, unit)) => (ticks.into(), Self::Ticks(unit)),
            _ => return None,
        };
        let [multiplier, divisor] = scale.factors_to_match(self)?;
        let product = value.checked_mul(multiplier).filter(|&product| product < i256::MAX)?;
        if divisor == i256::ONE {
            return Some(Some(product));
        }
        Some((product % divisor == i256::ZERO).then(|| product / divisor))
    }

    /// What to multiply the keys of this scale and of `other` by to bring both to the finer one.
    pub(super) fn factors_to_match(self, other: Self) -> Option<[i256; 2]> {
        match (self, other) {
            (Self::Decimal(own), Self::Decimal(other)) => {
                let power = |scale: i32| i256::from(10).checked_pow(own.max(other).abs_diff(scale));
                Some([power(own)?, power(other)?])
            }
            (Self::Ticks(own), Self::Ticks(other)) => {
                let lengths = [own.nanoseconds(), other.nanoseconds()];
                Some(lengths.map(|length| (length / lengths[0].min(lengths[1])).into()))
            }
            _ => None,
        }
    }

    /// The least key that is not below `number`, and the least that is above it. Under SQL's rules
    /// the NaNs with a sign bit are out of this order, and the caller must place them.
    pub(super) fn bracket(self, number: &Number, rules: FloatRules) -> [i256; 2] {
        if let Self::Float(ptype) = self {
            let (min, max) = ptype.range();
            let min = if rules == FloatRules::Sql {
                key::numbers(ptype).boundaries().1[0].as_i128()
            } else {
                min
            };
            return [Ordering::Equal, Ordering::Greater].map(|wanted| {
                let (mut low, mut high) = (min, max + 1);
                while low < high {
                    let middle = low + (high - low) / 2;
                    if self.number(middle.into()).compare(number, rules) < wanted {
                        low = middle + 1
                    } else {
                        high = middle
                    }
                }
                low.into()
            });
        }
        let beyond = |above: bool| [if above { i256::MAX } else { i256::MIN }; 2];
        let (numerator, denominator) = match number.fraction(rules) {
            Ok(fraction) => fraction,
            Err(side) => return beyond(side.is_gt()),
        };
        let Number::Fraction(step_numerator, step_denominator) = self.number(i256::ONE) else {
            unreachable!("only floats are not fractions")
        };
        let (floor, rest) =
            (numerator * step_denominator).div_mod_floor(&(denominator * step_numerator));
        if floor.bits() > 254 {
            return beyond(floor > BigInt::ZERO);
        }
        let floor = crate::scalar::sign_extend(&floor.to_signed_bytes_le());
        [if rest == BigInt::ZERO { floor } else { floor + i256::ONE }, floor + i256::ONE]
    }
}

/// The keys of a number, decimal or temporal type that equal `literal`. If there are none, the range
/// is empty and lies where they would be. It is `None` if the two cannot be compared.
pub(crate) fn keys_equal_to(
    dtype: &DType,
    literal: &Literal,
    rules: FloatRules,
) -> Option<Range<i256>> {
    let scale = Scale::of(dtype)?;
    let [start, end] = scale.bracket(&scale.literal(literal)?, rules);
    Some(start..end)
}

/// The f64 equal to the float of `ptype` with these sign-extended bits. A NaN keeps its payload,
/// which a cast does not promise.
#[inline]
pub(super) fn widen(bits: i64, ptype: PType) -> f64 {
    let (value, payload_bits) = match ptype {
        PType::F16 => (f16::from_bits(bits as u16).to_f64(), 10),
        PType::F32 => (f32::from_bits(bits as u32).into(), 23),
        _ => return f64::from_bits(bits as u64),
    };
    let nan = bits as u64 & 1 << 63 | 0x7ff << 52 | (bits as u64) << (64 - payload_bits) >> 12;
    if value.is_nan() { f64::from_bits(nan) } else { value }
}

impl FloatRules {
    #[inline]
    pub(crate) fn compare(self, left: f64, right: f64) -> Ordering {
        match self {
            Self::TotalOrder => left.total_cmp(&right),
            Self::Sql => {
                left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
            }
        }
    }
}

impl Number {
    /// The number as a fraction, or on which side of all fractions it lies.
    fn fraction(&self, rules: FloatRules) -> Result<(BigInt, BigInt), Ordering> {
        match *self {
            Self::Fraction(ref numerator, ref denominator) => {
                Ok((numerator.clone(), denominator.clone()))
            }
            Self::Float(value) if !value.is_finite() => Err(rules.compare(value, 0.0)),
            Self::Float(value) => {
                let (exponent, mantissa) =
                    (value.to_bits() >> 52 & 0x7ff, value.to_bits() as i64 & ((1 << 52) - 1));
                let mantissa = if exponent == 0 { mantissa << 1 } else { mantissa | 1 << 52 };
                let signed = BigInt::from(if value < 0.0 { -mantissa } else { mantissa });
                Ok((signed << exponent, BigInt::from(1) << 1075))
            }
        }
    }

    pub(super) fn compare(&self, other: &Self, rules: FloatRules) -> Ordering {
        match (self, other) {
            (&Self::Float(left), &Self::Float(right)) => rules.compare(left, right),
            // The zero of an integer or decimal is the positive one.
            (&Self::Float(left), Self::Fraction(zero, _)) if *zero == BigInt::ZERO => {
                rules.compare(left, 0.0)
            }
            _ => match (self.fraction(rules), other.fraction(rules)) {
                (Ok(left), Ok(right)) => (left.0 * right.1).cmp(&(right.0 * left.1)),
                (Err(side), _) => side,
                (_, Err(side)) => side.reverse(),
            },
        }
    }
}
