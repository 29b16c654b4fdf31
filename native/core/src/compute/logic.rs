//! Comparisons and three-valued logic.

use std::cmp::Ordering;

use super::values::{Lanes, Values, bits_where, either, inverse};
use crate::bitmap::Bitmap;
use crate::expr::FloatRules;
use crate::kernel::compare::test_pairs;

/// Whether the order of two values of one class and scale is accepted: less, equal or greater.
pub(super) fn compare<'a>(accepts: [bool; 3], left: &Values, right: &Values) -> Values<'a> {
    let holds = |order: Ordering| accepts[(order as isize + 1) as usize];
    let bits = match (&left.lanes, &right.lanes) {
        (Lanes::Narrow(one, _), Lanes::Narrow(other, _)) => {
            let ([less, equal, greater], mut bits) = (accepts, Bitmap::new());
            test_pairs(one, other, &mut bits, |a, b| {
                (a < b) & less | (a == b) & equal | (a > b) & greater
            });
            bits
        }
        (Lanes::Float(one), Lanes::Float(other)) => {
            bits_where(one.len(), |row| holds(FloatRules::Sql.compare(one[row], other[row])))
        }
        (Lanes::Text(one), Lanes::Text(other)) => {
            bits_where(one.len(), |row| holds(one.get(row).cmp(other.get(row))))
        }
        (one, other) => {
            let (one, other) = (one.wide(), other.wide());
            bits_where(one.len(), |row| holds(one[row].cmp(&other[row])))
        }
    };
    Values::joined(left, right, Lanes::Bits(bits))
}

/// The rows where a boolean is `wanted`, and not null.
pub(super) fn rows_where(values: &Values, wanted: bool) -> Bitmap {
    let mut rows = if wanted { values.lanes.bits().clone() } else { inverse(values.lanes.bits()) };
    values.valid.iter().for_each(|valid| rows.and_at(0, valid));
    rows
}

/// AND if `decisive` is false, and OR if it is true. The right cannot fail where the left decides.
pub(super) fn connect<'a>(decisive: bool, left: &Values, right: &Values) -> Values<'a> {
    let by_left = rows_where(left, decisive);
    let mut decided = rows_where(right, decisive);
    decided.or(&by_left);
    let lanes = Lanes::Bits(if decisive { decided.clone() } else { inverse(&decided) });
    let valid = Bitmap::both(left.valid.as_ref(), right.valid.as_ref()).map(|mut valid| {
        valid.or(&decided);
        valid
    });
    let reached =
        right.failed.as_ref().and_then(|rows| Bitmap::both(Some(rows), Some(&inverse(&by_left))));
    let failed = either(left.failed.as_ref(), reached.as_ref()).filter(|f| f.count_ones() > 0);
    Values { lanes, valid, failed }
}

pub(super) fn is_null<'a>(values: &Values, len: usize) -> Values<'a> {
    let nulls = values.valid.as_ref().map_or_else(|| Bitmap::filled(len, false), inverse);
    Values { lanes: Lanes::Bits(nulls), valid: None, failed: values.failed.clone() }
}
