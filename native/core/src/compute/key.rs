//! The distinct values of one grouping key.

use std::sync::Arc;

use super::numbering::{Memo, Numbering, Store, numbers_by_runs};
use super::program::{Class, class_of, range_of};
use super::values::{Bounds, Lanes, Text, Values, bits_where};
use crate::column::Column;
use crate::dtype::{DType, Kind};
use crate::error::Result;
use crate::memory::Memory;

/// A memo is made for a batch if it needs no more slots for each row than this.
const SLOTS_FOR_A_ROW: usize = 32;

pub(super) struct Key {
    distinct: Distinct,
    /// Its first slot is the null's.
    memo: Memo,
    covered: Covered,
}

enum Distinct {
    Narrow(Numbering<Vec<i64>>),
    Wide(Numbering<Vec<i128>>),
    /// By their bits.
    Float(Numbering<Vec<u64>>),
    Text(Box<Numbering<Column>>),
}

/// What the other slots of the memo stand for.
enum Covered {
    Nothing,
    Integers(Bounds),
    Codes(Arc<Column>),
}

impl Key {
    pub(super) fn new(dtype: &DType, memory: &Memory) -> Result<Self> {
        let distinct = match class_of(dtype)? {
            Class::Exact if *range_of(dtype).end() > i64::MAX.into() => {
                Distinct::Wide(Numbering::new(Vec::new()))
            }
            Class::Exact => Distinct::Narrow(Numbering::new(Vec::new())),
            Class::Float => Distinct::Float(Numbering::new(Vec::new())),
            Class::Text => {
                let strings = Column::new(&DType::required(Kind::Binary), memory);
                Distinct::Text(Box::new(Numbering::new(strings)))
            }
        };
        Ok(Self { distinct, memo: Memo::default(), covered: Covered::Nothing })
    }

    pub(super) fn count(&self) -> usize {
        match &self.distinct {
            Distinct::Narrow(numbering) => numbering.values.count(),
            Distinct::Wide(numbering) => numbering.values.count(),
            Distinct::Float(numbering) => numbering.values.count(),
            Distinct::Text(numbering) => numbering.values.count(),
        }
    }

    pub(super) fn uncounted_bytes(&self) -> usize {
        self.memo.bytes()
            + match &self.distinct {
                Distinct::Narrow(numbering) => numbering.uncounted_bytes(),
                Distinct::Wide(numbering) => numbering.uncounted_bytes(),
                Distinct::Float(numbering) => numbering.uncounted_bytes(),
                Distinct::Text(numbering) => numbering.uncounted_bytes(),
            }
    }

    pub(super) fn string_bytes(&self) -> usize {
        let Distinct::Text(numbering) = &self.distinct else { return 0 };
        numbering.values.byte_size()
    }

    /// The number of each row's value.
    pub(super) fn numbers(&mut self, values: &Values, len: usize) -> Result<Vec<u32>> {
        let is_wide = matches!(self.distinct, Distinct::Wide(_));
        let first = if is_wide { None } else { self.cover(&values.lanes, len) };
        let Self { distinct, memo, .. } = self;
        let is_valid = |row| values.is_valid(row);
        match (distinct, &values.lanes, first) {
            (Distinct::Narrow(numbering), Lanes::Narrow(integers, _), Some(first)) => {
                let slots = integers.iter().map(|value| value.wrapping_sub(first) as usize + 1);
                memoized(memo, slots, values, |r| numbering.number_if(is_valid(r), &integers[r]))
            }
            (Distinct::Text(numbering), Lanes::Text(text @ Text::Coded(_, codes)), Some(_)) => {
                let slots = codes.iter().map(|&code| code as usize + 1);
                memoized(memo, slots, values, |row| {
                    numbering.number_if(is_valid(row), text.get(row))
                })
            }
            (Distinct::Narrow(numbering), Lanes::Narrow(integers, _), None) => {
                hashed(numbering, integers.iter(), values)
            }
            (Distinct::Wide(numbering), lanes, _) => hashed(numbering, lanes.wide().iter(), values),
            (Distinct::Float(numbering), lanes, _) => {
                // Adding zero turns -0.0 into 0.0.
                let normal = |&v: &f64| if v.is_nan() { f64::NAN } else { v + 0.0 }.to_bits();
                let bits: Vec<u64> = lanes.floats().iter().map(normal).collect();
                hashed(numbering, bits.iter(), values)
            }
            (Distinct::Text(numbering), lanes, _) => {
                hashed(numbering, (0..len).map(|row| lanes.text().get(row)), values)
            }
            _ => unreachable!("the types were checked"),
        }
    }

