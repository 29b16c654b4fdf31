//! A column on its way into an encoder.

use std::any::Any;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::cost::NODE_BYTES;
use crate::bitmap::Bitmap;
use crate::column::{Column, Data, Index, Strings};
use crate::dtype::{DType, Kind, PType};
use crate::error::Result;
use crate::kernel::with_lane;
use crate::memory::Memory;

/// The values to encode. Unless the encoding is the type's plain one, some are not null.
///
/// Under a null a string is empty and a number repeats a neighbour, so nulls neither widen the
/// range of the values nor break their runs.
pub struct Input<'a> {
    column: &'a Column,
    dtype: DType,
    validity: Option<Cow<'a, Bitmap>>,
    findings: Rc<RefCell<Vec<Rc<dyn Any>>>>,
    /// The least estimate so far. An encoding that cannot beat it need not work out its own.
    pub(crate) to_beat: Cell<usize>,
}

impl<'a> Input<'a> {
    /// Runs `work` on `column`, or on a copy with what is promised under the nulls.
    pub(super) fn with<T>(column: &Column, work: impl FnOnce(&Input) -> Result<T>) -> Result<T> {
        let tidied = tidy(column)?;
        let column = tidied.as_ref().unwrap_or(column);
        work(&Input::new(column, column.dtype().clone(), Rc::default()))
    }

    fn new(column: &'a Column, dtype: DType, findings: Rc<RefCell<Vec<Rc<dyn Any>>>>) -> Self {
        Self {
            column,
            dtype,
            validity: column.validity(),
            findings,
            to_beat: Cell::new(usize::MAX),
        }
    }

    /// The same values, as a dtype with the same form.
    pub(crate) fn retyped(&self, dtype: DType) -> Self {
        Self::new(self.column, dtype, self.findings.clone())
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

    pub(crate) fn null_count(&self) -> usize {
        self.validity().map_or(0, |valid| valid.len() - valid.count_ones())
    }

    /// About what a validity child takes: a bitmap, or the positions of a few nulls or values.
    pub(crate) fn validity_size(&self) -> usize {
        let Some(valid) = self.validity() else { return 0 };
        let fewer = self.null_count().min(valid.count_ones());
        valid.bytes().len().min(3 * fewer + 4 * NODE_BYTES) + 2 * NODE_BYTES
    }

    pub(crate) fn ptype(&self) -> Option<PType> {
        if let &Kind::Primitive(ptype) = self.dtype.kind() { Some(ptype) } else { None }
    }

    pub(crate) fn integer_ptype(&self) -> Option<PType> {
        self.ptype().filter(|ptype| !ptype.is_float())
    }

    pub(crate) fn strings(&self) -> Option<&'a Strings> {
        match (self.dtype.kind(), self.column.data()) {
            (Kind::Utf8 | Kind::Binary, Data::Strings(strings)) => Some(strings),
            _ => None,
        }
    }

    /// Whether the values are booleans, numbers, decimals or strings.
    pub(crate) fn is_leaf(&self) -> bool {
        use Kind::*;
        matches!(self.dtype.kind(), Bool | Primitive(_) | Decimal { .. } | Utf8 | Binary)
    }

    /// The bytes of a leaf's value.
    #[inline]
    pub(crate) fn bytes(&self, row: usize) -> &'a [u8] {
        match self.column.data() {
            Data::Fixed(fixed) => &fixed.values.bytes()[row * fixed.width..][..fixed.width],
            Data::Strings(strings) => strings.get(row),
            Data::Bool(bits) if bits.get(row) => &[1],
            _ => &[0],
        }
    }

    /// A column of the given rows.
    pub(crate) fn gather<I: Index>(&self, rows: &[I]) -> Result<Column> {
        let mut column = Column::new(&self.dtype, self.memory());
        column.gather(self.column, rows)?;
        Ok(column)
    }

    /// What `find` says of the values, which is worked out once for each type of finding.
    pub(crate) fn finding<T: Any>(&self, find: impl FnOnce() -> T) -> Rc<T> {
        self.known().unwrap_or_else(|| self.note(find()))
    }

    /// A finding that was noted earlier.
    pub(crate) fn known<T: Any>(&self) -> Option<Rc<T>> {
        self.findings.borrow().iter().find_map(|finding| finding.clone().downcast().ok())
    }

    pub(crate) fn note<T: Any>(&self, finding: T) -> Rc<T> {
        let finding = Rc::new(finding);
        self.findings.borrow_mut().push(finding.clone());
        finding
    }
}

/// A copy of `column` as an [`Input`] promises it, unless it already is so.
fn tidy(column: &Column) -> Result<Option<Column>> {
    let (valid, mut tidied) = (column.validity(), column.empty_like());
    let nulls = valid.as_deref().cloned().map(|mut nulls| {
        nulls.invert();
        nulls
    });
    match (column.data(), valid, nulls) {
        (Data::Dictionary(_), ..) => {
            tidied.append(column, 0..column.len())?;
            return Ok(Some(tidy(&tidied)?.unwrap_or(tidied)));
        }
        (Data::Fixed(fixed), Some(valid), Some(nulls)) => {
            tidied.append(column, 0..column.len())?;
            let (values, width) = (&mut tidied.fixed_mut()?.values, fixed.width);
            let Some(first) = valid.ones().next() else {
                values.typed_mut::<u8>()?.fill(0);
                return Ok(Some(tidied));
            };
            let copies = nulls.ones().map(|row| (if row < first { first } else { row - 1 }, row));
            if width <= 8 {
                with_lane!(width, |T| {
                    let values = values.typed_mut::<T>()?;
                    copies.for_each(|(from, to)| values[to] = values[from]);
                });
            } else {
                let bytes = values.typed_mut::<u8>()?;
                copies.for_each(|(from, to)| {
                    bytes.copy_within(from * width..(from + 1) * width, to * width)
                });
            }
        }
        (Data::Strings(strings), Some(valid), Some(nulls))
            if nulls.ones().any(|row| !strings.get(row).is_empty()) =>
        {
            let out = tidied.strings_mut()?;
            for (row, string) in strings.iter().enumerate() {
                out.push(if valid.get(row) { string } else { &[] })?;
            }
            tidied.mask(0, &valid);
        }
        _ => return Ok(None),
    }
    Ok(Some(tidied))
}
