//! The values without members that a typed column can hold in a variant's place.

use super::{PRIMITIVE, SHORT_STRING, Stored};
use crate::dtype::{DType, Extension, Kind, Meaning, PType, TimeUnit};

/// The most digits of a variant's decimals of 4 and of 8 bytes.
const NARROW_DIGITS: u8 = 9;
const WIDE_DIGITS: u8 = 18;

/// The type of such a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LeafType {
    Bool,
    /// With its width in bytes.
    Int(usize),
    /// With its most digits and its scale.
    Decimal(u8, u8),
    Float,
    Double,
    Text,
    Date,
    Instant,
    LocalTimestamp,
}

impl LeafType {
    /// Where numbers are [shortest](Value::shortest), the column for integers of any width.
    pub(crate) const ANY_INT: Self = Self::Int(8);

    /// The same for decimals of up to this scale. No type of a variant has this many digits.
    pub(crate) fn any_decimal(scale: u8) -> Self {
        Self::Decimal(WIDE_DIGITS - 1, scale.min(WIDE_DIGITS - 1))
    }

    /// Whether this is one of those two.
    pub(crate) fn is_for_any_width(self) -> bool {
        self == Self::ANY_INT
            || matches!(self, Self::Decimal(_, scale) if self == Self::any_decimal(scale))
    }

