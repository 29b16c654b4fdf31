//! Columns as a CSV file.

use std::io::Write;

use anyhow::{Context, Result, ensure};

use super::CsvArgs;
use crate::formats::{Flattening, Input};
use crate::render;

/// Writes UTF-8 with a header. Empty text, and text that is spelled like null, go in quotes.
pub fn write(input: Input, mut out: impl Write, args: &CsvArgs, usual_delimiter: u8) -> Result<()> {
    let table = Flattening::of(&input.dtype);
    let fields = &table.fields;
    ensure!(!fields.is_empty(), "CSV cannot hold a table with no columns");
    let delimiter = char::from(args.delimiter.unwrap_or(usual_delimiter));
    let null = args.null.first().map_or("", String::as_str);
    let put = |line: &mut String, index: usize, cell: Option<&str>| {
        line.extend((index > 0).then_some(delimiter));
        match cell {
            // Readers pass over a line with nothing on it.
            None if fields.len() == 1 && null.is_empty() => line.push_str("\"\""),
            None => line.push_str(null),
            Some(text)
                if ["", null].contains(&text) || text.contains([delimiter, '"', '\n', '\r']) =>
            {
                line.extend(["\"", &text.replace('"', "\"\""), "\""]);
            }
            Some(text) => line.push_str(text),
        }
    };

    let (mut line, mut cell) = (String::new(), String::new());
    fields.iter().enumerate().for_each(|(index, field)| put(&mut line, index, Some(&field.name)));
    writeln!(out, "{line}")?;
    for batch in input.batches {
        let batch = batch?;
        for row in 0..batch.len() {
            line.clear();
            for (index, column) in table.columns(&batch).iter().enumerate() {
                cell.clear();
                let is_valid = column.is_valid(row);
                if is_valid {
                    render::value(column, row, &mut cell)
                        .with_context(|| format!("column {:?}", fields[index].name))?;
                }
                put(&mut line, index, is_valid.then_some(&cell));
            }
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}
