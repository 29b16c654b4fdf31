//! Binding a filter to a file's types: names become positions, and literals become sets of values.

use std::ops::Range;

use super::condition::{Condition, holds_bytes, only};
use super::filter::{Comparison, FieldPath, Filter, FloatRules, Literal};
use super::key;
use super::key_set::{KeySet, Members};
use super::number::{Scale, keys_equal_to};

use super::pair::{Pair, are_comparable};
use super::pattern::Pattern;
use super::predicate::{Leaf, Operand, Predicate};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, FieldRef, Kind, Meaning};
use crate::error::{Error, Result, error};
use crate::limits::FILTER_DEPTH;
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::scalar::i256;

pub(crate) fn bind(
    filter: &Filter,
    root: &DType,
    rules: FloatRules,
    memory: &Memory,
) -> Result<Predicate> {
    Binder { root, rules, memory }.bind(filter, false, 1).map_err(|error| error.within("filter"))
}

impl Filter {
    /// The rows of a batch from any source for which the filter is true.
    pub fn select(&self, batch: &Column, rules: FloatRules) -> Result<Column> {
        let (mut passing, mut passed) = (Bitmap::new(), batch.empty_like());
        bind(self, batch.dtype(), rules, batch.memory())?.apply(batch, &mut passing)?;
        passed.gather(batch, &passing.ones().collect::<Vec<_>>())?;
        Ok(passed)
    }
}

struct Binder<'a> {
    root: &'a DType,
    rules: FloatRules,
    memory: &'a Memory,
}

/// A column that a filter names.
struct Target<'a> {
    path: Vec<usize>,
    name: String,
    dtype: &'a DType,
    /// Whether it or a struct above it is nullable.
    nullable: bool,
}

impl Target<'_> {
    fn refuse(&self, what: impl std::fmt::Display) -> Error {
        error!(InvalidArgument, "column {:?} of type {} cannot be {what}", self.name, self.dtype)
    }
}

/// What to test a column of `dtype` with.
fn literal_for(dtype: &DType) -> &'static str {
    let meaning = match dtype.kind() {
        Kind::Extension(extension) => extension.meaning().ok(),
        _ => None,
    };
    match (meaning, dtype.storage().kind()) {
        (Some(Meaning::Date(_)), _) => "use a date",
        (Some(Meaning::Time(_)), _) => "use a time",
        (Some(Meaning::Timestamp(..)), _) => "use a timestamp",
        (Some(Meaning::Uuid), _) => "use a UUID",
        (_, Kind::Bool) => "use a boolean",
        (_, Kind::Primitive(_) | Kind::Decimal { .. }) => "use a number",
        (_, Kind::Utf8 | Kind::Binary) => "use text or bytes",
        (_, Kind::Struct(_)) => "compare one of its fields",
        _ => "it can only be tested for null",
    }
}

/// The values equal to a literal, which are one range of an order.
enum Equals {
    Keys(Range<i256>),
    Bytes(Range<Vec<u8>>),
}

/// The values on the accepted sides of `equal`: below it, in it, and above it.
fn sides<K: Ord + Clone>(equal: Range<K>, accepts: [bool; 3]) -> RangeSet<K> {
    let below = RangeSet::at_least(equal.start.clone()).complement();
    let sides = [below, RangeSet::of(equal.clone()), RangeSet::at_least(equal.end)];
    sides
        .iter()
        .zip(accepts)
        .filter(|(_, accepted)| *accepted)
        .fold(RangeSet::empty(), |set, (side, _)| set.union(side))
}

fn starting_with(prefix: &[u8]) -> Condition {
    let end = prefix
        .iter()
        .rposition(|&byte| byte < 0xff)
        .map(|last| [&prefix[..last], &[prefix[last] + 1]].concat());
    Condition::Bytes(match end {
        Some(end) => RangeSet::of(prefix.to_vec()..end),
        None => RangeSet::at_least(prefix.to_vec()),
    })
}

