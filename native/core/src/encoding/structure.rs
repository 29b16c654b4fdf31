//! `vortex.struct`: a child for each field, after the validity.

use super::{Encoding, dictionary};
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::{Field, Kind};
use crate::error::{Result, ensure};
use crate::readable_since;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.struct";

pub(super) struct Struct;

impl Encoding for Struct {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let fields = node.dtype.fields().ok_or_else(|| node.wrong_dtype())?;
        node.buffers::<0>()?;
        let has_validity = node.stored.children.len() > fields.len();
        let first = usize::from(has_validity);
        node.expect_children(first + fields.len())?;
        // A loop takes a fraction of the stack that `collect` does.
        let mut arrays = Vec::with_capacity(fields.len());
        for (index, Field { name, dtype }) in (first..).zip(fields) {
            let field = node.child(index, dtype, node.len);
            arrays.push(field.map_err(|error| error.within(format_args!("field {name:?}")))?);
        }
        Ok(node.masked(has_validity.then(|| node.validity(0)).transpose()?, Fields(arrays)))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::Struct(fields) = input.dtype().kind() else { return Ok(None) };
        // For release 0.36 the nulls go in the codes of a dictionary, from which it does get them,
        // though it then makes every field nullable.
        let null_codes = input
            .validity()
            .filter(|_| cascade.policy().oldest_reader < readable_since::STRUCT_VALIDITY);
        let validity = if null_codes.is_some() { None } else { cascade.validity(input)? };
        let mut node = ArrayNode::new(ID).with_children(validity);
        for field in &input.column().structure().fields {
            node.children.push(cascade.compress_nested(field)?);
        }
        let Some(valid) = null_codes else { return Ok(Some(node)) };
        check_nulls_are_readable(fields, cascade.policy().oldest_reader)?;
        dictionary::masking(node, valid, input.memory(), cascade).map(Some)
    }
}

/// Refuses nulls in a struct of these fields, if release 0.`oldest_reader` can read them in no form.
pub(crate) fn check_nulls_are_readable(fields: &[Field], oldest_reader: u32) -> Result<()> {
    ensure!(
        oldest_reader >= readable_since::STRUCT_VALIDITY
            || fields.iter().all(|field| field.dtype.is_nullable()),
        InvalidArgument,
        "release 0.36 cannot read a nullable struct that has required fields: use the edition \
         core2025.06.0 or a later one"
    );
    Ok(())
}

struct Fields(Vec<Array>);

impl Decoder for Fields {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let out = out.structure_mut()?;
        out.projected_mut().try_for_each(|(source, field)| self.0[source].read(rows, field))?;
        out.len += rows.count();
        Ok(())
    }
}
