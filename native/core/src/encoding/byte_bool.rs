//! `vortex.bytebool`: a byte for each boolean.

use bytes::Bytes;

use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::column::Column;
use crate::dtype::Kind;
use crate::error::Result;

const ID: &str = "vortex.bytebool";

pub(super) struct ByteBool;

impl Encoding for ByteBool {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::Bool = node.dtype.storage().kind() else { return Err(node.wrong_dtype()) };
        node.array_with_validity(0, Flags(node.row_buffer(1)?))
    }
}

struct Flags(Bytes);

impl Flags {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        out.bools_mut()?.extend_with(rows.len(), |index| self.0[rows.get(index)] != 0);
        Ok(())
    }
}

impl Decoder for Flags {
    decode_and_select_by_read!();
}
