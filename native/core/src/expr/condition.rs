//! Tests on the values of one column: all that an encoding ever sees of a filter.

use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use super::key;
use super::number_set::NumberSet;
use super::pattern::Pattern;
use super::string_set::StringSet;
use crate::bitmap::Bitmap;
use crate::column::{Column, Data, Fixed, Strings};
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, error};
use crate::kernel::compare::MOST_PASSES;
use crate::kernel::{compare, with_lane};
use crate::range_set::RangeSet;
use crate::scalar::i256;

/// The most runs of passing codes that are compared as vectors. More cost less to look up.
const MOST_RUNS: usize = 4;

/// Which values of a column pass. A null never does.
#[derive(Clone, Debug)]
pub enum Condition {
    /// Every value, of any type.
    NotNull,
    /// Booleans, numbers and decimals with one of these keys. The key of a boolean is 0 or 1, that
    /// of an integer or unscaled decimal its value, and that of a float its place in the IEEE 754
    /// total order, where 0.0 is 0 and −0.0 is −1. The set may reach beyond the type's range.
    Keys(RangeSet<i256>),
    /// Numbers and decimals for which the set gives this answer when asked if it holds their key.
    KeyAmong(Arc<NumberSet>, bool),
    /// Text, bytes and fixed-size lists of bytes in this set.
    Bytes(RangeSet<Vec<u8>>),
    /// The same types, for which the set gives this answer when asked if it holds them.
    BytesAmong(Arc<StringSet>, bool),
    /// Text and bytes for which [`Pattern::matches`] gives this answer.
    Pattern(Pattern, bool),
}

/// A [`Condition`], with what has been worked out to apply it. Clones are cheap, and share that.
#[derive(Clone, Debug)]
pub struct Test(Arc<Prepared>);

/// What tells a [`Test`] and its clones from every other test that there has ever been.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TestId(u64);

#[derive(Debug)]
struct Prepared {
    id: TestId,
    condition: Condition,
    /// For ranges of keys: their bit patterns in each number type, and as decimals of 16 bytes.
    lanes: [OnceLock<Vec<RangeInclusive<u64>>>; PType::ALL.len()],
    wide: OnceLock<RangeSet<i128>>,
}

impl From<Condition> for Test {
    fn from(condition: Condition) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, (lanes, wide)) = (TestId(NEXT_ID.fetch_add(1, Relaxed)), Default::default());
        Self(Arc::new(Prepared { id, condition, lanes, wide }))
    }
}