impl<'a> Binder<'a> {
    /// The predicate that is true where `filter` is, or where it is false if `negated`.
    fn bind(&self, filter: &Filter, negated: bool, depth: usize) -> Result<Predicate> {
        FILTER_DEPTH.check(depth)?;
        match filter {
            Filter::Not(inner) => self.bind(inner, !negated, depth + 1),
            Filter::And(parts) | Filter::Or(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.bind(part, negated, depth + 1))
                    .collect::<Result<_>>()?;
                Ok(Predicate::join(matches!(filter, Filter::And(_)) != negated, parts))
            }
            Filter::CompareColumns(left, comparison, right) => {
                self.pair([left, right], *comparison, negated)
            }
            Filter::IsNull(path)
            | Filter::Compare(path, Comparison::NullSafeEqual, Literal::Null) => {
                self.leaf(&self.resolve(path)?, Condition::NotNull, !negated)
            }
            Filter::In(path, literals) => {
                self.membership(&self.resolve(path)?, &KeySet::of_literals(literals)?, negated)
            }
            Filter::InSet(path, set) => self.membership(&self.resolve(path)?, set, negated),
            Filter::Compare(path, ..)
            | Filter::IsNan(path)
            | Filter::StartsWith(path, _)
            | Filter::EndsWith(path, _)
            | Filter::Contains(path, _)
            | Filter::Like(path, ..) => self.on_values(filter, &self.resolve(path)?, negated),
        }
    }

    /// Binds a filter that looks at the values of one column.
    fn on_values(&self, filter: &Filter, target: &Target, negated: bool) -> Result<Predicate> {
        let null_safe = matches!(filter, Filter::Compare(_, Comparison::NullSafeEqual, _));
        let always_null = matches!(filter, Filter::Compare(_, _, Literal::Null));
        if always_null || *target.dtype.kind() == Kind::Null {
            return Ok(Predicate::constant(null_safe && negated));
        }
        let test = self.condition(filter, target)?;
        if null_safe {
            self.leaf(target, test, negated)
        } else {
            self.leaf(target, if negated { test.opposite() } else { test }, false)
        }
    }

    fn membership(&self, target: &Target, set: &KeySet, negated: bool) -> Result<Predicate> {
        // With a null in its list, IN is never false.
        if negated && set.has_null() || *target.dtype.kind() == Kind::Null {
            return Ok(Predicate::constant(false));
        }
        let leaf = |condition: Condition| {
            self.leaf(target, if negated { condition.opposite() } else { condition }, false)
        };
        if let Some(strings) = set.strings().filter(|_| holds_bytes(target.dtype)) {
            return leaf(Condition::among_strings(strings));
        }
        let Members { listed, nans } =
            set.members(Scale::of(target.dtype), self.rules, |literal| {
                Ok(match self.equals(target, literal)? {
                    Equals::Keys(equal) => equal,
                    // The set has some other kind of value too, which will be refused.
                    Equals::Bytes(_) => i256::ZERO..i256::ZERO,
                })
            })?;
        let mut cases = vec![leaf(Condition::among_keys(listed))?];
        if !nans.is_empty() {
            cases.push(leaf(self.keys(target, nans))?);
        }
        Ok(Predicate::join(negated, cases))
    }

    fn condition(&self, filter: &Filter, target: &Target) -> Result<Condition> {
        let kind = target.dtype.storage().kind();
        let is_string = matches!(kind, Kind::Utf8 | Kind::Binary);
        Ok(match filter {
            Filter::Compare(_, comparison, literal) => match self.equals(target, literal)? {
                Equals::Keys(equal) => self.keys(target, sides(equal, comparison.accepts())),
                Equals::Bytes(equal) => Condition::Bytes(sides(equal, comparison.accepts())),
            },
            Filter::IsNan(_) => {
                let ptype = target.dtype.ptype().filter(|ptype| ptype.is_float());
                Condition::Keys(
                    key::numbers(ptype.ok_or_else(|| target.refuse("NaN"))?).complement(),
                )
            }
            Filter::StartsWith(_, prefix) if is_string => starting_with(prefix),
            Filter::EndsWith(_, suffix) if is_string => {
                Condition::Pattern(Pattern::ends_with(suffix), true)
            }
            Filter::Contains(_, infix) if is_string => {
                Condition::Pattern(Pattern::contains(infix), true)
            }
            Filter::Like(_, pattern, escape) if is_string => {
                let pattern = Pattern::like(pattern, *escape, *kind == Kind::Utf8)?;
                match pattern.as_prefix() {
                    Some((prefix, true)) => starting_with(prefix),
                    Some((value, false)) => Condition::Bytes(RangeSet::of(only(value))),
                    None => Condition::Pattern(pattern, true),
                }
            }
            _ => return Err(target.refuse("matched with a pattern")),
        })
    }

    fn equals(&self, target: &Target, literal: &Literal) -> Result<Equals> {
        let equals = match literal {
            Literal::Bytes(bytes) => holds_bytes(target.dtype).then(|| Equals::Bytes(only(bytes))),
            &Literal::Bool(value) => (*target.dtype.storage().kind() == Kind::Bool)
                .then(|| Equals::Keys(i64::from(value).into()..(i64::from(value) + 1).into())),
            _ => keys_equal_to(target.dtype, literal, self.rules).map(Equals::Keys),
        };
        equals.ok_or_else(|| {
            let cure = literal_for(target.dtype);
            target.refuse(format_args!("compared with {literal}; {cure}"))
        })
    }

    /// The test for `keys`. Under SQL's rules the NaNs with a sign bit follow those without.
    fn keys(&self, target: &Target, keys: RangeSet<i256>) -> Condition {
        let (Some(Scale::Float(ptype)), FloatRules::Sql) = (Scale::of(target.dtype), self.rules)
        else {
            return Condition::Keys(keys);
        };
        let (numbers, nans_pass) =
            (key::numbers(ptype), keys.contains(&i256::from(ptype.range().1)));
        Condition::Keys(if nans_pass {
            keys.union(&numbers.complement())
        } else {
            keys.intersection(&numbers)
        })
    }

    fn leaf(&self, target: &Target, test: Condition, inverted: bool) -> Result<Predicate> {
        let test = match test.as_constant() {
            Some(false) => return Ok(Predicate::constant(inverted)),
            Some(true) if !target.nullable => return Ok(Predicate::constant(!inverted)),
            Some(true) => Condition::NotNull,
            None => test,
        };
        let (operand, test) = (self.operand(target)?, test.into());
        Ok(Predicate::Leaf(Box::new(Leaf { operand, test, inverted })))
    }

    fn pair(
        &self,
        paths: [&FieldPath; 2],
        comparison: Comparison,
        negated: bool,
    ) -> Result<Predicate> {
        let (left, right) = (self.resolve(paths[0])?, self.resolve(paths[1])?);
        let values = if [&left, &right].iter().any(|target| *target.dtype.kind() == Kind::Null) {
            Predicate::constant(false)
        } else if are_comparable(left.dtype, right.dtype) {
            let operands = [self.operand(&left)?, self.operand(&right)?];
            let accepts = comparison.accepts().map(|accepted| accepted != negated);
            Predicate::Pair(Box::new(Pair { operands, accepts, rules: self.rules }))
        } else {
            return Err(
                left.refuse(format_args!("compared with {:?} of type {}", right.name, right.dtype))
            );
        };
        if comparison != Comparison::NullSafeEqual {
            return Ok(values);
        }
        let nulls = |left_is_null, right_is_null| -> Result<_> {
            let parts = vec![
                self.leaf(&left, Condition::NotNull, left_is_null)?,
                self.leaf(&right, Condition::NotNull, right_is_null)?,
            ];
            Ok(Predicate::join(true, parts))
        };
        let cases = if negated {
            vec![values, nulls(true, false)?, nulls(false, true)?]
        } else {
            vec![values, nulls(true, true)?]
        };
        Ok(Predicate::join(false, cases))
    }

    fn operand(&self, target: &Target) -> Result<Operand> {
        Operand::new(self.root, target.path.clone(), target.dtype, self.memory)
    }

    fn resolve(&self, path: &FieldPath) -> Result<Target<'a>> {
        let dtype = self.root;
        let mut target =
            Target { path: Vec::new(), name: String::new(), dtype, nullable: dtype.is_nullable() };
        for reference in &path.0 {
            let fields = target.dtype.fields().ok_or_else(|| target.refuse("read as a struct"))?;
            let position = FieldRef::resolve([reference], fields)?[0];
            if !target.path.is_empty() {
                target.name.push('.');
            }
            target.name.push_str(&fields[position].name);
            target.path.push(position);
            target.dtype = &fields[position].dtype;
            target.nullable |= target.dtype.is_nullable();
        }
        Ok(target)
    }
}
