//! A child of integers that stand for its parent's values, and are not those values.

use std::ops::Range;

use crate::array::{Array, ForLastTest};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::error::Result;
use crate::expr::{Condition, Test};
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::rows::Rows;
use crate::scalar::i256;

/// It has the parent's nulls. It hides its array, so that no test reaches the integers untranslated.
pub(crate) struct StandIns {
    array: Array,
    translated: ForLastTest<Option<Test>>,
}

impl StandIns {
    pub(crate) fn new(array: Array) -> Self {
        Self { array, translated: ForLastTest::default() }
    }

    pub(crate) fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        self.array.read(rows, out)
    }

    /// Appends whether each of `rows` is not null.
    pub(crate) fn validity(
        &self,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        self.array.test(Test::not_null(), rows, memory, out)
    }

    /// Appends whether the parent's value passes `test` in each of `rows`, where `translate` gives
    /// the integers that stand for a set of keys. If only the values can tell, it appends nothing
    /// and returns false.
    pub(crate) fn test(
        &self,
        test: &Test,
        translate: impl FnOnce(&RangeSet<i256>) -> Option<RangeSet<i256>>,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<bool> {
        let translated = self.translated.get(test, || {
            Ok(match test.condition() {
                Condition::NotNull => Some(test.clone()),
                Condition::Keys(keys) => translate(keys).map(|keys| Condition::Keys(keys).into()),
                Condition::KeyAmong(..)
                | Condition::Bytes(_)
                | Condition::BytesAmong(..)
                | Condition::Pattern(..) => None,
            })
        })?;
        translated
            .map_or(Ok(false), |test| self.array.test(&test, rows, memory, out).map(|()| true))
    }
}
