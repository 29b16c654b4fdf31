//! Logical types.

mod extension;
mod projection;
mod ptype;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

pub use extension::{Extension, Meaning, TimeUnit};
pub use projection::{FieldRef, Projection};
pub use ptype::PType;

use crate::error::{Result, ensure};

/// A logical type: what values mean, not how they are stored. Clones are cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DType {
    kind: Kind,
    nullable: bool,
}

/// A [`DType`] without its nullability.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Every value is null.
    Null,
    /// True or false.
    Bool,
    /// A fixed-width number.
    Primitive(PType),
    /// An integer times ten to the power of minus `scale`.
    Decimal {
        /// The most digits, from 1 to 76.
        precision: u8,
        /// The digits after the point. It may be negative.
        scale: i8,
    },
    /// Text.
    Utf8,
    /// Bytes.
    Binary,
    /// Named fields. Names may be blank or repeat.
    Struct(Arc<[Field]>),
    /// Any number of elements.
    List(Arc<DType>),
    /// The same number of elements in every row.
    FixedSizeList(Arc<DType>, u32),
    /// A list of key and value pairs.
    Map {
        /// The type of the keys, which is not nullable.
        key: Arc<DType>,
        /// The type of the values.
        value: Arc<DType>,
        /// Whether each row's keys are in order.
        keys_sorted: bool,
    },
    /// One of several types in each row.
    Union {
        /// The alternatives.
        variants: Arc<[Field]>,
        /// The tag that stands for each alternative.
        type_ids: Arc<[u8]>,
    },
    /// A self-describing value.
    Variant,
    /// A meaning given to a storage type.
    Extension(Arc<Extension>),
}

/// A member of a struct or a union.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The name, which may be any text.
    pub name: Arc<str>,
    /// The type.
    pub dtype: DType,
}

impl Field {
    /// A field called `name`.
    pub fn new(name: impl Into<Arc<str>>, dtype: DType) -> Self {
        Self { name: name.into(), dtype }
    }
}

impl DType {
    /// A type of `kind`. Null is always nullable, and an extension passes the flag to its storage.
    pub fn new(kind: Kind, nullable: bool) -> Self {
        match kind {
            Kind::Null => Self { kind, nullable: true },
            Kind::Extension(extension) if extension.storage.nullable != nullable => {
                let storage = extension.storage.with_nullable(nullable);
                Extension { storage, ..Arc::unwrap_or_clone(extension) }.into()
            }
            kind => Self { kind, nullable },
        }
    }

    /// A type of `kind` with no nulls.
    pub fn required(kind: Kind) -> Self {
        Self::new(kind, false)
    }

    /// A type of `kind` that may hold nulls.
    pub fn optional(kind: Kind) -> Self {
        Self::new(kind, true)
    }

    /// A number type.
    pub fn primitive(ptype: PType, nullable: bool) -> Self {
        Self::new(Kind::Primitive(ptype), nullable)
    }

    /// A struct type.
    pub fn structure(fields: impl IntoIterator<Item = Field>, nullable: bool) -> Self {
        Self::new(Kind::Struct(fields.into_iter().collect()), nullable)
    }

    /// The type without its nullability.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// Whether a value may be null.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    /// The same type with another nullability.
    #[must_use]
    pub fn with_nullable(&self, nullable: bool) -> Self {
        Self::new(self.kind.clone(), nullable)
    }

    /// The type beneath any extensions.
    pub fn storage(&self) -> &Self {
        match &self.kind {
            Kind::Extension(extension) => extension.storage.storage(),
            _ => self,
        }
    }

    /// The number type of the storage, if it is one.
    pub fn ptype(&self) -> Option<PType> {
        match self.storage().kind {
            Kind::Primitive(ptype) => Some(ptype),
            _ => None,
        }
    }

    /// The fields of the storage, if it is a struct.
    pub fn fields(&self) -> Option<&[Field]> {
        match &self.storage().kind {
            Kind::Struct(fields) => Some(fields),
            _ => None,
        }
    }

