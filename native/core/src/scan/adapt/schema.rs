//! The schema that a caller wants rows in, whatever a file stores.

use std::sync::Arc;

use super::constant::Constant;
use crate::dtype::{DType, Field, Kind, PType};
use crate::error::{Result, error};

/// The fields to read a file as. One schema serves every file of a table: each scan finds the
/// fields in its own file, converts their values and fills in the rest.
#[derive(Clone, Debug, Default)]
pub struct ReadSchema {
    /// The fields of each batch.
    pub fields: Vec<ReadField>,
    /// Fields for filters alone. A filter's column is looked up here first and then in `fields`.
    /// Only the parts that a filter names are matched to the file or read.
    pub tested: Vec<ReadField>,
    /// What letter case means in the file's names.
    pub letter_case: LetterCase,
    /// The ids of the file's top-level names, for fields that are found by id.
    pub ids: Vec<FieldId>,
}

/// What letter case means when a field is looked up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LetterCase {
    /// Only the exact name matches.
    #[default]
    Exact,
    /// Another spelling matches if the file lacks the exact one.
    Preferred,
    /// Every spelling matches, so two in one struct are an error.
    Ignored,
}

/// The id of a field that a file may hold, as in an Iceberg name mapping.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldId {
    /// The id.
    pub id: i32,
    /// The names that the field may have in the file.
    pub names: Vec<String>,
    /// The ids of a struct's fields, of a list's `element`, or of a map's `key` and `value`.
    pub nested: Vec<FieldId>,
}

/// One field of a [`ReadSchema`], at any depth.
#[derive(Clone, Debug)]
pub struct ReadField {
    pub(super) name: Arc<str>,
    pub(super) dtype: DType,
    pub(super) origin: Origin,
    /// A struct's or group's fields, a list's element, or a map's key and value.
    pub(super) parts: Vec<ReadField>,
    pub(super) id: Option<i32>,
    /// What a stored field reads as if the file lacks it. With none that is an error.
    pub(super) default: Option<Constant>,
}

/// Where the values of a field come from.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    Stored,
    Constant(Constant),
    Position,
    Inherited { base: i64, adds_position: bool },
    Group,
}

impl ReadField {
    fn new(name: impl Into<Arc<str>>, dtype: DType, origin: Origin) -> Self {
        let default = dtype.is_nullable().then_some(Constant::NULL);
        Self { name: name.into(), dtype, origin, parts: Vec::new(), id: None, default }
    }

    /// The file's field of this name, converted to `dtype`, with nested fields found by name too.
    /// If the file lacks it, it is null, or an error if the type has no null.
    pub fn stored(name: impl Into<Arc<str>>, dtype: DType) -> Self {
        let part = |name: &str, dtype: &DType| Self::stored(name, dtype.clone());
        let parts = match dtype.storage().kind() {
            Kind::Struct(fields) => fields.iter().map(|f| part(&f.name, &f.dtype)).collect(),
            Kind::List(element) | Kind::FixedSizeList(element, _) => vec![part("element", element)],
            Kind::Map { key, value, .. } => vec![part("key", key), part("value", value)],
            _ => Vec::new(),
        };
        Self { parts, ..Self::new(name, dtype, Origin::Stored) }
    }

    /// A stored struct, list or map whose parts have ids, defaults or origins of their own. `kind`
    /// says which it is and whether it is nullable; its own parts are replaced.
    pub fn nested(name: impl Into<Arc<str>>, kind: &DType, parts: Vec<Self>) -> Result<Self> {
        let dtype = |part: &Self| Arc::new(part.dtype.clone());
        let rebuilt = match (kind.kind(), &parts[..]) {
            (Kind::Struct(_), fields) => Kind::Struct(fields.iter().map(Self::field).collect()),
            (Kind::List(_), [element]) => Kind::List(dtype(element)),
            (Kind::Map { .. }, [key, value]) if !key.dtype.is_nullable() => {
                Kind::Map { key: dtype(key), value: dtype(value), keys_sorted: false }
            }
            _ => return Err(error!(InvalidArgument, "{kind} cannot be made of these parts")),
        };
        Ok(Self {
            parts,
            ..Self::new(name, DType::new(rebuilt, kind.is_nullable()), Origin::Stored)
        })
    }

    /// One value for all rows, such as that of a partition.
    pub fn constant(name: impl Into<Arc<str>>, dtype: DType, value: Constant) -> Self {
        Self::new(name, dtype, Origin::Constant(value))
    }

    /// Each row's position in the file, as an `i64`.
    pub fn position(name: impl Into<Arc<str>>) -> Self {
        Self::new(name, DType::primitive(PType::I64, false), Origin::Position)
    }

    /// An `i64`: the stored value where the file has one, and elsewhere `base`, to which the row's
    /// position may be added. Iceberg's row lineage is read so.
    pub fn inherited(name: impl Into<Arc<str>>, base: i64, adds_position: bool) -> Self {
        let origin = Origin::Inherited { base, adds_position };
        Self::new(name, DType::primitive(PType::I64, false), origin)
    }

    /// A struct, never null, that the file does not hold as one. Its stored fields are found beside
    /// the group, not inside it.
    pub fn group(name: impl Into<Arc<str>>, fields: Vec<Self>) -> Self {
        let dtype = DType::structure(fields.iter().map(Self::field), false);
        Self { parts: fields, ..Self::new(name, dtype, Origin::Group) }
    }

    /// Finds the field by this id among [`ReadSchema::ids`], and never by its name.
    #[must_use]
    pub fn with_id(self, id: i32) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Sets what a stored field reads as if the file lacks it. `None` makes that an error.
    #[must_use]
    pub fn with_default(self, default: Option<Constant>) -> Self {
        Self { default, ..self }
    }

    /// The name and the type in a batch.
    pub fn field(&self) -> Field {
        Field::new(self.name.clone(), self.dtype.clone())
    }
}
