//! The protobuf form of a dtype, which some scalars and array metadata embed.

use std::sync::Arc;

use prost::{Message, Oneof};

use crate::dtype::{DType, Extension, Field, Kind, PType};
use crate::error::{Result, ensure, error};
use crate::limits::DTYPE_DEPTH;

/// A dtype as a field of another message.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct ProtoDType {
    #[prost(oneof = "Member", tags = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13")]
    member: Option<Member>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Member {
    #[prost(message, tag = "1")]
    Null(()),
    #[prost(message, tag = "2")]
    Bool(Plain),
    #[prost(message, tag = "3")]
    Primitive(Primitive),
    #[prost(message, tag = "4")]
    Decimal(Decimal),
    #[prost(message, tag = "5")]
    Utf8(Plain),
    #[prost(message, tag = "6")]
    Binary(Plain),
    #[prost(message, tag = "7")]
    Struct(Struct),
    #[prost(message, tag = "8")]
    List(List),
    #[prost(message, tag = "9")]
    Extension(Ext),
    #[prost(message, tag = "10")]
    FixedSizeList(FixedSizeList),
    #[prost(message, tag = "11")]
    Variant(Plain),
    #[prost(message, tag = "12")]
    Union(Union),
    #[prost(message, tag = "13")]
    Map(Map),
}

type Child = Box<ProtoDType>;

