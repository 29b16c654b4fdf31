//! Values that are the same in every row: as callers state them, and as columns.

use std::sync::Arc;

use crate::buffer::Buffer;
use crate::column::{Column, Data, Dictionary};
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, error};
use crate::expr::{FloatRules, Literal, keys_equal_to};
use crate::memory::Memory;
use crate::scalar::{Scalar, f16, i256, largest_decimal};

/// A value of any type. It must be exactly a value of its field's type: nothing is rounded.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// A null, or a value that is not nested. A UUID is its 16 bytes.
    Literal(Literal),
    /// A struct's fields, a list's elements, a map's entries, or a variant's metadata and value.
    Parts(Vec<Constant>),
}

impl Constant {
    /// The null of any type.
    pub const NULL: Self = Self::Literal(Literal::Null);

    pub(crate) fn as_value_of(&self, dtype: &DType) -> Result<Scalar> {
        let scalar = self.to_scalar(dtype);
        scalar.ok_or_else(|| error!(InvalidArgument, "{self:?} is not a value of {dtype}"))
    }

    fn to_scalar(&self, dtype: &DType) -> Option<Scalar> {
        let parts = match self {
            Self::Literal(literal) => return literal_to_scalar(literal, dtype),
            Self::Parts(parts) => parts,
        };
        let types = match dtype.storage().kind() {
            Kind::Struct(fields) => fields.iter().map(|field| field.dtype.clone()).collect(),
            Kind::Variant => vec![DType::required(Kind::Binary); 2],
            &Kind::FixedSizeList(_, size) if size as usize != parts.len() => return None,
            _ => vec![dtype.element()?; parts.len()],
        };
        let scalars = parts.iter().zip(&types).map(|(part, dtype)| part.to_scalar(dtype));
        scalars.collect::<Option<_>>().filter(|_| parts.len() == types.len()).map(Scalar::List)
    }
}

fn literal_to_scalar(literal: &Literal, dtype: &DType) -> Option<Scalar> {
    let exact_key = || {
        let keys = keys_equal_to(dtype, literal, FloatRules::TotalOrder)?;
        (!keys.is_empty()).then_some(keys.start)
    };
    match (literal, dtype.storage().kind()) {
        (Literal::Null, _) => dtype.is_nullable().then_some(Scalar::Null),
        (&Literal::Bool(value), Kind::Bool) => Some(Scalar::Bool(value)),
        (Literal::Bytes(bytes), Kind::Utf8 | Kind::Binary) => Some(Scalar::Binary(bytes.clone())),
        (Literal::Bytes(bytes), Kind::FixedSizeList(..)) => {
            let byte = |&byte: &u8| Constant::Literal(Literal::Int(byte.into()));
            Constant::Parts(bytes.iter().map(byte).collect()).to_scalar(dtype)
        }
        (&Literal::Float(value), &Kind::Primitive(ptype)) if ptype.is_float() => {
            let (scalar, kept) = match ptype {
                PType::F16 => (Scalar::F16(f16::from_f64(value)), f16::from_f64(value).into()),
                PType::F32 => (Scalar::F32(value as f32), (value as f32).into()),
                _ => (Scalar::F64(value), value),
            };
            (kept == value || value.is_nan()).then_some(scalar)
        }
        (_, &Kind::Primitive(ptype)) if !ptype.is_float() => {
            let (min, max) = ptype.range();
            exact_key()?.to_i128().filter(|key| (min..=max).contains(key)).map(Scalar::Int)
        }
        (_, &Kind::Decimal { precision, .. }) => {
            let largest: i256 = largest_decimal(precision);
            exact_key().filter(|key| (-largest..=largest).contains(key)).map(Scalar::Decimal)
        }
        _ => None,
    }
}

/// A constant of a known type, ready to be repeated.
pub(super) struct Repeated {
    pub(super) scalar: Scalar,
    /// The value as a column of one row, which is also the dictionary of a string.
    pub(super) row: Arc<Column>,
}

impl Repeated {
    pub(super) fn new(value: &Constant, dtype: &DType, memory: &Memory) -> Result<Self> {
        let scalar = value.as_value_of(dtype)?;
        let mut row = Column::new(dtype, memory);
        row.append_scalar(&scalar, 1)?;
        Ok(Self { scalar, row: Arc::new(row) })
    }

    fn is_coded(&self, keeps_dictionaries: bool) -> bool {
        keeps_dictionaries && matches!(self.scalar, Scalar::Binary(_))
    }

    /// The bytes that each row adds to a batch.
    pub(super) fn row_bytes(&self, keeps_dictionaries: bool) -> usize {
        if self.is_coded(keeps_dictionaries) { size_of::<u32>() } else { self.row.byte_size() }
    }

    /// Makes `out`, which holds nothing but this value, `len` rows long.
    pub(super) fn fill(
        &self,
        out: &mut Column,
        len: usize,
        keeps_dictionaries: bool,
    ) -> Result<()> {
        if out.len() == len {
            return Ok(());
        }
        if self.is_coded(keeps_dictionaries) {
            let mut codes = Buffer::new(out.memory());
            codes.grow::<u32>(len)?.fill(0);
            let data = Data::Dictionary(Dictionary { codes, values: self.row.clone() });
            *out = Column::from_data(out.dtype().clone(), data, out.memory());
            return Ok(());
        }
        out.clear();
        out.append_scalar(&self.scalar, len)
    }
}
