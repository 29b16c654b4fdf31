//! Binding expressions to the type of a batch: checking their types, and laying out their steps.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::arithmetic::ExactOperator;
use super::expression::{Expression, Operator};
use super::steps::{Slot, Step, Steps};
use crate::dtype::{DType, FieldRef, Kind, Meaning, PType, TimeUnit};
use crate::error::{Result, ensure, error};
use crate::expr::{Comparison, FieldPath, Filter, FloatRules, Literal, bind, key};
use crate::limits::EXPRESSION_DEPTH;
use crate::memory::Memory;
use crate::scalar::Scalar;
use crate::scan::Constant;

/// The digits of the widest decimal that can be computed with.
pub(super) const MOST_DIGITS: u8 = 38;

/// The form in which values of a type are computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Exact,
    Float,
    Text,
}

/// An expression's step and its type, which allows nulls.
#[derive(Clone)]
pub(super) struct Typed {
    pub(super) slot: Slot,
    pub(super) dtype: DType,
}

/// Collects the steps of several expressions. What they have in common is computed once.
pub(super) struct Binder<'a> {
    root: &'a DType,
    memory: &'a Memory,
    program: Steps,
    slots: HashMap<Step, Slot>,
    filters: Vec<&'a Filter>,
}

pub(super) fn class_of(dtype: &DType) -> Result<Class> {
    match dtype.storage().kind() {
        Kind::Primitive(ptype) if ptype.is_float() => Ok(Class::Float),
        Kind::Bool | Kind::Primitive(_) | Kind::Decimal { precision: ..=MOST_DIGITS, .. } => {
            Ok(Class::Exact)
        }
        Kind::Utf8 | Kind::Binary => Ok(Class::Text),
        _ => Err(error!(InvalidArgument, "values of {dtype} can only be counted")),
    }
}

/// The unscaled values of an integer or decimal type.
pub(super) fn range_of(dtype: &DType) -> RangeInclusive<i128> {
    let (min, max) = match (dtype.storage().kind(), dtype.ptype()) {
        (&Kind::Decimal { precision, .. }, _) => {
            let largest = 10i128.pow(precision.into()) - 1;
            (-largest, largest)
        }
        (_, ptype) => ptype.map_or((0, 1), PType::range),
    };
    min..=max
}

/// The scale of an integer or a decimal, and `None` for a float.
pub(super) fn scale_of(dtype: &DType) -> Result<Option<i32>> {
    match *dtype.kind() {
        Kind::Primitive(ptype) => Ok((!ptype.is_float()).then_some(0)),
        Kind::Decimal { precision: ..=MOST_DIGITS, scale } => Ok(Some(scale.into())),
        _ => Err(error!(InvalidArgument, "{dtype} is not a number of up to {MOST_DIGITS} digits")),
    }
}

pub(super) fn nullable(ptype: PType) -> DType {
    DType::primitive(ptype, true)
}

impl<'a> Binder<'a> {
    pub(super) fn new(root: &'a DType, memory: &'a Memory) -> Self {
        Self { root, memory, program: Steps::default(), slots: HashMap::new(), filters: Vec::new() }
    }

    pub(super) fn finish(self) -> Steps {
        self.program
    }

    pub(super) fn bind(&mut self, expression: &'a Expression) -> Result<Typed> {
        self.nested(expression, 1)
    }

    /// As [`Self::bind`], for values that are to be grouped or ordered.
    pub(super) fn bind_ordered(&mut self, expression: &'a Expression) -> Result<Typed> {
        self.bind(expression).map(|value| Typed { slot: self.ordered(&value), ..value })
    }

    fn ordered(&mut self, value: &Typed) -> Slot {
        if is_boolean(&value.dtype) { self.push(Step::ToNumber(value.slot)) } else { value.slot }
    }

