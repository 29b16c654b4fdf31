//! `vortex.sequence`: an arithmetic progression.

use std::ops::{Range, RangeInclusive};

use prost::Message;

use super::Encoding;
use crate::array::{Array, Decoder, Node, read_by_spans};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::error::{Result, ensure, error};
use crate::expr::{Condition, Test};
use crate::kernel::{Lane, with_lane};
use crate::memory::Memory;
use crate::rows::Rows;
use crate::scalar::{Scalar, i256};
use crate::wire::array::ArrayNode;
use crate::wire::scalar::{Member, ProtoScalar};

pub(super) const ID: &str = "vortex.sequence";

#[derive(Message)]
struct Metadata {
    #[prost(message, required, tag = "1")]
    base: ProtoScalar,
    #[prost(message, required, tag = "2")]
    step: ProtoScalar,
}

pub(super) struct Sequence;

impl Encoding for Sequence {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let ptype = node.integer_ptype()?;
        node.expect_only_children(0)?;
        let metadata: Metadata = node.metadata()?;
        let base = node.integer(&metadata.base)?;
        let step = match metadata.step.member {
            Some(Member::Signed(step)) => i128::from(step),
            Some(Member::Unsigned(step)) => i128::from(step),
            _ => return Err(error!(Corrupt, "the step is not an integer")),
        };
        let ((min, max), last) = (ptype.range(), base + step * node.len.saturating_sub(1) as i128);
        ensure!(
            (min..=max).contains(&last),
            Corrupt,
            "the last value, {last}, does not fit {ptype}"
        );
        Ok(node.masked(None, Progression { base, step, last }))
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        Ok(progression(input).map(|_| 0))
    }

    fn encode(&self, input: &Input, _: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some((base, step)) = progression(input) else { return Ok(None) };
        let scalar = |value| ProtoScalar::new(&Scalar::Int(value), input.dtype());
        Ok(Some(
            ArrayNode::new(ID)
                .with_metadata(&Metadata { base: scalar(base)?, step: scalar(step)? }),
        ))
    }
}

/// The first value and the step, which fits the type because older readers need it to.
fn progression(input: &Input) -> Option<(i128, i128)> {
    let ptype = input.integer_ptype().filter(|_| input.len() > 1 && input.null_count() == 0)?;
    let value = |row| {
        if let Ok(Scalar::Int(value)) = input.column().scalar(row) { Some(value) } else { None }
    };
    let ((min, max), base) = (ptype.range(), value(0)?);
    let step = value(1)? - base;
    let fits = step != 0
        && (min..=max).contains(&step)
        && value(input.len() - 1)? == base + step * (input.len() - 1) as i128;
    let even = || {
        with_lane!(ptype.width(), |T| {
            let values = input.column().fixed().values.typed::<T>();
            values
                .windows(2)
                .all(|pair| pair[1].wrapping_sub(pair[0]) == T::from_low_bits(step as u64))
        })
    };
    (fits && even()).then_some((base, step))
}

struct Progression {
    base: i128,
    step: i128,
    last: i128,
}

impl Decoder for Progression {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let value = |row: usize| {
            (self.base as u64).wrapping_add((self.step as u64).wrapping_mul(row as u64))
        };
        with_lane!(out.fixed().width, |T| {
            let set = |(out, row): (&mut T, usize)| *out = T::from_low_bits(value(row));
            if let Rows::Picked(rows) = rows {
                let out = out.fixed_mut()?.values.grow(rows.len())?;
                out.iter_mut().zip(rows.iter().copied()).for_each(set);
                return Ok(());
            }
            read_by_spans(rows, out, |span, out| {
                out.fixed_mut()?.values.grow(span.len())?.iter_mut().zip(span).for_each(set);
                Ok(())
            })
        })
    }

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let (Condition::Keys(keys), true) = (test.condition(), self.step != 0) else {
            return array.test_by_decoding(test, rows, memory, out);
        };
        let [first, last] =
            [rows.start, rows.end - 1].map(|row| self.base + self.step * row as i128);
        let (low, high, stride) = (first.min(last), first.max(last), self.step.unsigned_abs());
        // How many of the rows have a value below `key`.
        let below = |key: i256| ((key.as_i128() - low) as u128).div_ceil(stride) as usize;
        let passing = keys.ranges(low.into()..(high + 1).into());
        let mut passing: Vec<_> = passing.map(|keys| below(keys.start)..below(keys.end)).collect();
        if self.step < 0 {
            passing.reverse();
            passing.iter_mut().for_each(|run| *run = rows.len() - run.end..rows.len() - run.start);
        }
        let start = out.len();
        for run in passing {
            out.extend_constant(start + run.start - out.len(), false);
            out.extend_constant(run.len(), true);
        }
        out.extend_constant(start + rows.len() - out.len(), false);
        Ok(())
    }

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        Some(self.base.min(self.last)..=self.base.max(self.last))
    }
}
