//! The variant for a value of a type that has no members.

use super::{Builder, LeafType, SHORT_STRING, Value};
use crate::dtype::{DType, Kind, Meaning, PType, TimeUnit};
use crate::error::{Error, Result, error};
use crate::scalar::{Scalar, i256};

/// The primitive types of the Variant specification.
#[derive(Clone, Copy)]
enum Type {
    True = 1,
    False,
    Int8,
    Int16,
    Int32,
    Int64,
    Double,
    Decimal4,
    Decimal8,
    Decimal16,
    Date,
    Instant,
    LocalTimestamp,
    Float,
    Binary,
    String,
    Time,
    InstantNanos,
    LocalTimestampNanos,
    Uuid,
}

impl DType {
    pub(crate) fn is_uuid(&self) -> bool {
        matches!(self.kind(), Kind::Extension(e) if matches!(e.meaning(), Ok(Meaning::Uuid)))
    }
}

fn inexact(value: &Scalar, dtype: &DType) -> Error {
    error!(Unsupported, "a variant cannot hold {value:?} of {dtype}")
}

impl Builder<'_> {
    fn primitive(&mut self, kind: Type, parts: &[&[u8]]) -> Result<()> {
        self.value.extend(&[(kind as u8) << 2])?;
        parts.iter().try_for_each(|part| self.value.extend(part))
    }

    /// Appends text, bytes or a UUID.
    pub(crate) fn bytes(&mut self, bytes: &[u8], dtype: &DType) -> Result<()> {
        let len = (bytes.len() as u32).to_le_bytes();
        match dtype.storage().kind() {
            Kind::Utf8 if bytes.len() < 64 => {
                self.value.extend(&[len[0] << 2 | SHORT_STRING])?;
                self.value.extend(bytes)
            }
            Kind::Utf8 => self.primitive(Type::String, &[&len, bytes]),
            Kind::Binary => self.primitive(Type::Binary, &[&len, bytes]),
            _ => self.primitive(Type::Uuid, &[bytes]),
        }
    }

    /// Appends a boolean, number, date or time, in a type that holds it exactly.
    pub(crate) fn number(&mut self, value: &Scalar, dtype: &DType) -> Result<()> {
        match (value, dtype.storage().kind()) {
            (&Scalar::Bool(bit), _) => {
                self.primitive(if bit { Type::True } else { Type::False }, &[])
            }
            (Scalar::F16(half), _) => self.primitive(Type::Float, &[&half.to_f32().to_le_bytes()]),
            (Scalar::F32(float), _) => self.primitive(Type::Float, &[&float.to_le_bytes()]),
            (Scalar::F64(float), _) => self.primitive(Type::Double, &[&float.to_le_bytes()]),
            (&Scalar::Int(integer), &Kind::Primitive(ptype)) => {
                let meaning = match dtype.kind() {
                    Kind::Extension(extension) => extension.meaning()?,
                    _ => Meaning::Unknown,
                };
                match integer_form(integer, ptype, meaning) {
                    Some((Type::Decimal16, integer, _)) => self.decimal(integer, 38, 0),
                    Some((kind, integer, width)) => {
                        self.primitive(kind, &[&integer.to_le_bytes()[..width]])
                    }
                    None => Err(inexact(value, dtype)),
                }
            }
            (&Scalar::Decimal(unscaled), &Kind::Decimal { precision, scale }) => {
                // A variant's scale is from 0 to 38.
                let zeros = scale.min(0).unsigned_abs();
                let unscaled = i256::from_i128(10)
                    .checked_pow(zeros.into())
                    .and_then(|power| unscaled.checked_mul(power)?.to_i128())
                    .filter(|unscaled| unscaled.unsigned_abs() < 10u128.pow(38) && scale <= 38)
                    .ok_or_else(|| inexact(value, dtype))?;
                self.decimal(unscaled, precision.saturating_add(zeros), scale.max(0) as u8)
            }
            _ => Err(inexact(value, dtype)),
        }
    }

    /// Appends an integer or a decimal, in the width that it has.
    pub(crate) fn exact_number(&mut self, value: Value) -> Result<()> {
        match value {
            Value::Number(LeafType::Decimal(digits, scale), unscaled) => {
                self.decimal(unscaled.into(), digits, scale)
            }
            Value::Number(LeafType::Int(width), integer) => {
                let kind =
                    [Type::Int8, Type::Int16, Type::Int32, Type::Int64][width.ilog2() as usize];
                self.primitive(kind, &[&integer.to_le_bytes()[..width]])
            }
            _ => unreachable!("no other type has several widths"),
        }
    }

    fn decimal(&mut self, unscaled: i128, precision: u8, scale: u8) -> Result<()> {
        let (kind, width) = match precision {
            ..=9 => (Type::Decimal4, 4),
            10..=18 => (Type::Decimal8, 8),
            _ => (Type::Decimal16, 16),
        };
        self.primitive(kind, &[&[scale], &unscaled.to_le_bytes()[..width]])
    }
}

/// The type, value and width that an integer takes in a variant, if one is exact.
fn integer_form(value: i128, ptype: PType, meaning: Meaning) -> Option<(Type, i128, usize)> {
    use TimeUnit::{Days, Microseconds, Nanoseconds};
    let convert = |kind, from: TimeUnit, to: TimeUnit, stored: PType| {
        let (nanos, tick) = (value * i128::from(from.nanoseconds()), i128::from(to.nanoseconds()));
        let (least, greatest) = stored.range();
        let is_exact = nanos % tick == 0 && (least..=greatest).contains(&(nanos / tick));
        is_exact.then_some((kind, nanos / tick, stored.width()))
    };
    match meaning {
        Meaning::Date(unit) => convert(Type::Date, unit, Days, PType::I32),
        Meaning::Time(unit) => convert(Type::Time, unit, Microseconds, PType::I64),
        Meaning::Timestamp(Nanoseconds, Some(_)) => Some((Type::InstantNanos, value, 8)),
        Meaning::Timestamp(Nanoseconds, None) => Some((Type::LocalTimestampNanos, value, 8)),
        Meaning::Timestamp(unit, zone) => {
            let kind = if zone.is_some() { Type::Instant } else { Type::LocalTimestamp };
            convert(kind, unit, Microseconds, PType::I64)
        }
        _ => Some(match ptype {
            PType::I8 => (Type::Int8, value, 1),
            PType::I16 | PType::U8 => (Type::Int16, value, 2),
            PType::I32 | PType::U16 => (Type::Int32, value, 4),
            _ if value <= i64::MAX.into() => (Type::Int64, value, 8),
            _ => (Type::Decimal16, value, 16),
        }),
    }
}
