//! Where chunks and stripes end. A cut depends on the rows alone, never on how they were batched.

use std::ops::Range;

use crate::column::{Column, Data};

/// The decoded size of `rows` in bits. The weights of adjacent ranges add up exactly.
pub(super) fn weight(column: &Column, rows: Range<usize>) -> usize {
    let count = rows.len();
    match column.data() {
        Data::Null(_) | Data::Bool(_) | Data::Opaque(_) => count,
        Data::Fixed(fixed) => 8 * fixed.width * count,
        Data::Strings(strings) => 32 * count + 8 * strings.offsets.span(rows).len(),
        Data::Dictionary(dictionary) => {
            let codes = dictionary.codes.typed::<u32>()[rows].iter().map(|&code| code as usize);
            let offsets = dictionary.values.strings().offsets.as_slice();
            codes.map(|code| 32 + 8 * (offsets[code + 1] - offsets[code]) as usize).sum()
        }
        Data::List(list) => 32 * count + weight(&list.elements, list.offsets.span(rows)),
        Data::FixedList(list) => {
            weight(&list.elements, rows.start * list.size..rows.end * list.size)
        }
        data @ (Data::Struct(_) | Data::Union(_)) => {
            data.children().iter().map(|child| weight(child, rows.clone())).sum()
        }
    }
}

/// How many of the first `rows` weigh at most `bits` together.
pub(super) fn rows_within(column: &Column, rows: Range<usize>, bits: usize) -> usize {
    let fits = |count: usize| weight(column, rows.start..rows.start + count) <= bits;
    if fits(rows.len()) {
        return rows.len();
    }
    let (mut fitting, mut too_many) = (0, rows.len());
    while too_many - fitting > 1 {
        let middle = fitting.midpoint(too_many);
        *(if fits(middle) { &mut fitting } else { &mut too_many }) = middle;
    }
    fitting
}

/// Cuts a stream of rows into runs that are bounded in rows and bytes.
///
/// A run that gets near half of its bytes goes on to the next round row number, a multiple of the
/// largest power of two that it already holds. So runs of even data have one length, and the cuts
/// of different columns coincide with each other, with zones and with bit-packed blocks.
#[derive(Debug)]
pub(super) struct Cutter {
    every_rows: usize,
    most_bits: usize,
    position: usize,
    rows: usize,
    bits: usize,
    /// The round row number at which the run ends, once that is known.
    round_end: Option<usize>,
}

impl Cutter {
    /// Cuts at each multiple of `every_rows`, and before a run exceeds `most_bytes`.
    pub(super) fn new(every_rows: usize, most_bytes: usize) -> Self {
        let most_bits = most_bytes.saturating_mul(8);
        Self { every_rows, most_bits, position: 0, rows: 0, bits: 0, round_end: None }
    }

    /// The weight of the run so far.
    pub(super) fn bits(&self) -> usize {
        self.bits
    }

    /// Adds the first of `rows` to the run. Returns how many, and whether the run must end there.
    pub(super) fn take(&mut self, column: &Column, rows: Range<usize>) -> (usize, bool) {
        let first = |count: usize| rows.start..rows.start + count;
        let regular = self.every_rows - self.position % self.every_rows;
        let mut count = rows.len().min(regular);
        if self.round_end.is_none() {
            let near_half = self.most_bits / 16 * 7;
            let below = rows_within(column, first(count), near_half.saturating_sub(self.bits));
            if below < count {
                let step = 1 << (self.rows + below + 1).ilog2();
                self.round_end = Some((self.position + below + 1).next_multiple_of(step));
            }
        }
        let left = self.round_end.map_or(regular, |end| regular.min(end - self.position));
        count = count.min(left);
        let fitting = rows_within(column, first(count), self.most_bits.saturating_sub(self.bits));
        let taken = fitting.max(usize::from(self.rows == 0));
        self.position += taken;
        self.rows += taken;
        self.bits += weight(column, first(taken));
        (taken, taken == left || fitting < count)
    }

    /// Starts the next run.
    pub(super) fn restart(&mut self) {
        (self.rows, self.bits, self.round_end) = (0, 0, None);
    }
}
