//! A report for people.

use std::io::Write;

use anyhow::Result;
use gyre::Bound;
use indicatif::{DecimalBytes, HumanCount};

use super::report::{ArrayTree, ColumnReport, Node, Report};
use super::summary::Summary;
use crate::table::{self, Align, shorten};
use crate::terminal::escape;

/// The length of the largest column's bar.
const BAR: u64 = 16;
/// Its length where lines are not [`WIDE`].
const SHORT_BAR: u64 = 6;
const WIDE: usize = 160;

/// The chunks of one layout that are listed.
const CHUNKS: usize = 3;

pub fn print(report: &Report, width: usize, out: &mut impl Write) -> Result<()> {
    fitted(width, out, |out| print_file(report, width, out))
}

pub fn print_summary(summary: &Summary, width: usize, out: &mut impl Write) -> Result<()> {
    fitted(width, out, |out| {
        writeln!(out, "Files      {}", HumanCount(summary.files.len() as u64))?;
        writeln!(out, "Size       {}", DecimalBytes(summary.bytes()))?;
        writeln!(out, "Rows       {}", HumanCount(summary.rows()))?;
        for (field, count) in &summary.partitions {
            let (name, dtype) = (escape(&field.name), field.dtype.with_nullable(false));
            writeln!(out, "Partition  {name}: {dtype}, {} values", HumanCount(*count as u64))?;
        }
        writeln!(out)?;
        print_columns(&summary.columns, width, out)
    })
}

/// Cuts the lines that `print` makes to `width`.
fn fitted(
    width: usize,
    out: &mut impl Write,
    print: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut text = Vec::new();
    print(&mut text)?;
    let mut lines = str::from_utf8(&text)?.lines();
    Ok(lines.try_for_each(|line| writeln!(out, "{}", table::fit(line, width)))?)
}

fn print_file(
    Report { file, editions, columns, layout }: &Report,
    width: usize,
    out: &mut impl Write,
) -> Result<()> {
    writeln!(out, "File       {}", escape(file.name()))?;
    writeln!(out, "Size       {}", DecimalBytes(file.size()))?;
    writeln!(out, "Rows       {}", HumanCount(file.row_count()))?;
    let edition = |edition: &&gyre::Edition| match edition.minimum_reader() {
        Some(release) => format!("{} (release {release} or later)", edition.name()),
        None => edition.name().to_owned(),
    };
    match &*editions.as_slice().iter().map(edition).collect::<Vec<_>>().join(", ") {
        "" => writeln!(out, "Edition    none holds all that the file uses")?,
        names => writeln!(out, "Edition    {names}")?,
    }
    match file.gyre_version() {
        Some(version) => writeln!(out, "Checksums  from Gyre {}", escape(version))?,
        None => writeln!(out, "Checksums  none")?,
    }
    for (column, bytes) in file.bloom_filters()? {
        writeln!(out, "Bloom      {}, {}", escape(&shorten(&column)), DecimalBytes(bytes))?;
    }
    for (key, value) in file.metadata() {
        let text =
            str::from_utf8(value).map_or_else(|_| format!("0x{}", hex::encode(value)), Into::into);
        writeln!(out, "Metadata   {} = {}", escape(key), escape(&shorten(&text)))?;
    }
    writeln!(out)?;
    print_columns(columns, width, out)?;
    writeln!(out)?;
    print_node(layout, "", "", out)
}

fn print_columns(columns: &[ColumnReport], width: usize, out: &mut impl Write) -> Result<()> {
    use Align::{Left, Right};
    let heading = ["column", "type", "bytes", "", "nulls", "min", "max", "encodings"];
    let largest = columns.iter().map(|column| column.bytes).max().unwrap_or(0).max(1);
    // Cutting the bars would make the long ones look alike.
    let bar = if width < WIDE { SHORT_BAR } else { BAR };
    let mut rows = vec![heading.map(String::from).to_vec()];
    for column in columns {
        let ColumnReport { field, bytes, encodings, statistics } = column;
        let bound = |bound: &Option<Bound>, inexact: &str| match bound {
            Some(bound) => column
                .bound_text(bound)
                .map(|text| shorten(&format!("{}{text}", if bound.exact { "" } else { inexact }))),
            None => Ok(String::new()),
        };
        rows.push(vec![
            shorten(&field.name),
            field.dtype.to_string(),
            // Columns that share their segments have no size of their own.
            if *bytes > 0 { DecimalBytes(*bytes).to_string() } else { String::new() },
            "█".repeat((bytes * bar).div_ceil(largest) as usize),
            statistics.null_count.map_or_else(String::new, |nulls| HumanCount(nulls).to_string()),
            bound(&statistics.min, "≥ ")?,
            bound(&statistics.max, "≤ ")?,
            encodings.iter().map(|id| brief(id)).collect::<Vec<_>>().join(" "),
        ]);
    }
    Ok(table::print(out, &[Left, Left, Right, Left, Right, Left, Left, Left], 1, &rows, width)?)
}

/// An id without the prefix that most have.
fn brief(id: &str) -> &str {
    id.strip_prefix("vortex.").unwrap_or(id)
}

/// Prints `node` after `branch`, and the lines beneath it after `indent`.
fn print_node(node: &Node, branch: &str, indent: &str, out: &mut impl Write) -> Result<()> {
    let Node { role, id, rows, bytes, array, problem, children } = node;
    let detail = array.as_ref().map(array_text).or_else(|| problem.clone());
    let detail = detail.map_or_else(String::new, |detail| format!(": {detail}"));
    let (rows, bytes) = (HumanCount(*rows as u64), DecimalBytes(*bytes));
    let line = format!("{}: {}, {rows} rows, {bytes}{detail}", shorten(role), brief(id));
    writeln!(out, "{branch}{}", escape(&line))?;

    let is_long = id == "vortex.chunked" && children.len() > CHUNKS + 1;
    for (index, child) in children.iter().enumerate() {
        if is_long && index == CHUNKS {
            return Ok(writeln!(out, "{indent}└─ {} more chunks", children.len() - CHUNKS)?);
        }
        let (fork, line) =
            if index + 1 < children.len() { ("├─ ", "│  ") } else { ("└─ ", "   ") };
        print_node(child, &format!("{indent}{fork}"), &format!("{indent}{line}"), out)?;
    }
    Ok(())
}

fn array_text(ArrayTree { id, children }: &ArrayTree) -> String {
    match &*children.iter().map(array_text).collect::<Vec<_>>().join(", ") {
        "" => brief(id).to_owned(),
        children => format!("{}({children})", brief(id)),
    }
}