    fn nested(&mut self, expression: &'a Expression, depth: usize) -> Result<Typed> {
        EXPRESSION_DEPTH.check(depth)?;
        let mut operands = Vec::new();
        let inner: &[&Expression] = match expression {
            Expression::Column(_) | Expression::Constant(..) | Expression::Test(_) => &[],
            Expression::Cast(only, _)
            | Expression::Unscaled(only)
            | Expression::IsNull(only)
            | Expression::Not(only)
            | Expression::RoundDown(only, _)
            | Expression::DatePart(_, only) => &[only],
            Expression::Arithmetic(_, left, right)
            | Expression::Compare(_, left, right)
            | Expression::And(left, right)
            | Expression::Or(left, right)
            | Expression::Coalesce(left, right) => &[left, right],
            Expression::If(condition, first, second) => &[condition, first, second],
        };
        for operand in inner {
            operands.push(self.nested(operand, depth + 1)?);
        }
        self.over(expression, &operands)
    }

    /// Apart from the recursion, to keep its large frame off the stack.
    #[inline(never)]
    fn over(&mut self, expression: &'a Expression, operands: &[Typed]) -> Result<Typed> {
        match (expression, operands) {
            (Expression::Column(path), _) => self.column(path),
            (Expression::Constant(literal, dtype), _) => self.constant(literal, dtype),
            (&Expression::Arithmetic(operator, ..), [left, right]) => {
                self.arithmetic(operator, left, right)
            }
            (Expression::Cast(_, dtype), [value]) => self.cast(value, dtype.with_nullable(true)),
            (Expression::Unscaled(_), [value]) => {
                let is_exact = scale_of(value.dtype.storage())?.is_some();
                ensure!(is_exact, InvalidArgument, "{} has no unscaled value", value.dtype);
                Ok(self.confined(value.slot, nullable(PType::I64)))
            }
            (&Expression::RoundDown(_, step), [Typed { slot, dtype }]) => {
                let counts = dtype.ptype().is_some_and(|ptype| !ptype.is_float());
                ensure!(counts && step > 0, InvalidArgument, "{dtype} has no steps of {step}");
                let rounded = self.by_constant(ExactOperator::RoundDown, *slot, step.into());
                Ok(self.confined(rounded, dtype.clone()))
            }
            (&Expression::DatePart(part, _), [Typed { slot, dtype }]) => {
                let is_days = matches!(dtype.kind(), Kind::Extension(extension)
                    if matches!(extension.meaning(), Ok(Meaning::Date(TimeUnit::Days))));
                ensure!(is_days, InvalidArgument, "{dtype} is not a date in days");
                Ok(self.typed(Step::DatePart(part, *slot), nullable(PType::I32)))
            }
            (Expression::Test(filter), _) => {
                self.condition(filter).map(|at| self.flag(Step::Test(at)))
            }
            (&Expression::Compare(comparison, ..), [left, right]) => {
                self.compare(comparison, left, right)
            }
            (Expression::IsNull(_), [value]) => Ok(self.flag(Step::IsNull(value.slot))),
            (Expression::Not(_), [value]) => Ok(self.flag(Step::Not(boolean(value)?))),
            (Expression::And(..) | Expression::Or(..), [left, right]) => {
                let decisive = matches!(expression, Expression::Or(..));
                Ok(self.flag(Step::Connect(decisive, boolean(left)?, boolean(right)?)))
            }
            (Expression::If(..), [condition, first, second]) => {
                let step = Step::If(boolean(condition)?, first.slot, second.slot);
                Ok(self.typed(step, common_type(&first.dtype, &second.dtype)?))
            }
            (Expression::Coalesce(..), [first, second]) => {
                let step = Step::Coalesce(first.slot, second.slot);
                Ok(self.typed(step, common_type(&first.dtype, &second.dtype)?))
            }
            _ => unreachable!("each expression has its operands"),
        }
    }

