//! Naming the fields of a struct, and choosing some of them.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::Field;
use crate::error::{Result, ensure, error};

/// A field of a struct. Only a position can reach a field whose name is repeated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldRef {
    /// The field with exactly this name.
    Name(String),
    /// The field at this position.
    Position(usize),
}

impl From<&str> for FieldRef {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<usize> for FieldRef {
    fn from(position: usize) -> Self {
        Self::Position(position)
    }
}

impl FieldRef {
    /// The position of each of `references` among `fields`.
    pub(crate) fn resolve<'a>(
        references: impl IntoIterator<Item = &'a Self>,
        fields: &[Field],
    ) -> Result<Vec<usize>> {
        let positions_by_name = OnceCell::new();
        let index_names = || {
            let mut positions = HashMap::with_capacity(fields.len());
            for (position, field) in fields.iter().enumerate() {
                positions
                    .entry(&*field.name)
                    .and_modify(|only| *only = None)
                    .or_insert(Some(position));
            }
            positions
        };
        let resolve = |reference: &Self| match reference {
            &Self::Position(position) => {
                let count = fields.len();
                ensure!(
                    position < count,
                    InvalidArgument,
                    "no field at position {position} of {count}"
                );
                Ok(position)
            }
            Self::Name(name) => match positions_by_name.get_or_init(index_names).get(&**name) {
                Some(&Some(position)) => Ok(position),
                Some(None) => Err(error!(
                    InvalidArgument,
                    "several fields are named {name:?}; choose by position"
                )),
                None => Err(error!(InvalidArgument, "no field is named {name:?}")),
            },
        };
        references.into_iter().map(resolve).collect()
    }
}

/// The parts of a value to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Projection {
    /// The whole value.
    #[default]
    All,
    /// These fields of a struct, in this order. Given for a list or a map, it applies to the
    /// elements or to the map's values.
    Fields(Vec<(FieldRef, Projection)>),
    /// For a variant: a struct of these fields, in which each name is a path such as `$.tags[0]` or
    /// `$["a.b"]`. A shredded variant decodes only the columns on the paths.
    ///
    /// A field's type is a struct of a nullable variant and, optionally, a nullable boolean, signed
    /// integer, `f32`, `f64`, text, date in days or timestamp in microseconds. The latter takes the
    /// values of its own kind that fit it, and an `f64` other numbers too. The variant takes the
    /// rest. Both are null where the path leads nowhere.
    Paths(Vec<Field>),
}

impl Projection {
    /// The whole of each of these fields.
    pub fn columns(fields: impl IntoIterator<Item = impl Into<FieldRef>>) -> Self {
        Self::Fields(fields.into_iter().map(|field| (field.into(), Self::All)).collect())
    }

    /// One nested field, inside the structs that lead to it.
    pub(crate) fn path(positions: &[usize], leaf: Self) -> Self {
        positions
            .iter()
            .rfold(leaf, |inner, &position| Self::Fields(vec![(position.into(), inner)]))
    }
}
