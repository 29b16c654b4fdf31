//! `vortex.listview`: an offset and a size for each list, so lists may overlap or go backwards.

use prost::Message;

use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::column::Column;
use crate::dtype::Kind;
use crate::error::{Result, ensure};

pub(crate) const ID: &str = "vortex.listview";

#[derive(Message)]
struct Metadata {
    #[prost(uint64, tag = "1")]
    elements_len: u64,
    #[prost(uint32, tag = "2")]
    offsets_ptype: u32,
    #[prost(uint32, tag = "3")]
    sizes_ptype: u32,
}

pub(super) struct ListView;

impl Encoding for ListView {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::List(element) = node.dtype.storage().kind() else {
            return Err(node.wrong_dtype());
        };
        node.buffers::<0>()?;
        let Metadata { elements_len, offsets_ptype, sizes_ptype } = node.metadata()?;
        let views = Views {
            elements: node.child(0, element, elements_len as usize)?,
            offsets: node.integers(1, offsets_ptype, node.len)?,
            sizes: node.integers(2, sizes_ptype, node.len)?,
        };
        node.array_with_validity(3, views)
    }
}

struct Views {
    elements: Array,
    offsets: Array,
    sizes: Array,
}

impl Views {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        let offsets = self.offsets.indices(rows, out.memory())?;
        let sizes = self.sizes.indices(rows, out.memory())?;
        let span = |(&offset, &size): (&usize, &usize)| offset..offset.saturating_add(size);
        let spans = offsets.typed().iter().zip(sizes.typed()).map(span);
        let len = self.elements.len();
        ensure!(
            spans.clone().all(|span| span.end <= len),
            Corrupt,
            "a list ends beyond {len} elements"
        );
        let out = out.list_mut()?;
        out.offsets.extend_lengths(spans.clone().map(|span| span.len()))?;
        self.elements.read_spans(spans, &mut out.elements)
    }
}

impl Decoder for Views {
    decode_and_select_by_read!();
}
