//! The dtype of each Arrow type.

use std::sync::Arc;

use arrow_schema::{self as arrow, DataType, Schema};

use super::export_types::number_type;
use super::{FIRST_ROOT_KEY, IS_VORTEX_EXTENSION, JSON, ROOT_IS_COLUMN, UUID, VARIANT};
use crate::dtype::{DType, Extension, Field, Kind, PType, TimeUnit};
use crate::error::{ErrorKind, Result, ensure, error};

/// What becomes of an extension type that is neither Arrow's own nor marked as one of Vortex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ForeignExtensions {
    /// It is its storage.
    #[default]
    AsStorage,
    /// It is a Vortex extension, if its metadata is in hex. No edition holds such a type.
    Kept,
}

/// The root's dtype, and whether the root is the schema's only column.
pub(super) fn root_dtype(schema: &Schema, foreign: ForeignExtensions) -> Result<(DType, bool)> {
    let (key, value) = ROOT_IS_COLUMN;
    let is_column = [key, FIRST_ROOT_KEY]
        .iter()
        .any(|key| schema.metadata.get(key).is_some_and(|found| found == value));
    let mut fields = Place::Table(foreign).fields(schema.fields())?;
    let root = match fields.len() {
        1 if is_column => (fields.remove(0).dtype, true),
        _ => (DType::structure(fields, false), false),
    };
    root.0.validate(true).map_err(|e| e.with_kind(ErrorKind::InvalidArgument))?;
    Ok(root)
}

/// The dtype of a variant's `typed_value`.
pub(super) fn shredded_dtype(typed_value: &arrow::Field) -> Result<DType> {
    Place::Shredded.dtype(typed_value)
}

/// Where a field stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Table(ForeignExtensions),
    /// Within a variant, where sixteen fixed bytes are a UUID even with no tag.
    Shredded,
}

impl Place {
    fn fields<'a>(
        self,
        fields: impl IntoIterator<Item = &'a arrow::FieldRef>,
    ) -> Result<Vec<Field>> {
        let field = |field: &arrow::FieldRef| {
            let name = field.name();
            let dtype = self.dtype(field).map_err(|e| e.within(format_args!("column {name:?}")))?;
            Ok(Field::new(&**name, dtype))
        };
        fields.into_iter().map(field).collect()
    }

    fn dtype(self, field: &arrow::Field) -> Result<DType> {
        let (data_type, nullable) = (value_type(field.data_type()), field.is_nullable());
        let storage = self.storage(data_type, nullable)?;
        let Some(tag) = field.extension_type_name() else { return Ok(storage) };
        let check = |fits: bool| {
            ensure!(fits, InvalidArgument, "{tag} cannot be stored as {data_type}");
            Ok(())
        };
        let metadata = hex::decode(field.extension_type_metadata().unwrap_or_default());
        let is_vortex = tag.starts_with("vortex.")
            || field.metadata().get(IS_VORTEX_EXTENSION.0).is_some()
            || self == Self::Table(ForeignExtensions::Kept)
                && !tag.starts_with("arrow.")
                && !tag.starts_with("geoarrow.");
        Ok(match (tag, metadata) {
            (UUID, _) => {
                check(*data_type == DataType::FixedSizeBinary(16))?;
                Extension::uuid(nullable).into()
            }
            (JSON, _) => {
                check(*storage.kind() == Kind::Utf8)?;
                Extension::json(nullable).into()
            }
            (VARIANT, _) => {
                check(storage.fields().is_some_and(are_variant_parts))?;
                DType::new(Kind::Variant, nullable)
            }
            (_, Ok(metadata)) if is_vortex => {
                Extension { id: tag.into(), storage, metadata }.into()
            }
            _ => storage,
        })
    }

    fn storage(self, data_type: &DataType, nullable: bool) -> Result<DType> {
        let element = |item: &arrow::Field| self.dtype(item).map(Arc::new);
        let extension = |extension: Extension| Kind::Extension(Arc::new(extension));
        let unsupported = || error!(Unsupported, "Vortex has no type for Arrow's {data_type}");
        let kind = match data_type {
            DataType::Null => Kind::Null,
            DataType::Boolean => Kind::Bool,
            &DataType::Decimal32(precision, scale)
            | &DataType::Decimal64(precision, scale)
            | &DataType::Decimal128(precision, scale)
            | &DataType::Decimal256(precision, scale) => Kind::Decimal { precision, scale },
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Kind::Utf8,
            DataType::FixedSizeBinary(16) if self == Self::Shredded => {
                extension(Extension::uuid(nullable))
            }
            DataType::Binary
            | DataType::LargeBinary
            | DataType::BinaryView
            | DataType::FixedSizeBinary(_) => Kind::Binary,
            DataType::Date32 => extension(Extension::date(TimeUnit::Days, nullable)),
            DataType::Date64 => extension(Extension::date(TimeUnit::Milliseconds, nullable)),
            DataType::Time32(unit) | DataType::Time64(unit) => {
                extension(Extension::time(time_unit(*unit), nullable))
            }
            DataType::Timestamp(unit, zone) => {
                extension(Extension::timestamp(time_unit(*unit), zone.as_deref(), nullable))
            }
            DataType::Struct(fields) => Kind::Struct(self.fields(fields)?.into()),
            DataType::List(item)
            | DataType::LargeList(item)
            | DataType::ListView(item)
            | DataType::LargeListView(item) => Kind::List(element(item)?),
            DataType::FixedSizeList(item, size) => {
                Kind::FixedSizeList(element(item)?, (*size).try_into().map_err(|_| unsupported())?)
            }
            DataType::Map(entries, keys_sorted) => {
                let entry = self.dtype(entries)?;
                let Some([key, value]) = entry.fields() else { return Err(unsupported()) };
                let (key, value) = (key.dtype.with_nullable(false), value.dtype.clone());
                Kind::Map { key: key.into(), value: value.into(), keys_sorted: *keys_sorted }
            }
            DataType::Union(fields, _) => Kind::Union {
                variants: self.fields(fields.iter().map(|(_, field)| field))?.into(),
                type_ids: fields.iter().map(|(id, _)| id as u8).collect(),
            },
            _ => Kind::Primitive(ptype(data_type).ok_or_else(unsupported)?),
        };
        Ok(DType::new(kind, nullable))
    }
}

pub(super) fn ptype(data_type: &DataType) -> Option<PType> {
    PType::ALL.into_iter().find(|&ptype| number_type(ptype) == *data_type)
}

/// The type beneath dictionary and run-end encoding.
fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        DataType::RunEndEncoded(_, values) => value_type(values.data_type()),
        _ => data_type,
    }
}

fn are_variant_parts(fields: &[Field]) -> bool {
    let count = |name: &str| fields.iter().filter(|field| *field.name == *name).count();
    let is_known = |field: &Field| match &*field.name {
        "metadata" | "value" => *field.dtype.kind() == Kind::Binary,
        name => name == "typed_value",
    };
    let counts = ["metadata", "value", "typed_value"].map(count);
    matches!(counts, [1, 1, 0 | 1] | [1, 0, 1]) && fields.iter().all(is_known)
}

fn time_unit(unit: arrow::TimeUnit) -> TimeUnit {
    match unit {
        arrow::TimeUnit::Second => TimeUnit::Seconds,
        arrow::TimeUnit::Millisecond => TimeUnit::Milliseconds,
        arrow::TimeUnit::Microsecond => TimeUnit::Microseconds,
        arrow::TimeUnit::Nanosecond => TimeUnit::Nanoseconds,
    }
}
