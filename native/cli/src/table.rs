//! Text in aligned columns.

use std::io::{Result, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::escape;

/// The most terminal cells that a value takes.
const WIDEST: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

/// Prints `rows`, escaped, with a rule beneath the first `heading` of them.
pub fn print(
    out: &mut impl Write,
    aligns: &[Align],
    heading: usize,
    rows: &[Vec<String>],
) -> Result<()> {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..aligns.len()).map(width).collect();
    let rule = widths.iter().map(|&width| "─".repeat(width)).collect();
    for row in rows[..heading].iter().chain([&rule]).chain(&rows[heading..]) {
        let cells = row.iter().zip(&widths).zip(aligns).map(|((cell, width), align)| {
            let padding = " ".repeat(width - cell.width());
            if *align == Align::Right { padding + cell } else { format!("{cell}{padding}") }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

/// `text`, or its start and an ellipsis.
pub fn shorten(text: &str) -> String {
    let mut width = 0;
    let overflows = |&(_, character): &(usize, char)| {
        width += character.width().unwrap_or(2).max(1);
        width > WIDEST
    };
    match text.char_indices().find(overflows) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
