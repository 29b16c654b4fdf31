//! The primitive number types.

use std::fmt;

use crate::error::{Error, Result, error};

/// A fixed-width number type. The discriminants are those of the file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum PType {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl PType {
    /// Every type, in the order of its number in the file format.
    pub const ALL: [Self; 11] = {
        use PType::*;
        [U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64]
    };

    /// The width in bytes.
    pub const fn width(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer type.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is an unsigned integer type.
    pub const fn is_unsigned(self) -> bool {
        !self.is_float() && !self.is_signed()
    }

    /// The unsigned integer type of the same width.
    pub const fn unsigned(self) -> Self {
        Self::ALL[self.width().ilog2() as usize]
    }

    /// The signed integer type of the same width.
    pub const fn signed(self) -> Self {
        Self::ALL[self.width().ilog2() as usize + 4]
    }

    /// The least and greatest value of an integer type.
    pub const fn range(self) -> (i128, i128) {
        let count = 1i128 << (self.width() * 8);
        if self.is_unsigned() { (0, count - 1) } else { (-count / 2, count / 2 - 1) }
    }
}

impl TryFrom<u32> for PType {
    type Error = Error;

    fn try_from(number: u32) -> Result<Self> {
        let ptype = Self::ALL.get(number as usize);
        ptype.copied().ok_or_else(|| error!(Corrupt, "{number} is not a primitive type"))
    }
}

impl fmt::Display for PType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
