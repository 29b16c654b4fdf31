//! The rules that values must meet whatever encoding they came from or go to.

use std::ops::Range;

use super::{Column, Data};
use crate::dtype::Kind;
use crate::error::{Result, ensure, error};
use crate::scalar::{largest_decimal, sign_extend};

impl Column {
    /// Checks the rows from `start` on, at every depth: text is UTF-8, decimals fit their precision
    /// and union tags are known. What breaks a rule under a null is blanked instead. Nulls in a
    /// type that is not nullable are not looked for.
    pub fn check(&mut self, start: usize) -> Result<()> {
        let rows = start..self.len();
        let first_child_row = match (&self.data, self.dtype.storage().kind()) {
            (Data::Strings(_), Kind::Utf8) => return self.check_text(rows),
            (Data::Fixed(_), &Kind::Decimal { precision, .. }) => {
                return self.check_decimals(rows, precision);
            }
            (Data::List(list), _) => list.offsets.span(rows).start,
            (Data::FixedList(list), _) => start * list.size,
            (Data::Union(_), _) => self.check_type_ids(rows).map(|()| start)?,
            _ => start,
        };
        let names = self.dtype.fields();
        self.data.children_mut().iter_mut().enumerate().try_for_each(|(index, child)| {
            child.check(first_child_row).map_err(|error| match names {
                Some(fields) => error.within(format_args!("field {:?}", fields[index].name)),
                None => error,
            })
        })
    }

    /// Whether each of these strings is UTF-8, null or not.
    pub(crate) fn is_utf8(&self, rows: Range<usize>) -> bool {
        let strings = self.strings();
        let (bytes, span) = (strings.bytes.bytes(), strings.offsets.span(rows.clone()));
        let starts_character =
            |&offset: &u32| bytes.get(offset as usize).is_none_or(|&byte| byte as i8 >= -0x40);
        bytes[span.clone()].is_ascii()
            || simdutf8::basic::from_utf8(&bytes[span]).is_ok()
                && strings.offsets.as_slice()[rows].iter().all(starts_character)
    }

    fn check_text(&mut self, rows: Range<usize>) -> Result<()> {
        if self.is_utf8(rows.clone()) {
            return Ok(());
        }
        for row in rows {
            if simdutf8::basic::from_utf8(self.strings().get(row)).is_err() {
                ensure!(!self.is_valid(row), Corrupt, "a value is not valid UTF-8");
                let strings = self.strings_mut()?;
                let span = strings.offsets.span(row..row + 1);
                strings.bytes.typed_mut::<u8>()?[span].fill(b' ');
            }
        }
        Ok(())
    }

    fn check_decimals(&mut self, rows: Range<usize>, precision: u8) -> Result<()> {
        let (fixed, largest) = (self.fixed(), largest_decimal(precision));
        let (width, small) = (fixed.width, largest.as_i128());
        let all_fit = match width {
            8 => {
                // Either difference is negative exactly when the value is out of range.
                let largest = small as i64;
                let signs = |signs, &value: &i64| {
                    signs | largest.wrapping_sub(value) | largest.wrapping_add(value)
                };
                fixed.values.typed::<i64>()[rows.clone()].iter().fold(0, signs) >= 0
            }
            16 => fixed.values.typed::<i128>()[rows.clone()]
                .iter()
                .all(|value| value.unsigned_abs() <= small as u128),
            _ => false,
        };
        if all_fit {
            return Ok(());
        }
        for row in rows {
            let bytes = row * width..(row + 1) * width;
            let value = sign_extend(&self.fixed().values.bytes()[bytes.clone()]);
            if !(-largest..=largest).contains(&value) {
                ensure!(
                    !self.is_valid(row),
                    Corrupt,
                    "the unscaled value {value} does not fit {}",
                    self.dtype
                );
                self.fixed_mut()?.values.typed_mut::<u8>()?[bytes].fill(0);
            }
        }
        Ok(())
    }

    pub(crate) fn check_type_ids(&mut self, rows: Range<usize>) -> Result<()> {
        for row in rows {
            let (type_id, known) = (self.union().type_ids.bytes()[row], self.type_ids());
            if !known.contains(&type_id) {
                let blank = known.first().copied().filter(|_| !self.is_valid(row));
                let blank =
                    blank.ok_or_else(|| error!(Corrupt, "unknown union type id {type_id}"))?;
                self.union_mut()?.type_ids.typed_mut::<u8>()?[row] = blank;
            }
        }
        Ok(())
    }
}
