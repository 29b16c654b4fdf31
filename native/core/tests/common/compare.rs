//! Logical equality of Arrow tables, written without Gyre's own conversions.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type};
use arrow_array::{Array, ArrayRef, RecordBatch, StringViewArray};
use arrow_buffer::i256;
use arrow_schema::{DataType, Field};
use arrow_select::concat::concat;
use arrow_select::take::take;
use parquet_variant::Variant;

use super::Table;

/// Describes the first difference in each column, if the tables differ.
pub fn tables(actual: &Table, expected: &Table) -> Result<(), String> {
    let root = |table: &Table| {
        ["corpus.root", "gyre.root"].iter().find_map(|key| table.schema.metadata.get(key).cloned())
    };
    same("the root marker", root(actual), root(expected))?;
    let names = |table: &Table| -> Vec<_> {
        table.schema.fields().iter().map(|field| field.name().clone()).collect()
    };
    same("the names", names(actual), names(expected))?;
    same("the row count", actual.rows(), expected.rows())?;

    let differences = names(expected).into_iter().enumerate().filter_map(|(index, name)| {
        let difference = columns(actual, expected, index).err()?;
        Some(format!("column {name:?}: {difference}"))
    });
    let differences: Vec<_> = differences.collect();
    if differences.is_empty() { Ok(()) } else { Err(differences.join("\n    ")) }
}

fn columns(actual: &Table, expected: &Table, index: usize) -> Result<(), String> {
    let logical_type = |table: &Table| logical_type(table.schema.field(index));
    same("the type", logical_type(actual), logical_type(expected))?;
    if are_identical(actual, expected, index) {
        return Ok(());
    }
    let pairs = column_values(actual, index).zip(column_values(expected, index));
    match pairs.enumerate().find(|(_, (actual, expected))| actual != expected) {
        Some((row, (actual, expected))) => same(&format!("row {row}"), actual, expected),
        None => Ok(()),
    }
}

/// A shortcut for flat columns, which Arrow compares in bulk and bit for bit.
fn are_identical(actual: &Table, expected: &Table, index: usize) -> bool {
    let data_type = actual.schema.field(index).data_type();
    if data_type.is_nested() {
        return false;
    }
    let whole = |table: &Table| {
        let arrays: Vec<_> = table.batches.iter().map(|batch| &**batch.column(index)).collect();
        let array = concat(&arrays).ok()?;
        let array = match array.as_any_dictionary_opt() {
            Some(coded) => take(coded.values(), coded.keys(), None).ok()?,
            None => array,
        };
        Some(match (array.data_type(), data_type) {
            (DataType::Utf8, DataType::Utf8View) => {
                StringViewArray::from(array.as_string::<i32>()).into_data()
            }
            _ => array.into_data(),
        })
    };
    whole(actual).is_some_and(|actual| Some(actual) == whole(expected))
}

fn column_values(table: &Table, index: usize) -> impl Iterator<Item = Value<'_>> {
    let field = table.schema.field(index);
    table
        .batches
        .iter()
        .flat_map(move |batch: &RecordBatch| field_values(field, batch.column(index)))
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, actual: T, expected: T) -> Result<(), String> {
    if actual == expected {
        return Ok(());
    }
    let [actual, expected] = [actual, expected].map(|value| format!("{value:?}"));
    Err(format!("{what}: got {actual:.300}, expected {expected:.300}"))
}

/// A text that is equal for fields that hold the same logical values.
fn logical_type(field: &Field) -> String {
    fn named<'a>(
        fields: impl Iterator<Item = &'a arrow_schema::FieldRef>,
    ) -> Vec<(&'a str, String)> {
        fields.map(|field| (&**field.name(), logical_type(field))).collect()
    }
    let data_type = match field.data_type() {
        DataType::Dictionary(_, values) => values,
        data_type => data_type,
    };
    let storage = match data_type {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => "utf8".into(),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => "binary".into(),
        DataType::Decimal32(precision, scale)
        | DataType::Decimal64(precision, scale)
        | DataType::Decimal128(precision, scale)
        | DataType::Decimal256(precision, scale) => format!("decimal({precision},{scale})"),
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::ListView(item)
        | DataType::LargeListView(item) => format!("list<{}>", logical_type(item)),
        DataType::FixedSizeList(item, size) => format!("list<{}; {size}>", logical_type(item)),
        DataType::Struct(fields) => format!("struct{:?}", named(fields.iter())),
        DataType::Map(entries, sorted) => {
            let DataType::Struct(parts) = entries.data_type() else { panic!("bad map") };
            format!("map<{}, {}, {sorted}>", logical_type(&parts[0]), logical_type(&parts[1]))
        }
        DataType::Union(fields, _) => {
            let ids: Vec<_> = fields.iter().map(|(id, _)| id).collect();
            format!("union{ids:?}{:?}", named(fields.iter().map(|(_, field)| field)))
        }
        other => other.to_string(),
    };
    let tag = field.extension_type_name().map_or_else(String::new, |name| {
        format!("{name}({}) ", field.extension_type_metadata().unwrap_or_default())
    });
    format!("{tag}{storage}{}", if field.is_nullable() { "?" } else { "" })
}

#[derive(Clone, Debug, PartialEq)]
enum Value<'a> {
    Null,
    /// A boolean, an integer or the bits of a float.
    Bits(u64),
    Decimal(i256),
    Text(&'a str),
    Bytes(&'a [u8]),
    List(Vec<Self>),
    Union(i8, Box<Self>),
    Variant(String),
}

fn field_values<'a>(field: &Field, array: &'a dyn Array) -> Vec<Value<'a>> {
    let decode = |value| match value {
        Value::List(parts) => match parts[..] {
            [Value::Bytes(metadata), Value::Bytes(value)] => {
                let variant = Variant::try_new(metadata, value).expect("a valid variant");
                Value::Variant(variant_text(&variant))
            }
            _ => panic!("{parts:?} is not an unshredded variant"),
        },
        null => null,
    };
    match field.extension_type_name() {
        Some("arrow.parquet.variant") => values(array).into_iter().map(decode).collect(),
        _ => values(array),
    }
}

