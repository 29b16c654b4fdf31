//! The running totals of one measure, for all groups.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::expression::Measure;
use super::fold::{Greatest, Least, Sum, fold, fold_exact};
use super::groups::GroupIds;
use super::program::{Class, MOST_DIGITS, class_of, nullable, range_of, scale_of};
use super::values::{Lanes, Text, Values, bits_where, inverse};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, ensure};
use crate::memory::Memory;

/// The digits that a sum of decimals has beyond those of its values.
const SUM_DIGITS: u8 = 10;

/// A dictionary with more entries than this for each row of a batch is not worth tracking.
const ENTRIES_FOR_A_ROW: usize = 32;

pub(super) struct Accumulator {
    totals: Totals,
    /// The nulls of each group, once there has been one. Its other rows are its values.
    nulls: Vec<i64>,
}

enum Totals {
    Count,
    /// With no limit, the sums wrap.
    Sum(Vec<i128>, Option<SumLimit>),
    FloatSum(Vec<f64>),
    Extreme(End, Vec<i128>),
    FloatExtreme(End, Vec<f64>),
    TextExtreme(End, BestStrings),
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Least,
    Greatest,
}

struct SumLimit {
    range: RangeInclusive<i128>,
    /// No sum is further from zero than this.
    reach: u128,
}

impl Accumulator {
    /// An accumulator for `measure` of values of `input`, and the type of its results.
    pub(super) fn new(measure: &Measure, input: &DType) -> Result<(Self, DType)> {
        let extreme = |end| {
            class_of(input).map(|class| match class {
                Class::Exact => Totals::Extreme(end, Vec::new()),
                Class::Float => Totals::FloatExtreme(end, Vec::new()),
                Class::Text => Totals::TextExtreme(end, BestStrings::default()),
            })
        };
        let (totals, dtype) = match measure {
            Measure::Rows | Measure::Count(_) => {
                (Totals::Count, DType::primitive(PType::I64, false))
            }
            Measure::Min(_) => (extreme(End::Least)?, input.clone()),
            Measure::Max(_) => (extreme(End::Greatest)?, input.clone()),
            Measure::WrappingSum(_) => {
                let is_integer = scale_of(input)?.is_some() && input.ptype().is_some();
                ensure!(is_integer, InvalidArgument, "a sum of {input} cannot wrap");
                (Totals::Sum(Vec::new(), None), nullable(PType::I64))
            }
            Measure::Sum(_) if scale_of(input)?.is_none() => {
                (Totals::FloatSum(Vec::new()), nullable(PType::F64))
            }
            Measure::Sum(_) => {
                let dtype = match *input.kind() {
                    Kind::Decimal { precision, scale } => {
                        let precision = MOST_DIGITS.min(precision + SUM_DIGITS);
                        DType::optional(Kind::Decimal { precision, scale })
                    }
                    _ => nullable(PType::I64),
                };
                (
                    Totals::Sum(Vec::new(), Some(SumLimit { range: range_of(&dtype), reach: 0 })),
                    dtype,
                )
            }
        };
        Ok((Self { totals, nulls: Vec::new() }, dtype))
    }

    pub(super) fn bytes(&self) -> usize {
        fn of<T>(totals: &Vec<T>) -> usize {
            totals.capacity() * size_of::<T>()
        }
        of(&self.nulls)
            + match &self.totals {
                Totals::Count => 0,
                Totals::Sum(totals, _) | Totals::Extreme(_, totals) => of(totals),
                Totals::FloatSum(totals) | Totals::FloatExtreme(_, totals) => of(totals),
                Totals::TextExtreme(_, best) => {
                    of(&best.strings)
                        + best.bytes
                        + best.offered.as_ref().map_or(0, |(_, groups)| of(groups))
                }
            }
    }

    /// Starts each new group from the total that changes nothing.
    pub(super) fn grow(&mut self, groups: usize) {
        match &mut self.totals {
            Totals::Count => {}
            Totals::Sum(sums, _) => sums.resize(groups, 0),
            Totals::FloatSum(sums) => sums.resize(groups, 0.0),
            Totals::Extreme(End::Least, best) => best.resize(groups, i128::MAX),
            Totals::Extreme(End::Greatest, best) => best.resize(groups, i128::MIN),
            Totals::FloatExtreme(End::Least, best) => best.resize(groups, f64::NAN),
            Totals::FloatExtreme(End::Greatest, best) => best.resize(groups, f64::NEG_INFINITY),
            Totals::TextExtreme(_, best) => best.strings.resize(groups, None),
        }
    }

    /// Whether every running sum would fit its type. It leaves the totals as they are.
    pub(super) fn can_add(&mut self, ids: &GroupIds, values: &Values) -> bool {
        let Totals::Sum(sums, Some(limit)) = &mut self.totals else { return true };
        let growth = match &values.lanes {
            Lanes::Narrow(values, bounds) => {
                let largest = bounds.min.unsigned_abs().max(bounds.max.unsigned_abs());
                u128::from(largest) * values.len() as u128
            }
            lanes => lanes.wide().iter().fold(0, |all, v| v.unsigned_abs().saturating_add(all)),
        };
        limit.reach = limit.reach.saturating_add(growth);
        if limit.reach <= limit.range.end().unsigned_abs() {
            return true;
        }
        // A sum that wraps around 128 bits lands outside 38 digits too.
        let (wide, valid, mut fits) = (values.lanes.wide(), values.valid.as_ref(), true);
        fold(sums, ids, &wide, valid, |sum, value| {
            fits &= limit.range.contains(&sum.wrapping_add(value));
            sum.wrapping_add(value)
        });
        fold(sums, ids, &wide, valid, i128::wrapping_sub);
        fits
    }