impl Test {
    /// The test of [`Condition::NotNull`].
    pub fn not_null() -> &'static Self {
        static NOT_NULL: LazyLock<Test> = LazyLock::new(|| Condition::NotNull.into());
        &NOT_NULL
    }

    /// Which values pass.
    pub fn condition(&self) -> &Condition {
        &self.0.condition
    }

    /// The key for anything that is worked out from this test and kept.
    pub fn id(&self) -> TestId {
        self.0.id
    }

    /// Appends whether each row of `column` passes.
    pub fn apply(&self, column: &Column, out: &mut Bitmap) -> Result<()> {
        let (start, len) = (out.len(), column.len());
        match (self.condition(), column.data()) {
            (Condition::NotNull, _) | (_, Data::Null(_)) => out.extend_constant(len, true),
            (_, Data::Dictionary(kept)) if kept.values.len() <= len => {
                let mut passing = Bitmap::new();
                self.apply(&kept.values, &mut passing)?;
                compare::test_each(kept.codes.typed::<u32>(), out, |code| {
                    passing.get(code as usize)
                });
            }
            (_, Data::Dictionary(_)) => {
                let mut strings = column.empty_like();
                strings.append(column, 0..len)?;
                self.apply(&strings, out)?;
            }
            (Condition::Keys(_) | Condition::KeyAmong(..), Data::Bool(bits)) => {
                let passes = |key| self.condition().covers_keys(Some(&key), Some(&key));
                let pass = [i256::ZERO, i256::ONE].map(|key| passes(key) == Some(true));
                out.extend_with(len, |row| pass[usize::from(bits.get(row))]);
            }
            (Condition::Keys(keys), Data::Fixed(fixed)) => {
                self.test_ranges(keys, fixed, column.dtype().ptype(), out)
            }
            (Condition::KeyAmong(set, wanted), Data::Fixed(fixed)) => {
                append_where(*wanted, out, |members| {
                    set.test(fixed, column.dtype().ptype(), members)
                })
            }
            (Condition::Bytes(set), Data::Strings(strings)) => match single_value(set) {
                Some((value, equal)) => {
                    test_strings(strings, out, |string| (string == value) == equal)
                }
                None => test_strings(strings, out, |string| set.contains(string)),
            },
            (Condition::Bytes(set), Data::FixedList(_)) => {
                out.extend_with(len, |row| set.contains(bytes_at(column, row)))
            }
            (Condition::BytesAmong(set, wanted), Data::Strings(strings)) => {
                let (offsets, bytes) = (strings.offsets.as_slice(), strings.bytes.bytes());
                let string = |row: usize| &bytes[offsets[row] as usize..offsets[row + 1] as usize];
                append_where(*wanted, out, |members| set.test(len, string, members))
            }
            (Condition::BytesAmong(set, wanted), Data::FixedList(_)) => {
                append_where(*wanted, out, |members| {
                    set.test(len, |row| bytes_at(column, row), members)
                })
            }
            (Condition::Pattern(pattern, wanted), Data::Strings(strings)) => {
                append_where(*wanted, out, |matches| pattern.test(strings, matches))
            }
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "the test does not apply to {}",
                    column.dtype()
                ));
            }
        }
        if let Some(valid) = column.validity() {
            out.and_at(start, &valid);
        }
        Ok(())
    }

    fn test_ranges(
        &self,
        keys: &RangeSet<i256>,
        fixed: &Fixed,
        ptype: Option<PType>,
        out: &mut Bitmap,
    ) {
        let (Fixed { width, values }, ptype) = (fixed, ptype.unwrap_or(PType::I64));
        match width {
            32 => compare::test_each(values.typed(), out, |bytes| {
                keys.contains(&i256::from_le_bytes(bytes))
            }),
            16 => {
                // No decimal of 38 digits reaches either end of the type.
                let clamp = |key: &i256| (*key).clamp(i128::MIN.into(), i128::MAX.into()).as_i128();
                let keys = self.0.wide.get_or_init(|| keys.map(clamp));
                compare::test_each(values.typed(), out, |bytes| {
                    keys.contains(&i128::from_le_bytes(bytes))
                })
            }
            _ => {
                let ranges =
                    self.0.lanes[ptype as usize].get_or_init(|| key::lane_ranges(keys, ptype));
                with_lane!(*width, |T| compare::in_ranges(values.typed::<T>(), ranges, out));
            }
        }
    }
}

impl Condition {
    /// The condition of being one of `keys`, in the form that is quickest to test.
    pub(super) fn among_keys(keys: Arc<NumberSet>) -> Self {
        let runs: Vec<_> = keys.runs().take(MOST_PASSES + 1).collect();
        if runs.len() <= MOST_PASSES {
            Self::Keys(runs.into_iter().collect())
        } else {
            Self::KeyAmong(keys, true)
        }
    }

    /// The condition of being one of `strings`, in the form that is quickest to test.
    pub(super) fn among_strings(strings: &Arc<StringSet>) -> Self {
        match strings.iter().len() {
            0 | 1 => Self::Bytes(strings.iter().map(only).collect()),
            _ => Self::BytesAmong(strings.clone(), true),
        }
    }

    /// Whether all keys from `low` to `high`, both included, pass or none does. A missing end is
    /// unbounded. `None` if that is not known.
    pub(crate) fn covers_keys(&self, low: Option<&i256>, high: Option<&i256>) -> Option<bool> {
        match self {
            Self::NotNull => Some(true),
            Self::Keys(keys) => keys.covers(low, high),
            Self::KeyAmong(keys, wanted) => keys.covers(low, high).map(|held| held == *wanted),
            Self::Bytes(_) | Self::BytesAmong(..) | Self::Pattern(..) => None,
        }
    }