fn variant_text(variant: &Variant) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match variant {
        Variant::Object(object) => {
            let field = |(name, value)| format!("{name:?}: {}", variant_text(&value));
            format!("{{{}}}", joined(object.iter().map(field).collect()))
        }
        Variant::List(list) => {
            format!("[{}]", joined(list.iter().map(|value| variant_text(&value)).collect()))
        }
        Variant::ShortString(text) => variant_text(&Variant::String(text.as_str())),
        Variant::Float(value) => format!("Float({:#x})", value.to_bits()),
        Variant::Double(value) => format!("Double({:#x})", value.to_bits()),
        other => format!("{other:?}"),
    }
}

/// Every row of `array`.
fn values<'a>(array: &'a dyn Array) -> Vec<Value<'a>> {
    let rows = |value: &dyn Fn(usize) -> Value<'a>| -> Vec<_> {
        let nulls = array.nulls();
        let is_null = |row| nulls.is_some_and(|nulls| nulls.is_null(row));
        (0..array.len()).map(|row| if is_null(row) { Value::Null } else { value(row) }).collect()
    };
    let lists = |item: &Field, elements: &'a dyn Array, span: &dyn Fn(usize) -> Range<i64>| {
        let elements = field_values(item, elements);
        let span = |row| span(row).start as usize..span(row).end as usize;
        rows(&|row| Value::List(elements[span(row)].to_vec()))
    };
    let between = |offsets: &[i32], row: usize| offsets[row].into()..offsets[row + 1].into();
    macro_rules! each {
        ($variant:ident, $typed:expr) => {{
            let typed = $typed;
            rows(&|row| Value::$variant(typed.value(row).into()))
        }};
    }
    match array.data_type() {
        DataType::Null => rows(&|_| Value::Null),
        DataType::Boolean => each!(Bits, array.as_boolean()),
        DataType::Decimal32(..) => each!(Decimal, array.as_primitive::<Decimal32Type>()),
        DataType::Decimal64(..) => each!(Decimal, array.as_primitive::<Decimal64Type>()),
        DataType::Decimal128(..) => each!(Decimal, array.as_primitive::<Decimal128Type>()),
        DataType::Decimal256(..) => each!(Decimal, array.as_primitive::<Decimal256Type>()),
        DataType::Utf8 => each!(Text, array.as_string::<i32>()),
        DataType::LargeUtf8 => each!(Text, array.as_string::<i64>()),
        DataType::Utf8View => each!(Text, array.as_string_view()),
        DataType::Binary => each!(Bytes, array.as_binary::<i32>()),
        DataType::LargeBinary => each!(Bytes, array.as_binary::<i64>()),
        DataType::BinaryView => each!(Bytes, array.as_binary_view()),
        DataType::FixedSizeBinary(_) => each!(Bytes, array.as_fixed_size_binary()),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let (keys, words) = (values(dictionary.keys()), values(dictionary.values()));
            rows(&|row| match keys[row] {
                Value::Bits(key) => words[key as usize].clone(),
                _ => Value::Null,
            })
        }
        DataType::Struct(fields) => {
            let column = |(field, array): (&arrow_schema::FieldRef, &'a ArrayRef)| {
                field_values(field, array)
            };
            let columns: Vec<_> =
                fields.iter().zip(array.as_struct().columns()).map(column).collect();
            rows(&|row| Value::List(columns.iter().map(|column| column[row].clone()).collect()))
        }
        DataType::List(item) => {
            let list = array.as_list::<i32>();
            lists(item, list.values(), &|row| between(list.offsets(), row))
        }
        DataType::Map(entry, _) => {
            let map = array.as_map();
            lists(entry, map.entries(), &|row| between(map.offsets(), row))
        }
        DataType::LargeList(item) => {
            let list = array.as_list::<i64>();
            lists(item, list.values(), &|row| list.offsets()[row]..list.offsets()[row + 1])
        }
        DataType::ListView(item) => {
            let list = array.as_list_view::<i32>();
            let (starts, sizes) = (list.offsets(), list.sizes());
            lists(item, list.values(), &|row| starts[row].into()..(starts[row] + sizes[row]).into())
        }
        DataType::LargeListView(item) => {
            let list = array.as_list_view::<i64>();
            let (starts, sizes) = (list.offsets(), list.sizes());
            lists(item, list.values(), &|row| starts[row]..starts[row] + sizes[row])
        }
        DataType::FixedSizeList(item, size) => {
            let start = |row: usize| row as i64 * i64::from(*size);
            lists(item, array.as_fixed_size_list().values(), &|row| start(row)..start(row + 1))
        }
        DataType::Union(fields, _) => {
            let union = array.as_union();
            let child = |(id, field): (i8, &arrow_schema::FieldRef)| {
                (id, field_values(field, union.child(id)))
            };
            let children: std::collections::HashMap<_, _> = fields.iter().map(child).collect();
            rows(&|row| {
                let id = union.type_id(row);
                Value::Union(id, Box::new(children[&id][union.value_offset(row)].clone()))
            })
        }
        other => {
            let (data, width) = (array.to_data(), other.primitive_width().expect("a known type"));
            let bytes = &data.buffers()[0][data.offset() * width..];
            rows(&|row| {
                let mut bits = [0; 8];
                bits[..width].copy_from_slice(&bytes[row * width..][..width]);
                Value::Bits(u64::from_le_bytes(bits))
            })
        }
    }
}
