//! Single values.

pub use arrow_buffer::i256;
pub use half::f16;

use crate::dtype::PType;

/// One value, read in the light of a dtype that is kept elsewhere. An extension's value is that of
/// its storage.
#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    /// The null of any type.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer of any width and sign.
    Int(i128),
    /// A half-precision float.
    F16(f16),
    /// A single-precision float.
    F32(f32),
    /// A double-precision float.
    F64(f64),
    /// The unscaled integer of a decimal.
    Decimal(i256),
    /// Text.
    Utf8(String),
    /// Bytes.
    Binary(Vec<u8>),
    /// The elements of a list, the fields of a struct, the entries of a map, or a variant's
    /// metadata and value in the Parquet Variant encoding.
    List(Vec<Scalar>),
    /// A union's type id and the value of that alternative.
    Union(u8, Box<Scalar>),
}

impl Scalar {
    /// A value of a text column. Only one on its way into a file can hold bytes that are not UTF-8.
    pub(crate) fn text_or_binary(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Binary(error.into_bytes()), Self::Utf8)
    }

    /// The number of type `ptype` whose bytes are the low bytes of `bits`.
    pub fn from_bits(ptype: PType, bits: u64) -> Self {
        let unused = 64 - 8 * ptype.width();
        match ptype {
            PType::F16 => Self::F16(f16::from_bits(bits as u16)),
            PType::F32 => Self::F32(f32::from_bits(bits as u32)),
            PType::F64 => Self::F64(f64::from_bits(bits)),
            _ if ptype.is_signed() => Self::Int(i128::from((bits << unused) as i64 >> unused)),
            _ => Self::Int(i128::from(bits << unused >> unused)),
        }
    }

    /// The bytes of a number or decimal, little-endian and sign-extended.
    pub fn to_le_bytes(&self) -> Option<[u8; 32]> {
        let integer = match *self {
            Self::Int(value) => i256::from_i128(value),
            Self::F16(value) => i256::from_i128(value.to_bits().into()),
            Self::F32(value) => i256::from_i128(value.to_bits().into()),
            Self::F64(value) => i256::from_i128(value.to_bits().into()),
            Self::Decimal(value) => value,
            _ => return None,
        };
        Some(integer.to_le_bytes())
    }
}

/// The signed integer in 1 to 32 little-endian bytes.
pub(crate) fn sign_extend(bytes: &[u8]) -> i256 {
    let negative = bytes.last().is_some_and(|&high| high >= 0x80);
    let mut wide = [if negative { 0xff } else { 0 }; 32];
    wide[..bytes.len()].copy_from_slice(bytes);
    i256::from_le_bytes(wide)
}

/// The greatest unscaled value of a decimal with `precision` digits, at most 76.
pub(crate) fn largest_decimal(precision: u8) -> i256 {
    i256::from_i128(10).wrapping_pow(precision.into()).wrapping_sub(i256::ONE)
}