    /// The condition that the other values pass. It is no test for null.
    pub(super) fn opposite(self) -> Self {
        match self {
            Self::NotNull => Self::Keys(RangeSet::empty()),
            Self::Keys(keys) => Self::Keys(keys.complement()),
            Self::Bytes(set) => Self::Bytes(set.complement()),
            Self::KeyAmong(keys, wanted) => Self::KeyAmong(keys, !wanted),
            Self::BytesAmong(strings, wanted) => Self::BytesAmong(strings, !wanted),
            Self::Pattern(pattern, wanted) => Self::Pattern(pattern, !wanted),
        }
    }

    /// The answer, if it is the same for every value.
    pub(super) fn as_constant(&self) -> Option<bool> {
        match self {
            Self::NotNull => Some(true),
            Self::Keys(keys) => keys.covers(None, None),
            Self::Bytes(set) => set.covers(Some(&Vec::new()), None),
            Self::KeyAmong(..) | Self::BytesAmong(..) | Self::Pattern(..) => None,
        }
    }

    /// If this tests bytes for equality: the one value, and `true`. For inequality, `false`.
    pub(crate) fn as_equality(&self) -> Option<(&[u8], bool)> {
        let Self::Bytes(set) = self else { return None };
        single_value(set)
    }
}

/// Whether [`Condition::Bytes`] applies to `dtype`.
pub(super) fn holds_bytes(dtype: &DType) -> bool {
    match dtype.storage().kind() {
        Kind::FixedSizeList(element, _) => **element == DType::primitive(PType::U8, false),
        kind => matches!(kind, Kind::Utf8 | Kind::Binary),
    }
}

fn single_value(set: &RangeSet<Vec<u8>>) -> Option<(&[u8], bool)> {
    match set.boundaries() {
        (outside, [value, next]) if next.strip_suffix(&[0]) == Some(value) => {
            Some((value, !outside))
        }
        _ => None,
    }
}

/// The range of byte strings that holds just `value`.
pub(super) fn only(value: &[u8]) -> Range<Vec<u8>> {
    value.to_vec()..[value, &[0]].concat()
}

/// A value of a type that [`holds_bytes`].
pub(crate) fn bytes_at(column: &Column, row: usize) -> &[u8] {
    match column.data() {
        Data::FixedList(list) => {
            &list.elements.fixed().values.bytes()[row * list.size..][..list.size]
        }
        Data::Dictionary(kept) => {
            kept.values.strings().get(kept.codes.typed::<u32>()[row] as usize)
        }
        _ => column.strings().get(row),
    }
}

fn test_strings(strings: &Strings, out: &mut Bitmap, passes: impl Fn(&[u8]) -> bool) {
    let (offsets, bytes) = (strings.offsets.as_slice(), strings.bytes.bytes());
    out.extend_with(strings.len(), |row| {
        passes(&bytes[offsets[row] as usize..offsets[row + 1] as usize])
    });
}

/// Appends whether each of the answers that `ask` gives is the `wanted` one.
fn append_where(wanted: bool, out: &mut Bitmap, ask: impl FnOnce(&mut Bitmap)) {
    let mut answers = Bitmap::new();
    ask(&mut answers);
    if !wanted {
        answers.invert();
    }
    out.extend(&answers);
}

impl Column {
    /// Appends `passing[code]` for each of these integer codes, and false for each null.
    pub(crate) fn look_up_codes(&mut self, passing: &Bitmap, out: &mut Bitmap) -> Result<()> {
        self.prepare_codes(passing.len())?;
        let (start, fixed) = (out.len(), self.fixed());
        let mut runs: Vec<RangeInclusive<u64>> = Vec::new();
        for code in passing
            .ones()
            .map(|code| code as u64)
            .take_while(|code| code >> 1 >> (8 * fixed.width - 1) == 0)
        {
            match runs.last_mut() {
                Some(run) if *run.end() + 1 == code => *run = *run.start()..=code,
                _ => runs.push(code..=code),
            }
            if runs.len() > MOST_RUNS {
                break;
            }
        }
        with_lane!(fixed.width, |T| {
            let codes = fixed.values.typed::<T>();
            if runs.len() <= MOST_RUNS {
                compare::in_ranges(codes, &runs, out);
            } else {
                compare::test_each(codes, out, |code| passing.get(crate::column::Index::row(code)));
            }
        });
        if let Some(valid) = self.validity() {
            out.and_at(start, &valid);
        }
        Ok(())
    }
}
