//! The Arrow type of each dtype.

use std::sync::Arc;

use arrow_schema::{self as arrow, DataType, Schema, UnionFields, UnionMode};

use super::{
    EXTENSION_METADATA, EXTENSION_NAME, IS_VORTEX_EXTENSION, JSON, ROOT_IS_COLUMN, UUID, VARIANT,
};
use crate::dtype::{DType, Extension, Field, Kind, Meaning, PType, TimeUnit};
use crate::error::{Result, error};

/// The Arrow types that text and bytes become. Neither copies the bytes of plain strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StringLayout {
    /// `Utf8View` and `BinaryView`. The rows of a dictionary all point into one copy of it.
    #[default]
    Views,
    /// `Utf8` and `Binary`, which every Arrow consumer knows.
    Offsets,
}

/// The choices that shape a schema.
#[derive(Clone, Copy, Debug)]
pub(super) struct Types {
    pub(super) strings: StringLayout,
    /// Whether names and zones must fit C strings.
    pub(super) replace_nuls: bool,
}

/// The fields that become a batch's columns, unless the root itself is its one column.
pub(super) fn table_fields(root: &DType) -> Option<&[Field]> {
    match root.kind() {
        Kind::Struct(fields) if !root.is_nullable() => Some(fields),
        _ => None,
    }
}

/// The alternative whose nulls stand for a union's own, since Arrow's unions have no validity.
pub(super) fn null_alternative(variants: &[Field]) -> usize {
    variants.iter().position(|variant| variant.dtype.is_nullable()).unwrap_or(0)
}

impl Types {
    pub(super) fn schema(self, root: &DType) -> Result<Schema> {
        Ok(match table_fields(root) {
            Some(fields) => Schema::new(self.fields(fields)?),
            None => Schema::new_with_metadata(vec![self.field("root", root)?], [ROOT_IS_COLUMN]),
        })
    }

    fn fields(self, fields: &[Field]) -> Result<Vec<arrow::Field>> {
        let field = |Field { name, dtype }: &Field| {
            self.field(name, dtype).map_err(|e| e.within(format_args!("column {name:?}")))
        };
        fields.iter().map(field).collect()
    }

    fn field(self, name: &str, dtype: &DType) -> Result<arrow::Field> {
        let views = self.strings == StringLayout::Views;
        let item = |element: &DType| self.field("item", element).map(Arc::new);
        let mut tag = None;
        let data_type = match dtype.kind() {
            Kind::Null => DataType::Null,
            Kind::Bool => DataType::Boolean,
            &Kind::Primitive(ptype) => number_type(ptype),
            &Kind::Decimal { precision: precision @ ..=38, scale } => {
                DataType::Decimal128(precision, scale)
            }
            &Kind::Decimal { precision, scale } => DataType::Decimal256(precision, scale),
            Kind::Utf8 if views => DataType::Utf8View,
            Kind::Utf8 => DataType::Utf8,
            Kind::Binary if views => DataType::BinaryView,
            Kind::Binary => DataType::Binary,
            Kind::Struct(fields) => DataType::Struct(self.fields(fields)?.into()),
            Kind::List(element) => DataType::List(item(element)?),
            Kind::FixedSizeList(element, size) => {
                let too_long = |_| error!(Unsupported, "{dtype} is too long a list for Arrow");
                DataType::FixedSizeList(item(element)?, i32::try_from(*size).map_err(too_long)?)
            }
            Kind::Map { keys_sorted, .. } => {
                let entry = dtype.element().expect("a map has entries");
                DataType::Map(Arc::new(self.field("entries", &entry)?), *keys_sorted)
            }
            Kind::Union { variants, type_ids } => {
                self.union(variants, type_ids, dtype.is_nullable())?
            }
            Kind::Variant => {
                tag = Some((VARIANT, String::new()));
                let part = |name| Field::new(name, DType::required(Kind::Binary));
                DataType::Struct(self.fields(&[part("metadata"), part("value")])?.into())
            }
            Kind::Extension(extension) => {
                let data_type;
                (data_type, tag) = self.extension(extension)?;
                data_type
            }
        };
        let field = arrow::Field::new(self.text(name), data_type, dtype.is_nullable());
        Ok(match tag {
            Some((id, metadata)) => {
                let mark = (![JSON, UUID, VARIANT].contains(&id)).then_some(IS_VORTEX_EXTENSION);
                let tag = [(EXTENSION_NAME, id), (EXTENSION_METADATA, &*metadata)];
                field.with_metadata(tag.into_iter().chain(mark).collect::<arrow::Metadata>())
            }
            None => field,
        })
    }

