//! Tests on the values of one column: all that an encoding ever sees of a filter.

use super::key;
use super::pattern::Pattern;
use crate::bitmap::Bitmap;
use crate::column::{Column, Data, Strings};
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, error};
use crate::kernel::{compare, with_lane};
use crate::range_set::RangeSet;
use crate::scalar::{i256, sign_extend};

/// Which values of a column pass. A null never does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Test {
    /// Every value, of any type.
    NotNull,
    /// Booleans, numbers and decimals with one of these keys. The key of a boolean is 0 or 1, that
    /// of an integer or unscaled decimal its value, and that of a float its place in the IEEE 754
    /// total order, where 0.0 is 0 and −0.0 is −1. The set may reach beyond the type's range.
    Keys(RangeSet<i256>),
    /// Text, bytes and fixed-size lists of bytes in this set.
    Bytes(RangeSet<Vec<u8>>),
    /// Text and bytes for which [`Pattern::matches`] gives this answer.
    Pattern(Pattern, bool),
}

impl Test {
    /// Appends whether each row of `column` passes.
    pub fn apply(&self, column: &Column, out: &mut Bitmap) -> Result<()> {
        let (start, len) = (out.len(), column.len());
        match (self, column.data()) {
            (Self::NotNull, _) | (_, Data::Null(_)) => out.extend_constant(len, true),
            (Self::Keys(keys), Data::Bool(bits)) => {
                let pass = [i256::ZERO, i256::ONE].map(|key| keys.contains(&key));
                out.extend_with(len, |row| pass[usize::from(bits.get(row))]);
            }
            (Self::Keys(keys), Data::Fixed(fixed)) if fixed.width <= 8 => {
                let ranges = key::lane_ranges(keys, column.dtype().ptype().unwrap_or(PType::I64));
                with_lane!(fixed.width, |T| compare::in_ranges(
                    fixed.values.typed::<T>(),
                    &ranges,
                    out
                ));
            }
            (Self::Keys(keys), Data::Fixed(fixed)) => {
                let (bytes, width) = (fixed.values.bytes(), fixed.width);
                out.extend_with(len, |row| {
                    keys.contains(&sign_extend(&bytes[row * width..][..width]))
                });
            }
            (Self::Bytes(set), Data::Strings(strings)) => test_strings(set, strings, out),
            (Self::Bytes(set), Data::FixedList(list)) => {
                let bytes = list.elements.fixed().values.bytes();
                out.extend_with(len, |row| set.contains(&bytes[row * list.size..][..list.size]));
            }
            (Self::Pattern(pattern, wanted), Data::Strings(strings)) => {
                let mut matches = Bitmap::new();
                pattern.test(strings, &mut matches);
                if !wanted {
                    matches.invert();
                }
                out.extend(&matches);
            }
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "the test does not apply to {}",
                    column.dtype()
                ));
            }
        }
        if let Some(valid) = column.validity() {
            out.and_at(start, &valid);
        }
        Ok(())
    }

    /// The test that passes the other values. It is no test for null.
    pub(super) fn opposite(self) -> Self {
        match self {
            Self::NotNull => Self::Keys(RangeSet::empty()),
            Self::Keys(keys) => Self::Keys(keys.complement()),
            Self::Bytes(set) => Self::Bytes(set.complement()),
            Self::Pattern(pattern, wanted) => Self::Pattern(pattern, !wanted),
        }
    }

    /// The answer, if it is the same for every value.
    pub(super) fn as_constant(&self) -> Option<bool> {
        match self {
            Self::NotNull => Some(true),
            Self::Keys(keys) => keys.covers(None, None),
            Self::Bytes(set) => set.covers(Some(&Vec::new()), None),
            Self::Pattern(..) => None,
        }
    }

    /// If this tests bytes for equality: the one value, and `true`. For inequality, `false`.
    pub(crate) fn as_equality(&self) -> Option<(&[u8], bool)> {
        let Self::Bytes(set) = self else { return None };
        single_value(set)
    }
}

/// Whether [`Test::Bytes`] applies to `dtype`.
pub(super) fn holds_bytes(dtype: &DType) -> bool {
    match dtype.storage().kind() {
        Kind::FixedSizeList(element, _) => **element == DType::primitive(PType::U8, false),
        kind => matches!(kind, Kind::Utf8 | Kind::Binary),
    }
}

fn single_value(set: &RangeSet<Vec<u8>>) -> Option<(&[u8], bool)> {
    match set.boundaries() {
        (outside, [value, next]) if next.strip_suffix(&[0]) == Some(value) => {
            Some((value, !outside))
        }
        _ => None,
    }
}

fn test_strings(set: &RangeSet<Vec<u8>>, strings: &Strings, out: &mut Bitmap) {
    let (offsets, bytes) = (strings.offsets.as_slice(), strings.bytes.bytes());
    let string = |row: usize| &bytes[offsets[row] as usize..offsets[row + 1] as usize];
    match single_value(set) {
        Some((value, equal)) => {
            out.extend_with(strings.len(), |row| (string(row) == value) == equal)
        }
        None => out.extend_with(strings.len(), |row| set.contains(string(row))),
    }
}

impl Column {
    /// Appends `passing[code]` for each of these integer codes, and false for each null.
    pub(crate) fn look_up_codes(&mut self, passing: &Bitmap, out: &mut Bitmap) -> Result<()> {
        /// Up to this many runs of passing codes, comparing vectors beats looking up each code.
        const MOST_RUNS: usize = 4;
        self.prepare_codes(passing.len())?;
        let (start, fixed) = (out.len(), self.fixed());
        let mut runs: Vec<std::ops::RangeInclusive<u64>> = Vec::new();
        for code in passing
            .ones()
            .map(|code| code as u64)
            .take_while(|code| code >> 1 >> (8 * fixed.width - 1) == 0)
        {
            match runs.last_mut() {
                Some(run) if *run.end() + 1 == code => *run = *run.start()..=code,
                _ => runs.push(code..=code),
            }
            if runs.len() > MOST_RUNS {
                break;
            }
        }
        with_lane!(fixed.width, |T| {
            let codes = fixed.values.typed::<T>();
            if runs.len() <= MOST_RUNS {
                compare::in_ranges(codes, &runs, out);
            } else {
                compare::test_each(codes, out, |code| passing.get(crate::column::Index::row(code)));
            }
        });
        if let Some(valid) = self.validity() {
            out.and_at(start, &valid);
        }
        Ok(())
    }
}
