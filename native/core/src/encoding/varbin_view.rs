//! `vortex.varbinview`: sixteen bytes for each string, which hold it or point to it.

use bytes::Bytes;

use super::Encoding;
use crate::array::{Array, Decoder, Node};
use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::error::{Result, ensure, error};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.varbinview";

const VIEW_BYTES: usize = 16;
const LONGEST_INLINE: usize = 12;

pub(super) struct VarBinView;

impl Encoding for VarBinView {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_strings()?;
        let mut data: Vec<_> =
            node.stored.buffers.iter().map(|buffer| buffer.bytes.clone()).collect();
        let views =
            data.pop().filter(|views| node.len.checked_mul(VIEW_BYTES) == Some(views.len()));
        let views =
            views.ok_or_else(|| error!(Corrupt, "the last buffer is not {} views", node.len))?;
        let validity = node.validity_after(0)?;
        Ok(node.masked(validity.clone(), Views { views, data, validity }))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Some(strings) = input.strings() else { return Ok(None) };
        let (mut views, mut data) = (Buffer::new(input.memory()), Buffer::new(input.memory()));
        for string in strings.iter() {
            let mut view = [0; VIEW_BYTES];
            view[..4].copy_from_slice(&(string.len() as u32).to_le_bytes());
            if string.len() <= LONGEST_INLINE {
                view[4..4 + string.len()].copy_from_slice(string);
            } else {
                view[4..8].copy_from_slice(&string[..4]);
                view[12..].copy_from_slice(&(data.len() as u32).to_le_bytes());
                data.extend(string)?;
            }
            views.extend(&view)?;
        }
        let node =
            ArrayNode::new(ID).with_buffer(data.take(), 1).with_buffer(views.take(), VIEW_BYTES);
        Ok(Some(node.with_children(cascade.validity(input)?)))
    }
}

struct Views {
    views: Bytes,
    data: Vec<Bytes>,
    /// The view of a null row may be anything.
    validity: Option<Array>,
}

impl Views {
    #[inline]
    fn string(&self, row: usize) -> Option<&[u8]> {
        let view = &self.views.as_chunks::<VIEW_BYTES>().0[row];
        let [len, prefix, buffer, offset]: [u32; 4] = bytemuck::pod_read_unaligned(view);
        if len as usize <= LONGEST_INLINE {
            return Some(&view[4..][..len as usize]);
        }
        let string = self.data.get(buffer as usize)?.get(offset as usize..)?.get(..len as usize)?;
        string.starts_with(&prefix.to_le_bytes()).then_some(string)
    }
}

impl Decoder for Views {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let valid =
            self.validity.as_ref().map(|valid| valid.bits(rows, out.memory())).transpose()?;
        let strings = rows.iter().enumerate().map(|(index, row)| match &valid {
            Some(valid) if !valid.get(index) => Some(&[][..]),
            _ => self.string(row),
        });
        let (out, mut sound) = (out.strings_mut()?, true);
        let total = out.offsets.extend_lengths(strings.clone().map(|string| {
            sound &= string.is_some();
            string.map_or(0, <[u8]>::len)
        }))?;
        ensure!(sound, Corrupt, "a string's view does not match its buffers");
        let (bytes, mut end) = (out.bytes.grow(total)?, 0);
        for string in strings.flatten() {
            bytes[end..end + string.len()].copy_from_slice(string);
            end += string.len();
        }
        Ok(())
    }
}
