//! Expressions as a straight run of steps, each over a whole batch.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use super::arithmetic::{ExactOperator, apply_to_floats, confine, round_to_single, to_floats};
use super::choice::choose;
use super::expression::{DatePart, Operator};
use super::logic::{compare, connect, is_null, rows_where};
use super::values::{Bounds, Lanes, Text, Values, either, inverse};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Kind};
use crate::error::Result;
use crate::expr::Predicate;
use crate::memory::Memory;

/// The position of a step, and of its values.
pub(super) type Slot = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Load(Vec<usize>),
    Flag(bool),
    Exact(i128),
    /// A float's bits, so that the zeros differ.
    Float(u64),
    Text(Vec<u8>),
    /// Nulls, in the form of a constant's lanes.
    Null(Slot),
    ComputeExact(ExactOperator, Slot, Slot),
    ComputeFloat(Operator, Slot, Slot),
    Confine(Slot, RangeInclusive<i128>),
    /// From exact values of this scale.
    ToFloat(Slot, i32),
    RoundToSingle(Slot),
    DatePart(DatePart, Slot),
    /// The condition at this position.
    Test(usize),
    /// With whether less, equal and greater are accepted.
    Compare([bool; 3], Slot, Slot),
    IsNull(Slot),
    Not(Slot),
    /// From booleans.
    ToNumber(Slot),
    /// With the value that decides the whole.
    Connect(bool, Slot, Slot),
    If(Slot, Slot, Slot),
    Coalesce(Slot, Slot),
}

/// Steps that use only the values of those before them.
#[derive(Default)]
pub(super) struct Steps {
    pub(super) steps: Vec<Step>,
    pub(super) conditions: Vec<Predicate>,
}

impl Steps {
    /// The values of each step.
    pub(super) fn run<'a>(
        &self,
        batch: &'a Column,
        memory: &Memory,
    ) -> Result<Vec<Rc<Values<'a>>>> {
        let len = batch.len();
        let mut slots: Vec<Rc<Values>> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let constant = |lanes| Values::new(lanes, None);
            let values = match step {
                Step::Load(path) => Values::load(batch, path)?,
                &Step::Flag(bit) => constant(Lanes::Bits(Bitmap::filled(len, bit))),
                &Step::Exact(value) => constant(match i64::try_from(value) {
                    Ok(min) => Lanes::Narrow(vec![min; len].into(), Bounds { min, max: min }),
                    Err(_) => Lanes::Wide(vec![value; len]),
                }),
                &Step::Float(bits) => {
                    constant(Lanes::Float(vec![f64::from_bits(bits); len].into()))
                }
                Step::Text(bytes) => {
                    let mut entry = Column::new(&DType::required(Kind::Binary), memory);
                    entry.strings_mut()?.push(bytes)?;
                    constant(Lanes::Text(Text::Coded(Arc::new(entry), vec![0; len].into())))
                }
                &Step::Null(like) => {
                    Values::new(slots[like].lanes.clone(), Some(Bitmap::filled(len, false)))
                }
                &Step::ComputeExact(operator, left, right) => {
                    operator.apply(&slots[left], &slots[right])
                }
                &Step::ComputeFloat(operator, left, right) => {
                    apply_to_floats(operator, &slots[left], &slots[right])
                }
                Step::Confine(input, range) => match confine(&slots[*input], range) {
                    Some(confined) => confined,
                    None => {
                        slots.push(slots[*input].clone());
                        continue;
                    }
                },
                &Step::ToFloat(input, scale) => to_floats(&slots[input], scale),
                &Step::RoundToSingle(input) => round_to_single(&slots[input]),
                &Step::DatePart(part, input) => part.apply(&slots[input]),
                &Step::Test(condition) => {
                    let mut passing = Bitmap::new();
                    self.conditions[condition].apply(batch, &mut passing)?;
                    Values::new(Lanes::Bits(passing), None)
                }
                &Step::Compare(accepts, left, right) => {
                    compare(accepts, &slots[left], &slots[right])
                }
                &Step::Not(input) => {
                    slots[input].with(Lanes::Bits(inverse(slots[input].lanes.bits())))
                }
                &Step::ToNumber(input) => {
                    slots[input].with(Lanes::numbers(slots[input].lanes.bits()))
                }
                &Step::IsNull(input) => is_null(&slots[input], len),
                &Step::Connect(decisive, left, right) => {
                    connect(decisive, &slots[left], &slots[right])
                }
                &Step::If(condition, first, second) => {
                    let takes_first = rows_where(&slots[condition], true);
                    let chosen = choose(&takes_first, &slots[first], &slots[second], memory)?;
                    let failed = either(chosen.failed.as_ref(), slots[condition].failed.as_ref());
                    Values { failed, ..chosen }
                }
                &Step::Coalesce(first, second) => match &slots[first].valid {
                    Some(valid) => {
                        // A failure stays one, even where a null beside it has made the row null.
                        let kept = either(Some(valid), slots[first].failed.as_ref());
                        choose(
                            kept.as_ref().unwrap_or(valid),
                            &slots[first],
                            &slots[second],
                            memory,
                        )?
                    }
                    None => {
                        slots.push(slots[first].clone());
                        continue;
                    }
                },
            };
            slots.push(Rc::new(values));
        }
        Ok(slots)
    }
}
