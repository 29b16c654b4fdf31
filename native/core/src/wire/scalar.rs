//! The protobuf form of a scalar.

use prost::{Message, Oneof};

use super::proto_dtype::ProtoDType;
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, ensure, error};
use crate::limits::MESSAGE_BYTES;
use crate::scalar::{Scalar, f16, largest_decimal, sign_extend};

/// A scalar as a field of another message. It has no dtype of its own.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct ProtoScalar {
    #[prost(oneof = "Member", tags = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12")]
    pub(crate) member: Option<Member>,
}

#[derive(Clone, PartialEq, Oneof)]
pub(crate) enum Member {
    #[prost(int32, tag = "1")]
    Null(i32),
    #[prost(bool, tag = "2")]
    Bool(bool),
    #[prost(sint64, tag = "3")]
    Signed(i64),
    #[prost(uint64, tag = "4")]
    Unsigned(u64),
    #[prost(float, tag = "5")]
    F32(f32),
    #[prost(double, tag = "6")]
    F64(f64),
    #[prost(bytes, tag = "7")]
    Text(Vec<u8>),
    #[prost(bytes, tag = "8")]
    Bytes(Vec<u8>),
    #[prost(message, tag = "9")]
    List(List),
    #[prost(uint64, tag = "10")]
    F16(u64),
    #[prost(message, tag = "11")]
    Variant(Box<Variant>),
    #[prost(message, tag = "12")]
    Union(Box<Union>),
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct List(#[prost(message, repeated, tag = "1")] Vec<ProtoScalar>);

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Variant(
    #[prost(message, required, tag = "1")] ProtoDType,
    #[prost(message, required, tag = "2")] ProtoScalar,
);

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Union(
    #[prost(uint32, tag = "1")] u32,
    #[prost(message, required, tag = "2")] ProtoScalar,
);

/// Parses a whole message as a value of `dtype`.
pub(crate) fn decode(bytes: &[u8], dtype: &DType) -> Result<Scalar> {
    ProtoScalar::parse(bytes)?.to_scalar(dtype)
}

/// The message for a value of `dtype`.
pub(crate) fn encode(scalar: &Scalar, dtype: &DType) -> Result<Vec<u8>> {
    Ok(ProtoScalar::new(scalar, dtype)?.encode_to_vec())
}

/// The dtypes of the `count` members of a list-shaped scalar, if that many fit `dtype`.
fn member_dtypes(dtype: &DType, count: usize) -> Option<Vec<DType>> {
    match dtype.storage().kind() {
        Kind::Struct(fields) => (fields.len() == count)
            .then(|| fields.iter().map(|field| field.dtype.clone()).collect()),
        &Kind::FixedSizeList(_, size) if size as usize != count => None,
        _ => Some(vec![dtype.element()?; count]),
    }
}

fn variant_dtype(dtype: &DType, type_id: u32) -> Option<&DType> {
    let Kind::Union { variants, type_ids } = dtype.storage().kind() else { return None };
    type_ids.iter().position(|&id| u32::from(id) == type_id).map(|index| &variants[index].dtype)
}

impl ProtoScalar {
    /// Parses a whole message, which may have any size only if it is one string.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        const STRING_KEYS: [u8; 2] = [7 << 3 | 2, 8 << 3 | 2];
        let is_string = bytes.split_first().is_some_and(|(key, mut rest)| {
            STRING_KEYS.contains(key)
                && prost::decode_length_delimiter(&mut rest).is_ok_and(|len| len == rest.len())
        });
        if !is_string {
            MESSAGE_BYTES.check(bytes.len())?;
        }
        Ok(Self::decode(bytes)?)
    }

    /// The value, checked against `dtype`.
    pub(crate) fn to_scalar(&self, dtype: &DType) -> Result<Scalar> {
        let mismatch = || error!(Corrupt, "a scalar does not fit its type {dtype}");
        let integer = |value: i128, ptype: PType| {
            let (min, max) = ptype.range();
            let fits = !ptype.is_float() && (min..=max).contains(&value);
            fits.then_some(Scalar::Int(value)).ok_or_else(mismatch)
        };
        Ok(match (self.member.as_ref().ok_or_else(mismatch)?, dtype.storage().kind()) {
            (Member::Null(_), _) if dtype.is_nullable() => Scalar::Null,
            (&Member::Bool(value), Kind::Bool) => Scalar::Bool(value),
            (&Member::F16(bits) | &Member::Unsigned(bits), Kind::Primitive(PType::F16)) => {
                Scalar::F16(f16::from_bits(bits.try_into().map_err(|_| mismatch())?))
            }
            (&Member::F32(value), Kind::Primitive(PType::F32)) => Scalar::F32(value),
            (&Member::F64(value), Kind::Primitive(PType::F64)) => Scalar::F64(value),
            (&Member::Signed(value), &Kind::Primitive(ptype)) => integer(value.into(), ptype)?,
            (&Member::Unsigned(value), &Kind::Primitive(ptype)) => integer(value.into(), ptype)?,
            (Member::Bytes(bytes), &Kind::Decimal { precision, .. })
                if bytes.len().is_power_of_two() && bytes.len() <= 32 =>
            {
                let (value, largest) = (sign_extend(bytes), largest_decimal(precision));
                ensure!(
                    (-largest..=largest).contains(&value),
                    Corrupt,
                    "{value} does not fit {dtype}"
                );
                Scalar::Decimal(value)
            }
            (Member::Text(bytes) | Member::Bytes(bytes), Kind::Utf8) => {
                Scalar::Utf8(String::from_utf8(bytes.clone()).map_err(|_| mismatch())?)
            }
            (Member::Text(bytes) | Member::Bytes(bytes), Kind::Binary) => {
                Scalar::Binary(bytes.clone())
            }
            (Member::List(List(members)), _) => {
                let dtypes = member_dtypes(dtype, members.len()).ok_or_else(mismatch)?;
                let members =
                    members.iter().zip(&dtypes).map(|(member, dtype)| member.to_scalar(dtype));
                Scalar::List(members.collect::<Result<_>>()?)
            }
            (Member::Union(union), _) => {
                let value =
                    union.1.to_scalar(variant_dtype(dtype, union.0).ok_or_else(mismatch)?)?;
                Scalar::Union(union.0 as u8, Box::new(value))
            }
            (Member::Variant(variant), Kind::Variant) => {
                let dtype = variant.0.to_dtype()?;
                crate::variant::from_scalar(&variant.1.to_scalar(&dtype)?, &dtype)?
            }
            _ => return Err(mismatch()),
        })
    }

    /// The message for a value of `dtype`. A variant that is not null has none.
    pub(crate) fn new(scalar: &Scalar, dtype: &DType) -> Result<Self> {
        let mismatch =
            || error!(InvalidArgument, "{scalar:?} cannot be stored as a scalar of {dtype}");
        let member = match scalar {
            Scalar::Null => Member::Null(0),
            &Scalar::Bool(value) => Member::Bool(value),
            &Scalar::Int(value) if dtype.ptype().is_some_and(PType::is_signed) => {
                Member::Signed(value as i64)
            }
            &Scalar::Int(value) => Member::Unsigned(value as u64),
            // Every release reads this member, and only newer ones that of f16.
            Scalar::F16(value) => Member::Unsigned(value.to_bits().into()),
            &Scalar::F32(value) => Member::F32(value),
            &Scalar::F64(value) => Member::F64(value),
            Scalar::Decimal(value) => {
                let &Kind::Decimal { precision, .. } = dtype.storage().kind() else {
                    return Err(mismatch());
                };
                let width = 1 << [2, 4, 9, 18, 38].partition_point(|&digits| digits < precision);
                Member::Bytes(value.to_le_bytes()[..width].to_vec())
            }
            Scalar::Utf8(text) => Member::Text(text.clone().into_bytes()),
            Scalar::Binary(bytes) => Member::Bytes(bytes.clone()),
            Scalar::List(members) => {
                let dtypes = member_dtypes(dtype, members.len()).ok_or_else(mismatch)?;
                let members =
                    members.iter().zip(&dtypes).map(|(member, dtype)| Self::new(member, dtype));
                Member::List(List(members.collect::<Result<_>>()?))
            }
            &Scalar::Union(type_id, ref value) => {
                let dtype = variant_dtype(dtype, type_id.into()).ok_or_else(mismatch)?;
                Member::Union(Box::new(Union(type_id.into(), Self::new(value, dtype)?)))
            }
        };
        Ok(Self { member: Some(member) })
    }
}
