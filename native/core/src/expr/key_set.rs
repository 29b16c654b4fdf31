//! The values of an `IN`, prepared once for any number of scans.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::filter::{FloatRules, Literal};
use super::number::Scale;
use super::number_set::NumberSet;
use super::string_set::StringSet;
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, error};
use crate::limits::KEYS;
use crate::range_set::RangeSet;
use crate::scalar::i256;

/// The values for a [`Filter::InSet`](super::Filter::InSet), such as the keys of a join. Each is
/// compared with a column by exact value, as its [`Literal`] would be. Clones share the set, across
/// threads too, and only they are equal to it.
#[derive(Clone, Debug)]
pub struct KeySet(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    values: Values,
    has_null: bool,
    /// The values as keys of each scale that they have been compared with.
    converted: Mutex<Vec<((Scale, FloatRules), Members)>>,
}

/// The values that are not null.
#[derive(Debug)]
enum Values {
    /// Keys of a scale. With none they are integers, which a temporal column reads as its own ticks.
    Numbers(Option<Scale>, Arc<NumberSet>),
    Strings(Arc<StringSet>),
    Mixed(Vec<Literal>),
}

/// The keys of a column that equal any of a set's values.
#[derive(Clone, Debug)]
pub(super) struct Members {
    pub(super) listed: Arc<NumberSet>,
    /// The keys that equal a NaN under SQL's rules, which are too many to list.
    pub(super) nans: RangeSet<i256>,
}

impl KeySet {
    /// The set of any literals.
    pub fn of_literals(literals: &[Literal]) -> Result<Self> {
        KEYS.check(literals.len())?;
        let present = literals.iter().filter(|literal| **literal != Literal::Null);
        let integers = present.clone().filter_map(|literal| match *literal {
            Literal::Int(value) => Some(i256::from(value)),
            _ => None,
        });
        let strings = present.clone().filter_map(|literal| match literal {
            Literal::Bytes(bytes) => Some(&bytes[..]),
            _ => None,
        });
        let count = present.clone().count();
        let values = if integers.clone().count() == count {
            Values::Numbers(None, NumberSet::new(integers)?.into())
        } else if strings.clone().count() == count {
            Values::Strings(StringSet::new(strings)?.into())
        } else {
            Values::Mixed(present.cloned().collect())
        };
        Ok(Self::new(values, count < literals.len()))
    }

    /// The set of integers, ticks or unscaled decimals of `dtype`. For `u64` they are its bits.
    pub fn of_integers(dtype: &DType, values: &[i64]) -> Result<Self> {
        let scale = Scale::of(dtype).filter(|scale| !matches!(scale, Scale::Float(_)));
        let scale = scale.ok_or_else(|| {
            error!(InvalidArgument, "keys of {dtype} are not integers, decimals, dates or times")
        })?;
        let is_integer =
            scale == Scale::Decimal(0) && matches!(dtype.storage().kind(), Kind::Primitive(_));
        let is_unsigned = dtype.ptype() == Some(PType::U64);
        let key = |&value: &i64| if is_unsigned { i128::from(value as u64) } else { value.into() };
        let keys = NumberSet::new(values.iter().map(key).map(i256::from))?;
        Ok(Self::new(Values::Numbers((!is_integer).then_some(scale), keys.into()), false))
    }

    /// The set of text, bytes or UUIDs.
    pub fn of_bytes<'a>(values: impl IntoIterator<Item = &'a [u8]>) -> Result<Self> {
        Ok(Self::new(Values::Strings(StringSet::new(values)?.into()), false))
    }

    fn new(values: Values, has_null: bool) -> Self {
        Self(Arc::new(Contents { values, has_null, converted: Mutex::default() }))
    }

    /// The values, in no set order.
    pub fn literals(&self) -> impl Iterator<Item = Literal> + '_ {
        let present: Box<dyn Iterator<Item = Literal>> = match &self.0.values {
            Values::Numbers(scale, keys) => Box::new(keys.iter().map(move |key| match *scale {
                Some(Scale::Decimal(scale)) => Literal::Decimal(key, scale),
                Some(Scale::Ticks(unit)) => Literal::Ticks(key.as_i128(), unit),
                _ => Literal::Int(key.as_i128()),
            })),
            Values::Strings(strings) => {
                Box::new(strings.iter().map(|bytes| Literal::Bytes(bytes.into())))
            }
            Values::Mixed(literals) => Box::new(literals.iter().cloned()),
        };
        present.chain(self.0.has_null.then_some(Literal::Null))
    }

    pub(super) fn has_null(&self) -> bool {
        self.0.has_null
    }

    /// The values, if all are strings.
    pub(super) fn strings(&self) -> Option<&Arc<StringSet>> {
        if let Values::Strings(strings) = &self.0.values { Some(strings) } else { None }
    }

    /// The values as keys of a column of `scale`. `keys_equal_to` places any one literal, slowly.
    pub(super) fn members(
        &self,
        scale: Option<Scale>,
        rules: FloatRules,
        keys_equal_to: impl Fn(&Literal) -> Result<Range<i256>>,
    ) -> Result<Members> {
        let Some(scale) = scale else { return self.convert(keys_equal_to) };
        if let Values::Numbers(own, keys) = &self.0.values
            && own.map_or(matches!(scale, Scale::Decimal(0) | Scale::Ticks(_)), |own| own == scale)
        {
            return Ok(Members { listed: keys.clone(), nans: RangeSet::empty() });
        }
        // The lock makes other scans wait for the work, and not repeat it.
        let mut converted = self.0.converted.lock();
        if let Some((_, members)) = converted.iter().find(|(known, _)| *known == (scale, rules)) {
            return Ok(members.clone());
        }
        let members = self.convert(|literal| match scale.only_key(literal) {
            Some(key) => Ok(key.map_or(i256::ZERO..i256::ZERO, |key| key..key + i256::ONE)),
            None => keys_equal_to(literal),
        })?;
        converted.push(((scale, rules), members.clone()));
        Ok(members)
    }

    fn convert(&self, keys_equal_to: impl Fn(&Literal) -> Result<Range<i256>>) -> Result<Members> {
        let (mut listed, mut nans) = (Vec::new(), RangeSet::empty());
        for literal in self.literals().filter(|literal| *literal != Literal::Null) {
            let equal = keys_equal_to(&literal)?;
            // Two keys are the zeros of a float.
            match (equal.end - equal.start).as_i128() {
                0 => {}
                1 => listed.push(equal.start),
                2 => listed.extend([equal.start, equal.start + i256::ONE]),
                _ => nans = RangeSet::of(equal),
            }
        }
        Ok(Members { listed: NumberSet::new(listed)?.into(), nans })
    }
}

impl PartialEq for KeySet {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