    fn union(self, variants: &[Field], type_ids: &[u8], nullable: bool) -> Result<DataType> {
        let mut fields = self.fields(variants)?;
        if let Some(field) = fields.get_mut(null_alternative(variants)).filter(|_| nullable) {
            field.set_nullable(true);
        }
        // Arrow's type ids stop at 127, so a union with a greater one is numbered by position.
        let kept = type_ids.iter().map(|&id| i8::try_from(id).ok()).collect::<Option<Vec<_>>>();
        let ids = kept.or_else(|| (0..fields.len()).map(|id| i8::try_from(id).ok()).collect());
        let ids = ids.ok_or_else(|| {
            error!(
                Unsupported,
                "Arrow's unions have at most 128 alternatives, not {}",
                fields.len()
            )
        })?;
        let fields = UnionFields::try_new(ids, fields);
        Ok(DataType::Union(fields.map_err(|e| error!(InvalidArgument, "{e}"))?, UnionMode::Sparse))
    }

    /// The type, and the name and metadata of its tag if it needs one.
    fn extension(self, extension: &Extension) -> Result<(DataType, Option<(&str, String)>)> {
        let storage = || self.field("", &extension.storage).map(|field| field.data_type().clone());
        Ok(match extension.meaning()? {
            Meaning::Date(TimeUnit::Days) => (DataType::Date32, None),
            Meaning::Date(_) => (DataType::Date64, None),
            Meaning::Time(unit @ (TimeUnit::Seconds | TimeUnit::Milliseconds)) => {
                (DataType::Time32(clock_unit(unit)), None)
            }
            Meaning::Time(unit) => (DataType::Time64(clock_unit(unit)), None),
            Meaning::Timestamp(unit, zone) => {
                (DataType::Timestamp(clock_unit(unit), zone.map(|z| self.text(z).into())), None)
            }
            Meaning::Uuid => (DataType::FixedSizeBinary(16), Some((UUID, String::new()))),
            Meaning::Json => (storage()?, Some((JSON, String::new()))),
            Meaning::Spatial | Meaning::Unknown => {
                (storage()?, Some((&extension.id, hex::encode(&extension.metadata))))
            }
        })
    }

    fn text(self, text: &str) -> String {
        if self.replace_nuls { text.replace('\0', "\u{2400}") } else { text.to_owned() }
    }
}

pub(super) fn number_type(ptype: PType) -> DataType {
    match ptype {
        PType::U8 => DataType::UInt8,
        PType::U16 => DataType::UInt16,
        PType::U32 => DataType::UInt32,
        PType::U64 => DataType::UInt64,
        PType::I8 => DataType::Int8,
        PType::I16 => DataType::Int16,
        PType::I32 => DataType::Int32,
        PType::I64 => DataType::Int64,
        PType::F16 => DataType::Float16,
        PType::F32 => DataType::Float32,
        PType::F64 => DataType::Float64,
    }
}

fn clock_unit(unit: TimeUnit) -> arrow::TimeUnit {
    match unit {
        TimeUnit::Nanoseconds => arrow::TimeUnit::Nanosecond,
        TimeUnit::Microseconds => arrow::TimeUnit::Microsecond,
        TimeUnit::Milliseconds => arrow::TimeUnit::Millisecond,
        TimeUnit::Seconds => arrow::TimeUnit::Second,
        TimeUnit::Days => unreachable!("only a date counts days"),
    }
}
