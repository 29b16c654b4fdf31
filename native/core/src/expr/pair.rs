//! Comparing two columns row by row.

use std::cmp::Ordering;

use super::condition::{bytes_at, holds_bytes};
use super::filter::{Comparison, FloatRules};
use super::key;
use super::number::{EXACT_IN_A_DOUBLE, Scale, widen};
use super::predicate::{Operand, clear_nulls, descend};
use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::dtype::{DType, Kind, PType};
use crate::error::Result;
use crate::kernel::with_lane;
use crate::scalar::i256;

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
    pub(crate) fn accepts(self) -> [bool; 3] {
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
        let lanes = fixed.values.typed::<T>().iter();
        lanes.map(|&bits| (Into::<u64>::into(bits) << shift) as i64 >> shift).collect()
    }))
}

/// The keys of a column of integers or decimals times `factor`, unless some may not fit an `i128`.
fn as_wide(column: &Column, factor: i256) -> Option<Vec<i128>> {
    let (fixed, factor) = (column.fixed(), factor.to_i128()?);
    let mut keys: Vec<i128> = match fixed.width {
        32 => return None,
        16 => fixed.values.typed().iter().copied().map(i128::from_le_bytes).collect(),
        _ => match as_longs(column) {
            Some(longs) => longs.into_iter().map(i128::from).collect(),
            None => fixed.values.typed::<u64>().iter().copied().map(i128::from).collect(),
        },
    };
    if factor > 1 {
        // Only one side is scaled, and a product that saturates is beyond any value of the other.
        keys.iter_mut().for_each(|key| *key = key.saturating_mul(factor));
    }
    Some(keys)
}

/// The keys of a column of integers or decimals times `factor`, saturating as in [`as_wide`].
fn as_widest(column: &Column, factor: i256) -> Vec<i256> {
    let keys = match as_wide(column, i256::ONE) {
        Some(keys) => keys.into_iter().map(i256::from).collect(),
        None => {
            Vec::from_iter(column.fixed().values.typed().iter().copied().map(i256::from_le_bytes))
        }
    };
    if factor == i256::ONE {
        return keys;
    }
    let beyond = |key: i256| if key.is_negative() { i256::MIN } else { i256::MAX };
    keys.into_iter().map(|key| key.checked_mul(factor).unwrap_or(beyond(key))).collect()
}

/// The values of a column of floats or of small integers, unless some may not fit an `f64`.
fn as_doubles(column: &Column, scale: Scale) -> Option<Vec<f64>> {
    let longs = as_longs(column)?.into_iter();
    match scale {
        Scale::Float(ptype) => Some(longs.map(|bits| widen(bits, ptype)).collect()),
        Scale::Decimal(0) => {
            let exact =
                |long: i64| (long.unsigned_abs() <= EXACT_IN_A_DOUBLE).then_some(long as f64);
            longs.map(exact).collect()
        }
        _ => None,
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
        if let Some([one, other]) = scales[0].factors_to_match(scales[1]) {
            if one == other
                && let Some((one, other)) = as_longs(left).zip(as_longs(right))
            {
                self.compare_keys(&one, &other, out);
            } else if let Some((one, other)) = as_wide(left, one).zip(as_wide(right, other)) {
                self.compare_keys(&one, &other, out);
            } else {
                self.compare_keys(&as_widest(left, one), &as_widest(right, other), out);
            }
        } else if let Some((one, other)) =
            as_doubles(left, scales[0]).zip(as_doubles(right, scales[1]))
        {
            self.decide(left, out, |row| self.rules.compare(one[row], other[row]));
        } else {
            for row in 0..left.len() {
                let keys = key::of(&left.scalar(row)?).zip(key::of(&right.scalar(row)?));
                let order = keys.map(|(one, other)| {
                    scales[0].number(one).compare(&scales[1].number(other), self.rules)
                });
                out.push(order.is_some_and(|order| self.holds(order)));
            }
        }
        Ok(())
    }

    fn compare_keys<K: Ord>(&self, left: &[K], right: &[K], out: &mut Bitmap) {
        out.extend_with(left.len(), |row| self.holds(left[row].cmp(&right[row])));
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