    fn push(&mut self, step: Step) -> Slot {
        let steps = &mut self.program.steps;
        *self.slots.entry(step).or_insert_with_key(|step| {
            steps.push(step.clone());
            steps.len() - 1
        })
    }

    fn typed(&mut self, step: Step, dtype: DType) -> Typed {
        Typed { slot: self.push(step), dtype }
    }

    fn flag(&mut self, step: Step) -> Typed {
        self.typed(step, DType::optional(Kind::Bool))
    }

    fn compare(&mut self, comparison: Comparison, left: &Typed, right: &Typed) -> Result<Typed> {
        let is_plain = comparison != Comparison::NullSafeEqual;
        ensure!(is_plain, InvalidArgument, "only a filter can test for null-safe equality");
        let (one, other) = match (scale_of(&left.dtype), scale_of(&right.dtype)) {
            (Ok(Some(first)), Ok(Some(second))) => {
                let scale = first.max(second);
                (self.rescale(left.slot, scale - first)?, self.rescale(right.slot, scale - second)?)
            }
            (Ok(_), Ok(_)) => (self.float(left)?, self.float(right)?),
            _ => {
                class_of(&common_type(&left.dtype, &right.dtype)?)?;
                (self.ordered(left), self.ordered(right))
            }
        };
        Ok(self.flag(Step::Compare(comparison.accepts(), one, other)))
    }

    fn condition(&mut self, filter: &'a Filter) -> Result<usize> {
        if let Some(known) = self.filters.iter().position(|known| *known == filter) {
            return Ok(known);
        }
        self.program.conditions.push(bind(filter, self.root, FloatRules::Sql, self.memory)?);
        self.filters.push(filter);
        Ok(self.filters.len() - 1)
    }

    fn column(&mut self, path: &FieldPath) -> Result<Typed> {
        let (mut dtype, mut positions) = (self.root, Vec::new());
        for reference in &path.0 {
            let fields = dtype.fields();
            let fields = fields.ok_or_else(|| error!(InvalidArgument, "{dtype} has no fields"))?;
            let position = FieldRef::resolve([reference], fields)?[0];
            positions.push(position);
            dtype = &fields[position].dtype;
        }
        Ok(self.typed(Step::Load(positions), dtype.with_nullable(true)))
    }

    fn constant(&mut self, literal: &Literal, dtype: &DType) -> Result<Typed> {
        let (class, dtype) = (class_of(dtype)?, dtype.with_nullable(true));
        let step = match Constant::Literal(literal.clone()).as_value_of(&dtype)? {
            Scalar::Null => Step::Null(self.push(match class {
                _ if is_boolean(&dtype) => Step::Flag(false),
                Class::Exact => Step::Exact(0),
                Class::Float => Step::Float(0),
                Class::Text => Step::Text(Vec::new()),
            })),
            Scalar::Bool(bit) => Step::Flag(bit),
            Scalar::Binary(bytes) => Step::Text(bytes),
            Scalar::F16(value) => Step::Float(f64::from(value).to_bits()),
            Scalar::F32(value) => Step::Float(f64::from(value).to_bits()),
            Scalar::F64(value) => Step::Float(value.to_bits()),
            exact => Step::Exact(key::of(&exact).expect("the class is exact").as_i128()),
        };
        Ok(self.typed(step, dtype))
    }

