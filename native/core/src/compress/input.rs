//! A column on its way into an encoder.

use std::borrow::Cow;

use crate::bitmap::Bitmap;
use crate::column::{Column, Data, Strings};
use crate::dtype::{DType, Kind, PType};
use crate::memory::Memory;

/// The values to encode.
pub struct Input<'a> {
    column: &'a Column,
    dtype: DType,
    validity: Option<Cow<'a, Bitmap>>,
}

impl<'a> Input<'a> {
    pub(crate) fn new(column: &'a Column) -> Self {
        Self { column, dtype: column.dtype().clone(), validity: column.validity() }
    }

    /// The same values, as a dtype with the same form.
    pub(crate) fn retyped(&self, dtype: DType) -> Self {
        Self { dtype, ..Self::new(self.column) }
    }

    /// The values.
    pub fn column(&self) -> &'a Column {
        self.column
    }

    /// The type to store them as. Beneath an extension it is the storage type, unlike the column's.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    pub(crate) fn len(&self) -> usize {
        self.column.len()
    }

    pub(crate) fn memory(&self) -> &'a Memory {
        self.column.memory()
    }

    pub(crate) fn validity(&self) -> Option<&Bitmap> {
        self.validity.as_deref()
    }

    pub(crate) fn validity_size(&self) -> usize {
        self.validity().map_or(0, |valid| valid.bytes().len())
    }

    pub(crate) fn ptype(&self) -> Option<PType> {
        if let &Kind::Primitive(ptype) = self.dtype.kind() { Some(ptype) } else { None }
    }

    pub(crate) fn strings(&self) -> Option<&'a Strings> {
        match (self.dtype.kind(), self.column.data()) {
            (Kind::Utf8 | Kind::Binary, Data::Strings(strings)) => Some(strings),
            _ => None,
        }
    }
}
