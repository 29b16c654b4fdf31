//! `vortex.runend`: a value for each run of equal rows, and where each run ends.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use prost::Message;

use super::parts::sorted::Sorted;
use super::parts::{build, shortlist};
use super::{Encoding, pco, rle, sequence};
use crate::array::{Array, Decoder, Node, read_by_spans};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::{Column, Data};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::dtype::Kind;
use crate::error::{Error, Result, ensure, error};
use crate::expr::Test;
use crate::kernel::{BLOCK, runs, with_lane};
use crate::limits::ROWS;
use crate::memory::Memory;
use crate::readable_since;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.runend";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    ends_ptype: u32,
    #[prost(uint64, tag = "2")]
    runs: u64,
    #[prost(uint64, tag = "3")]
    offset: u64,
}

/// Whether every reader of the file can expand runs and sparse arrays of the type of `input`.
pub(super) fn readers_expand(input: &Input, cascade: &Cascade) -> bool {
    input.ptype().is_some()
        || *input.dtype().kind() == Kind::Bool
        || cascade.policy().oldest_reader >= readable_since::RUNS_OF_ANY_TYPE
}

pub(super) struct RunEnd;

impl Encoding for RunEnd {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_only_children(2)?;
        let Metadata { ends_ptype, runs, offset } = node.metadata()?;
        let (runs, offset) = (runs as usize, offset as usize);
        ensure!(offset <= ROWS.max, Corrupt, "the runs start at row {offset}");
        let ends = Sorted::new(node, node.integers(0, ends_ptype, runs)?, offset..1 << 63);
        Ok(node.array(Runs { ends, offset, values: node.child(1, node.dtype, runs)? }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let runs = if input.is_leaf() { input.run_estimate() } else { usize::MAX };
        if runs > input.len() * 2 / 3 {
            return Ok(None);
        }
        let nulls = input.validity_size().min(runs / 8 + 2 * NODE_BYTES);
        let mut size =
            shortlist::subset_size(input, runs, cascade)? + cost::rising(runs, input.len());
        if input.ptype().is_some() && runs > 2 * BLOCK {
            // Ends and values often have patterns of their own, which some consecutive runs show.
            let starts: Vec<_> = input.runs().starts.ones().take(BLOCK).collect();
            let ends = build::indices(input.len(), starts.iter().copied(), input.memory())?;
            let patterns = |id: &str| id == sequence::ID || id == pco::ID;
            let sampled = cascade.extrapolate(&ends, runs, &patterns)?
                + cascade.extrapolate(&input.gather(&starts)?, runs, &patterns)?;
            size = size.min(sampled);
        }
        Ok(Some(NODE_BYTES + size + nulls))
    }

    fn slowness(&self) -> usize {
        10
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        if !input.is_leaf() || !readers_expand(input, cascade) {
            return Ok(None);
        }
        let starts: Vec<_> = input.runs().starts.ones().map(|row| row as u32).collect();
        let ends = (1..starts.len() + 1)
            .map(|next| starts.get(next).map_or(input.len(), |&end| end as usize));
        let ends = build::indices(input.len(), ends, input.memory())?;
        let metadata = Metadata {
            ends_ptype: build::ptype_number(&ends),
            runs: starts.len() as u64,
            offset: 0,
        };
        let children = [
            cascade.compress_among(&ends, &shortlist::unrepeated)?,
            cascade.compress_among(&input.gather(&starts)?, &|id| id != ID && id != rle::ID)?,
        ];
        Ok(Some(ArrayNode::new(ID).with_metadata(&metadata).with_children(children)))
    }
}

struct Runs {
    ends: Sorted,
    offset: usize,
    values: Array,
}

/// The runs that hold some consecutive rows.
struct Cover<'a> {
    runs: Range<usize>,
    ends: Cow<'a, [usize]>,
    /// The rows, counted as `ends` are.
    rows: Range<usize>,
}