    pub(crate) fn of(dtype: &DType) -> Option<Self> {
        Some(match *dtype.kind() {
            Kind::Bool => Self::Bool,
            Kind::Primitive(PType::F32) => Self::Float,
            Kind::Primitive(PType::F64) => Self::Double,
            Kind::Primitive(ptype @ (PType::I8 | PType::I16 | PType::I32 | PType::I64)) => {
                Self::Int(ptype.width())
            }
            Kind::Decimal { precision: digits @ ..=WIDE_DIGITS, scale } => {
                Self::Decimal(digits, scale.try_into().ok()?)
            }
            Kind::Utf8 => Self::Text,
            Kind::Extension(ref extension) => match (extension.meaning().ok()?, dtype.ptype()?) {
                (Meaning::Date(TimeUnit::Days), PType::I32) => Self::Date,
                (Meaning::Timestamp(TimeUnit::Microseconds, zone), PType::I64) => {
                    if zone.is_some() { Self::Instant } else { Self::LocalTimestamp }
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The nullable type that holds all values of this kind.
    pub(crate) fn dtype(self) -> DType {
        let timestamp = |zone| Extension::timestamp(TimeUnit::Microseconds, zone, true).into();
        match self {
            Self::Bool => DType::optional(Kind::Bool),
            Self::Int(width) => DType::primitive(
                [PType::I8, PType::I16, PType::I32, PType::I64][width.ilog2() as usize],
                true,
            ),
            Self::Decimal(precision, scale) => {
                DType::optional(Kind::Decimal { precision, scale: scale as i8 })
            }
            Self::Float => DType::primitive(PType::F32, true),
            Self::Double => DType::primitive(PType::F64, true),
            Self::Text => DType::optional(Kind::Utf8),
            Self::Date => Extension::date(TimeUnit::Days, true).into(),
            Self::Instant => timestamp(Some("UTC")),
            Self::LocalTimestamp => timestamp(None),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Value<'a> {
    /// A number, unscaled decimal or count of ticks, or the bits of a boolean or float.
    Number(LeafType, i64),
    /// Valid UTF-8.
    Text(&'a [u8]),
}

impl<'a> Value<'a> {
    /// `None` for a value of any other type, or one that is malformed.
    #[inline]
    pub(crate) fn of(stored: Stored<'a>) -> Option<Self> {
        use LeafType::*;
        let (&header, rest) = stored.bytes.split_first()?;
        let number = |leaf, bytes: &[u8], width: usize| {
            let bits =
                bytes.get(..width)?.iter().rfold(0, |bits, &byte| bits << 8 | i64::from(byte));
            Some(Self::Number(leaf, bits << (64 - 8 * width) >> (64 - 8 * width)))
        };
        let decimal = |digits: u8, width| {
            let (&scale, unscaled) = rest.split_first()?;
            let value =
                number(Decimal(digits, scale), unscaled, width).filter(|_| scale <= digits)?;
            value.converted(value.leaf_type())
        };
        let text = |bytes: &'a [u8]| {
            (bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok())
                .then_some(Self::Text(bytes))
        };
        match (header & 3, header >> 2) {
            (SHORT_STRING, len) => text(rest.get(..len.into())?),
            (PRIMITIVE, id @ (1 | 2)) => Some(Self::Number(Bool, (id == 1).into())),
            (PRIMITIVE, id @ 3..=6) => number(Int(1 << (id - 3)), rest, 1 << (id - 3)),
            (PRIMITIVE, 7) => number(Double, rest, 8),
            (PRIMITIVE, 8) => decimal(NARROW_DIGITS, 4),
            (PRIMITIVE, 9) => decimal(WIDE_DIGITS, 8),
            (PRIMITIVE, 11) => number(Date, rest, 4),
            (PRIMITIVE, 12) => number(Instant, rest, 8),
            (PRIMITIVE, 13) => number(LocalTimestamp, rest, 8),
            (PRIMITIVE, 14) => number(Float, rest, 4),
            (PRIMITIVE, 16) => {
                let (&len, bytes) = rest.split_first_chunk()?;
                text(bytes.get(..u32::from_le_bytes(len) as usize)?)
            }
            _ => None,
        }
    }

    pub(crate) fn leaf_type(self) -> LeafType {
        match self {
            Self::Number(leaf, _) => leaf,
            Self::Text(_) => LeafType::Text,
        }
    }

    /// The form that parsers of JSON give a number: of the least width, and with no zero at the end of
    /// a decimal unless that is its only digit after the point.
    #[inline]
    pub(crate) fn shortest(self) -> Self {
        match self {
            Self::Number(LeafType::Int(_), _) => [1, 2, 4, 8]
                .into_iter()
                .find_map(|width| self.converted(LeafType::Int(width)))
                .unwrap_or(self),
            Self::Number(LeafType::Decimal(_, mut scale), mut unscaled) => {
                while scale > 1 && unscaled % 10 == 0 {
                    (scale, unscaled) = (scale - 1, unscaled / 10);
                }
                let is_narrow = scale <= NARROW_DIGITS
                    && unscaled.unsigned_abs() < 10u64.pow(NARROW_DIGITS.into());
                Self::Number(
                    LeafType::Decimal(if is_narrow { NARROW_DIGITS } else { WIDE_DIGITS }, scale),
                    unscaled,
                )
            }
            _ => self,
        }
    }

    /// What a column of `leaf` holds for this value, if it gives it back with the same type and scale.
    #[inline]
    pub(crate) fn shredded(self, leaf: LeafType, numbers_are_shortest: bool) -> Option<Self> {
        if numbers_are_shortest && leaf.is_for_any_width() {
            self.converted(leaf).filter(|&held| held.shortest() == self)
        } else {
            (self.leaf_type() == leaf).then_some(self)
        }
    }

    /// The same value as one of `wanted`, if that is its type apart from the width or a finer scale.
    #[inline]
    fn converted(self, wanted: LeafType) -> Option<Self> {
        use LeafType::{Decimal, Int};
        match (self, wanted) {
            (Self::Number(Int(_), value), Int(width)) => {
                matches!(value >> (8 * width - 1), 0 | -1).then_some(Self::Number(wanted, value))
            }
            (Self::Number(Decimal(_, own), unscaled), Decimal(digits, scale)) => {
                let unscaled = unscaled.checked_mul(10i64.pow(scale.checked_sub(own)?.into()))?;
                let fits = unscaled.unsigned_abs() < 10u64.pow(digits.into());
                fits.then_some(Self::Number(wanted, unscaled))
            }
            _ => (self.leaf_type() == wanted).then_some(self),
        }
    }

    /// As [`Self::converted`], but other numbers also become the double that is nearest to them.
    #[inline]
    pub(crate) fn read_as(self, wanted: LeafType) -> Option<Self> {
        use LeafType::{Decimal, Double, Float, Int};
        let double = match (self, wanted) {
            (Self::Number(Int(_), value), Double) => value as f64,
            (Self::Number(Float, bits), Double) => f32::from_bits(bits as u32).into(),
            // Both numbers are exact as doubles, so their quotient is rounded only once.
            (Self::Number(Decimal(_, scale), unscaled), Double)
                if unscaled.unsigned_abs() < 1 << 53 =>
            {
                unscaled as f64 / 10i64.checked_pow(scale.into())? as f64
            }
            _ => return self.converted(wanted),
        };
        Some(Self::Number(Double, double.to_bits() as i64))
    }
}
