//! Reading a file as the schema of an Iceberg table. `gyre/iceberg` describes the task.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_schema::{DataType, Field as ArrowField, Fields, Schema};
use gyre::arrow::Importer;
use gyre::{
    Comparison, Constant, DType, FieldId, FieldPath, Filter, FloatRules, Kind, LetterCase, Literal,
    Memory, ReadField, ReadSchema, RowSet, ScanOptions, Selection, i256,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyString, PyTuple};

use crate::capsule;
use crate::errors::Result;
use crate::file::File;
use crate::rows::Scan;

/// Where PyIceberg puts a field's id in an Arrow schema.
const FIELD_ID: &str = "PARQUET:field_id";

/// `gyre.iceberg._read.FileTask`.
#[derive(FromPyObject)]
pub struct FileTask<'py> {
    schema: Bound<'py, PyAny>,
    schema_with_ids: Bound<'py, PyAny>,
    tested: Bound<'py, PyAny>,
    names: Bound<'py, PyAny>,
    case_sensitive: bool,
    defaults: HashMap<i32, Bound<'py, PyAny>>,
    filter: Bound<'py, PyAny>,
    deleted: Option<Bound<'py, PyAny>>,
    limit: Option<u64>,
}

#[pyfunction]
pub fn scan_as(file: &File, task: FileTask<'_>) -> Result<Scan> {
    let defaults = task.defaults.iter().map(|(&id, value)| Ok((id, literal(value)?)));
    let fields = Binder { defaults: defaults.collect::<PyResult<_>>()? };
    let mut options = ScanOptions::default();
    options.schema = Some(Arc::new(ReadSchema {
        fields: fields.of_schema(&capsule::schema_of(&task.schema_with_ids)?)?,
        tested: fields.of_schema(&capsule::schema_of(&task.tested)?)?,
        letter_case: if task.case_sensitive { LetterCase::Preferred } else { LetterCase::Ignored },
        ids: field_ids(&task.names)?,
    }));
    options.filter = Some(filter(&task.filter)?);
    options.float_rules = FloatRules::Sql;
    options.limit = task.limit;
    if let Some(deleted) = &task.deleted {
        options.selection = Selection::Exclude(positions(deleted)?);
    }
    Scan::new(file.0.clone(), options, Some(capsule::schema_of(&task.schema)?))
}

struct Binder {
    /// By id, what a field reads as if the file lacks it.
    defaults: HashMap<i32, Literal>,
}

impl Binder {
    fn of_schema(&self, schema: &Schema) -> Result<Vec<ReadField>> {
        self.fields(schema.fields(), Importer::new(schema, &Memory::unlimited())?.dtype())
    }

    fn fields(&self, fields: &Fields, parent: &DType) -> Result<Vec<ReadField>> {
        let field = |(field, typed): (&Arc<ArrowField>, &gyre::Field)| {
            let id = field.metadata().get(FIELD_ID).and_then(|id| id.parse().ok());
            let id = id.ok_or_else(|| PyValueError::new_err(format!("{field} has no id")))?;
            let default = self.defaults.get(&id).cloned().map(Constant::Literal);
            let default = default.or(field.is_nullable().then_some(Constant::NULL));
            // A file may have nulls in its type where the table has none.
            let stored = self.stored(field.name(), field, &typed.dtype.with_nullable(true))?;
            Ok(stored.with_id(id).with_default(default))
        };
        fields.iter().zip(parent.fields().unwrap_or_default()).map(field).collect()
    }

    fn stored(&self, name: &str, field: &ArrowField, dtype: &DType) -> Result<ReadField> {
        let parts = match (field.data_type(), dtype.kind()) {
            (DataType::Struct(fields), _) => self.fields(fields, dtype)?,
            (DataType::List(item), Kind::List(element)) => {
                vec![self.stored("element", item, &element.with_nullable(true))?]
            }
            (DataType::Map(entries, _), Kind::Map { key, value, .. }) => {
                let DataType::Struct(pair) = entries.data_type() else {
                    unreachable!("the importer has checked the map")
                };
                let value = self.stored("value", &pair[1], &value.with_nullable(true))?;
                vec![self.stored("key", &pair[0], key)?, value]
            }
            _ => return Ok(ReadField::stored(name, dtype.clone())),
        };
        Ok(ReadField::nested(name, dtype, parts)?)
    }
}

/// From a list of `(id, names, nested)`.
fn field_ids(names: &Bound<'_, PyAny>) -> PyResult<Vec<FieldId>> {
    let field_id = |entry: PyResult<Bound<'_, PyAny>>| {
        let (id, names, nested): (_, _, Bound<'_, PyAny>) = entry?.extract()?;
        Ok(FieldId { id, names, nested: field_ids(&nested)? })
    };
    names.try_iter()?.map(field_id).collect()
}

/// From `(operator, operands)` or `(test, (path, values))`.
fn filter(node: &Bound<'_, PyAny>) -> PyResult<Filter> {
    let (operator, operands): (String, Vec<Bound<'_, PyAny>>) = node.extract()?;
    let parts = || operands.iter().map(filter).collect::<PyResult<Vec<_>>>();
    match &*operator {
        "and" => return Ok(Filter::And(parts()?)),
        "or" => return Ok(Filter::Or(parts()?)),
        "not" => return Ok(Filter::Not(Box::new(filter(&operands[0])?))),
        _ => {}
    }
    let path: Vec<String> = operands[0].extract()?;
    let path = FieldPath(path.iter().map(|name| (**name).into()).collect());
    let mut values = operands[1..].iter().map(literal).collect::<PyResult<Vec<_>>>()?;
    let comparison = match (&*operator, &mut values[..]) {
        ("in", _) => return Ok(Filter::In(path, values)),
        ("is_null", []) => return Ok(Filter::IsNull(path)),
        ("is_nan", []) => return Ok(Filter::IsNan(path)),
        ("starts_with", [Literal::Bytes(start)]) => {
            return Ok(Filter::StartsWith(path, std::mem::take(start)));
        }
        ("=", [_]) => Comparison::Equal,
        ("<", [_]) => Comparison::Less,
        ("<=", [_]) => Comparison::LessOrEqual,
        (">", [_]) => Comparison::Greater,
        (">=", [_]) => Comparison::GreaterOrEqual,
        _ => return Err(PyValueError::new_err(format!("no test is named {operator}"))),
    };
    Ok(Filter::Compare(path, comparison, values.remove(0)))
}

/// A date or time is its count of ticks, and a decimal is `(unscaled, scale)`.
fn literal(value: &Bound<'_, PyAny>) -> PyResult<Literal> {
    Ok(if let Ok(flag) = value.cast::<PyBool>() {
        Literal::Bool(flag.is_true())
    } else if let Ok(float) = value.cast::<PyFloat>() {
        Literal::Float(float.value())
    } else if let Ok(text) = value.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Literal::Bytes(bytes.as_bytes().into())
    } else if value.is_instance_of::<PyTuple>() {
        let (unscaled, scale) = value.extract()?;
        Literal::Decimal(i256::from_i128(unscaled), scale)
    } else {
        Literal::Int(value.extract()?)
    })
}

/// From an Arrow table with one column of 64-bit integers.
fn positions(table: &Bound<'_, PyAny>) -> Result<RowSet> {
    let mut positions = Vec::new();
    for batch in capsule::stream_of(table)? {
        let batch = batch?;
        positions.extend(batch.column(0).as_primitive::<Int64Type>().iter().flatten());
    }
    Ok(table.py().detach(|| positions.into_iter().map(i64::cast_unsigned).collect()))
}
