//! `vortex.chunked`: arrays end to end.

use std::ops::Range;

use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::PType;
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::memory::Memory;

pub(crate) const ID: &str = "vortex.chunked";

pub(super) struct Chunked;

impl Encoding for Chunked {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.buffers::<0>()?;
        // The chunks cannot be parsed without their lengths, of which there is one for each node.
        let count = node.stored.children.len();
        let offsets = node.integers(0, PType::U64 as u32, count)?;
        let memory = Memory::with_limit((1 << 20) + 64 * count);
        let starts = offsets.indices(&Rows::Run(0..count), &memory)?.typed::<usize>().to_vec();
        let sound = starts[0] == 0 && starts.is_sorted() && starts[count - 1] == node.len;
        ensure!(sound, Corrupt, "the chunks do not cover {} rows", node.len);
        let chunk = |index: usize| node.child(index, node.dtype, starts[index] - starts[index - 1]);
        Ok(node.array(Chunks { chunks: (1..count).map(chunk).collect::<Result<_>>()?, starts }))
    }
}

struct Chunks {
    chunks: Vec<Array>,
    starts: Vec<usize>,
}

impl Chunks {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        rows.split(&self.starts, |chunk, rows| self.chunks[chunk].read(rows, out))
    }
}

impl Decoder for Chunks {
    decode_and_select_by_read!();

    fn test(
        &self,
        _: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        Rows::Run(rows).split(&self.starts, |chunk, rows| {
            self.chunks[chunk].test(test, rows.span(), memory, out)
        })
    }
}
