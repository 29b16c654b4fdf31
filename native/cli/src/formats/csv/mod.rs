//! CSV files.
//!
//! Reading takes two passes. The first finds, for each column, the one type that holds every cell
//! exactly, and the second converts. Where a file can be read in two ways, it stops and names the
//! option that settles it.

mod dates;
mod infer;
mod numbers;
mod read;
mod records;
mod rows;
mod write;

use anyhow::{Context, Result, bail};
use encoding_rs::Encoding;

pub use infer::{Numbers, Reading};
pub use numbers::{DecimalMark, Number};
pub use read::read;
pub use records::decoded;
pub use write::write;

/// How a CSV file is spelled.
#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "CSV")]
pub struct CsvArgs {
    /// The character between fields, or `tab` [default: found by reading; a comma when writing]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// A cell that means null, such as NA. Empty text is then text. May repeat when reading
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,
    /// The character encoding, such as windows-1252 [default: UTF-8, or what a BOM says]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    charset: Option<&'static Encoding>,
    /// The line that names the columns, from 1. Lines above it are skipped. 0 means none
    #[arg(long, value_name = "LINE")]
    header_line: Option<u64>,
    /// The decimal mark
    #[arg(long, value_name = "MARK")]
    decimal: Option<numbers::DecimalMark>,
    /// The form of dates, in strftime's terms, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// Keep these columns as text
    #[arg(long, value_name = "NAMES")]
    text: Vec<String>,
    /// Remove the spaces around names and text
    #[arg(long)]
    trim: bool,
    /// Read a row of empty cells as a row of nulls, instead of skipping it
    #[arg(long)]
    keep_empty_rows: bool,
    /// Fill a row that has too few cells with nulls
    #[arg(long)]
    pad_rows: bool,
}

fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\r' | b'\n') => Ok(byte),
        _ => bail!("it must be one ASCII character, and not a quote or a line break"),
    }
}

fn encoding(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).context("no encoding has that name")
}