    /// The element type of the storage, if it is a list of either kind. A map's elements are
    /// structs of a key and a value.
    pub fn element(&self) -> Option<Self> {
        match &self.storage().kind {
            Kind::List(element) | Kind::FixedSizeList(element, _) => Some(Self::clone(element)),
            Kind::Map { key, value, .. } => {
                let entry =
                    [Field::new("key", Self::clone(key)), Field::new("value", Self::clone(value))];
                Some(Self::structure(entry, false))
            }
            _ => None,
        }
    }

    /// The bytes of one decoded value, for numbers and decimals. A decimal takes 8 bytes up to 18
    /// digits, 16 up to 38 and 32 beyond.
    pub fn width(&self) -> Option<usize> {
        match self.storage().kind {
            Kind::Primitive(ptype) => Some(ptype.width()),
            Kind::Decimal { precision: ..=18, .. } => Some(8),
            Kind::Decimal { precision: ..=38, .. } => Some(16),
            Kind::Decimal { .. } => Some(32),
            _ => None,
        }
    }

    /// Checks the format's rules at every depth. An extension that Gyre does not know passes only
    /// with `allow_unknown`.
    pub fn validate(&self, allow_unknown: bool) -> Result<()> {
        let check_fields = |fields: &[Field]| {
            fields.iter().try_for_each(|Field { name, dtype }| {
                dtype.validate(allow_unknown).map_err(|e| e.within(format_args!("column {name:?}")))
            })
        };
        match &self.kind {
            &Kind::Decimal { precision, scale } => {
                let fits = (1..=76).contains(&precision) && scale <= precision as i8;
                ensure!(fits, Corrupt, "{self} is not a valid decimal type");
                Ok(())
            }
            Kind::Struct(fields) => check_fields(fields),
            Kind::List(element) | Kind::FixedSizeList(element, _) => {
                element.validate(allow_unknown)
            }
            Kind::Map { key, value, .. } => {
                ensure!(!key.nullable, Corrupt, "a map's keys cannot be nullable");
                key.validate(allow_unknown)?;
                value.validate(allow_unknown)
            }
            Kind::Union { variants, type_ids } => {
                let names: HashSet<_> = variants.iter().map(|variant| &variant.name).collect();
                let tags: HashSet<_> = type_ids.iter().collect();
                let distinct = [names.len(), tags.len(), type_ids.len()] == [variants.len(); 3];
                ensure!(
                    distinct && !tags.is_empty(),
                    Corrupt,
                    "a union needs distinct names and type ids"
                );
                check_fields(variants)
            }
            Kind::Extension(extension) => {
                let known = extension.meaning()? != Meaning::Unknown;
                ensure!(
                    known || allow_unknown,
                    Unsupported,
                    "unknown extension type {:?}; allow unknown types to read it as its storage",
                    extension.id
                );
                extension.storage.validate(allow_unknown)
            }
            _ => Ok(()),
        }
    }
}

impl From<Extension> for DType {
    fn from(extension: Extension) -> Self {
        Self { nullable: extension.storage.nullable, kind: Kind::Extension(Arc::new(extension)) }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |fields: &[Field]| {
            let show = |field: &Field| format!("{}: {}", field.name.escape_debug(), field.dtype);
            fields.iter().map(show).collect::<Vec<_>>().join(", ")
        };
        match &self.kind {
            Kind::Null => return f.write_str("null"),
            Kind::Bool => f.write_str("bool"),
            Kind::Primitive(ptype) => write!(f, "{ptype}"),
            Kind::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Kind::Utf8 => f.write_str("utf8"),
            Kind::Binary => f.write_str("binary"),
            Kind::Struct(fields) => write!(f, "struct<{}>", list(fields)),
            Kind::List(element) => write!(f, "list<{element}>"),
            Kind::FixedSizeList(element, size) => write!(f, "list<{element}; {size}>"),
            Kind::Map { key, value, .. } => write!(f, "map<{key}, {value}>"),
            Kind::Union { variants, .. } => write!(f, "union<{}>", list(variants)),
            Kind::Variant => f.write_str("variant"),
            Kind::Extension(extension) => write!(f, "{extension}"),
        }?;
        f.write_str(if self.nullable { "?" } else { "" })
    }
}