    fn arithmetic(&mut self, operator: Operator, left: &Typed, right: &Typed) -> Result<Typed> {
        let scales = scale_of(&left.dtype)?.zip(scale_of(&right.dtype)?);
        let exact = match operator {
            Operator::Add => Some(ExactOperator::Add),
            Operator::Subtract => Some(ExactOperator::Subtract),
            Operator::Multiply => Some(ExactOperator::Multiply),
            Operator::Remainder => Some(ExactOperator::Remainder),
            Operator::Divide | Operator::DivideOrNull => None,
        };
        let Some((exact, (left_scale, right_scale))) = exact.zip(scales) else {
            ensure!(operator != Operator::Remainder, InvalidArgument, "floats have no remainder");
            let step = Step::ComputeFloat(operator, self.float(left)?, self.float(right)?);
            return Ok(self.typed(step, nullable(PType::F64)));
        };
        let (scale, one, other) = if exact == ExactOperator::Multiply {
            (left_scale + right_scale, left.slot, right.slot)
        } else {
            let scale = left_scale.max(right_scale);
            let one = self.rescale(left.slot, scale - left_scale)?;
            (scale, one, self.rescale(right.slot, scale - right_scale)?)
        };
        let result = self.push(Step::ComputeExact(exact, one, other));
        if left.dtype.ptype().and(right.dtype.ptype()).is_some() {
            return Ok(self.confined(result, nullable(PType::I64)));
        }
        let fits = scale.unsigned_abs() <= MOST_DIGITS.into();
        ensure!(fits, InvalidArgument, "a scale of {scale} is beyond {MOST_DIGITS} digits");
        let kind = Kind::Decimal { precision: MOST_DIGITS, scale: scale as i8 };
        Ok(Typed { slot: result, dtype: DType::optional(kind) })
    }

    fn cast(&mut self, value: &Typed, to: DType) -> Result<Typed> {
        let value = match value.dtype.kind() {
            Kind::Bool => &Typed { slot: self.ordered(value), dtype: nullable(PType::I8) },
            _ => value,
        };
        match (scale_of(&value.dtype)?, scale_of(&to)?, to.ptype()) {
            (Some(from), Some(scale), _) => {
                let rescaled = self.rescale(value.slot, scale - from)?;
                Ok(self.confined(rescaled, to))
            }
            (_, _, Some(PType::F64)) => Ok(Typed { slot: self.float(value)?, dtype: to }),
            (_, _, Some(PType::F32)) => {
                let step = Step::RoundToSingle(self.float(value)?);
                Ok(self.typed(step, to))
            }
            _ => Err(error!(InvalidArgument, "{} cannot be cast to {to}", value.dtype)),
        }
    }

    fn float(&mut self, value: &Typed) -> Result<Slot> {
        let scale = scale_of(&value.dtype)?;
        Ok(scale.map_or(value.slot, |scale| self.push(Step::ToFloat(value.slot, scale))))
    }

    /// Gives unscaled values this many more decimal places, or fewer.
    fn rescale(&mut self, slot: Slot, places: i32) -> Result<Slot> {
        let factor = 10i128.checked_pow(places.unsigned_abs());
        let factor = factor.ok_or_else(|| error!(InvalidArgument, "scales differ by {places}"))?;
        Ok(match places {
            0 => slot,
            1.. => self.by_constant(ExactOperator::Multiply, slot, factor),
            _ => self.by_constant(ExactOperator::DivideRounding, slot, factor),
        })
    }

    fn by_constant(&mut self, operator: ExactOperator, slot: Slot, constant: i128) -> Slot {
        let constant = self.push(Step::Exact(constant));
        self.push(Step::ComputeExact(operator, slot, constant))
    }

    fn confined(&mut self, slot: Slot, dtype: DType) -> Typed {
        self.typed(Step::Confine(slot, range_of(&dtype)), dtype)
    }
}

fn is_boolean(dtype: &DType) -> bool {
    *dtype.storage().kind() == Kind::Bool
}

fn boolean(value: &Typed) -> Result<Slot> {
    ensure!(is_boolean(&value.dtype), InvalidArgument, "{} is no boolean", value.dtype);
    Ok(value.slot)
}

/// The type of two values that stand side by side. An extension and its bare storage may be mixed.
fn common_type(first: &DType, second: &DType) -> Result<DType> {
    let agree = first == second || first.storage() == second || first == second.storage();
    ensure!(agree, InvalidArgument, "one value is of {first} and the other of {second}");
    Ok(if first.storage() == first { second } else { first }.clone())
}
