//! Converting between exact numbers: integers, decimals, and counts of time.

use std::ops::RangeInclusive;

use bytemuck::Pod;

use crate::buffer::Buffer;
use crate::column::{Column, Fixed};
use crate::dtype::{DType, Kind, Meaning, PType, TimeUnit};
use crate::error::Result;
use crate::scalar::{i256, largest_decimal, sign_extend};

/// What a temporal type measures.
#[derive(Clone, Copy, PartialEq)]
enum Clock {
    Date,
    Time,
    Instant,
    LocalTimestamp,
    Duration,
}

fn clock(dtype: &DType) -> Option<(Clock, TimeUnit)> {
    let Kind::Extension(extension) = dtype.kind() else { return None };
    match extension.meaning().ok()? {
        Meaning::Date(unit) => Some((Clock::Date, unit)),
        Meaning::Time(unit) => Some((Clock::Time, unit)),
        Meaning::Timestamp(unit, Some(_)) => Some((Clock::Instant, unit)),
        Meaning::Timestamp(unit, None) => Some((Clock::LocalTimestamp, unit)),
        // No edition of the format has durations. Their metadata is that of a time.
        _ if &*extension.id == "vortex.duration" && dtype.ptype() == Some(PType::I64) => {
            Some((Clock::Duration, *TimeUnit::ALL.get(usize::from(*extension.metadata.first()?))?))
        }
        _ => None,
    }
}

/// The unscaled values of an integer or decimal type, and its scale.
fn exact_values(dtype: &DType) -> Option<(RangeInclusive<i256>, i32)> {
    match *dtype.storage().kind() {
        Kind::Primitive(ptype) if !ptype.is_float() => {
            Some((ptype.range().0.into()..=ptype.range().1.into(), 0))
        }
        Kind::Decimal { precision, scale } => {
            Some((-largest_decimal(precision)..=largest_decimal(precision), scale.into()))
        }
        _ => None,
    }
}

/// Divides each stored integer, rounding down, and then multiplies it.
#[derive(Clone, Debug)]
pub(super) struct Rescale {
    divisor: i64,
    factor: i256,
    /// The stored integers that have a result, if not all do. Only counts of time can lack one.
    pub(super) fitting: Option<RangeInclusive<i64>>,
    /// Whether a literal means the same to the stored type as to the wanted one.
    pub(super) keeps_meaning: bool,
}

impl Rescale {
    /// How to read `from` as `to`, if both are exact numbers and that loses nothing but the
    /// fractions of a tick.
    pub(super) fn between(from: &DType, to: &DType) -> Option<Self> {
        use Clock::{Date, Duration, Instant, LocalTimestamp, Time};
        let ((stored, from_scale), (wanted, to_scale)) = (exact_values(from)?, exact_values(to)?);
        let (from_clock, to_clock) = (clock(from), clock(to));
        let units = match (from_clock, to_clock) {
            (None, None) => None,
            (None, Some((Duration, _))) if from.ptype().is_some() => None,
            (None, Some(_)) => return None,
            // As a number, time has one unit whatever the file's is: days or nanoseconds.
            (Some((Date, unit)), None) if to.width() >= Some(4) => Some([unit, TimeUnit::Days]),
            (Some((_, unit)), None) if to.width() >= Some(8) => Some([unit, TimeUnit::Nanoseconds]),
            (Some(_), None) => return None,
            (Some((one, from_unit)), Some((other, to_unit))) => match (one, other) {
                (Instant, LocalTimestamp) | (LocalTimestamp, Instant) | (Time, Duration) => {
                    Some([from_unit, to_unit])
                }
                (Date, LocalTimestamp) if from_unit == TimeUnit::Days => Some([from_unit, to_unit]),
                _ if one == other => Some([from_unit, to_unit]),
                _ => return None,
            },
        };
        let [from_tick, to_tick] = units.map_or([1, 1], |units| units.map(TimeUnit::nanoseconds));
        let digits = i256::from(10).checked_pow(u32::try_from(to_scale - from_scale).ok()?)?;
        let counts_ticks = |clock: Option<(Clock, _)>| clock.is_some_and(|(c, _)| c != Duration);
        let mut rescale = Self {
            divisor: (to_tick / from_tick).max(1),
            factor: digits.checked_mul((from_tick / to_tick).max(1).into())?,
            fitting: None,
            keeps_meaning: from_tick == to_tick
                && counts_ticks(from_clock) == counts_ticks(to_clock),
        };
        let least = rescale.least_reaching(*wanted.start());
        let greatest = rescale.least_reaching(*wanted.end() + i256::ONE) - i256::ONE;
        if least > *stored.start() || greatest < *stored.end() {
            units?;
            let narrow =
                |value: i256| value.clamp(i64::MIN.into(), i64::MAX.into()).as_i128() as i64;
            rescale.fitting = Some(narrow(least)..=narrow(greatest));
        }
        Some(rescale)
    }

