//! `vortex.sparse`: one value for most rows, and patches for the rest.

use std::ops::Range;

use prost::Message;

use super::constant::Repeated;
use super::parts::patches::Patches;
use super::parts::{patches, shortlist};
use super::{Encoding, constant, run_end};
use crate::array::{Array, Decoder, Node};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::{Column, Data};
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input, cost};
use crate::error::{Result, error};
use crate::expr::Test;
use crate::kernel::with_lane;
use crate::memory::Memory;
use crate::rows::Rows;
use crate::scalar::Scalar;
use crate::wire::array::ArrayNode;
use crate::wire::scalar;

pub(super) const ID: &str = "vortex.sparse";

#[derive(Message)]
struct Metadata {
    #[prost(message, optional, tag = "1")]
    patches: Option<patches::Metadata>,
}

pub(super) struct Sparse;

impl Encoding for Sparse {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Metadata { patches } = node.metadata()?;
        node.expect_children(patches::child_count(patches))?;
        let patches = Patches::parse(node, 0, patches, node.dtype)?;
        let patches = patches.ok_or_else(|| error!(Corrupt, "the patches are missing"))?;
        Ok(node.array(Filled { fill: Repeated::parse(node)?, patches }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let Some((_, patches)) = fill(input).filter(|&(_, patches)| patches <= input.len() / 2)
        else {
            return Ok(None);
        };
        let values = shortlist::subset_size(input, patches, cascade)?;
        Ok(Some(3 * NODE_BYTES + cost::rising(patches, input.len()) + values))
    }

    fn slowness(&self) -> usize {
        10
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some((fill, _)) = fill(input).filter(|_| run_end::readers_expand(input, cascade))
        else {
            return Ok(None);
        };
        let (column, value) = (input.column(), input.bytes(fill));
        let rows: Vec<_> = match input.validity() {
            Some(valid) if !valid.get(fill) => valid.ones().collect(),
            _ => (0..input.len())
                .filter(|&row| !column.is_valid(row) || input.bytes(row) != value)
                .collect(),
        };
        if rows.is_empty() {
            return Ok(None);
        }
        let (patches, children) = patches::encode(&rows, &input.gather(&rows)?, cascade)?;
        let node = ArrayNode::new(ID).with_metadata(&Metadata { patches: Some(patches) });
        Ok(Some(
            node.with_buffer(scalar::encode(&column.scalar(fill)?, input.dtype())?, 1)
                .with_children(children),
        ))
    }
}

/// A row that holds the commonest value, null included, and about how many rows hold another.
fn fill(input: &Input) -> Option<(usize, usize)> {
    if !input.is_leaf() || !constant::fits_scalars(input) {
        return None;
    }
    let (len, nulls, frequencies) = (input.len(), input.null_count(), input.frequencies());
    let commonest = (frequencies.shares[0] * (len - nulls) as f64) as usize;
    if commonest >= nulls {
        return Some((frequencies.commonest, (len - commonest).max(1)));
    }
    (0..len).find(|&row| !input.column().is_valid(row)).map(|null| (null, len - nulls))
}

struct Filled {
    fill: Repeated,
    patches: Patches,
}

impl Decoder for Filled {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (start, mut values) = (out.len(), out.empty_like());
        let places = self.patches.read(rows, &mut values)?;
        let width = match values.data() {
            Data::Fixed(fixed) if fixed.width <= 8 => fixed.width,
            _ if places.is_empty() => return out.append_scalar(&self.fill.0, rows.count()),
            _ => {
                values.append_scalar(&self.fill.0, 1)?;
                let mut buffer = Buffer::new(out.memory());
                let picks = buffer.grow::<u32>(rows.count())?;
                picks.fill(places.len() as u32);
                places.iter().zip(0..).for_each(|(&place, patch)| picks[place] = patch);
                return out.gather(&values, picks);
            }
        };
        out.append_scalar(&self.fill.0, rows.count())?;
        with_lane!(width, |T| {
            let out = out.lanes_from::<T>(start)?;
            places
                .iter()
                .zip(values.fixed().values.typed())
                .for_each(|(&place, &value)| out[place] = value);
        });
        if self.fill.0 == Scalar::Null || values.null_count() > 0 {
            for (patch, place) in places.iter().enumerate() {
                out.set_valid(start + place, values.is_valid(patch));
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
        let start = out.len();
        self.fill.test(array, test, rows.clone(), memory, out)?;
        self.patches.test(test, &rows, memory, out, start)
    }
}
