//! `vortex.datetimeparts`: timestamps as days, seconds and ticks.

use std::ops::{Range, RangeInclusive};

use prost::Message;

use super::parts::build;
use super::{Encoding, constant, pco, sequence};
use crate::array::{Array, Decoder, ForLastTest, Node, integer_dtype};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind, Meaning, PType};
use crate::error::Result;
use crate::expr::{Condition, Test};
use crate::kernel::{BLOCK, convert};
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::rows::Rows;
use crate::scalar::i256;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.datetimeparts";

const SECONDS_PER_DAY: i64 = 86_400;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    days_ptype: u32,
    #[prost(uint32, tag = "2")]
    seconds_ptype: u32,
    #[prost(uint32, tag = "3")]
    ticks_ptype: u32,
}

pub(super) struct DateTimeParts;

impl Encoding for DateTimeParts {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let per_second = ticks_per_second(node.dtype).ok_or_else(|| node.wrong_dtype())?;
        node.expect_only_children(3)?;
        let Metadata { days_ptype, seconds_ptype, ticks_ptype } = node.metadata()?;
        Ok(node.array(Parts {
            days: node.child(0, &integer_dtype(days_ptype, node.dtype.is_nullable())?, node.len)?,
            seconds: node.integers(1, seconds_ptype, node.len)?,
            ticks: node.integers(2, ticks_ptype, node.len)?,
            per_second,
            day_tests: ForLastTest::default(),
        }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let Some(per_second) = splittable(input) else { return Ok(None) };
        let times = input.column().fixed().values.typed::<i64>();
        let sample: Vec<_> =
            input.stretches(8, BLOCK / 8).into_iter().flatten().map(|row| times[row]).collect();
        let mut size = NODE_BYTES + input.validity_size();
        for part in split(&sample, per_second, 1, input.memory())? {
            size += cascade
                .extrapolate(&part, input.len(), &|id| id != sequence::ID && id != pco::ID)?;
        }
        // Pco gains as much from the parts as from the whole, or more.
        Ok(Some(if cascade.is_compact() { size * 3 / 4 } else { size }))
    }

    fn slowness(&self) -> usize {
        10
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(per_second) = splittable(input) else { return Ok(None) };
        let least_width = cascade.unsigned_for(0, input.len()).width();
        let [days, seconds, ticks] =
            split(input.column().fixed().values.typed(), per_second, least_width, input.memory())?;
        let parts = [build::with_nulls_of(input, days), seconds, ticks];
        let [days_ptype, seconds_ptype, ticks_ptype] = parts.each_ref().map(build::ptype_number);
        let mut node =
            ArrayNode::new(ID).with_metadata(&Metadata { days_ptype, seconds_ptype, ticks_ptype });
        for part in &parts {
            node.children.push(cascade.compress(part)?);
        }
        Ok(Some(node))
    }
}

/// The ticks in a second, if `input` has timestamps whose days the reference can hold.
fn splittable(input: &Input) -> Option<i64> {
    let per_second = ticks_per_second(input.dtype())?;
    constant::fits_scalars(&input.retyped(input.dtype().storage().clone())).then_some(per_second)
}

/// The three parts of `times`. Divisions round toward zero, as the reference's filters assume.
fn split(
    times: &[i64],
    per_second: i64,
    least_width: usize,
    memory: &Memory,
) -> Result<[Column; 3]> {
    // Dividing by a constant is several times faster.
    let seconds = |time: i64| match per_second {
        1_000 => time / 1_000,
        1_000_000 => time / 1_000_000,
        1_000_000_000 => time / 1_000_000_000,
        _ => time,
    };
    let narrowed = |wide: Column| {
        build::narrowed(
            &wide,
            convert::signed_width(wide.fixed().values.typed(), 8).max(least_width),
        )
    };
    let days = times.iter().map(|&time| (seconds(time) / SECONDS_PER_DAY) as u64);
    let rest = times.iter().map(|&time| (seconds(time) % SECONDS_PER_DAY) as u64);
    let ticks = times.iter().map(|&time| (time - seconds(time) * per_second) as u64);
    Ok([
        narrowed(build::integers(PType::I64, days, memory)?)?,
        narrowed(build::integers(PType::I64, rest, memory)?)?,
        narrowed(build::integers(PType::I64, ticks, memory)?)?,
    ])
}

/// `None` unless `dtype` is a timestamp in seconds or less.
fn ticks_per_second(dtype: &DType) -> Option<i64> {
    let Kind::Extension(extension) = dtype.kind() else { return None };
    let Ok(Meaning::Timestamp(unit, _)) = extension.meaning() else { return None };
    Some(1_000_000_000 / unit.nanoseconds()).filter(|&ticks| ticks > 0)
}

struct Parts {
    days: Array,
    seconds: Array,
    ticks: Array,
    per_second: i64,
    /// The tests for the days that a boundary cuts, and for those on which every time passes.
    day_tests: ForLastTest<Option<[Test; 2]>>,
}

impl Parts {
    /// The days on which some time passes, and those on which every time does. `None` if the parts'
    /// metadata does not rule out a sum that wraps.
    fn passing_days(&self, keys: &RangeSet<i256>) -> Option<[RangeSet<i256>; 2]> {
        let bounds = |part: &Array| {
            part.bounds().map(RangeInclusive::into_inner).or(part.dtype().ptype().map(PType::range))
        };
        let (days, seconds, ticks) =
            (bounds(&self.days)?, bounds(&self.seconds)?, bounds(&self.ticks)?);
        let (second, day) =
            (i128::from(self.per_second), i128::from(SECONDS_PER_DAY * self.per_second));
        let (earliest, latest) = (seconds.0 * second + ticks.0, seconds.1 * second + ticks.1);
        let (first, last) = (days.0 * day + earliest, days.1 * day + latest);
        i64::try_from(first).and(i64::try_from(last)).ok()?;
        // The first day on which `time` of day is at or after `key`.
        let day_from = |key: i256, time: i128| i256::from(-(time - key.as_i128()).div_euclid(day));
        let passing = || keys.ranges(first.into()..(last + 1).into());
        Some([(latest, earliest), (earliest, latest)].map(|(at_start, at_end)| {
            passing()
                .map(|keys| day_from(keys.start, at_start)..day_from(keys.end, at_end))
                .collect()
        }))
    }
}

impl Decoder for Parts {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (start, memory) = (out.len(), out.memory().clone());
        self.days.read_widened(rows, out)?;
        let values = out.lanes_from::<i64>(start)?;
        for (part, factor) in [(&self.seconds, SECONDS_PER_DAY), (&self.ticks, self.per_second)] {
            if part.bounds() == Some(0..=0) {
                values.iter_mut().for_each(|value| *value = value.wrapping_mul(factor));
            } else {
                for (value, &part) in values.iter_mut().zip(part.indices(rows, &memory)?.typed()) {
                    *value = value.wrapping_mul(factor).wrapping_add(part);
                }
            }
        }
        Ok(())
    }

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let day_tests = match test.condition() {
            Condition::NotNull => return self.days.test(test, rows, memory, out),
            Condition::Keys(keys) => self.day_tests.get(test, || {
                let tests = |[some, all]: [RangeSet<i256>; 2]| {
                    [some.difference(&all), all].map(|days| Condition::Keys(days).into())
                };
                Ok(self.passing_days(keys).map(tests))
            })?,
            _ => None,
        };
        if let Some([is_cut, passes]) = day_tests {
            // The days alone decide, unless a row falls on a day that a boundary cuts.
            let mut undecided = Bitmap::new();
            self.days.test(&is_cut, rows.clone(), memory, &mut undecided)?;
            if undecided.count_ones() == 0 {
                return self.days.test(&passes, rows, memory, out);
            }
        }
        array.test_by_decoding(test, rows, memory, out)
    }
}
