//! Binding a filter to a file's types: names become positions, and literals become sets of values.

use std::ops::Range;

use super::condition::{Test, holds_bytes};
use super::filter::{Comparison, FieldPath, Filter, FloatRules, Literal};
use super::key;
use super::number::{Scale, keys_equal_to};
use super::pair::{Pair, are_comparable};
use super::pattern::Pattern;
use super::predicate::{Leaf, Operand, Predicate};
use crate::dtype::{DType, FieldRef, Kind};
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

/// The range of byte strings that holds just `value`.
fn only(value: &[u8]) -> Range<Vec<u8>> {
    value.to_vec()..[value, &[0]].concat()
}

fn starting_with(prefix: &[u8]) -> Test {
    let end = prefix
        .iter()
        .rposition(|&byte| byte < 0xff)
        .map(|last| [&prefix[..last], &[prefix[last] + 1]].concat());
    Test::Bytes(match end {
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
                self.leaf(&self.resolve(path)?, Test::NotNull, !negated)
            }
            Filter::Compare(path, ..)
            | Filter::In(path, _)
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
        let always_null = match filter {
            Filter::Compare(_, _, Literal::Null) => true,
            // With a null in its list, IN is never false.
            Filter::In(_, literals) => negated && literals.contains(&Literal::Null),
            _ => false,
        };
        if always_null || *target.dtype.kind() == Kind::Null {
            return Ok(Predicate::constant(null_safe && negated));
        }
        let test = self.test(filter, target)?;
        if null_safe {
            self.leaf(target, test, negated)
        } else {
            self.leaf(target, if negated { test.opposite() } else { test }, false)
        }
    }

    fn test(&self, filter: &Filter, target: &Target) -> Result<Test> {
        let kind = target.dtype.storage().kind();
        let is_string = matches!(kind, Kind::Utf8 | Kind::Binary);
        Ok(match filter {
            Filter::Compare(_, comparison, literal) => match self.equals(target, literal)? {
                Equals::Keys(equal) => self.keys(target, sides(equal, comparison.accepts())),
                Equals::Bytes(equal) => Test::Bytes(sides(equal, comparison.accepts())),
            },
            Filter::In(_, literals) => {
                let (mut keys, mut bytes) = (Vec::new(), Vec::new());
                for literal in literals.iter().filter(|literal| **literal != Literal::Null) {
                    match self.equals(target, literal)? {
                        Equals::Keys(equal) => keys.push(equal),
                        Equals::Bytes(equal) => bytes.push(equal),
                    }
                }
                if bytes.is_empty() {
                    self.keys(target, keys.into_iter().collect())
                } else {
                    Test::Bytes(bytes.into_iter().collect())
                }
            }
            Filter::IsNan(_) => {
                let ptype = target.dtype.ptype().filter(|ptype| ptype.is_float());
                Test::Keys(key::numbers(ptype.ok_or_else(|| target.refuse("NaN"))?).complement())
            }
            Filter::StartsWith(_, prefix) if is_string => starting_with(prefix),
            Filter::EndsWith(_, suffix) if is_string => {
                Test::Pattern(Pattern::ends_with(suffix), true)
            }
            Filter::Contains(_, infix) if is_string => {
                Test::Pattern(Pattern::contains(infix), true)
            }
            Filter::Like(_, pattern, escape) if is_string => {
                let pattern = Pattern::like(pattern, *escape, *kind == Kind::Utf8)?;
                match pattern.as_prefix() {
                    Some((prefix, true)) => starting_with(prefix),
                    Some((value, false)) => Test::Bytes(RangeSet::of(only(value))),
                    None => Test::Pattern(pattern, true),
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
        equals.ok_or_else(|| target.refuse(format_args!("compared with {literal:?}")))
    }

    /// The test for `keys`. Under SQL's rules the NaNs with a sign bit follow those without.
    fn keys(&self, target: &Target, keys: RangeSet<i256>) -> Test {
        let (Some(Scale::Float(ptype)), FloatRules::Sql) = (Scale::of(target.dtype), self.rules)
        else {
            return Test::Keys(keys);
        };
        let (numbers, nans_pass) =
            (key::numbers(ptype), keys.contains(&i256::from(ptype.range().1)));
        Test::Keys(if nans_pass {
            keys.union(&numbers.complement())
        } else {
            keys.intersection(&numbers)
        })
    }

    fn leaf(&self, target: &Target, test: Test, inverted: bool) -> Result<Predicate> {
        let test = match test.as_constant() {
            Some(false) => return Ok(Predicate::constant(inverted)),
            Some(true) if !target.nullable => return Ok(Predicate::constant(!inverted)),
            Some(true) => Test::NotNull,
            None => test,
        };
        Ok(Predicate::Leaf(Box::new(Leaf { operand: self.operand(target)?, test, inverted })))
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
                self.leaf(&left, Test::NotNull, left_is_null)?,
                self.leaf(&right, Test::NotNull, right_is_null)?,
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
