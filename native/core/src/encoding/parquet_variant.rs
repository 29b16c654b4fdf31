//! `vortex.parquet.variant`: the columns of a Parquet variant, after the validity.

use prost::Message;

use super::Encoding;
use super::parts::shredded_paths::{OnDemand, Shredded};
use super::parts::unshred::{Parts, Shredding};
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::rows::Rows;
use crate::wire::array::ArrayNode;
use crate::wire::proto_dtype::ProtoDType;

pub(crate) const ID: &str = "vortex.parquet.variant";

pub(super) struct ParquetVariant;

#[derive(Message)]
struct Metadata {
    #[prost(bool, tag = "1")]
    has_value: bool,
    #[prost(message, optional, tag = "2")]
    typed_dtype: Option<ProtoDType>,
    #[prost(bool, tag = "3")]
    value_is_nullable: bool,
    /// Gyre's own: see [`Shredding::Shortest`]. A reader that ignores it gets equal, wider numbers.
    #[prost(bool, tag = "2000")]
    numbers_are_shortest: bool,
}

/// Says so in the node that some shredded variants were compressed to.
pub(crate) fn note_shortest_numbers(variants: &mut ArrayNode) {
    for node in variants.children.iter_mut().filter(|node| &*node.id == ID) {
        let note = Metadata { numbers_are_shortest: true, ..Metadata::default() };
        // Messages merge when one follows another.
        node.metadata = [&node.metadata[..], &note.encode_to_vec()].concat().into();
    }
}

impl Encoding for ParquetVariant {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        if *node.dtype.storage().kind() != Kind::Variant {
            return Err(node.wrong_dtype());
        }
        node.buffers::<0>()?;
        let Metadata { has_value, typed_dtype, value_is_nullable, numbers_are_shortest } =
            node.metadata()?;
        let parts = 1 + usize::from(has_value) + usize::from(typed_dtype.is_some());
        ensure!(parts > 1, Corrupt, "a variant has neither a value nor a typed value");
        let first = usize::from(node.stored.children.len() > parts);
        node.expect_children(first + parts)?;

        let binary =
            |index, nullable| node.child(index, &DType::new(Kind::Binary, nullable), node.len);
        let typed = |dtype: ProtoDType| node.child(first + parts - 1, &dtype.to_dtype()?, node.len);
        let validity = (first == 1).then(|| node.validity(0)).transpose()?;
        let columns = Columns {
            shredding: if numbers_are_shortest { Shredding::Shortest } else { Shredding::Parquet },
            validity: validity.clone(),
            metadata: binary(first, false)?,
            value: has_value.then(|| binary(first + 1, value_is_nullable)).transpose()?,
            typed: typed_dtype.map(typed).transpose()?,
        };
        Ok(node.masked(validity, columns))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::Variant = input.dtype().kind() else { return Ok(None) };
        let parts = &input.column().structure().fields;
        let metadata = Metadata {
            has_value: true,
            typed_dtype: parts.get(2).map(|typed| typed.dtype().into()),
            value_is_nullable: parts[1].dtype().is_nullable(),
            numbers_are_shortest: false,
        };
        let mut node =
            ArrayNode::new(ID).with_metadata(&metadata).with_children(cascade.validity(input)?);
        for part in parts {
            node.children.push(cascade.compress_nested(part)?);
        }
        Ok(Some(node))
    }
}

struct Columns {
    shredding: Shredding,
    /// Here it only says which rows not to look at.
    validity: Option<Array>,
    metadata: Array,
    value: Option<Array>,
    typed: Option<Array>,
}

impl Columns {
    fn read_paths(&self, typed: &Array, rows: Rows, out: &mut Column) -> Result<()> {
        let memory = &out.memory().clone();
        let valid = self.validity.as_ref().map(|valid| valid.bits(rows, memory)).transpose()?;
        let variants = Shredded {
            shredding: self.shredding,
            valid: valid.as_ref(),
            metadata: OnDemand::new(&self.metadata, rows, memory),
            value: self.value.as_ref().map(|value| OnDemand::new(value, rows, memory)),
            typed,
        };
        out.append_paths(rows.count(), |steps, values| variants.read_path(steps, values))
    }
}

impl Decoder for Columns {
    fn reads_paths(&self) -> bool {
        self.typed.is_some()
    }

    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        if let Some(typed) = &self.typed
            && out.holds_paths_of(&DType::required(Kind::Variant))
        {
            return self.read_paths(typed, rows, out);
        }
        if let (Some(value), None) = (&self.value, &self.typed)
            && !value.dtype().is_nullable()
        {
            let out = out.structure_mut()?;
            self.metadata.read(rows, &mut out.fields[0])?;
            value.read(rows, &mut out.fields[1])?;
            out.len += rows.count();
            return Ok(());
        }
        let memory = out.memory();
        let read = |array: &Option<Array>| {
            array.as_ref().map(|array| array.column(rows, memory)).transpose()
        };
        let (metadata, value) = (self.metadata.column(rows, memory)?, read(&self.value)?);
        let (validity, mut typed) = (read(&self.validity)?, read(&self.typed)?);
        typed.iter_mut().try_for_each(|typed| typed.check(0))?;
        let is_valid = |row| validity.as_ref().is_none_or(|valid| valid.bools().get(row));
        let parts = Parts { metadata: &metadata, value: value.as_ref(), typed: typed.as_ref() };
        parts.unshred(self.shredding, is_valid, out)
    }
}