impl Cover<'_> {
    /// The end of each run, counted from the first row.
    fn ends(&self) -> impl Iterator<Item = usize> {
        let Range { start, end: last } = self.rows;
        self.ends.iter().map(move |&end| end.min(last) - start)
    }
}

impl Runs {
    fn cover(&self, rows: Range<usize>, memory: &Memory) -> Result<Cover<'_>> {
        let rows = self.offset + rows.start..self.offset + rows.end;
        let (first, ends) = self.ends.window(rows.start + 1..rows.end, memory)?;
        ends.last().filter(|&&last| last >= rows.end).ok_or_else(too_few_runs)?;
        Ok(Cover { runs: first..first + ends.len(), ends, rows })
    }

    fn decode(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        let (start, cover) = (out.len(), self.cover(rows.clone(), out.memory())?);
        let mut values = out.empty_like();
        self.values.decode(cover.runs.clone(), &mut values)?;
        match values.data() {
            Data::Bool(bits) => runs::expand_bits(bits, cover.ends(), out.bools_mut()?),
            Data::Fixed(fixed) if fixed.width <= 8 => {
                let buffer = &mut out.fixed_mut()?.values;
                with_lane!(fixed.width, |T| {
                    let target = buffer.grow::<T>(rows.len() + runs::SLACK)?;
                    runs::expand(fixed.values.typed(), cover.ends(), target);
                });
                buffer.truncate((start + rows.len()) * fixed.width);
            }
            _ => {
                let mut picks = Buffer::new(out.memory());
                let numbers: Vec<_> = (0..values.len() as u32).collect();
                runs::expand(&numbers, cover.ends(), picks.grow(rows.len() + runs::SLACK)?);
                return out.gather(&values, &picks.typed::<u32>()[..rows.len()]);
            }
        }
        if let Some(valid_runs) = values.validity() {
            let mut valid = Bitmap::new();
            runs::expand_bits(&valid_runs, cover.ends(), &mut valid);
            out.mask(start, &valid);
        }
        Ok(())
    }

    fn select(&self, rows: &[usize], out: &mut Column) -> Result<()> {
        if self.ends.suits_searches(rows.len()) {
            let run_of = |row: &usize| {
                let (run, end) = self.ends.search(self.offset + row + 1, out.memory())?;
                end.map(|_| run).ok_or_else(too_few_runs)
            };
            return self.values.take(&rows.iter().map(run_of).collect::<Result<Vec<_>>>()?, out);
        }
        let cover = self.cover(Rows::Picked(rows).extent(), out.memory())?;
        let (mut run, mut previous) = (0, rows[0]);
        let run_of = |&row: &usize| {
            if cover.ends[run] <= self.offset + row {
                // No more runs can have ended than rows have passed.
                let ends = &cover.ends[run..cover.ends.len().min(run + row - previous)];
                run += ends.partition_point(|&end| end <= self.offset + row);
            }
            previous = row;
            cover.runs.start + run
        };
        self.values.take(&rows.iter().map(run_of).collect::<Vec<_>>(), out)
    }
}

fn too_few_runs() -> Error {
    error!(Corrupt, "the runs end before their array does")
}

impl Decoder for Runs {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        match rows {
            Rows::Picked(rows) => self.select(rows, out),
            // Other values may be large, so only those that are wanted are copied.
            Rows::Masked(_) if !matches!(out.data(), Data::Fixed(_) | Data::Bool(_)) => {
                self.select(&Vec::from_iter(rows.iter()), out)
            }
            _ => read_by_spans(rows, out, |span, out| self.decode(span, out)),
        }
    }

    fn test(
        &self,
        _: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let (cover, mut passing) = (self.cover(rows, memory)?, Bitmap::new());
        self.values.test(test, cover.runs.clone(), memory, &mut passing)?;
        runs::expand_bits(&passing, cover.ends(), out);
        Ok(())
    }

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        self.values.bounds()
    }
}
