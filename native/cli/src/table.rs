//! Text in aligned columns.

use std::io::{Result, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::escape;

/// The most terminal cells that a value takes.
const WIDEST: usize = 48;
/// Fitting a table leaves a column of text at least this wide.
const NARROWEST: usize = 6;
const GAP: &str = "  ";

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

/// Prints `rows`, escaped, with a rule beneath the first `heading` of them. To keep within
/// `most_width`, it cuts the widest columns that are not numbers.
pub fn print(
    out: &mut impl Write,
    aligns: &[Align],
    heading: usize,
    rows: &[Vec<String>],
    most_width: usize,
) -> Result<()> {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let mut widths: Vec<_> = (0..aligns.len()).map(width).collect();
    while widths.iter().map(|width| width + GAP.len()).sum::<usize>()
        > most_width.saturating_add(GAP.len())
        && let Some(widest) = (0..widths.len())
            .filter(|&at| aligns[at] == Align::Left && widths[at] > NARROWEST)
            .max_by_key(|&at| widths[at])
    {
        widths[widest] -= 1;
    }
    let rule = widths.iter().map(|&width| "─".repeat(width)).collect();
    for row in rows[..heading].iter().chain([&rule]).chain(&rows[heading..]) {
        let cells = row.iter().zip(&widths).zip(aligns).map(|((cell, width), align)| {
            let cell = &fit(cell, *width);
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if *align == Align::Right { padding + cell } else { format!("{cell}{padding}") }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join(GAP).trim_end())?;
    }
    Ok(())
}

/// `text`, or its start and an ellipsis if it is wider than `most`.
pub fn fit(text: &str, most: usize) -> String {
    if text.width() <= most { text.to_owned() } else { cut(text, most.saturating_sub(1)) }
}

/// `text`, or its start and an ellipsis.
pub fn shorten(text: &str) -> String {
    cut(text, WIDEST)
}

fn cut(text: &str, most: usize) -> String {
    let mut width = 0;
    let overflows = |&(_, character): &(usize, char)| {
        width += character.width().unwrap_or(2).max(1);
        width > most
    };
    match text.char_indices().find(overflows) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
