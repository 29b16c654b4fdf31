//! A report for programs.

use std::io::Write;

use anyhow::Result;
use gyre::{Bound, DType, Kind, Scalar};
use serde_json::{Map, Value, json};

use super::report::{ArrayTree, ColumnReport, Node, Report};
use super::summary::{FileSize, Summary};
use crate::{render, terminal};

pub fn print(
    Report { file, editions, columns, layout }: &Report,
    out: &mut impl Write,
) -> Result<()> {
    let metadata = file.metadata().iter().map(|(key, value)| {
        let text = str::from_utf8(value).map(|text| json!({ "text": text }));
        (key.clone(), text.unwrap_or_else(|_| json!({ "hex": hex::encode(value) })))
    });
    let report = json!({
        "file": file.name(),
        "bytes": file.size(),
        "rows": file.row_count(),
        "schema": file.dtype().to_string(),
        "editions": editions.as_slice().iter().map(|edition| edition.name()).collect::<Vec<_>>(),
        "gyre_version": file.gyre_version(),
        "bloom_filters": file.bloom_filters()?,
        "metadata": metadata.collect::<Map<_, _>>(),
        "columns": columns.iter().map(column).collect::<Result<Vec<_>>>()?,
        "layout": node(layout),
    });
    print_value(&report, out)
}

pub fn print_summary(summary: &Summary, out: &mut impl Write) -> Result<()> {
    let file = |FileSize { name, bytes, rows }: &FileSize| json!({ "file": name, "bytes": bytes, "rows": rows });
    let partitions = summary.partitions.iter().map(|(field, values)| {
        let dtype = field.dtype.with_nullable(false).to_string();
        json!({ "name": &*field.name, "type": dtype, "values": values })
    });
    let report = json!({
        "files": summary.files.iter().map(file).collect::<Vec<_>>(),
        "bytes": summary.bytes(),
        "rows": summary.rows(),
        "partitions": partitions.collect::<Vec<_>>(),
        "columns": summary.columns.iter().map(column).collect::<Result<Vec<_>>>()?,
    });
    print_value(&report, out)
}

fn print_value(report: &Value, out: &mut impl Write) -> Result<()> {
    // JSON lets some control codes stand as they are, but only inside strings.
    for character in serde_json::to_string_pretty(report)?.chars() {
        if character != '\n' && terminal::is_unsafe(character) {
            write!(out, "\\u{:04x}", u32::from(character))?;
        } else {
            write!(out, "{character}")?;
        }
    }
    Ok(writeln!(out)?)
}

fn column(column: &ColumnReport) -> Result<Value> {
    let ColumnReport { field, bytes, encodings, statistics } = column;
    let bound = |bound: &Bound| {
        column.bound_text(bound).map(|text| json!({ "value": text, "exact": bound.exact }))
    };
    let sum = statistics.sum.as_ref().map(|sum| sum_text(sum, &field.dtype));
    Ok(json!({
        "name": &*field.name,
        "type": field.dtype.with_nullable(false).to_string(),
        "nullable": field.dtype.is_nullable(),
        "bytes": bytes,
        "encodings": encodings,
        "statistics": {
            "min": statistics.min.as_ref().map(bound).transpose()?,
            "max": statistics.max.as_ref().map(bound).transpose()?,
            "sum": sum.transpose()?,
            "null_count": statistics.null_count,
            "nan_count": statistics.nan_count,
        },
    }))
}

/// A sum is of a wider type than its column.
fn sum_text(sum: &Scalar, dtype: &DType) -> Result<String> {
    match (sum, dtype.storage().kind()) {
        (_, &Kind::Decimal { scale, .. }) => {
            render::scalar(sum, &DType::required(Kind::Decimal { precision: 76, scale }))
        }
        (Scalar::Int(sum), _) => Ok(sum.to_string()),
        _ => render::scalar(sum, &DType::primitive(gyre::PType::F64, false)),
    }
}

fn node(Node { role, id, rows, bytes, array, problem, children }: &Node) -> Value {
    json!({
        "role": role,
        "id": id,
        "rows": rows,
        "bytes": bytes,
        "array": array.as_ref().map(array_tree),
        "problem": problem,
        "children": children.iter().map(node).collect::<Vec<_>>(),
    })
}

fn array_tree(ArrayTree { id, children }: &ArrayTree) -> Value {
    json!({ "id": id, "children": children.iter().map(array_tree).collect::<Vec<_>>() })
}
