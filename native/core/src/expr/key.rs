//! Keys: one integer order for booleans, integers, decimals and floats.
//!
//! The key of an integer or an unscaled decimal is its value. That of a float is its place in the
//! IEEE 754 total order, counted from 0.0, so −0.0 is −1.

use std::ops::RangeInclusive;

use crate::dtype::PType;
use crate::range_set::RangeSet;
use crate::scalar::{Scalar, i256};

/// Turns a float's sign-extended bits into its key, and back.
#[inline]
pub(crate) fn float_key(bits: i64, ptype: PType) -> i64 {
    if bits < 0 { bits ^ (i64::MAX >> (64 - 8 * ptype.width())) } else { bits }
}

/// The key of the number of `ptype` with these bits. That of a large `u64` does not fit.
#[inline]
pub(crate) fn of_lane(bits: u64, ptype: PType) -> i64 {
    let unused = if ptype.is_unsigned() { 0 } else { 64 - 8 * ptype.width() };
    let extended = (bits << unused) as i64 >> unused;
    if ptype.is_float() { float_key(extended, ptype) } else { extended }
}

/// The key of a scalar, if it has one.
pub(crate) fn of(scalar: &Scalar) -> Option<i256> {
    Some(match *scalar {
        Scalar::Bool(value) => i256::from_i128(value.into()),
        Scalar::Int(value) => value.into(),
        Scalar::Decimal(value) => value,
        Scalar::F16(value) => float_key((value.to_bits() as i16).into(), PType::F16).into(),
        Scalar::F32(value) => float_key((value.to_bits() as i32).into(), PType::F32).into(),
        Scalar::F64(value) => float_key(value.to_bits() as i64, PType::F64).into(),
        _ => return None,
    })
}

/// The keys of a float type that are not NaN.
pub(crate) fn numbers(ptype: PType) -> RangeSet<i256> {
    let infinity: i64 = match ptype {
        PType::F16 => 0x7c00,
        PType::F32 => 0x7f80_0000,
        _ => 0x7ff0 << 48,
    };
    RangeSet::of((-infinity - 1).into()..(infinity + 1).into())
}

/// The bit patterns of `ptype` whose keys are in `keys`, as sorted ranges of unsigned lanes.
pub(crate) fn lane_ranges(keys: &RangeSet<i256>, ptype: PType) -> Vec<RangeInclusive<u64>> {
    let (min, max) = ptype.range();
    let within = |start: i128, end: i128| {
        keys.ranges(start.into()..end.into())
            .map(|range| (range.start.as_i128(), range.end.as_i128() - 1))
    };
    let lane = |key: i128| {
        let bits = if ptype.is_float() { float_key(key as i64, ptype) } else { key as i64 };
        bits as u64 & u64::MAX >> (64 - 8 * ptype.width())
    };
    let lanes = within(0, max + 1).chain(within(min, 0)).map(|(low, high)| (lane(low), lane(high)));
    // Negative floats run backwards.
    let mut ranges: Vec<_> = lanes.map(|(one, other)| one.min(other)..=one.max(other)).collect();
    ranges.sort_by_key(|range| *range.start());
    ranges
}