    pub(super) fn add(&mut self, ids: &GroupIds, values: &Values, groups: usize) {
        let valid = values.valid.as_ref();
        if let Some(valid) = valid {
            self.nulls.resize(groups, 0);
            match *ids {
                GroupIds::Same(id) => {
                    self.nulls[id as usize] += (valid.len() - valid.count_ones()) as i64
                }
                _ => inverse(valid).ones().for_each(|row| self.nulls[ids.get(row)] += 1),
            }
        }
        match (&mut self.totals, &values.lanes) {
            (Totals::Count, _) => {}
            (Totals::Sum(sums, _), lanes) => fold_exact::<Sum>(sums, ids, lanes, valid),
            (Totals::Extreme(End::Least, best), lanes) => {
                fold_exact::<Least>(best, ids, lanes, valid)
            }
            (Totals::Extreme(End::Greatest, best), lanes) => {
                fold_exact::<Greatest>(best, ids, lanes, valid)
            }
            (Totals::FloatSum(sums), lanes) => {
                fold(sums, ids, lanes.floats(), valid, |sum, value| sum + value)
            }
            (Totals::FloatExtreme(End::Least, best), lanes) => fold(
                best,
                ids,
                lanes.floats(),
                valid,
                |b, v| if v < b || b.is_nan() { v } else { b },
            ),
            (Totals::FloatExtreme(End::Greatest, best), lanes) => fold(
                best,
                ids,
                lanes.floats(),
                valid,
                |b, v| if v > b || v.is_nan() { v } else { b },
            ),
            (Totals::TextExtreme(end, best), lanes) => best.add(*end, ids, lanes.text(), valid),
        }
    }

    /// Counts rows of the only group that add no value.
    pub(super) fn add_nulls(&mut self, count: usize) {
        self.nulls.resize(1, 0);
        self.nulls[0] += count as i64;
    }

    /// The total of each group, given the groups' numbers of rows.
    pub(super) fn into_values(mut self, rows: &[i64], memory: &Memory) -> Result<Values<'static>> {
        self.grow(rows.len());
        let count = |group: usize| rows[group] - self.nulls.get(group).unwrap_or(&0);
        let lanes = match self.totals {
            Totals::Count => {
                let counts = Vec::from_iter((0..rows.len()).map(count));
                return Ok(Values::new(Lanes::narrow(counts), None));
            }
            Totals::Sum(totals, _) | Totals::Extreme(_, totals) => Lanes::Wide(totals),
            Totals::FloatSum(totals) | Totals::FloatExtreme(_, totals) => {
                Lanes::Float(totals.into())
            }
            Totals::TextExtreme(_, best) => {
                let mut entries = Column::new(&DType::required(Kind::Binary), memory);
                for string in best.strings {
                    entries.strings_mut()?.push(&string.unwrap_or_default())?;
                }
                Lanes::Text(Text::Coded(Arc::new(entries), (0..rows.len() as u32).collect()))
            }
        };
        Ok(Values::new(lanes, Some(bits_where(rows.len(), |group| count(group) > 0))))
    }
}

/// The least or greatest string of each group.
#[derive(Default)]
struct BestStrings {
    strings: Vec<Option<Vec<u8>>>,
    bytes: usize,
    /// A dictionary, and the group that each of its entries was last offered to.
    offered: Option<(Arc<Column>, Vec<u32>)>,
}

impl BestStrings {
    fn add(&mut self, end: End, ids: &GroupIds, text: &Text, valid: Option<&Bitmap>) {
        let Self { strings, bytes, offered } = self;
        let entries = text.entries();
        let mut last_groups = match text {
            Text::Coded(dictionary, _) if entries.len() <= ENTRIES_FOR_A_ROW * text.len() => {
                offered.take_if(|(held, _)| !Arc::ptr_eq(held, dictionary));
                let none = || (dictionary.clone(), vec![u32::MAX; entries.len()]);
                Some(&mut offered.get_or_insert_with(none).1)
            }
            _ => None,
        };
        for row in (0..text.len()).filter(|&row| valid.is_none_or(|valid| valid.get(row))) {
            let (group, entry) = (ids.get(row), text.entry(row));
            if let Some(last) = &mut last_groups
                && std::mem::replace(&mut last[entry], group as u32) == group as u32
            {
                continue;
            }
            let value = entries.get(entry);
            let beats = |held: &[u8]| if end == End::Least { value < held } else { value > held };
            if strings[group].as_deref().is_none_or(beats) {
                let held = strings[group].get_or_insert_default();
                *bytes -= held.capacity();
                value.clone_into(held);
                *bytes += held.capacity();
            }
        }
    }
}