    /// The least stored integer whose result is at least `result`.
    pub(super) fn least_reaching(&self, result: i256) -> i256 {
        let rounds_up = result.wrapping_rem(self.factor) > i256::ZERO;
        let quotient = result.wrapping_div(self.factor) + i256::from(i64::from(rounds_up));
        let beyond = if quotient.is_negative() { -i256::MAX } else { i256::MAX };
        quotient.checked_mul(self.divisor.into()).unwrap_or(beyond)
    }

    /// Whether every value keeps its bytes, given that the two types have one width.
    pub(super) fn changes_nothing(&self) -> bool {
        self.divisor == 1 && self.factor == i256::ONE && self.fitting.is_none()
    }

    /// The rows whose values have no result, with those values.
    pub(super) fn misfits(&self, stored: &Column) -> Vec<(usize, i64)> {
        fn outside<T: Pod + Into<i64>>(
            values: &[T],
            fitting: &RangeInclusive<i64>,
        ) -> Vec<(usize, i64)> {
            let (counts, (&least, &greatest)) =
                (values.iter().map(|&value| value.into()), (fitting.start(), fitting.end()));
            if counts.clone().fold(true, |all, count| all & (least <= count) & (count <= greatest))
            {
                return Vec::new();
            }
            counts.enumerate().filter(|(_, count)| !fitting.contains(count)).collect()
        }
        match (&self.fitting, stored.fixed()) {
            (None, _) => Vec::new(),
            (Some(fitting), Fixed { width: 4, values }) => outside::<i32>(values.typed(), fitting),
            (Some(fitting), Fixed { values, .. }) => outside::<i64>(values.typed(), fitting),
        }
    }

    /// Appends the result for each row of `stored`. That of a misfit is arbitrary.
    pub(super) fn apply(&self, stored: &Column, out: &mut Fixed) -> Result<()> {
        let (Fixed { width, values }, divisor) = (stored.fixed(), self.divisor);
        match (stored.dtype().ptype(), width) {
            // Nanoseconds to microseconds is the common case, and a known divisor needs no division.
            (_, 8) if divisor == 1000 => {
                self.multiply(values, out, |n: i64| n.div_euclid(1000).into())
            }
            (_, 8) if divisor > 1 => {
                self.multiply(values, out, |n: i64| n.div_euclid(divisor).into())
            }
            (_, 4) if divisor > 1 => {
                self.multiply(values, out, |n: i32| i64::from(n).div_euclid(divisor).into())
            }
            (Some(PType::U8), _) => self.multiply::<u8>(values, out, i128::from),
            (Some(PType::U16), _) => self.multiply::<u16>(values, out, i128::from),
            (Some(PType::U32), _) => self.multiply::<u32>(values, out, i128::from),
            (Some(PType::U64), _) => self.multiply::<u64>(values, out, i128::from),
            (_, 1) => self.multiply::<i8>(values, out, i128::from),
            (_, 2) => self.multiply::<i16>(values, out, i128::from),
            (_, 4) => self.multiply::<i32>(values, out, i128::from),
            (_, 8) => self.multiply::<i64>(values, out, i128::from),
            (_, 16) => self.multiply::<i128>(values, out, i128::from),
            _ => self.multiply_wide(values.bytes().chunks_exact(*width).map(sign_extend), out),
        }
    }

    /// The products wrap, and are cut to the width of `out`, so each loop works in that width.
    #[inline]
    fn multiply<T: Pod>(
        &self,
        values: &Buffer,
        out: &mut Fixed,
        widen: impl Fn(T) -> i128,
    ) -> Result<()> {
        let (values, factor) =
            (values.typed::<T>().iter().map(|&n| widen(n)), self.factor.as_i128());
        macro_rules! products {
            ($lane:ty) => {{
                let slots = out.values.grow::<$lane>(values.len())?.iter_mut().zip(values);
                slots.for_each(|(slot, value)| {
                    *slot = (value as $lane).wrapping_mul(factor as $lane)
                })
            }};
        }
        match out.width {
            1 => products!(i8),
            2 => products!(i16),
            4 => products!(i32),
            8 => products!(i64),
            16 => products!(i128),
            _ => self.multiply_wide(values.map(i256::from_i128), out)?,
        }
        Ok(())
    }

    fn multiply_wide(
        &self,
        values: impl ExactSizeIterator<Item = i256>,
        out: &mut Fixed,
    ) -> Result<()> {
        let slots = out.values.grow::<[u8; 32]>(values.len())?.iter_mut().zip(values);
        slots.for_each(|(slot, value)| *slot = value.wrapping_mul(self.factor).to_le_bytes());
        Ok(())
    }
}