    /// Fits the memo to `lanes` if that pays, and returns the integer or code of its second slot.
    fn cover(&mut self, lanes: &Lanes, len: usize) -> Option<i64> {
        let most = Memo::MOST_SLOTS.min(SLOTS_FOR_A_ROW * len) as u64;
        let (covered, first, slots) = match (lanes, &self.covered) {
            (Lanes::Narrow(_, batch), Covered::Integers(held))
                if held.min <= batch.min && batch.max <= held.max =>
            {
                return Some(held.min);
            }
            (Lanes::Text(Text::Coded(entries, _)), Covered::Codes(held))
                if Arc::ptr_eq(entries, held) =>
            {
                return Some(0);
            }
            (Lanes::Narrow(_, batch), _) if batch.span() <= most => {
                // Later batches of the same data reach a little further.
                let margin = batch.span() as i64 / 4 + 1;
                let (min, max) =
                    (batch.min.saturating_sub(margin), batch.max.saturating_add(margin));
                let wider = Bounds { min, max };
                (Covered::Integers(wider), min, wider.span() as usize)
            }
            (Lanes::Text(Text::Coded(entries, _)), _) if entries.len() as u64 <= most => {
                (Covered::Codes(entries.clone()), 0, entries.len())
            }
            _ => return None,
        };
        self.covered = covered;
        self.memo.forget();
        self.memo.resize(slots + 1);
        Some(first)
    }

    /// The values, each at its number.
    pub(super) fn into_values(self) -> Values<'static> {
        let count = self.count();
        let (lanes, null) = match self.distinct {
            Distinct::Narrow(Numbering { values, null, .. }) => (Lanes::narrow(values), null),
            Distinct::Wide(Numbering { values, null, .. }) => (Lanes::Wide(values), null),
            Distinct::Float(Numbering { values, null, .. }) => {
                (Lanes::Float(values.into_iter().map(f64::from_bits).collect()), null)
            }
            Distinct::Text(numbering) => {
                let codes = (0..count as u32).collect();
                (Lanes::Text(Text::Coded(Arc::new(numbering.values), codes)), numbering.null)
            }
        };
        Values::new(lanes, null.map(|null| bits_where(count, |number| number != null as usize)))
    }
}

#[inline]
fn memoized(
    memo: &mut Memo,
    slots: impl ExactSizeIterator<Item = usize>,
    values: &Values,
    look_up: impl FnMut(usize) -> Result<u32>,
) -> Result<Vec<u32>> {
    match &values.valid {
        None => memo.numbers(slots, look_up),
        Some(valid) => memo
            .numbers(slots.enumerate().map(|(r, slot)| slot * usize::from(valid.get(r))), look_up),
    }
}

#[inline]
fn hashed<'a, S: Store<Value: 'a>>(
    numbering: &mut Numbering<S>,
    lanes: impl ExactSizeIterator<Item = &'a S::Value>,
    values: &Values,
) -> Result<Vec<u32>> {
    let rows = lanes.enumerate().map(|(row, value)| (values.is_valid(row), value));
    numbers_by_runs(rows, |&(is_valid, value)| numbering.number_if(is_valid, value))
}
