//! Comparing two columns row by row.

use std::cmp::Ordering;

use super::condition::holds_bytes;
use super::filter::{Comparison, FloatRules};
use super::key;
use super::number::{Scale, widen};
use super::predicate::{Operand, clear_nulls, descend};
use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::dtype::{DType, Kind, PType};
use crate::error::Result;
use crate::kernel::with_lane;

/// A comparison of two columns, which is not true where either is null.
#[derive(Debug)]
pub(crate) struct Pair {
    pub(crate) operands: [Operand; 2],
    /// Whether it is true when the left value is less, equal and greater.
    pub(super) accepts: [bool; 3],
    pub(super) rules: FloatRules,
}

impl Comparison {
    /// Whether it holds between values of which the left is less, equal and greater.
    pub(super) fn accepts(self) -> [bool; 3] {
        match self {
            Self::Equal | Self::NullSafeEqual => [false, true, false],
            Self::NotEqual => [true, false, true],
            Self::Less => [true, false, false],
            Self::LessOrEqual => [true, true, false],
            Self::Greater => [false, false, true],
            Self::GreaterOrEqual => [false, true, true],
        }
    }
}

pub(super) fn are_comparable(left: &DType, right: &DType) -> bool {
    let is_ticks = |scale| matches!(scale, Scale::Ticks(_));
    Scale::of(left)
        .zip(Scale::of(right))
        .is_some_and(|(left, right)| is_ticks(left) == is_ticks(right))
        || holds_bytes(left) && holds_bytes(right)
        || [left, right].iter().all(|dtype| *dtype.storage().kind() == Kind::Bool)
}

/// The sign-extended bits of a column of numbers, unless some may not fit an `i64`.
fn as_longs(column: &Column) -> Option<Vec<i64>> {
    let (fixed, ptype) = (column.fixed(), column.dtype().ptype());
    let unused = 64usize.checked_sub(8 * fixed.width).filter(|_| ptype != Some(PType::U64))?;
    let shift = if ptype.is_some_and(PType::is_unsigned) { 0 } else { unused };
    Some(with_lane!(fixed.width, |T| {
        fixed
            .values
            .typed::<T>()
            .iter()
            .map(|&bits| (Into::<u64>::into(bits) << shift) as i64 >> shift)
            .collect()
    }))
}

fn bytes_at(column: &Column, row: usize) -> &[u8] {
    match column.data() {
        Data::FixedList(list) => {
            &list.elements.fixed().values.bytes()[row * list.size..][..list.size]
        }
        _ => column.strings().get(row),
    }
}

impl Pair {
    /// Appends the answer for each row of two columns decoded in the shapes of the operands.
    pub(crate) fn apply(&self, decoded: [&Column; 2], out: &mut Bitmap) -> Result<()> {
        let start = out.len();
        let [(left, above_left), (right, above_right)] =
            [0, 1].map(|side| descend(decoded[side], &self.operands[side].path));
        match (left.data(), right.data()) {
            (Data::Bool(one), Data::Bool(other)) => {
                self.decide(left, out, |row| one.get(row).cmp(&other.get(row)))
            }
            (Data::Fixed(_), _) => self.compare_numbers(left, right, out)?,
            _ => self.decide(left, out, |row| bytes_at(left, row).cmp(bytes_at(right, row))),
        }
        clear_nulls(&[vec![left, right], above_left, above_right].concat(), start, out);
        Ok(())
    }

    fn compare_numbers(&self, left: &Column, right: &Column, out: &mut Bitmap) -> Result<()> {
        let scales =
            [left, right].map(|column| Scale::of(column.dtype()).expect("numbers have a scale"));
        match (scales, as_longs(left).zip(as_longs(right))) {
            ([Scale::Float(one_type), Scale::Float(other_type)], Some((one, other))) => {
                self.decide(left, out, |row| {
                    self.rules.compare(widen(one[row], one_type), widen(other[row], other_type))
                });
            }
            (_, Some((one, other))) if scales[0] == scales[1] => {
                self.decide(left, out, |row| one[row].cmp(&other[row]))
            }
            _ => {
                for row in 0..left.len() {
                    let keys = key::of(&left.scalar(row)?).zip(key::of(&right.scalar(row)?));
                    let order = keys.map(|(one, other)| {
                        scales[0].number(one).compare(&scales[1].number(other), self.rules)
                    });
                    out.push(order.is_some_and(|order| self.holds(order)));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn holds(&self, order: Ordering) -> bool {
        self.accepts[(order as isize + 1) as usize]
    }

    #[inline]
    fn decide(&self, column: &Column, out: &mut Bitmap, order: impl Fn(usize) -> Ordering) {
        out.extend_with(column.len(), |row| self.holds(order(row)));
    }
}
