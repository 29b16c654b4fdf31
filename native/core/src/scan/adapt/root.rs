//! A file's root as a struct of columns, and the questions that its footer can answer of a schema.

use std::sync::Arc;

use super::convert::Conversion;
use super::lookup::Lookup;
use super::plan::{Action, Extent, Matcher, Node};
use super::schema::ReadSchema;
use crate::column::Column;
use crate::dtype::{DType, Field, Kind};
use crate::error::Result;
use crate::expr::key;
use crate::file::File;
use crate::memory::Memory;
use crate::scalar::Scalar;
use crate::stats::{Bound, Statistics};

/// Whether the root is a struct of columns. Any other is one bare column.
pub(super) fn is_table(root: &DType) -> bool {
    matches!(root.kind(), Kind::Struct(_))
}

/// The top-level columns. A bare one is named as in Spark's text source.
pub(super) fn columns(root: &DType) -> Arc<[Field]> {
    match root.kind() {
        Kind::Struct(fields) => fields.clone(),
        _ => [Field::new("value", root.clone())].into(),
    }
}

/// Matches the fields that `schema` hands over to the columns in `lookup`.
pub(super) fn match_fields(
    schema: &ReadSchema,
    lookup: &Lookup,
    memory: &Memory,
) -> Result<Vec<Node>> {
    let matcher = Matcher::new(schema.letter_case, memory);
    schema.fields.iter().map(|field| matcher.field(field, lookup, Extent::Whole)).collect()
}

impl File {
    /// The top-level columns, as a schema finds them.
    pub(crate) fn columns(&self) -> Arc<[Field]> {
        columns(self.dtype())
    }

    fn match_schema(&self, schema: &ReadSchema) -> Result<Vec<Node>> {
        let columns = self.columns();
        let lookup = Lookup::new(&columns, &schema.ids, schema.letter_case);
        match_fields(schema, &lookup, &Memory::unlimited()).map_err(|error| self.locate(error))
    }

    /// The path in `schema` and the stored type of each field, at any depth, that is read from this
    /// file. It fails as a scan would if the file does not fit the schema.
    pub fn stored_types(&self, schema: &ReadSchema) -> Result<Vec<(Vec<Arc<str>>, DType)>> {
        fn collect(nodes: &[Node], above: &[Arc<str>], found: &mut Vec<(Vec<Arc<str>>, DType)>) {
            for node in nodes {
                let path = [above, std::slice::from_ref(&node.name)].concat();
                found.extend(node.stored.iter().map(|field| (path.clone(), field.dtype.clone())));
                match (node.dtype.storage().kind(), node.parts()) {
                    (Kind::Map { .. }, [entries]) => collect(entries.parts(), &path, found),
                    (_, parts) => collect(parts, &path, found),
                }
            }
        }
        let mut found = Vec::new();
        collect(&self.match_schema(schema)?, &[], &mut found);
        Ok(found)
    }

    /// The statistics of each field that `schema` hands over, in the field's own type.
    pub fn statistics_as(&self, schema: &ReadSchema) -> Result<Vec<Statistics>> {
        self.match_schema(schema)?.iter().map(|node| self.statistics_of(node)).collect()
    }

    fn statistics_of(&self, node: &Node) -> Result<Statistics> {
        let (root, rows) = (self.dtype(), self.row_count());
        // A column's statistics know nothing of rows that are null as a whole.
        let has_statistics =
            if is_table(root) { !root.is_nullable() } else { root.fields().is_none() };
        let (field, conversion) = match (&node.stored, &node.action) {
            (_, Action::Repeat(value)) => return Ok(of_constant(&value.scalar, rows)),
            (Some(field), Action::Move(_)) if has_statistics => (field, Some(&Conversion::None)),
            (Some(field), Action::Convert(conversion)) if has_statistics => {
                (field, Some(conversion))
            }
            (Some(field), Action::Struct(_) | Action::List(_)) if has_statistics => (field, None),
            _ => return Ok(Statistics::default()),
        };
        let stored = self.statistics(field.position)?;
        // Every conversion keeps the order of values, so it turns a bound into a bound.
        let convert = |bound: Option<Bound>| {
            let (Bound { value, exact }, memory) = (bound?, Memory::unlimited());
            let (mut from, mut to) =
                (Column::new(&field.dtype, &memory), Column::new(&node.dtype, &memory));
            from.append_scalar(&value, 1).ok()?;
            conversion?.apply(&from, None, &mut to).ok()?;
            Some(Bound { value: to.scalar(0).ok()?, exact })
        };
        let is_float = |dtype: &DType| dtype.ptype().is_some_and(|ptype| ptype.is_float());
        Ok(Statistics {
            min: convert(stored.min),
            max: convert(stored.max),
            sum: None,
            null_count: if field.dtype.is_nullable() { stored.null_count } else { Some(0) },
            nan_count: if is_float(&field.dtype) { stored.nan_count } else { Some(0) },
        })
    }
}

fn of_constant(value: &Scalar, rows: u64) -> Statistics {
    let is_nan = match *value {
        Scalar::F16(value) => value.is_nan(),
        Scalar::F32(value) => value.is_nan(),
        Scalar::F64(value) => value.is_nan(),
        _ => false,
    };
    let is_ordered = key::of(value).is_some() || matches!(value, Scalar::Binary(_));
    let bound = (is_ordered && !is_nan).then(|| Bound { value: value.clone(), exact: rows > 0 });
    Statistics {
        min: bound.clone(),
        max: bound,
        sum: None,
        null_count: Some(if *value == Scalar::Null { rows } else { 0 }),
        nan_count: Some(if is_nan { rows } else { 0 }),
    }
}