#[derive(Clone, PartialEq, Message)]
struct Plain(#[prost(bool, tag = "1")] bool);

#[derive(Clone, PartialEq, Message)]
struct Primitive(#[prost(uint32, tag = "1")] u32, #[prost(bool, tag = "2")] bool);

#[derive(Clone, PartialEq, Message)]
struct Decimal(
    #[prost(uint32, tag = "1")] u32,
    #[prost(int32, tag = "2")] i32,
    #[prost(bool, tag = "3")] bool,
);

#[derive(Clone, PartialEq, Message)]
struct Struct(
    #[prost(string, repeated, tag = "1")] Vec<String>,
    #[prost(message, repeated, tag = "2")] Vec<ProtoDType>,
    #[prost(bool, tag = "3")] bool,
);

#[derive(Clone, PartialEq, Message)]
struct List(#[prost(message, required, boxed, tag = "1")] Child, #[prost(bool, tag = "2")] bool);

#[derive(Clone, PartialEq, Message)]
struct Ext(
    #[prost(string, tag = "1")] String,
    #[prost(message, required, boxed, tag = "2")] Child,
    #[prost(bytes = "vec", optional, tag = "3")] Option<Vec<u8>>,
);

#[derive(Clone, PartialEq, Message)]
struct FixedSizeList(
    #[prost(message, required, boxed, tag = "1")] Child,
    #[prost(uint32, tag = "2")] u32,
    #[prost(bool, tag = "3")] bool,
);

#[derive(Clone, PartialEq, Message)]
struct Union(
    #[prost(string, repeated, tag = "1")] Vec<String>,
    #[prost(message, repeated, tag = "2")] Vec<ProtoDType>,
    #[prost(int32, repeated, tag = "3")] Vec<i32>,
    #[prost(bool, tag = "4")] bool,
);

#[derive(Clone, PartialEq, Message)]
struct Map(
    #[prost(message, required, boxed, tag = "1")] Child,
    #[prost(message, required, boxed, tag = "2")] Child,
    #[prost(bool, tag = "3")] bool,
    #[prost(bool, tag = "4")] bool,
);

impl ProtoDType {
    /// The dtype, checked. Unknown extensions pass.
    pub(crate) fn to_dtype(&self) -> Result<DType> {
        let dtype = self.convert(1)?;
        dtype.validate(true).map(|()| dtype)
    }

    fn convert(&self, depth: usize) -> Result<DType> {
        fn narrow<T: TryFrom<i64>>(number: impl Into<i64>) -> Result<T> {
            T::try_from(number.into())
                .map_err(|_| error!(Corrupt, "a dtype's parameter is out of range"))
        }
        DTYPE_DEPTH.check(depth)?;
        let child = |dtype: &Self| dtype.convert(depth + 1).map(Arc::new);
        let fields = |names: &[String], dtypes: &[Self]| -> Result<Arc<[Field]>> {
            ensure!(names.len() == dtypes.len(), Corrupt, "field names and types differ in number");
            let field = |(name, dtype): (&String, &Self)| {
                Ok(Field::new(&**name, dtype.convert(depth + 1)?))
            };
            names.iter().zip(dtypes).map(field).collect()
        };
        let (kind, &nullable) = match self.member.as_ref() {
            None => return Err(error!(Corrupt, "a dtype has no kind")),
            Some(Member::Null(())) => (Kind::Null, &true),
            Some(Member::Bool(Plain(nullable))) => (Kind::Bool, nullable),
            Some(Member::Utf8(Plain(nullable))) => (Kind::Utf8, nullable),
            Some(Member::Binary(Plain(nullable))) => (Kind::Binary, nullable),
            Some(Member::Variant(Plain(nullable))) => (Kind::Variant, nullable),
            Some(Member::Primitive(Primitive(ptype, nullable))) => {
                (Kind::Primitive(PType::try_from(*ptype)?), nullable)
            }
            Some(Member::Decimal(Decimal(precision, scale, nullable))) => {
                (Kind::Decimal { precision: narrow(*precision)?, scale: narrow(*scale)? }, nullable)
            }
            Some(Member::Struct(Struct(names, dtypes, nullable))) => {
                (Kind::Struct(fields(names, dtypes)?), nullable)
            }
            Some(Member::List(List(element, nullable))) => (Kind::List(child(element)?), nullable),
            Some(Member::FixedSizeList(FixedSizeList(element, size, nullable))) => {
                (Kind::FixedSizeList(child(element)?, *size), nullable)
            }
            Some(Member::Union(Union(names, dtypes, type_ids, nullable))) => {
                let type_ids = type_ids.iter().map(|&id| narrow(id)).collect::<Result<_>>()?;
                (Kind::Union { variants: fields(names, dtypes)?, type_ids }, nullable)
            }
            Some(Member::Map(Map(key, value, keys_sorted, nullable))) => (
                Kind::Map { key: child(key)?, value: child(value)?, keys_sorted: *keys_sorted },
                nullable,
            ),
            Some(Member::Extension(Ext(id, storage, metadata))) => {
                let (storage, metadata) =
                    (storage.convert(depth + 1)?, metadata.clone().unwrap_or_default());
                return Ok(Extension { id: (**id).into(), storage, metadata }.into());
            }
        };
        Ok(DType::new(kind, nullable))
    }
}

impl From<&DType> for ProtoDType {
    fn from(dtype: &DType) -> Self {
        let nullable = dtype.is_nullable();
        let child = |dtype: &DType| Box::new(Self::from(dtype));
        let split = |fields: &[Field]| -> (Vec<String>, Vec<Self>) {
            fields.iter().map(|field| (field.name.to_string(), Self::from(&field.dtype))).unzip()
        };
        let member = match dtype.kind() {
            Kind::Null => Member::Null(()),
            Kind::Bool => Member::Bool(Plain(nullable)),
            Kind::Utf8 => Member::Utf8(Plain(nullable)),
            Kind::Binary => Member::Binary(Plain(nullable)),
            Kind::Variant => Member::Variant(Plain(nullable)),
            &Kind::Primitive(ptype) => Member::Primitive(Primitive(ptype as u32, nullable)),
            &Kind::Decimal { precision, scale } => {
                Member::Decimal(Decimal(precision.into(), scale.into(), nullable))
            }
            Kind::Struct(fields) => {
                let (names, dtypes) = split(fields);
                Member::Struct(Struct(names, dtypes, nullable))
            }
            Kind::List(element) => Member::List(List(child(element), nullable)),
            Kind::FixedSizeList(element, size) => {
                Member::FixedSizeList(FixedSizeList(child(element), *size, nullable))
            }
            Kind::Union { variants, type_ids } => {
                let (names, dtypes) = split(variants);
                Member::Union(Union(
                    names,
                    dtypes,
                    type_ids.iter().map(|&id| id.into()).collect(),
                    nullable,
                ))
            }
            Kind::Map { key, value, keys_sorted } => {
                Member::Map(Map(child(key), child(value), *keys_sorted, nullable))
            }
            Kind::Extension(extension) => {
                let Extension { id, storage, metadata } = &**extension;
                Member::Extension(Ext(id.to_string(), child(storage), Some(metadata.clone())))
            }
        };
        Self { member: Some(member) }
    }
}
